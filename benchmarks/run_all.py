"""Run All in a fresh kernel, for each lesson: the time taken and the kernel's peak memory."""

import time
from pathlib import Path

import nbformat
from nbclient import NotebookClient

from scripts.build_notebooks import SOURCES, read_source

PEAK_KB = "print(next(line.split()[1] for line in open('/proc/self/status') if 'VmHWM' in line))"


def run_lesson(source: Path) -> tuple[float, float]:
    """Seconds and megabytes. Reading the peak memory needs Linux."""
    notebook = read_source(source)
    notebook.cells.append(nbformat.v4.new_code_cell(PEAK_KB))
    start = time.perf_counter()
    NotebookClient(notebook, startup_timeout=300).execute()
    return time.perf_counter() - start, int(notebook.cells[-1].outputs[0].text) / 1000


def main() -> None:
    print("| Lesson | Run All, with kernel start (s) | Peak memory (MB) |\n|---|---|---|")
    for source in SOURCES:
        seconds, megabytes = run_lesson(source)
        print(f"| {source.stem} | {seconds:.1f} | {megabytes:.0f} |", flush=True)


if __name__ == "__main__":
    main()
