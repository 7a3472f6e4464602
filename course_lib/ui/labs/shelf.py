"""The labs on show in this notebook, and tidying up after them."""

from __future__ import annotations

import gc
from typing import TYPE_CHECKING, Any

from IPython.core.getipython import get_ipython
from IPython.display import display

from course_lib.training import blas_threads
from course_lib.ui.labs.panel import Panel, still_html

if TYPE_CHECKING:
    from course_lib.ui.labs.lab import Lab

WIDGET_MIME = "application/vnd.jupyter.widget-view+json"


class Shelf:
    """The panels on show, by the cell that shows them."""

    def __init__(self) -> None:
        self.panels: dict[str | None, list[Panel]] = {}
        self.cell: str | None = None

    def before_cell(self, info: Any) -> None:
        """Running any cell pauses the labs, and running a cell again closes its old ones."""
        self.cell = info.cell_id or info.raw_cell
        if self.cell in self.panels:
            self._close(self.panels.pop(self.cell))
            gc.collect()  # figures refer to themselves, so only a collection frees them
        for panels in self.panels.values():
            for panel in panels:
                panel.pause()

    def _close(self, panels: list[Panel]) -> None:
        for panel in panels:
            panel.close()
            forget_output(panel.lab)

    def add(self, panel: Panel) -> None:
        self.panels.setdefault(self.cell, []).append(panel)


def forget_output(lab: Lab) -> None:
    """IPython keeps each cell's last value for ever, as Out[n] and _n. Labs are too big for it."""
    if shell := get_ipython():
        outputs = shell.user_ns.get("_oh", {})  # the same dict as Out
        for number in [number for number, value in outputs.items() if value is lab]:
            del outputs[number]
            shell.user_ns.pop(f"_{number}", None)
            shell.user_ns_hidden.pop(f"_{number}", None)


SHELF = Shelf()
if shell := get_ipython():
    shell.events.register("pre_run_cell", SHELF.before_cell)
    blas_threads(1)  # from now on, so that a class's notebooks do not fight over the cores


def show_lab(lab: Lab) -> None:
    """Display the widgets and the still picture. Style sheets show whichever applies."""
    panel = Panel(lab)
    SHELF.add(panel)
    display({WIDGET_MIME: panel.box._repr_mimebundle_()[WIDGET_MIME]}, raw=True)
    display({"text/html": still_html(lab), "text/plain": repr(lab)}, raw=True)
