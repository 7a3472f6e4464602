"""Checks on arrays and settings. Each raises an error that says what was wrong."""

from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]


def as_float(values: ArrayLike) -> Array:
    """Return `values` as a float array, keeping its precision if it already is one."""
    array = np.asarray(values)
    if array.dtype.kind == "f":
        return array
    if array.dtype.kind not in "biu":
        raise TypeError(f"expected real numbers, but got values of type {array.dtype}")
    return array.astype(np.float64)


def require_finite(name: str, array: Array) -> None:
    """Refuse NaN and infinity, and say where the first one is."""
    if array.size and not (np.isfinite(array.min()) and np.isfinite(array.max())):
        first = np.unravel_index(np.isfinite(array).argmin(), array.shape)
        where = ", ".join(str(index) for index in first)
        raise ValueError(f"{name} must be finite, but {name}[{where}] is {array[first]}")


def require_label_shape(labels: Array, rows: int) -> None:
    if labels.shape != (rows,):
        raise ValueError(
            f"expected one label per example, shape ({rows},), but got shape {labels.shape}"
        )


def require_labels(labels: Array, rows: int, classes: int) -> None:
    """Require one whole number from 0 to `classes - 1` for each of `rows` examples."""
    require_label_shape(labels, rows)
    if rows == 0:
        raise ValueError("there are no examples: the batch is empty")
    if labels.dtype.kind not in "iu":
        raise TypeError(
            f"labels must be integers, but their type is {labels.dtype}. To predict numbers, make "
            'the data set with task="regression" and the network with loss=nn.squared_error'
        )
    lowest, highest = labels[labels.argmin()], labels[labels.argmax()]
    if lowest < 0 or highest >= classes:
        raise ValueError(
            f"with {classes} classes, labels must lie in 0..{classes - 1}, "
            f"but they run from {lowest} to {highest}"
        )


def require_targets(targets: Array, rows: int, outputs: int | None = None) -> None:
    """Require a number, or a row of them, for each example: as many as `outputs`, if given."""
    if targets.ndim not in (1, 2) or len(targets) != rows:
        raise ValueError(
            f"expected targets of shape ({rows},) or ({rows}, columns), one row per example, "
            f"but got shape {targets.shape}"
        )
    if rows == 0:
        raise ValueError("there are no examples: the batch is empty")
    if outputs is not None and targets.size != rows * outputs:
        raise ValueError(
            f"this loss needs one output for each target, but each example has {outputs} "
            f"output(s) and {targets.size // rows} target(s); end the network with dataset.outputs"
        )


def require_count(name: str, value: object, minimum: int = 1) -> None:
    """Require a whole number of at least `minimum`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < minimum:
        raise ValueError(f"{name} must be a whole number, at least {minimum}, but it is {value!r}")


def require_range(name: str, value: ArrayLike, low: float, below: float = np.inf) -> None:
    """Require `low <= value < below`, of every entry if `value` is an array."""
    if isinstance(value, float) and low <= value < below:
        return  # the usual case, which some kernels meet at every step
    array = np.asarray(value)
    if array.dtype.kind not in "iuf":
        raise TypeError(f"{name} must be a number, but it is {value!r}")
    inside = (array >= low) & (array < below)
    if not inside.all():
        upper = "finite" if below == np.inf else f"below {below:g}"
        raise ValueError(
            f"{name} must be at least {low:g} and {upper}, but it is {array[~inside].flat[0]}"
        )
