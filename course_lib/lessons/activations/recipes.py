"""The recipes that stand in the lesson's cells."""

from course_lib import Recipe, data, optim


def base(dataset: data.Dataset | None = None) -> Recipe:
    return Recipe(dataset or data.fashion_mnist(14), [48] * 4, optim.Momentum(lr=0.01), steps=400)


def spiral(dataset: data.Dataset | None = None) -> Recipe:
    dataset = dataset or data.spirals()
    return Recipe(dataset, [16, 16], optim.Momentum(lr=0.03), steps=500, eval_every=10)


def race(dataset: data.Dataset | None = None) -> Recipe:
    return base(dataset).but(lr=0.15, batch_size=64, val_size=500, eval_every=40)
