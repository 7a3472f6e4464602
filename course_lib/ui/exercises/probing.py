"""Tools for an exercise's `signs`, which name a family of slips by a property that they share."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from course_lib.checks import Array

Signs = Iterator[tuple[str, str]]  # each thing that is wrong, and the advice on it


def same(got: Any, wanted: Any) -> bool:
    """Equal to about three digits, with NaN the same as NaN. Either may be one number for all."""
    shapes = {np.shape(got), np.shape(wanted)} - {()}
    return len(shapes) < 2 and bool(np.allclose(got, wanted, rtol=1e-3, atol=1e-6, equal_nan=True))


def is_constant(values: Any) -> bool:
    return bool(np.isfinite(values).all()) and same(values, np.ravel(values)[0])


def recipe(values: Any, *parts: Array) -> Array | None:
    """How much of each part adds up to `values`, or None if no mixture of them does."""
    values, basis = np.ravel(values), np.stack([part.ravel() for part in parts], axis=1)
    if not np.isfinite(values).all():
        return None
    amounts = np.linalg.lstsq(basis, values, rcond=None)[0]
    return amounts.round(6) + 0.0 if same(basis @ amounts, values) else None


def listed(numbers: Any) -> str:
    return ", ".join(f"{number:.3g}" for number in numbers)
