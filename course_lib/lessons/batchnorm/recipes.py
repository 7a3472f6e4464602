"""The recipes that stand in the lesson's cells."""

from course_lib import Recipe, data, optim


def race(dataset: data.Dataset | None = None) -> Recipe:
    dataset = dataset or data.fashion_mnist(14)
    optimizer = optim.Momentum(lr=1, momentum=0)
    return Recipe(dataset, [64] * 6, optimizer, 300, batchnorm=True, val_size=1000, eval_every=30)


def modes(dataset: data.Dataset | None = None) -> Recipe:
    return race(dataset).but(lr=0.1, eval_every=15)


def noise(dataset: data.Dataset | None = None) -> Recipe:
    few = race(dataset).but(depth=2, train_size=512, batch_size=64, steps=600, eval_every=25)
    return few.but(optimizer=optim.Momentum(lr=0.03))
