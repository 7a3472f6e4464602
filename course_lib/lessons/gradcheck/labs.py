"""The lesson's labs."""

from collections.abc import Callable
from itertools import product

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from course_lib import Recipe, Run, nn, ui
from course_lib.checks import Array
from course_lib.lessons.gradcheck import experiments, recipes, suspects
from course_lib.lessons.gradcheck.experiments import STEPS, slope_error
from course_lib.ui import plots, theme
from course_lib.ui.labs.canvas import Update

FLOOR = 1e-13  # smaller errors, and exact zeros, are drawn here
FORMULAS = {"forward": (theme.ORANGE, "--"), "central": (theme.BLUE, "-")}
TYPES = "float64", "float32"
TRIAL_STEPS = (1e-8, 1e-7, 1e-6, 1e-5, 1e-4, 1e-3, 1e-2, 1e-1)
HUNT_NEEDS = (
    ui.needs.hidden_layers(2),
    ui.needs.Need("activation=nn.tanh", lambda recipe: recipe.setting("activation") is nn.tanh),
    ui.needs.Need("at most 5,000 parameters", lambda r: r.new_network().params.size <= 5000),
)


def error_axis(ax: Axes) -> None:
    ax.set(yscale="log", ylim=(FLOOR / 3, 10), ylabel="relative error")
    ax.set_yticks([1e-13, 1e-10, 1e-7, 1e-4, 1e-2, 1])
    ax.minorticks_off()


def thresholds(ax: Axes) -> None:
    for level, label in (1e-2, "wrong"), (1e-4, "suspect"), (1e-7, "fair"):
        plots.guide(ax, level, label)


def step_lab() -> ui.Lab:
    """The error of each formula against h, in both precisions."""
    pairs = list(product(TYPES, FORMULAS))
    sweeps = {
        curve: [slope_error(curve, formula, dtype, STEPS) for dtype, formula in pairs]
        for curve in experiments.CURVES
    }

    def compute(curve: str, h: float) -> tuple[str, float, list[float]]:
        return curve, h, [float(slope_error(curve, formula, dtype, h)) for dtype, formula in pairs]

    def picture(figure: Figure) -> Update:
        artists = []
        for ax, dtype in zip(figure.subplots(1, 2, sharey=True), TYPES, strict=True):
            ax.set(xscale="log", xlim=(5e-14, 2), xlabel="step h", title=dtype)
            ax.set_xticks([1e-13, 1e-11, 1e-8, 1e-5, 1e-2, 1])
            error_axis(ax)
            ax.grid()
            ax.label_outer()
            for formula, (color, style) in FORMULAS.items():
                (line,) = ax.plot([], [], style, color=color, label=f"{formula} difference")
                artists.append((line, *ax.plot([], [], "o", color=color, ms=8, mec="white")))
        plots.legend_below(figure)

        def update(result: tuple[str, float, list[float]]) -> str:
            curve, h, errors = result
            for sweep, (line, dot), error in zip(sweeps[curve], artists, errors, strict=True):
                line.set_data(STEPS, np.maximum(sweep, FLOOR))
                dot.set_data([h], [max(error, FLOOR)])
            return (
                "Errors at h = {:g}. In float64: forward {:.0e}, central {:.0e}. "
                "In float32: forward {:.0e}, central {:.0e}."
            ).format(h, *errors)

        return update

    return ui.Lab(
        "How small a step?",
        {
            "curve": ui.Choice("function", list(experiments.CURVES)),
            "h": ui.LogSlider("step h", 1e-13, 1, 1e-5),
        },
        compute,
        picture,
        alt="Error against h forms a V. The central difference's V is deeper than the forward "
        "one's, and both are far deeper in float64 than in float32.",
    )


def trial_lab(rule: Callable[[Array, Array], Array] = experiments.relative_error) -> ui.Lab:
    """A relative `rule(a, n)` and an absolute tolerance, on right and on wrong gradients."""
    judge = "the plain rule" if rule is experiments.relative_error else "your rule"
    cases = experiments.hard_cases()
    measured = {
        (name, h): experiments.numerical_gradient(case.f, case.x, h)
        for name, case in cases.items()
        for h in TRIAL_STEPS
    }

    def compute(case: str, factor: float, h: float) -> tuple[Array, Array, Array]:
        a, n = factor * cases[case].grad, measured[case, h]
        errors = np.asarray(rule(a.copy(), n.copy()), float)
        if errors.shape != a.shape:
            raise ValueError("the rule must return one error for each entry")
        return a, n, errors

    def picture(figure: Figure) -> Update:
        left, right = figure.subplots(1, 2)
        dots = []
        for ax in left, right:
            ax.set(xscale="log", xlim=(2e-19, 1e3), xticks=[1e-18, 1e-12, 1e-6, 1])
            ax.set_xlabel("size of the entry: the larger of |a| and |n|")
            dots += ax.plot([], [], "o", color=theme.BLUE, ms=5, mew=0, label="passes")
            dots += ax.plot([], [], "x", color=theme.RED, ms=6, mew=1.5, label="fails")
        left.set_title(f"{judge.capitalize()}: fail above 0.01")
        error_axis(left)
        thresholds(left)
        right.set(yscale="log", ylim=(2e-19, 100), ylabel="|a − n|", title="PyTorch's tolerance")
        right.set_yticks([1e-18, 1e-12, 1e-6, 1])
        sizes = np.logspace(-19, 3, 100)
        right.plot(sizes, 1e-5 + 1e-3 * sizes, ":", color=theme.GREY, lw=1)
        plots.legend_below(figure)

        def update(result: tuple[Array, Array, Array]) -> str:
            a, n, errors = result
            size = np.maximum(np.maximum(np.abs(a), np.abs(n)), 1e-18)
            heights = np.clip(np.nan_to_num(errors, nan=5), FLOOR, 5), np.abs(a - n).clip(1e-18)
            passes = errors <= 1e-2, experiments.within_tolerance(a, n)
            for good, bad, height, ok in zip(dots[::2], dots[1::2], heights, passes, strict=True):
                good.set_data(size[ok], height[ok])
                bad.set_data(size[~ok], height[~ok])
            return (
                f"Of {a.size} entries, {judge} fails {np.sum(~passes[0])} (worst error "
                f"{errors.max():.0e}), and PyTorch's tolerance fails {np.sum(~passes[1])}."
            )

        return update

    return ui.Lab(
        "The rule on trial",
        {
            "case": ui.Choice("case", list(cases), "deep, small weights"),
            "factor": ui.Choice("gradient", {"correct": 1, "doubled (a bug)": 2}),
            "h": ui.Slider("step h", TRIAL_STEPS, 1e-5),
        },
        compute,
        picture,
        alt="Each entry's error against its size, for a correct gradient. The smaller the entry, "
        "the larger its relative error, and the smallest fail. All pass the absolute tolerance.",
    )


def hunt_lab(recipe: Recipe | None = None) -> ui.Lab:
    """The relative error of every entry of five networks, tensor by tensor."""
    recipe = ui.lab_recipe(recipe, recipes.burn_in, *HUNT_NEEDS)
    names = list(recipe.new_network().tensors)

    def picture(figure: Figure) -> Update:
        ax = figure.subplots()
        ax.set(xlim=(-0.5, len(names) + 0.1), xlabel="tensor, from input to output")
        ax.set_xticks(range(len(names)), names, rotation=90 * (len(names) > 10))
        error_axis(ax)
        thresholds(ax)
        columns = {
            name: ax.plot([], [], "os"[i % 2], color=theme.PALETTE[i % 2], ms=5, animated=True)[0]
            for i, name in enumerate(names)
        }

        def update(result: tuple[Run | None, dict[str, Array]]) -> str:
            run, errors = result
            for place, (name, column) in enumerate(columns.items()):
                values = np.nan_to_num(errors.get(name, np.array([])), nan=2).clip(FLOOR)
                offsets = (np.arange(values.size) - values.size / 2) / max(28, 1.25 * values.size)
                column.set_data(place + offsets, values)
            if run and not errors:
                return f"Burn-in. {plots.progress(run, quotes_history=False)}"
            worst = max(errors, key=lambda name: errors[name].max())
            caption = f"The worst error is {errors[worst].max():.0e}, in {worst}."
            if run and max(run.losses) > 3 * run.losses[0]:
                caption += (
                    " The burn-in blew up. Saturated units pass back gradients too small to "
                    "measure, which can look like bugs: lower the learning rate."
                )
            return caption

        return update

    return ui.RecipeLab(
        "Five suspects",
        recipe,
        {
            "name": ui.Choice("suspect", list(suspects.NAMES)),
            "l2": ui.LogSlider("L2 strength", 1e-3, 100, 0, zero=True),
            "steps": ui.Slider("burn-in steps", [0, 1, 3, 10, 30, 100], recipe.steps),
            "lr": ui.rate_slider(0.3, 1e-3),
        },
        picture,
        suspects.examine,
        alt="One column of dots for each tensor. For suspect A the errors are near 1 in the first "
        "two layers, and tiny in the third.",
    )
