"""Telling rows that have been through a step already from rows that are still to go through it."""

import numpy as np

from course_lib.checks import Array

SAMPLE = 200  # rows that are compared
FEWEST_ROWS = 20  # fewer do not show where a column's values lie
FEWEST_CELLS = 3  # fewer could be an outlier


def sample_of(rows: Array) -> Array:
    return rows[np.linspace(0, len(rows) - 1, min(len(rows), SAMPLE)).astype(int)]


def require_unprepared(X: Array, before: Array, after: Array, step: str) -> None:
    """`before` and `after` are samples of the training rows, on either side of `step`."""
    if X.shape[1:] != before.shape[1:] or X.shape[1:] != after.shape[1:]:
        return
    with np.errstate(all="ignore"):
        if len(before) >= FEWEST_ROWS and looks_prepared(sample_of(X), before, after):
            raise ValueError(
                f"the new rows have been through {step} already: their values are like the "
                "training rows' after it, and far from those before. Use them as they are (a data "
                "set's own splits are prepared), or start again from the raw rows. If they really "
                "are raw, give `dataset.prepare` a data frame of them, with the table's columns"
            )


def looks_prepared(X: Array, before: Array, after: Array) -> bool:
    """Whether X is like `after`, and strays from `before` where `after` does, nearly as often."""
    X, before, after = (rows.astype(float) for rows in (X, before, after))
    centre, width = middle_of(before), np.ptp(before, axis=0)
    reach = np.maximum(width, np.quantile(abs(after - centre), 0.25, axis=0))
    floor = np.where(before.min(axis=0) >= 0, -after.std(axis=0) / 2, -np.inf)

    def strays(rows: Array) -> Array:
        """Cells far off, or well below 0 where none was. Whole numbers may be codes for a gap."""
        return ((abs(rows - centre) > reach) | (rows < floor)) & (rows != rows.round())

    usual = strays(after).mean(axis=0)
    telling = usual >= 0.25
    signs = strays(X)[:, telling].sum()
    misfits = np.sum(abs(X - middle_of(after)) > 0.75 * np.ptp(after, axis=0))
    return bool(signs >= max(FEWEST_CELLS, len(X) * usual[telling].sum() / 3, 10 * misfits))


def middle_of(rows: Array) -> Array:
    return (rows.min(axis=0) + rows.max(axis=0)) / 2
