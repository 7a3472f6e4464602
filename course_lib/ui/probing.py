"""Naming a whole family of slips by a property that they share."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from course_lib.ui.exercise import CodeExercise
from course_lib.ui.feedback import Verdict

Signs = Iterator[tuple[str, str]]  # each thing that is wrong, and the advice on it


@dataclass(kw_only=True, eq=False)
class ProbedExercise(CodeExercise):
    """A wrong answer that runs, but acts like no known mistake, is handed to `signs`.

    `signs(answer)` tries it on inputs of its own, and yields what is wrong, the most telling
    first. Only the first is used. The signs never decide whether an answer passes.
    """

    signs: Callable[[Any], Signs]

    def _judge(self, answer: Any, seed: int) -> Verdict:
        verdict = super()._judge(answer, seed)
        if verdict.passed or verdict.mistake:
            return verdict
        if not any(isinstance(seen, Exception) for seen in self.behaviour(answer, seed)):
            with suppress(Exception):  # a wrong answer may fail in any way on new inputs
                for name, advice in self.signs(answer):
                    return replace(verdict, mistake=name, message=advice)
        return verdict


def same(a: Any, b: Any) -> bool:
    """Equal to about four digits. NaN is the same as NaN."""
    return bool(np.allclose(a, b, rtol=1e-4, atol=1e-7, equal_nan=True))


def is_constant(values: Any) -> bool:
    return bool(np.isfinite(values).all()) and same(values, np.ravel(values)[0])
