"""The labs on show in this notebook, and tidying up after them."""

import gc
from functools import cache

from IPython.core.getipython import get_ipython
from IPython.core.interactiveshell import ExecutionInfo, ExecutionResult, InteractiveShell
from IPython.display import display

from course_lib.ui.labs.headless import HeadlessLab
from course_lib.ui.labs.panel import Panel, still_html
from course_lib.ui.threads import share_the_cores

WIDGET_MIME = "application/vnd.jupyter.widget-view+json"


class Shelf:
    """The panels on show, by the cell that shows them."""

    def __init__(self) -> None:
        self.panels: dict[str | None, list[Panel]] = {}
        self._new: list[Panel] = []  # those of the cell that is running

    def add(self, panel: Panel) -> None:
        self._new.append(panel)

    def after_cell(self, result: ExecutionResult | None) -> None:
        if result and result.info and self._new:
            self.panels.setdefault(cell_of(result.info), []).extend(self._new)
            self._new = []

    def before_cell(self, info: ExecutionInfo) -> None:
        """Running any cell pauses the labs, and running a cell again closes its old ones."""
        if cell_of(info) in self.panels:
            self._close(self.panels.pop(cell_of(info)))
            gc.collect()  # figures refer to themselves, so only a collection frees them
        for panels in self.panels.values():
            for panel in panels:
                panel.pause()

    def _close(self, panels: list[Panel]) -> None:
        for panel in panels:
            panel.close()
            forget_output(panel.lab)


def cell_of(info: ExecutionInfo) -> str | None:
    """Where the front end gives a cell no id, its code stands in."""
    return info.cell_id or info.raw_cell


def forget_output(lab: HeadlessLab) -> None:
    """IPython keeps each cell's last value for ever, as Out[n] and _n. Labs are too big for it.

    `%xdel` would do this, but would also delete the learner's own names for the lab.
    """
    if shell := get_ipython():
        outputs = shell.user_ns.get("_oh", {})  # the same dict as Out
        for number in [number for number, value in outputs.items() if value is lab]:
            shell.drop_by_id({f"_{number}": outputs.pop(number)})


SHELF = Shelf()


@cache
def set_up(shell: InteractiveShell) -> None:
    """Once for each kernel, when it shows its first lab."""
    shell.events.register("pre_run_cell", SHELF.before_cell)
    shell.events.register("post_run_cell", SHELF.after_cell)
    share_the_cores()


def show_lab(lab: HeadlessLab) -> None:
    """Display the widgets and the still picture. Style sheets show whichever applies."""
    if shell := get_ipython():
        set_up(shell)
    panel = Panel(lab)
    SHELF.add(panel)
    display({WIDGET_MIME: panel.box._repr_mimebundle_()[WIDGET_MIME]}, raw=True)
    display({"text/html": still_html(lab), "text/plain": repr(lab)}, raw=True)
