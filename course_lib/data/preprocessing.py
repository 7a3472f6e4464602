"""Preprocessors: `fit` on the training split, then `transform` every split.

All take one example per row (of any shape), never change their input, and return float32 for
float32 or uint8 input and float64 otherwise. One that is a data set's first step, or was fitted on
a table with names, reads new rows as those were read: by name, and with the same categories.
"""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from course_lib.blocks import blocks, map_blocks
from course_lib.checks import Array, as_float, require_count, require_finite, require_range
from course_lib.data.columns import has_names
from course_lib.data.preparation import Preparation, Step
from course_lib.data.tables import Table
from course_lib.data.upstream import Upstream

ROUNDING = np.finfo(float).eps


class Preprocessor:
    """Checks and conversions. A subclass has `learn` and `apply`.

    Neither copies the data: `apply` is given one block of rows at a time.
    """

    example_shape: tuple[int, ...] | None = None
    mixes_columns = False
    upstream: Upstream | None = None
    as_step: Step | None = None  # the step of a data set that the present fit made

    def learn(self, X: Array) -> None:
        raise NotImplementedError

    def apply(self, X: Array) -> Array:
        raise NotImplementedError

    def fit(self, X: ArrayLike) -> Self:
        table = Table.of_frame(X) if has_names(X) else None
        X = examples(table(X) if table else X)
        if X.size == 0:
            raise ValueError(f"there is nothing to fit: X has shape {X.shape}")
        self.learn(X)
        self.example_shape, self.upstream, self.as_step = X.shape[1:], None, None
        if table:
            self.follow(Preparation(table), X)
        return self

    def follow(self, preparation: Preparation, rows: Array, step: Step | None = None) -> None:
        """Remember how the `rows` that were fitted had been made."""
        self.upstream = Upstream(preparation, rows, type(self).__name__, self.apply)
        self.as_step = step

    def transform(self, X: ArrayLike) -> Array:
        name = type(self).__name__
        if self.example_shape is None:
            raise ValueError(f"call {name}.fit on the training split before transform")
        X = examples(self.upstream.rows_from(X) if self.upstream else X)
        if X.shape[1:] != self.example_shape:
            raise ValueError(
                f"{name} was fitted on examples of shape {self.example_shape}, "
                f"but these have shape {X.shape[1:]}"
            )
        return map_blocks(lambda block: self.apply(block).astype(result_type(X)), X)

    def fit_transform(self, X: ArrayLike) -> Array:
        return self.fit(X).transform(X)


class Center(Preprocessor):
    """Subtract each feature's mean. For pictures, that is the mean image."""

    def learn(self, X: Array) -> None:
        self.mean = X.mean(axis=0, dtype=float)

    def apply(self, X: Array) -> Array:
        return X - self.mean


class CenterChannels(Preprocessor):
    """Subtract one mean per colour channel. Channels come last, as in (height, width, 3)."""

    def __init__(self, channels: int = 3) -> None:
        require_count("channels", channels)
        self.channels = channels

    def learn(self, X: Array) -> None:
        last = X.shape[-1]
        if last % self.channels or (X.ndim > 2 and self.channels not in (1, last)):
            raise ValueError(
                f"examples of shape {X.shape[1:]} do not end in {self.channels} colour channels"
            )
        self.mean = X.mean(axis=0, dtype=float).reshape(-1, self.channels).mean(axis=0)

    def apply(self, X: Array) -> Array:
        return (X.reshape(-1, self.channels) - self.mean).reshape(X.shape)


class Standardize(Preprocessor):
    """Give each feature mean 0 and standard deviation 1. A constant one becomes 0."""

    def learn(self, X: Array) -> None:
        peak = peak_of(X, axis=0)  # work near 1, so that no square overflows
        mean = mean_of(lambda block: block / peak, X)
        variance = mean_of(lambda block: (block / peak - mean) ** 2, X)
        self.mean, std = mean * peak, np.sqrt(variance) * peak
        self.std = np.where(std > 10 * ROUNDING * peak, std, 1)

    def apply(self, X: Array) -> Array:
        return (X - self.mean) / self.std


class StandardizePixels(Preprocessor):
    """Subtract the mean image, then divide all pixels by one spread, since they share a unit.

    `mean_image=False` subtracts one number from all pixels, so that a moved picture is still
    a picture.
    """

    def __init__(self, mean_image: bool = True) -> None:
        self.mean_image = mean_image

    def learn(self, X: Array) -> None:
        self.mean = X.mean(axis=0 if self.mean_image else None, dtype=float).astype(result_type(X))
        squares = sum(np.square(block - self.mean, dtype=float).sum() for block in blocks(X))
        self.std = float(np.sqrt(squares / X.size)) or 1.0

    def apply(self, X: Array) -> Array:
        return (X - self.mean) / self.std


class PCA(Preprocessor):
    """Centre, then turn the data onto its directions of greatest spread.

    `directions` has one unit vector per row, and `std` is the spread along each,
    largest first. `components` says how many to keep (by default, all).
    """

    mixes_columns = True

    def __init__(self, components: int | None = None) -> None:
        if components is not None:
            require_count("components", components)
        self.components = components

    def learn(self, X: Array) -> None:
        X = as_rows(X)
        require_enough(X, self.components)
        self.mean = X.mean(axis=0, dtype=float)
        std, directions = principal_axes(X, self.mean)
        self.std = std[: self.components]
        self.directions = directions[: self.components]

    def apply(self, X: Array) -> Array:
        return (as_rows(X) - self.mean) @ self.directions.T

    def restore(self, Z: Array) -> Array:
        """The rows that these coordinates stand for."""
        return Z @ self.directions + self.mean


class Whiten(PCA):
    """PCA, then divide each direction by sqrt(its variance + eps).

    `eps` keeps faint directions, which are mostly noise, from being blown up.
    A direction in which the training data does not vary at all becomes 0.
    """

    def __init__(self, components: int | None = None, eps: float = 0.0) -> None:
        super().__init__(components)
        require_range("eps", eps, 0)
        self.eps = eps

    def learn(self, X: Array) -> None:
        super().learn(X)
        self.divisor = np.hypot(self.std, self.eps**0.5)

    def apply(self, X: Array) -> Array:
        return super().apply(X) / np.where(self.std > 0, self.divisor, np.inf)

    def restore(self, Z: Array) -> Array:
        return super().restore(Z * self.divisor)


def principal_axes(X: Array, mean: Array) -> tuple[Array, Array]:
    """The spread along each principal direction, largest first, and the directions as rows."""
    rows, columns = X.shape
    peak = peak_of(np.array([X.min(axis=0), X.max(axis=0)]) - mean)
    remains = mean_of(lambda block: block - mean, X)  # centring twice removes rounding's remains
    summary: Any = np.zeros((0, columns))
    for block in blocks(X, max(4096, 8 * columns)):
        summary = np.vstack([summary, (block - mean - remains) / peak])
        if len(summary) > columns:  # a small triangle has the same covariance as all rows so far
            summary = np.linalg.qr(summary, mode="r")
    _, singular, directions = np.linalg.svd(summary, full_matrices=False)
    singular[singular < singular[0] * ROUNDING * max(rows, columns)] = 0
    # A direction's sign is arbitrary, so make its largest entry positive on every computer.
    largest = directions[np.arange(len(directions)), np.abs(directions).argmax(axis=1)]
    return singular * peak / np.sqrt(rows - 1), directions * np.sign(largest)[:, None]


def peak_of(X: Array, axis: int | None = None) -> Array:
    peak = np.maximum(X.max(axis=axis), -X.min(axis=axis).astype(float))
    return np.where(peak > 0, peak, 1)


def result_type(X: Array) -> type:
    return np.float32 if X.dtype in (np.float32, np.uint8) else np.float64


def mean_of(function: Callable[[Array], Array], X: Array) -> Array:
    """The mean over the rows of function(X), without making all of it."""
    return np.divide(sum(function(block).sum(axis=0) for block in blocks(X)), len(X))


def as_rows(X: Array) -> Array:
    return X.reshape(len(X), np.prod(X.shape[1:]))


def require_enough(X: Array, components: int | None) -> None:
    if len(X) < 2:
        raise ValueError("PCA needs at least 2 examples")
    if components is not None and components > min(X.shape):
        raise ValueError(
            f"{len(X)} examples of {X.shape[1]} features have at most {min(X.shape)} components, "
            f"not {components}"
        )


def examples(values: ArrayLike) -> Array:
    X = np.asarray(values)
    if X.dtype != np.uint8:
        X = as_float(X)
    if X.ndim < 2:
        raise ValueError(f"X needs one example per row, but its shape is {X.shape}")
    require_finite("X", X)
    return X
