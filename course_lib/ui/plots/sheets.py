"""Rows of pixels as pictures, alone or in a grid."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from course_lib.checks import Array
from course_lib.ui.plots.raster import Raster


def viewable(pixels: Array, image_shape: Sequence[int]) -> Array:
    """One flattened picture, grey or in colour, stretched to the range from 0 to 1."""
    return ((pixels - pixels.min()) / (np.ptp(pixels) or 1)).reshape(image_shape)


def tiles(rows: Array, image_shape: Sequence[int], columns: int) -> Array:
    """Flattened pictures laid out in a grid, with a line of NaN between them."""
    height, width, *channels = image_shape
    grid_rows = math.ceil(len(rows) / columns)
    sheet = np.full((grid_rows * (height + 1) - 1, columns * (width + 1) - 1, *channels), np.nan)
    for index, row in enumerate(rows):
        top, left = index // columns * (height + 1), index % columns * (width + 1)
        sheet[top : top + height, left : left + width] = row.reshape(image_shape)
    return sheet


def tile_panel(ax: Axes, rows: int, columns: int, title: str, note: str) -> Raster:
    """Bare axes in the shape of a grid of `tiles`, with `note` underneath."""
    ax.set(title=title, xlabel=note, box_aspect=rows / columns)
    ax.set(xticks=[], yticks=[], frame_on=False)
    return Raster(ax)
