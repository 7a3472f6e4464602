"""The fully connected kernel."""

import numpy as np

from course_lib.checks import Array
from course_lib.nn.kernel import Output, kernel


@kernel
def linear(x: Array, W: Array, b: Array, *, need_dx: bool = True) -> Output:
    """y = x @ W + b, with one example in each row of x.

    A network's first layer sets `need_dx=False`: nothing uses the gradient of the data.
    """
    require_shapes(x, W, b)
    y = x @ W
    y += b

    def backward(dy: Array) -> tuple[Array | None, Array, Array]:
        dx = dy @ W.T if need_dx else None
        dW = x.T @ dy
        db = np.ones(len(dy), dy.dtype) @ dy  # the sum over rows, faster than dy.sum(axis=0)
        return dx, dW, db

    return y, backward


def require_shapes(x: Array, W: Array, b: Array) -> None:
    if x.ndim != 2 or W.shape != (x.shape[1], b.size) or b.ndim != 1:
        raise ValueError(
            "linear needs x of shape (rows, inputs), W (inputs, outputs) and b (outputs,), "
            f"but got x {x.shape}, W {W.shape} and b {b.shape}"
        )
