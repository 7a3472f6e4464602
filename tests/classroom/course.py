"""An instructor's folder, worked through the real nbgrader commands."""

import csv
import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import nbformat
from nbformat.v4 import new_code_cell

from scripts.build_notebooks import SOURCES, read_source

# Nothing that the test suite has set, such as TQDM_DISABLE or PYTHONWARNINGS, reaches nbgrader.
INHERITED = "PATH", "HOME", "USERPROFILE", "SYSTEMROOT", "TMPDIR", "TEMP"


def lesson_file(number, folder):
    """The lesson as its text stands, whether or not its notebook has been built since."""
    (source,) = (source for source in SOURCES if source.name.startswith(number))
    nbformat.write(read_source(source), folder / f"{source.stem}.ipynb")
    return folder / f"{source.stem}.ipynb"


class Course:
    def __init__(self, folder, name):
        self.folder, self.name = folder, name
        self.source = self.path("source")

    def path(self, *parts):
        return self.folder.joinpath(*parts, self.name, f"{self.name}.ipynb")

    def nbgrader(self, *arguments, status=0):
        """Run a command, and return its log."""
        environment = {name: os.environ[name] for name in INHERITED if name in os.environ}
        environment["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{environment['PATH']}"
        command = [sys.executable, "-m", "nbgrader", *arguments]
        done = subprocess.run(
            command, cwd=self.folder, env=environment, capture_output=True, encoding="utf-8"
        )
        assert done.returncode == status, done.stderr
        return done.stderr

    def release(self):
        return Copy(nbformat.read(self.path("release"), as_version=4))

    def submit(self, student, text, name=None):
        path = self.path("submitted", student)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.with_name(name or path.name).write_text(str(text), encoding="utf-8")

    def exported(self):
        self.nbgrader("export")
        with (self.folder / "grades.csv").open(encoding="utf-8") as file:
            return {row["student_id"]: float(row["score"]) for row in csv.DictReader(file)}

    def marks(self, student):
        """The automatic score of each graded cell."""
        query = """select base_cell.name, auto_score from grade
            join base_cell on base_cell.id = grade.cell_id
            join submitted_notebook on submitted_notebook.id = grade.notebook_id
            join submitted_assignment on submitted_assignment.id = submitted_notebook.assignment_id
            where student_id = ?"""
        with closing(sqlite3.connect(self.folder / "gradebook.db")) as gradebook:
            return dict(gradebook.execute(query, [student]))


class Copy:
    """A student's notebook. `copy[grade_id]` is one of its marked cells."""

    def __init__(self, notebook):
        self.notebook, self.cells = notebook, notebook.cells

    def __getitem__(self, grade_id):
        return next(
            c for c in self.cells if c.metadata.get("nbgrader", {}).get("grade_id") == grade_id
        )

    def __str__(self):
        return nbformat.v4.writes(self.notebook)

    def answer(self, **answers):
        for name, code in answers.items():
            self[f"{name}-answer"].source = code
        return self

    def add(self, cell, before=None, after=None):
        cell = new_code_cell(cell) if isinstance(cell, str) else cell
        place = self.cells.index(before or after or self.cells[-1]) + (before is None)
        self.cells.insert(place, cell)
        return cell

    def take(self, cell):
        self.cells.remove(cell)
        return cell

    def first_code(self):
        return next(cell for cell in self.cells if cell.cell_type == "code")
