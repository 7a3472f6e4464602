"""The lesson's labs."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache, partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure

from course_lib import Run, optim, ui
from course_lib.analysis import landscapes
from course_lib.analysis.landscapes import Landscape, Path
from course_lib.lessons.optimizers import experiments
from course_lib.lessons.optimizers.experiments import MAP_RATES, MAP_STEPS, SOLVED, OneStep, Rule
from course_lib.ui import plots, theme
from course_lib.ui.labs.canvas import Update
from course_lib.ui.labs.controls import Control

ALL_RULES = (optim.SGD, optim.Momentum, optim.Nesterov, optim.AdaGrad, optim.RMSProp, optim.Adam)
LANDSCAPES = (
    landscapes.ravine(),
    landscapes.ravine(angle=45),
    landscapes.plateau(),
    landscapes.saddle(),
    landscapes.rosenbrock(),
)
PATH_STEPS = 120
ARRIVED = 0.01  # a path has arrived once its loss stays below this


def ravine_caption(ravine: Landscape, path: Path, lr: float, limit: float) -> str:
    """What became of a path down a ravine on which the rate must stay below `limit`."""
    outcomes = {
        "below": f"Loss after {len(path.losses) - 1} steps: {path.losses[-1]:.2g}.",
        "at": "The rate is exactly at its limit: the path bounces across the ravine for ever.",
        "above": "Diverging: each swing across the ravine is wider than the last.",
    }
    aside = " The path leaves the map." * ui.terrain.leaves_map(ravine, path.points)
    return outcomes[experiments.side_of_limit(lr, limit)] + aside


def map_lab() -> ui.Lab:
    """Every pairing of learning rate and momentum on a ravine, beside the path of one of them."""
    rules = {"Momentum": optim.Momentum, "Nesterov": optim.Nesterov}
    loss_map = lru_cache(maxsize=1)(experiments.loss_map)
    lowest, highest = 1e-12, 100.0

    def compute(lr: float, momentum: float, steepness: float, rule: Rule) -> tuple:
        path = landscapes.descend(landscapes.ravine(steepness), rule(lr, momentum), MAP_STEPS)
        return lr, momentum, steepness, rule, path, loss_map(rule, steepness)

    def picture(figure: Figure) -> Update:
        left, right = figure.subplots(1, 2, gridspec_kw={"wspace": 0.08})
        cells = ui.Raster(left)
        left.set(xscale="log", xlim=MAP_RATES, ylim=(0, 1), title="One run in each cell")
        left.set(xlabel="learning rate", ylabel="momentum")
        plots.log_ticks(left, "x", [0.001, 0.01, 0.1, 1])
        scale = ScalarMappable(LogNorm(lowest, highest), "viridis_r")
        figure.colorbar(scale, ax=left, label=f"loss after {MAP_STEPS} steps", pad=0.02)
        (edge,) = left.plot(
            [], [], "--", color=theme.RED, label="stability limit, from the formula"
        )
        (chosen,) = left.plot([], [], "o", ms=9, mfc="white", mec="black", label="your settings")
        chosen.set(clip_on=False, in_layout=False)

        ravine = landscapes.ravine()
        (contours,) = right.plot([], [], color="#9aa3ad", lw=0.5)
        (trail,) = right.plot([], [], ".-", lw=1, ms=3)
        ui.terrain.mark_start_and_minima(right, ravine)
        right.set_title("The run with your settings")
        plots.legend_below(figure)

        def update(result: tuple) -> str:
            lr, momentum, steepness, rule, path, losses = result
            exponents = np.log10(losses.clip(lowest, highest))
            exponents[losses > experiments.blown_up(steepness)] = np.nan
            cells.set_values(exponents, "viridis_r", math.log10(lowest), math.log10(highest))
            momenta = np.linspace(0, 1, 30)
            edge.set_data(experiments.stability_limit(rule, momenta, steepness), momenta)
            chosen.set_data([lr], [momentum])
            widths = np.array([0.5, 1.5, 3, 5, 8, 12]) / steepness**0.5
            contours.set_data(*ui.terrain.ellipses(np.diag([1, steepness]), widths))
            trail.set(data=path.points.T, color=theme.optimizer_color(rule.__name__))
            limit = experiments.stability_limit(rule, momentum, steepness)
            outcome = ravine_caption(ravine, path, lr, limit)
            return f"{outcome} At this momentum the learning rate must stay below {limit:.3g}."

        return update

    return ui.Lab(
        "The map of learning rate and momentum",
        {
            "lr": ui.rate_slider(0.03, *MAP_RATES),
            "momentum": ui.momentum_slider(0.7),
            "steepness": ui.LogSlider("steepness", 4, 500, 50),
            "rule": ui.Choice("rule", rules),
        },
        compute,
        picture,
        alt="A map of the final loss against learning rate and momentum. The best region lies at "
        "middling momentum, just inside a curve beyond which every run diverges.",
        height=3.6,
    )


def step_lab() -> ui.Lab:
    """The vectors that make up one step of Momentum and of Nesterov, from the same state."""
    ravine = replace(landscapes.ravine(steepness=8), xlim=(-4.4, 1.4), ylim=(-1.7, 1.5))

    def picture(figure: Figure) -> Update:
        panels = []
        for ax, name in zip(figure.subplots(1, 2), ["Momentum", "Nesterov"], strict=True):
            ui.draw_landscape(ax, ravine)
            ax.set(aspect="equal", title=name)
            (trail,) = ax.plot([], [], ".-", color=theme.GREY, lw=1, label="steps so far")
            (probe,) = ax.plot([], [], "o", ms=13, mfc="none", mec=theme.RED)
            probe.set_label("gradient taken here")
            arrows = [
                plots.Arrow(ax, theme.GREEN, label="coast"),
                plots.Arrow(ax, theme.RED, label="push"),
                plots.Arrow(ax, theme.BLACK, label="whole step", lw=1.2),
            ]
            panels.append((trail, probe, arrows))
        plots.legend_below(figure)

        def update(step: OneStep) -> str:
            here = step.trail[-1]
            ahead = here + step.coast
            choices = [(here, step.push_here), (ahead, step.push_ahead)]
            for (trail, probe, arrows), (probed, push) in zip(panels, choices, strict=True):
                trail.set_data(*step.trail.T)
                probe.set_data(*probed[:, None])
                ends = [(here, ahead), (ahead, ahead + push), (here, ahead + push)]
                for arrow, (tail, head) in zip(arrows, ends, strict=True):
                    arrow.set(tail, head)
            landings = [ahead + push for _, push in choices]
            after = [ravine.loss(*point) for point in landings]
            cut_off = ui.terrain.leaves_map(ravine, np.array([*step.trail, ahead, *landings]))
            return (
                f"The loss is {ravine.loss(*here):.3g}. After this step it is {after[0]:.3g} "
                f"with Momentum and {after[1]:.3g} with Nesterov."
            ) + " The steps are so long that they leave the map." * cut_off

        return update

    return ui.Lab(
        "One step, taken apart",
        {
            "lr": ui.rate_slider(0.1, 0.01, 0.2),
            "momentum": ui.momentum_slider(0.9),
            "step": ui.Slider("steps so far", range(1, 6), 1),
        },
        lambda lr, momentum, step: experiments.one_step(ravine, lr, momentum, step),
        picture,
        alt="Both rules coast across the ravine's floor. Momentum's push, measured before the "
        "coast, adds to the overshoot; Nesterov's, measured after it, points back.",
        height=3.2,
    )


def sliders_for(
    rules: Sequence[Rule], lr: float, adaptive_lr: float, high: float
) -> dict[str, Control]:
    """The sliders that at least one of `rules` listens to."""
    sliders: dict[str, Control] = {}
    if not all(map(experiments.is_adaptive, rules)):
        sliders["lr"] = ui.rate_slider(lr, 1e-4, high)
    if any(map(experiments.is_adaptive, rules)):
        sliders["adaptive_lr"] = ui.LogSlider("rate, adaptive rules", 1e-4, high, adaptive_lr)
    if any(experiments.settings_of(rule) & {"momentum", "beta1"} for rule in rules):
        sliders["momentum"] = ui.momentum_slider(0.9)
    return sliders


def names_and_colors(rules: Sequence[Rule]) -> tuple[list[str], list[str]]:
    """Each rule's name, numbered if another has it too, and a colour of its own."""
    given = [(rule.func if isinstance(rule, partial) else rule).__name__ for rule in rules]
    names = [
        f"{name} ({given[: i + 1].count(name)})" if given.count(name) > 1 else name
        for i, name in enumerate(given)
    ]
    return names, theme.optimizer_colors(given)


def loss_curves(ax: Axes, names: list[str], colors: list[str], lw: float) -> list[plots.Curve]:
    """A learner's own rule is dashed and on top, since it may match one of ours exactly."""
    curves = []
    for slot, (name, color) in enumerate(zip(names, colors, strict=True)):
        style, zorder = ("-", 2) if name in theme.OPTIMIZER_COLORS else ((3 * slot, (4, 4)), 2.5)
        curves.append(plots.Curve(ax, color, slot, lw=lw, ls=style, zorder=zorder, label=name))
    return curves


def paths_lab(*rules: Rule, landscape: str = "ravine") -> ui.Lab:
    """Optimizer classes, your own included, on 2-D landscapes. Each is called with `lr=`."""
    rules = rules or ALL_RULES
    names, colors = names_and_colors(rules)
    menu = {landscape.name: landscape for landscape in LANDSCAPES}
    columns = min(len(rules), 3)
    rows = math.ceil(len(rules) / columns)

    def compute(landscape: Landscape, **sliders: float) -> list[Path]:
        optimizers = (experiments.build(rule, **sliders) for rule in rules)
        return [landscapes.descend(landscape, optimizer, PATH_STEPS) for optimizer in optimizers]

    def picture(figure: Figure, landscape: Landscape) -> Update:
        grid = figure.add_gridspec(rows, columns + 1, width_ratios=[1] * columns + [1.3])
        loss_ax = figure.add_subplot(grid[:, -1])
        loss_ax.set(xlim=(0, PATH_STEPS), yscale="log", ylim=(1e-6, 1e3))
        loss_ax.set(xlabel="step", ylabel="loss")
        plots.guide(loss_ax, ARRIVED)
        trails, curves = [], loss_curves(loss_ax, names, colors, lw=1.3)
        for index, (name, color) in enumerate(zip(names, colors, strict=True)):
            ax = figure.add_subplot(grid[index // columns, index % columns])
            ui.draw_landscape(ax, landscape)
            named_title(ax, name, color)
            ax.label_outer()
            trails.append(ax.plot([], [], ".-", color=color, lw=1, ms=3)[0])
        plots.legend_below(figure)

        def update(paths: list[Path]) -> str:
            for trail, curve, path in zip(trails, curves, paths, strict=True):
                trail.set_data(*path.points.T)
                curve.set(range(len(path.losses)), path.losses, path.diverged_at)
            scores = ", ".join(f"{n} {score(p)}" for n, p in zip(names, paths, strict=True))
            caption = f"Steps until the loss stays below {ARRIVED}: {scores}."
            strays = [
                name
                for name, path in zip(names, paths, strict=True)
                if path.diverged_at is None and ui.terrain.leaves_map(landscape, path.points)
            ]
            if strays:
                caption += f" Partly off the map: {', '.join(strays)}."
            if any(path.diverged_at for path in paths):
                caption += " A path diverges when its steps are too long for the steepest slope."
            return caption

        return update

    return ui.Lab(
        f"{PATH_STEPS} steps downhill",
        {
            **sliders_for(rules, lr=0.02, adaptive_lr=0.1, high=3),
            "landscape": ui.Choice("landscape", menu, landscape),
        },
        compute,
        picture,
        alt=f"The paths of {', '.join(names)} over contour lines, and their losses step by step.",
        height=1.45 + 1.45 * rows,
    )


def score(path: Path) -> str:
    if path.diverged_at is not None:
        return "diverged"
    steps = path.steps_to(ARRIVED)
    return f"not yet (loss {path.losses[-1]:.2g})" if steps is None else str(steps)


def named_title(ax: Axes, name: str, color: str) -> None:
    ax.set_title(name, color=color, weight="bold")


def race_lab(*rules: Rule) -> ui.Lab:
    """Optimizer classes, your own included, each training the same network on spirals."""
    rules = rules or (optim.SGD, optim.Momentum, optim.Adam)
    names, colors = names_and_colors(rules)

    def compute(turns: float, **sliders: float) -> Iterator[list[Run]]:
        return experiments.race([experiments.build(rule, **sliders) for rule in rules], turns)

    def picture(figure: Figure, turns: float) -> Update:
        *axes, loss_ax = figure.subplots(1, len(rules) + 1, width_ratios=[1] * len(rules) + [1.2])
        loss_ax.set(xlim=(0, experiments.RACE_STEPS), yscale="log", ylim=(1e-3, 10))
        loss_ax.set(xlabel="step", ylabel="batch loss, smoothed")
        points = experiments.spiral_data(turns).train
        plots.guide(loss_ax, SOLVED, f"{SOLVED}")
        maps, curves = [], loss_curves(loss_ax, names, colors, lw=1.8)
        for ax, name, color in zip(axes, names, colors, strict=True):
            maps.append(plots.DecisionMap(ax, points))
            named_title(ax, name, color)
            ax.label_outer()
        plots.legend_below(figure)

        def update(runs: list[Run]) -> str:
            for decision_map, curve, run in zip(maps, curves, runs, strict=True):
                decision_map.set(run.net)
                curve.set_losses(run, window=15)
            return plots.race_caption(dict(zip(names, runs, strict=True)))

        return update

    return ui.Lab(
        "A race on a real network",
        {
            **sliders_for(rules, lr=0.03, adaptive_lr=0.01, high=30),
            "turns": ui.Choice("data", experiments.SPIRALS),
        },
        compute,
        picture,
        alt=f"The decision boundaries that {', '.join(names)} have learned on three spiral arms, "
        "and their loss curves.",
        height=2.85,
        steps_per_frame=8,
    )
