"""Exercises that check an answer by what it does, and name the mistake in a wrong one."""

from __future__ import annotations

import dis
import inspect
import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from course_lib.training import blas_threads
from course_lib.ui.errors import describe, last_own_line
from course_lib.ui.exercises.behaviour import (
    BrokenPromise,
    Inputs,
    Observer,
    Outcome,
    agree,
    evidence,
    observe,
)
from course_lib.ui.exercises.feedback import Note, Verdict, look_up, not_one_of
from course_lib.ui.exercises.limits import USUAL_LIMITS, Limit
from course_lib.ui.exercises.listing import as_typed, same_code
from course_lib.ui.exercises.probing import Signs
from course_lib.ui.exercises.symptoms import SPARE_AXIS, has_spare_axis, has_wrong_shapes, symptom
from course_lib.ui.exercises.watchdog import Endless, processor_limit

NOT_ATTEMPTED = Verdict(
    "not attempted",
    "Replace each `...` or `raise NotImplementedError` above, and run the cell again. If you are "
    "stuck, call `.hint()` in place of `.check(...)`; `.solution()` shows ours.",
)


@dataclass(kw_only=True, eq=False)
class Exercise:
    """`reference` is our answer, and `lesson` is what to take away from solving it.

    `solution` prints the reference for pasting into the exercise's cell, so code must carry the
    starter's name, and settings are given to the name `variable`. In a bug hunt, `planted` is a
    copy of the buggy code in that cell.
    """

    reference: Any
    hints: Sequence[str]
    lesson: str
    off_limits: Sequence[Any] = ()  # library code that, like the reference, earns no marks
    planted: Any = None
    variable: str = "settings"
    seconds: float = 10  # of computing, after which an answer that is code counts as endless
    _hints_given: int = field(default=0, init=False, repr=False)

    def check(self, answer: Any, seed: int = 0) -> Verdict:
        """Judge `answer`. An error in it is reported, never raised."""
        if is_blank(answer, self.reference):
            return NOT_ATTEMPTED
        if advice := self._wrong_form(answer):
            return Verdict("wrong", advice)
        seconds = self.seconds if callable(answer) else math.inf
        try:
            with blas_threads(1), np.errstate(all="ignore"), processor_limit(seconds):
                verdict = self._judge(answer, seed)
        except NotImplementedError:
            return NOT_ATTEMPTED
        except Endless as error:
            advice = f"It was stopped after {seconds:g} seconds. Can each of its loops end?"
            return Verdict("wrong", advice, last_own_line(error), "it does not finish")
        except BrokenPromise as problem:
            return Verdict("wrong", str(problem))
        except (Exception, SystemExit) as error:
            return Verdict("wrong", "Your answer raised an error.", describe(error))
        if self.planted is not None and same_code(answer, self.planted):
            return Verdict(
                "not attempted", "This is the code that you were given.", verdict.evidence
            )
        return verdict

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
            return f"Pass the function or class itself, without calling it; this is of type {kind}."
        if isinstance(self.reference, dict) and (
            not isinstance(answer, dict) or answer.keys() != self.reference.keys()
        ):
            form = ", ".join(f"{name}=..." for name in self.reference)
            return f"Give your answer in the form `dict({form})`."
        return None

    def _judge(self, answer: Any, seed: int) -> Verdict:
        raise NotImplementedError

    def _solution_code(self) -> str:
        if callable(self.reference):
            return as_typed(self.reference)
        if isinstance(self.reference, dict):
            entries = ", ".join(f"{name}={value!r}" for name, value in self.reference.items())
            return f"{self.variable} = dict({entries})"
        return f"{self.variable} = {self.reference!r}"


class Mistake:
    """A known way to go wrong: its name, what to do about it, and code that makes it.

    An answer is matched by what it does, so the words must be true of any code that does that.
    """

    def __init__(self, name: str, advice: str, *versions: Any) -> None:
        self.name, self.advice, self.versions = name, advice, versions


@dataclass(kw_only=True, eq=False)
class CodeExercise(Exercise):
    """Write or repair a function or class.

    `cases(rng)` lists inputs, smallest first, and `observer(answer, **case)` returns by name what
    must match the reference. A wrong answer that acts like none of `mistakes` gets the advice
    `on_shapes` if there is one and its shapes are wrong. If not, `signs(answer)` tries it on inputs
    of its own, and yields what is wrong, the most telling first. Signs never decide a pass.
    """

    cases: Callable[[np.random.Generator], Sequence[Inputs]]
    observer: Observer
    mistakes: Sequence[Mistake] = ()
    signs: Callable[[Any], Signs] = lambda answer: iter(())
    on_shapes: str = ""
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

        for mistake in self.mistakes:
            if any(acts_like(version) for version in mistake.versions):
                return Verdict("wrong", mistake.advice, proof, mistake.name)
        if isinstance(got, BrokenPromise):
            return Verdict("wrong", str(got), proof)
        if sign := self._first_sign(answer, actual, wanted):
            return Verdict("wrong", sign[1], proof, sign[0])
        if self.planted is not None and acts_like(self.planted):
            return Verdict("wrong", "It still acts like the code that you were given:", proof)
        pattern = symptom(actual, wanted, self.tolerance)
        smallest = "This is the smallest input we tried on which it fails:"
        return Verdict("wrong", f"{pattern} {smallest}".strip(), proof)

    def _first_sign(
        self, answer: Any, actual: list[Outcome], wanted: list[Outcome]
    ) -> tuple[str, str] | None:
        if has_spare_axis(actual, wanted, self.tolerance):
            return SPARE_AXIS
        if self.on_shapes and has_wrong_shapes(actual, wanted):
            return "the shapes do not fit", self.on_shapes
        if not any(isinstance(seen, Exception) for seen in actual):
            with suppress(Exception):  # a wrong answer may fail in any way on new inputs
                return next(self.signs(answer), None)
        return None


@dataclass(kw_only=True, eq=False)
class TargetExercise(Exercise):
    """Find settings that reach a target. `judge(answer, seed)` tries them out.

    A judge that finds no fault may return None, which passes the answer with the lesson.
    Where the reference keeps to an entry of `limits`, the answer must first do so too.
    """

    judge: Callable[[Any, int], Verdict | None]
    limits: Mapping[str, Limit] = field(default_factory=dict)  # added to USUAL_LIMITS

    def _judge(self, answer: Any, seed: int) -> Verdict:
        ours = self.reference if isinstance(self.reference, dict) else {}
        for name, limit in {**USUAL_LIMITS, **self.limits}.items():
            if limit.allows(ours.get(name)) and not limit.allows(answer[name]):
                return Verdict("wrong", f"Give {name} as a number {limit.words}.")
        verdict = self.judge(answer, seed)
        return Verdict("passed", self.lesson) if verdict is None else verdict


@dataclass(kw_only=True, eq=False)
class ChoiceExercise(Exercise):
    """Pick one of `choices` for each of several named things, such as runs A, B and C.

    A wrong pick gets that thing's entry in `clues`, after the pick's entry in `signs`, which says
    what we would see if it were right. The clues are also the hints.
    """

    choices: Sequence[str]
    clues: Mapping[str, str]
    signs: Mapping[str, str] = field(default_factory=dict)
    other_names: Mapping[str, str] = field(default_factory=dict)  # each with its choice
    thing: str = "run"
    mispicked: str = "misdiagnosed"
    hints: Sequence[str] = field(init=False)

    def __post_init__(self) -> None:
        thing = self.thing.capitalize()
        self.hints = [f"{thing} {name}: {clue}" for name, clue in self.clues.items()]

    def _judge(self, answer: dict[str, str], seed: int) -> Verdict:
        for name, pick in answer.items():
            if (words := look_up(pick, [*self.choices, *self.other_names])) is None:
                return not_one_of(pick, self.choices)
            if (choice := self.other_names.get(words, words)) != self.reference[name]:
                advice = f"{self.signs.get(choice, '')} {self.clues[name]}".strip()
                mistake = f"{self.thing} {name} is {self.mispicked}"
                return Verdict("wrong", advice, mistake=mistake)
        return Verdict("passed", self.lesson)


def is_blank(answer: Any, reference: Any = None) -> bool:
    """Whether `answer` is, or holds, a placeholder: `...`, None, or a body that does nothing."""
    if isinstance(answer, dict):
        return any(is_blank(value) for value in answer.values())
    if inspect.isclass(answer):
        asked_for = (name for name in dir(reference) if not name.startswith("_"))
        methods = (vars(answer).get(name) for name in asked_for)
        return any(is_blank(method) for method in methods if inspect.isfunction(method))
    if inspect.isfunction(answer):
        return all(
            op.opname in ("RESUME", "NOP", "RETURN_VALUE")
            or (op.opname in ("LOAD_CONST", "RETURN_CONST") and op.argval in (None, ...))
            for op in dis.get_instructions(answer)
        )
    return answer is None or answer is ...
