"""The map of learning rate and momentum for a real network, beside the ravine's."""

from collections.abc import Iterator
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke

from course_lib import Recipe, data, nn, optim, ui
from course_lib.analysis import layer_stats
from course_lib.checks import Array
from course_lib.lessons.optimizers import experiments, labs, recipes
from course_lib.lessons.optimizers.experiments import GRID_CURVATURE, GRID_WINDOW, SOLVED
from course_lib.training import Sweep
from course_lib.ui import plots, theme
from course_lib.ui.labs.canvas import Update

# The map has one cell for each stop of the two sliders. The highest momentum is in the top row.
RATES = np.array(ui.rate_slider(0.1, 0.003, 3).values)
MOMENTA = np.arange(20)[::-1, None] / 20
RULES = optim.Momentum, optim.Nesterov  # the map's two lines hold for these alone


def cell_at(lr: float, momentum: float) -> tuple[int, int]:
    """The row and column nearest to these settings."""
    return int(np.abs(MOMENTA - momentum).argmin()), int(np.abs(RATES - lr).argmin())


class Frame(NamedTuple):
    sweep: Sweep
    rule: Any  # an optimizer, whose rate and momentum each cell replaces
    lr: float
    momentum: float


class Grid:
    """All the runs. Choosing another cell lets them carry on; anything else starts them again."""

    _plan: tuple = ()
    _chosen: tuple = ()

    def frames(self, recipe: Recipe, lr: float, momentum: float, rule: Any) -> Iterator[Frame]:
        if (rule, recipe.batch_size) != self._plan or (lr, momentum) == self._chosen:
            self._updates = experiments.network_grid(recipe.but(optimizer=rule), RATES, MOMENTA)
            self._sweep = next(self._updates)
        self._plan, self._chosen = (rule, recipe.batch_size), (lr, momentum)
        frame = Frame(self._sweep, rule, lr, momentum)
        yield frame
        for _ in self._updates:
            yield frame


class GridMap(labs.LossMap):
    """A loss map on the sliders' stops, with a line for the settings of equal lr / (1 - mu)."""

    def __init__(self, ax: Axes, label: str, ticks: list[float]) -> None:
        super().__init__(ax, ticks[0], ticks[-1], label=label, location="bottom", shrink=0.85)
        half_cell = 10**0.05
        ax.set(xlim=(RATES[0] / half_cell, RATES[-1] * half_cell), ylim=(-0.025, 0.975))
        plots.log_ticks(self.bar.ax, "x", ticks)
        outline = [withStroke(linewidth=2.6, foreground=theme.BLACK)]
        (self.same_speed,) = ax.plot([], [], color="white", lw=1.2, path_effects=outline)

    def set(self, losses: Array, lr: float, momentum: float) -> None:
        super().set(losses, lr, momentum)
        momenta = np.linspace(-0.025, 0.975, 50)
        self.same_speed.set_data(lr * (1 - momenta) / (1 - momentum), momenta)


def describe(net: nn.Network, loss: float, points: data.Split) -> str:
    _, accuracy = net.evaluate(points.X, points.y)
    dead = layer_stats(net, points.X, points.y)[-1].dead
    return (
        f"has a loss of {loss:.2g} and gets {accuracy:.0%} right. "
        f"In its last hidden layer, {dead:.0%} of the units are dead"
    )


def picture(recipe: Recipe, figure: Figure) -> Update:
    axes = figure.subplot_mosaic("RNB;RNL", height_ratios=[1.5, 1], width_ratios=[1, 1, 0.8])
    ravine = GridMap(axes["R"], "final loss / first loss", [1e-8, 1e-4, 1])
    network = GridMap(axes["N"], f"loss, mean of last {GRID_WINDOW} batches", [0.01, SOLVED, 1.5])
    axes["R"].set(title=f"A ravine, after {recipe.steps} steps", ylabel="momentum")
    axes["N"].set(title=f"{RATES.size * MOMENTA.size} real networks", yticklabels=[])
    boundary = labs.decision_map(axes["B"], recipe)
    axes["B"].set(title="The one at the dot", xlabel="", ylabel="", xticks=[], yticks=[])
    plots.step_axis(axes["L"], recipe)
    axes["L"].set(yscale="log", ylim=(1e-3, 30), ylabel="its loss")
    plots.guide(axes["L"], SOLVED)
    curve = plots.Curve(axes["L"], theme.BLUE)
    shares = cache(lambda rule: experiments.ravine_grid(recipe.but(optimizer=rule), RATES, MOMENTA))

    def update(frame: Frame) -> str:
        sweep, rule, lr, momentum = frame
        cell, recent = cell_at(lr, momentum), experiments.recent_loss(sweep)
        ravine.set(shares(rule), lr, momentum)
        network.set(recent, lr, momentum)
        limits = experiments.stability_limit(type(rule), MOMENTA, GRID_CURVATURE)
        ravine.limit.set_data(limits, MOMENTA)
        lines_hold = type(rule) in RULES and recipe.schedule is None
        for line in ravine.limit, ravine.same_speed, network.same_speed:
            line.set_visible(lines_hold)
        net = sweep.net(*cell)
        boundary.set(net)

        losses = [loss for losses in sweep.losses if (loss := losses[cell]) < np.inf]
        diverged_at = len(losses) if len(losses) < sweep.step else None
        curve.set(range(len(losses)), plots.smooth(losses, GRID_WINDOW), diverged_at)
        outcome = "has diverged" if diverged_at else describe(net, recent[cell], recipe.data.train)
        speed = f" The effective rate on the white line is {lr / (1 - momentum):.3g}." * lines_hold
        return (
            f"Step {sweep.step} of {recipe.steps}. Networks with a loss below {SOLVED}: "
            f"{np.sum(recent < SOLVED)}.{speed}\nThe network at the dot {outcome}."
        )

    return update


def lab(recipe: Recipe | None = None) -> ui.Lab:
    """The recipe at every rate and momentum. The dot starts at the cell nearest to its own."""
    needs = ui.needs.PLANE, ui.needs.RATE, ui.needs.MOMENTUM, ui.needs.hidden_layers(1)
    recipe = ui.lab_recipe(recipe, recipes.grid, *needs)
    row, column = cell_at(recipe.setting("lr"), recipe.setting("momentum"))
    own = type(recipe.optimizer).__name__
    rules = {rule.__name__: rule() for rule in RULES} | {own: recipe.optimizer}
    return ui.RecipeLab(
        "The map of a real network",
        recipe,
        {
            "lr": ui.rate_slider(RATES[column], RATES[0], RATES[-1]),
            "momentum": ui.Slider("momentum", MOMENTA.ravel(), MOMENTA[row, 0]),
            "batch_size": ui.Slider("batch size", [8, 15, 30, 60, 120], 30),
            "rule": ui.Choice("rule", rules, own),
        },
        partial(picture, recipe),
        Grid().frames,
        alt="Two maps of loss against learning rate and momentum. In both, the good region starts "
        "at lower rates as momentum rises. Its far edge leans right for the ravine and left for "
        "the network. Beside them are one network's decision boundary and loss curve.",
        height=4.2,
        steps_per_frame=3,
    )
