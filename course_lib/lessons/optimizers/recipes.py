"""The recipes that stand in the lesson's cells."""

from course_lib import Recipe, data, optim


def spirals(turns: float, seed: int = 0) -> data.Dataset:
    return data.spirals(turns=turns, noise=0.05, seed=seed)


def race(dataset: data.Dataset | None = None) -> Recipe:
    dataset, optimizer = dataset or spirals(1.0), optim.Momentum(lr=0.03)
    return Recipe(dataset, [32, 32], optimizer, steps=600, batch_size=60, eval_every=30)


def grid(dataset: data.Dataset | None = None) -> Recipe:
    dataset, optimizer = dataset or spirals(0.75), optim.Momentum(lr=0.1, momentum=0.8)
    return Recipe(dataset, [16, 16], optimizer, steps=300, batch_size=30)
