"""Running single cells of a lesson, so that a claim fails when the cell behind it is edited."""

import ast
import io
import re
from contextlib import redirect_stdout

import matplotlib
import matplotlib.pyplot as plt
import pytest

from course_lib import Recipe, ui
from tests.lessons.cells import cell_with, run


class Notebook:
    """The first cell of the lesson with this number, and then those that a test asks for.

    Each recipe that a cell names takes `seed`.
    """

    def __init__(self, number, seed):
        self.number, self.seed, self.names = number, seed, {}
        self.run("import ")

    def __getitem__(self, name):
        return self.names[name]

    def run(self, words):
        """Run the cell that holds `words`, drawing nothing. Returns its last line's value."""
        *statements, last = ast.parse(cell_with(words, self.number)).body
        statements.append(f"_ = {ast.unparse(last)}" if isinstance(last, ast.Expr) else last)
        with pytest.MonkeyPatch.context() as patch, matplotlib.rc_context():
            patch.setattr(ui, "show", lambda figure, alt: plt.close(figure))
            patch.setattr(ui.Lab, "restart", lambda lab: None)
            for each in statements:
                run(each if isinstance(each, str) else ast.unparse(each), self.names)
                for name, value in self.names.items():
                    if isinstance(value, Recipe) and value.seed != self.seed:
                        self.names[name] = value.but(seed=self.seed)
        return self.names.pop("_", None)

    def figures(self, words):
        """Run a cell, and return the measurements that it prints, each of which follows a ~."""
        with redirect_stdout(io.StringIO()) as printed:
            self.run(words)
        return [float(number) for number in re.findall(r"~([\d.]+)", printed.getvalue())]

    def measure_less(self, *names):
        """To save time, measure these recipes' runs only at their ends. They train the same."""
        self.names |= {name: self[name].but(eval_every=self[name].steps) for name in names}


def results(lab, **moves):
    """What a lab computes with these controls moved, and the others where they start."""
    controls = lab.controls
    moved = {name: controls[name].values[controls[name].position(to)] for name, to in moves.items()}
    return lab.compute(**lab.settings_for(lab.compute, lab.values | moved))


def ending(lab, **moves):
    """A live lab's last result."""
    *_, last = results(lab, **moves)
    return last
