"""Lessons on pictures still run when their data set is swapped for a smaller one in colour.

To keep this quick the pictures are 8x8. Set CIFAR10 to a path to use the real 32x32 ones.
"""

import os

import matplotlib
import numpy as np
import pytest

from course_lib import data
from course_lib.data.images import ready_to_train
from scripts.build_notebooks import SOURCES, read_source
from tests.notebooks.learner import picture, run_lesson

ON_PICTURES = [s for s in SOURCES if "data.fashion_mnist(" in s.read_text(encoding="utf-8")]


@pytest.fixture(scope="module")
def in_colour():
    if path := os.environ.get("CIFAR10"):
        return data.cifar10(path, raw=True)
    grey = data.fashion_mnist(raw=True).val
    small = grey.X.reshape(-1, 28, 28)[:, 3:27:3, 3:27:3]
    return data.from_arrays(np.stack([small, small // 2, small[:, ::-1]], -1), grey.y, 0.15, 0.25)


@pytest.mark.parametrize("source", ON_PICTURES, ids=lambda source: source.stem)
def test_a_lesson_and_its_labs_run_in_colour(source, in_colour, monkeypatch):
    first, *later = (cell.source for cell in read_source(source).cells if cell.cell_type == "code")
    assert "data.fashion_mnist(" in first and "data.fashion_mnist(" not in "".join(later)

    def load(size=28, raw=False):
        return in_colour.map(np.copy) if raw else ready_to_train(in_colour)

    monkeypatch.setattr(data, "fashion_mnist", load)
    monkeypatch.setenv("COURSE_LIB_DENSITY", "0.5")
    with matplotlib.rc_context():
        labs = run_lesson(source, monkeypatch).labs
    for lab, _ in labs:
        for name, control in lab.controls.items():
            for value in control.values[0], control.values[-1]:
                lab.reset()
                lab.set(**{name: value})
                picture(lab, steps=2)
