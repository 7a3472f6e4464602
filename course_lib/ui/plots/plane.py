"""Pictures of a plane: arrows, and what a network makes of two inputs."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.lines import Line2D

from course_lib.checks import Array
from course_lib.data import Split
from course_lib.nn import Network
from course_lib.ui import theme
from course_lib.ui.plots.raster import Raster


class Arrow:
    """An arrow drawn as one line, which is quick to move. Its axes should have equal scales."""

    def __init__(self, ax: Axes, color: str, lw: float = 2.2, **style: Any) -> None:
        self._ax = ax
        (self._line,) = ax.plot([], [], color=color, lw=lw, zorder=4, **style)

    def set(self, tail: Array, head: Array) -> None:
        back = complex(*(tail - head))  # as a complex number, turning is multiplying
        barb = back * min(0.5, 0.025 * np.ptp(self._ax.get_xlim()) / max(abs(back), 1e-12))
        points = complex(*head) + np.array([back, 0, barb * np.exp(0.45j), 0, barb / np.exp(0.45j)])
        self._line.set_data(points.real, points.imag)


class DecisionMap:
    """2-D points, over the class that a network gives to each part of the plane."""

    def __init__(
        self,
        ax: Axes,
        points: Split | None = None,
        reach: float = 2.3,
        cells: int = 56,
        dot_size: float = 2.8,
    ) -> None:
        centres = reach * ((2 * np.arange(cells) + 1) / cells - 1)
        self._grid = np.stack(np.meshgrid(centres, centres[::-1]), axis=-1).astype(np.float32)
        self._raster = Raster(ax, smooth=True)
        self._ax, self._dot_size = ax, dot_size
        self._dots: dict[int, Line2D] = {}
        if points is not None:
            self.set_points(points)
        ax.set(xlim=(-reach, reach), ylim=(-reach, reach), aspect="equal")
        ax.set(xlabel="input 1", ylabel="input 2", xticks=[-2, 0, 2], yticks=[-2, 0, 2])

    @property
    def inputs(self) -> Array:
        """The points of the plane that the map colours, one to a row."""
        return self._grid.reshape(-1, 2)

    def set(self, net: Network) -> None:
        self.set_probabilities(net.predict_proba(self.inputs))

    def set_points(self, points: Split) -> None:
        """Show these points in place of the present ones."""
        for label in sorted(set(points.y.tolist()) - self._dots.keys()):
            color, marker = class_style(label)
            (dots,) = self._ax.plot([], [], marker, color=color, ms=self._dot_size, mew=0)
            self._dots[label] = dots
        for label, dots in self._dots.items():
            dots.set_data(*points.X[points.y == label].T)

    def set_probabilities(self, probabilities: Array) -> None:
        """Colour the plane by class probabilities, one row for each of `inputs`."""
        colors = np.array([to_rgb(class_style(i)[0]) for i in range(probabilities.shape[1])])
        blend = (probabilities @ colors).reshape(*self._grid.shape[:2], 3)
        self._raster.set_colors(0.68 + 0.32 * blend)


def class_style(label: int) -> tuple[str, str]:
    """A class's colour and marker."""
    return theme.COLORS[label % len(theme.COLORS)], "os^Dv"[label % 5]
