"""The lesson's labs."""

import math

import numpy as np
from matplotlib.figure import Figure

from course_lib import Run, data, ui
from course_lib.data.images import shape_of
from course_lib.lessons.babysitting import experiments
from course_lib.lessons.babysitting.experiments import DASHBOARD_STEPS, GAP_STEPS, StopRule
from course_lib.ui import plots, theme
from course_lib.ui.labs.canvas import Update

AMOUNTS = 100, 200, 500, 1000, 2000, 5000, 10000


def l2_slider(default: float) -> ui.LogSlider:
    return ui.LogSlider("L2 strength", 1e-4, 1, default, zero=True)


def dashboard_lab(
    dataset: data.Dataset, lr: float = 0.01, should_stop: StopRule | None = None
) -> ui.Lab:
    """Loss, accuracy and update ratios of a live run. `should_stop(losses)` can end it early."""
    dataset = dataset.subset(val=experiments.LAB_VAL)
    classes = len(dataset.classes)

    def picture(figure: Figure) -> Update:
        loss_ax, accuracy_ax, ratio_ax = figure.subplots(1, 3)
        for ax in figure.axes:
            ax.set(
                xlim=(-40, DASHBOARD_STEPS), xlabel="step"
            )  # early spikes stay clear of the axis
        loss_ax.set(yscale="log", ylim=(0.03, 30), title="Total batch loss")
        plots.log_ticks(loss_ax, "y", [0.03, 0.1, 0.3, 1, 3, 10, 30])
        plots.guide(loss_ax, math.log(classes), f"ln {classes}")
        raw = plots.Curve(loss_ax, theme.SKY, slot=1, lw=0.6, label="single batches")
        smoothed = plots.Curve(loss_ax, theme.TRAIN)

        accuracy_ax.set_title("Accuracy")
        accuracies = plots.TrainAndVal(accuracy_ax, "accuracy")
        plots.guide(accuracy_ax, 1 / classes, "guessing")

        ratio_ax.set(yscale="log", ylim=(1e-7, 1), title="Update ratio")
        plots.guide(ratio_ax, 1e-3, "")
        styles = zip([theme.GREEN, theme.PINK, theme.BLACK], ["-", "-", ":"], strict=True)
        ratios = [
            plots.Curve(ratio_ax, color, number, ls=style, lw=1.4, label=f"layer {number}")
            for number, (color, style) in enumerate(styles, start=1)
        ]
        plots.legend_below(figure)

        def update(run: Run) -> str:
            raw.set_losses(run, mark_divergence=False)
            smoothed.set_losses(run, window=20)
            accuracies.set(run)
            for curve, values in zip(ratios, run.history.update_ratio.values(), strict=True):
                curve.set(run.history.step, values)
            if run.status == "diverged":
                return plots.progress(run)
            return (
                f"{plots.progress(run)} {plots.accuracies(run)} "
                f"The loss began at {run.losses[0]:.2f}, "
                f"and its peak is {max(run.losses) / run.losses[0]:,.2f} times that."
            )

        return update

    return ui.Lab(
        "The dashboard",
        {"lr": ui.rate_slider(lr, 1e-6), "momentum": ui.momentum_slider(), "l2": l2_slider(0)},
        lambda lr, momentum, l2: experiments.dashboard_run(dataset, lr, momentum, l2, should_stop),
        picture,
        alt="Three panels against the training step: the batch loss, the training and validation "
        "accuracy, and each layer's ratio of update size to weight size.",
    )


def gap_lab(dataset: data.Dataset) -> ui.Lab:
    """The gap between training and validation, beside what the first layer has learned."""
    shape, columns = shape_of(dataset), 6

    def picture(figure: Figure) -> Update:
        loss_ax, accuracy_ax, weights_ax = figure.subplots(1, 3, width_ratios=[1, 1, 1.45])
        curves = plots.LossAndAccuracy(loss_ax, accuracy_ax, GAP_STEPS, top=2.5)
        loss_ax.set_title("Cross-entropy only")
        key = "red positive, blue negative" if len(shape) == 2 else ""
        sheet = plots.tile_panel(weights_ax, 4, columns, "Weights of 24 hidden units", key)
        plots.legend_below(figure)

        def update(run: Run) -> str:
            curves.set(run)
            units = run.net.tensors["linear1.W"].T[:24]
            units = units / np.abs(units).max(axis=1, keepdims=True)
            sheet.set_values(plots.tiles(units, shape, columns), "RdBu_r", -1, 1)
            if run.status == "diverged":
                return plots.progress(run)
            return (
                f"{plots.progress(run)} Validation loss {run.val_loss:.3f}. {plots.accuracies(run)}"
            )

        return update

    return ui.Lab(
        "Mind the gap",
        {
            "images": ui.Slider(
                "training pictures", [n for n in AMOUNTS if n <= len(dataset.train)], 500
            ),
            "l2": l2_slider(0),
            "lr": ui.rate_slider(0.01),
            "momentum": ui.momentum_slider(),
        },
        lambda **settings: experiments.gap_run(dataset, **settings),
        picture,
        alt="With 500 pictures the training loss falls to zero while the validation loss turns "
        "upward, and the first layer's weights look like noise.",
    )
