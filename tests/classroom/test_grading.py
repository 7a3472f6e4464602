import csv
import importlib
import subprocess
import sys

import nbformat
import pytest

from course_lib import data, nn, optim
from course_lib.classroom.assignment import CHECK, as_assignment
from course_lib.classroom.handout import lessons
from course_lib.classroom.marks import require_pass
from course_lib.cli import main
from course_lib.lessons.activations.exercises import write_relu
from course_lib.lessons.dropout.exercises import inverted
from course_lib.lessons.optimizers.exercises import adam
from course_lib.lessons.preprocessing.exercises import whitening


@pytest.mark.parametrize("lesson", lessons(), ids=lambda lesson: lesson.stem)
def test_model_answers_earn_their_marks_and_the_librarys_own_do_not(lesson):
    exercises = importlib.import_module(f"course_lib.lessons.{lesson.stem[3:]}.exercises")
    cells = as_assignment(lesson, points=1).cells
    graded = [i for i, cell in enumerate(cells) if cell.metadata.get("nbgrader", {}).get("grade")]
    assert len(graded) == lesson.read_text(encoding="utf-8").count('"exercise"')
    assert not any("<details>" in cell.source or CHECK.search(cell.source) for cell in cells)
    for i in graded:
        exercise = getattr(exercises, cells[i].metadata.nbgrader.grade_id)
        if callable(exercise.reference):
            region = cells[i - 1].source.split("### BEGIN SOLUTION")[1].split("### END")[0]
            exec(f"{region}\n{cells[i].source}", {"exercises": exercises, "__name__": "student"})
            with pytest.raises(AssertionError, match="library's own"):
                require_pass(exercise, exercise.reference)


class InheritedAdam(optim.Adam):
    pass


@pytest.mark.parametrize(
    "exercise, answer",
    [
        (write_relu, lambda x: nn.relu(x)),
        (adam, InheritedAdam),
        (inverted, lambda x, **settings: nn.dropout(x, **settings)),
        (whitening, lambda X_train, X: data.Whiten().fit(X_train).transform(X)),
    ],
)
def test_wrapping_the_library_earns_nothing(exercise, answer):
    assert exercise.check(answer).passed
    with pytest.raises(AssertionError, match="library's own"):
        require_pass(exercise, answer)


RIGHT = "def relu(x):\n    return x * (x > 0), lambda dy: dy * (x > 0)"
ANSWERS = {
    "right": RIGHT,
    "wrong": "def relu(x):\n    return x * (x > 0), lambda dy: dy",
    "blank": None,
    "borrowed": "relu = nn.relu",
    "endless": "def relu(x):\n    while True:\n        pass",
}


def test_the_whole_path_through_nbgrader(tmp_path):
    pytest.importorskip("nbgrader")
    name = "01_activations"

    def nbgrader(*arguments):
        subprocess.run([sys.executable, "-m", "nbgrader", *arguments], cwd=tmp_path, check=True)

    main(["assignment", "01", str(tmp_path), "--points=2"])
    # Keep the imports and the exercises; the labs in between would only take time.
    source = tmp_path / "source" / name / f"{name}.ipynb"
    notebook = nbformat.read(source, as_version=4)
    notebook.cells = [
        cell
        for cell in notebook.cells
        if cell.cell_type == "markdown" or "import" in cell.source or "nbgrader" in cell.metadata
    ]
    nbformat.write(notebook, source)
    nbgrader("generate_assignment", name)

    release = tmp_path / "release" / name / source.name
    for secret in "model_answer", "seeds=", "<details>", ".solution()":
        assert secret not in release.read_text(encoding="utf-8")
    for student, answer in ANSWERS.items():
        notebook = nbformat.read(release, as_version=4)
        (cell,) = (cell for cell in notebook.cells if cell.source.startswith("def relu"))
        cell.source = answer or cell.source
        (tmp_path / "submitted" / student / name).mkdir(parents=True)
        nbformat.write(notebook, tmp_path / "submitted" / student / name / source.name)
    nbgrader("autograde", name, "--Execute.timeout=15")
    nbgrader("export")

    with (tmp_path / "grades.csv").open(encoding="utf-8") as file:
        scores = {row["student_id"]: float(row["score"]) for row in csv.DictReader(file)}
    assert scores == dict.fromkeys(ANSWERS, 0) | {"right": 2}
