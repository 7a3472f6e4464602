"""The lesson's labs."""

import math
from collections.abc import Iterator, Mapping
from functools import cache

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from course_lib import Run, data, nn, ui
from course_lib.analysis.layers import spread
from course_lib.checks import Array
from course_lib.data.images import shape_of
from course_lib.lessons.initialization import experiments
from course_lib.lessons.initialization.experiments import (
    GAINS,
    STACK_LAYERS,
    TWIN_UNITS,
    Signals,
)
from course_lib.nn.init import Initializer
from course_lib.nn.kernel import Kernel
from course_lib.ui import plots, theme
from course_lib.ui.labs.canvas import Update

SPREADS = [0.01, 0.02, 0.03, 0.04, 0.045, 0.05, 0.056, 0.063, 0.07, 0.08, 0.1, 0.2, 0.5, 1]
MULTIPLES = [0.25, 0.5, 0.7, 0.8, 0.9, 1, 1.1, 1.2, 1.4, 2, 4]


def twins_lab(dataset: data.Dataset) -> ui.Lab:
    """The weights of eight hidden units that start out alike, beside the accuracy they reach."""
    shape, dataset = shape_of(dataset), dataset.subset(val=experiments.LAB_VAL)

    def picture(figure: Figure) -> Update:
        weights_ax, accuracy_ax = figure.subplots(1, 2, width_ratios=[1.4, 1])
        title = f"Weights of the {TWIN_UNITS} hidden units"
        key = "red positive, blue negative, grey zero" if len(shape) == 2 else "grey zero"
        sheet = plots.tile_panel(weights_ax, 2, TWIN_UNITS // 2, title, key)
        accuracy_ax.set(xlim=(0, experiments.TWIN_STEPS), xlabel="step", title="Accuracy")
        accuracies = plots.TrainAndVal(accuracy_ax, "accuracy")
        plots.guide(accuracy_ax, 1 / len(dataset.classes), "guessing")
        plots.legend_below(figure)

        def update(run: Run) -> str:
            W = run.net.tensors["linear1.W"]
            units = W.T / (np.abs(W).max() or 1)
            sheet.set_values(plots.tiles(units, shape, TWIN_UNITS // 2), "coolwarm", -1, 1)
            accuracies.set(run)
            if run.status == "diverged":
                return plots.progress(run)
            return (
                f"{plots.progress(run)} Different units: {experiments.distinct_units(W)} of "
                f"{TWIN_UNITS}. Validation accuracy {run.val_accuracy:.1%}."
            )

        return update

    return ui.Lab(
        "Eight units, or one?",
        {
            "constant": ui.Slider("constant", [0, 0.001, 0.003, 0.01, 0.03, 0.1], 0.01),
            "noise": ui.Slider("noise", [0, 1e-6, 1e-5, 1e-4, 0.001, 0.01, 0.1], 0),
            "lr": ui.rate_slider(0.01),
            "momentum": ui.momentum_slider(),
        },
        lambda **settings: experiments.twins_run(dataset, **settings),
        picture,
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

    def compute(activation: Kernel, scale: float) -> Iterator[Signals]:
        return experiments.propagate(stack(), activation, scale)

    activations = {"tanh": nn.tanh, "ReLU": nn.relu}
    return ui.Lab(
        "Your initializer, in ten layers of 500" if init else "Ten layers of 500",
        {
            "scale": ui.Slider("your weights times", MULTIPLES, 1)
            if init
            else ui.Slider("weight spread", SPREADS, 0.03),
            "activation": ui.Choice("activation", activations, "ReLU" if init else "tanh"),
        },
        compute,
        signal_picture,
        alt="Histograms of the activations and of the gradients in each of ten layers, beside "
        "their spreads. Unless the weights have the right scale, both change from layer to layer.",
        height=4.4,
        steps_per_frame=2,
    )


def depth_lab(dataset: data.Dataset, init: Initializer = nn.he) -> ui.Lab:
    """Train a deep ReLU network from seven multiples of `init`."""
    dataset, classes = dataset.subset(val=experiments.LAB_VAL), len(dataset.classes)
    shades = mpl.colormaps["plasma"](np.linspace(0, 0.85, len(GAINS)))
    colors = [mpl.colors.to_hex(shade) for shade in shades]

    def picture(figure: Figure) -> Update:
        loss_ax, accuracy_ax = figure.subplots(1, 2)
        loss_ax.set(xlim=(-5, experiments.DEEP_STEPS), ylim=(0, 3.5), xlabel="step")
        loss_ax.set_title("Batch loss, smoothed")
        plots.guide(loss_ax, math.log(classes), "guessing")
        curves = [
            plots.Curve(loss_ax, color, slot, lw=1.5, label=f"gain {gain}")
            for slot, (gain, color) in enumerate(zip(GAINS, colors, strict=True))
        ]
        bars = accuracy_ax.bar([str(gain) for gain in GAINS], 0, color=colors)
        plots.share_axis(accuracy_ax, xlabel="gain", title="Validation accuracy at the end")
        plots.guide(accuracy_ax, 1 / classes)
        (crosses,) = accuracy_ax.plot([], [], "X", color=theme.BLACK, ms=9, label="diverged")
        plots.legend_below(figure)

        def update(runs: Mapping[float, Run]) -> str:
            scores, diverged = [], []
            for place, (gain, curve, bar) in enumerate(zip(GAINS, curves, bars, strict=True)):
                bar.set_height(0)
                if gain not in runs:
                    curve.set([], [])
                    continue
                run = runs[gain]
                curve.set_losses(run, window=20, mark_divergence=False)
                if run.status == "diverged":
                    diverged.append(place)
                    scores.append(f"{gain}: diverged at step {run.step}")
                elif run.status == "finished":
                    bar.set_height(run.val_accuracy)
                    scores.append(f"{gain}: {run.val_accuracy:.0%}")
                else:
                    scores.append(f"{gain}: training, step {run.step}")
            crosses.set_data(diverged, [0.05] * len(diverged))
            advice = " A run diverges when the weights or the rate make its steps overshoot."
            return f"Gain {'; '.join(scores)}." + advice * bool(diverged)

        return update

    return ui.Lab(
        "Scale against depth",
        {
            "depth": ui.Slider("hidden layers", [1, 2, 3, 5, 10, 15, 20], 10),
            "lr": ui.rate_slider(0.005, 1e-5, 1),
            "momentum": ui.momentum_slider(),
        },
        lambda **settings: experiments.gain_scan(dataset, init, **settings),
        picture,
        alt="Loss curves and final accuracies for seven scales of the first weights. With ten "
        "layers, only the scales near the middle train well.",
    )
