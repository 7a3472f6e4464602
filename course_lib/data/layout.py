"""How pictures become flat rows, in which the colour channels come last."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from course_lib.checks import Array, require_finite
from course_lib.data.cells import cells_of, is_numeric, storage_type, stored_as

MOST_CHANNELS = 4


@dataclass(frozen=True)
class Pictures:
    """Reads pictures like those that it has seen, whose largest value was `brightest`."""

    shape: tuple[int, ...]
    dtype: np.dtype
    brightest: float
    channels_first: bool = False

    @classmethod
    def like(cls, stack: Array) -> Pictures:
        if stack.ndim > 4:
            raise ValueError(
                f"X must be a table or a stack of pictures, not of shape {stack.shape}"
            )
        stack, shape = pixels_of(stack), stack.shape[1:]
        first = len(shape) == 3 and shape[0] <= MOST_CHANNELS < shape[2]  # as PyTorch has them
        if first:
            shape = (*shape[1:], shape[0])
        if shape[2:] == (1,):
            shape, first = shape[:2], False
        return cls(shape, storage_type(stack), float(stack.max()), first)

    def __call__(self, X: Any) -> Array:
        """One flat row for each picture. X is a picture or several, channels first or last."""
        stack = self._channels_last(pixels_of(X))
        self._require_same_scale(stack)
        return stored_as(stack.reshape(len(stack), math.prod(self.shape)), self.dtype)

    def _channels_last(self, pixels: Array) -> Array:
        height, width, depth = (*self.shape, 1, 1)[:3]
        first, last = (depth, height, width), (height, width, depth)
        if pixels.ndim in (3, 4):
            if pixels.shape[-3:] == first and (first != last or self.channels_first):
                return np.moveaxis(pixels.reshape(-1, *first), 1, 3)
            if pixels.shape[-3:] == last:
                return pixels.reshape(-1, *last)
        if pixels.ndim in (2, 3) and (*pixels.shape[-2:], 1) == last:
            return pixels.reshape(-1, *last)
        if pixels.ndim in (1, 2) and pixels.shape[-1] == math.prod(last):
            if self.channels_first:
                raise ValueError(
                    "flat rows do not show whether their channels come first or last, so pass "
                    f"the pictures unflattened. Yours had shape {first}, and the data set's own "
                    f"rows are restored by X.reshape(-1, {height}, {width}, {depth})"
                )
            return pixels.reshape(-1, *last)
        mode = {1: "L", 2: "LA", 3: "RGB", 4: "RGBA"}.get(depth)
        pillow = f"picture = picture.convert({mode!r}).resize(({width}, {height}))"
        raise ValueError(
            f"the data set's pictures have shape {self.shape}, but this has shape {pixels.shape}"
            + (f". With Pillow, use `{pillow}`" if mode else "")
        )

    def _require_same_scale(self, stack: Array) -> None:
        """Pixels run to 1 in some libraries and to 255 in others."""
        darkest, brightest = float(stack.min(initial=0)), float(stack.max(initial=0))
        if self.dtype == np.uint8 and darkest < 0:
            advice = "they have been preprocessed already"
        elif self.brightest > 100 and 0 < brightest <= 1 and stack.dtype != np.uint8:
            advice = "if they run from 0 to 1, use `new_rows = np.asarray(new_rows) * 255`"
        elif 0 < 20 * self.brightest < brightest and self.brightest < 10:
            advice = "scale them as those were, perhaps by `new_rows = np.asarray(new_rows) / 255`"
        else:
            return
        raise ValueError(
            f"the data set was made from pixels of up to {self.brightest:g}, "
            f"but the new rows run from {darkest:.3g} to {brightest:.3g}: {advice}"
        )


def pixels_of(X: Any) -> Array:
    pixels = cells_of(X)
    if not is_numeric(pixels):
        pixels = pixels.astype(float)
    if pixels.dtype.kind == "f":
        require_finite("X", pixels)
    return pixels
