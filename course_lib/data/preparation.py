"""How a data set was made from raw rows, so that new rows can go the same way."""

from __future__ import annotations

import pickle
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from course_lib.blocks import map_blocks
from course_lib.checks import Array
from course_lib.data.cells import WHOLE
from course_lib.data.columns import has_names
from course_lib.data.twice import require_unprepared, sample_of

WITNESSES = 4  # rows that a step keeps, to see later whether its function still does the same


@dataclass(eq=False)
class Step:
    """A fitted preprocessor or a map. `witness` is a few rows, before and after."""

    name: str
    function: Callable[[Array], Array] | None
    witness: tuple[Array, Array] | None = None

    def __call__(self, X: Array) -> Array:
        if self.function is None:
            raise ValueError(
                f"this data set has been pickled, and its step {self.name} could not come along. "
                "Make the data set again, or define that function in a module"
            )
        if self.witness is None:
            return self.function(X)
        before, after = self.witness
        result = np.asarray(self.function(np.concatenate([before, X])))
        if not close(result[: len(after)], after):
            raise ValueError(
                f"the step {self.name} cannot be repeated on new rows: it gives another result "
                "for the same training rows. Its function is random, depends on the other rows, "
                "or uses a variable that has changed. Give map a function of each row alone, and "
                "leave statistics to a preprocessor such as Standardize"
            )
        return result[len(after) :]

    # A lambda cannot be pickled, and a notebook's function cannot be unpickled in another process.
    # Training there needs only the rows, so the data set travels, and only `prepare` is lost.
    def __getstate__(self) -> dict[str, Any]:
        function = pickle.dumps(None)
        with suppress(Exception):
            function = pickle.dumps(self.function)
        return vars(self) | {"function": function}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, function=None)
        with suppress(Exception):
            self.function = pickle.loads(state["function"])

    def __deepcopy__(self, memo: dict[int, Any]) -> Step:
        return self  # it never changes


@dataclass(frozen=True, eq=False)
class Preparation:
    """`read` makes rows of numbers from a table or pictures. Then come the `steps`, in order.

    `samples` holds some training rows as they were read, and then after each step.
    """

    read: Callable[[Any], Array] = np.asarray
    steps: tuple[Step, ...] = ()
    samples: tuple[Array, ...] = ()

    def then(self, step: Step, before: Array, after: Array) -> Preparation:
        """With one more step, which turned the training rows `before` into `after`."""
        samples = self.samples or (sample_of(before),)
        return replace(self, steps=(*self.steps, step), samples=(*samples, sample_of(after)))

    def __call__(self, raw: Any) -> Array:
        rows = self.read(raw)
        if not has_names(raw):
            for step, after in zip(self.steps, self.samples[1:], strict=True):
                require_unprepared(rows, self.samples[0], after, step.name)
        return map_blocks(self.through_steps, rows)

    def through_steps(self, block: Array) -> Array:
        for step in self.steps:
            block = step(for_a_step(block) if step is self.steps[0] else block)
        return block


def for_a_step(rows: Array) -> Array:
    """Whole numbers enter the first step as floats, so that its arithmetic cuts nothing off."""
    return rows.astype(float) if rows.dtype == WHOLE else rows


def close(result: Array, expected: Array) -> bool:
    if result.shape != expected.shape:
        return False
    size = np.abs(expected[np.isfinite(expected)], dtype=float).max(initial=0)
    return np.allclose(result, expected, rtol=1e-4, atol=1e-6 * size, equal_nan=True)
