"""Activations with any backward function, so that an exercise can list its mistakes briefly."""

from collections.abc import Callable

from course_lib import nn
from course_lib.checks import Array
from course_lib.nn.kernel import Kernel


def kernel_of(
    output: Callable[[Array], Array], gradient: Callable[[Array, Array], Array]
) -> Kernel:
    """A kernel from `output(x)` and `gradient(x, dy)`."""
    return lambda x: (output(x), lambda dy: gradient(x, dy))


def silu_with(gradient: Callable[[Array, Array, Array], Array]) -> Kernel:
    """SiLU (also called swish), with `gradient(x, sigmoid of x, dy)` as its backward."""
    return kernel_of(
        lambda x: x * nn.sigmoid(x)[0], lambda x, dy: gradient(x, nn.sigmoid(x)[0], dy)
    )
