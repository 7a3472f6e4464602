"""Every exercise, with the cell that poses it, and running code there as a notebook would."""

import ast
import importlib
import linecache
import re
from dataclasses import dataclass
from itertools import count

from scripts.build_notebooks import SOURCES, read_source

NUMBERS = count()


def run(code, namespace):
    """exec, with the source kept where `inspect` finds it, as IPython does."""
    name = f"<cell {next(NUMBERS)}>"
    linecache.cache[name] = len(code), None, code.splitlines(keepends=True), name
    exec(compile(code, name, "exec"), namespace)


def cell_with(words, lesson):
    """The first code cell that holds `words`, in the lesson with this number."""
    cells = read_source(SOURCES[lesson - int(SOURCES[0].stem[:2])]).cells
    return next(cell.source for cell in cells if cell.cell_type == "code" and words in cell.source)


def check_in(cell):
    """The line that checks an answer. Its groups are the exercise's name and the answer's."""
    return re.search(r"^exercises\.(\w+)\.check\((\w+)\)", cell, re.MULTILINE)


@dataclass
class Posed:
    topic: str
    name: str
    variable: str
    imports: str  # of the lesson's earlier cells

    @property
    def exercise(self):
        module = importlib.import_module(f"course_lib.lessons.{self.topic}.exercises")
        return getattr(module, self.name)

    def spec(self, table):
        """This exercise's entry in a table of tests/lessons/specs/TOPIC.py, if it has one."""
        module = importlib.import_module(f"tests.lessons.specs.{self.topic}")
        return getattr(module, table, {}).get(self.name)

    def answer(self, code):
        """What `code` gives to the answer's name, with only the lesson's imports to lean on."""
        namespace = {}
        run(self.imports, namespace)
        run(code, namespace)
        return namespace[self.variable]

    def __repr__(self):
        return f"{self.topic}.{self.name}"


def posed_in(source):
    imports = []
    for cell in read_source(source).cells:
        if cell.cell_type == "code":
            nodes = ast.parse(cell.source).body
            imports += [ast.unparse(n) for n in nodes if isinstance(n, ast.Import | ast.ImportFrom)]
            if "exercise" in cell.metadata.get("tags", ()):
                yield Posed(source.stem[3:], *check_in(cell.source).groups(), "\n".join(imports))


POSED = [posed for source in SOURCES for posed in posed_in(source)]
