"""Reading source code as a learner would type it: with no type annotations."""

import ast
import inspect
from textwrap import dedent
from typing import Any


def as_typed(code: Any) -> str:
    """The source of a function or class, less the annotations, whose names a notebook lacks."""
    source = dedent(inspect.getsource(code))
    lines = source.splitlines()
    nodes = [n for n in ast.walk(ast.parse(source)) if isinstance(n, ast.stmt)]
    for node in sorted(nodes, key=lambda node: -node.lineno):  # from the end, so lines keep place
        indent = " " * node.col_offset
        if isinstance(node, ast.FunctionDef) and node.returns:
            header = f"{indent}def {node.name}({bare_arguments(node.args, source)}):"
            lines[node.lineno - 1 : node.returns.end_lineno] = [header]
        elif isinstance(node, ast.AnnAssign) and node.value:
            annotation = f": {ast.get_source_segment(source, node.annotation)}"
            lines[node.lineno - 1] = lines[node.lineno - 1].replace(annotation, "", 1)
    return "\n".join(lines) + "\n"


def bare_arguments(arguments: ast.arguments, source: str) -> str:
    def as_written(default: Any) -> Any:  # or 1e-8 would come back as 1e-08
        return default and ast.Name(ast.get_source_segment(source, default) or "")

    for node in ast.walk(arguments):
        if isinstance(node, ast.arg):
            node.annotation = None
    arguments.defaults = [as_written(default) for default in arguments.defaults]
    arguments.kw_defaults = [as_written(default) for default in arguments.kw_defaults]
    return ast.unparse(arguments)


def same_code(one: Any, other: Any) -> bool:
    """Whether two functions or classes differ only in name, comments, docstrings and types."""
    try:
        return statements(one) == statements(other)
    except (OSError, TypeError, SyntaxError):  # there is no source to read
        return False


def statements(code: Any) -> list[str]:
    if inspect.isclass(code):  # a notebook keeps the source of methods, but not of their class
        methods = filter(inspect.isfunction, vars(code).values())
        return [line for method in methods for line in statements(method)]
    definition = ast.parse(as_typed(code)).body[0]
    if not isinstance(definition, ast.FunctionDef):
        raise TypeError("a lambda has no source of its own")
    for node in ast.walk(definition):
        if isinstance(node, ast.FunctionDef) and ast.get_docstring(node):
            del node.body[0]
    return [ast.dump(part) for part in (definition.args, *definition.body)]
