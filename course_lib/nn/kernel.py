"""What a kernel is: a function that returns its output and its own backward function."""

from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any

import numpy as np

from course_lib.checks import Array, as_float

# backward(dy) gives dx or, where the kernel has parameters, (dx, one gradient per parameter).
Backward = Callable[[Array], Any]
Output = tuple[Array, Backward]
Kernel = Callable[..., Output]


def kernel(formula: Kernel) -> Kernel:
    """Add the input checks that all kernels share, so that each can read like its formula."""

    @wraps(formula)
    def forward(*arrays: Array, **settings: Any) -> Output:
        for name, value in settings.items():
            if isinstance(value, np.floating):  # a NumPy float64 would turn float32 into float64
                settings[name] = float(value)
        y, backward = formula(*as_floats(arrays), **settings)

        def checked_backward(dy: Array) -> Any:
            dy = as_float(dy)
            if dy.shape != y.shape:
                raise ValueError(
                    f"{formula.__name__}: dy must have the output's shape {y.shape}, "
                    f"but it has shape {dy.shape}"
                )
            return backward(dy)

        return y, checked_backward

    return forward


def as_floats(arrays: Sequence[Array]) -> Sequence[Array]:
    """Whole numbers take the precision of the floats among `arrays`, or else float64."""
    for array in arrays:
        if type(array) is not np.ndarray or array.dtype.kind != "f":
            break
    else:
        return arrays
    given = [np.asarray(array) for array in arrays]
    dtype = np.result_type(*[a.dtype for a in given if a.dtype.kind == "f"] or [np.dtype(float)])
    return [
        array.astype(dtype) if array.dtype.kind in "biu" else as_float(array) for array in given
    ]
