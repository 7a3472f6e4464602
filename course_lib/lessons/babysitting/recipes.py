"""The recipes that stand in the lesson's cells."""

from course_lib import Recipe, data, optim


def base(dataset: data.Dataset | None = None) -> Recipe:
    dataset = dataset or data.fashion_mnist(14)
    optimizer = optim.Momentum(lr=0.01)
    return Recipe(dataset, [128, 128], optimizer, steps=2000, val_size=1000, eval_every=40)


def gap(dataset: data.Dataset | None = None) -> Recipe:
    dataset = dataset or data.fashion_mnist(28)
    return base(dataset).but(hidden=[64], steps=1500, train_size=500, eval_every=25)
