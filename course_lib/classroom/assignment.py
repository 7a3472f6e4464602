"""Turning a lesson into an nbgrader source notebook."""

import ast
import importlib
import inspect
import re
import secrets
from pathlib import Path
from textwrap import indent
from typing import Any

import nbformat
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell

from course_lib.classroom.handout import write_new
from course_lib.ui.display import source_of
from course_lib.ui.exercise import Exercise

CHECK = re.compile(r"^exercises\.(\w+)\.check\((\w+)\).*$", re.MULTILINE)
FOLDED = re.compile(r"\s*<details>.*?</details>", re.DOTALL)
HELP = re.compile(r"^# *exercises\.\w+\.(hint|solution)\(\).*$", re.MULTILINE)
CONFIG = b"""c = get_config()
c.CourseDirectory.course_id = "training"
# Students edit the starter code above a solution region, so the region leaves only a comment.
c.ClearSolutions.code_stub = {"python": "# Write your answer in the code above."}
c.Execute.timeout = 120
"""


def write_assignment(lesson: Path, course: Path, points: int = 1) -> None:
    """Write `course`/source/NAME/NAME.ipynb, and an nbgrader_config.py if there is none."""
    target = course / "source" / lesson.stem / lesson.name
    if write_new(target, nbformat.writes(as_assignment(lesson, points)).encode()):
        print(f"Wrote {target}")
    write_new(course / "nbgrader_config.py", CONFIG)


def as_assignment(lesson: Path, points: int) -> NotebookNode:
    notebook = nbformat.read(lesson, as_version=4)
    topic = lesson.stem.split("_", 1)[1]
    module = importlib.import_module(f"course_lib.lessons.{topic}.exercises")
    answers = [each.reference for each in vars(module).values() if isinstance(each, Exercise)]
    cells = []
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            cells.append(new_markdown_cell(FOLDED.sub("", cell.source)))
        elif "exercise" in cell.metadata.get("tags", ()) and (check := CHECK.search(cell.source)):
            cells += graded_cells(cell.source, check, getattr(module, check[1]), points)
        elif code := without_answers(cell.source, answers):
            cells.append(new_code_cell(code))
    metadata = {"kernelspec": notebook.metadata.kernelspec}
    return nbformat.v4.new_notebook(cells=cells, metadata=metadata)


def graded_cells(
    source: str, check: re.Match, exercise: Exercise, points: int
) -> list[NotebookNode]:
    """The student's cell, and the locked cell that marks it."""
    name, variable = check.groups()
    answer = (
        f"{source[: check.start()].rstrip()}\n\n\n"
        f"### BEGIN SOLUTION\n{model_answer(exercise, variable)}\n### END SOLUTION\n"
        f"{source[check.end() :]}"
    )
    call = f"require_pass(exercises.{name}, {variable}"
    test = f"from course_lib.classroom.marks import require_pass\n\n{call})"
    if callable(exercise.reference):  # settings are judged only on the run that they were tuned on
        seeds = [secrets.randbelow(10**9) for _ in range(3)]
        test += f"\n### BEGIN HIDDEN TESTS\n{call}, seeds={seeds})\n### END HIDDEN TESTS"
    return [
        marked(answer.strip(), f"{name}-answer", solution=True),
        marked(test, name, grade=True, locked=True, points=points),
    ]


def marked(source: str, grade_id: str, **flags: Any) -> NotebookNode:
    usual = {"grade": False, "solution": False, "locked": False, "task": False}
    metadata = {"nbgrader": usual | flags | {"grade_id": grade_id, "schema_version": 3}}
    return new_code_cell(source, metadata=metadata)


def model_answer(exercise: Exercise, variable: str) -> str:
    """Code that sets `variable` to a fresh copy of the reference, with the imports it needs."""
    reference = exercise.reference
    if not callable(reference):
        return f"{variable} = {reference!r}"
    source, home = source_of(reference), inspect.getmodule(reference)
    assert home is not None
    used = {node.id for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Name)}
    needed = sorted(used & vars(home).keys() - {reference.__name__})
    imports = f"from {home.__name__} import {', '.join(needed)}\n\n" if needed else ""
    body = indent(f"{imports}{source}\nreturn {reference.__name__}", "    ")
    return f"def model_answer():\n{body}\n\n\n{variable} = model_answer()"


def without_answers(code: str, answers: list[Any]) -> str:
    """A code cell, less any call for a solution and any listing of one."""

    def listing(call: re.Match) -> str:
        names = [name.strip() for name in call[1].split(",") if name.strip()]
        kept = [name for name in names if not is_answer(name, answers)]
        return f"ui.show_source({', '.join(kept)})" if kept else ""

    return HELP.sub("", re.sub(r"ui\.show_source\(([^()]*)\)", listing, code)).strip()


def is_answer(dotted_name: str, answers: list[Any]) -> bool:
    """Whether a name such as "nn.relu" ends in the name of a reference."""
    return dotted_name.split(".")[-1] in {getattr(each, "__name__", None) for each in answers}
