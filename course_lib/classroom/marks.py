"""The check that an assignment's grade cells call."""

import inspect
import sys
from collections.abc import Sequence
from pathlib import Path
from types import CodeType, FrameType
from typing import Any

from course_lib import nn, optim
from course_lib.ui.exercise import CodeExercise, Exercise

LIBRARY = str(Path(__file__).parent.parent)
Place = tuple[str, int]  # a file and a line


def require_pass(exercise: Exercise, answer: Any, seeds: Sequence[int] = (0,)) -> None:
    """Raise AssertionError unless `answer` is your own work and passes on each seed's inputs."""
    if isinstance(exercise, CodeExercise) and borrows(exercise, answer):
        raise AssertionError("This is, or calls, the library's own answer. Write it yourself.")
    for seed in seeds:
        verdict = exercise.check(answer, seed)
        if not verdict.passed:
            raise AssertionError(repr(verdict))


def borrows(exercise: CodeExercise, answer: Any) -> bool:
    """Whether `answer` is library code, or runs library code that would itself be an answer."""
    if library_code(answer):
        return True
    called: set[Place] = set()

    def note_call(frame: FrameType, event: str, argument: Any) -> None:
        called.add(place(frame.f_code))

    previous = sys.getprofile()
    sys.setprofile(note_call)
    try:
        exercise.behaviour(answer)
    except NotImplementedError:
        return False
    finally:
        sys.setprofile(previous)
    public = [getattr(package, name) for package in (nn, optim) for name in package.__all__]
    used = [each for each in public if called & library_code(each)]
    banned = [exercise.reference, *exercise.off_limits, *filter(exercise.check, used)]
    return any(called & library_code(each) for each in banned)


def library_code(thing: Any) -> set[Place]:
    """Where in the library a function is written, or the methods that a class itself defines."""
    parts = vars(thing).values() if inspect.isclass(thing) else [thing]
    codes = [inspect.unwrap(part).__code__ for part in parts if inspect.isfunction(part)]
    return {place(code) for code in codes if code.co_filename.startswith(LIBRARY)}


def place(code: CodeType) -> Place:
    return code.co_filename, code.co_firstlineno
