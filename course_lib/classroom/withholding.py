"""Taking the answers out of a lesson's cells."""

import ast
import re
from collections.abc import Mapping, Sequence
from typing import Any

from nbformat import NotebookNode

from course_lib.classroom.marks import is_answer
from course_lib.classroom.tags import has_tag
from course_lib.ui.exercises.exercise import Exercise

HELP = re.compile(r"^(# *)?exercises\.\S+\.(hint|solution)\(\).*$", re.MULTILINE)


def is_withheld(cell: NotebookNode) -> bool:
    return has_tag(cell, "answer") or has_tag(cell, "reveal")


def code_without_answers(
    code: str, exercises: Sequence[Exercise], imported: Mapping[str, Any]
) -> str:
    """A code cell, less any call for a solution and any listing of one."""
    for call in ast.walk(ast.parse(code)) if "show_source" in code else ():
        if isinstance(call, ast.Call) and ast.unparse(call.func).endswith("show_source"):
            kept = [each for each in call.args if not gives_away(each, exercises, imported)]
            if kept != call.args:
                listing = ast.unparse(ast.Call(call.func, kept, call.keywords)) if kept else ""
                rest = code.replace(ast.get_source_segment(code, call) or "", listing)
                return code_without_answers(rest, exercises, imported)
    return HELP.sub("", code).strip()


def gives_away(name: ast.expr, exercises: Sequence[Exercise], imported: Mapping[str, Any]) -> bool:
    """Whether a name such as `optim.Adam.step` is an answer, or a part of one."""
    things = look_up(ast.unparse(name), imported)
    return any(is_answer(thing, exercise) for thing in things for exercise in exercises)


def look_up(dotted_name: str, imported: Mapping[str, Any]) -> list[Any]:
    """What each part of the name stands for, or None where the lesson has not imported it."""
    first, *rest = dotted_name.split(".")
    things = [imported.get(first)]
    for part in rest:
        things.append(getattr(things[-1], part, None))
    return things
