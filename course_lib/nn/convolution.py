"""Kernels for pictures, which have shape (rows, height, width, channels)."""

import math
from functools import reduce

import numpy as np

from course_lib.checks import Array, require_count
from course_lib.nn.kernel import Output, kernel
from course_lib.nn.patches import Patches


@kernel
def conv2d(x: Array, W: Array, b: Array, *, need_dx: bool = True) -> Output:
    """One small linear layer, applied to the k x k patch around every pixel.

    W has shape (k, k, channels in, channels out). Beyond the border are zeros.
    """
    require_shapes(x, W, b)
    k = len(W)
    patches = Patches(x, k)
    y = patches.times(W)
    y += b

    def backward(dy: Array) -> tuple[Array | None, Array, Array]:
        # dx is a convolution too: of dy, with the filters turned half a circle.
        turned = W[::-1, ::-1].swapaxes(2, 3)
        dx = Patches(dy, k).times(turned) if need_dx else None
        return dx, patches.transposed_times(dy), dy.sum(axis=(1, 2)).sum(axis=0)

    return y, backward


@kernel
def max_pool(x: Array, *, size: int = 2) -> Output:
    """The largest value in each size x size block. A leftover edge is dropped."""
    places = places_in_block(x, size)
    y = reduce(np.maximum, (x[place] for place in places))

    def backward(dy: Array) -> Array:
        dx = np.zeros_like(x, dy.dtype)
        for place in places:
            dx[place] = share = dy * (x[place] == y)
            dy = dy - share  # in a tie, the first takes it all
        return dx

    return y, backward


def reshape(x: Array, *, shape: tuple[int, ...]) -> Output:
    """Give each example this shape: rows become pictures, and pictures rows."""
    if math.prod(x.shape[1:]) != math.prod(shape):
        raise ValueError(f"expected examples of shape {shape}, flat or not, but got {x.shape[1:]}")
    given, wanted = ([n for n in sizes if n > 1] for sizes in (x.shape[1:], shape))
    if len(given) > 1 and len(wanted) > 1 and given != wanted:  # the pixels would be jumbled
        raise ValueError(
            f"expected pictures of shape {shape}, with the channels last, but got {x.shape[1:]}; "
            "pass dataset.prepare(X), which lays pictures out as the training split has them"
        )

    def backward(dy: Array | None) -> Array | None:
        if dy is None:
            return None
        dx = np.empty_like(x)  # stored in the same order as x, which keeps the layers below quick
        dx[:] = dy.reshape(x.shape)
        return dx

    return x.reshape(len(x), *shape), backward


def places_in_block(x: Array, size: int) -> list[tuple[slice, ...]]:
    """For each place within a block, the index that picks it from every block."""
    require_count("size", size)
    if x.ndim != 4 or min(x.shape[1:3]) < size:
        raise ValueError(
            f"max_pool needs shape (rows, height, width, channels), at least {size} pixels "
            f"each way, but got {x.shape}"
        )
    height, width = (length - length % size for length in x.shape[1:3])
    return [np.s_[:, i:height:size, j:width:size] for i in range(size) for j in range(size)]


def require_shapes(x: Array, W: Array, b: Array) -> None:
    k = W.shape[0] if W.ndim else 0
    if x.ndim != 4 or k % 2 == 0 or b.ndim != 1 or W.shape != (k, k, x.shape[3], b.size):
        raise ValueError(
            "conv2d needs x of shape (rows, height, width, in), W (k, k, in, out) with an odd k, "
            f"and b (out,), but got x {x.shape}, W {W.shape} and b {b.shape}"
        )
