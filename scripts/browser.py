"""JupyterLab in a real browser, for the browser tests, the benchmarks and screenshots."""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import nbformat
from playwright.sync_api import Locator, Page, expect, sync_playwright

from scripts.build_notebooks import KERNEL

ROOT = Path(__file__).parent.parent
NOTEBOOK = "window.jupyterapp.shell.currentWidget"
PATIENCE = 120_000  # milliseconds


@dataclass
class Jupyter:
    """A server on a temporary copy of the lessons, and one browser page."""

    page: Page
    folder: Path
    url: str
    token: str

    def open(self, name: str) -> None:
        """Open a notebook with a new kernel, ending all others."""
        self.page.goto("about:blank")
        auth = {"Authorization": f"token {self.token}"}
        for session in self.page.request.get(f"{self.url}api/sessions", headers=auth).json():
            self.page.request.delete(f"{self.url}api/sessions/{session['id']}", headers=auth)
        self.page.goto(f"{self.url}lab/tree/{name}?reset&token={self.token}")
        self.page.wait_for_function(
            f"window.jupyterapp && {NOTEBOOK}?.sessionContext?.session?.kernel?.status === 'idle'",
            timeout=PATIENCE,
        )

    def open_cells(self, name: str, *cells: str) -> None:
        """Write a notebook of these code cells, open it and run it."""
        notebook = nbformat.v4.new_notebook(metadata={"kernelspec": KERNEL})
        notebook.cells = [nbformat.v4.new_code_cell(cell) for cell in cells]
        nbformat.write(notebook, self.folder / name)
        self.open(name)
        self.run_all()

    def command(self, name: str, **arguments: object) -> None:
        self.page.evaluate(
            "async ([name, args]) => { await window.jupyterapp.commands.execute(name, args) }",
            [name, arguments],
        )

    def run_all(self) -> None:
        self.command("notebook:run-all-cells")

    def run_cell(self, index: int) -> None:
        self.page.evaluate(f"{NOTEBOOK}.content.activeCellIndex = {index}")
        self.command("notebook:run-cell")

    def save(self) -> None:
        self.page.evaluate(f"{NOTEBOOK}.context.save()")

    def lab(self, title: str) -> Locator:
        """The first live lab with this title, scrolled into view."""
        lab = self.page.locator(".lab-live", has_text=title).first
        lab.evaluate("lab => lab.scrollIntoView({block: 'center'})")
        return lab


def handle(lab: Locator, label: str) -> Locator:
    return lab.locator(".widget-slider", has_text=label).first.locator(".noUi-handle")


def slide(lab: Locator, label: str, text: str) -> None:
    """Drag a slider with the mouse, from its left end until it reads `text`."""
    slider, mouse = lab.locator(".widget-slider", has_text=label).first, lab.page.mouse
    handle(lab, label).hover()
    track = slider.locator(".noUi-base").bounding_box()
    assert track
    mouse.down()
    for offset in range(-4, int(track["width"]) + 6, 2):
        mouse.move(track["x"] + offset, track["y"])
        if slider.locator(".widget-readout").inner_text() == text:
            break
    mouse.up()
    expect(slider.locator(".widget-readout")).to_have_text(text)


@contextmanager
def jupyter(width: int = 1280, height: int = 900, scale: float = 1) -> Iterator[Jupyter]:
    """Start JupyterLab as `make lab` does, and the Chromium on the PATH (or $CHROMIUM)."""
    chromium = os.environ.get("CHROMIUM") or shutil.which("chromium")
    if not chromium:
        raise FileNotFoundError("install Chromium, or set CHROMIUM to the browser's path")
    with tempfile.TemporaryDirectory() as temporary, sync_playwright() as playwright:
        home = Path(temporary)
        private = {
            f"JUPYTER_{kind}_DIR": str(home / kind) for kind in ("CONFIG", "DATA", "RUNTIME")
        }
        command = [sys.executable, "-m", "course_lib.cli", "start", home / "work"]
        with (home / "log").open("wb") as log:
            server = subprocess.Popen(
                [*command, f"--port={free_port()}", "--no-browser", "--expose-app-in-browser"],
                env=os.environ | private,
                stdout=log,
                stderr=log,
            )
        try:
            address = wait_for_address(server, home)
            browser = playwright.chromium.launch(executable_path=chromium)
            page = browser.new_page(
                viewport={"width": width, "height": height}, device_scale_factor=scale
            )
            page.on("dialog", lambda dialog: dialog.accept())
            yield Jupyter(page, home / "work", address["url"], address["token"])
            browser.close()
        finally:
            server.terminate()
            server.wait()


def free_port() -> int:
    """Two servers that start together would both find Jupyter's usual port free."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_for_address(server: subprocess.Popen, home: Path) -> dict[str, str]:
    for _ in range(PATIENCE // 100):
        log = (home / "log").read_text(encoding="utf-8")
        if "is running at" in log:
            (file,) = (home / "RUNTIME").glob("jpserver-*.json")
            return json.loads(file.read_text(encoding="utf-8"))
        if server.poll() is not None:
            break
        time.sleep(0.1)
    raise RuntimeError(f"JupyterLab did not start:\n{log}")
