"""Sums down the columns of a batch, or of each batch in a stack of them.

A product with a row of ones is the same sum as `x.sum(axis=-2)`, and several times faster.
"""

from functools import lru_cache

import numpy as np

from course_lib.checks import Array


def column_sum(x: Array) -> Array:
    """One value for each column, in a shape that broadcasts against x."""
    return row_of(1.0, x.shape[-2], x.ndim, x.dtype) @ x


def column_mean(x: Array) -> Array:
    rows = x.shape[-2]
    return row_of(1 / rows, rows, x.ndim, x.dtype) @ x


def row_shape(matrix: Array) -> tuple[int, ...]:
    """The shape of one value for each column: (columns,), or (members, 1, columns) in a stack."""
    return matrix.shape[1:] if matrix.ndim == 2 else (*matrix.shape[:-2], 1, matrix.shape[-1])


@lru_cache(maxsize=32)
def row_of(value: float, length: int, ndim: int, dtype: np.dtype) -> Array:
    return np.full(length if ndim == 2 else (1, length), value, dtype)
