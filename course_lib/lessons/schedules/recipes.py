"""The recipes that stand in the lesson's cells."""

from course_lib import Recipe, data, optim


def base(dataset: data.Dataset | None = None) -> Recipe:
    dataset, optimizer = dataset or data.fashion_mnist(14), optim.Momentum(lr=0.1)
    return Recipe(dataset, [64], optimizer, steps=1000, batch_size=64, val_size=2000, eval_every=25)


def deep(dataset: data.Dataset | None = None) -> Recipe:
    larger = base(dataset).but(depth=6, batch_size=128, val_size=1000)
    return larger.but(lr=0.15, schedule=optim.Cosine, steps=250, eval_every=250)


def gentle(dataset: data.Dataset | None = None) -> Recipe:
    return base(dataset).but(lr=0.015, schedule=optim.Cosine, eval_every=40)
