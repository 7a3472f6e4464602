"""Drawing a loss of two parameters."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from course_lib.analysis.landscapes import Landscape
from course_lib.checks import Array
from course_lib.ui import theme


def draw_landscape(ax: Axes, landscape: Landscape) -> None:
    """Contours of the loss (lighter is lower), with its start and minima."""
    x1, x2 = np.meshgrid(np.linspace(*landscape.xlim, 160), np.linspace(*landscape.ylim, 160))
    heights = landscape.loss(x1, x2)
    levels = np.unique(np.quantile(heights, np.linspace(0, 1, 13) ** 1.8))
    shades = theme.TERRAIN(np.linspace(0, 1, len(levels) - 1))
    ax.contourf(x1, x2, heights, levels, colors=shades)
    ax.contour(x1, x2, heights, levels[1:-1], colors="#9aa3ad", linewidths=0.4)
    mark_start_and_minima(ax, landscape)


def mark_start_and_minima(ax: Axes, landscape: Landscape) -> None:
    """Frame the landscape, with a dot at the start and a star at each minimum."""
    ax.plot(*landscape.start, "o", color=theme.BLACK, ms=6, zorder=theme.ON_TOP)
    # The star is hollow, so that a path that has settled inside it still shows.
    star: dict[str, Any] = {"ms": 17, "mfc": "none", "mec": theme.BLACK, "mew": 0.9}
    ax.plot(*np.transpose(landscape.minima), "*", zorder=theme.ON_TOP, **star)
    ax.set(xlim=landscape.xlim, ylim=landscape.ylim, xlabel="$x_1$", ylabel="$x_2$")


def ellipses(bowl: Array, widths: ArrayLike) -> Array:
    """The x and y of the contours of x @ bowl @ x, as one line broken by NaN.

    Each contour reaches one of `widths` from the centre, along the steepest direction.
    """
    curvatures, axes = np.linalg.eigh(bowl)
    angles = np.append(np.linspace(0, 2 * np.pi, 60), np.nan)
    radii = np.sqrt(curvatures[1] / np.maximum(curvatures, 1e-9))
    return np.kron(widths, (axes * radii) @ np.array([np.cos(angles), np.sin(angles)]))


def leaves_map(landscape: Landscape, points: Array) -> bool:
    """Whether any of these points, one to a row, lies outside the landscape's frame."""
    low, high = np.transpose([landscape.xlim, landscape.ylim])
    return bool(np.any((points < low) | (points > high)))
