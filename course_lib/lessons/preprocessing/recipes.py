"""The recipes that stand in the lesson's cells."""

from course_lib import Recipe, data, optim


def short(dataset: data.Dataset | None = None) -> Recipe:
    dataset = dataset or data.fashion_mnist(14, raw=True)
    return Recipe(dataset, [64, 64], optim.Momentum(lr=0.3, momentum=0), steps=400)


def race(dataset: data.Dataset | None = None) -> Recipe:
    return short(dataset).but(lr=0.8, val_size=1000, eval_every=20)
