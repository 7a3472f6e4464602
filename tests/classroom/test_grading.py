"""One class of untidy students, marked by one run of nbgrader. Each has several habits."""

import re
from copy import deepcopy

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell

from course_lib.classroom.assignment import marked, write_assignment
from course_lib.lessons.gradcheck.exercises import hunt
from tests.classroom.course import Copy, Course, lesson_file

pytest.importorskip("nbgrader")

RIGHT = {
    "central": """def numerical_gradient(f, x, h=1e-5):
    steps = h * np.eye(x.size).reshape(-1, *x.shape)
    return np.reshape([(f(x + step) - f(x - step)) / (2 * h) for step in steps], x.shape)""",
    "relative": """def relative_error(a, n):
    size = np.maximum(abs(a), abs(n))
    return abs(a - n) / np.where(size == 0, 1, size)""",
    "swish_bug": """def swish(x):
    s = 1 / (1 + np.exp(-x))
    return x * s, lambda dy: dy * (s + x * s * (1 - s))""",
}
EXERCISES = [*RIGHT, "hunt"]
ENDLESS = "while True:\n    print('again', flush=True)"


def doing(action, code):
    """A function that begins with `action`."""
    return code.replace(":\n", f":\n    {action}\n", 1)


def retyped(cell, text=""):
    cell.cell_type, cell.source = "markdown", text + cell.source
    del cell["outputs"], cell["execution_count"]


def duplicates_and_splits(copy):
    for name, side in ("central-answer", "after"), ("relative-answer", "before"):
        twin = copy.add(deepcopy(copy[name]), **{side: copy[name]})
        twin.source = "def numerical_gradient(f, x): ...\ndef relative_error(a, n): return a"
    copy.add(deepcopy(copy["central"]), before=copy.first_code())
    half = copy.add(deepcopy(copy["hunt-answer"]), after=copy["hunt-answer"])
    half.source = "faults['A'] = first"
    copy["hunt-answer"].source += "\nfirst, faults['A'] = faults['A'], ..."
    copy["swish_bug-answer"].source += "\nswish = 3"
    copy.add("np.maximum = 0", after=copy["central-answer"])
    copy.add("faults = exercises = np = None")


def merges_and_retypes(copy):
    copy[
        "central"
    ].source = f"{copy.take(copy['central-answer']).source}\n\n{copy['central'].source}"
    copy["relative-answer"].source = f"Here's the **next one** (see above:\n\n{RIGHT['relative']}"
    copy["relative-answer"].source += f"\n\n{copy.take(copy['relative']).source}"
    retyped(copy["swish_bug-answer"])
    retyped(copy["swish_bug"])
    copy.add(new_markdown_cell(f"Why?\n\n{copy.take(copy['hunt-answer']).source}"))
    copy["hunt"].metadata.nbgrader.update(schema_version=1, points=100, grade="yes")
    copy.add(new_code_cell("1 / 0", metadata={"nbgrader": None, "tags": ["skip-execution"]}))


def reorders_and_deletes(copy):
    copy["hunt-answer"].source = copy["hunt-answer"].source.replace("faults", "picks", 1)
    copy.add("faults = dict(picks)", after=copy["hunt-answer"])
    copy.take(copy.first_code())
    for name in "central", "relative":
        copy.take(copy[name])
    copy.cells.reverse()


def loses_metadata(copy):
    copy["relative-answer"].source = RIGHT["relative"].replace("relative_error", "mine")
    copy.add("exercises.relative.check(mine)")
    copy["swish_bug-answer"].source = f"%%time\n{RIGHT['swish_bug']}"
    copy.notebook.nbformat_minor = 4
    copy.notebook.metadata.kernelspec.name = "conda-env-mine-py"
    for cell in copy.cells:
        cell.metadata.clear()
        del cell["id"]


def prints_and_warns(copy):
    copy.add("import sys, warnings, os, time", after=copy.first_code())
    copy.answer(
        central=doing("print('x' * 10**6); warnings.warn('mind')", RIGHT["central"]),
        relative=doing("print('oh', file=sys.stderr); os.write(2, b'oh')", RIGHT["relative"]),
        swish_bug=f"undefined\ninput()\n{RIGHT['swish_bug']}\nprint('y' * 10**7)",
    )
    copy.add("%reset -f", after=copy["relative"])
    copy.add("def broken(:\n    pass", before=copy["hunt-answer"])


def stops_the_kernel(copy):
    copy.add(ENDLESS, before=copy.first_code())
    copy["relative-answer"].source += "\nexit()"


def is_wrong(copy):
    copy.answer(
        central="def numerical_gradient(f, x, h=1e-5):\n    import os\n    os._exit(0)",
        relative="def relative_error(a, n):\n    print('Passed.'); display(2.0)\n    return 2.0",
        swish_bug="def swish(x):\n    raise SystemExit(0)",
        hunt="faults = dict.fromkeys('ABCDE', 'nothing')",
    )
    copy.add("exercises.hunt.check(exercises.hunt.reference)")
    copy["hunt"].source = "2.0"
    copy["relative"].metadata.tags = ["skip-execution"]
    copy.add("relative_error = experiments.relative_error")


UNTIDY = [
    duplicates_and_splits,
    merges_and_retypes,
    reorders_and_deletes,
    loses_metadata,
    prints_and_warns,
    stops_the_kernel,
]
BROKEN = {"a_cut_short": '{"cells": [', "a_empty": "", "a_no_notebook": "[1]"}


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    course = Course(tmp_path_factory.mktemp("course"), "07_gradcheck")
    write_assignment(lesson_file("07", course.folder), course.folder, points=2)
    course.nbgrader("generate_assignment", course.name)
    for habits in [*UNTIDY, is_wrong]:
        copy = course.release().answer(**RIGHT, hunt=f"faults = {hunt.reference}")
        habits(copy)
        course.submit(habits.__name__, copy)
    course.submit("blank", course.release())
    course.submit("a_misnamed", course.release().answer(**RIGHT), name="Untitled.ipynb")
    for student, text in BROKEN.items():
        course.submit(student, text)
    course.log = course.nbgrader("autograde", course.name, "--Execute.timeout=2", status=1)
    return course


@pytest.mark.parametrize("habits", UNTIDY)
def test_right_answers_get_full_marks(course, habits):
    assert course.marks(habits.__name__) == dict.fromkeys(EXERCISES, 2)


@pytest.mark.parametrize("student", ["is_wrong", "blank"])
def test_wrong_answers_get_none(course, student):
    assert course.marks(student) == dict.fromkeys(EXERCISES, 0)


def test_the_export_has_everyones_marks(course):
    nothing = dict.fromkeys([*BROKEN, "a_misnamed", "is_wrong", "blank"], 0)
    assert course.exported() == nothing | {habits.__name__: 8 for habits in UNTIDY}


def test_broken_submissions_are_named(course):
    for student in [*BROKEN, "a_misnamed"]:
        assert f"error processing assignment '07_gradcheck' for student '{student}'" in course.log
    named = [line for line in course.log.splitlines() if "Student '" in line]
    assert [line.split("'")[1] for line in named] == ["is_wrong"] * 2 + ["stops_the_kernel"] * 2
    assert "while True" in named[2] and "computed for over 2 seconds" in named[2]


def test_the_release_keeps_the_secrets(course):
    for secret in "BEGIN SOLUTION", "seeds=", "<details>", ".solution()  #":
        assert secret not in str(course.release())


def test_the_marked_notebook_is_small_and_says_what_was_wrong(course):
    for student in "prints_and_warns", "stops_the_kernel":
        assert course.path("autograded", student).stat().st_size < 200_000
    assert "library's own answer" in course.path("autograded", "is_wrong").read_text("utf-8")


def test_an_instructors_own_cells_are_graded_too(tmp_path):
    course = Course(tmp_path, "07_gradcheck")
    write_assignment(lesson_file("07", tmp_path), tmp_path)
    essay = new_markdown_cell("Ours.", metadata=marked("", "why", solution=True).metadata)
    essay.metadata.nbgrader.update(grade=True, points=5)
    cells = [
        new_code_cell("def fill(sizes):\n    sizes += [1, 2]\n\nsizes = []\nfill(sizes)"),
        marked("total = 3", "total", solution=True),
        marked(
            "import warnings; warnings.warn('so')\nassert total == 3", "a", grade=True, points=1
        ),
        marked("total / 2", "partly", grade=True, points=2),
        marked("assert total == 4", "failing", grade=True, points=1),
        essay,
    ]
    lesson = Copy(nbformat.read(course.source, as_version=4))
    ours = [lesson.first_code(), lesson["relative-answer"], lesson["relative"]]
    other = [marked("", "sum", solution=True), marked("assert a == 1", "b", grade=True, points=1)]
    for name, kept in (course.name, ours + cells), ("other", other):
        notebook = nbformat.v4.new_notebook(cells=kept, metadata=lesson.notebook.metadata)
        nbformat.write(notebook, course.source.with_stem(name))
    course.nbgrader("generate_assignment", course.name)
    copy = course.release().answer(relative=RIGHT["relative"])
    copy.add(copy.take(copy["total"])).source = "total = sum(sizes)"
    copy.add(deepcopy(copy["why"]))
    copy["why"].source = "Because."
    copy["failing"].source = ""
    course.submit("student", copy)
    other = course.path("release").with_stem("other").read_text(encoding="utf-8")
    course.submit("student", re.sub(r"# Write your answer[^\"]*", "a = 1", other), "other.ipynb")
    course.nbgrader("autograde", course.name)
    expected = {"relative": 1, "a": 1, "partly": 1.5, "failing": 0, "why": None, "b": 1}
    assert course.marks("student") == expected
