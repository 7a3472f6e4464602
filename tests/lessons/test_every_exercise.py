"""What holds for every exercise of every lesson.

tests/lessons/specs/TOPIC.py holds these tables, each by the exercise's name:

GRIDS       a `following.Grid` for each exercise that asks for numbers
SAME        each mutant of the solution that passes, with the reason why it is right too
OPEN_ENDED  why an exercise has no one right answer to mutate, or no advice to follow
"""

import importlib
import pkgutil
from dataclasses import replace

import numpy as np
import pytest

from course_lib import lessons, ui
from course_lib.ui.exercises.behaviour import agree, observe
from course_lib.ui.exercises.exercise import Exercise
from tests.lessons.cells import POSED
from tests.lessons.following import Grid, dead_ends
from tests.lessons.mutation import mutants

CHOICES = [posed for posed in POSED if isinstance(posed.exercise, ui.ChoiceExercise)]
CLOSED = [posed for posed in POSED if posed not in CHOICES and not posed.spec("OPEN_ENDED")]
CODE = [posed for posed in CLOSED if callable(posed.exercise.reference)]
TUNING = [posed for posed in CLOSED if posed not in CODE]
MISTAKES = [
    pytest.param(posed.exercise, mistake, id=f"{posed}: {mistake.name}")
    for posed in POSED
    for mistake in getattr(posed.exercise, "mistakes", ())
]


def test_every_exercise_is_posed_in_a_lesson():
    defined = {
        f"{lesson.name}.{name}"
        for lesson in pkgutil.iter_modules(lessons.__path__)
        for name, value in vars(
            importlib.import_module(f"course_lib.lessons.{lesson.name}.exercises")
        ).items()
        if isinstance(value, Exercise)
    }
    assert defined == set(map(repr, POSED))


@pytest.mark.parametrize("posed", POSED, ids=repr)
def test_the_printed_solution_runs_and_passes(posed, seed):
    verdict = posed.exercise.check(posed.answer(posed.exercise.solution().code), seed)
    assert verdict.passed, verdict


@pytest.mark.parametrize("posed", POSED, ids=repr)
def test_blanks_nonsense_and_hints(posed):
    exercise = posed.exercise
    assert exercise.check(...).status == "not attempted"
    assert exercise.check("nonsense").status == "wrong"
    assert exercise.hint().text


@pytest.mark.parametrize("exercise, mistake", MISTAKES)
def test_each_known_mistake_gets_its_own_hint(exercise, mistake, seed):
    for version in mistake.versions:
        verdict = exercise.check(version, seed)
        assert (verdict.mistake, verdict.message) == (mistake.name, mistake.advice)


def other_cases(exercise):
    """The exercise's cases from other seeds, with their float arrays stretched and shifted."""
    rng = np.random.default_rng(99)
    for stretch, shift in (1, 0), (0.1, 0), (7, 0), (-1, 0), (1, 3):
        for case in exercise.cases(rng):
            floats = (k for k, v in case.items() if getattr(v, "dtype", None) == np.float64)
            yield {**case, **{name: stretch * case[name] + shift for name in floats}}


@pytest.mark.parametrize("posed", CODE, ids=repr)
def test_a_mutant_of_the_solution_fails_or_behaves_the_same(posed):
    exercise, changes = replace(posed.exercise, seconds=2), mutants(posed.exercise.solution().code)
    answers = {change: posed.answer(code) for change, code in changes.items()}
    passing = {change: answer for change, answer in answers.items() if exercise.check(answer)}
    assert set(passing) == set(posed.spec("SAME") or ())
    for case in other_cases(exercise) if isinstance(exercise, ui.CodeExercise) else ():
        with np.errstate(all="ignore"):
            ours = observe(exercise.observer, exercise.reference, case)
            if isinstance(ours, dict) and all(np.isfinite(v).all() for v in ours.values()):
                for change, answer in passing.items():
                    theirs = observe(exercise.observer, answer, case)
                    assert agree(theirs, ours, exercise.tolerance), (change, case)


@pytest.mark.parametrize("posed", CHOICES, ids=repr)
def test_every_other_choice_fails(posed):
    exercise = posed.exercise
    for name, right in exercise.reference.items():
        for pick in exercise.choices:
            assert exercise.check(exercise.reference | {name: pick}).passed == (pick == right)


@pytest.mark.parametrize("posed", TUNING, ids=repr)
def test_following_the_advice_reaches_a_pass(posed):
    grid = posed.spec("GRIDS")
    assert len(grid.points()) >= 6
    failures = dead_ends(posed.exercise, grid)
    assert not failures, "\n\n".join(failures)


@pytest.mark.parametrize(
    "advice, end",
    [
        (lambda lr: [ui.Move("raise", "lr")], "off the grid"),
        (lambda lr: [ui.Move("raise" if lr < 3 else "lower", "lr")], "where it has been"),
        (lambda lr: [], "where it has been"),
    ],
)
def test_following_catches_bad_advice(advice, end):
    def judge(answer, seed):
        return ui.Verdict("passed" if answer["lr"] == 1 else "wrong", "", moves=advice(**answer))

    exercise = ui.TargetExercise(reference={"lr": 1}, judge=judge, hints=[], lesson="")
    assert dead_ends(exercise, Grid({"lr": [1, 2, 3]}))[0].endswith(end)


def test_mutants_cover_operators_axes_constants_and_lines():
    found = mutants("def f(x, h=1):\n    x = x - 2\n    return x.sum(axis=0)")
    wanted = {"x = x + 2", "x = x - 3", "drop: x = x - 2", "return x.sum(axis=1)"}
    assert wanted | {"return x.mean(axis=0)", "return x.sum(axis=None)"} <= set(found)
