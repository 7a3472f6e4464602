"""Axes that follow a recipe: its length, its task and the size of its losses."""

import math

import numpy as np
from matplotlib.axes import Axes

from course_lib.training import Recipe
from course_lib.ui.plots.axes import log_ticks, share_axis

Span = tuple[float, float]


def guessing_loss(recipe: Recipe) -> float:
    """The loss of equal odds for all C classes, which is usually ln C, or of the mean target."""
    net, examples = recipe.new_network(), recipe.data.train
    guess = 0 if recipe.dataset.classes else examples.y.mean(axis=0)
    outputs = np.full((len(examples), net.outputs(examples.X[:1]).shape[1]), guess, float)
    return net.score_outputs(outputs, examples.y)[0]


def guessing_score(recipe: Recipe) -> float:
    classes = recipe.dataset.classes
    return 1 / len(classes) if classes else 0.0


def step_axis(ax: Axes, recipe: Recipe, margin: float = 0.0) -> None:
    """`margin`, a share of the run, keeps early spikes clear of the y axis."""
    ax.set(xlim=(-margin * recipe.steps, recipe.steps), xlabel="step")


def loss_axis(ax: Axes, recipe: Recipe, span: Span) -> None:
    """`span` is in multiples of the loss of guessing. Unless it starts at 0, the scale is log."""
    unit = abs(guessing_loss(recipe)) or 1
    low, high = (float(f"{times * unit:.2g}") for times in span)
    ax.set(yscale="log" if low else "linear", ylim=(low, high))
    if low:
        log_ticks(ax, "y", round_numbers(low, high))


def score_axis(ax: Axes, recipe: Recipe) -> None:
    if recipe.dataset.classes:
        share_axis(ax, top=1.02)
    else:
        ax.set_ylim(-0.25, 1.02)  # R² has no floor


def round_numbers(low: float, high: float) -> list[float]:
    """Ticks for a log axis: the finest of a few patterns that gives no more than seven."""
    powers = range(math.floor(math.log10(low)), math.floor(math.log10(high)) + 1)
    for pattern in (1, 1.5, 2, 3, 4, 5, 7), (1, 2, 3, 5), (1, 2, 5), (1, 3), (1,):
        numbers = (float(f"{number}e{power}") for power in powers for number in pattern)
        ticks = [tick for tick in numbers if low <= tick <= high]
        if len(ticks) <= 7:
            break
    return ticks
