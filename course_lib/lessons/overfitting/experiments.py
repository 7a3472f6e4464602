"""The computations behind the lesson's labs, figures and claims."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from course_lib import Run, data, finish, nn, optim, train_steps
from course_lib.checks import Array
from course_lib.data.augment import Augmentation
from course_lib.data.images import shape_of
from course_lib.training import Steps, early_stopping

DEPTH_STEPS = 200
PICTURE_STEPS = 1000
STOPPING_STEPS = 1000
LAB_VAL = 1000  # labs measure often, so they use this many validation pictures
WIDTHS = (4, 8, 16, 64, 256)

AUGMENTATIONS: dict[str, Augmentation] = {
    "shifts": data.shift,
    "left-right flips": data.flip,
    "upside-down flips": partial(data.flip, vertical=True),
    "scaling": data.scale,
}
NETWORKS: dict[str, Callable[[data.Dataset, int], nn.Network]] = {
    "dense": lambda dataset, seed: dense(dataset, 64, seed=seed),
    "small dense": lambda dataset, seed: dense(dataset, 13, seed=seed),
    "CNN": lambda dataset, seed: nn.cnn(shape_of(dataset), len(dataset.classes), seed=seed),
}


def standardised(raw: data.Dataset) -> data.Dataset:
    """One mean and one spread for all pixels, so that a moved picture is still a picture."""
    return raw.preprocessed(data.StandardizePixels(mean_image=False))


def off_centre(dataset: data.Dataset, seed: int = 0) -> data.Dataset:
    """Every picture of every split, moved once and for all by up to two pixels each way."""
    careless = dataset.augmented(partial(data.shift, pixels=2))
    return dataset.map(partial(careless.augment, rng=np.random.default_rng(seed)))


def coarse(dataset: data.Dataset, cells: int) -> data.Dataset:
    """Each picture as the mean brightness in a grid of `cells` x `cells` equal blocks.

    Rows and columns that are left over, at the bottom and on the right, are dropped.
    """
    height, width, *channels = shape_of(dataset)
    if not 1 <= cells <= min(height, width):
        raise ValueError(f"cells must be from 1 to {min(height, width)}, but it is {cells}")
    tall, wide, depth = height // cells, width // cells, math.prod(channels)

    def blocks(X: Array) -> Array:
        kept = X.reshape(len(X), height, width, depth)[:, : cells * tall, : cells * wide]
        cut = kept.reshape(len(X), cells, tall, cells, wide, depth)
        return cut.mean(axis=(2, 4, 5)).reshape(len(X), cells * cells)

    return dataset.map(blocks)


def with_junk(dataset: data.Dataset, count: int, seed: int = 0) -> data.Dataset:
    """The same data with `count` more features, which are pure noise."""
    rng = np.random.default_rng(seed)
    return dataset.map(lambda X: np.hstack([X, rng.standard_normal((len(X), count), np.float32)]))


def dense(dataset: data.Dataset, *hidden: int, seed: int = 0) -> nn.Network:
    return nn.mlp([dataset.features, *hidden, len(dataset.classes)], seed=seed)


def deep(dataset: data.Dataset, layers: int, residual: bool = False, seed: int = 0) -> nn.Network:
    """`layers` weight matrices, with 32 units and batch norm between them."""
    sizes = [dataset.features, *[32] * (layers - 1), len(dataset.classes)]
    return nn.mlp(sizes, batchnorm=True, residual=residual, seed=seed)


def decaying(
    net: nn.Network,
    dataset: data.Dataset,
    steps: int,
    lr: float = 0.03,
    momentum: float = 0.9,
    *,
    batch_size: int = 64,
    looks: int = 1,
    seed: int = 0,
) -> Steps:
    """The lesson's recipe: momentum with cosine decay, measured `looks` times."""
    optimizer = optim.Scheduled(optim.Momentum(lr, momentum), lr=optim.Cosine(lr, steps))
    every = max(steps // looks, 1)
    return train_steps(
        net, dataset, optimizer, steps=steps, batch_size=batch_size, eval_every=every, seed=seed
    )


def fit(net: nn.Network, dataset: data.Dataset, steps: int = 400, seed: int = 0) -> Run:
    """Train with the lesson's recipe, to the end."""
    return finish(decaying(net, dataset, steps, seed=seed))


def mystery(name: str, dataset: data.Dataset, seed: int = 0) -> Run:
    """Poor run "A", "B" or "C". Reading on gives the answer away."""
    if name == "A":
        quick = dataset.subset(val=LAB_VAL)
        return fit(deep(quick, 24, seed=seed), quick, DEPTH_STEPS, seed)
    if name == "B":
        few = dataset.subset(train=20, seed=seed)
        return fit(dense(few, 64, seed=seed), few, seed=seed)
    if name == "C":
        blurred = coarse(dataset, 2)
        return fit(dense(blurred, 64, seed=seed), blurred, 1000, seed)
    raise ValueError(f'the mysteries are "A", "B" and "C", not {name!r}')


def hold_out(dataset: data.Dataset, count: int = 1000) -> tuple[data.Dataset, data.Split]:
    """The data less the first `count` of its (shuffled) training examples, and those examples."""
    X, y = dataset.train.X, dataset.train.y
    rest = replace(dataset, train=data.Split(X[count:], y[count:]))
    return rest, data.Split(X[:count], y[:count])


def validated_off_centre(dataset: data.Dataset) -> data.Dataset:
    """The same training pictures, with validation pictures that have been moved."""
    return replace(dataset, val=off_centre(dataset).val)


def gradient_sizes(net: nn.Network, dataset: data.Dataset) -> list[float]:
    """The norm of each weight matrix's gradient on one batch, first layer first."""
    grads = net.unflatten(net.loss_and_grad(dataset.train.X[:64], dataset.train.y[:64])[1])
    return [float(np.linalg.norm(grads[name])) for name in net.weights]


def depth_data(dataset: data.Dataset) -> data.Dataset:
    """Few enough pictures that 56 layers are quick to measure."""
    return dataset.subset(train=min(1000, len(dataset.train)), val=500)


def picture_run(
    few: data.Dataset,
    network: str = "dense",
    augmentation: Augmentation | None = None,
    lr: float = 0.03,
    momentum: float = 0.9,
    *,
    looks: int = 1,
    seed: int = 0,
) -> Steps:
    """One of NETWORKS, with or without an augmentation."""
    seen = few if augmentation is None else few.augmented(augmentation)
    net = NETWORKS[network](few, seed)
    return decaying(net, seen, PICTURE_STEPS, lr, momentum, batch_size=32, looks=looks, seed=seed)


def few_pictures(dataset: data.Dataset, images: int = 500, seed: int = 0) -> data.Dataset:
    """The seed chooses the training pictures. The validation pictures are always the same."""
    return dataset.subset(train=images, seed=seed).subset(val=LAB_VAL)


def stopping_run(
    dataset: data.Dataset,
    wrong: float,
    patience: int,
    lr: float = 0.02,
    momentum: float = 0.9,
    seed: int = 0,
) -> Steps:
    """500 pictures, a share `wrong` of them mislabelled, measured every 10 steps."""
    few = few_pictures(dataset, seed=seed).with_label_noise(wrong, seed)
    net, optimizer = dense(few, 64, seed=seed), optim.Momentum(lr, momentum)
    steps = train_steps(
        net, few, optimizer, steps=STOPPING_STEPS, batch_size=32, eval_every=10, seed=seed
    )
    return early_stopping(steps, patience)
