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


def makers(cells: Iterable[NotebookNode]) -> dict[str, Statement]:
    """The last statement to set each name."""
    every = (each for cell in cells for each in code_of(cell))
    return {name: each for each in every for name in each.binds - {ANYTHING}}


def names_set(cells: Iterable[NotebookNode]) -> set[str]:
    return set(makers(cells))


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


def handed_on(above: Sequence[NotebookNode], below: Sequence[NotebookNode]) -> set[str]:
    """The names that the cells below take from those above."""
    made, needed = makers(above), names_needed(below)
    for name, maker in reversed(made.items()):  # a function reads its names when it is called
        if name in needed and isinstance(maker.node, ast.FunctionDef | ast.ClassDef):
            needed |= maker.reads
    return needed & made.keys()


def differing(one: Sequence[NotebookNode], other: Sequence[NotebookNode]) -> set[str]:
    """The names that both set, to different kinds of thing. Another value is no difference."""
    first, second = makers(one), makers(other)
    return {
        name
        for name in first.keys() & second.keys()
        if not first[name].is_import and form(first[name]) != form(second[name])
    }


def spoiled(cell: NotebookNode, lesson: Sequence[NotebookNode], place: int) -> set[str]:
    """The names that `cell`, run before lesson[place], would spoil for the cells below."""
    above, below = lesson[:place], lesson[place:]
    return differing([cell], above) & handed_on(above, below)


def reused(
    earlier: Sequence[NotebookNode], above: Sequence[NotebookNode], below: Sequence[NotebookNode]
) -> set[str]:
    """The names that mean something else `above` than in `earlier`, and can safely change back."""
    old, busy = makers(earlier), handed_on(above, below)
    for maker in makers(above).values():  # a lab calls its functions whenever a slider moves
        if isinstance(maker.node, ast.FunctionDef):
            busy |= maker.reads
    return {name for name in differing(earlier, above) if not old[name].binds & busy}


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
