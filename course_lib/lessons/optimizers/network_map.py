"""The map of learning rate and momentum for a real network, beside the ravine's."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke

from course_lib import data, nn, optim, ui
from course_lib.analysis import layer_stats
from course_lib.checks import Array
from course_lib.lessons.optimizers import experiments
from course_lib.lessons.optimizers.experiments import (
    GRID_CURVATURE,
    GRID_STEPS,
    GRID_WINDOW,
    SOLVED,
    Rule,
)
from course_lib.training import Sweep
from course_lib.ui import plots, theme
from course_lib.ui.labs.canvas import Update

# The map has one cell for each stop of the two sliders. The highest momentum is in the top row.
RATE = ui.rate_slider(0.1, 0.003, 3)
MOMENTUM = ui.Slider("momentum", np.arange(20) / 20, 0.8)
RATES, MOMENTA = np.array(RATE.values), np.array(MOMENTUM.values)[::-1, None]


class Frame(NamedTuple):
    sweep: Sweep
    rule: Rule
    lr: float
    momentum: float

    @property
    def cell(self) -> tuple[int, int]:
        return MOMENTA.ravel().tolist().index(self.momentum), RATE.values.index(self.lr)


class Grid:
    """All the runs. Choosing another cell lets them carry on; anything else starts them again."""

    def __init__(self) -> None:
        self._recipe: tuple = ()
        self._chosen: tuple = ()

    def frames(self, lr: float, momentum: float, batch_size: int, rule: Rule) -> Iterator[Frame]:
        if (rule, batch_size) != self._recipe or (lr, momentum) == self._chosen:
            self._updates = experiments.network_grid(rule, RATES, MOMENTA, batch_size)
            self._sweep = next(self._updates)
        self._recipe, self._chosen = (rule, batch_size), (lr, momentum)
        frame = Frame(self._sweep, rule, lr, momentum)
        yield frame
        for _ in self._updates:
            yield frame


class LossMap:
    """One panel: a loss in each cell, the chosen cell, and the line of equal lr / (1 - mu)."""

    def __init__(self, figure: Figure, ax: Axes, label: str, ticks: list[float]) -> None:
        self._cells, self._range = ui.Raster(ax), np.log10([ticks[0], ticks[-1]])
        half_cell = 10**0.05
        ax.set(xscale="log", xlim=(RATES[0] / half_cell, RATES[-1] * half_cell))
        ax.set(ylim=(-0.025, 0.975), xlabel="learning rate")
        plots.log_ticks(ax, "x", [0.01, 0.1, 1])
        scale = ScalarMappable(LogNorm(ticks[0], ticks[-1]), "viridis_r")
        bar = figure.colorbar(scale, ax=ax, label=label, location="bottom", pad=0.02, shrink=0.85)
        plots.log_ticks(bar.ax, "x", ticks)
        outline = [withStroke(linewidth=2.6, foreground=theme.BLACK)]
        (self._same_speed,) = ax.plot([], [], color="white", lw=1.2, path_effects=outline)
        (self._dot,) = ax.plot([], [], "o", ms=8, mfc="white", mec="black", clip_on=False)
        self._dot.set_in_layout(False)

    def set(self, losses: Array, lr: float, momentum: float) -> None:
        exponents = np.log10(losses.clip(1e-300))
        self._cells.set_values(
            np.where(losses < np.inf, exponents, np.nan), "viridis_r", *self._range
        )
        momenta = np.linspace(-0.025, 0.975, 50)
        self._same_speed.set_data(lr * (1 - momenta) / (1 - momentum), momenta)
        self._dot.set_data([lr], [momentum])


@cache
def ravine_losses(rule: Rule) -> Array:
    shares = experiments.ravine_grid(rule, RATES, MOMENTA)
    return np.where(shares > experiments.BLOWN_UP, np.inf, shares)


def describe(net: nn.Network, loss: float, points: data.Split) -> str:
    _, accuracy = net.evaluate(points.X, points.y)
    dead = layer_stats(net, points.X, points.y)[-1].dead
    return (
        f"has a loss of {loss:.2g} and gets {accuracy:.0%} right. "
        f"In its last hidden layer, {dead:.0%} of the units are dead"
    )


def picture(figure: Figure) -> Update:
    axes = figure.subplot_mosaic("RNB;RNL", height_ratios=[1.5, 1], width_ratios=[1, 1, 0.8])
    ravine = LossMap(figure, axes["R"], "final loss / first loss", [1e-8, 1e-4, 1])
    network = LossMap(
        figure, axes["N"], f"loss, mean of last {GRID_WINDOW} batches", [0.01, SOLVED, 1.5]
    )
    axes["R"].set(title=f"A ravine, after {GRID_STEPS} steps", ylabel="momentum")
    axes["N"].set(title=f"{RATES.size * MOMENTA.size} real networks", yticklabels=[])
    (limit,) = axes["R"].plot([], [], "--", color=theme.RED)
    points = experiments.spiral_data(experiments.GRID_TURNS).train
    boundary = plots.DecisionMap(axes["B"], points)
    axes["B"].set(title="The one at the dot", xlabel="", ylabel="", xticks=[], yticks=[])
    axes["L"].set(xlim=(0, GRID_STEPS), yscale="log", ylim=(1e-3, 30), xlabel="step")
    axes["L"].set_ylabel("its loss")
    plots.guide(axes["L"], SOLVED)
    curve = plots.Curve(axes["L"], theme.BLUE)

    def update(frame: Frame) -> str:
        sweep, rule, lr, momentum = frame
        cell, recent = frame.cell, experiments.recent_loss(sweep)
        ravine.set(ravine_losses(rule), lr, momentum)
        network.set(recent, lr, momentum)
        limit.set_data(experiments.stability_limit(rule, MOMENTA, GRID_CURVATURE), MOMENTA)
        net = sweep.net(*cell)
        boundary.set(net)

        losses = [loss for losses in sweep.losses if (loss := losses[cell]) < np.inf]
        diverged_at = len(losses) if len(losses) < sweep.step else None
        shown = plots.smooth(losses, GRID_WINDOW)
        curve.set(range(len(shown)), shown, diverged_at)
        outcome = "has diverged" if diverged_at else describe(net, recent[cell], points)
        return (
            f"Step {sweep.step} of {GRID_STEPS}. Networks with a loss below {SOLVED}: "
            f"{np.sum(recent < SOLVED)}. "
            f"The effective rate on the white line is {lr / (1 - momentum):.3g}.\n"
            f"The network at the dot {outcome}."
        )

    return update


def lab() -> ui.Lab:
    return ui.Lab(
        "The map of a real network",
        {
            "lr": RATE,
            "momentum": MOMENTUM,
            "batch_size": ui.Slider("batch size", [8, 15, 30, 60, 120], 30),
            "rule": ui.Choice("rule", {"Momentum": optim.Momentum, "Nesterov": optim.Nesterov}),
        },
        Grid().frames,
        picture,
        alt="Two maps of loss against learning rate and momentum. In both, the good region starts "
        "at lower rates as momentum rises. Its far edge leans right for the ravine and left for "
        "the network. Beside them are one network's decision boundary and loss curve.",
        height=4.2,
        steps_per_frame=3,
    )
