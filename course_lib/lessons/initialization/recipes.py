"""The recipes that stand in the lesson's cells."""

import numpy as np

from course_lib import Recipe, data, optim


def deep(dataset: data.Dataset | None = None) -> Recipe:
    dataset, optimizer = dataset or data.fashion_mnist(14), optim.Momentum(lr=0.005)
    return Recipe(dataset, [64] * 10, optimizer, 400, batch_size=64, val_size=1000, eval_every=400)


def twins(dataset: data.Dataset | None = None) -> Recipe:
    # In float32, a processor that rounds two columns differently could break the symmetry.
    shallow = deep(dataset).but(hidden=[8], output_scale=1, dtype=np.float64)
    return shallow.but(lr=0.01, steps=600, batch_size=128, eval_every=20)
