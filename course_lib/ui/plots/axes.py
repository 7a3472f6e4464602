"""Ticks, guides and legends."""

import math
from collections.abc import Sequence
from itertools import count
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, PercentFormatter

from course_lib.ui import lettering, theme


def guide(ax: Axes, level: float, label: str = "") -> None:
    """A dotted horizontal line to judge curves against, labelled at its right end."""
    ax.axhline(level, color=theme.GREY, ls=":", lw=1, zorder=1)
    place = ax.get_yaxis_transform()
    ax.text(1, level, label, transform=place, ha="right", va="bottom", color=theme.GREY, size=9)


def log_ticks(ax: Axes, axis: str, ticks: Sequence[float]) -> None:
    """Label a log axis ("x" or "y") with plain numbers, such as 0.3, 1 and 3."""
    target = ax.xaxis if axis == "x" else ax.yaxis
    target.set_ticks(ticks, [f"{tick:g}".replace("e-0", "e-") for tick in ticks])
    target.set_minor_formatter(NullFormatter())


def percent_ticks(ax: Axes, axis: str) -> None:
    """Label an axis ("x" or "y") of shares with whole percentages."""
    (ax.xaxis if axis == "x" else ax.yaxis).set_major_formatter(PercentFormatter(1, decimals=0))


def share_axis(ax: Axes, top: float = 1.0, **settings: Any) -> None:
    """A y axis in percent, for accuracies and errors. `settings` go to `ax.set`."""
    ax.set(ylim=(0, top), **settings)
    percent_ticks(ax, "y")


def legend_below(figure: Figure, columns: int = 8) -> None:
    """One legend for all panels, under them and so clear of the data. It wraps to fit."""
    entries: dict[str, Any] = {}
    for ax in figure.axes:
        handles, labels = ax.get_legend_handles_labels()
        entries.update(zip(labels, handles, strict=True))
    below: Any = "outside lower center"
    for rows in count(1):
        across = min(columns, math.ceil(len(entries) / rows)) or 1
        legend = figure.legend(entries.values(), entries, loc=below, ncols=across)
        lettering.proofread(legend.get_texts())
        if across == 1 or legend.get_window_extent().width <= figure.bbox.width:
            break
        legend.remove()
    for handle in legend.legend_handles:
        if handle is not None:
            handle.set_animated(False)
