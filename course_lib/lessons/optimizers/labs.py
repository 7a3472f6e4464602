"""The lesson's labs."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure

from course_lib import Recipe, Run, optim, ui
from course_lib.analysis import landscapes
from course_lib.analysis.landscapes import Landscape, Path
from course_lib.checks import Array
from course_lib.lessons.optimizers import experiments, recipes
from course_lib.lessons.optimizers.experiments import MAP_RATES, MAP_STEPS, SOLVED, RuleMaker
from course_lib.training import side_by_side
from course_lib.ui import plots, theme
from course_lib.ui.labs.canvas import Update
from course_lib.ui.labs.controls import Control
from course_lib.ui.labs.recipe_lab import starting_at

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
PLAIN = ui.needs.Need(
    "an optimizer with no wrapper, since each racer takes its place",
    lambda recipe: not isinstance(recipe.optimizer, optim.Wrapper),
)


def ravine_caption(ravine: Landscape, path: Path, lr: float, limit: float) -> str:
    """What became of a path down a ravine on which the rate must stay below `limit`."""
    outcomes = {
        "below": f"Loss after {len(path.losses) - 1} steps: {path.losses[-1]:.2g}.",
        "at": "The rate is exactly at its limit: the path bounces across the ravine for ever.",
        "above": "Diverging: each swing across the ravine is wider than the last.",
    }
    aside = " The path leaves the map." * ui.terrain.leaves_map(ravine, path.points)
    return outcomes[experiments.side_of_limit(lr, limit)] + aside


class LossMap:
    """A loss for each rate and momentum, blank where infinite, with a dot on the chosen cell."""

    def __init__(self, ax: Axes, lowest: float, highest: float, **bar: Any) -> None:
        self._cells, self._range = ui.Raster(ax), (lowest, highest)
        ax.set(xscale="log", xlabel="learning rate")
        plots.log_ticks(ax, "x", [0.001, 0.01, 0.1, 1])
        scale = ScalarMappable(LogNorm(lowest, highest), "viridis_r")
        self.bar = ax.figure.colorbar(scale, ax=ax, pad=0.02, **bar)
        (self.limit,) = ax.plot(
            [], [], "--", c=theme.RED, label="stability limit, from the formula"
        )
        (self._dot,) = ax.plot([], [], "o", ms=9, mfc="white", mec="black", label="your settings")
        self._dot.set(clip_on=False, in_layout=False, zorder=3)

    def set(self, losses: Array, lr: float, momentum: float) -> None:
        exponents = np.where(losses < np.inf, np.log10(losses.clip(*self._range)), np.nan)
        self._cells.set_values(exponents, "viridis_r", *np.log10(self._range))
        self._dot.set_data([lr], [momentum])


def map_lab() -> ui.Lab:
    """Every pairing of learning rate and momentum on a ravine, beside the path of one of them."""
    rules = {"Momentum": optim.Momentum, "Nesterov": optim.Nesterov}
    loss_map = lru_cache(maxsize=1)(experiments.loss_map)

    def compute(lr: float, momentum: float, steepness: float, rule: RuleMaker) -> tuple:
        path = landscapes.descend(landscapes.ravine(steepness), rule(lr, momentum), MAP_STEPS)
        return lr, momentum, steepness, rule, path, loss_map(rule, steepness)

    def picture(figure: Figure) -> Update:
        left, right = figure.subplots(1, 2, gridspec_kw={"wspace": 0.08})
        cells = LossMap(left, 1e-12, 100, label=f"loss after {MAP_STEPS} steps")
        left.set(xlim=MAP_RATES, ylim=(0, 1), ylabel="momentum", title="One run in each cell")

        ravine = landscapes.ravine()
        (contours,) = right.plot([], [], color="#9aa3ad", lw=0.5)
        (trail,) = right.plot([], [], ".-", lw=1, ms=3)
        ui.terrain.mark_start_and_minima(right, ravine)
        right.set_title("The run with your settings")
        plots.legend_below(figure)

        def update(result: tuple) -> str:
            lr, momentum, steepness, rule, path, losses = result
            cells.set(losses, lr, momentum)
            momenta = np.linspace(0, 1, 30)
            cells.limit.set_data(experiments.stability_limit(rule, momenta, steepness), momenta)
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

        def update(step: experiments.OneStep) -> str:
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


def sliders_for(rules: Sequence[RuleMaker], high: float, **starts: float) -> dict[str, Control]:
    """The sliders that at least one of `rules` listens to. `starts` says where some begin."""
    sliders: dict[str, Control] = {}
    if not all(map(experiments.is_adaptive, rules)):
        sliders["lr"] = ui.rate_slider(0.03, 1e-4, high)
    if any(map(experiments.is_adaptive, rules)):
        sliders["adaptive_lr"] = ui.LogSlider("rate, adaptive rules", 1e-4, high, 0.01)
    if any(experiments.settings_of(rule) & {"momentum", "beta1"} for rule in rules):
        sliders["momentum"] = ui.momentum_slider(0.9)
    return {name: starting_at(s, starts.get(name, s.default)) for name, s in sliders.items()}


def line_styles(rules: Sequence[RuleMaker], lw: float) -> dict[str, dict[str, Any]]:
    """Each rule's name, numbered if another has it too, and a line in a colour of its own.

    A learner's own rule is dashed and on top, since it may match one of ours exactly.
    """
    given = [(rule.func if isinstance(rule, partial) else rule).__name__ for rule in rules]
    styles = {}
    for i, (name, color) in enumerate(zip(given, theme.optimizer_colors(given), strict=True)):
        name += f" ({given[: i + 1].count(name)})" * (given.count(name) > 1)
        ls, zorder = ("-", 2) if name in theme.OPTIMIZER_COLORS else ((3 * i, (4, 4)), 2.5)
        styles[name] = {"color": color, "lw": lw, "ls": ls, "zorder": zorder}
    return styles


def paths_lab(*rules: RuleMaker, landscape: str = "ravine") -> ui.Lab:
    """Optimizer classes, your own included, on 2-D landscapes. Each is called with `lr=`."""
    rules = rules or ALL_RULES
    styles = line_styles(rules, lw=1.3)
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
        trails, curves = [], []
        for index, (name, style) in enumerate(styles.items()):
            ax = figure.add_subplot(grid[index // columns, index % columns])
            ui.draw_landscape(ax, landscape)
            name_panel(ax, name, style["color"])
            trails.append(ax.plot([], [], ".-", color=style["color"], lw=1, ms=3)[0])
            curves.append(plots.Curve(loss_ax, slot=index, label=name, **style))
        plots.legend_below(figure)

        def update(paths: list[Path]) -> str:
            for trail, curve, path in zip(trails, curves, paths, strict=True):
                trail.set_data(*path.points.T)
                curve.set(range(len(path.losses)), path.losses, path.diverged_at)
            scores = ", ".join(f"{n} {score(p)}" for n, p in zip(styles, paths, strict=True))
            caption = f"Steps until the loss stays below {ARRIVED}: {scores}."
            strays = [
                name
                for name, path in zip(styles, paths, strict=True)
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
            **sliders_for(rules, high=3, lr=0.02, adaptive_lr=0.1),
            "landscape": ui.Choice("landscape", menu, landscape),
        },
        compute,
        picture,
        alt=f"The paths of {', '.join(styles)} over contour lines, and their losses step by step.",
        height=1.45 + 1.45 * rows,
    )


def score(path: Path) -> str:
    if path.diverged_at is not None:
        return "diverged"
    steps = path.steps_to(ARRIVED)
    return f"not yet (loss {path.losses[-1]:.2g})" if steps is None else str(steps)


def name_panel(ax: Axes, name: str, color: str) -> None:
    ax.set_title(name, color=color, weight="bold")
    ax.label_outer()


def decision_map(ax: Axes, recipe: Recipe) -> plots.DecisionMap:
    points = recipe.data.train
    return plots.DecisionMap(ax, points, reach=max(2.3, np.abs(points.X).max()))


def race_lab(recipe: Recipe | RuleMaker | None = None, *rules: RuleMaker) -> ui.Lab:
    """Optimizer classes, your own included, each in the place of the recipe's optimizer."""
    if callable(recipe):  # only rules were given
        return race_lab(None, recipe, *rules)
    recipe = ui.lab_recipe(recipe, recipes.race, ui.needs.PLANE, ui.needs.RATE, PLAIN)
    rules = rules or (optim.SGD, optim.Momentum, optim.Adam)
    styles = line_styles(rules, lw=1.8)
    rate = "adaptive_lr" if recipe.has("eps") else "lr"
    starts = {rate: recipe.setting("lr"), "momentum": recipe.setting("momentum", 0.9)}

    def compute(course: Recipe, **sliders: float) -> Iterator[list[Run]]:
        optimizers = (experiments.build(rule, **sliders) for rule in rules)
        return side_by_side(course.but(optimizer=each).train_steps() for each in optimizers)

    def picture(figure: Figure, course: Recipe) -> Update:
        *axes, loss_ax = figure.subplots(1, len(rules) + 1, width_ratios=[1] * len(rules) + [1.2])
        panels, maps = plots.RunPanels(course, styles), [decision_map(ax, course) for ax in axes]
        panels.batch_loss(loss_ax, (0.00091, 9.1), window=15)
        plots.guide(loss_ax, SOLVED, f"{SOLVED}")
        for ax, (name, style) in zip(axes, styles.items(), strict=True):
            name_panel(ax, name, style["color"])
        plots.legend_below(figure)

        def update(runs: list[Run]) -> str:
            for regions, run in zip(maps, runs, strict=True):
                regions.set(run.net)
            return panels.update(runs)

        return update

    menu = ui.Choice("data", experiments.courses(recipe))
    return ui.Lab(
        "A race on a real network",
        {**sliders_for(rules, high=30, **starts), "course": menu},
        compute,
        picture,
        alt=f"The decision boundaries that {', '.join(styles)} have learned, and their losses.",
        height=2.85,
        steps_per_frame=8,
    )
