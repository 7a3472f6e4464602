"""Checks that the labels or targets belong to the rows of X, and are not among its columns."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from course_lib.checks import Array
from course_lib.data import repairs
from course_lib.data.cells import is_numeric, listed
from course_lib.data.columns import Column
from course_lib.data.tables import gaps_in

BEYOND_CHANCE = 20  # in fewer rows, a column may follow the labels by luck
GLANCE = 100  # rows, which are enough to clear most columns


def require_same_rows(X: Any, count: int, labels: Column, word: str = "labels") -> None:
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
        raise ValueError(f"X has {count} rows, but y has {len(labels.cells)} {word}")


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
        raise only_copied(fault, column)


def require_no_copied_target(
    columns: Sequence[Column], values: Sequence[Array], target: Column, rows: Array, y: Array
) -> None:
    """Refuse a target's column, under any name. `y` has that target in `rows`.

    Among named columns, a copy in other units counts too. Elsewhere it may be a made-up example.
    """
    for column, cells in zip(columns, values, strict=True):
        named = isinstance(column.name, str)
        if named and column.name == target.name:
            raise only_copied(f"the target, {target.name!r}, is also a column of X", column)
        if is_numeric(cells) and repeats(cells[rows], y, any_units=named and len(columns) > 1):
            fault = f"the target is also a column of X: column {column.name!r} repeats it"
            raise only_copied(fault, column)


def only_copied(fault: str, column: Column) -> ValueError:
    return ValueError(f"{fault}. A network would only copy it, so {repairs.drop(column)}")


def repeats(cells: Array, y: Array, any_units: bool) -> bool:
    known = ~gaps_in(cells)
    cells, y = cells[known].astype(float), y[known]
    if len(y) < BEYOND_CHANCE or not np.ptp(cells) or not np.ptp(y):
        return False
    if any_units:
        return bool(abs(np.corrcoef(cells / np.ptp(cells), y / np.ptp(y))[0, 1]) > 1 - 1e-10)
    return bool(np.abs(cells - y).max() <= 1e-6 * np.ptp(y))


def is_copy(cells: Array, classes: Array, same_name: bool) -> bool:
    known = classes[~gaps_in(cells)]
    enough = (same_name or len(known) >= BEYOND_CHANCE) and set(known) == set(classes)
    return enough and pairs_off(cells, classes)


def pairs_off(cells: Array, classes: Array) -> bool:
    """Whether each value goes with one class, and each class with one value."""
    known = ~gaps_in(cells)
    ours, theirs = cells[known].tolist(), classes[known].tolist()
    return len(set(zip(ours, theirs, strict=True))) == len(set(ours)) == len(set(theirs))
