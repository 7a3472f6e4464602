"""An instructor's folder of format version 1, as it stands and after the documented upgrade."""

import json
import re
from copy import deepcopy
from pathlib import Path

import nbformat
import pytest

from course_lib.classroom.assignment import write_assignment
from tests.classroom.course import Course, lesson_file

pytest.importorskip("nbgrader")

HERE = Path(__file__).parent
RECIPE = """def recipe(dataset, seed):
    import warnings
    warnings.warn("mind")
    with open("seeds.txt", "a") as file:
        print(seed, file=file)
    net = nn.mlp([dataset.features, 128, len(dataset.classes)], seed=seed)
    return train(net, dataset, optim.Momentum(lr=0.01), epochs=4, seed=seed).net"""
RIGHT = {
    "diagnosis": "finding = dict(case=patient, fault='weights too small')",
    "cure": "prescription = dict(case=patient, treatment='fresh He weights', rate_times=1)",
    "balanced": "def balanced_accuracy(predicted, labels):\n"
    "    return np.mean([np.mean(predicted[labels == c] == c) for c in set(labels)])",
    "challenge": RECIPE,
}


def test_the_clinic_before_and_after_upgrading(tmp_path, capsys):
    course, config = Course(tmp_path, "15_clinic"), tmp_path / "nbgrader_config.py"
    cells = json.loads((HERE / "version_1/15_clinic.json").read_bytes())["assignment"]
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python", "language": "python"}}
    cells = [nbformat.v4.new_code_cell(**cell) for cell in cells]
    course.source.parent.mkdir(parents=True)
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=kernel), course.source)
    config.write_bytes((HERE / "version_1/nbgrader_config.txt").read_bytes())
    course.nbgrader("generate_assignment", course.name)

    def marks_and_seeds(student, copy):
        course.submit(student, copy)
        course.nbgrader("autograde", course.name)
        seeds = course.path("autograded", student).with_name("seeds.txt")
        return course.marks(student), seeds.read_text(encoding="utf-8").split()

    expected = dict.fromkeys(RIGHT, 1), ["0"]
    assert marks_and_seeds("warns", course.release().answer(**RIGHT)) == expected

    before = config.read_bytes(), course.source.read_bytes()
    write_assignment(lesson_file("15", tmp_path), tmp_path)
    assert (config.read_bytes(), course.source.read_bytes()) == before
    guide = (HERE.parents[1] / "docs/grading.md").read_text(encoding="utf-8")
    (lines,) = re.findall(r"```py\n(.*?)```", guide, re.DOTALL)
    assert lines in capsys.readouterr().out
    config.write_bytes(before[0] + lines.encode())

    copy = course.release().answer(**RIGHT)
    (patient,) = (cell for cell in copy.cells if "Case(20" in cell.source)
    patient.source = patient.source.replace("Case(20", "Case(21")
    copy.add(deepcopy(copy["challenge-answer"]))
    copy.take(copy["balanced"])
    assert marks_and_seeds("practises", copy) == expected
