"""From a key press on a slider to new pixels in Chromium: `Lab` against `@interact`.

Both sides compute the same result and draw the same figure at the same density. For a lab that
trains, that result is only the run's first step, so `@interact` is not charged for training.
"""

import argparse
import statistics
import timeit
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import nbformat
from playwright.sync_api import Locator

from benchmarks.timing import header, row
from course_lib.ui import Lab, Verdict, theme
from course_lib.ui.exercises.exercise import Exercise
from course_lib.ui.labs.panel import widget_for
from scripts.browser import ROOT, Jupyter, jupyter

MOVES = 5


def solve_exercises(namespace: dict[str, Any]) -> None:
    """In the kernel: checking an answer replaces it with the right one, so that all labs run."""
    check = Exercise.check

    def solve(exercise: Exercise, answer: object) -> Verdict:
        namespace.update({k: exercise.reference for k, v in namespace.items() if v is answer})
        return check(exercise, answer)

    Exercise.check = solve


def headless_seconds(lab: Lab) -> float:
    """In the kernel: the default run with nothing drawn."""
    settings = lab.settings_for(lab.compute, lab.values)
    return min(timeit.repeat(lambda: deque(lab.compute(**settings), 1), number=1, repeat=2))


def show_interacts() -> None:
    """In the kernel: show each lab of the notebook again, with `@interact`'s default settings."""
    import matplotlib.pyplot as plt
    from IPython.display import display
    from ipywidgets import HTML, interactive

    from course_lib.ui.labs.shelf import SHELF

    def as_interact(lab: Lab) -> Any:
        def redraw(**positions: int) -> None:
            values = {name: lab.controls[name].values[at] for name, at in positions.items()}
            result = lab.compute(**lab.settings_for(lab.compute, values))
            figure = plt.figure(figsize=(theme.WIDTH, lab.height), dpi=theme.dpi())
            update = lab.picture(figure, **lab.settings_for(lab.picture, values))
            update(next(result) if isinstance(result, Iterator) else result)
            for artist in figure.findobj():
                artist.set_animated(False)
            plt.show()

        inputs = {name: widget_for(control) for name, control in lab.controls.items()}
        return interactive(redraw, **inputs).add_class("baseline")

    for panels in SHELF.panels.values():
        for panel in panels:
            lab = panel.lab
            facts = f"{headless_seconds(lab)} {lab.steps_per_frame or 0}" if lab.live else ""
            display(as_interact(lab), HTML(facts).add_class("live-facts"))


@dataclass
class Timing:
    """One lab's times in milliseconds and, if it is live, its default run's in seconds."""

    name: str
    ours: dict[str, float]
    theirs: float
    live: bool = False
    paced: bool = False
    frames: int = 0
    seconds: float = 0
    headless: float = 0

    @property
    def usual(self) -> float:
        return statistics.median(self.ours.values())

    @property
    def worst(self) -> str:
        return max(self.ours, key=self.ours.__getitem__)

    def report(self) -> None:
        worst = f"{self.theirs / self.ours[self.worst]:.1f}x ({self.worst})"
        run: list[str] = ["", "", ""]
        if self.live:
            share = f"{self.headless / self.seconds:.0%}{' (paced)' * self.paced}"
            run = [f"{self.frames / self.seconds:.0f}", f"{self.seconds:.1f}", share]
        usual = f"{self.theirs / self.usual:.1f}x"
        row(self.name, f"{self.usual:.0f}", f"{self.theirs:.0f}", usual, worst, *run)


def moves(root: Locator, index: int, most: int = MOVES) -> list[float]:
    """Milliseconds to the new picture, for each move of the control with this index."""
    root.page.add_script_tag(path=Path(__file__).with_suffix(".js"))
    return root.evaluate("(root, [index, most]) => bench.moves(root, index, most)", [index, most])


def time_lesson(session: Jupyter, name: str) -> Iterator[Timing]:
    path, page = session.folder / name, session.page
    notebook = nbformat.read(path, as_version=4)
    first = f"%cd -q {ROOT}\nimport benchmarks.slider_to_pixels as bench\n"
    notebook.cells.insert(0, nbformat.v4.new_code_cell(f"{first}bench.solve_exercises(globals())"))
    notebook.cells.append(nbformat.v4.new_code_cell("bench.show_interacts()"))
    nbformat.write(notebook, path)
    session.open(name)
    session.run_all()
    page.wait_for_timeout(3000)
    for number, lab in enumerate(page.locator(".lab-live").all()):
        labels = lab.locator(".lab-controls .widget-label").all_text_contents()
        times = {label: moves(lab, index) for index, label in enumerate(labels)}
        ours = {label: statistics.median(ms) for label, ms in times.items() if ms}
        # @interact redraws everything, whichever control moves. It goes second, to warm no cache.
        most_moved = max(range(len(labels)), key=lambda index: len(times[labels[index]]))
        theirs = statistics.median(moves(page.locator(".baseline").nth(number), most_moved))
        timing = Timing(f"{name[:2]} {lab.locator('.lab-title b').text_content()}", ours, theirs)
        if facts := page.locator(".live-facts").nth(number).text_content().split():
            timing.live, timing.headless, timing.paced = True, float(facts[0]), facts[1] != "0"
            lab.evaluate("root => root.scrollIntoView({block: 'center'})")
            timing.frames, timing.seconds = lab.evaluate("root => bench.defaultRun(root)")
        yield timing


def summarise(kind: str, timings: list[Timing], target: float) -> None:
    ratios = [timing.theirs / timing.usual for timing in timings]
    every_control = [timing.theirs / ms for timing in timings for ms in timing.ours.values()]
    if timings:
        print(
            f"\n{len(timings)} {kind}: median {statistics.median(t.usual for t in timings):.0f} ms "
            f"and {statistics.median(ratios):.1f}x ({min(ratios):.1f}x to {max(ratios):.1f}x); "
            f"{sum(r >= target for r in every_control)} of {len(every_control)} controls "
            f"reach {target}x."
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lessons", nargs="*", help="numbers such as 05; all lessons by default")
    wanted = tuple(parser.parse_args().lessons) or ("",)
    header(
        *("Lab", "Ours (ms)", "`@interact` (ms)", "Median control", "Worst control"),
        *("Frames a second", "Run (s)", "Share of headless speed"),
    )
    timings = []
    with jupyter() as session:
        for path in sorted(session.folder.glob("*.ipynb")):
            for timing in time_lesson(session, path.name) if path.name.startswith(wanted) else ():
                timing.report()
                timings.append(timing)
    summarise("labs that are not live", [timing for timing in timings if not timing.live], 10)
    summarise("live labs", [timing for timing in timings if timing.live], 3)


if __name__ == "__main__":
    main()
