"""The patch around every pixel, stored so that NumPy can multiply it quickly.

Only this file knows that layout: (width, height, channels, rows). With the rows of the batch last,
arrays have long unbroken runs, which NumPy copies several times faster. What comes in and goes out
has the usual shape, (rows, height, width, channels).
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from course_lib.checks import Array


class Patches:
    """For each pixel of the pictures x, the k x k x channels values around it.

    Think of a table with a row for each pixel. Beyond the border are zeros.
    """

    def __init__(self, x: Array, k: int) -> None:
        rows, height, width, channels = x.shape
        padded = np.zeros((width + k - 1, height + k - 1, channels, rows), x.dtype)
        padded[k // 2 : k // 2 + width, k // 2 : k // 2 + height] = rows_last(x)
        # A strip is k pixels wide. Each patch is a stretch of one, so it needs no copy of its own.
        strips = np.stack([padded[left : left + width] for left in range(k)], axis=2)
        strips = strips.reshape(width, (height + k - 1) * k * channels, rows)
        self._values = sliding_window_view(strips, k * k * channels, axis=1)[:, :: k * channels].mT
        self._patch_shape = k, k, channels

    def times(self, W: Array) -> Array:
        """table @ W: for each pixel and filter, the sum over the patch of value * weight."""
        return rows_first(W.reshape(-1, W.shape[-1]).T @ self._values)

    def transposed_times(self, dy: Array) -> Array:
        """table.T @ dy: for each weight, the sum over all pixels of value * dy."""
        lines = zip(self._values, rows_last(dy), strict=True)
        total = sum((values @ line.mT).sum(axis=0) for values, line in lines)
        return np.reshape(total, (*self._patch_shape, -1))


def rows_last(x: Array) -> Array:
    return x.transpose(2, 1, 3, 0)


def rows_first(x: Array) -> Array:
    return x.transpose(3, 1, 0, 2)
