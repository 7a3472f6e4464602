"""The lesson's labs."""

from dataclasses import replace

import numpy as np
from matplotlib.figure import Figure

from course_lib import Recipe, data, optim, ui
from course_lib.analysis import landscapes
from course_lib.analysis.landscapes import Landscape
from course_lib.checks import Array
from course_lib.lessons.curvature import exercises, experiments, recipes
from course_lib.lessons.curvature.experiments import Runner, Spectra, StepRule
from course_lib.ui import plots, theme
from course_lib.ui.labs.canvas import Update

PASS = replace(landscapes.saddle(), start=(-2.0, 0.0))
RAVINE = replace(landscapes.ravine(8, angle=30), start=PASS.start, xlim=PASS.xlim, ylim=PASS.ylim)
SMALL = ui.needs.Need(
    "a network of at most 1,000 parameters, since it measures the whole Hessian again and again",
    lambda recipe: recipe.new_network().params.size <= 1000,
)


def spectrum_lab(recipe: Recipe | None = None) -> ui.Lab:
    """Every eigenvalue of a small network's Hessian, as it trains."""
    recipe = ui.lab_recipe(recipe, recipes.spiral, SMALL)
    formula = r"2(1+\mu)/\eta" + r"/(1+2\mu)" * isinstance(recipe.optimizer, optim.Nesterov)
    has_limit = not np.isnan(experiments.curvature_limit(recipe))

    def picture(figure: Figure) -> Update:
        all_ax, top_ax, loss_ax = figure.subplots(1, 3)
        size = recipe.new_network().params.size
        all_ax.set_yscale("symlog", linthresh=0.01)
        all_ax.set(xlim=(-3, size + 4), ylim=(-100, 1000), title=f"All {size} eigenvalues")
        all_ax.set(xlabel="rank, lowest first")
        plots.log_ticks(all_ax, "y", [-10, -1, -0.1, 0, 0.1, 1, 10, 100])
        plots.guide(all_ax, 0)
        first = plots.Curve(all_ax, theme.GREY, lw=1.2, label="at the start")
        latest = plots.Curve(all_ax, theme.GREEN, ls="", marker=".", ms=4, label="latest")
        for ax in top_ax, loss_ax:
            plots.step_axis(ax, recipe)
        top_ax.set(yscale="log", ylim=(0.01, 500), title="The top eigenvalue")
        plots.log_ticks(top_ax, "y", [0.01, 0.1, 1, 10, 100])
        top = plots.Curve(top_ax, theme.GREEN, marker=".")
        limit = plots.Curve(
            top_ax, theme.RED, ls="--", lw=1.3, label=f"limit, ${formula}$" * has_limit
        )
        plots.loss_axis(loss_ax, recipe, (0.00027, 45))
        loss_ax.set_title("Loss")
        loss = plots.Curve(loss_ax, theme.TRAIN, lw=1)
        plots.legend_below(figure)

        def update(run: Spectra) -> str:
            loss.set(range(len(run.losses)), run.losses, run.diverged_at)
            top.set(run.steps, run.top)
            limit.set(top_ax.get_xlim(), [run.limit] * 2)
            start, now = (run.eigenvalues[i] if run.steps else np.array([]) for i in (0, -1))
            first.set(np.arange(len(start)) + 1, start)
            latest.set(np.arange(len(now)) + 1, now)
            if not run.steps:
                return "Measuring the first Hessian."
            of_limit = f", limit {run.limit:.3g}" * has_limit
            wrecked = not run.losses[-1] <= 1.2 * run.losses[0]
            return (
                f"Step {len(run.losses) - 1}: loss {run.losses[-1]:.3f}, after {run.rises} rises. "
                f"Eigenvalues at step {run.steps[-1]}: top {now[-1]:.3g} (peak "
                f"{run.top.max():.3g}{of_limit}), lowest {now[0]:.2g}. "
                f"Negative: {experiments.count_negative(now)} "
                f"({experiments.count_negative(start)} at the start). "
                f"Under 1% of the largest in size: {experiments.count_flat(now)}."
                + " The steps overshoot so far that the loss is above its start."
                * wrecked
            )

        return update

    return ui.RecipeLab(
        "The spectrum of a network",
        recipe,
        {"lr": ui.rate_slider(0.5, low=0.01)},
        picture,
        experiments.spectrum_run,
        alt="Most eigenvalues end near zero. The top one climbs to the speed limit, where the "
        "loss begins to jitter, and is pushed back under it.",
    )


def newton_lab(step: StepRule = exercises.newton_step) -> ui.Lab:
    """Gradient descent, a Newton `step(grad, H)` (ours, while yours is blank), and the safe one."""
    blank = exercises.newton.check(step).status == "not attempted"
    rule = exercises.newton_step if blank else step
    whose = "our step" if rule is exercises.newton_step else "your step"
    names = ["Gradient descent", f"Plain Newton ({whose})", "Safeguarded Newton"]
    colors = [theme.optimizer_color(name) for name in ("SGD", "Newton", "Newton")]

    def compute(landscape: Landscape, x2: float, lr: float) -> list[Array]:
        start = np.array([landscape.start[0], x2])
        return [
            landscapes.descend(landscape, optim.SGD(lr), experiments.NEWTON_STEPS, start).points,
            experiments.plain_path(landscape, start, rule),
            experiments.safe_path(landscape, start),
        ]

    def picture(figure: Figure, landscape: Landscape) -> Update:
        trails, ends = [], []
        for ax, name, color in zip(figure.subplots(1, 3), names, colors, strict=True):
            ui.draw_landscape(ax, replace(landscape, start=(np.nan, np.nan)))  # a slider sets it
            ax.set_title(name)
            ax.label_outer()
            trails.append(ax.plot([], [], ".-", color=color, lw=1.2, ms=6)[0])
            ends.append(ax.plot([], [], "o", mfc="none", mec=theme.RED, mew=2, ms=15)[0])

        def update(paths: list[Array]) -> str:
            reports = []
            for name, trail, end, points in zip(names, trails, ends, paths, strict=True):
                trail.set_data(*points.T)
                end.set_data(*points[-1:].T)
                losses = landscape.loss(*points.T)
                settled = int(np.argmax(np.abs(losses - losses[-1]) < 1e-6))
                left = ", overshooting off the map" * ui.terrain.leaves_map(PASS, points)
                score = f"loss {losses[-1]:.3f} at step {settled}"
                lost = losses[-1] > 100 or not np.isfinite(losses[-1])
                reports.append(f"{name}: {'diverges' if lost else score}{left}.")
            return " ".join(reports)

        return update

    return ui.Lab(
        f"{experiments.NEWTON_STEPS} steps, with and without curvature",
        {
            "x2": ui.Slider("start's x₂", np.arange(0, 1.3, 0.1), 0.3),
            "lr": ui.LogSlider("descent's rate", 0.01, 3, 0.2),
            "landscape": ui.Choice("landscape", {"saddle": PASS, "turned ravine": RAVINE}),
        },
        compute,
        picture,
        height=2.9,
        alt="From the same start, gradient descent and safeguarded Newton head for a minimum, "
        "while plain Newton jumps to the saddle between the minima and stays there.",
    )


def lbfgs_lab(recipe: Recipe | data.Dataset) -> ui.Lab:
    """L-BFGS against the recipe's optimizer, on the full batch and on random ones."""
    recipe = ui.lab_recipe(recipe, recipes.pictures)
    full = experiments.full_loss(recipe)
    rival = type([*optim.parts(recipe.optimizer)][-1]).__name__
    color = theme.optimizer_color("L-BFGS")
    styles = {
        rival: {"color": theme.optimizer_color(rival)},
        "L-BFGS": {"color": color},
        "L-BFGS, one batch per step": {"color": color, "ls": ":"},
    }

    def picture(figure: Figure) -> Update:
        ax = figure.subplots()
        ax.set(xlim=(0, recipe.steps), xlabel="gradients computed")
        ax.set_ylabel(f"loss on all {len(full.y):,} examples")
        plots.loss_axis(ax, recipe, (0.035, 4.35))
        curves = plots.RunPanels(recipe, styles).curves(ax)
        (stops,) = ax.plot([], [], "X", color=theme.BLACK, ms=9, label="gave up")
        plots.legend_below(figure)

        def update(runners: list[Runner]) -> str:
            for curve, runner in zip(curves, runners, strict=True):
                curve.set(runner.gradients, runner.losses)
            ended = [runner for runner in runners if runner.gave_up]
            stops.set_data([r.gradients[-1] for r in ended], [r.losses[-1] for r in ended])
            scores = (f"{n}: {r.losses[-1]:.3f}" for n, r in zip(styles, runners, strict=True))
            losses = runners[0].losses
            return (
                f"{'; '.join(scores)}."
                + " L-BFGS gave up: its line search found no lower point." * bool(ended)
                + f" {rival} is overshooting: lower its rate." * (not losses[-1] <= losses[0])
            )

        return update

    return ui.RecipeLab(
        f"L-BFGS against {rival}",
        recipe,
        {
            "batch_size": ui.Slider("batch size", [20, 50, 100, 200, 500], len(full.y)),
            "lr": ui.LogSlider(f"{rival}'s rate", 0.003, 3, 0.1),
        },
        picture,
        lambda recipe: experiments.race(recipe, full),
        alt="On the full batch, L-BFGS lowers the loss in far fewer gradients than momentum.",
    )
