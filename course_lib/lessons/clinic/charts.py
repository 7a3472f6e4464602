"""One chart for each piece of evidence. Each draws on a figure and returns its caption."""

import math
from collections.abc import Callable
from enum import Enum
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from course_lib import Run
from course_lib.data.images import shape_of
from course_lib.lessons.clinic.evidence import Evidence
from course_lib.ui import plots, theme


def plain(value: float) -> str:
    """Two significant figures, with an exponent only for the very small and the very large."""
    return f"{float(f'{value:.2g}'):g}"


def loss_panel(ax: Axes, run: Run, window: int = 1, **style: Any) -> None:
    """A finished run's batch losses, with room for them all, and a cross where it diverged."""
    steps, classes = run.total_steps, len(run.dataset.classes)
    top = max(30, 5 * max(run.losses))
    ax.set(xlim=(-0.02 * steps, steps), xlabel="step", yscale="log", ylim=(0.01, top))
    ax.set_title("Batch loss, with any penalty")
    if top < 1e5:
        plots.log_ticks(ax, "y", [10.0**power for power in range(-2, int(math.log10(top)) + 1)])
    plots.guide(ax, math.log(classes), f"ln {classes}")
    style = style or {"color": theme.TRAIN, "lw": 1, "marker": "o", "ms": 4, "markevery": [0]}
    plots.Curve(ax, **style).set_losses(run, window)


def ending(run: Run) -> str:
    if run.status == "diverged":
        return f"Diverged at step {run.step}: the loss blew up."
    return plots.scores(run)


def loss_curves(figure: Figure, evidence: Evidence) -> str:
    run, (left, right) = evidence.run, figure.subplots(1, 2)
    loss_panel(left, run)
    panels = plots.RunPanels(evidence.recipe)
    panels.score(right, guessing="guessing", xlim=left.get_xlim())
    panels.update(run)
    plots.legend_below(figure)
    first, peak = run.losses[0], max(run.losses)
    return f"{ending(run)} The loss began at {first:,.2f}, and its peak is {peak:,.2f}."


def first_loss(figure: Figure, evidence: Evidence) -> str:
    ax, classes = figure.subplots(), len(evidence.run.dataset.classes)
    cross_entropy, penalty = evidence.first_loss
    names, values = ["L2 penalty", "cross-entropy", f"ln {classes}"], [penalty, cross_entropy]
    bars = ax.barh(names, [*values, math.log(classes)], color=[theme.PINK, theme.BLUE, theme.GREY])
    ax.bar_label(bars, fmt="{:,.2f}", padding=4)
    ax.set(xlabel="loss before the first step", xmargin=0.12)
    return (
        f"Cross-entropy {cross_entropy:,.2f} + penalty {penalty:,.2f}. This is on "
        f"{len(evidence.y)} examples, whereas the loss curve begins with one batch."
    )


def overfit_twenty(figure: Figure, evidence: Evidence) -> str:
    run, (left, right) = evidence.twenty, figure.subplots(1, 2)
    loss_panel(left, run)
    left.set_title("Loss on 20 examples, penalty off")
    right.plot(run.history.step, run.history.train_score, color=theme.TRAIN)
    right.set(xlim=left.get_xlim(), ylim=(0, 1.05), xlabel="step", title="Share of the 20 right")
    if run.status == "diverged":
        return ending(run)
    return f"After {run.step} steps it gets {round(20 * run.train_score)} of the 20 right."


def layer_histograms(figure: Figure, evidence: Evidence) -> str:
    layers = evidence.layers_before
    axes = figure.subplots(2, len(layers))
    for number, (layer, (top, bottom)) in enumerate(zip(layers, axes.T, strict=True), start=1):
        for ax, values in (top, layer.inputs), (bottom, layer.outputs):
            reach = float(np.abs(values).max()) or 1.0
            counts, edges = np.histogram(values, 41, (-reach, reach))
            ax.stairs(counts, edges, fill=True, color=theme.BLUE if ax is top else theme.GREEN)
            ax.set_xticks([-reach, 0, reach], [plain(-reach), "0", plain(reach)], size=8)
            ax.set(yticks=[], xlim=(-1.3 * reach, 1.3 * reach))
        spread = layer.inputs.std(dtype=np.float64)  # float32 gives equal values a tiny spread
        top.set_title(f"Layer {number}\nspread {plain(spread)}", size=10)
        bottom.set_xlabel(f"gradient {layer.grad_std:.1e}")
    axes[0, 0].set_ylabel("units' inputs")
    axes[1, 0].set_ylabel("units' outputs")
    return (
        "Before the first step. Each histogram has its own scale, so read the numbers: the spread "
        "of the units' inputs is above, and the spread of their gradient below."
    )


def dead_units(figure: Figure, evidence: Evidence) -> str:
    ax, before = figure.subplots(), evidence.layers_before
    moments = {"before training": before, "after training": evidence.layers_after}
    for shift, (label, layers) in zip((-0.2, 0.2), moments.items(), strict=True):
        if layers:
            shares = [100 * layer.dead for layer in layers]
            bars = ax.bar(np.arange(len(layers)) + shift, shares, 0.4, label=label)
            ax.bar_label(bars, fmt="{:.0f}%")
    widths = [layer.outputs.shape[1] for layer in before]
    ax.set_xticks(range(len(widths)), [f"layer {i + 1}\nwidth {n}" for i, n in enumerate(widths)])
    ax.set(ylim=(0, 110), ylabel="dead units (%)")
    plots.legend_below(figure)
    note = "" if evidence.layers_after else " The run diverged, so there is no 'after'."
    return f"A unit is dead if its slope is 0 on all of {len(evidence.y)} examples.{note}"


def update_ratios(figure: Figure, evidence: Evidence) -> str:
    ax, run = figure.subplots(), evidence.run
    ax.set(xlim=(0, run.total_steps), xlabel="step", yscale="log", ylim=(3e-10, 3))
    ax.set_ylabel("update size / weight size")
    plots.guide(ax, 1e-3, "1e-3")
    ratios = np.array(list(run.history.update_ratio.values()))
    for number, values in enumerate(ratios, start=1):
        label = "output layer" if number == len(ratios) else f"layer {number}"
        ax.plot(run.history.step, values.clip(1e-9, 1), ".-", label=label)
    plots.legend_below(figure)
    measured = ratios[0][np.isfinite(ratios[0])]
    if len(measured):
        note = " Ratios below 1e-9, zero too, are drawn at 1e-9." if (ratios < 1e-9).any() else ""
        note += " Ratios above 1 are drawn at 1." if (ratios > 1).any() else ""
        return f"Layer 1 goes from {measured[0]:.0e} to {measured[-1]:.0e}.{note}"
    ax.text(0.5, 0.5, "Nothing to measure.", ha="center", transform=ax.transAxes)
    if run.status == "diverged":
        return "There are no ratios, because the run diverged too soon."
    return "There are no ratios, because the weights have size 0."


def gradient_check(figure: Figure, evidence: Evidence) -> str:
    ax, report = figure.subplots(), evidence.gradient_check
    names = list(evidence.run.first_net.tensors)
    styles = {  # by an entry's status; None stands for any other
        "agrees": ("agrees", theme.BLUE, "o"),
        "wrong": ("wrong", theme.RED, "X"),
        None: ("cannot be judged", theme.GREY, "."),
    }
    kinds = [(entry, entry.status if entry.status in styles else None) for entry in report.entries]
    for status, (label, color, marker) in styles.items():
        entries = [entry for entry, kind in kinds if kind == status]
        errors = np.clip([entry.relative_error for entry in entries], 1e-12, 2)
        places = [names.index(entry.tensor) for entry in entries]
        ax.plot(places, errors, marker, color=color, label=label)
    ax.set_xticks(range(len(names)), [name.replace("linear", "") for name in names])
    ax.set(yscale="log", ylim=(3e-13, 10), ylabel="relative error", xlabel="layer and tensor")
    plots.legend_below(figure)
    wrong = sum(entry.status == "wrong" for entry in report.entries)
    return (
        f"Verdict: {report.verdict}. Wrong entries: {wrong} of the {len(report.entries)} compared. "
        "A grey dot is no sign of a bug: that slope is too small to measure, or beside a kink."
    )


def examples(figure: Figure, evidence: Evidence) -> str:
    dataset = evidence.run.dataset
    for ax, row, label in zip(figure.subplots(2, 8).flat, evidence.X, evidence.y, strict=False):
        ax.imshow(plots.viewable(row, shape_of(dataset)), cmap="gray_r")
        ax.set_title(dataset.classes[label], size=10)
        ax.axis("off")
    X, counts = dataset.train.X, np.bincount(dataset.train.y)
    each = f"{counts.min()} to {counts.max()}" if np.ptp(counts) else counts[0]
    return (
        f"{len(X):,} training examples, {each} of each class. "
        f"The inputs have mean {X.mean():z.2f} and spread {X.std():.2f}."
    )


class Chart(Enum):
    LOSS_CURVES = "loss curves", loss_curves
    DATA = "data", examples
    FIRST_LOSS = "first loss", first_loss
    OVERFIT_TWENTY = "overfit 20", overfit_twenty
    HISTOGRAMS = "layer histograms", layer_histograms
    DEAD_UNITS = "dead units", dead_units
    UPDATE_RATIOS = "update ratios", update_ratios
    GRADIENT_CHECK = "gradient check", gradient_check

    def __init__(self, words: str, draw: Callable[[Figure, Evidence], str]) -> None:
        self.words, self.draw = words, draw
