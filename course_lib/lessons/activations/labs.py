"""The lesson's labs."""

from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from course_lib import Recipe, Run, data, nn, ui
from course_lib.checks import Array
from course_lib.lessons.activations import experiments, recipes
from course_lib.lessons.activations.experiments import CLASSICS, Lane
from course_lib.nn.kernel import Kernel
from course_lib.ui import plots, theme
from course_lib.ui.labs.canvas import Update

COLORS = {"sigmoid": theme.PINK, "tanh": theme.GREEN, "ReLU": theme.BLUE}
CHALLENGERS: dict[str, Kernel] = {"leaky ReLU": nn.leaky_relu, "ELU": nn.elu, "maxout": nn.maxout}


def fit_height(ax: Axes, values: Array, usual: tuple[float, float]) -> None:
    """Give `ax` its `usual` range, widened to hold all of `values`."""
    finite = values[np.isfinite(values)]
    low, high = finite.min(initial=0), finite.max(initial=0)
    room = 0.05 * (high - low)
    limits = min(usual[0], low - room), max(usual[1], high + room)
    if limits != ax.get_ylim():  # a new range costs a full redraw
        ax.set_ylim(limits)


def spiral_lab(recipe: Recipe | None = None) -> ui.Lab:
    """A small network learns three spiral arms, or without an activation fails to."""
    recipe = ui.lab_recipe(recipe, recipes.spiral, ui.needs.PLANE, ui.needs.hidden_layers(1))
    classes = len(recipe.dataset.classes)

    def picture(figure: Figure) -> Update:
        map_ax, loss_ax, score_ax = figure.subplots(1, 3, width_ratios=[1.2, 1, 1])
        regions = plots.DecisionMap(map_ax, recipe.data.train, cells=90)
        map_ax.set_title("The network's answers")
        panels = plots.RunPanels(recipe)
        panels.loss(loss_ax, (0, 1.82))
        panels.score(score_ax, guessing="")
        plots.legend_below(figure)

        def update(run: Run) -> str:
            # Hard edges show the borders even where the network is unsure.
            regions.set_probabilities(np.eye(classes)[run.net.predict(regions.inputs)])
            panels.update(run)
            overshot = run.val_loss > loss_ax.get_ylim()[1]
            return plots.caption(
                run,
                f"Validation accuracy {run.val_score:.0%};",
                f"guessing (the dotted line) scores {1 / classes:.0%}.",
                "The loss has left the chart: lower the rate." if overshot else "",
            )

        return update

    bends: dict[str, Kernel] = {"ReLU": nn.relu, "tanh": nn.tanh, "none": experiments.identity}
    widths = ui.Slider("units per layer", [2, 4, 8, 16, 32, 64], 16)
    return ui.RecipeLab(
        "Three spirals",
        recipe,
        {"activation": ui.Choice("activation", bends), "width": widths},
        picture,
        steps_per_frame=4,
        alt="Three coloured regions curl round three spiral arms of points, while the loss falls "
        "and the accuracy climbs to nearly 100%.",
    )


def race_lab(
    recipe: Recipe | data.Dataset, lr: float | None = None, mine: Kernel | None = None
) -> ui.Lab:
    """Sigmoid, tanh and ReLU against a challenger, which can be the learner's kernel `mine`."""
    recipe = ui.lab_recipe(recipe, recipes.race, ui.needs.hidden_layers(1), lr=lr)
    challengers, units = ({"yours": mine} if mine else {}) | CHALLENGERS, sum(recipe.hidden)

    def compute(recipe: Recipe, challenger: str) -> Iterator[dict[str, Lane]]:
        return experiments.race(recipe, CLASSICS | {challenger: challengers[challenger]})

    def picture(figure: Figure) -> Update:
        loss_ax, score_ax, dead_ax = figure.subplots(1, 3)
        panels = plots.RunPanels(recipe, {**COLORS, "challenger": {"color": theme.RED, "ls": "--"}})
        panels.batch_loss(loss_ax, (0, 2.17), window=15)
        plots.score_axis(score_ax, recipe)
        plots.guide(score_ax, plots.guessing_score(recipe))
        score_ax.set_title(f"Validation {plots.score_name(recipe.dataset)}")
        dead_ax.set(ylim=(-units / 40, units), title=f"Dead units, of {units}")
        dead_ax.set_yticks(np.linspace(0, units, 5).round())
        for ax in score_ax, dead_ax:
            plots.step_axis(ax, recipe)
        curves = list(zip(panels.curves(score_ax), panels.curves(dead_ax), strict=True))
        plots.legend_below(figure)

        def update(lanes: dict[str, Lane]) -> str:
            panels.update(lane.run for lane in lanes.values())
            for lane, (score, dead) in zip(lanes.values(), curves, strict=True):
                score.set(lane.steps, lane.score)
                dead.set(lane.steps, lane.dead)
            return standings(lanes, recipe)

        return update

    return ui.RecipeLab(
        "The race",
        recipe,
        {
            "lr": ui.rate_slider(0.15, 1e-3),
            "momentum": ui.momentum_slider(),
            "challenger": ui.Choice("challenger", list(challengers)),
        },
        picture,
        compute,
        steps_per_frame=4,
        alt="The loss, the validation accuracy and the number of dead units of four networks "
        "that differ only in their activation function, against the training step.",
    )


def standings(lanes: dict[str, Lane], recipe: Recipe) -> str:
    def report(lane: Lane) -> str:
        if lane.run.status == "diverged":
            return f"diverged at step {lane.run.step}"
        saturated = f", {lane.saturated:.0%} saturated" if lane.saturated else ""
        score = ("{:.0%} right" if recipe.dataset.classes else "R² {:z.2f}").format(lane.score[-1])
        return f"{score}, {lane.dead[-1]} dead{saturated}"

    step = max(lane.run.step for lane in lanes.values())
    going = [lane for lane in lanes.values() if lane.run.status != "diverged"]
    measured = min((lane.steps[-1] for lane in going), default=step)
    older = f" (last measured at step {measured})" if measured < step else ""
    text = f"Step {step} of {recipe.steps}{older}. "
    text += " ".join(f"{name}: {report(lane)}." for name, lane in lanes.items())
    if len(going) < len(lanes):
        text += " A run diverges when each step overshoots more than the last: lower the rate."
    return text
