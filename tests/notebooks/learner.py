"""Running a lesson in this process, as a learner who solves every exercise."""

import socket

import matplotlib.pyplot as plt
import pytest

from course_lib import ui
from course_lib.classroom.tags import has_tag
from scripts.build_notebooks import read_source
from tests.lessons.cells import check_in, run

FIRST_LOOK = 40  # steps of a live run


def picture(lab, steps=FIRST_LOOK):
    lab.advance(steps)
    if lab.error:
        raise lab.error
    return lab.pixels()


def run_lesson(source, patch):
    """Return each lab with its picture when it was made, and the verdicts on the starter code.

    Each exercise's cell runs as it is, and then the printed solution takes the answer's place.
    """
    namespace, labs, verdicts = {}, [], []
    make_lab = ui.Lab.__init__

    def record_lab(lab, *args, **options):
        make_lab(lab, *args, **options)
        labs.append((lab, picture(lab)))

    patch.setattr(ui.Lab, "__init__", record_lab)
    patch.setattr(ui, "show", lambda figure, alt: (figure.canvas.draw(), plt.close(figure)))
    patch.setattr(socket.socket, "connect", lambda *_: pytest.fail("a lesson used the network"))
    for cell in read_source(source).cells:
        if cell.cell_type == "code":
            before = len(labs)
            run(cell.source, namespace)
            assert has_tag(cell, "lab") == (len(labs) > before), f"check the tags:\n{cell.source}"
            if has_tag(cell, "exercise"):
                name, variable = check_in(cell.source).groups()
                exercise = getattr(namespace["exercises"], name)
                verdicts.append(exercise.check(namespace[variable]))
                run(exercise.solution().code, namespace)
    return labs, verdicts
