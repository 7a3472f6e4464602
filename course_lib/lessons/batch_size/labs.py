"""The lesson's labs."""

import math
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from course_lib import data, ui
from course_lib.lessons.batch_size import experiments
from course_lib.lessons.batch_size.experiments import BASE_BATCH, SMALL_BATCH, SWEEP_SIZES, Trace
from course_lib.training import blas_threads
from course_lib.ui import plots, theme
from course_lib.ui.labs.canvas import Update

RateRule = Callable[[int, int, float, float], float]
Rows = list[tuple[int, float, float]]  # each run's batch size, rate and final loss
RATE_AXIS = 5e-4, 100


def summary(trace: Trace) -> str:
    run = trace.run
    so_far = (
        f"Batch {run.batch_size:,}: {run.step:,} updates, "
        f"{run.step / run.steps_per_epoch:.3g} epochs"
    )
    if run.status == "diverged":
        return f"Batch {run.batch_size:,}: {plots.progress(run)}"
    if run.status == "running":
        return f"{so_far} so far."
    if experiments.blew_up(run):
        return f"{so_far}. The updates overshot and the loss blew up: lower the learning rate."
    return (
        f"{so_far}, training loss {run.train_loss:.3f}, accuracy {run.train_accuracy:.1%} "
        f"(training) and {run.val_accuracy:.1%} (validation)."
    )


def race_lab(dataset: data.Dataset) -> ui.Lab:
    """A large batch against a fixed small one, at equal epochs or at equal updates."""
    with blas_threads(1):
        (small,) = deque(experiments.traced(experiments.race_run(dataset, SMALL_BATCH)), maxlen=1)

    def compute(**settings: Any) -> Iterator[Trace]:
        return experiments.traced(experiments.race_run(dataset, **settings))

    def series(trace: Trace) -> list[tuple[Any, Any]]:
        epochs = np.divide(trace.updates, trace.run.steps_per_epoch)
        return [
            (epochs, trace.train_loss),
            (trace.updates, trace.train_loss),
            (trace.updates, trace.val_accuracy),
        ]

    def picture(figure: Figure) -> Update:
        by_epoch, by_update, accuracy = axes = figure.subplots(1, 3)
        by_epoch.set(xscale="log", xlim=(0.0015, 600), xlabel="epochs")
        plots.log_ticks(by_epoch, "x", [0.01, 0.1, 1, 10, 100])
        for ax in by_update, accuracy:
            ax.set(xscale="log", xlim=(0.8, 1.3 * small.run.step), xlabel="updates")
            plots.log_ticks(ax, "x", [1, 10, 100, 1000])
        for ax in by_epoch, by_update:
            ax.set(ylim=(0, 2.6), title="Training loss")
        plots.share_axis(accuracy, title="Validation accuracy")
        label = f"batch {SMALL_BATCH}, rate {experiments.RACE_LR}, no momentum"
        for ax, line in zip(axes, series(small), strict=True):
            ax.plot(*line, color=theme.SKY, lw=4, label=label)
        style: dict[str, Any] = {"marker": "o", "markevery": [-1], "label": "the large batch"}
        curves = [plots.Curve(ax, theme.BLACK, lw=1.4, ms=5, **style) for ax in axes]
        plots.legend_below(figure)

        def update(large: Trace) -> str:
            for curve, (x, values) in zip(curves, series(large), strict=True):
                curve.set(x, values, plots.divergence(large.run) if curve.ax is by_update else None)
            return f"{summary(small)} {summary(large)}"

        return update

    return ui.Lab(
        "Equal epochs, equal updates",
        {
            "equal": ui.Choice("same number of", ["epochs", "updates"]),
            "batch_size": ui.Slider("large batch", [50, 100, 200, 500, 1000, 2000], 1000),
            "lr": ui.rate_slider(experiments.RACE_LR, 0.001),
            "momentum": ui.momentum_slider(0),
        },
        compute,
        picture,
        alt="Against epochs, the large batch's loss lags far behind the small batch's. Against "
        "updates the two curves start together, and the large batch's stops early.",
    )


def sweep_caption(fixed: Rows, scaled: Rows) -> str:
    if len(scaled) < len(SWEEP_SIZES):
        return f"Training: {len(scaled)} of {len(SWEEP_SIZES)} batch sizes done."
    rates = [lr for _, lr, _ in scaled]
    if blown := [(size, lr) for size, lr, loss in scaled if loss == math.inf]:
        caption = (
            "The scaled rate first blows up at a batch of {:,}, where it is {:g}: the updates "
            "overshoot, and the loss ends above where it began."
        ).format(*blown[0])
    else:
        caption = f"No scaled run blew up. The highest rate was {max(rates):g}."
    if count := sum(loss == math.inf for *_, loss in fixed):
        caption += f" With the same rate for all, {count} of the runs blew up."
    if min(rates) < RATE_AXIS[0] or max(rates) > RATE_AXIS[1]:
        caption += " Rates beyond the left panel are drawn on its edge."
    return caption


def scaling_lab(dataset: data.Dataset, rule: RateRule | None = None) -> ui.Lab:
    """The loss after equal epochs at each batch size, with a fixed rate and with a scaled one.

    `rule(batch_size, base_batch, base_lr, max_lr)` replaces plain linear scaling.
    """
    scaled = "your rule" if rule else "rate in proportion to the batch"
    styles = {"same rate for all": (theme.GREY, "s"), scaled: (theme.GREEN, "o")}
    top = 2.6

    def compute(lr: float, momentum: float, max_lr: float = math.inf) -> Iterator[Any]:
        def rate(size: int) -> float:
            return rule(size, BASE_BATCH, lr, max_lr) if rule else lr * size / BASE_BATCH

        rates = dict(zip(styles, [lambda size: lr, rate], strict=True))
        return experiments.sweep(dataset, rates, momentum)

    def picture(figure: Figure) -> Update:
        rate_ax, loss_ax = figure.subplots(1, 2)
        for ax in rate_ax, loss_ax:
            ax.set(xscale="log", xlim=(8, 6500), xlabel="batch size")
            plots.log_ticks(ax, "x", SWEEP_SIZES)
            ax.grid()
        rate_ax.set(yscale="log", ylim=RATE_AXIS, title="Learning rate")
        plots.log_ticks(rate_ax, "y", [0.001, 0.01, 0.1, 1, 10, 100])
        loss_ax.set(ylim=(0, top + 0.3))
        loss_ax.set_title(f"Training loss after {experiments.SWEEP_EPOCHS} epochs")
        lines = {
            name: [
                ax.plot([], [], color=color, marker=marker, ms=5, label=name)[0]
                for ax in (rate_ax, loss_ax)
            ]
            for name, (color, marker) in styles.items()
        }
        crosses = {
            name: loss_ax.plot([], [], "X", color=color, ms=9)[0]
            for name, (color, _) in styles.items()
        }
        loss_ax.plot([], [], "X", color=theme.BLACK, ms=9, label="blew up")
        plots.legend_below(figure)

        def update(results: dict[str, Rows]) -> str:
            for row, (name, (rate_line, loss_line)) in enumerate(lines.items()):
                sizes, rates, losses = np.reshape(results[name], (-1, 3)).T
                rate_line.set_data(sizes, rates.clip(*rate_ax.get_ylim()))
                loss_line.set_data(sizes, losses)
                failed = sizes[losses == math.inf]
                crosses[name].set_data(failed, np.full(len(failed), top + 0.15 * row))
            return sweep_caption(*results.values())

        return update

    controls = {
        "lr": ui.LogSlider(f"rate at batch {BASE_BATCH}", 0.001, 0.1, 0.01),
        "momentum": ui.momentum_slider(0),
    }
    if rule:
        controls["max_lr"] = ui.LogSlider("ceiling", 0.05, 5, 0.5)
    return ui.Lab(
        "Your scaling rule" if rule else "Scaling the rate",
        controls,
        compute,
        picture,
        alt="With one rate for all, the final loss rises with the batch size. With a scaled rate "
        "it stays level up to a batch of several hundred, and no further.",
    )
