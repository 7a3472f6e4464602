import pytest

pytest.importorskip("psutil")

from course_lib.classroom.kernel import Kernel  # noqa: E402

ONE_THREAD = """import numpy, threadpoolctl
assert all(pool["num_threads"] == 1 for pool in threadpoolctl.threadpool_info())"""


def test_marking_uses_one_blas_thread_whichever_cells_it_runs(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "2")
    kernel = Kernel("python3", str(tmp_path), seconds=60)
    try:
        assert kernel.run(ONE_THREAD) == []
    finally:
        kernel.clear()
