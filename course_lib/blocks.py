"""Working on a few rows at a time, so that extra memory does not grow with the data."""

from collections.abc import Callable, Iterator
from itertools import chain

import numpy as np

from course_lib.checks import Array

ROWS_AT_ONCE = 1024


def blocks(X: Array, rows: int = ROWS_AT_ONCE) -> Iterator[Array]:
    """Views of X, `rows` at a time. An empty X gives one empty block."""
    return (X[start : start + rows] for start in range(0, max(len(X), 1), rows))


def map_blocks(function: Callable[[Array], Array], X: Array) -> Array:
    """function(X), for a function that treats each row on its own."""
    if len(X) <= ROWS_AT_ONCE:
        return function(X)
    parts = map(function, blocks(X))
    first = next(parts)
    result = np.empty((len(X), *first.shape[1:]), first.dtype)
    for place, part in zip(blocks(result), chain([first], parts), strict=True):
        place[:] = part
    return result
