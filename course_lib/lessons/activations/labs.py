"""The lesson's labs."""

from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from course_lib import Run, data, nn, ui
from course_lib.checks import Array
from course_lib.lessons.activations import experiments
from course_lib.lessons.activations.experiments import CLASSICS, RACE_STEPS, SPIRAL_STEPS, Lane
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


def spiral_lab() -> ui.Lab:
    """A small network learns three spiral arms, or without an activation fails to."""
    spirals = data.spirals()

    def picture(figure: Figure) -> Update:
        map_ax, loss_ax, accuracy_ax = figure.subplots(1, 3, width_ratios=[1.2, 1, 1])
        regions = plots.DecisionMap(map_ax, spirals.train, cells=90)
        map_ax.set_title("The network's answers")
        curves = plots.LossAndAccuracy(loss_ax, accuracy_ax, SPIRAL_STEPS, top=2)
        plots.guide(accuracy_ax, 1 / len(spirals.classes))
        plots.legend_below(figure)

        def update(run: Run) -> str:
            # Hard edges show the borders even where the network is unsure.
            regions.set_probabilities(np.eye(len(spirals.classes))[run.net.predict(regions.inputs)])
            curves.set(run)
            if run.status == "diverged":
                return plots.progress(run)
            overshot = " The loss has left the chart: lower the rate." if run.val_loss > 2 else ""
            return (
                f"{plots.progress(run)} Validation accuracy {run.val_accuracy:.0%}; "
                f"guessing (the dotted line) scores 33%.{overshot}"
            )

        return update

    return ui.Lab(
        "Three spirals",
        {
            "activation": ui.Choice(
                "activation", {"ReLU": nn.relu, "tanh": nn.tanh, "none": experiments.identity}
            ),
            "units": ui.Slider("units per layer", [2, 4, 8, 16, 32, 64], 16),
            "lr": ui.rate_slider(0.03),
            "momentum": ui.momentum_slider(),
        },
        lambda **settings: experiments.spiral_run(spirals, **settings),
        picture,
        steps_per_frame=4,
        alt="Three coloured regions curl round three spiral arms of points, while the loss falls "
        "and the accuracy climbs to nearly 100%.",
    )


def race_lab(dataset: data.Dataset, lr: float = 0.15, mine: Kernel | None = None) -> ui.Lab:
    """Sigmoid, tanh and ReLU against a challenger, which can be the learner's kernel `mine`."""
    challengers = ({"yours": mine} if mine else {}) | CHALLENGERS
    units = sum(experiments.HIDDEN)

    def compute(challenger: str, lr: float, momentum: float) -> Iterator[dict[str, Lane]]:
        kernels = CLASSICS | {challenger: challengers[challenger]}
        return experiments.race(dataset, kernels, lr, momentum)

    def picture(figure: Figure) -> Update:
        loss_ax, accuracy_ax, dead_ax = axes = figure.subplots(1, 3)
        for ax in axes:
            ax.set(xlim=(0, RACE_STEPS), xlabel="step")
        loss_ax.set(ylim=(0, 5), title="Batch loss, smoothed")
        plots.share_axis(accuracy_ax, title="Validation accuracy")
        plots.guide(accuracy_ax, 1 / len(dataset.classes))
        dead_ax.set(ylim=(-5, units), yticks=range(0, units + 1, 48))
        dead_ax.set_title(f"Dead units, of {units}")
        styles = [(name, color, "-") for name, color in COLORS.items()]
        styles.append(("challenger", theme.RED, "--"))
        curves = [
            [plots.Curve(ax, color, slot, ls=style, label=name) for ax in axes]
            for slot, (name, color, style) in enumerate(styles)
        ]
        plots.legend_below(figure)

        def update(lanes: dict[str, Lane]) -> str:
            for lane, (loss, accuracy, dead) in zip(lanes.values(), curves, strict=True):
                loss.set_losses(lane.run, window=15)
                accuracy.set(lane.steps, lane.accuracy)
                dead.set(lane.steps, lane.dead)
            return standings(lanes)

        return update

    return ui.Lab(
        "The race",
        {
            "lr": ui.rate_slider(lr, 1e-3),
            "momentum": ui.momentum_slider(),
            "challenger": ui.Choice("challenger", list(challengers)),
        },
        compute,
        picture,
        steps_per_frame=4,
        alt="The loss, the validation accuracy and the number of dead units of four networks "
        "that differ only in their activation function, against the training step.",
    )


def standings(lanes: dict[str, Lane]) -> str:
    def report(lane: Lane) -> str:
        if lane.run.status == "diverged":
            return f"diverged at step {lane.run.step}"
        saturated = f", {lane.saturated:.0%} saturated" if lane.saturated else ""
        return f"{lane.accuracy[-1]:.0%} right, {lane.dead[-1]} dead{saturated}"

    step = max(lane.run.step for lane in lanes.values())
    going = [lane for lane in lanes.values() if lane.run.status != "diverged"]
    measured = min((lane.steps[-1] for lane in going), default=step)
    older = f" (last measured at step {measured})" if measured < step else ""
    text = f"Step {step} of {RACE_STEPS}{older}. "
    text += " ".join(f"{name}: {report(lane)}." for name, lane in lanes.items())
    if any(lane.run.status == "diverged" for lane in lanes.values()):
        text += " A run diverges when each step overshoots more than the last: lower the rate."
    return text
