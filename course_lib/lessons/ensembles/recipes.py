"""The recipes that stand in the lesson's cells."""

from course_lib import Recipe, data, optim


def member(dataset: data.Dataset | None = None) -> Recipe:
    dataset = dataset or data.fashion_mnist(14)
    return Recipe(dataset, [64, 64], optim.Momentum(lr=0.1), steps=600, eval_every=600)


def spiral(dataset: data.Dataset | None = None) -> Recipe:
    small = member(dataset or data.spirals(noise=0.12))
    return small.but(width=32, steps=300, batch_size=16, train_size=150, eval_every=300)
