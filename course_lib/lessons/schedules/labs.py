"""The lesson's labs."""

import math
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from course_lib import Recipe, Run, data, training, ui
from course_lib.checks import Array
from course_lib.lessons.schedules import experiments, recipes
from course_lib.lessons.schedules.experiments import TAIL, TRIALS, OwnSchedule
from course_lib.optim.schedules import Schedule
from course_lib.training.recipe import setting_in
from course_lib.ui import plots, theme
from course_lib.ui.labs.canvas import Update

STEPS_PER_FRAME = 25  # slow enough to watch


def scores(recipe: Recipe, runs: dict[str, Run]) -> str:
    """A caption: the step, each run's latest figures, and what to do about any that blew up."""
    heading = f"Training loss (and validation {plots.score_name(recipe.dataset)})"
    text = plots.race_caption(runs, heading, lambda r: f"{r.train_loss:.3f} ({plots.val_score(r)})")
    alive = [run for run in runs.values() if run.status != "diverged"]
    if any(run.train_loss > 1.3 * run.history.train_loss[0] for run in alive):
        text += " A loss that shoots up means that the updates overshoot: lower the rate."
    return text


def steps_slider(label: str, recipe: Recipe, percents: Iterable[int], start: int) -> ui.Slider:
    """A number of steps, at these percentages of the run."""
    stops = [recipe.steps * percent // 100 for percent in percents]
    return ui.Slider(label, stops, recipe.steps * start // 100)


def tabulate(schedule: Schedule, steps: int) -> Array:
    """The rate at every step. A learner's schedule fails here, before any training."""
    rates = [schedule(t) for t in range(steps)]
    for t, rate in enumerate(rates):
        is_number = np.ndim(rate) == 0 and np.asarray(rate).dtype.kind in "biuf"  # 0-d arrays too
        if not (is_number and 0 <= rate < math.inf):
            raise ValueError(f"a rate must be a number, 0 or more, but at step {t} it is {rate!r}")
    return np.array(rates, dtype=float)


def designer_lab(recipe: Recipe | data.Dataset, own: OwnSchedule | None = None) -> ui.Lab:
    """A schedule, a noisy ravine and a live run. `own(t, peak, total)` joins the menu."""
    recipe = ui.lab_recipe(recipe, recipes.base, ui.needs.RATE)
    shapes: dict[str, str | OwnSchedule] = {name: name for name in experiments.SHAPES}
    if own is not None:
        shapes["yours"] = own

    def compute(
        recipe: Recipe, shape: str | OwnSchedule, warmup: int, final: float = 0.01
    ) -> Iterator[tuple]:
        peak, steps = recipe.setting("lr"), recipe.steps
        rates = tabulate(experiments.design(shape, peak, steps, final, warmup), steps)
        path = experiments.ravine_path(recipe, rates.item)
        racers = recipe.but(schedule=lambda lr, steps: rates.item), recipe.but(schedule=None)
        for runs in training.side_by_side(racer.train_steps() for racer in racers):
            yield rates / peak, path, runs

    def picture(figure: Figure) -> Update:
        rate_ax, ravine_ax, loss_ax = figure.subplots(1, 3, width_ratios=[1, 1.2, 1.2])
        plots.step_axis(rate_ax, recipe)
        rate_ax.set(ylim=(0, 1.08), ylabel="rate / peak rate", title="The schedule")
        rate_ax.axhline(1, color=theme.GREY, lw=1.2)
        plan = plots.Curve(rate_ax, theme.BLUE)
        (now,) = rate_ax.plot([], [], "o", color=theme.BLUE, clip_on=False, in_layout=False)

        ui.draw_landscape(ravine_ax, experiments.RAVINE)
        ravine_ax.set_title("A noisy ravine")
        (trail,) = ravine_ax.plot([], [], color=theme.SKY, lw=0.7)
        (tail,) = ravine_ax.plot([], [], color=theme.RED, zorder=4, label=f"last {TAIL} steps")
        (ball,) = ravine_ax.plot([], [], "o", color=theme.RED, ms=5, zorder=4)  # shows when at rest

        pale = {"color": theme.GREY, "lw": 2.6, "alpha": 0.6}  # it shows behind an equal curve
        thin = {"color": theme.BLUE, "lw": 1.4}
        racers = {"constant at the peak rate": pale, "with the schedule": thin}
        panels = plots.RunPanels(recipe, racers)
        panels.loss(loss_ax, (0.087, 1.3), "train", title="The network", ylabel="training loss")
        plots.legend_below(figure)

        def update(result: tuple) -> str:
            shares, path, (run, constant) = result
            step = max(run.step, constant.step)
            plan.set(range(recipe.steps), shares)
            now.set_data([step - 1], [min(shares[step - 1], 1.08)])
            trail.set_data(*path.points[: step + 1].T)
            tail.set_data(*path.points[: step + 1][-TAIL:].T)
            ball.set_data(*path.points[: step + 1][-1:].T)
            panels.update([constant, run])
            lost = path.diverged_at is not None and path.diverged_at <= step
            in_ravine = "diverged" if lost else f"{path.losses[: step + 1][-TAIL:].mean():.2g}"
            text = scores(recipe, {"scheduled": run, "constant": constant})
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
        # The learner's function decides for itself where it ends.
        "final": ui.LogSlider("final share", 0.001, 1, 0.01) if own is None else None,
        "warmup": steps_slider("warm-up steps", recipe, range(0, 51, 5), 0),
    }
    return ui.RecipeLab(
        "The schedule designer",
        recipe,
        controls,
        picture,
        compute,
        alt="A falling learning rate, a noisy path that closes in on a ravine's minimum, and a "
        "network's loss, which ends well below that of a run at a constant rate.",
        steps_per_frame=STEPS_PER_FRAME,
    )


def warmup_lab(recipe: Recipe | data.Dataset) -> ui.Lab:
    """Several deep networks, each trained without warm-up and with it."""
    recipe = ui.lab_recipe(recipe, recipes.deep, ui.needs.RATE, ui.needs.CLASSES)

    def picture(figure: Figure) -> Update:
        axes = figure.subplots(1, 2, sharey=True)
        panels = []
        for ax, title in zip(axes, ["No warm-up", "With warm-up"], strict=True):
            plots.step_axis(ax, recipe)
            plots.loss_axis(ax, recipe, (0.11, 13))
            plots.guide(ax, plots.guessing_loss(recipe), "guessing")
            ax.set_title(title)
            curves = [plots.Curve(ax, theme.RED, lw=1.1) for _ in range(TRIALS)]
            (crosses,) = ax.plot([], [], "X", color=theme.RED, ms=9, mec="white", label="diverged")
            crosses.set(clip_on=False, in_layout=False)
            panels.append((curves, crosses))
        axes[0].set_ylabel("batch loss, smoothed")
        poor = f"ends below {experiments.pass_mark(recipe.dataset):.0%} accuracy"
        axes[0].plot([], [], color=theme.RED, label=poor)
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
                crosses.set_data(ends, [axes[0].get_ylim()[1]] * len(ends))
            cold, warm = (tally(runs) for runs in result)
            text = f"No warm-up: {cold}. With warm-up: {warm}."
            failures = [run for runs in result for run in runs if experiments.failed(run)]
            if any(map(experiments.overshot, failures)):
                text += " A spike is an overshoot, which can blow a run up or kill its units."
            elif failures:
                text += " These failures have no spike: the steps are too short to get far."
            return text

        return update

    warmup = steps_slider("warm-up steps", recipe, [0, 2, 4, 10, 20, 40, 60], 40)
    return ui.RecipeLab(
        "Warm-up, six times over",
        recipe,
        {"lr": ui.LogSlider("peak rate", 0.003, 1, 0.15), "warmup": warmup},
        picture,
        experiments.warmup_trials,
        alt="Without warm-up, several of six loss curves shoot upward or return to the level of "
        "guessing. With warm-up they fall.",
    )


def outcome_color(run: Run) -> str:
    if run.status == "running":
        return theme.GREY
    return theme.RED if experiments.failed(run) else theme.BLUE


def tally(runs: list[Run]) -> str:
    ended = [run for run in runs if run.status != "running"]
    accuracies = [run.val_score for run in ended if not experiments.failed(run)]
    text = f"{len(ended) - len(accuracies)} of {len(ended)} failed"
    if accuracies:
        text += f", and the rest average {np.mean(accuracies):.1%} validation accuracy"
    return text


def momentum_lab(recipe: Recipe | data.Dataset) -> ui.Lab:
    """A rising momentum against three fixed ones, all under the recipe's schedule of the rate."""
    recipe = ui.lab_recipe(recipe, recipes.gentle, ui.needs.RATE, ui.needs.MOMENTUM)
    steps = range(0, recipe.steps, 5)
    sums = setting_in(recipe.optimizer, "momentum")[1] == "momentum"  # Adam averages instead
    lowest = 10.0 ** math.floor(math.log10(recipe.setting("lr") or 0.01) - 1)  # on the rate's axis

    def compute(recipe: Recipe, top: float, climb: int) -> Iterator[tuple]:
        plans, peak = experiments.momentum_plans(top, climb), recipe.setting("lr")
        rate = recipe.schedule(peak, recipe.steps) if recipe.schedule else lambda t: peak
        effective = [[rate(t) / (1 - mu(t) if sums else 1) for t in steps] for mu in plans.values()]
        races = (experiments.with_momentum(recipe, plan).train_steps() for plan in plans.values())
        for runs in training.side_by_side(races):
            yield effective, dict(zip(plans, runs, strict=True))

    def picture(figure: Figure) -> Update:
        rate_ax, loss_ax = figure.subplots(1, 2)
        styles: list[Any] = [theme.GREY, theme.BLUE, theme.RED, {"color": theme.GREEN, "ls": "--"}]
        names = experiments.momentum_plans(top=0.99, climb=0)
        panels = plots.RunPanels(recipe, dict(zip(names, styles, strict=True)))
        panels.loss(loss_ax, (0.087, 2.2), "train", title="", ylabel="training loss")
        plots.step_axis(rate_ax, recipe)
        rate_ax.set(yscale="log", ylim=(lowest, 12000 * lowest))
        rate_ax.set_ylabel(f"effective rate, {'η / (1 − μ)' if sums else 'η'}")
        plots.log_ticks(rate_ax, "y", [lowest * 10**power for power in range(5)])
        rates = panels.curves(rate_ax)
        plots.legend_below(figure)

        def update(result: tuple) -> str:
            effective, runs = result
            for rate, values in zip(rates, effective, strict=True):
                rate.set(steps, values)
            panels.update(runs)
            return scores(recipe, runs)

        return update

    return ui.RecipeLab(
        "Raising the momentum",
        recipe,
        {
            "lr": ui.LogSlider("peak rate", 0.001, 0.1, 0.015),
            "top": ui.Slider("top momentum", [0.6, 0.7, 0.8, 0.9, 0.95, 0.97, 0.99], 0.99),
            "climb": steps_slider("steps to the top", recipe, range(10, 101, 10), 50),
            "momentum": None,
        },
        picture,
        compute,
        alt="Effective rates and training losses of four runs. A momentum of 0.99 from the start "
        "does badly, a momentum raised to 0.99 does better, and a steady 0.9 does best.",
        steps_per_frame=STEPS_PER_FRAME,
    )
