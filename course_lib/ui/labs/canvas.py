"""A figure that redraws only what changes."""

import io
from collections.abc import Callable
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from PIL import Image

from course_lib.checks import Array
from course_lib.ui import lettering, theme
from course_lib.ui.plots.raster import Raster

Update = Callable[[Any], str | None]


class Canvas:
    """Keeps the parts of a figure that stand still as pixels, and draws the rest on top.

    Whatever `update` touches counts as moving from then on. Changing an axis (its limits or
    labels) also works, but costs a full redraw: about ten times as long.
    """

    def __init__(self, picture: Callable[[Figure], Update], height: float) -> None:
        with mpl.rc_context(theme.STYLE):
            self.figure = Figure((theme.WIDTH, height), dpi=theme.dpi())
            self._agg = FigureCanvasAgg(self.figure)
            self._update = picture(self.figure)
        if not callable(self._update):
            raise TypeError("a lab's picture function must return its update function")
        self._background = None

    def draw(self, result: Any) -> str:
        """Bring the picture up to date with `result`, and return its caption."""
        # matplotlib marks a changed artist stale, and its figure too unless it is animated.
        for artist in [self.figure, *self._artists()]:
            artist.stale = False
        with np.errstate(all="ignore"):
            try:
                caption = self._update(result)
            finally:
                self._paint()
        return caption or ""

    def pixels(self) -> Array:
        """The picture as an array of shape (height, width, RGBA)."""
        if self._background is None:
            self._paint()
        return np.asarray(self._agg.buffer_rgba())

    def jpeg(self) -> bytes:
        pixels = self.pixels()
        image = Image.frombuffer("RGBX", pixels.shape[1::-1], pixels, "raw", "RGBX", 0, 1)  # type: ignore
        file = io.BytesIO()
        image.save(file, "JPEG", quality=88, subsampling=0)  # far quicker to encode than PNG
        return file.getvalue()

    def _paint(self) -> None:
        if self.figure.stale or self._background is None:
            self._paint_background()
        self._agg.restore_region(self._background)
        moving = [artist for artist in self._artists() if artist.get_animated()]
        lettering.proofread(moving)
        for artist in moving:
            self.figure.draw_artist(artist)

    def _paint_background(self) -> None:
        for ax in self.figure.axes:
            covered = False  # whatever lies above a moving image has to be redrawn with it
            for artist in contents(ax):
                on_top = artist.get_zorder() >= theme.ON_TOP
                if artist.stale or on_top or (covered and artist is not ax.title):
                    artist.set_animated(True)
                covered |= artist.get_animated() and isinstance(artist, Raster | AxesImage)
        with mpl.rc_context(theme.STYLE):
            lettering.proofread_figure(self.figure)
            self._agg.draw()
        self.figure.set_layout_engine("none")  # the panels keep their places from now on
        self._background = self._agg.copy_from_bbox(self.figure.bbox)

    def _artists(self) -> list[Artist]:
        return [artist for ax in self.figure.axes for artist in contents(ax)]


def contents(ax: Axes) -> list[Artist]:
    """What is plotted in `ax`, from back to front."""
    frame = {ax.patch, ax.get_legend(), *ax.spines.values()}
    plotted = [a for a in ax.get_children() if a not in frame and not isinstance(a, Axis | Axes)]
    return sorted(plotted, key=Artist.get_zorder)
