"""Kinds of exercise, and tools for their signs, that this lesson shares with later ones."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from course_lib.checks import Array
from course_lib.ui import ChoiceExercise, CodeExercise, Verdict
from course_lib.ui.feedback import look_up
from course_lib.ui.probing import ProbedExercise

SPARE_AXIS = (
    "The numbers are right, but the shape is not, as happens with `keepdims=True`, a slice in "
    "place of an index, or a list around the result."
)
SHAPE_ERRORS = "broadcast", "mismatch", "not aligned", "out of bounds", "too many indices"


@dataclass(kw_only=True, eq=False)
class ShapedExercise(ProbedExercise):
    """Its `signs` get only an answer whose results have the right shapes.

    One with other shapes, in its results or in an error from NumPy, gets the advice `on_shapes`.
    """

    on_shapes: str = ""

    def _judge(self, answer: Any, seed: int) -> Verdict:
        errors, pairs = "", []
        outcomes = self.behaviour(answer, seed), self.behaviour(self.reference, seed)
        for got, ours in zip(*outcomes, strict=True):
            if isinstance(got, Exception):
                errors = errors or repr(got)
            elif isinstance(ours, dict):
                pairs += [(got[name], ours[name]) for name in ours]
        if not errors and all(got.shape == ours.shape for got, ours in pairs):
            return super()._judge(answer, seed)
        verdict = CodeExercise._judge(self, answer, seed)
        if verdict.mistake or (errors and not any(words in errors for words in SHAPE_ERRORS)):
            return verdict
        if not errors and all(same(got.squeeze(), ours.squeeze()) for got, ours in pairs):
            return replace(verdict, mistake="an axis of length 1 is left over", message=SPARE_AXIS)
        if self.on_shapes:
            return replace(verdict, mistake="the shapes do not fit", message=self.on_shapes)
        return verdict


@dataclass(kw_only=True, eq=False)
class ExplainedChoice(ChoiceExercise):
    """A wrong pick is also told its entry in `signs`: what we would see if it were right."""

    signs: Mapping[str, str]

    def _judge(self, answer: dict[str, str], seed: int) -> Verdict:
        verdict = super()._judge(answer, seed)
        if not verdict.mistake:
            return verdict
        picks = ((name, look_up(pick, self.choices)) for name, pick in answer.items())
        wrong = next(pick for name, pick in picks if pick != self.reference[name])
        return replace(verdict, message=f"{self.signs[str(wrong)]} {verdict.message}")


def same(got: Any, wanted: Any) -> bool:
    """Equal but for rounding. `wanted` may be one number for every entry."""
    fits = np.shape(wanted) in ((), np.shape(got))
    return fits and bool(np.allclose(got, wanted, rtol=1e-3, atol=1e-6))


def recipe(values: Any, *parts: Array) -> Array | None:
    """How much of each part adds up to `values`, or None if no mixture of them does."""
    values, basis = np.ravel(values), np.stack([part.ravel() for part in parts], axis=1)
    if not np.isfinite(values).all():
        return None
    amounts = np.linalg.lstsq(basis, values, rcond=None)[0]
    return amounts.round(6) + 0.0 if same(basis @ amounts, values) else None


def listed(numbers: Any) -> str:
    return ", ".join(f"{number:.3g}" for number in numbers)
