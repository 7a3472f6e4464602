"""The lesson's labs and pictures."""

from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from course_lib import Run, data, ui
from course_lib.checks import Array
from course_lib.data.augment import Augmentation
from course_lib.data.images import shape_of
from course_lib.lessons.overfitting import experiments
from course_lib.lessons.overfitting.experiments import DEPTH_STEPS, PICTURE_STEPS, STOPPING_STEPS
from course_lib.training import side_by_side
from course_lib.ui import plots, theme
from course_lib.ui.labs.canvas import Update

PAIR = theme.GREY, theme.GREEN  # the run to compare with, and the run that the controls change
PREVIEW_ROWS, PREVIEW_COLUMNS = 5, 6


class RunMap:
    """A run's 2-D training points over its network's decisions. Both can change."""

    def __init__(self, ax: Axes) -> None:
        self._map = plots.DecisionMap(ax, reach=3, dot_size=3.5)

    def set(self, run: Run) -> None:
        self._map.set(run.net)
        self._map.set_points(run.dataset.train)


def progress(runs: list[Run]) -> str:
    """Why any of the runs blew up, and how far the others are."""
    lost = [run for run in runs if run.status == "diverged"]
    alive = [run for run in runs if run.status != "diverged"]
    return " ".join(map(plots.progress, lost[:1] + alive[:1]))


def depth_lab(dataset: data.Dataset) -> ui.Lab:
    """A plain network of 20 layers against one of the learner's choice."""
    few = experiments.depth_data(dataset)
    names = "20 plain layers", "your network"

    @cache
    def first_gradients(layers: int, residual: bool) -> list[float]:
        return experiments.gradient_sizes(experiments.deep(few, layers, residual), few)

    def compute(layers: int, residual: bool, lr: float, momentum: float) -> Iterator[Any]:
        designs = (20, False), (layers, residual)
        sizes = [first_gradients(*design) for design in designs]
        yield sizes, []  # a first frame, before the slow measurements
        nets = (experiments.deep(few, *design) for design in designs)
        racers = [experiments.decaying(n, few, DEPTH_STEPS, lr, momentum, looks=25) for n in nets]
        for runs in side_by_side(racers):
            yield sizes, runs

    def picture(figure: Figure) -> Update:
        val_ax, train_ax, grad_ax = figure.subplots(1, 3)
        for ax, title in (val_ax, "Validation error"), (train_ax, "Training error"):
            plots.share_axis(ax, top=1.02, xlim=(0, DEPTH_STEPS), xlabel="step", title=title)
        grad_ax.set(xlim=(0, 57), yscale="log", ylim=(1e-3, 1e5), xlabel="layer")
        grad_ax.set_title("Gradient size before training")
        curves = [
            [plots.Curve(ax, color, slot, label=name) for ax in (val_ax, train_ax, grad_ax)]
            for slot, (name, color) in enumerate(zip(names, PAIR, strict=True))
        ]
        plots.legend_below(figure)

        def update(result: tuple[list[list[float]], list[Run]]) -> str:
            sizes, runs = result
            for (val, train, grad), size in zip(curves, sizes, strict=True):
                grad.set(range(1, len(size) + 1), size)
                val.set([], [])
                train.set([], [])
            scores = []
            for (val, train, _), name, run in zip(curves, names, runs, strict=False):
                history = run.history
                val.set(history.step, 1 - np.array(history.val_accuracy))
                train.set(history.step, 1 - np.array(history.train_accuracy), plots.divergence(run))
                score = "diverged" if run.status == "diverged" else f"{1 - run.train_accuracy:.0%}"
                scores.append(f"{name} {score}")
            return f"{progress(runs)} Training error: {', '.join(scores)}." if runs else "Ready."

        return update

    return ui.Lab(
        "Deeper and worse",
        {
            "layers": ui.Slider("layers", [2, 4, 8, 12, 20, 32, 44, 56], 56),
            "residual": ui.Choice("shortcuts", {"none": False, "residual": True}),
            "lr": ui.rate_slider(0.03),
            "momentum": ui.momentum_slider(),
        },
        compute,
        picture,
        alt="The 56-layer network has a higher error than the 20-layer one, on the validation "
        "and the training pictures alike. Its gradient grows steeply towards the first layer.",
        height=3.1,
    )


def augmentation_lab(dataset: data.Dataset, own: Augmentation | None = None) -> ui.Lab:
    """One network, with and without an augmentation. `own(images, rng)` joins the menu."""
    shape = shape_of(dataset)
    menu = experiments.AUGMENTATIONS if own is None else {"yours": own, **experiments.AUGMENTATIONS}
    worlds = {"off-centre": experiments.off_centre(dataset), "centred": dataset}
    amounts = [n for n in (200, 500, 1000, 2000, 5000) if n <= len(dataset.train)]
    darkest, brightest = dataset.train.X.min(), dataset.train.X.max()

    @cache
    def pictures(world: str, images: int) -> data.Dataset:
        return experiments.few_pictures(worlds[world], images)

    def compute(
        augmentation: Augmentation, world: str, images: int, network: str, **settings: float
    ) -> Iterator[Any]:
        few = pictures(world, images)
        sheet = preview(few.augmented(augmentation))
        yield sheet, []
        lr, momentum = settings["lr"], settings["momentum"]
        for runs in side_by_side(
            experiments.picture_run(few, network, change, lr, momentum, looks=10)
            for change in (None, augmentation)
        ):
            yield sheet, runs

    def picture(figure: Figure) -> Update:
        sheet_ax, accuracy_ax, loss_ax = figure.subplots(1, 3, width_ratios=[1.1, 1, 1])
        title, note = "What the network is shown", "top row: originals"
        raster = plots.tile_panel(sheet_ax, PREVIEW_ROWS, PREVIEW_COLUMNS, title, note)
        accuracy_ax.set(xlim=(0, PICTURE_STEPS), xlabel="step")
        plots.share_axis(accuracy_ax, top=1.02, title="Accuracy")
        loss_ax.set(xlim=(0, PICTURE_STEPS), ylim=(0, 3), xlabel="step", title="Loss")
        curves = {
            (slot, f"{split}_{measure}"): plots.Curve(
                ax, PAIR[slot], slot, ls=style, label=f"{name}, {word}"
            )
            for slot, name in enumerate(["plain", "augmented"])
            for split, word, style in [("train", "training", ":"), ("val", "validation", "-")]
            for measure, ax in [("accuracy", accuracy_ax), ("loss", loss_ax)]
        }
        plots.legend_below(figure)

        def update(result: tuple[Array, list[Run]]) -> str:
            sheet, runs = result
            tiles = plots.tiles((sheet - darkest) / (brightest - darkest), shape, PREVIEW_COLUMNS)
            raster.set_values(np.squeeze(tiles), "gray_r", 0, 1)
            if not runs:
                for curve in curves.values():
                    curve.set([], [])
                return "Ready."
            for (slot, name), curve in curves.items():
                curve.set_history(runs[slot], name, mark_divergence=name == "val_loss")
            plain, changed = (
                "diverged"
                if run.status == "diverged"
                else f"{run.val_accuracy:.1%} (loss {run.val_loss:.2f})"
                for run in runs
            )
            return f"{progress(runs)} Validation accuracy: plain {plain}, augmented {changed}."

        return update

    return ui.Lab(
        "Augmentation",
        {
            "augmentation": ui.Choice("augmentation", menu),
            "world": ui.Choice("pictures", list(worlds)),
            "images": ui.Slider("training pictures", amounts, 500),
            "network": ui.Choice("network", list(experiments.NETWORKS)),
            "lr": ui.rate_slider(0.03),
            "momentum": ui.momentum_slider(),
        },
        compute,
        picture,
        alt="Six pictures of clothes above randomly changed copies of them, and the accuracy and "
        "loss of a network trained with and without such copies.",
        height=3.1,
    )


def preview(dataset: data.Dataset) -> Array:
    """A few training pictures, then the same ones augmented several times."""
    originals, rng = dataset.train.X[:PREVIEW_COLUMNS], np.random.default_rng(0)
    copies = [dataset.augment(originals, rng) for _ in range(PREVIEW_ROWS - 1)]
    return np.concatenate([originals, *copies])


def stopping_lab(dataset: data.Dataset) -> ui.Lab:
    """Where early stopping ends a run, and which weights it goes back to."""

    def compute(wrong: float, patience: int, lr: float, momentum: float) -> Iterator[Run]:
        return experiments.stopping_run(dataset, wrong, patience, lr, momentum)

    def picture(figure: Figure) -> Update:
        loss_ax, accuracy_ax = figure.subplots(1, 2)
        curves = plots.LossAndAccuracy(loss_ax, accuracy_ax, STOPPING_STEPS, top=3)
        marks = [
            ax.axvline(0, color=theme.GREEN, ls="--", lw=1.4, label="weights kept")
            for ax in figure.axes
        ]
        plots.legend_below(figure)

        def update(run: Run) -> str:
            history = run.history
            best = int(np.nanargmin(history.val_loss))
            curves.set(run)
            for mark in marks:
                mark.set_xdata([history.step[best]] * 2)
            if run.status == "diverged":
                return plots.progress(run)
            kept, last = (
                f"loss {history.val_loss[i]:.2f}, accuracy {history.val_accuracy[i]:.1%}"
                for i in (best, -1)
            )
            return (
                f"{plots.progress(run)} Validation with the weights kept from step "
                f"{history.step[best]}: {kept}. With the last weights: {last}."
            )

        return update

    return ui.Lab(
        "Early stopping",
        {
            "patience": ui.Slider("patience", [1, 2, 3, 5, 10, 20, 50, 100], 50),
            "wrong": ui.Slider("wrong labels", [0, 0.1, 0.2, 0.3, 0.4], 0.3),
            "lr": ui.rate_slider(0.02),
            "momentum": ui.momentum_slider(),
        },
        compute,
        picture,
        alt="The training loss keeps falling while the validation loss turns upward. A dashed "
        "line marks its lowest point, whose weights are kept.",
        height=2.9,
    )
