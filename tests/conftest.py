from pathlib import Path
from types import SimpleNamespace

import matplotlib
import numpy as np
import pytest

from course_lib import data
from course_lib.training import blas_threads

matplotlib.use("agg")


@pytest.fixture(scope="session")
def reference():
    """reference("relu").y and so on, as written by scripts/write_reference.py."""
    with np.load(Path(__file__).parent / "reference.npz") as archive:
        arrays = dict(archive)

    def group(name):
        found = {k.split("/")[1]: v.copy() for k, v in arrays.items() if k.startswith(f"{name}/")}
        assert found, f"no reference values for {name}"
        return SimpleNamespace(**found)

    return group


@pytest.fixture(scope="session")
def fashion14():
    return data.fashion_mnist(14)


@pytest.fixture(scope="session")
def fashion28():
    return data.fashion_mnist(28)


@pytest.fixture(scope="module", params=[0, 1, 2])
def seed(request):
    """Every claim about a random experiment has to hold on these three seeds."""
    return request.param


@pytest.fixture(scope="session", autouse=True)
def one_blas_thread():
    with blas_threads(1):
        yield
