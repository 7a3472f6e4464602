"""What a preprocessor does with rows that may or may not have been through the steps before it."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from course_lib.blocks import ROWS_AT_ONCE
from course_lib.checks import Array
from course_lib.data.cells import all_finite, cells_of
from course_lib.data.columns import has_names
from course_lib.data.layout import Pictures
from course_lib.data.preparation import Preparation
from course_lib.data.tables import Table
from course_lib.data.twice import require_unprepared, sample_of


class Upstream:
    """The `preparation` that made the `rows` on which a preprocessor called `name` was fitted.

    `apply` is what that preprocessor does.
    """

    def __init__(
        self, preparation: Preparation, rows: Array, name: str, apply: Callable[[Array], Array]
    ) -> None:
        self.before = sample_of(rows)
        self.after = apply(self.before)
        self.preparation, self.name, self.shape = preparation, name, rows.shape[1:]
        if preparation.steps:
            low, high = rows.min(axis=0).astype(float), rows.max(axis=0).astype(float)
            self.low, self.high = low - (high - low) / 4, high + (high - low) / 4

    def rows_from(self, X: Any) -> Array:
        """X in the form of the rows that were fitted, or a refusal if its form is in doubt."""
        rows = self._placed(X)
        if not has_names(X):
            require_unprepared(rows, self.before, self.after, self.name)
        return rows

    def _placed(self, X: Any) -> Array:
        read, steps = self.preparation.read, self.preparation.steps
        X = X if has_names(X) else cells_of(X)
        fits = not has_names(X) and X.shape[1:] == self.shape and all_finite(X)
        if not steps:
            return X if fits and not getattr(read, "channels_first", False) else read(X)

        raw = not fits or self._looks_raw(X)
        repeats = [step.name == self.name for step in steps]
        if raw and all(repeats):  # a notebook's cell has been run again, with a new preprocessor
            return self.preparation(X)
        if raw or (any(repeats) and self._has_raw_shape(X)):
            raise ValueError(
                f"this {self.name} was fitted after {', then '.join(step.name for step in steps)}, "
                f"and takes an array of examples of shape {self.shape} that have been through "
                "that. These rows may not have been. Pass raw rows to `dataset.prepare` instead, "
                "which takes them through every step"
            )
        return X

    def _has_raw_shape(self, X: Array) -> bool:
        read = self.preparation.read
        if isinstance(read, Table):
            return X.shape[1:] == (len(read.feature_names),) == (len(read.encodings),)
        return not isinstance(read, Pictures) or X.shape[1:] == (math.prod(read.shape),)

    def _looks_raw(self, X: Array) -> bool:
        """Whether X lies far from the fitted rows, and the earlier steps would bring it to them."""
        X = X[:ROWS_AT_ONCE]
        if not len(X) or not self._has_raw_shape(X) or self._share_far_off(X) < 0.25:
            return False
        with np.errstate(all="ignore"):
            prepared = self.preparation.through_steps(self.preparation.read(X))
            return self._share_far_off(prepared) < self._share_far_off(X) / 4

    def _share_far_off(self, rows: Array) -> float:
        return 1 - float(np.mean((rows >= self.low) & (rows <= self.high)))
