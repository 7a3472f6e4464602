"""The course's colours and figure style."""

import os
from collections.abc import Sequence
from itertools import cycle
from typing import Any

import matplotlib as mpl
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.rcsetup import cycler

from course_lib.markup import GREEN, ORANGE, RED
from course_lib.ui.threads import share_the_cores

# Okabe and Ito's palette, whose colours stay distinct to colour-blind readers.
BLUE, PINK, SKY, GREY, BLACK = "#0072B2", "#CC79A7", "#56B4E9", "#777777", "#111111"
PALETTE = (BLUE, ORANGE, GREEN, RED, PINK, SKY, GREY, BLACK)
# Four of Paul Tol's, for pictures that need more than eight.
EXTRA = INDIGO, OLIVE, WINE, TEAL = "#332288", "#999933", "#882255", "#44AA99"
COLORS = (*PALETTE, *EXTRA)

TRAIN, VAL = BLUE, ORANGE
OPTIMIZER_COLORS = {
    "SGD": ORANGE,
    "Momentum": BLUE,
    "Nesterov": SKY,
    "AdaGrad": GREEN,
    "LeeAdaGrad": OLIVE,
    "RMSProp": PINK,
    "LeeRMSProp": WINE,
    "Adam": RED,
    "AdamW": INDIGO,
    "Newton": BLACK,
    "L-BFGS": GREY,
}
TERRAIN = LinearSegmentedColormap.from_list("terrain", ["#ffffff", "#c3cad3"])

ON_TOP = 10  # the zorder of a marker that no path may hide
WIDTH, HEIGHT = 8.8, 3.4  # a figure's usual size, in hundreds of screen pixels

# The background stays white in JupyterLab's dark theme, so that every colour keeps its contrast.
STYLE: dict[Any, Any] = {
    "figure.figsize": (WIDTH, HEIGHT),
    "figure.facecolor": "white",
    "figure.constrained_layout.use": True,
    "figure.hooks": ["course_lib.ui.lettering:proofread_when_drawn"],
    "font.size": 10,
    "axes.titlesize": 10.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.prop_cycle": cycler(color=COLORS),
    "axes.axisbelow": True,
    "grid.color": "#e6e6e6",
    "lines.linewidth": 1.8,
    "legend.frameon": False,
    "legend.columnspacing": 1.4,
    "legend.handlelength": 1.8,
    "xtick.labelsize": 9,
    "ytick.labelsize": 9,
}


def use_theme() -> None:
    """Give every later matplotlib figure the course's style. Labs have it regardless.

    In a notebook it also limits matrix products to one thread, as showing a lab does.
    """
    mpl.rcParams.update(STYLE)
    share_the_cores()


def optimizer_color(name: str) -> str:
    """An optimizer has one colour throughout the course. A learner's own is black."""
    return OPTIMIZER_COLORS.get(name, BLACK)


def optimizer_colors(names: Sequence[str]) -> list[str]:
    """A colour for each rule in one picture: its usual one if that is free, or else a spare."""
    usual = [OPTIMIZER_COLORS.get(name) for name in names]
    spare = cycle([color for color in (*EXTRA, *PALETTE) if color not in usual])
    return [
        color if color and color not in usual[:i] else next(spare) for i, color in enumerate(usual)
    ]


def dpi() -> float:
    """Pictures have COURSE_LIB_DENSITY (by default 1.5) pixels per screen pixel."""
    setting = os.environ.get("COURSE_LIB_DENSITY", "1.5")
    if not (setting.replace(".", "", 1).isdecimal() and 0.5 <= float(setting) <= 3):
        raise ValueError(f"COURSE_LIB_DENSITY must be a number from 0.5 to 3, not {setting!r}")
    return 100 * float(setting)
