"""Lines against the training step, which stay honest when they leave their panel."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike

from course_lib.checks import Array
from course_lib.training import Run
from course_lib.ui import theme
from course_lib.ui.plots.axes import share_axis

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


def divergence(run: Run) -> int | None:
    """The step at which the run diverged, if it did."""
    return run.step if run.status == "diverged" else None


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
