"""Exercises that check an answer by what it does, and name the mistake in a wrong one."""

from __future__ import annotations

import dis
import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from course_lib.training import blas_threads
from course_lib.ui.behaviour import Case, Observer, Outcome, agree, evidence, observe
from course_lib.ui.display import source_of
from course_lib.ui.errors import describe
from course_lib.ui.feedback import Note, Verdict, not_one_of
from course_lib.ui.limits import USUAL_LIMITS, Limit

NOT_ATTEMPTED = Verdict(
    "not attempted",
    "Write your answer above and run the cell again. If you are stuck, call `.hint()` in place "
    "of `.check(...)`; `.solution()` shows ours.",
)


@dataclass(kw_only=True, eq=False)
class Exercise:
    """`reference` is our answer, and `lesson` is what to take away from solving it."""

    reference: Any
    hints: Sequence[str]
    lesson: str
    off_limits: Sequence[Any] = ()  # library code that, like the reference, earns no marks
    _hints_given: int = field(default=0, init=False, repr=False)

    def check(self, answer: Any, seed: int = 0) -> Verdict:
        """Judge `answer`. An error in it is reported, never raised."""
        if is_blank(answer):
            return NOT_ATTEMPTED
        if advice := self._wrong_form(answer):
            return Verdict("wrong", advice)
        try:
            with blas_threads(1), np.errstate(all="ignore"):
                return self._judge(answer, seed)
        except NotImplementedError:
            return NOT_ATTEMPTED
        except Exception as error:
            return Verdict("wrong", "Your answer raised an error.", describe(error))

    def hint(self) -> Note:
        """The next hint. Each gives away more than the last."""
        number = self._hints_given % len(self.hints) + 1
        self._hints_given += 1
        more = " (Run this again for another.)" if number < len(self.hints) else ""
        return Note(f"Hint {number} of {len(self.hints)}.", self.hints[number - 1] + more)

    def solution(self) -> Note:
        return Note("Solution.", self.lesson, self._solution_code())

    def _wrong_form(self, answer: Any) -> str | None:
        """What to say if `answer` is another kind of thing than the reference."""
        if callable(self.reference) and not callable(answer):
            kind = type(answer).__name__
            return f"Pass the function or class itself, without calling it; this is a {kind}."
        if isinstance(self.reference, dict) and (
            not isinstance(answer, dict) or answer.keys() != self.reference.keys()
        ):
            form = ", ".join(f"{name}=..." for name in self.reference)
            return f"Give your answer in the form `dict({form})`."
        return None

    def _judge(self, answer: Any, seed: int) -> Verdict:
        raise NotImplementedError

    def _solution_code(self) -> str:
        return source_of(self.reference) if callable(self.reference) else repr(self.reference)


class Mistake:
    """A known way to go wrong: its name, what to do about it, and code that makes it."""

    def __init__(self, name: str, advice: str, *versions: Any) -> None:
        self.name, self.advice, self.versions = name, advice, versions


@dataclass(kw_only=True, eq=False)
class CodeExercise(Exercise):
    """Write or repair a function or class.

    `cases(rng)` lists inputs, smallest first, and `observer(answer, **case)` returns by name what
    must match the reference. In a bug hunt, `planted` is the buggy code that the learner is given.
    """

    cases: Callable[[np.random.Generator], Sequence[Case]]
    observer: Observer
    mistakes: Sequence[Mistake] = ()
    planted: Any = None
    tolerance: float = 1e-4

    def behaviour(self, code: Any, seed: int = 0) -> list[Outcome]:
        cases = self.cases(np.random.default_rng(seed))
        return [observe(self.observer, code, case) for case in cases]

    def _judge(self, answer: Any, seed: int) -> Verdict:
        cases = self.cases(np.random.default_rng(seed))

        def acts_like(code: Any) -> bool:
            pairs = zip(actual, self.behaviour(code, seed), strict=True)
            return all(agree(mine, theirs, self.tolerance) for mine, theirs in pairs)

        actual, wanted = self.behaviour(answer, seed), self.behaviour(self.reference, seed)
        for case, got, expected in zip(cases, actual, wanted, strict=True):
            if isinstance(expected, Exception):
                raise RuntimeError(f"this exercise's own reference fails: {expected!r}")
            if not agree(got, expected, self.tolerance):
                proof = evidence(case, expected, got, self.tolerance)
                break
        else:
            return Verdict("passed", self.lesson)

        if self.planted is not None and acts_like(self.planted):
            return Verdict("not attempted", "It still acts like the code you were given:", proof)
        for mistake in self.mistakes:
            if any(acts_like(version) for version in mistake.versions):
                return Verdict("wrong", mistake.advice, proof, mistake.name)
        return Verdict("wrong", "This is the smallest input we tried on which it fails:", proof)


@dataclass(kw_only=True, eq=False)
class TargetExercise(Exercise):
    """Find settings that reach a target. `judge(answer, seed)` tries them out.

    Where the reference keeps to an entry of `limits`, the answer must first do so too.
    """

    judge: Callable[[Any, int], Verdict]
    limits: Mapping[str, Limit] = field(default_factory=dict)  # added to USUAL_LIMITS

    def _judge(self, answer: Any, seed: int) -> Verdict:
        ours = self.reference if isinstance(self.reference, dict) else {}
        for name, limit in {**USUAL_LIMITS, **self.limits}.items():
            if limit.allows(ours.get(name)) and not limit.allows(answer[name]):
                return Verdict("wrong", f"Give {name} as a number {limit.words}.")
        return self.judge(answer, seed)


@dataclass(kw_only=True, eq=False)
class ChoiceExercise(Exercise):
    """Pick one of `choices` for each of several named things, such as runs A, B and C.

    A wrong pick gets that thing's entry in `clues`. The clues are also the hints.
    """

    choices: Sequence[str]
    clues: Mapping[str, str]
    thing: str = "run"
    mispicked: str = "misdiagnosed"
    hints: Sequence[str] = field(init=False)

    def __post_init__(self) -> None:
        thing = self.thing.capitalize()
        self.hints = [f"{thing} {name}: {clue}" for name, clue in self.clues.items()]

    def _judge(self, answer: dict[str, str], seed: int) -> Verdict:
        for name, pick in answer.items():
            if pick not in self.choices:
                return not_one_of(pick, self.choices)
            if pick != self.reference[name]:
                mistake = f"{self.thing} {name} is {self.mispicked}"
                return Verdict("wrong", self.clues[name], mistake=mistake)
        return Verdict("passed", self.lesson)


def is_blank(answer: Any) -> bool:
    """Whether `answer` is, or holds, a placeholder: `...`, None, or a body that does nothing."""
    if isinstance(answer, dict):
        return any(is_blank(value) for value in answer.values())
    if inspect.isclass(answer):
        return any(is_blank(f) for f in vars(answer).values() if inspect.isfunction(f))
    if inspect.isfunction(answer):
        return all(
            op.opname in ("RESUME", "NOP", "RETURN_VALUE")
            or (op.opname in ("LOAD_CONST", "RETURN_CONST") and op.argval in (None, ...))
            for op in dis.get_instructions(answer)
        )
    return answer is None or answer is ...
