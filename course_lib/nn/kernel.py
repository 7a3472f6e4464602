"""What a kernel is: a function that returns its output and its own backward function."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from course_lib.checks import Array, as_float

# backward(dy) gives dx or, where the kernel has parameters, (dx, one gradient per parameter).
Backward = Callable[[Array], Any]
Output = tuple[Array, Backward]
Kernel = Callable[..., Output]


def kernel(formula: Kernel) -> Kernel:
    """Add the input checks that all kernels share, so that each can read like its formula."""

    @wraps(formula)
    def forward(*arrays: Array, **settings: Any) -> Output:
        y, backward = formula(*map(as_float, arrays), **settings)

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
