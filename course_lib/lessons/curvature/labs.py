"""The lesson's labs."""

from dataclasses import replace

import numpy as np
from matplotlib.figure import Figure

from course_lib import data, optim, ui
from course_lib.analysis import landscapes
from course_lib.analysis.landscapes import Landscape
from course_lib.checks import Array
from course_lib.lessons.curvature import exercises, experiments
from course_lib.lessons.curvature.experiments import Spectra, StepRule, Trace
from course_lib.ui import plots, theme
from course_lib.ui.labs.canvas import Update

PASS = replace(landscapes.saddle(), start=(-2.0, 0.0))
RAVINE = replace(landscapes.ravine(steepness=8, angle=30), start=PASS.start)


def spectrum_lab() -> ui.Lab:
    """Every eigenvalue of a small network's Hessian, as it trains."""

    def picture(figure: Figure) -> Update:
        all_ax, top_ax, loss_ax = figure.subplots(1, 3)
        size = experiments.spiral_loss([8, 8]).start.size
        all_ax.set_yscale("symlog", linthresh=0.01)
        all_ax.set(xlim=(-3, size + 4), ylim=(-100, 1000), title=f"All {size} eigenvalues")
        all_ax.set(xlabel="rank, lowest first")
        plots.log_ticks(all_ax, "y", [-10, -1, -0.1, 0, 0.1, 1, 10, 100])
        plots.guide(all_ax, 0)
        first = plots.Curve(all_ax, theme.GREY, lw=1.2, label="at the start")
        latest = plots.Curve(all_ax, theme.GREEN, ls="", marker=".", ms=4, label="latest")
        for ax in top_ax, loss_ax:
            ax.set(xlim=(0, experiments.SPECTRUM_STEPS), xlabel="step", yscale="log")
        top_ax.set(ylim=(0.01, 500), title="The top eigenvalue")
        plots.log_ticks(top_ax, "y", [0.01, 0.1, 1, 10, 100])
        top = plots.Curve(top_ax, theme.GREEN, marker=".")
        limit = plots.Curve(top_ax, theme.RED, ls="--", lw=1.3, label=r"limit, $2(1+\mu)/\eta$")
        loss_ax.set(ylim=(3e-4, 50), title="Loss")
        plots.log_ticks(loss_ax, "y", [0.001, 0.01, 0.1, 1, 10])
        loss = plots.Curve(loss_ax, theme.TRAIN, lw=1)
        plots.legend_below(figure)

        def update(run: Spectra) -> str:
            loss.set(range(len(run.losses)), run.losses)
            top.set(run.steps, run.top)
            limit.set(top_ax.get_xlim(), [run.limit] * 2)
            start, now = (run.eigenvalues[i] if run.steps else np.array([]) for i in (0, -1))
            first.set(np.arange(len(start)) + 1, start)
            latest.set(np.arange(len(now)) + 1, now)
            if not run.steps:
                return "Measuring the first Hessian."
            wrecked = run.losses[-1] > 1.2 * run.losses[0]
            return (
                f"Step {len(run.losses) - 1}: loss {run.losses[-1]:.3f}, after {run.rises} rises. "
                f"Eigenvalues at step {run.steps[-1]}: top {now[-1]:.3g} (peak "
                f"{run.top.max():.3g}, limit {run.limit:.3g}), lowest {now[0]:.2g}. "
                f"Negative: {experiments.count_negative(now)} "
                f"({experiments.count_negative(start)} at the start). "
                f"Under 1% of the largest in size: {experiments.count_flat(now)}."
                + " The steps overshoot so far that the loss is above its start."
                * wrecked
            )

        return update

    return ui.Lab(
        "The spectrum of a network",
        {"lr": ui.rate_slider(0.5, low=0.01), "momentum": ui.momentum_slider(0)},
        lambda lr, momentum: experiments.spectrum_run(lr, momentum),
        picture,
        alt="Most eigenvalues end near zero. The top one climbs to the speed limit, where the "
        "loss begins to jitter, and is pushed back under it.",
    )


def shaded_bands(landscape: Landscape) -> Array:
    """A contour map as pixels (lighter is lower), which a menu can swap without a redraw."""
    x1, x2 = np.meshgrid(np.linspace(*PASS.xlim, 220), np.linspace(*PASS.ylim, 220)[::-1])
    heights = landscape.loss(x1, x2)
    bands = np.digitize(heights, np.quantile(heights, np.linspace(0, 1, 10)[1:-1] ** 1.8))
    return np.asarray(theme.TERRAIN(bands / bands.max()))[..., :3] ** 1.5


def newton_lab(step: StepRule = exercises.newton_step) -> ui.Lab:
    """Gradient descent, a Newton `step(grad, H)` (ours, while yours is blank), and the safe one."""
    blank = exercises.newton.check(step).status == "not attempted"
    rule = exercises.newton_step if blank else step
    whose = "our step" if rule is exercises.newton_step else "your step"
    names = ["Gradient descent", f"Plain Newton ({whose})", "Safeguarded Newton"]
    colors = [theme.optimizer_color(name) for name in ("SGD", "Newton", "Newton")]

    def compute(landscape: Landscape, x2: float, lr: float) -> tuple[Landscape, list[Array]]:
        start = np.array([landscape.start[0], x2])
        return landscape, [
            landscapes.descend(landscape, optim.SGD(lr), experiments.NEWTON_STEPS, start).points,
            experiments.plain_path(landscape, start, rule),
            experiments.safe_path(landscape, start),
        ]

    def picture(figure: Figure) -> Update:
        maps, trails, ends = [], [], []
        for ax, name, color in zip(figure.subplots(1, 3), names, colors, strict=True):
            ax.set(xlim=PASS.xlim, ylim=PASS.ylim, xlabel="$x_1$", ylabel="$x_2$", title=name)
            ax.label_outer()
            (stars,) = ax.plot([], [], "*", color=theme.BLACK, ms=11, zorder=theme.ON_TOP)
            maps.append((ui.Raster(ax), stars))
            trails.append(ax.plot([], [], ".-", color=color, lw=1.2, ms=6)[0])
            ends.append(ax.plot([], [], "o", mfc="none", mec=theme.RED, mew=2, ms=15)[0])
        shades = {each: shaded_bands(each) for each in (PASS, RAVINE)}
        shown = None

        def update(result: tuple[Landscape, list[Array]]) -> str:
            nonlocal shown
            landscape, paths = result
            if landscape is not shown:
                shown = landscape
                for ground, stars in maps:
                    ground.set_colors(shades[landscape])
                    stars.set_data(*np.transpose(landscape.minima))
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


def lbfgs_lab(dataset: data.Dataset) -> ui.Lab:
    """L-BFGS against momentum, on the full batch and on random ones."""
    full = experiments.image_loss(dataset)

    def picture(figure: Figure) -> Update:
        ax = figure.subplots()
        ax.set(xlim=(0, experiments.GRADIENTS), xlabel="gradients computed", yscale="log")
        ax.set(ylim=(0.08, 10), ylabel=f"loss on all {len(full.y):,} pictures")
        plots.log_ticks(ax, "y", [0.1, 0.2, 0.5, 1, 2, 5, 10])
        curves = [
            plots.Curve(ax, theme.optimizer_color(name.split(",")[0]), ls=style, label=name)
            for name, style in zip(experiments.RUNNERS, ["-", "-", ":"], strict=True)
        ]
        (stops,) = ax.plot([], [], "X", color=theme.BLACK, ms=9, label="gave up")
        plots.legend_below(figure)

        def update(traces: dict[str, Trace]) -> str:
            for curve, trace in zip(curves, traces.values(), strict=True):
                curve.set(trace.gradients, trace.losses)
            ended = [trace for trace in traces.values() if trace.gave_up]
            stops.set_data([t.gradients[-1] for t in ended], [t.losses[-1] for t in ended])
            scores = "; ".join(f"{name}: {t.losses[-1]:.3f}" for name, t in traces.items())
            losses = traces["Momentum"].losses
            return (
                f"{scores}."
                + " L-BFGS gave up: its line search found no lower point." * bool(ended)
                + " Momentum is overshooting: lower its rate." * (not losses[-1] <= losses[0])
            )

        return update

    return ui.Lab(
        "L-BFGS against momentum",
        {
            "batch": ui.Slider("batch size", [20, 50, 100, 200, 500], experiments.IMAGES),
            "lr": ui.LogSlider("Momentum's rate", 0.003, 3, 0.1),
            "momentum": ui.momentum_slider(),
        },
        lambda batch, lr, momentum: experiments.race(full, batch, lr, momentum),
        picture,
        alt="On the full batch, L-BFGS lowers the loss in far fewer gradients than momentum.",
    )
