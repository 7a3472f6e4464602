"""Pieces of pictures that several lessons use."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import NullFormatter, PercentFormatter
from numpy.typing import ArrayLike

from course_lib.checks import Array
from course_lib.data import Split
from course_lib.nn import Network
from course_lib.training import Run
from course_lib.ui import theme
from course_lib.ui.plots.raster import Raster

LABEL_BOX = {"facecolor": "white", "edgecolor": "none", "alpha": 0.85, "pad": 1}
EDGE_MARKS = 16  # at most this many arrowheads stand along one edge of a panel


class Curve:
    """A line against steps that can end in divergence, which it marks and labels.

    Where it is above or below its panel, arrowheads on the edge point to it. `slot` stacks the
    labels and arrowheads of several curves in one panel.
    """

    def __init__(self, ax: Axes, color: str, slot: int = 0, **style: Any) -> None:
        self.ax, self._slot = ax, slot
        (self.line,) = ax.plot([], [], color=color, animated=True, **style)
        (self._cross,) = ax.plot([], [], "X", color=color, ms=9, mec="white", clip_on=False)
        self._note = ax.text(0.98, 0.95 - 0.08 * slot, "", color=color, ha="right", va="top")
        self._note.set(transform=ax.transAxes, animated=True, bbox=LABEL_BOX, in_layout=False)
        self._above, self._below = (
            ax.plot([], [], shape, color=color, ms=5, mew=0, clip_on=False)[0] for shape in "^v"
        )
        for marks in self._cross, self._above, self._below:
            marks.set(animated=True, in_layout=False)

    def set(self, steps: ArrayLike, values: ArrayLike, diverged_at: int | None = None) -> None:
        low, high = self.ax.get_ybound()
        steps, values = np.asarray(steps), np.asarray(values, dtype=float)
        margin = 0 if self.ax.get_yscale() == "log" else 0.005 * (high - low)  # within the line
        self._mark_edge(self._above, steps[values > high + margin], high)
        self._mark_edge(self._below, steps[values < low - margin], low)
        if self.ax.get_yscale() == "log":  # keep zeros and huge values just out of sight
            values = np.clip(values, low / 10, high * 10)
        self.line.set_data(steps, values)
        if diverged_at is None:
            self._cross.set_data([], [])
            self._note.set_text("")
        else:
            self._cross.set_data([diverged_at], [high])
            self._note.set_text(f"diverged at step {diverged_at}")

    def set_losses(self, run: Run, window: int = 1, mark_divergence: bool = True) -> None:
        """Show the run's batch losses, averaged over the last `window` steps."""
        losses = smooth(run.losses, window)
        shown = outline(losses, run.total_steps // 200)  # more points than pixels only cost time
        self.set(shown, losses[shown], divergence(run) if mark_divergence else None)

    def set_history(self, run: Run, name: str, mark_divergence: bool = False) -> None:
        """Show one list of the run's history, such as "val_loss"."""
        end = divergence(run) if mark_divergence else None
        self.set(run.history.step, getattr(run.history, name), end)

    def _mark_edge(self, marks: Line2D, steps: Array, edge: float) -> None:
        marks.set_visible(len(steps) > 0)
        if len(steps):
            to_panel = self.ax.transData + self.ax.transAxes.inverted()
            across = to_panel.transform(np.column_stack([steps, np.full(len(steps), edge)]))[:, 0]
            inside = (across > -1e-9) & (across < 1 + 1e-9)
            stretches = np.floor(across[inside] * EDGE_MARKS + 0.38 * self._slot)
            spaced = steps[inside][np.unique(stretches, return_index=True)[1]]
            marks.set_data(spaced, np.full(len(spaced), edge))


class TrainAndVal:
    """A run's training and validation curves; `measure` is "loss" or "accuracy"."""

    def __init__(self, ax: Axes, measure: str) -> None:
        self._measure = measure
        self._train = Curve(ax, theme.TRAIN, label="training")
        self._val = Curve(ax, theme.VAL, label="validation")
        if measure == "accuracy":
            share_axis(ax, top=1.02)

    def set(self, run: Run) -> None:
        measure = self._measure
        self._train.set_history(run, f"train_{measure}", mark_divergence=measure == "loss")
        self._val.set_history(run, f"val_{measure}")


class LossAndAccuracy:
    """Two panels of training and validation curves. The losses run from 0 to `top`."""

    def __init__(self, loss_ax: Axes, accuracy_ax: Axes, steps: int, top: float) -> None:
        loss_ax.set(xlim=(0, steps), ylim=(0, top), xlabel="step", title="Loss")
        accuracy_ax.set(xlim=(0, steps), xlabel="step", title="Accuracy")
        self._panels = TrainAndVal(loss_ax, "loss"), TrainAndVal(accuracy_ax, "accuracy")

    def set(self, run: Run) -> None:
        for panel in self._panels:
            panel.set(run)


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


def smooth(values: Sequence[float], window: int) -> Array:
    """The mean of the last `window` values at each position (of fewer, near the start)."""
    if len(values) == 0:
        return np.array([])
    totals = np.convolve(values, np.ones(window))[: len(values)]
    return totals / np.minimum(np.arange(1, len(values) + 1), window)


def outline(values: Array, stretch: int) -> Array:
    """The positions that keep a curve's shape: its ends, and each stretch's peak and trough."""
    if stretch <= 2 or len(values) == 0:
        return np.arange(len(values))
    rows = np.pad(values, (0, -len(values) % stretch), mode="edge").reshape(-1, stretch)
    extremes = stretch * np.arange(len(rows)) + [rows.argmin(axis=1), rows.argmax(axis=1)]
    return np.union1d(extremes, [0, len(values) - 1])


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
    """One legend for all panels, under them and so clear of the data."""
    entries: dict[str, Any] = {}
    for ax in figure.axes:
        handles, labels = ax.get_legend_handles_labels()
        entries.update(zip(labels, handles, strict=True))
    below: Any = "outside lower center"
    legend = figure.legend(entries.values(), entries, loc=below, ncols=columns)
    for handle in legend.legend_handles:
        if handle is not None:
            handle.set_animated(False)


def divergence(run: Run) -> int | None:
    """The step at which the run diverged, if it did."""
    return run.step if run.status == "diverged" else None


def accuracies(run: Run) -> str:
    return f"Accuracy: training {run.train_accuracy:.1%}, validation {run.val_accuracy:.1%}."


def final_losses(run: Run) -> str:
    return f"The losses end at {run.train_loss:.2f} (training), {run.val_loss:.2f} (validation)."


def last_measured(*runs: Run) -> str:
    """Words to follow a step number, if the runs' losses and accuracies are older than that."""
    older = [
        run.history.step[-1]
        for run in runs
        if run.status != "diverged" and run.history.step[-1] < run.step
    ]
    return f" (last measured at step {min(older)})" if older else ""


def progress(run: Run, quotes_history: bool = True) -> str:
    """A caption's first words: how far the run is, or how it ended.

    A run's losses and accuracies are measured only now and then, so this gives their step too.
    Pass `quotes_history=False` if the rest of the caption does not use them.
    """
    if run.status == "diverged":
        return (
            f"Diverged at step {run.step}: each update overshot further than the last, until the "
            "loss blew up. Nothing is broken; lower the learning rate and it trains again."
        )
    measured = last_measured(run) if quotes_history else ""
    if run.status == "stopped":
        return f"Stopped at step {run.step}{measured}: {run.reason}."
    return f"Step {run.step} of {run.total_steps}{measured}."


def race_caption(runs: Mapping[str, Run]) -> str:
    """How far several runs are, and the validation accuracy of each."""
    leader = max(runs.values(), key=lambda run: run.step)
    lost = [name for name, run in runs.items() if run.status == "diverged"]
    scores = ", ".join(
        f"{name} diverged" if name in lost else f"{name} {run.val_accuracy:.1%}"
        for name, run in runs.items()
    )
    caption = (
        f"Step {leader.step} of {leader.total_steps}{last_measured(*runs.values())}. "
        f"Validation accuracy: {scores}."
    )
    if lost:
        which = " and ".join(f"“{name}”" for name in lost)
        caption += f" The loss blew up for {which}: there, a lower learning rate is the usual cure."
    return caption
