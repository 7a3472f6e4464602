"""The lesson's labs."""

from collections.abc import Callable, Iterator
from functools import cache
from itertools import pairwise

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from course_lib import Run, data, nn, training, ui
from course_lib.checks import Array
from course_lib.lessons.dropout import experiments
from course_lib.lessons.dropout.experiments import FORMS, MASKS, STEPS, UNITS
from course_lib.nn.kernel import Kernel
from course_lib.ui import plots, theme
from course_lib.ui.labs.canvas import Update


def keep_slider() -> ui.Slider:
    return ui.Slider("keep_prob", np.arange(1, 11) / 10, 0.5)


def draw_net(ax: Axes) -> Callable[[Array], None]:
    """Draw the small network, and return a function that puts a mask on it."""
    layers = [
        np.column_stack([np.full(size, depth), np.arange(size) - (size - 1) / 2])
        * (1, 3 if size == 2 else 1)
        for depth, size in enumerate([2, UNITS, UNITS, 2])
    ]
    (wires,) = ax.plot([], [], color=theme.GREY, lw=0.4)
    (on,) = ax.plot([], [], "o", color=theme.BLACK, ms=7, label="unit on")
    (off,) = ax.plot([], [], "x", color=theme.RED, ms=6, mew=1.6, label="unit dropped")
    ax.set(xlim=(-0.3, 3.3), ylim=(-UNITS / 2, UNITS / 2), yticks=[], frame_on=False)
    ax.set_xticks(range(4), ["inputs", "hidden", "hidden", "logits"])
    ax.tick_params(length=0)

    def wear(mask: Array) -> None:
        kept = [layers[0], layers[1][mask[0]], layers[2][mask[1]], layers[3]]
        gap = np.full(2, np.nan)
        ends = [(a, b, gap) for left, right in pairwise(kept) for a in left for b in right]
        wires.set_data(*np.reshape(ends, (-1, 2)).T)
        on.set_data(*np.concatenate(kept).T)
        off.set_data(*np.concatenate(layers[1:3])[~mask.ravel()].T)

    return wear


def mask_lab() -> ui.Lab:
    """One mask on two networks, of which only one was trained with dropout."""
    keep_probs = [0.5, 0.6, 0.7, 0.8, 0.9]
    val = experiments.moons().val
    for keep_prob in keep_probs:  # train now, so that the sliders answer at once
        experiments.thinned_accuracies(keep_prob, keep_prob)
        experiments.thinned_accuracies(1, keep_prob)

    def accuracies(without: float, with_: float) -> str:
        return f"Validation accuracy: {without:.0%} trained without dropout, {with_:.0%} with it."

    def compute(keep_prob: float, number: int, masked: bool) -> tuple[Array, list[nn.Network], str]:
        nets = [experiments.small_net(1, 0), experiments.small_net(keep_prob, 0)]
        if not masked:
            left, right = (net.evaluate(val.X, val.y)[1] for net in nets)
            caption = f"Every unit is on. {accuracies(left, right)}"
            return np.ones((2, UNITS), bool), nets, caption
        mask = experiments.numbered_mask(number, keep_prob)
        without, with_ = (experiments.thinned_accuracies(k, keep_prob) for k in (1, keep_prob))
        caption = (
            f"This mask keeps {mask.sum()} of {mask.size} hidden units. "
            f"{accuracies(without[number - 1], with_[number - 1])} "
            f"Mean over all {MASKS} masks: {np.mean(without):.0%} and {np.mean(with_):.0%}."
        )
        return mask, [experiments.thinned(net, mask, keep_prob) for net in nets], caption

    def picture(figure: Figure) -> Update:
        net_ax, *map_axes = figure.subplots(1, 3)
        wear = draw_net(net_ax)
        net_ax.set_title("The mask")
        maps = [plots.DecisionMap(ax, val, cells=36) for ax in map_axes]
        map_axes[0].set_title("Trained without dropout")
        map_axes[1].set_title("Trained with dropout")
        plots.legend_below(figure)

        def update(result: tuple[Array, list[nn.Network], str]) -> str:
            mask, nets, caption = result
            wear(mask)
            for decision_map, net in zip(maps, nets, strict=True):
                decision_map.set(net)
            return caption

        return update

    return ui.Lab(
        "Thinned networks",
        {
            "number": ui.Slider("mask number", range(1, MASKS + 1), 1),
            "keep_prob": ui.Slider("keep_prob", keep_probs, 0.7),
            "masked": ui.Choice("mode", {"training": True, "evaluation": False}),
        },
        compute,
        picture,
        alt="A network with some hidden units crossed out, beside the decision boundaries that "
        "this mask leaves in a network trained without dropout and in one trained with it.",
        height=3.2,
    )


def scale_lab() -> ui.Lab:
    """What a unit of the next layer receives, in each mode and for each form of dropout."""
    bins = np.linspace(0, 25, 101)

    def picture(figure: Figure) -> Update:
        ax = figure.subplots()
        bars = ax.stairs(np.zeros(100), bins, fill=True, color=theme.SKY, label="training")
        mean = ax.axvline(0, color=theme.BLUE, lw=4, label="mean in training")
        whole = ax.axvline(0, color=theme.RED, ls="--", label="evaluation")
        ax.set(xlim=(0, 25), ylim=(0, 1000), ylabel="masks, of 4,000")
        ax.set_xlabel("sum received by a unit of the next layer")
        plots.legend_below(figure)

        def update(result: tuple[Array, float]) -> str:
            sums, evaluated = result
            counts = np.histogram(sums, bins)[0]
            bars.set_data(counts)
            mean.set_xdata([sums.mean()] * 2)
            whole.set_xdata([evaluated] * 2)
            caption = (
                f"Training: mean {sums.mean():.1f}, spread {sums.std():.2f}. "
                f"Evaluation: {evaluated:.1f}, or {evaluated / sums.mean():.1f} times that mean."
            )
            if counts.max() > ax.get_ylim()[1]:
                caption += f" The tallest bar runs off the top: it holds {counts.max():,} masks."
            if beyond := len(sums) - counts.sum():
                caption += f" Beyond the right edge: {beyond} of the sums."
            return caption

        return update

    return ui.Lab(
        "What the next layer receives",
        {"dropout": ui.Choice("form", FORMS), "keep_prob": keep_slider()},
        lambda dropout, keep_prob: experiments.received(dropout, keep_prob),
        picture,
        alt="Without rescaling, the sums seen in training cluster around 5, and the sum in "
        "evaluation lies far outside them, at 10.",
        height=2.7,
    )


def race_caption(without: Run, with_: Run) -> str:
    step = max(without.step, with_.step)
    parts = [f"Step {step} of {STEPS}{plots.last_measured(without, with_)}."]
    for name, run in ("No dropout", without), ("Dropout", with_):
        if run.status == "diverged":
            parts.append(f"{name}: diverged at step {run.step}.")
        else:
            parts.append(
                f"{name}: validation loss {run.val_loss:.2f}, accuracy {run.val_accuracy:.1%} "
                f"(at best {max(run.history.val_accuracy):.1%})."
            )
    if "diverged" in (without.status, with_.status):
        parts.append("The updates overshot until the loss blew up: lower the learning rate.")
    elif with_.status == "finished" and with_.train_accuracy < 0.3:
        parts.append(
            "With dropout it has learned little: the rate is far off, or too few units are kept."
        )
    return " ".join(parts)


def overfit_lab(dataset: data.Dataset, yours: Kernel | None = None) -> ui.Lab:
    """The same run with and without dropout. `yours` joins the menu of dropout kernels."""
    few = cache(lambda share: experiments.few_images(dataset, share))
    forms = {name: FORMS[name] for name in ("inverted", "plain", "no rescaling")}
    if yours is not None:
        forms["yours"] = yours

    def compute(
        keep_prob: float, wrong: float, form: str, lr: float, momentum: float
    ) -> Iterator[list[Run]]:
        return training.side_by_side(
            experiments.image_run(few(wrong), k, lr, momentum, forms[form]) for k in (1, keep_prob)
        )

    def picture(figure: Figure) -> Update:
        loss_ax, accuracy_ax = figure.subplots(1, 2)
        loss_ax.set(xlim=(0, STEPS), ylim=(0, 3), xlabel="step", ylabel="cross-entropy")
        plots.share_axis(accuracy_ax, top=1.02, xlim=(0, STEPS), xlabel="step", ylabel="accuracy")
        curves = {
            (slot, f"{split}_{measure}"): plots.Curve(
                ax, color, slot, ls=style, lw=width, label=f"{label}, {name}"
            )
            for ax, measure in [(loss_ax, "loss"), (accuracy_ax, "accuracy")]
            for slot, name, style, width in [(0, "no dropout", "--", 1.2), (1, "dropout", "-", 2.2)]
            for split, label, color in [
                ("train", "training", theme.TRAIN),
                ("val", "validation", theme.VAL),
            ]
        }
        plots.legend_below(figure)

        def update(runs: list[Run]) -> str:
            for (slot, name), curve in curves.items():
                curve.set_history(runs[slot], name, mark_divergence=name == "train_loss")
            return race_caption(*runs)

        return update

    return ui.Lab(
        "Dropout against overfitting",
        {
            "keep_prob": keep_slider(),
            "wrong": ui.Slider("wrong labels", [0, 0.1, 0.2, 0.3, 0.4, 0.5], 0),
            "form": ui.Choice("form", list(forms)),
            "lr": ui.rate_slider(0.002),
            "momentum": ui.momentum_slider(),
        },
        compute,
        picture,
        alt="Loss and accuracy against the step. With dropout the validation loss rises less "
        "than without, while the two validation accuracies stay close together.",
    )
