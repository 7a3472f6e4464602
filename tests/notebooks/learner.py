"""Running a lesson in this process, as a learner who solves every exercise."""

import socket
from dataclasses import dataclass, field

import matplotlib.pyplot as plt
import pytest

from course_lib import Recipe, Run, ui
from course_lib.classroom.tags import has_tag
from course_lib.training import Sweep
from scripts.build_notebooks import read_source
from tests.lessons.cells import check_in, run

FIRST_LOOK = 40  # steps of a live run


def picture(lab, steps=FIRST_LOOK):
    lab.advance(steps)
    if lab.error:
        raise lab.error
    return lab.pixels()


@dataclass
class Lesson:
    topic: str
    namespace: dict = field(default_factory=dict)
    labs: list = field(default_factory=list)  # each with its picture when it was made
    verdicts: list = field(default_factory=list)  # on the starter code
    recipes: dict = field(default_factory=dict)  # those that cells tagged `recipe` name
    training_labs: list = field(default_factory=list)  # each lab that trains, with its cell's code


def watch_training(patch):
    """A list that grows by one for each run or sweep that begins."""
    begun = []
    for kind in Run, Sweep:

        def begin(*args, make=kind.__init__, **options):
            begun.append(True)
            make(*args, **options)

        patch.setattr(kind, "__init__", begin)
    return begun


def run_lesson(source, patch):
    """Each exercise's cell runs as it is, and then the printed solution takes its place."""
    lesson, begun = Lesson(source.stem[3:]), watch_training(patch)
    namespace, labs, verdicts = lesson.namespace, lesson.labs, lesson.verdicts
    make_lab = ui.Lab.__init__

    def record_lab(lab, *args, **options):
        make_lab(lab, *args, **options)
        labs.append((lab, picture(lab)))

    patch.setattr(ui.Lab, "__init__", record_lab)
    patch.setattr(ui, "show", lambda figure, alt: (figure.canvas.draw(), plt.close(figure)))
    patch.setattr(socket.socket, "connect", lambda *_: pytest.fail("a lesson used the network"))
    for cell in read_source(source).cells:
        if cell.cell_type == "code":
            before, runs_before, names_before = len(labs), len(begun), set(namespace)
            run(cell.source, namespace)
            assert has_tag(cell, "lab") == (len(labs) > before), f"check the tags:\n{cell.source}"
            if has_tag(cell, "lab") and len(begun) > runs_before:
                lesson.training_labs.append((labs[-1][0], cell.source))
            if has_tag(cell, "recipe"):
                new = {name: namespace[name] for name in namespace.keys() - names_before}
                lesson.recipes |= {n: each for n, each in new.items() if isinstance(each, Recipe)}
            if has_tag(cell, "exercise"):
                name, variable = check_in(cell.source).groups()
                exercise = getattr(namespace["exercises"], name)
                verdicts.append(exercise.check(namespace[variable]))
                run(exercise.solution().code, namespace)
    return lesson
