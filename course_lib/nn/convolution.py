"""Kernels for pictures, which have shape (rows, height, width, channels)."""

import math
from functools import reduce

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from course_lib.checks import Array, require_count
from course_lib.nn.kernel import Output, kernel


@kernel
def conv2d(x: Array, W: Array, b: Array, *, need_dx: bool = True) -> Output:
    """One small linear layer, applied to the k x k patch around every pixel.

    W has shape (k, k, channels in, channels out). Beyond the border are zeros.
    """
    require_shapes(x, W, b)
    k, _, inputs, outputs = W.shape
    around = patches(rows_last(x), k)
    y = W.reshape(-1, outputs).T @ around
    y += b[:, None]

    def backward(dy: Array) -> tuple[Array | None, Array, Array]:
        dy, dx = rows_last(dy), None
        if need_dx:  # a convolution too, with the filters turned half a circle
            turned = W[::-1, ::-1].swapaxes(2, 3).reshape(-1, inputs)
            dx = rows_first(turned.T @ patches(dy, k))
        dW = sum((around[line] @ dy[line].mT).sum(axis=0) for line in range(len(dy)))
        return dx, np.reshape(dW, W.shape), dy.sum(axis=(0, 1)).sum(axis=1)

    return rows_first(y), backward


def rows_last(x: Array) -> Array:
    """A view of shape (width, height, channels, rows): one matrix for each pixel.

    Stored in this order, arrays have long unbroken runs, which NumPy copies several times faster.
    """
    return x.transpose(2, 1, 3, 0)


def rows_first(x: Array) -> Array:
    return x.transpose(3, 1, 0, 2)


def patches(x: Array, k: int) -> Array:
    """Replace each pixel's channels with the k x k patch around it. The rows are last."""
    width, height, channels, rows = x.shape
    padded = np.zeros((width + k - 1, height + k - 1, channels, rows), x.dtype)
    padded[k // 2 : k // 2 + width, k // 2 : k // 2 + height] = x
    # A strip is k pixels wide. Each patch is a stretch of one, so it needs no copy of its own.
    strips = np.stack([padded[left : left + width] for left in range(k)], axis=2)
    strips = strips.reshape(width, (height + k - 1) * k * channels, rows)
    return sliding_window_view(strips, k * k * channels, axis=1)[:, :: k * channels].mT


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
