"""The lesson's labs."""

import math
from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from course_lib import Run, data, training, ui
from course_lib.checks import Array
from course_lib.lessons.schedules import experiments
from course_lib.lessons.schedules.experiments import DEEP_STEPS, STEPS, TAIL, OwnSchedule
from course_lib.optim.schedules import Schedule
from course_lib.ui import plots, theme
from course_lib.ui.labs.canvas import Update

TRIALS = 6
STEPS_PER_FRAME = 25  # slow enough to watch


def loss_axes(ax: Axes, ticks: list[float]) -> None:
    ax.set(xlim=(0, STEPS), yscale="log", ylim=(ticks[0], ticks[-1]))
    ax.set(xlabel="step", ylabel="training loss")
    plots.log_ticks(ax, "y", ticks)


def score(run: Run) -> str:
    if run.status == "diverged":
        return "diverged"
    return f"{run.train_loss:.3f} ({run.val_accuracy:.1%})"


def scores(runs: dict[str, Run]) -> str:
    """A caption: the step, each run's latest figures, and what to do about any that blew up."""
    listed = "; ".join(f"{name}: {score(run)}" for name, run in runs.items())
    step = f"Step {max(run.step for run in runs.values())}{plots.last_measured(*runs.values())}"
    text = f"{step}. Training loss (and validation accuracy) for {listed}."
    if any(run.status == "diverged" or run.train_loss > 3 for run in runs.values()):
        text += " A loss that shoots up means that the updates overshoot: lower the rate."
    return text


def tabulate(schedule: Schedule) -> Array:
    """The rate at every step. A learner's schedule fails here, before any training."""
    rates = [schedule(t) for t in range(STEPS)]
    for t, rate in enumerate(rates):
        is_number = np.ndim(rate) == 0 and np.asarray(rate).dtype.kind in "biuf"  # 0-d arrays too
        if not (is_number and 0 <= rate < math.inf):
            raise ValueError(f"a rate must be a number, 0 or more, but at step {t} it is {rate!r}")
    return np.array(rates, dtype=float)


def designer_lab(dataset: data.Dataset, own: OwnSchedule | None = None) -> ui.Lab:
    """A schedule, a noisy ravine and a live run. `own(t, peak, total)` joins the menu."""
    shapes: dict[str, str | OwnSchedule] = {name: name for name in experiments.SHAPES}
    if own is not None:
        shapes["yours"] = own

    def compute(
        shape: str | OwnSchedule, lr: float, warmup: int, momentum: float, final: float = 0.01
    ) -> Iterator[tuple]:
        rates = tabulate(experiments.design(shape, lr, final, warmup))
        path = experiments.ravine_path(rates.item, momentum)
        races = (
            experiments.live_run(dataset, experiments.with_momentum(schedule, momentum))
            for schedule in (rates.item, lambda t: lr)
        )
        for runs in training.side_by_side(races):
            yield rates / lr, path, runs

    def picture(figure: Figure) -> Update:
        rate_ax, ravine_ax, loss_ax = figure.subplots(1, 3, width_ratios=[1, 1.2, 1.2])
        rate_ax.set(xlim=(0, STEPS), ylim=(0, 1.08), title="The schedule")
        rate_ax.set(xlabel="step", ylabel="rate / peak rate")
        rate_ax.axhline(1, color=theme.GREY, lw=1.2)
        plan = plots.Curve(rate_ax, theme.BLUE)
        (now,) = rate_ax.plot([], [], "o", color=theme.BLUE, clip_on=False, in_layout=False)

        ui.draw_landscape(ravine_ax, experiments.RAVINE)
        ravine_ax.set_title("A noisy ravine")
        (trail,) = ravine_ax.plot([], [], color=theme.SKY, lw=0.7)
        (tail,) = ravine_ax.plot([], [], color=theme.RED, zorder=4, label=f"last {TAIL} steps")
        (ball,) = ravine_ax.plot([], [], "o", color=theme.RED, ms=5, zorder=4)  # shows when at rest

        loss_axes(loss_ax, [0.2, 0.3, 0.5, 1, 2, 3])
        loss_ax.set_title("The network")
        flat = plots.Curve(loss_ax, theme.GREY, slot=1, lw=2.6, label="constant at the peak rate")
        flat.line.set_alpha(0.6)  # wide and pale, so that it shows even behind an equal curve
        planned = plots.Curve(loss_ax, theme.BLUE, lw=1.4, label="with the schedule")
        plots.legend_below(figure)

        def update(result: tuple) -> str:
            shares, path, (run, constant) = result
            step = max(run.step, constant.step)
            plan.set(range(STEPS), shares)
            now.set_data([step - 1], [min(shares[step - 1], 1.08)])
            trail.set_data(*path.points[: step + 1].T)
            tail.set_data(*path.points[: step + 1][-TAIL:].T)
            ball.set_data(*path.points[: step + 1][-1:].T)
            planned.set_history(run, "train_loss", mark_divergence=True)
            flat.set_history(constant, "train_loss", mark_divergence=True)
            lost = path.diverged_at is not None and path.diverged_at <= step
            in_ravine = "diverged" if lost else f"{path.losses[: step + 1][-TAIL:].mean():.2g}"
            text = scores({"scheduled": run, "constant": constant})
            text += f" Ravine loss, over the red steps: {in_ravine}."
            text += f" Mean rate: {shares.mean():.0%} of the peak."
            if shares.max() > 1.08:
                text += f" The schedule leaves its panel, reaching {shares.max():.2g} peaks."
            if ui.terrain.leaves_map(experiments.RAVINE, path.points[: step + 1]):
                text += " The ravine's path swings off the map: lower the rate or the momentum."
            return text

        return update

    controls = {
        "shape": ui.Choice("shape", shapes, "cosine" if own is None else "yours"),
        "lr": ui.LogSlider("peak rate", 0.001, 3, 0.1),
        "final": ui.LogSlider("final share", 0.001, 1, 0.01),
        "warmup": ui.Slider("warm-up steps", range(0, 501, 50), 0),
        "momentum": ui.momentum_slider(),
    }
    if own is not None:
        del controls["final"]  # the learner's function decides where it ends
    return ui.Lab(
        "The schedule designer",
        controls,
        compute,
        picture,
        alt="A falling learning rate, a noisy path that closes in on a ravine's minimum, and a "
        "network's loss, which ends well below that of a run at a constant rate.",
        steps_per_frame=STEPS_PER_FRAME,
    )


def warmup_lab(dataset: data.Dataset) -> ui.Lab:
    """Several deep networks, each trained without warm-up and with it."""

    def picture(figure: Figure) -> Update:
        axes = figure.subplots(1, 2, sharey=True)
        panels = []
        for ax, title in zip(axes, ["No warm-up", "With warm-up"], strict=True):
            ax.set(xlim=(0, DEEP_STEPS), yscale="log", ylim=(0.25, 30), xlabel="step", title=title)
            plots.log_ticks(ax, "y", [0.3, 1, 3, 10, 30])
            plots.guide(ax, math.log(len(dataset.classes)), "guessing")
            curves = [plots.Curve(ax, theme.RED, lw=1.1) for _ in range(TRIALS)]
            (crosses,) = ax.plot([], [], "X", color=theme.RED, ms=9, mec="white", label="diverged")
            crosses.set(clip_on=False, in_layout=False)
            panels.append((curves, crosses))
        axes[0].set_ylabel("batch loss, smoothed")
        axes[0].plot([], [], color=theme.RED, label=f"ends below {experiments.FAILED:.0%} accuracy")
        axes[0].plot([], [], color=theme.BLUE, label="learns")
        axes[0].plot([], [], color=theme.GREY, label="still training")
        plots.legend_below(figure)

        def update(result: tuple[list[Run], list[Run]]) -> str:
            for (curves, crosses), runs in zip(panels, result, strict=True):
                for curve in curves[len(runs) :]:
                    curve.set([], [])
                for curve, run in zip(curves, runs, strict=False):
                    curve.set_losses(run, window=5, mark_divergence=False)
                    curve.line.set_color(outcome_color(run))
                ends = [run.step for run in runs if run.status == "diverged"]
                crosses.set_data(ends, [30] * len(ends))
            cold, warm = (tally(runs) for runs in result)
            text = f"No warm-up: {cold}. With warm-up: {warm}."
            failures = [run for runs in result for run in runs if experiments.failed(run)]
            if any(map(experiments.overshot, failures)):
                text += " A spike is an overshoot, which can blow a run up or kill its units."
            elif failures:
                text += " These failures have no spike: the steps are too short to get far."
            return text

        return update

    return ui.Lab(
        "Warm-up, six times over",
        {
            "lr": ui.LogSlider("peak rate", 0.003, 1, 0.15),
            "warmup": ui.Slider("warm-up steps", [0, 5, 10, 25, 50, 100, 150], 100),
            "momentum": ui.momentum_slider(),
        },
        lambda **settings: experiments.warmup_trials(dataset, **settings, seeds=range(TRIALS)),
        picture,
        alt="Without warm-up, several of six loss curves shoot upward or return to the level of "
        "guessing. With warm-up they fall.",
    )


def outcome_color(run: Run) -> str:
    if run.status == "running":
        return theme.GREY
    return theme.RED if experiments.failed(run) else theme.BLUE


def tally(runs: list[Run]) -> str:
    ended = [run for run in runs if run.status != "running"]
    accuracies = [run.val_accuracy for run in ended if not experiments.failed(run)]
    text = f"{len(ended) - len(accuracies)} of {len(ended)} failed"
    if accuracies:
        text += f", and the rest average {np.mean(accuracies):.1%} validation accuracy"
    return text


def momentum_lab(dataset: data.Dataset) -> ui.Lab:
    """A rising momentum against three fixed ones, all under cosine decay of the rate."""
    steps = range(0, STEPS, 5)

    def compute(lr: float, top: float, climb: int) -> Iterator[tuple]:
        plans = experiments.momentum_plans(top, climb)
        optimizers = [experiments.momentum_optimizer(lr, plan) for plan in plans.values()]
        effective = [
            [each.schedules["lr"](t) / (1 - each.schedules["momentum"](t)) for t in steps]
            for each in optimizers
        ]
        races = (experiments.live_run(dataset, each, eval_every=40) for each in optimizers)
        for runs in training.side_by_side(races):
            yield effective, dict(zip(plans, runs, strict=True))

    def picture(figure: Figure) -> Update:
        rate_ax, loss_ax = figure.subplots(1, 2)
        rate_ax.set(xlim=(0, STEPS), yscale="log", ylim=(0.001, 12), xlabel="step")
        rate_ax.set_ylabel("effective rate, η / (1 − μ)")
        plots.log_ticks(rate_ax, "y", [0.001, 0.01, 0.1, 1, 10])
        loss_axes(loss_ax, [0.2, 0.3, 0.5, 1, 2, 5])
        colors = [theme.GREY, theme.BLUE, theme.RED, theme.GREEN]
        rates, losses = [], []
        for slot, (name, color) in enumerate(
            zip(experiments.momentum_plans(), colors, strict=True)
        ):
            style = "--" if name == "raised" else "-"
            rates.append(plots.Curve(rate_ax, color, slot, ls=style, label=name))
            losses.append(plots.Curve(loss_ax, color, slot, ls=style))
        plots.legend_below(figure)

        def update(result: tuple) -> str:
            effective, runs = result
            for rate, values, loss, run in zip(
                rates, effective, losses, runs.values(), strict=True
            ):
                rate.set(steps, values)
                loss.set_history(run, "train_loss", mark_divergence=True)
            return scores(runs)

        return update

    return ui.Lab(
        "Raising the momentum",
        {
            "lr": ui.LogSlider("peak rate", 0.001, 0.1, 0.015),
            "top": ui.Slider("top momentum", [0.6, 0.7, 0.8, 0.9, 0.95, 0.97, 0.99], 0.99),
            "climb": ui.Slider("steps to the top", range(100, STEPS + 1, 100), 500),
        },
        compute,
        picture,
        alt="Effective rates and training losses of four runs. A momentum of 0.99 from the start "
        "does badly, a momentum raised to 0.99 does better, and a steady 0.9 does best.",
        steps_per_frame=STEPS_PER_FRAME,
    )
