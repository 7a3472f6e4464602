"""The check that an assignment's grade cells call."""

import copy
import inspect
import io
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from types import CodeType, FrameType
from typing import Any

from course_lib.ui.exercises.exercise import CodeExercise, Exercise

LIBRARY = str(Path(__file__).parent.parent)
SLOWER_GRADER = 5  # an answer that ended in time for the student may take this much longer
KEPT_CHARACTERS = 10_000
BORROWED = "This is, or calls, the library's own answer. Write it yourself."

last_passed: dict[Exercise, Any] = {}


def require_pass(exercise: Exercise, answer: Any, seeds: Sequence[int] = ()) -> None:
    """Raise AssertionError unless `answer` is your own work and passes.

    `seeds` compare code with the reference on other inputs than the usual ones. Where luck has a
    part, as it has in training, only the run that you can see counts.
    """
    if not isinstance(exercise, CodeExercise):
        if seeds and exercise in last_passed and last_passed[exercise] is answer:
            return
        seeds = ()
    last_passed.pop(exercise, None)
    judge = copy.copy(exercise)
    if os.environ.get("NBGRADER_EXECUTION") == "autograde":
        judge.seconds *= SLOWER_GRADER
    own = getattr(answer, "func", answer)  # looks inside a functools.partial
    if is_in_library(own):
        raise AssertionError(BORROWED)
    with harmless_output():
        with library_calls_from(code_of(own)) as used:
            for seed in seeds or [0]:
                if not (verdict := judge.check(answer, seed)).passed:
                    raise AssertionError(repr(verdict))
        bases = [base for base in getattr(answer, "__mro__", ())[1:] if is_in_library(base)]
        if any(is_answer(each, judge) for each in {*used.values(), *bases}):
            raise AssertionError(BORROWED)
    last_passed[exercise] = answer


def is_answer(code: Any, exercise: Exercise) -> bool:
    """Whether this library code gives the exercise away."""
    if any(code is each for each in [exercise.reference, *exercise.off_limits]):
        return True
    return callable(exercise.reference) and callable(code) and exercise.check(code).passed


class Capped(io.StringIO):
    def write(self, text: str) -> int:
        super().write(text[: KEPT_CHARACTERS - self.tell()])
        return len(text)


@contextmanager
def harmless_output() -> Iterator[None]:
    """Print the start of all output, as plain output: nbgrader gives 0 for anything on stderr."""
    output = Capped()
    try:
        with redirect_stdout(output), redirect_stderr(output):
            yield
    finally:
        print(output.getvalue(), end="")


@contextmanager
def library_calls_from(callers: set[CodeType]) -> Iterator[dict[CodeType, Any]]:
    """Collects the library's functions and classes that run while one of `callers` is running."""
    called: dict[CodeType, Any] = {}

    def note(frame: FrameType, event: str, argument: Any) -> None:
        code, caller = frame.f_code, frame.f_back
        if code.co_filename.startswith(LIBRARY) and code not in called:
            while caller and caller.f_code not in callers:
                caller = caller.f_back
            if caller:
                called[code] = frame.f_globals.get(code.co_qualname.split(".")[0])

    previous = sys.gettrace()
    sys.settrace(note if callers else previous)
    try:
        yield called
    finally:
        sys.settrace(previous)


def is_in_library(thing: Any) -> bool:
    return any(code.co_filename.startswith(LIBRARY) for code in code_of(thing))


def code_of(thing: Any) -> set[CodeType]:
    """The code of a function, or of the methods that a class itself defines."""
    parts = vars(thing).values() if inspect.isclass(thing) else [thing]
    return {inspect.unwrap(part).__code__ for part in parts if inspect.isfunction(part)}
