"""Finding the few targets that lie far from the rest for no reason that the inputs show."""

import numpy as np

from course_lib.analysis.diagnosis.baseline import narrowed, rows_of
from course_lib.analysis.diagnosis.linear import fit_ridge
from course_lib.checks import Array
from course_lib.data import Split
from course_lib.data.preprocessing import as_rows

FAR = 1.25  # times the width of the middle 80%, beyond either end: 4.5 spreads of a bell curve
MOST = 0.15  # of a split. More than this are no outliers, but another kind of data


def outliers(train: Split, val: Split) -> list[Array]:
    """Which rows of each split have such a target. Both have a matrix of targets."""
    low, middle, high = np.quantile(train.y, [0.1, 0.5, 0.9], axis=0)
    # Where one value fills half the rows, as 0 may, the others are all that there is to learn.
    reach = np.where((low < middle) & (middle < high), FAR * (high - low), np.inf)
    splits = [Split(narrowed(as_rows(split.X)), split.y) for split in (train, val)]
    far = [(split.y < low - reach) | (split.y > high + reach) for split in splits]
    if any(cells.any() for cells in far):
        # In a long tail, the inputs point the way to the far targets.
        model = fit_ridge(rows_of(splits[0], ~far[0].any(axis=1)))
        for cells, split in zip(far, splits, strict=True):
            way = split.y - middle
            covered = (model(split.X) - middle) * np.sign(way)
            cells &= covered < np.maximum((high - low) / 2, abs(way) / 6)
    rows = [cells.any(axis=1) for cells in far]
    return [each & (each.mean() <= MOST) for each in rows]
