import nbformat
from nbclient import NotebookClient

SETUP = """
import gc, threadpoolctl
from course_lib import ui
from course_lib.lessons.optimizers import labs

def threads():
    return {pool["num_threads"] for pool in threadpoolctl.threadpool_info()}

threadpoolctl.threadpool_limits(2)
ui.use_theme()
assert threads() <= {1}
threadpoolctl.threadpool_limits(2)
kept = labs.step_lab()
"""
REPORT = """
assert threads() <= {1}
assert sum(isinstance(thing, ui.Lab) for thing in gc.get_objects()) <= 5  # _, __ and ___ hold three
assert [len(panels) for panels in ui.labs.shelf.SHELF.panels.values()] == [1, 1]
assert 42 in Out.values()
"""


def test_running_a_cell_again_frees_only_its_old_labs_and_blas_has_one_thread():
    codes = [SETUP, "42", "kept", "kept", *["labs.step_lab()"] * 8, REPORT]
    cells = [nbformat.v4.new_code_cell(code) for code in codes]
    NotebookClient(nbformat.v4.new_notebook(cells=cells)).execute()
