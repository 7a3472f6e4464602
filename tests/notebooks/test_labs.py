"""Run each lesson as a learner who solves every exercise, then work every control of every lab."""

import matplotlib
import numpy as np
import pytest

from course_lib import ui
from course_lib.ui.labs.panel import Panel
from scripts.build_notebooks import SOURCES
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
    _, verdicts = lesson
    assert {verdict.status for verdict in verdicts} == {"not attempted"}


def test_later_cells_do_not_change_earlier_labs(lesson):
    labs, _ = lesson
    for lab, when_made in labs:
        lab.reset()
        assert not differ(picture(lab), when_made), lab


def test_every_control_changes_the_picture_and_nothing_raises(lesson):
    labs, _ = lesson
    assert len(labs) >= 2
    for lab, _ in labs:
        assert lab.alt != lab.title, f"{lab} has no alt text"
        drive(lab)


@pytest.mark.parametrize(
    "compute, failure", [(lambda a: 1, AssertionError), (lambda a: 1 / a, ZeroDivisionError)]
)
def test_driving_catches_a_dead_control_and_a_planted_error(compute, failure):
    def draw(figure):
        ax = figure.subplots()
        return lambda result: ax.set_title(str(result)).get_text()

    with pytest.raises(failure):
        drive(ui.Lab("Planted", {"a": ui.Slider("a", [0, 1, 2], 1)}, compute, draw))
