"""How many cores a notebook takes."""

from IPython.core.getipython import get_ipython

from course_lib.training import blas_threads


def share_the_cores() -> None:
    """Keep a notebook to one BLAS thread from now on, so that a class's kernels do not fight."""
    if get_ipython():
        blas_threads(1)
