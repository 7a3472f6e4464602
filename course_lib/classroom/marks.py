"""The check that an assignment's grade cells call."""

import inspect
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from types import CodeType, FrameType
from typing import Any

from course_lib import nn, optim
from course_lib.ui.exercise import Exercise

LIBRARY = str(Path(__file__).parent.parent)
Place = tuple[str, int]  # a file and a line


def require_pass(exercise: Exercise, answer: Any, seeds: Sequence[int] = (0,)) -> None:
    """Raise AssertionError unless `answer` is your own work and passes on each seed's inputs."""
    if callable(exercise.reference) and borrows(exercise, answer):
        raise AssertionError("This is, or calls, the library's own answer. Write it yourself.")
    for seed in seeds:
        verdict = exercise.check(answer, seed)
        if not verdict.passed:
            raise AssertionError(repr(verdict))


def borrows(exercise: Exercise, answer: Any) -> bool:
    """Whether `answer` is library code, or leans on library code that would itself be an answer."""
    own = places(getattr(answer, "func", answer))  # looks inside a functools.partial
    if any(file.startswith(LIBRARY) for file, _ in own):
        return True
    used = calls_from(own, lambda: exercise.check(answer))
    used.update(*map(places, getattr(answer, "__mro__", ())[1:]))
    used = {(file, line) for file, line in used if file.startswith(LIBRARY)}
    public = [getattr(package, name) for package in (nn, optim) for name in package.__all__]
    answers = filter(exercise.check, (each for each in public if used & places(each)))
    return any(used & places(each) for each in [exercise.reference, *exercise.off_limits, *answers])


def calls_from(callers: set[Place], action: Callable[[], Any]) -> set[Place]:
    """The functions that run during `action`, while one of `callers` is running."""
    called, depth = set(), 0

    def note(frame: FrameType, event: str, argument: Any) -> None:
        nonlocal depth
        if place(frame.f_code) in callers:
            depth += (event == "call") - (event == "return")
        elif depth:
            called.add(place(frame.f_code))

    previous = sys.getprofile()
    sys.setprofile(note)
    try:
        action()
    finally:
        sys.setprofile(previous)
    return called


def places(thing: Any) -> set[Place]:
    """Where a function is written, or the methods that a class itself defines."""
    parts = vars(thing).values() if inspect.isclass(thing) else [thing]
    return {place(inspect.unwrap(part).__code__) for part in parts if inspect.isfunction(part)}


def place(code: CodeType) -> Place:
    return code.co_filename, code.co_firstlineno
