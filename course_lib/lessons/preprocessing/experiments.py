"""The computations behind the lesson's labs, figures and claims."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from course_lib import Recipe, data, optim
from course_lib.analysis.landscapes import Landscape, Path, descend, stability_limit
from course_lib.checks import Array
from course_lib.lessons.preprocessing import recipes
from course_lib.training.recipe import as_recipe

Transform = Callable[[Array], Array]

CLOUD_STEPS = 300
START = (-2.0, 0.5)  # the weights start this far from their best values
ARRIVED = 0.05  # and have arrived once they stay this close
OFFSET, STRETCH, CORRELATION = 2.0, 1.5, 0.6
CLOUD_METHODS: dict[str, Transform] = {
    "none": np.copy,
    "centre": lambda X: data.Center().fit_transform(X),
    "standardise": lambda X: data.Standardize().fit_transform(X),
    "PCA": lambda X: data.PCA().fit_transform(X),
    "whiten": lambda X: data.Whiten().fit_transform(X),
}


def cloud(
    offset: float = OFFSET,
    stretch: float = STRETCH,
    correlation: float = CORRELATION,
    seed: int = 0,
) -> Array:
    """200 points with spreads `stretch` and 1 / `stretch`, and means `offset` times those."""
    a, b = data.Whiten().fit_transform(np.random.default_rng(seed).normal(size=(200, 2))).T
    related = correlation * a + np.sqrt(1 - correlation**2) * b
    return (np.column_stack([a, related]) + offset) * [stretch, 1 / stretch]


@dataclass(frozen=True, eq=False)
class Descent:
    """A two-weight model trained on `X`. Its loss is e @ bowl @ e / 2, for a weight error e."""

    X: Array
    bowl: Array
    path: Path
    lr: float
    max_rate: float  # any higher rate diverges

    @property
    def elongation(self) -> float:
        """A contour's length over its width."""
        return float(np.sqrt(np.linalg.cond(self.bowl)))

    @property
    def arrival(self) -> int | None:
        """The step from which the weights stay close to their best values, if there is one."""
        last_away = np.flatnonzero(np.linalg.norm(self.path.points, axis=1) >= ARRIVED)[-1]
        return None if last_away == len(self.path.points) - 1 else int(last_away) + 1


def fit_two_weights(X: Array, lr: float, momentum: float = 0.0) -> Descent:
    """Gradient descent on half the mean squared error, for targets that X can fit exactly."""
    bowl = X.T @ X / len(X)
    (a, b), (_, c) = bowl
    landscape = Landscape(
        "squared error",
        loss=lambda e1, e2: (a * e1**2 + 2 * b * e1 * e2 + c * e2**2) / 2,
        grad=lambda e1, e2: (a * e1 + b * e2, b * e1 + c * e2),
        start=START,
        minima=((0, 0),),
        xlim=(-3, 3),
        ylim=(-2.2, 2.2),
    )
    path = descend(landscape, optim.Momentum(lr, momentum), CLOUD_STEPS)
    return Descent(X, bowl, path, lr, stability_limit(np.linalg.eigvalsh(bowl)[-1], momentum))


def channels_of(dataset: data.Dataset) -> int:
    """3 for colour pictures, 1 for grey ones."""
    shape = dataset.image_shape or ()
    return shape[2] if len(shape) == 3 else 1


def usual_recipe(dataset: data.Dataset) -> data.Dataset:
    """Subtract the mean image, then divide all pixels by one number, to an overall spread of 1."""
    return dataset.preprocessed(data.StandardizePixels())


def accuracy(recipe: Recipe | data.Dataset, lr: float) -> float:
    """The validation accuracy after a run at this rate; NaN if it diverged."""
    recipe = as_recipe(recipe, recipes.short)
    run = recipe.but(lr=lr, eval_every=recipe.steps).train()
    return np.nan if run.status == "diverged" else run.val_score


class Whitening(NamedTuple):
    """What whitening does to noisy pictures. Pictures are rows of pixels."""

    spread: Array  # of the clean training pictures along each kept direction, afterwards
    noise: float  # its spread
    noisy: Array
    rebuilt: Array  # from the kept directions
    whitened: Array  # and turned back into pixels
    variance_kept: float
    noise_before: float  # the noise's share of the variance
    noise_after: float


def whiten_noisy(
    pca: data.PCA, pictures: Array, components: int, eps: float, noise: float, seed: int = 0
) -> Whitening:
    """Add noise of spread `noise` to each pixel, then whiten with a PCA fitted on clean data."""
    noisy = pictures + np.random.default_rng(seed).normal(0, noise, pictures.shape)
    directions, std = pca.directions[:components], pca.std[:components]
    gain = np.divide(1, np.sqrt(std**2 + eps), out=np.zeros_like(std), where=std > 0)
    Z = (noisy - pca.mean) @ directions.T
    # Independent pixel noise has the same spread along every direction.
    return Whitening(
        spread=std * gain,
        noise=noise,
        noisy=noisy,
        rebuilt=Z @ directions + pca.mean,
        whitened=(Z * gain) @ directions,
        variance_kept=np.sum(std**2) / np.sum(pca.std**2),
        noise_before=noise**2 / (np.mean(pca.std**2) + noise**2),
        noise_after=np.sum((noise * gain) ** 2) / np.sum((std**2 + noise**2) * gain**2),
    )


def coin_flips(rows: int, features: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """Random features, and labels 0 and 1 that have nothing to do with them.

    Each half of the rows has both labels equally often.
    """
    X = rng.random((rows, features), dtype=np.float32) - np.float32(0.5)
    return X, np.arange(rows) % 2


def best_features(X: Array, y: Array, keep: int) -> Array:
    """The columns in which the two classes' means differ most."""
    difference = X[y == 1].mean(axis=0) - X[y == 0].mean(axis=0)
    return np.argsort(-np.abs(difference))[:keep]


def nearest_mean_accuracy(X_train: Array, y_train: Array, X_val: Array, y_val: Array) -> float:
    """Give each validation row the class, 0 or 1, whose training mean is nearer."""
    means = [X_train[y_train == label].mean(axis=0) for label in (0, 1)]
    distances = [np.linalg.norm(X_val - mean, axis=1) for mean in means]
    return float(np.mean(np.argmin(distances, axis=0) == y_val))
