"""What holds for every exercise of every lesson."""

import importlib
import pkgutil

import pytest

from course_lib import lessons, ui
from course_lib.ui.exercise import Exercise

EXERCISES = {
    f"{lesson.name}.{name}": value
    for lesson in pkgutil.iter_modules(lessons.__path__)
    for name, value in vars(
        importlib.import_module(f"course_lib.lessons.{lesson.name}.exercises")
    ).items()
    if isinstance(value, Exercise)
}
MISTAKES = [
    pytest.param(exercise, mistake, id=f"{name}: {mistake.name}")
    for name, exercise in EXERCISES.items()
    if isinstance(exercise, ui.CodeExercise)
    for mistake in exercise.mistakes
]


@pytest.mark.parametrize("name", EXERCISES)
def test_the_reference_passes(name, seed):
    exercise = EXERCISES[name]
    verdict = exercise.check(exercise.reference, seed)
    assert verdict.passed, verdict


@pytest.mark.parametrize("name", EXERCISES)
def test_blanks_nonsense_hints_and_solution(name):
    exercise = EXERCISES[name]
    assert exercise.check(...).status == "not attempted"
    assert exercise.check("nonsense").status == "wrong"
    assert exercise.hint().text and exercise.solution().code


@pytest.mark.parametrize("exercise, mistake", MISTAKES)
def test_each_known_mistake_gets_its_own_hint(exercise, mistake, seed):
    for version in mistake.versions:
        verdict = exercise.check(version, seed)
        assert (verdict.mistake, verdict.message) == (mistake.name, mistake.advice)
