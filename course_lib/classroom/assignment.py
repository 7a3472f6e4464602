"""Turning a lesson into an nbgrader source notebook."""

import ast
import re
import secrets
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell

from course_lib.classroom.handout import write_new
from course_lib.classroom.statements import as_check, parse, statements
from course_lib.classroom.tags import has_tag
from course_lib.classroom.withholding import code_without_answers, is_withheld
from course_lib.ui.exercises.exercise import CodeExercise, Exercise

CONFIGURE = "from course_lib.classroom.grading import configure\nconfigure(get_config())"
CONFIG = f'c = get_config()\nc.CourseDirectory.course_id = "training"\n{CONFIGURE}\n'
CHECKED = re.compile(r"^[^#\n]*\bexercises\.(\w+)\.check\b", re.MULTILINE)


def write_assignment(lesson: Path, course: Path, points: int = 1) -> None:
    """Write `course`/source/NAME/NAME.ipynb, and an nbgrader_config.py if there is none."""
    target, config = course / "source" / lesson.stem / lesson.name, course / "nbgrader_config.py"
    if write_new(target, nbformat.writes(as_assignment(lesson, points)).encode()):
        print(f"Wrote {target}")
    if not write_new(config, CONFIG.encode()) and b"classroom.grading" not in config.read_bytes():
        print(f"Add these lines to its end, or right answers can lose marks:\n{CONFIGURE}")


def as_assignment(path: Path, points: int) -> NotebookNode:
    lesson = nbformat.read(path, as_version=4)
    kept = [cell for cell in lesson.cells if not is_withheld(cell)]
    imported = imports_of(kept)
    exercises = {k: v for k, v in vars(imported["exercises"]).items() if isinstance(v, Exercise)}
    cells: list[NotebookNode] = []
    for cell in kept:
        if cell.cell_type != "code":
            cells.append(new_markdown_cell(cell.source))
            continue
        code = code_without_answers(cell.source, list(exercises.values()), imported)
        if has_tag(cell, "exercise"):
            cells += exercise_cells(code, exercises, points)
        else:
            cells.append(new_code_cell(code))
    require_each_graded_once(lesson, cells)
    metadata = {"kernelspec": lesson.metadata.kernelspec}
    return nbformat.v4.new_notebook(cells=[c for c in cells if c.source], metadata=metadata)


def imports_of(cells: list[NotebookNode]) -> dict[str, Any]:
    imported: dict[str, Any] = {}
    for cell in cells:
        for statement in statements(cell.source) if cell.cell_type == "code" else ():
            if statement.is_import:
                exec(statement.code, imported)
    return imported


def exercise_cells(code: str, exercises: dict[str, Exercise], points: int) -> list[NotebookNode]:
    """The student's cell, and the locked cell that marks it."""
    name, variable, before, after = split_at_check(code, exercises)
    exercise = exercises[name]
    model = model_answer(exercise, variable)
    answer = f"{before}\n\n\n### BEGIN SOLUTION\n{model}\n### END SOLUTION\n{after}"
    call = f"require_pass(exercises.{name}, {variable}"
    test = f"from course_lib.classroom.marks import require_pass\n\n{call})"
    if isinstance(exercise, CodeExercise):
        seeds = [secrets.randbelow(10**9) for _ in range(3)]
        test += f"\n### BEGIN HIDDEN TESTS\n{call}, seeds={seeds})\n### END HIDDEN TESTS"
    return [
        marked(answer.strip(), f"{name}-answer", solution=True),
        marked(test, name, grade=True, locked=True, points=points),
    ]


def split_at_check(code: str, exercises: dict[str, Exercise]) -> tuple[str, str, str, str]:
    """The exercise's name, the answer's name, and the code before and after the check."""
    nodes, lines = [each.node for each in parse(code) or ()], code.splitlines()
    found = [(node, *check) for node in nodes if node and (check := as_check(node))]
    if len(found) != 1 or found[0][1] not in exercises or found[0][0].col_offset:
        raise ValueError(
            "an exercise's cell needs exactly one line of the form `exercises.NAME.check(answer)`, "
            f"with the name of one of the lesson's exercises. This one cannot be graded:\n{code}"
        )
    node, name, answer = found[0]
    before, after = lines[: node.lineno - 1], lines[node.end_lineno :]
    if isinstance(answer, ast.Name):
        variable = answer.id
    else:
        variable = f"{name}_answer"
        before.append(f"{variable} = {ast.unparse(answer)}")
    return name, variable, "\n".join(before).rstrip(), "\n".join(after)


def model_answer(exercise: Exercise, variable: str) -> str:
    """The printed solution, which gives the answer to the name `variable`."""
    code = exercise.solution().code.strip()
    if not any(variable in statement.binds for statement in statements(code)):
        code += f"\n{variable} = {getattr(exercise.reference, '__name__', exercise.variable)}"
    return code


def marked(source: str, grade_id: str, **flags: Any) -> NotebookNode:
    usual = {"grade": False, "solution": False, "locked": False, "task": False}
    metadata = {"nbgrader": usual | flags | {"grade_id": grade_id, "schema_version": 3}}
    return new_code_cell(source, metadata=metadata)


def require_each_graded_once(lesson: NotebookNode, cells: list[NotebookNode]) -> None:
    graded = [cell.metadata.get("nbgrader", {}).get("grade_id") for cell in cells]
    code = "\n".join(cell.source for cell in lesson.cells if cell.cell_type == "code")
    for name in CHECKED.findall(code):
        if graded.count(name) != 1:
            raise ValueError(
                f"`exercises.{name}` is checked in {graded.count(name)} cells that can be graded. "
                "Tag exactly one of its cells `exercise`, and do not tag that one `answer`"
            )
