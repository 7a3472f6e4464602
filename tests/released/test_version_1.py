"""Learners' copies of the lessons and instructors' assignments of format version 1 work.

version_1/ holds their code cells as commit 3c4dd54 wrote them. Never edit those files.
"""

import json
from pathlib import Path

import matplotlib
import matplotlib.pyplot as plt
import pytest

from course_lib import ui

RELEASED = sorted((Path(__file__).parent / "version_1").glob("*.json"))
FIRST_LOOK = 40  # steps of a live run


def cells_to_run(lesson, assignment):
    """The lesson, with each exercise's model answer and grade cell after its starter code.

    An assignment repeats most of its lesson, and the cells that the two share are run once.
    """
    graded = iter(cell for cell in assignment if "nbgrader" in cell["metadata"])
    for cell in lesson:
        yield cell
        if "exercise" in cell["metadata"].get("tags", ()):
            yield from (next(graded), next(graded))
    assert next(graded, None) is None
    yield from (cell for cell in assignment if cell not in lesson and not cell["metadata"])


@pytest.fixture
def labs(monkeypatch):
    """The labs that are made during a test. A lab keeps its errors to itself."""
    made, make = [], ui.Lab.__init__

    def record(lab, *args, **options):
        make(lab, *args, **options)
        made.append(lab)

    monkeypatch.setenv("COURSE_LIB_DENSITY", "0.5")
    monkeypatch.setattr(ui.Lab, "__init__", record)
    with matplotlib.rc_context():
        yield made
    plt.close("all")


@pytest.mark.parametrize("path", RELEASED, ids=lambda path: path.stem)
def test_every_cell_runs_and_the_model_answers_pass(path, labs):
    namespace = {"__name__": "__main__"}
    for cell in cells_to_run(**json.loads(path.read_text(encoding="utf-8"))):
        try:
            exec(cell["source"], namespace)
            while labs:
                lab = labs.pop()
                lab.advance(FIRST_LOOK)
                if lab.error:
                    raise lab.error
        except Exception as error:
            error.add_note(f"The cell was:\n{cell['source']}")
            raise
