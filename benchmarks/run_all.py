"""Run All in a fresh kernel, for each lesson: the time taken and the kernel's peak memory."""

import time

import nbformat
from nbclient import NotebookClient

from scripts.build_notebooks import SOURCES, read_source

PEAK_KB = "print(next(line.split()[1] for line in open('/proc/self/status') if 'VmHWM' in line))"


def main() -> None:
    print("| Lesson | Run All, with kernel start (s) | Peak memory (MB) |\n|---|---|---|")
    for source in SOURCES:
        notebook = read_source(source)
        notebook.cells.append(nbformat.v4.new_code_cell(PEAK_KB))  # Linux only
        start = time.perf_counter()
        NotebookClient(notebook).execute()
        seconds = time.perf_counter() - start
        megabytes = int(notebook.cells[-1].outputs[0].text) / 1000
        print(f"| {source.stem} | {seconds:.1f} | {megabytes:.0f} |", flush=True)


if __name__ == "__main__":
    main()
