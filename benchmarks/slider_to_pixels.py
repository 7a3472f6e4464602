"""From a key press on a slider to new pixels in Chromium: `Lab` against `@interact`.

Both sides compute the same result and draw the same figure at the same density. For a lab that
trains, that result is only the run's first step, so `@interact` is not charged for training.
"""

import argparse
import math
import statistics
from collections.abc import Iterator
from typing import Any

import nbformat
from playwright.sync_api import Locator

from course_lib.ui import Lab, theme
from course_lib.ui.panel import widget_for
from scripts.browser import ROOT, Jupyter, jupyter

# Moves one control back and forth by one stop. Each time runs from the key press until the new
# picture has loaded and the browser begins the frame that shows it.
MOVES = """async ([root, index, moves]) => {
  const nap = ms => new Promise(done => setTimeout(done, ms));
  const input = root.querySelectorAll(".noUi-handle, select")[index];
  let forward = !(input.selectedIndex ?? Number(input.getAttribute("aria-valuenow")));
  root.scrollIntoView({block: "center"});
  await nap(150);
  const times = [];
  for (let move = 0; move < moves; move++, forward = !forward) {
    const loaded = new Promise(done => {
      root.addEventListener("load", () => done(true), {capture: true, once: true});
      setTimeout(done, 1200, false);
    });
    const start = performance.now();
    if (input.tagName === "SELECT") {
      input.selectedIndex += forward ? 1 : -1;
      input.dispatchEvent(new Event("change", {bubbles: true}));
    } else {
      const key = forward ? "ArrowRight" : "ArrowLeft";
      input.dispatchEvent(new KeyboardEvent("keydown", {key, bubbles: true}));
    }
    const changed = await loaded;
    await new Promise(requestAnimationFrame);
    if (changed) times.push(performance.now() - start);
    await nap(50);
    const pause = () => [...root.querySelectorAll("button")].find(b => /Pause/.test(b.textContent));
    if (pause()) { pause().click(); await nap(150); }
    await nap(30 + 17 * Math.random());  // stay out of step with the screen's refresh
  }
  return times;
}"""

FRAME_RATE = """async root => {
  const times = [];
  const watcher = new MutationObserver(() => times.push(performance.now()));
  watcher.observe(root.querySelector("img"), {attributeFilter: ["src"]});
  const button = [...root.querySelectorAll("button")].find(b => /Reset/.test(b.textContent));
  const nap = () => new Promise(r => setTimeout(r, 20));
  button.click();
  for (let naps = 0; !times.length && naps < 100; naps++) await nap();
  while (performance.now() - times.at(-1) < 500) await nap();
  const seconds = (times.at(-1) - times[0]) / 1000;
  return [(times.length - 1) / seconds, seconds];
}"""


def show_interacts() -> None:
    """In the kernel: show each lab of the notebook again, with `@interact`'s default settings."""
    import matplotlib.pyplot as plt
    from IPython.display import display
    from ipywidgets import interactive

    from course_lib.ui.shelf import SHELF

    def as_interact(lab: Lab) -> Any:
        def redraw(**texts: str) -> None:
            values = {name: lab.controls[name].options[text] for name, text in texts.items()}
            result = lab.compute(**lab.settings_for(lab.compute, values))
            figure = plt.figure(figsize=(theme.WIDTH, lab.height), dpi=theme.dpi())
            update = lab.picture(figure, **lab.settings_for(lab.picture, values))
            update(next(result) if isinstance(result, Iterator) else result)
            for artist in figure.findobj():
                artist.set_animated(False)
            plt.show()

        inputs = {name: widget_for(control) for name, control in lab.controls.items()}
        for name, widget in inputs.items():
            widget.value = lab.controls[name].text(lab.controls[name].default)
        return interactive(redraw, **inputs).add_class("baseline")

    for panels in SHELF.panels.values():
        for panel in panels:
            display(as_interact(panel.lab))


def median_move(root: Locator, index: int, moves: int) -> float:
    """In a live lab each move starts from a paused run. NaN if the first frame never changes."""
    times = root.page.evaluate(MOVES, [root.element_handle(), index, moves])
    return statistics.median(times or [math.nan])


def time_lesson(session: Jupyter, name: str) -> None:
    path = session.folder / name
    notebook = nbformat.read(path, as_version=4)
    code = f"%cd -q {ROOT}\nfrom benchmarks.slider_to_pixels import *\nshow_interacts()"
    notebook.cells.append(nbformat.v4.new_code_cell(code))
    nbformat.write(notebook, path)
    session.open(name)
    session.run_all()
    session.page.wait_for_timeout(2000)
    for number, lab in enumerate(session.page.locator(".lab-live").all()):
        if "Waiting for your code" in lab.text_content():
            continue
        baseline = session.page.locator(".baseline").nth(number)
        labels = lab.locator(".lab-controls .widget-label").all_text_contents()
        theirs = median_move(baseline, 0, moves=4)  # it redraws everything, whichever control moves
        times = {label: median_move(lab, i, moves=6) for i, label in enumerate(labels)}
        times = {label: ms for label, ms in times.items() if not math.isnan(ms)}
        usual, worst = statistics.median(times.values()), max(times, key=times.__getitem__)
        live = "" if lab.locator("button").first.is_hidden() else frame_rate(lab)
        print(
            f"| {name[:2]} {lab.locator('.lab-title b').text_content()} "
            f"| {usual:.0f} | {theirs:.0f} | {theirs / usual:.1f}x "
            f"| {theirs / times[worst]:.1f}x ({worst}) | {live} |",
            flush=True,
        )


def frame_rate(lab: Locator) -> str:
    lab.evaluate("root => root.scrollIntoView({block: 'center'})")
    return "{:.0f} frames/s, {:.1f} s".format(*lab.evaluate(FRAME_RATE))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lessons", nargs="*", help="numbers such as 05; all lessons by default")
    wanted = tuple(parser.parse_args().lessons) or ("",)
    print("| Lab | Ours (ms) | `@interact` (ms) | Median control | Worst control | Live run |")
    print("|---|---|---|---|---|---|")
    with jupyter() as session:
        for path in sorted(session.folder.glob("*.ipynb")):
            if path.name.startswith(wanted):
                time_lesson(session, path.name)


if __name__ == "__main__":
    main()
