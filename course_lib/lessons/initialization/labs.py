"""The lesson's labs."""

from collections.abc import Mapping
from functools import cache
from itertools import zip_longest

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from course_lib import Recipe, Run, data, nn, ui
from course_lib.analysis.layers import spread
from course_lib.checks import Array
from course_lib.lessons.initialization import experiments, recipes
from course_lib.lessons.initialization.experiments import GAINS, STACK_LAYERS, Signals
from course_lib.nn.init import Initializer
from course_lib.ui import plots, theme
from course_lib.ui.labs.canvas import Update

SPREADS = [0.01, 0.02, 0.03, 0.04, 0.045, 0.05, 0.056, 0.063, 0.07, 0.08, 0.1, 0.2, 0.5, 1]
MULTIPLES = [0.25, 0.5, 0.7, 0.8, 0.9, 1, 1.1, 1.2, 1.4, 2, 4]
TWINS_SHOWN = 8
TAKES_INIT = ui.needs.Need(
    "a network that takes an `init`, as nn.mlp does", lambda r: r.has("init")
)


def twins_lab(recipe: Recipe | data.Dataset) -> ui.Lab:
    """The weights of hidden units that start out alike, beside the score that they reach."""
    needs = TAKES_INIT, ui.needs.hidden_layers(1), ui.needs.WEIGHT_PICTURES
    recipe = ui.lab_recipe(recipe, recipes.twins, *needs)

    def picture(figure: Figure) -> Update:
        weights_ax, score_ax = figure.subplots(1, 2, width_ratios=[1.4, 1])
        panels = plots.RunPanels(recipe)
        panels.weights(weights_ax, TWINS_SHOWN, columns=4, one_scale=True)
        panels.score(score_ax, guessing="guessing")
        plots.legend_below(figure)

        def update(run: Run) -> str:
            panels.update(run)
            W = next(iter(run.net.weights.values()))[:, :TWINS_SHOWN]
            units = f"Different units: {experiments.distinct_units(W)} of the {len(W.T)} shown."
            return plots.caption(run, units, plots.scores(run))

        return update

    return ui.RecipeLab(
        "Eight units, or one?" if recipe.hidden[0] == 8 else "Many units, or one?",
        recipe,
        {
            "constant": ui.Slider("constant", [0, 0.001, 0.003, 0.01, 0.03, 0.1], 0.01),
            "noise": ui.Slider("noise", [0, 1e-6, 1e-5, 1e-4, 0.001, 0.01, 0.1], 0),
        },
        picture,
        experiments.twins_run,
        alt="Eight hidden units that started from one constant have learned eight copies of the "
        "same picture, and the accuracy stays low.",
        height=3.2,
        steps_per_frame=10,
    )


class Histograms:
    """An upright histogram for each layer, mirrored about the layer's number."""

    BINS = 65

    def __init__(self, ax: Axes, low: float, high: float, color: str) -> None:
        self._edges = np.linspace(low, high, self.BINS + 1)
        self._shapes = PolyCollection([], facecolors=color, linewidths=0, snap=False)
        ax.add_collection(self._shapes, autolim=False)
        ax.set_ylim(low, high + 0.02 * (high - low))

    def set(self, layers: Mapping[int, Array]) -> None:
        """Values beyond the range count in the end bins. Each histogram gets the same width.

        A crowded top bin is cut to that width, or a growing signal would look like a thinning one.
        """
        low, high = self._edges[[0, -1]]
        heights, outlines = np.repeat(self._edges, 2)[1:-1], []
        for number, values in layers.items():
            places = (values[np.isfinite(values)] - low) * (self.BINS / (high - low))
            counts = np.bincount(places.clip(0, self.BINS - 1).astype(int), minlength=self.BINS)
            widest = max(counts[:-1].max(), counts[-1] / 40, 1)
            half = np.repeat(0.45 * np.minimum(counts / widest, 1), 2)
            right, left = (np.column_stack([number + side, heights]) for side in (half, -half))
            outlines.append(np.concatenate([right, left[::-1]]))
        self._shapes.set_verts(outlines)


def spread_curve(ax: Axes, color: str) -> plots.Curve:
    """A spread for each layer, on a log scale."""
    ax.set(yscale="log", ylim=(1e-3, 1e3), yticks=[1e-3, 1, 1e3], title="Their spread")
    ax.yaxis.set_minor_locator(NullLocator())
    plots.guide(ax, 1)
    return plots.Curve(ax, color, marker="o", ms=4)


def signal_picture(figure: Figure) -> Update:
    (out_ax, out_spread_ax), (grad_ax, grad_spread_ax) = figure.subplots(
        2, 2, sharex=True, width_ratios=[2.2, 1]
    )
    outputs = Histograms(out_ax, -1.3, 2.925, theme.BLUE)  # puts 0 at the edge of a bin
    out_ax.set(title="Activations, going forward →", ylabel="value")
    out_ax.set_yticks([-1, 0, 1, 2, 2.9], ["-1", "0", "1", "2", "more"])
    grads = Histograms(grad_ax, -10, 12, theme.RED)
    grad_ax.set(title="← Gradients, going back", ylabel="size, without sign", xlabel="layer")
    powers = [-10, -5, 0, 5, 10]
    grad_ax.set_yticks(powers, [f"$10^{{{power}}}$" for power in powers])
    grad_ax.set(xlim=(0.4, STACK_LAYERS + 0.6), xticks=range(1, STACK_LAYERS + 1))
    grad_spread_ax.set_xlabel("layer")
    out_curve = spread_curve(out_spread_ax, theme.BLUE)
    grad_curve = spread_curve(grad_spread_ax, theme.RED)

    def update(signals: Signals) -> str:
        outputs.set({number: x[x != 0] for number, x in signals.outputs.items()})
        grads.set({number: np.log10(np.abs(g)) for number, g in signals.grads.items()})
        caption = []
        for name, curve, layers in (
            ("activations", out_curve, signals.outputs),
            ("gradients", grad_curve, signals.grads),
        ):
            numbers, spreads = list(layers), [spread(values) for values in layers.values()]
            curve.set(numbers, spreads)
            if layers:
                ends = {numbers[i]: f"{spreads[i]:.2g} at layer {numbers[i]}" for i in (0, -1)}
                caption.append(f"Spread of the {name}: {', '.join(ends.values())}.")
        return " ".join(caption)

    return update


def signal_lab(init: Initializer | None = None) -> ui.Lab:
    """Activations and gradients in 10 layers of 500. The slider scales `init`, if one is given."""
    stack = cache(lambda: experiments.draw_stack(init or nn.normal(1)))  # once, then rescaled
    activations = {"tanh": nn.tanh, "ReLU": nn.relu}
    return ui.Lab(
        "Your initializer, in ten layers of 500" if init else "Ten layers of 500",
        {
            "scale": ui.Slider("your weights times", MULTIPLES, 1)
            if init
            else ui.Slider("weight spread", SPREADS, 0.03),
            "activation": ui.Choice("activation", activations, "ReLU" if init else "tanh"),
        },
        lambda activation, scale: experiments.propagate(stack(), activation, scale),
        signal_picture,
        alt="Histograms of the activations and of the gradients in each of ten layers, beside "
        "their spreads. Unless the weights have the right scale, both change from layer to layer.",
        height=4.4,
        steps_per_frame=2,
    )


def depth_lab(recipe: Recipe | data.Dataset, init: Initializer | None = None) -> ui.Lab:
    """Train a network from seven multiples of `init`, which by default is the recipe's."""
    recipe = ui.lab_recipe(recipe, recipes.deep, TAKES_INIT, init=init)
    colors = mpl.colormaps["plasma"](np.linspace(0, 0.85, len(GAINS)))
    styles = {f"gain {g}": {"color": c, "lw": 1.5} for g, c in zip(GAINS, colors, strict=True)}

    def outcome(run: Run) -> str:
        if run.status == "diverged":
            return f"diverged at step {run.step}"
        return plots.val_score(run) if run.status == "finished" else f"training, step {run.step}"

    def picture(figure: Figure) -> Update:
        loss_ax, score_ax = figure.subplots(1, 2)
        panels = plots.RunPanels(recipe, styles)
        panels.batch_loss(loss_ax, (0, 1.5), guessing="guessing", mark=False)
        bars = score_ax.bar([str(gain) for gain in GAINS], 0, color=colors)
        score_ax.set(xlabel="gain", title=f"Validation {plots.score_name(recipe.data)} at the end")
        plots.score_axis(score_ax, recipe)
        plots.guide(score_ax, plots.guessing_score(recipe))
        (crosses,) = score_ax.plot([], [], "X", color=theme.BLACK, ms=9, label="diverged")
        plots.legend_below(figure)

        def update(runs: Mapping[float, Run]) -> str:
            panels.update(runs)
            for bar, run in zip_longest(bars, runs.values()):
                bar.set_height(run.val_score if run and run.status == "finished" else 0)
            diverged = [at for at, run in enumerate(runs.values()) if run.status == "diverged"]
            crosses.set_data(diverged, [0.05] * len(diverged))
            outcomes = "; ".join(f"{gain}: {outcome(run)}" for gain, run in runs.items())
            advice = " A run diverges when the weights or the rate make its steps overshoot."
            return f"Gain {outcomes}." + advice * bool(diverged)

        return update

    depths = ui.Slider("hidden layers", [1, 2, 3, 5, 10, 15, 20], 10)
    return ui.RecipeLab(
        "Scale against depth",
        recipe,
        {"depth": depths, "lr": ui.rate_slider(0.005, 1e-5, 1)},
        picture,
        experiments.gain_scan,
        alt="Loss curves and final accuracies for seven scales of the first weights. With ten "
        "layers, only the scales near the middle train well.",
    )
