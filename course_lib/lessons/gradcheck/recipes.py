"""The recipes that stand in the lesson's cells."""

from course_lib import Recipe, data, nn, optim


def base(dataset: data.Dataset | None = None) -> Recipe:
    return Recipe(dataset or data.fashion_mnist(14), [64, 64], optim.Momentum(lr=0.03), steps=395)


def burn_in(dataset: data.Dataset | None = None) -> Recipe:
    dataset, optimizer = dataset or data.moons(), optim.SGD(lr=0.3)
    return Recipe(dataset, [4, 4], optimizer, steps=30, activation=nn.tanh, output_scale=1)
