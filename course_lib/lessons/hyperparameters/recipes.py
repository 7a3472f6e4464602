"""The recipe that stands in the lesson's cell."""

from course_lib import Recipe, data, optim


def short(dataset: data.Dataset | None = None) -> Recipe:
    dataset = dataset or data.fashion_mnist(14)
    return Recipe(dataset, [64], optim.Momentum(lr=0.03), steps=100, val_size=1000)
