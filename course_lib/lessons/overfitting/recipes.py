"""The recipes that stand in the lesson's cells."""

from course_lib import Recipe, data, nn, optim


def standardised(raw: data.Dataset) -> data.Dataset:
    """One mean and one spread for all pixels, so that a moved picture is still a picture."""
    return raw.preprocessed(data.StandardizePixels(mean_image=False))


def base(dataset: data.Dataset | None = None) -> Recipe:
    dataset = dataset or standardised(data.fashion_mnist(14, raw=True))
    rule = optim.Momentum(lr=0.03)
    return Recipe(dataset, [64], rule, 400, batch_size=64, schedule=optim.Cosine, eval_every=400)


def deep(dataset: data.Dataset | None = None) -> Recipe:
    stack = base(dataset).but(hidden=[32] * 55, batchnorm=True, train_size=1000, val_size=500)
    return stack.but(steps=200, eval_every=8)


def capacity(dataset: data.Dataset | None = None) -> Recipe:
    dataset, rule = dataset or data.moons(1000, noise=0.35), optim.Momentum(lr=0.1)
    return Recipe(dataset, [64, 64], rule, 1500, activation=nn.tanh, train_size=40, eval_every=25)


def pictures(dataset: data.Dataset | None = None) -> Recipe:
    few = base(dataset).but(train_size=500, val_size=1000)
    return few.but(steps=1000, batch_size=32, eval_every=100)


def stopping(dataset: data.Dataset | None = None) -> Recipe:
    return pictures(dataset).but(wrong_labels=0.3, lr=0.02, schedule=None, eval_every=10)
