"""Kernels for pictures, which have shape (rows, height, width, channels)."""

import math
from functools import reduce

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from course_lib.checks import Array, require_count
from course_lib.nn.dense import linear
from course_lib.nn.kernel import Output, kernel


@kernel
def conv2d(x: Array, W: Array, b: Array, *, need_dx: bool = True) -> Output:
    """One small linear layer, applied to the k x k patch around every pixel.

    W has shape (k, k, channels in, channels out). Beyond the border are zeros.
    """
    require_shapes(x, W, b)
    k, _, inputs, outputs = W.shape
    filters = W.reshape(-1, outputs)
    y, patch_backward = linear(patches(x, k), filters, b, need_dx=False)

    def backward(dy: Array) -> tuple[Array | None, Array, Array]:
        _, dW, db = patch_backward(dy.reshape(-1, outputs))
        dx = None
        if need_dx:  # a convolution too, with the filters turned half a circle
            turned = W[::-1, ::-1].swapaxes(2, 3).reshape(-1, inputs)
            dx = (patches(dy, k) @ turned).reshape(x.shape)
        return dx, dW.reshape(W.shape), db

    return y.reshape(*x.shape[:3], outputs), backward


def patches(x: Array, k: int) -> Array:
    """One row for each pixel, holding the k x k patch around it."""
    rows, height, width, channels = x.shape
    padded = np.zeros((rows, height + k - 1, width + k - 1, channels), x.dtype)
    padded[:, k // 2 : k // 2 + height, k // 2 : k // 2 + width] = x
    windows = sliding_window_view(padded, (k, k), axis=(1, 2))  # type: ignore[call-overload]
    return np.moveaxis(windows, 3, -1).reshape(-1, k * k * channels)


@kernel
def max_pool(x: Array, *, size: int = 2) -> Output:
    """The largest value in each size x size block. A leftover edge is dropped."""
    places = places_in_block(x, size)
    y = reduce(np.maximum, (x[place] for place in places))

    def backward(dy: Array) -> Array:
        dx = np.zeros(x.shape, dy.dtype)
        for place in places:
            dx[place] = share = dy * (x[place] == y)
            dy = dy - share  # in a tie, the first takes it all
        return dx

    return y, backward


def reshape(x: Array, *, shape: tuple[int, ...]) -> Output:
    """Give each example this shape: rows become pictures, and pictures rows."""
    if math.prod(x.shape[1:]) != math.prod(shape):
        raise ValueError(f"expected examples of shape {shape}, flat or not, but got {x.shape[1:]}")
    return x.reshape(len(x), *shape), lambda dy: None if dy is None else dy.reshape(x.shape)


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
