"""The recipes that stand in the lesson's cells."""

from course_lib import Recipe, data, optim


def base(dataset: data.Dataset | None = None) -> Recipe:
    dataset, optimizer = dataset or data.fashion_mnist(14), optim.Adam(lr=0.002)
    whole = Recipe(dataset, [128, 128], optimizer, steps=800, eval_every=20, keep_prob=0.5)
    return whole.but(train_size=1000, val_size=1000)


def small(dataset: data.Dataset | None = None) -> Recipe:
    dataset, optimizer = dataset or data.moons(200), optim.Adam(lr=0.01)
    return Recipe(dataset, [12, 12], optimizer, steps=400, eval_every=400, keep_prob=0.7)
