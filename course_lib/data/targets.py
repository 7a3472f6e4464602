"""Reading a regression's targets as numbers."""

from typing import Any

import numpy as np

from course_lib.checks import Array
from course_lib.data.cells import cells_of, is_numeric, place
from course_lib.data.columns import Column, columns_of, has_names
from course_lib.data.tables import number_of


class Targets:
    """One or several columns of numbers on their way into a data set. An empty cell is NaN."""

    def __init__(self, y: Any) -> None:
        if not has_names(y) and cells_of(y).ndim not in (1, 2):
            raise ValueError(
                "y must hold one target, or one row of targets, per example, "
                f"but its shape is {cells_of(y).shape}"
            )
        self.columns = columns_of(y)
        if not self.columns or not len(self.columns[0].cells):
            raise ValueError("y holds no targets")
        self.values = np.column_stack([self._numbers_in(column) for column in self.columns])

    def known_rows(self, drop: bool) -> Array:
        """Which rows have all their targets. Unless the others may be dropped, they are refused."""
        gaps = np.isnan(self.values)
        known = ~gaps.any(axis=1)
        if not known.any():
            raise ValueError("a target is missing in every row of y")
        if not known.all() and not drop:
            row, column = np.argwhere(gaps)[0]
            raise ValueError(
                f"{self._cell(self.columns[column], row)} is missing. To leave out such rows "
                f'({np.sum(~known):,} in all), pass `unlabelled="drop"`'
            )
        return known

    def of(self, rows: Array) -> Array:
        """The targets of these rows: flat if there is one for each, and else a matrix."""
        values = self.values[rows]
        for column, numbers in zip(self.columns, values.T, strict=True):
            if numbers.min() == numbers.max():
                raise ValueError(
                    f"{self._title(column)} is {numbers[0]:g} in every row, "
                    "so there is nothing to predict"
                )
        return values[:, 0] if len(self.columns) == 1 else values

    def _numbers_in(self, column: Column) -> Array:
        if is_numeric(column.cells):
            values = column.cells.astype(float)
        else:
            numbers = {text: number_of(text) for text in column.counts}
            if words := [text for text, number in numbers.items() if number is None]:
                raise ValueError(
                    f"{self._cell(column, column.texts.index(words[0]))} is {words[0][:60]!r}, "
                    "not a plain number. Write the targets as numbers in one unit, with no "
                    'thousands marks. If they are classes, leave out task="regression"'
                )
            values = np.array([numbers[text] for text in column.texts], float)
        if (infinite := np.isinf(values)).any():
            row = int(infinite.argmax())
            raise ValueError(
                f"{self._cell(column, row)} is {values[row]}, not a finite number. Correct it, or "
                "empty such cells with `y = np.array(y, float); y[np.isinf(y)] = np.nan` and pass "
                '`unlabelled="drop"`'
            )
        return values

    def _title(self, column: Column) -> str:
        return "the target" if len(self.columns) == 1 else f"target {column.name!r}"

    def _cell(self, column: Column, row: int) -> str:
        return f"{self._title(column)} in {place(column.source, row)}"
