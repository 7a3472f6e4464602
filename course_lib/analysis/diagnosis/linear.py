"""Linear models that need no tuning, and the columns that matter most to them."""

from collections.abc import Callable

import numpy as np

from course_lib.checks import Array
from course_lib.data import Split, Standardize

Model = Callable[[Array], Array]  # from rows to their class scores or predictions
PENALTIES = np.logspace(-5, 2, 15)  # of a ridge regression, for each row


def fit_discriminant(split: Split, classes: int) -> Model:
    """Fisher's linear discriminant, in which every class counts alike."""
    scaler = Standardize().fit(split.X)
    X, members = scaler.transform(split.X), np.eye(classes)[split.y]
    counts = members.sum(axis=0)
    means = members.T @ X / np.maximum(counts, 1)[:, None]
    scatter, (rows, columns) = X - means[split.y], X.shape
    covariance = scatter.T @ scatter / rows + (0.01 + columns / rows) * np.eye(columns)
    W = np.linalg.solve(covariance, means.T)
    b = np.where(counts > 0, -np.sum(means.T * W, axis=0) / 2, -1e6)
    return lambda rows: scaler.apply(rows) @ W + b


def fit_ridge(split: Split) -> Model:
    """Least squares, with the L2 penalty that does best when each row in turn is left out."""
    scaler, mean = Standardize().fit(split.X), split.y.mean(axis=0)
    U, spreads, directions = np.linalg.svd(scaler.apply(split.X), full_matrices=False)
    along = U.T @ (split.y - mean)

    def left_out_error(penalty: float) -> float:
        kept = spreads**2 / (spreads**2 + penalty)
        leverage = U**2 @ kept + 1 / len(split)
        return float(np.sum(((split.y - mean - U * kept @ along) / (1 - leverage[:, None])) ** 2))

    penalty = min(PENALTIES * len(split), key=left_out_error)
    W = directions.T * (spreads / (spreads**2 + penalty)) @ along
    return lambda rows: scaler.apply(rows) @ W + mean


def fitted_to(predictions: Array, y: Array) -> Array:
    """Stretched and shifted as squared error would have them, so that it would change nothing."""
    centred = predictions - predictions.mean(axis=0)
    slopes = np.sum(centred * y, axis=0) / (np.sum(centred**2, axis=0) + 1e-12)
    return np.maximum(slopes, 0) * centred + y.mean(axis=0)


def class_gaps(split: Split, classes: int) -> Array:
    """For each class and column: how far the class's mean is from the mean of all, in spreads."""
    members = np.eye(classes, dtype=split.X.dtype)[split.y]
    counts = members.sum(axis=0)[:, None]
    gaps = members.T @ split.X / np.maximum(counts, 1) - split.X.mean(axis=0)
    return np.abs(gaps) * (counts > 0) / (split.X.std(axis=0) + 1e-9)


def slopes(split: Split) -> Array:
    """For each target and column: how far the target moves when the column moves by its spread."""
    return (split.y - split.y.mean(axis=0)).T @ split.X / len(split) / (split.X.std(axis=0) + 1e-9)
