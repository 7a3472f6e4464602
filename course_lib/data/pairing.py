"""Checks that the labels belong to the rows of X, and are not among its columns."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from course_lib.checks import Array
from course_lib.data import repairs
from course_lib.data.cells import listed
from course_lib.data.columns import Column
from course_lib.data.tables import gaps_in

BEYOND_CHANCE = 20  # in fewer rows, a column may follow the labels by luck
GLANCE = 100  # rows, which are enough to clear most columns


def require_same_rows(X: Any, count: int, labels: Column) -> None:
    """Rows are paired by position, so where pandas has an index for both, the two must agree."""
    y = labels.source
    if hasattr(X, "iloc") and hasattr(y, "iloc") and not X.index.equals(y.index):
        ours, theirs = set(X.index), set(y.index)
        if ours & theirs:
            odd = listed(sorted(ours ^ theirs, key=str), 3)
            fault = f"only one has the index {odd}" if odd else "they are in different orders"
            if X.index.is_unique and y.index.is_unique:
                advice = "Pair them by index with `X, y = X.align(y, join='inner', axis=0)`"
            else:
                advice = "The index repeats, so take both from one table"
            if count == len(y):
                advice += ". If they already match row for row, use `y = y.to_numpy()`"
            raise ValueError(f"X and y do not have the same rows: {fault}. {advice}")
    if count != len(labels.cells):
        raise ValueError(f"X has {count} rows, but y has {len(labels.cells)} labels")


def require_no_copy(
    columns: Sequence[Column], values: Sequence[Array], labels: Column, rows: Array, classes: Array
) -> None:
    """Refuse the label column, under any name or coding. `classes` has the labels of `rows`."""
    glance = np.random.default_rng(0).permutation(len(rows))[:GLANCE]
    for column, cells in zip(columns, values, strict=True):
        if isinstance(labels.name, str) and column.name == labels.name:
            fault = f"the labels, {labels.name!r}, are also a column of X"
        elif pairs_off(cells[rows[glance]], classes[glance]) and is_copy(
            cells[rows], classes, same_name=column.name == labels.name
        ):
            fault = f"the labels are also a column of X: column {column.name!r} repeats them"
        else:
            continue
        raise ValueError(f"{fault}. A network would only copy it, so {repairs.drop(column)}")


def is_copy(cells: Array, classes: Array, same_name: bool) -> bool:
    known = classes[~gaps_in(cells)]
    enough = (same_name or len(known) >= BEYOND_CHANCE) and set(known) == set(classes)
    return enough and pairs_off(cells, classes)


def pairs_off(cells: Array, classes: Array) -> bool:
    """Whether each value goes with one class, and each class with one value."""
    known = ~gaps_in(cells)
    ours, theirs = cells[known].tolist(), classes[known].tolist()
    return len(set(zip(ours, theirs, strict=True))) == len(set(ours)) == len(set(theirs))
