"""The computations behind the lesson's labs, figures and claims."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from course_lib import Recipe, Run, data, nn
from course_lib.checks import Array
from course_lib.data.augment import Augmentation
from course_lib.data.images import shape_of
from course_lib.lessons.overfitting import recipes
from course_lib.lessons.overfitting.recipes import standardised as standardised
from course_lib.training import Steps
from course_lib.training.recipe import as_recipe

WIDTHS = (4, 8, 16, 64, 256)

AUGMENTATIONS: dict[str, Augmentation] = {
    "shifts": data.shift,
    "left-right flips": data.flip,
    "upside-down flips": partial(data.flip, vertical=True),
    "scaling": data.scale,
}
NETWORKS: dict[str, Callable[[Recipe], Recipe]] = {
    "dense": lambda recipe: recipe,
    "small dense": lambda recipe: recipe.but(hidden=[math.ceil(n / 5) for n in recipe.hidden]),
    "CNN": lambda recipe: recipe.but(network=nn.cnn, hidden=[8, 16]),
}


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


def dense(dataset: data.Dataset, *hidden: int) -> nn.Network:
    return recipes.base(dataset).but(hidden=hidden).new_network()


def fit(net: nn.Network, dataset: data.Dataset, steps: int = 400) -> Run:
    """Train a network of your own as the base recipe would."""
    return recipes.base(dataset).but(steps=steps).train(net)


def mystery(name: str, recipe: Recipe | data.Dataset) -> Run:
    """Poor run "A", "B" or "C". Reading on gives the answer away."""
    recipe = as_recipe(recipe, recipes.base)
    if name == "A":
        return recipe.but(hidden=[32] * 23, batchnorm=True, steps=200, val_size=1000).train()
    if name == "B":
        return recipe.but(train_size=20).train()
    if name == "C":
        return recipe.but(dataset=coarse(recipe.dataset, 2), steps=1000).train()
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


def picture_run(
    recipe: Recipe | data.Dataset, network: str = "dense", augmentation: Augmentation | None = None
) -> Steps:
    """One of NETWORKS, with or without an augmentation. A data set alone is used whole."""
    recipe = as_recipe(recipe, lambda few: recipes.pictures(few).but(train_size=None))
    if augmentation is not None:
        recipe = recipe.reseeded(recipe.seed).but(dataset=recipe.data.augmented(augmentation))
    return NETWORKS[network](recipe).train_steps()


def few_pictures(dataset: data.Dataset, images: int = 500) -> data.Dataset:
    return recipes.pictures(dataset).but(train_size=images).data
