"""The recipes that stand in the lesson's cells."""

from course_lib import Recipe, data, optim


def small(dataset: data.Dataset | None = None) -> Recipe:
    dataset = dataset or data.fashion_mnist(14)
    optimizer = optim.Momentum(lr=0.1, momentum=0)
    return Recipe(dataset, [32], optimizer, steps=2000, batch_size=20, schedule=optim.Cosine)


def scaling(dataset: data.Dataset | None = None) -> Recipe:
    return small(dataset).but(batch_size=10, lr=0.01)
