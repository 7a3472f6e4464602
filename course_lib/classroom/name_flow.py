"""Which names a lesson's cells hand on to one another, so that a learner's cells can join them."""

import ast
from collections.abc import Iterable, Sequence
from copy import deepcopy
from functools import lru_cache

from nbformat import NotebookNode

from course_lib.classroom.statements import ANYTHING, Statement, statements

parsed = lru_cache(maxsize=1024)(statements)


def code_of(cell: NotebookNode) -> list[Statement]:
    return parsed(cell.source) if cell.cell_type == "code" else []


def names_set(cells: Iterable[NotebookNode]) -> set[str]:
    return {name for cell in cells for each in code_of(cell) for name in each.binds} - {ANYTHING}


def inputs(statement: Statement) -> frozenset[str]:
    """`x = x + 1` needs an `x`, and `for x in xs: print(x)` does not."""
    if isinstance(statement.node, ast.Assign | ast.AugAssign):
        return statement.reads
    return statement.reads - statement.binds


def names_needed(cells: Sequence[NotebookNode]) -> set[str]:
    """The names that these cells read before they set them."""
    needed: set[str] = set()
    for statement in reversed([each for cell in cells for each in code_of(cell)]):
        needed = (needed - statement.binds) | inputs(statement)
    return needed


def form(statement: Statement) -> str:
    """The statement without its values: `a = Case(20, dataset)` is like `a = Case(7, pictures)`."""
    tree = deepcopy(statement.node) or ast.Pass()
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant):
            node.value = None
        elif isinstance(node, ast.Call):
            node.args = [ast.Constant(None) if isinstance(a, ast.Name) else a for a in node.args]
    return ast.dump(tree)


def spoiled(cell: NotebookNode, lesson: Sequence[NotebookNode], place: int) -> set[str]:
    """The names that the lesson still needs and that `cell`, run before lesson[place], would
    turn into something else. Giving one another value of the same form does no harm."""
    makers = {name: each for c in lesson[:place] for each in code_of(c) for name in each.binds}
    needed = names_needed(lesson[place:])
    for name, maker in reversed(makers.items()):  # a function reads its names when it is called
        if name in needed and isinstance(maker.node, ast.FunctionDef | ast.ClassDef):
            needed |= maker.reads
    own = {name: each for each in code_of(cell) for name in each.binds if not each.is_import}
    return {
        name
        for name in (own.keys() & makers.keys() & needed) - {ANYTHING}
        if form(own[name]) != form(makers[name])
    }


def lost_definitions(cell: NotebookNode, earlier: Sequence[NotebookNode], known: set[str]) -> str:
    """The code in `earlier` that makes the names which `cell` needs and which are not `known`."""
    wanted, lines = names_needed([cell]) - known, []
    before = [each for c in earlier for each in code_of(c)]
    objects = {name for each in before if not each.is_import for name in each.binds}
    for statement in reversed(before):
        if (statement.binds | (statement.alters & objects)) & wanted:
            lines.append(statement.code)
            wanted = (wanted - statement.binds) | (inputs(statement) - known)
    return "\n".join(reversed(lines))
