import nbformat
from nbclient import NotebookClient

SETUP = """
import gc, threadpoolctl
from course_lib import ui
from course_lib.lessons.optimizers import labs
"""
REPORT = """
assert sum(isinstance(thing, ui.Lab) for thing in gc.get_objects()) <= 4  # _, __ and ___ hold three
assert all(pool["num_threads"] == 1 for pool in threadpoolctl.threadpool_info())
"""


def test_running_a_cell_again_frees_its_old_labs_and_blas_has_one_thread():
    cells = [nbformat.v4.new_code_cell(code) for code in [SETUP, *["labs.step_lab()"] * 8, REPORT]]
    NotebookClient(nbformat.v4.new_notebook(cells=cells)).execute()
