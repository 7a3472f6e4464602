"""Run each lesson as a learner who solves every exercise, then work every control of every lab."""

import importlib
import inspect
from contextlib import suppress

import matplotlib
import numpy as np
import pytest

from course_lib import Recipe, ui
from course_lib.ui.labs.panel import Panel
from scripts.build_notebooks import SOURCES
from tests.notebooks import recipes
from tests.notebooks.learner import picture, run_lesson


@pytest.fixture(scope="module", params=SOURCES, ids=lambda source: source.stem)
def lesson(request):
    with pytest.MonkeyPatch.context() as patch, matplotlib.rc_context():
        patch.setenv("COURSE_LIB_DENSITY", "0.6")
        yield run_lesson(request.param, patch)


def differ(a, b):
    return np.abs(a.astype(int) - b).max() > 30


def drive(lab):
    """Move each control, through its widget, to both ends (a menu: to every entry)."""
    panel, usual = Panel(lab), None
    for name, control in lab.controls.items():
        entries = list(enumerate(control.texts))
        for at, text in entries if isinstance(control, ui.Choice) else [entries[0], entries[-1]]:
            panel.reset_button.click()
            usual = picture(lab, None) if usual is None else usual
            if at != control.start:
                panel.inputs[name].index = at
                assert differ(picture(lab, None), usual), f"{lab}: {name} = {text} changes nothing"
    panel.close()


def test_starter_code_counts_as_not_attempted(lesson):
    assert {verdict.status for verdict in lesson.verdicts} == {"not attempted"}


def test_later_cells_do_not_change_earlier_labs(lesson):
    for lab, when_made in lesson.labs:
        lab.reset()
        assert not differ(picture(lab), when_made), lab


def test_every_control_changes_the_picture_and_nothing_raises(lesson):
    assert len(lesson.labs) >= 2
    for lab, _ in lesson.labs:
        assert lab.alt != lab.title, f"{lab} has no alt text"
        drive(lab)


def test_the_recipes_in_the_cells_are_those_of_the_exercises_and_claims(lesson):
    if not lesson.recipes:
        return  # the next test sees to it that such a lesson has no lab that trains
    module = importlib.import_module(f"course_lib.lessons.{lesson.topic}.recipes")
    functions = {
        name: function
        for name, function in inspect.getmembers(module, inspect.isfunction)
        if inspect.signature(function).return_annotation is Recipe
        and function.__module__ == module.__name__
    }
    assert lesson.recipes.keys() == functions.keys()
    for name, recipe in lesson.recipes.items():
        assert not recipes.differences(recipe, functions[name]()), name


def labs_with_recipes(lesson):
    """The clinic's labs are left out, since a case's recipe is the answer to its exercise."""
    return [] if lesson.topic == "clinic" else lesson.training_labs


def test_a_lab_that_trains_follows_a_recipe_from_a_cell(lesson):
    for lab, code in labs_with_recipes(lesson):
        assert recipes.names_in(code) & lesson.recipes.keys(), f"{lab} is given no recipe"
        lab.reset()
        usual, limits = picture(lab), recipes.step_limits(lab)
        with recipes.lab_after(recipes.larger_and_shorter, code, lesson) as changed:
            assert differ(changed.pixels(), usual), f"{lab} ignores its recipe"
            pairs = zip(recipes.step_limits(changed), limits, strict=True)
            assert all(new < old for new, old in pairs), f"{lab}: an axis ignores the steps"
            if recipes.THOROUGH:
                drive(changed)


@pytest.mark.parametrize("change", recipes.CHANGES)
def test_a_lab_serves_a_changed_recipe_or_says_what_it_needs(lesson, change):
    for _, code in labs_with_recipes(lesson):
        with (
            suppress(ui.needs.UnsuitableRecipe),
            recipes.lab_after(recipes.briefly(recipes.CHANGES[change]), code, lesson) as changed,
        ):
            if recipes.THOROUGH:
                drive(changed)


@pytest.mark.parametrize(
    "compute, failure", [(lambda a: 1, AssertionError), (lambda a: 1 / a, ZeroDivisionError)]
)
def test_driving_catches_a_dead_control_and_a_planted_error(compute, failure):
    def draw(figure):
        ax = figure.subplots()
        return lambda result: ax.set_title(str(result)).get_text()

    with pytest.raises(failure):
        drive(ui.Lab("Planted", {"a": ui.Slider("a", [0, 1, 2], 1)}, compute, draw))
