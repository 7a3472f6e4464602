"""Putting an assignment's marked cells back into a submission, without losing a student's text."""

from collections.abc import Sequence
from copy import deepcopy

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell
from nbgrader import api

MISSING = "This answer's cell was not in the submission. The answer may be in another cell."


def issued_cells(notebook: api.Notebook) -> list[NotebookNode]:
    """The answer, test, task and locked cells, as the gradebook recorded them."""
    answers = {cell.name for cell in notebook.solution_cells}
    tasks = {cell.name for cell in notebook.task_cells}
    points = {cell.name: cell.max_score for cell in notebook.grade_cells + notebook.task_cells}
    cells = []
    for record in notebook.source_cells:
        name, cell = record.name, new_cell(record.cell_type, record.source)
        cell.metadata.nbgrader = NotebookNode(
            schema_version=3,
            grade_id=name,
            checksum=record.checksum,
            locked=record.locked,
            solution=name in answers,
            task=name in tasks,
            grade=name in points.keys() - tasks,
            **({"points": points[name]} if name in points else {}),
        )
        cells.append(cell)
    return cells


def restored(
    submitted: Sequence[NotebookNode],
    issued: Sequence[NotebookNode],
    source: Sequence[NotebookNode],
) -> list[NotebookNode]:
    """The submitted cells, with each issued cell there exactly once.

    A cell is recognised by its nbgrader metadata, or else by the id that it has in `source`.
    Nothing else in its metadata is trusted.
    """
    by_id = {cell.id: grade_id(cell) for cell in source if "id" in cell}
    claims = [grade_id(cell) or by_id.get(cell.get("id")) for cell in submitted]
    slots = [[bare(cell)] for cell in submitted] + [[]]
    place = len(submitted)
    for original in reversed(issued):  # a lost cell goes just before the one that follows it
        copies = [i for i, claim in enumerate(claims) if claim == grade_id(original)]
        if not copies:
            slots[place].insert(0, stand_in(original))
        elif original.metadata.nbgrader.solution:
            place = max(copies, key=lambda i: (submitted[i].source != original.source, i))
            slots[place][-1] = answer(submitted[place], original)
        else:
            lines = {"", *original.source.splitlines()}
            for place in copies:
                if lines >= set(submitted[place].source.splitlines()):  # none of it is theirs
                    slots[place].pop()
            slots[place].append(deepcopy(original))
    return [cell for slot in slots for cell in slot]


def grade_id(cell: NotebookNode) -> str | None:
    match cell:
        case {"metadata": {"nbgrader": {"grade_id": str(name)}}}:
            return name
    return None


def stand_in(original: NotebookNode) -> NotebookNode:
    cell = deepcopy(original)
    if cell.metadata.nbgrader.solution:
        cell.source = f"# {MISSING}" if cell.cell_type == "code" else MISSING
    return cell


def answer(submitted: NotebookNode, original: NotebookNode) -> NotebookNode:
    cell = bare(submitted, original.cell_type)
    cell.metadata = deepcopy(original.metadata)
    return cell


def bare(cell: NotebookNode, kind: str | None = None) -> NotebookNode:
    """A copy with no outputs or metadata."""
    copy = new_cell(kind or cell.cell_type, cell.source)
    if copy.cell_type == "markdown" and cell.get("attachments"):
        copy.attachments = cell.attachments
    return copy


def new_cell(kind: str, text: str) -> NotebookNode:
    return new_code_cell(text) if kind == "code" else new_markdown_cell(text)
