import builtins
import re

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell

from course_lib.classroom.assignment import as_assignment, imports_of
from course_lib.classroom.marks import require_pass
from course_lib.classroom.statements import statements
from scripts.build_notebooks import SOURCES
from tests.classroom.course import lesson_file

SOLUTION = re.compile(r"### BEGIN SOLUTION(.*)### END SOLUTION", re.DOTALL)


def graded(cells):
    """Each answer cell with its grade cell."""
    marked = [cell for cell in cells if "nbgrader" in cell.metadata]
    return list(zip(marked[::2], marked[1::2], strict=True))


@pytest.fixture(scope="module", params=SOURCES, ids=lambda source: source.stem)
def made(request, tmp_path_factory):
    lesson = lesson_file(request.param.name, tmp_path_factory.mktemp("lesson"))
    return request.param.read_text(encoding="utf-8"), as_assignment(lesson, points=1).cells


def test_model_answers_earn_their_marks_and_the_librarys_own_do_not(made):
    text, cells = made
    assert len(graded(cells)) == len(re.findall(r":tags:.*exercise", text))
    for answer, test in graded(cells):
        namespace = imports_of(cells) | {"__name__": "student"}
        exercise = getattr(namespace["exercises"], test.metadata.nbgrader.grade_id)
        if callable(exercise.reference):  # tests/lessons tries the settings
            exec(f"{SOLUTION.search(answer.source)[1]}\n{test.source}", namespace)
            with pytest.raises(AssertionError, match="library's own"):
                require_pass(exercise, exercise.reference)


def test_no_cell_needs_one_that_was_left_out(made):
    code = [s for cell in made[1] if cell.cell_type == "code" for s in statements(cell.source)]
    known = {name for statement in code for name in statement.binds} | vars(builtins).keys()
    assert all(statement.node for statement in code)
    assert {name for statement in code for name in statement.reads} - known <= {"display"}


@pytest.mark.parametrize(
    "number, secret",
    [("08", r"show_source\(.*nn\.batchnorm\b"), ("03", r"show_source\(.*nn\.he\b")],
)
def test_the_lessons_listings_of_answers_are_left_out(tmp_path, number, secret):
    cells = as_assignment(lesson_file(number, tmp_path), points=1).cells
    assert not any(re.search(secret, cell.source) for cell in cells)


def tagged(cell, *tags):
    cell.metadata.tags = list(tags)
    return cell


def exercise(code):
    return tagged(new_code_cell(code), "exercise")


@pytest.fixture
def assign(tmp_path):
    def assign(topic, *cells):
        imports = f"from course_lib.lessons.{topic} import exercises"
        imports += "\nfrom course_lib import data, nn, optim, ui"
        kernel = {"kernelspec": {"name": "python3", "display_name": "Python"}}
        lesson = nbformat.v4.new_notebook(cells=[new_code_cell(imports), *cells], metadata=kernel)
        nbformat.write(lesson, tmp_path / "lesson.ipynb")
        return as_assignment(tmp_path / "lesson.ipynb", points=1).cells[1:]

    return assign


@pytest.mark.parametrize(
    "topic, code, left",
    [
        ("batchnorm", "ui.show_source(nn.batchnorm)", []),
        (
            "preprocessing",
            "ui.show_source(\n    data.Whiten,\n    data.Center,\n)",
            ["data.Center"],
        ),
        ("optimizers", "ui.show_source(optim.Adam.step, optim.SGD.step)", ["optim.SGD.step"]),
        (
            "activations",
            "ui.show_source(square, nn.relu)\nexercises.write_relu.solution()",
            ["square"],
        ),
    ],
)
def test_a_listing_goes_if_it_would_pass_or_is_off_limits(assign, topic, code, left):
    cells = assign(topic, new_code_cell(code))
    assert [cell.source for cell in cells] == [f"ui.show_source({name})" for name in left]


def test_tagged_and_folded_answers_are_left_out(assign):
    cells = assign(
        "optimizers",
        tagged(new_markdown_cell("It is 2."), "answer"),
        tagged(new_code_cell("2"), "answer"),
        tagged(new_markdown_cell("Why?"), "predict"),
        tagged(new_markdown_cell("So."), "reveal"),
        tagged(new_markdown_cell("So it is 2."), "takeaway", "answer"),
    )
    assert [cell.source for cell in cells] == ["Why?"]


@pytest.mark.parametrize(
    "code",
    [
        "exercises.tuning.check(dict(lr=..., momentum=...))",
        "exercises.tuning.check(\n    {'lr': ..., 'momentum': ...},\n)  # stuck?",
        "mine = dict(lr=..., momentum=...)\nexercises.tuning.check(answer=mine)",
    ],
)
def test_other_forms_of_check_are_graded(assign, code):
    answer, test = assign("optimizers", exercise(code))
    namespace = {}
    exec("from course_lib.lessons.optimizers import exercises", namespace)
    with pytest.raises(AssertionError, match="Replace each"):
        exec(f"{SOLUTION.sub('', answer.source)}\n{test.source}", namespace)
    exec(f"{answer.source}\n{test.source}", namespace)


@pytest.mark.parametrize(
    "cells",
    [
        [exercise("settings = 1")],
        [exercise("print(exercises.tuning.check(settings))")],
        [exercise("settings = 1; exercises.tuning.check(settings)")],
        [exercise("exercises.tuning.check(settings, seed=3)")],
        [exercise("exercises.tuning.check(a)\nexercises.adam.check(b)")],
        [exercise("exercises.misspelt.check(settings)")],
        [exercise("exercises.tuning.check(settings")],
        [exercise("exercises.tuning.check(a)"), exercise("exercises.tuning.check(b)")],
        [new_code_cell("exercises.tuning.check(settings)")],
    ],
)
def test_what_cannot_be_graded_is_refused(assign, cells):
    with pytest.raises(ValueError, match="be graded"):
        assign("optimizers", *cells)


def test_the_clinics_marked_answers_do_not_follow_the_patient(tmp_path):
    cells = as_assignment(lesson_file("15_clinic.md", tmp_path), points=1).cells
    answers = [cell.source for cell in cells if cell.metadata.get("nbgrader", {}).get("solution")]
    reads = {name for code in answers for each in statements(code) for name in each.reads}
    assert "dict" in reads and "patient" not in reads
