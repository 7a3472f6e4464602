"""The fully connected kernel."""

from course_lib.checks import Array
from course_lib.nn.columns import column_sum, row_shape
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
        dx = dy @ W.mT if need_dx else None  # .mT transposes each matrix of a stack
        return dx, x.mT @ dy, column_sum(dy)

    return y, backward


def require_shapes(x: Array, W: Array, b: Array) -> None:
    if not (x.ndim == W.ndim >= 2 and x.shape[-1] == W.shape[-2] and b.shape == row_shape(W)):
        raise ValueError(
            "linear needs x of shape (rows, inputs), W (inputs, outputs) and b (outputs,), "
            f"but got x {x.shape}, W {W.shape} and b {b.shape}"
            + "; for pictures, pass dataset.prepare(X)"
            * (x.ndim > W.ndim)
        )
