"""Running a lesson in this process, as a learner who solves every exercise."""

import socket

import matplotlib.pyplot as plt
import pytest

from course_lib import ui
from course_lib.ui.exercise import Exercise
from scripts.build_notebooks import read_source

FIRST_LOOK = 40  # steps of a live run


def picture(lab, steps=FIRST_LOOK):
    lab.advance(steps)
    if lab.error:
        raise lab.error
    return lab.pixels()


def run_lesson(source, patch):
    """Return each lab with its picture when it was made, and the verdicts on the starter code."""
    namespace, labs, verdicts = {}, [], []
    make_lab, check = ui.Lab.__init__, Exercise.check

    def record_lab(lab, *args, **options):
        make_lab(lab, *args, **options)
        labs.append((lab, picture(lab)))

    def check_then_solve(exercise, answer):
        verdicts.append(check(exercise, answer))
        for name in [name for name, value in namespace.items() if value is answer]:
            namespace[name] = exercise.reference

    patch.setattr(ui.Lab, "__init__", record_lab)
    patch.setattr(ui, "show", lambda figure, alt: (figure.canvas.draw(), plt.close(figure)))
    patch.setattr(socket.socket, "connect", lambda *_: pytest.fail("a lesson used the network"))
    for cell in read_source(source).cells:
        if cell.cell_type == "code":
            is_exercise = "exercise" in cell.metadata.get("tags", ())
            patch.setattr(Exercise, "check", check_then_solve if is_exercise else check)
            exec(cell.source, namespace)
    return labs, verdicts
