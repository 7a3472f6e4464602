"""The recipes that stand in the lesson's cells."""

from course_lib import Recipe, data, nn, optim


def spiral(dataset: data.Dataset | None = None) -> Recipe:
    dataset, optimizer = dataset or data.spirals(n=150), optim.Momentum(lr=0.5, momentum=0.0)
    return Recipe(dataset, [8, 8], optimizer, steps=600, eval_every=20, activation=nn.tanh)


def pictures(dataset: data.Dataset | None = None) -> Recipe:
    dataset, optimizer = dataset or data.fashion_mnist(14), optim.Momentum(lr=0.1)
    sizes = {"train_size": 1000, "batch_size": 1000}
    return Recipe(dataset, [32], optimizer, steps=200, activation=nn.tanh, l2=1e-3, **sizes)
