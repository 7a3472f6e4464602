"""An image that fills its axes, and draws several times faster than `imshow`."""

from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import Colormap
from PIL import Image

from course_lib.checks import Array


class Raster(Artist):
    """Row 0 is at the top. With `smooth=True` cells blend into one another."""

    zorder = 0

    def __init__(self, ax: Axes, smooth: bool = False) -> None:
        super().__init__()
        self._ax = ax
        self._filter = Image.Resampling.BILINEAR if smooth else Image.Resampling.NEAREST
        self.set_colors(np.ones((1, 1, 3)))
        ax.add_artist(self)

    def set_colors(self, rgb: Array) -> None:
        """Show an array of shape (rows, columns, 3), with values from 0 to 1."""
        levels = np.nan_to_num(rgb, nan=1.0).clip(0, 1) * 255
        self._image = Image.fromarray(levels.round().astype(np.uint8))
        self.stale = True

    def set_values(self, values: Array, cmap: str | Colormap, low: float, high: float) -> None:
        """Show a matrix through a colour map that runs from `low` to `high`. NaN is white.

        Values with a third axis are a colour picture already, and need no map.
        """
        shares = (values - low) / (high - low)
        if values.ndim == 3:
            return self.set_colors(shares)
        rgba = mpl.colormaps.get_cmap(cmap)(shares)
        self.set_colors(np.where(np.isnan(values)[..., None], 1.0, rgba[..., :3]))

    def draw(self, renderer: Any) -> None:
        if not self.get_visible():
            return
        left, bottom, right, top = (round(edge) for edge in self._ax.bbox.extents)
        upright = self._image.transpose(Image.Transpose.FLIP_TOP_BOTTOM)  # Agg draws bottom up
        scaled = upright.resize((right - left, top - bottom), self._filter).convert("RGBA")
        renderer.draw_image(renderer.new_gc(), left, bottom, np.array(scaled))
