"""A class on one server: many kernels at once, memory over a long sitting, and a slow link."""

import asyncio
import os
import statistics
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice
from urllib.parse import urlsplit

import nbformat
from nbclient import NotebookClient

from benchmarks.run_all import run_lesson
from benchmarks.slider_to_pixels import moves
from scripts.browser import jupyter
from scripts.build_notebooks import SOURCES

KERNELS = 20
BITS_PER_SECOND = 10e6

SETUP = """
from course_lib import data
from course_lib.lessons.babysitting import labs
from course_lib.ui.labs.shelf import SHELF
dataset = data.fashion_mnist(14)
"""
SHOW_LAB = "labs.dashboard_lab(dataset, should_stop=lambda losses: len(losses) > 50)"
MOVE_SLIDER = """
((panel,),) = SHELF.panels.values()
for move in range(1000):
    panel.inputs["lr"].index = 20 + move % 20
"""
RESIDENT_KB = "print(next(l.split()[1] for l in open('/proc/self/status') if 'VmRSS' in l))"


def many_kernels() -> None:
    lessons = list(islice(cycle(SOURCES), KERNELS))
    alone = {source: run_lesson(source)[0] for source in SOURCES}
    ideal = sum(alone[source] for source in lessons) / len(os.sched_getaffinity(0))
    start = time.perf_counter()
    with ThreadPoolExecutor(KERNELS) as pool:
        megabytes = [peak for _, peak in pool.map(run_lesson, lessons)]
    seconds = time.perf_counter() - start
    print(
        f"{KERNELS} kernels at once: {seconds:.0f} s, {seconds / ideal:.2f}x the time of one after "
        f"another divided by the cores. Largest: {max(megabytes):.0f} MB."
    )


def long_sitting() -> None:
    reruns = [SHOW_LAB] * 50
    stages = [[SETUP, *reruns[:10]], [MOVE_SLIDER], [MOVE_SLIDER], reruns, reruns]
    cells = [nbformat.v4.new_code_cell(code) for stage in stages for code in [*stage, RESIDENT_KB]]
    notebook = nbformat.v4.new_notebook(cells=cells)
    NotebookClient(notebook, store_widget_state=False).execute()
    sizes = [int(cell.outputs[0].text) // 1000 for cell in cells if cell.source == RESIDENT_KB]
    print("MB at first, after 1,000 and 2,000 moves, then after 50 and 100 re-runs:", sizes)


def throttled(port: int) -> int:
    """Start a loopback relay to `port` that passes BITS_PER_SECOND each way; return its port."""

    async def relay(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        while chunk := await reader.read(16_384):
            await asyncio.sleep(8 * len(chunk) / BITS_PER_SECOND)
            writer.write(chunk)
        writer.close()

    async def connect(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        far_reader, far_writer = await asyncio.open_connection("127.0.0.1", port)
        both = relay(reader, far_writer), relay(far_reader, writer)
        await asyncio.gather(*both, return_exceptions=True)

    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    starting = asyncio.run_coroutine_threadsafe(asyncio.start_server(connect, "127.0.0.1"), loop)
    return starting.result().sockets[0].getsockname()[1]


def slow_link() -> None:
    os.environ["COURSE_LIB_DENSITY"] = "1"
    with jupyter() as session:
        session.url = f"http://127.0.0.1:{throttled(urlsplit(session.url).port)}/"
        session.open_cells("slow.ipynb", SETUP, "labs.gap_lab(data.fashion_mnist())")
        lab = session.lab("Mind the gap")
        times = moves(lab, 2, most=12)
    print(f"At 10 Mbit/s: median {statistics.median(times):.0f} ms, worst {max(times):.0f} ms.")


if __name__ == "__main__":
    many_kernels()
    long_sitting()
    slow_link()
