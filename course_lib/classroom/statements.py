"""A cell's top-level statements, and the names that each one reads and changes."""

import ast
import re
import symtable
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from IPython.core.inputtransformer2 import TransformerManager

ANYTHING = "*"  # what `from module import *` or a magic may change
NEW_STATEMENT = re.compile(r"\n(?![\s#]|(?:else|elif|except|finally)\b)")


@dataclass(frozen=True)
class Statement:
    """Two statements are equal if they differ only in layout and comments."""

    code: str
    node: ast.stmt | None = field(default=None, compare=False)  # None if it is not Python
    reads: frozenset[str] = frozenset()
    binds: frozenset[str] = frozenset()
    alters: frozenset[str] = frozenset()  # in place, as `a[0] = 1` and `a.sort()` do

    @property
    def is_import(self) -> bool:
        return isinstance(self.node, ast.Import | ast.ImportFrom)

    @property
    def is_magic(self) -> bool:
        return "get_ipython" in self.reads


def statements(cell: str) -> list[Statement]:
    """Text that is not Python, such as prose merged into the cell, spoils only its own block."""
    if (whole := parse(cell)) is not None:
        return whole
    found, blocks = [], NEW_STATEMENT.split(cell)
    while blocks:
        for count in range(1, len(blocks) + 1):  # a string or a bracket can span several blocks
            if (parsed := parse("\n".join(blocks[:count]))) is not None:
                break
        else:
            parsed, count = [Statement(blocks[0])], 1
        found += parsed
        del blocks[:count]
    return found


def parse(text: str) -> list[Statement] | None:
    try:
        return [describe(node) for node in ast.parse(as_python(text)).body]
    except (SyntaxError, ValueError, RecursionError):
        return None


def as_python(text: str) -> str:
    """`text` with IPython's magics turned into calls."""
    return TransformerManager().transform_cell(text)


def describe(node: ast.stmt) -> Statement:
    code = ast.unparse(node)
    scope = symtable.symtable(code, "<cell>", "exec")
    symbols = list(global_symbols(scope))
    reads = {each.get_name() for each in symbols if each.is_referenced()}
    binds = {each.get_name() for each in symbols if each.is_assigned() or each.is_imported()}
    if isinstance(node, ast.AugAssign):
        reads |= binds
    alters = set(altered_names(node)) & reads
    if "get_ipython" in reads or code.endswith("import *"):
        reads |= set(re.findall(r"\w+", code.replace(r"\n", " ")))
        binds.add(ANYTHING)
    return Statement(code, node, frozenset(reads), frozenset(binds), frozenset(alters))


def global_symbols(scope: symtable.SymbolTable) -> Iterator[symtable.Symbol]:
    yield from (symbol for symbol in scope.get_symbols() if symbol.is_global())
    for inner in scope.get_children():
        yield from global_symbols(inner)


def altered_names(statement: ast.stmt) -> Iterator[str]:
    for node in ast.walk(statement):
        match node:
            case (
                ast.Subscript(value=target, ctx=ast.Store() | ast.Del())
                | ast.Attribute(value=target, ctx=ast.Store() | ast.Del())
                | ast.Expr(value=ast.Call(func=ast.Attribute(value=target)))
            ):
                while isinstance(target, ast.Subscript | ast.Attribute):
                    target = target.value
                if isinstance(target, ast.Name):
                    yield target.id


class Dependencies:
    """Which of a notebook's statements bear on which names, whatever their order."""

    def __init__(self, everything: Sequence[Statement]) -> None:
        self.everything = everything
        self.imported = {name for each in everything if each.is_import for name in each.binds}

    def changes(self, statement: Statement) -> frozenset[str]:
        return statement.binds | (statement.alters - self.imported)  # `plt.show()` is only a call

    def behind(self, names: Iterable[str]) -> set[str]:
        """`names`, and every name that goes into making them."""
        found, new = set[str](), {*names, ANYTHING}
        while new:
            found |= new
            makers = (each for each in self.everything if self.changes(each) & new)
            new = {name for each in makers for name in each.reads} - found
        return found


def as_check(node: ast.AST | None) -> tuple[str, ast.expr] | None:
    """The exercise's name and the answer, if this statement does nothing but check an answer."""
    match node:
        case ast.Expr(
            ast.Call(ast.Attribute(owner, "check"), [answer], [])
            | ast.Call(ast.Attribute(owner, "check"), [], [ast.keyword("answer", answer)])
            | ast.Call(ast.Name("require_pass"), [owner, answer, *_])
        ):
            match owner:
                case ast.Attribute(ast.Name("exercises"), name):
                    return name, answer
    return None
