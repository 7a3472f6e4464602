"""The lesson's labs and pictures."""

import math
from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from course_lib import Recipe, Run, data, nn, ui
from course_lib.checks import Array
from course_lib.data.augment import Augmentation
from course_lib.data.images import shape_of
from course_lib.lessons.overfitting import experiments, recipes
from course_lib.training import early_stopping, side_by_side
from course_lib.training.batching import batches_per_epoch
from course_lib.training.recipe import takes
from course_lib.ui import plots, theme
from course_lib.ui.labs.canvas import Update

DENSE = ui.needs.Need(
    "a dense network with a hidden layer", lambda r: r.network is nn.mlp and r.hidden
)
PREVIEW_ROWS, PREVIEW_COLUMNS = 5, 6


class RunMap:
    """A run's 2-D training points over its network's decisions. Both can change."""

    def __init__(self, ax: Axes) -> None:
        self._map = plots.DecisionMap(ax, reach=3, dot_size=3.5)

    def set(self, run: Run) -> None:
        self._map.set(run.net)
        self._map.set_points(run.dataset.train)


def errors(run: Run, accuracies: list[float]) -> tuple[list[int], Array]:
    return run.history.step, 1 - np.array(accuracies)


def depth_lab(recipe: Recipe | data.Dataset) -> ui.Lab:
    """A plain network of 20 layers against one of the learner's choice."""
    recipe = ui.lab_recipe(recipe, recipes.deep, DENSE, ui.needs.CLASSES)
    racers = {"20 plain layers": theme.GREY, "your network": theme.GREEN}
    depths = ui.Slider("layers", [2, 4, 8, 12, 20, 32, 44, 56], len(recipe.hidden) + 1)
    shortcuts = {"none": False, "residual": True}

    @cache
    def first_gradients(depth: int, residual: bool) -> list[float]:
        net = recipe.but(depth=depth, residual=residual).new_network()
        return experiments.gradient_sizes(net, recipe.data)

    def compute(recipe: Recipe, layers: int, residual: bool) -> Iterator[Any]:
        designs = (19, False), (layers - 1, residual)  # the output layer is not a hidden one
        sizes = [first_gradients(*design) for design in designs]
        yield sizes, []  # a first frame, before the slow measurements
        for runs in side_by_side(recipe.but(depth=d, residual=r).train_steps() for d, r in designs):
            yield sizes, runs

    def picture(figure: Figure) -> Update:
        val_ax, train_ax, grad_ax = figure.subplots(1, 3)
        panels = plots.RunPanels(recipe, racers)
        panels.measure(val_ax, lambda run: errors(run, run.history.val_score))
        panels.measure(train_ax, lambda run: errors(run, run.history.train_score), mark=True)
        for ax, title in (val_ax, "Validation error"), (train_ax, "Training error"):
            plots.share_axis(ax, top=1.02, title=title)
        grad_ax.set(xlim=(0, depths.values[-1] + 1), yscale="log", ylim=(1e-3, 1e5))
        grad_ax.set(xlabel="layer", title="Gradient size before training")
        gradients = panels.curves(grad_ax)
        plots.legend_below(figure)

        def update(result: tuple[list[list[float]], list[Run]]) -> str:
            sizes, runs = result
            for curve, size in zip(gradients, sizes, strict=True):
                curve.set(range(1, len(size) + 1), size)
            return panels.update(
                runs, heading="Training error", figures=lambda run: f"{1 - run.train_score:.0%}"
            )

        return update

    return ui.RecipeLab(
        "Deeper and worse",
        recipe,
        {
            "layers": depths,
            "residual": ui.Choice("shortcuts", shortcuts, recipe.setting("residual")),
        },
        picture,
        compute,
        alt="The 56-layer network has a higher error than the 20-layer one, on the validation "
        "and the training pictures alike. Its gradient grows steeply towards the first layer.",
        height=3.1,
    )


def augmentation_lab(recipe: Recipe | data.Dataset, own: Augmentation | None = None) -> ui.Lab:
    """One network, with and without an augmentation. `own(images, rng)` joins the menu."""
    recipe = ui.lab_recipe(recipe, recipes.pictures, DENSE, ui.needs.PICTURES)
    dataset, shape = recipe.dataset, shape_of(recipe.dataset)
    menu = experiments.AUGMENTATIONS if own is None else {"yours": own, **experiments.AUGMENTATIONS}
    worlds = {"off-centre": experiments.off_centre(dataset), "centred": dataset}
    has_cnn = all(takes(nn.cnn, option) for option in recipe.options)  # it has no batch norm, say
    networks = [name for name in experiments.NETWORKS if has_cnn or name != "CNN"]
    darkest, brightest = dataset.train.X.min(), dataset.train.X.max()

    def compute(recipe: Recipe, augmentation: Augmentation, world: str, network: str) -> Any:
        recipe = recipe.but(dataset=worlds[world])
        sheet = preview(recipe.data.augmented(augmentation))
        yield sheet, []
        racers = (experiments.picture_run(recipe, network, each) for each in (None, augmentation))
        for runs in side_by_side(racers):
            yield sheet, runs

    def picture(figure: Figure) -> Update:
        sheet_ax, score_ax, loss_ax = figure.subplots(1, 3, width_ratios=[1.1, 1, 1])
        title, note = "What the network is shown", "top row: originals"
        raster = plots.tile_panel(sheet_ax, PREVIEW_ROWS, PREVIEW_COLUMNS, title, note)
        panels = plots.RunPanels(recipe, {"plain": theme.GREY, "augmented": theme.GREEN})
        panels.score(score_ax)
        panels.loss(loss_ax)
        plots.legend_below(figure)

        def update(result: tuple[Array, list[Run]]) -> str:
            sheet, runs = result
            tiles = plots.tiles((sheet - darkest) / (brightest - darkest), shape, PREVIEW_COLUMNS)
            raster.set_values(np.squeeze(tiles), "gray_r", 0, 1)
            return panels.update(runs, figures=score_and_loss)

        return update

    return ui.RecipeLab(
        "Augmentation",
        recipe,
        {
            "augmentation": ui.Choice("augmentation", menu),
            "world": ui.Choice("pictures", list(worlds)),
            "train_size": ui.Slider("training pictures", [200, 500, 1000, 2000, 5000], 500),
            "network": ui.Choice("network", networks),
        },
        picture,
        compute,
        alt="Six pictures of clothes above randomly changed copies of them, and the accuracy and "
        "loss of a network trained with and without such copies.",
        height=3.1,
    )


def score_and_loss(run: Run) -> str:
    return f"{plots.val_score(run)} (loss {run.val_loss:.2f})"


def preview(dataset: data.Dataset) -> Array:
    """A few training pictures, then the same ones augmented several times."""
    originals, rng = dataset.train.X[:PREVIEW_COLUMNS], np.random.default_rng(0)
    copies = [dataset.augment(originals, rng) for _ in range(PREVIEW_ROWS - 1)]
    return np.concatenate([originals, *copies])


def stopping_lab(recipe: Recipe | data.Dataset) -> ui.Lab:
    """Where early stopping ends a run, and which weights it goes back to."""
    recipe = ui.lab_recipe(recipe, recipes.stopping)
    every = recipe.eval_every or batches_per_epoch(len(recipe.data.train), recipe.batch_size)
    looks = max(recipe.steps // every, 2)
    waits = [math.ceil(looks * percent / 100) for percent in (1, 2, 3, 5, 10, 20, 50, 100)]

    def picture(figure: Figure) -> Update:
        loss_ax, score_ax = figure.subplots(1, 2)
        panels, score = plots.RunPanels(recipe), plots.score_name(recipe.dataset)
        panels.loss(loss_ax)
        panels.score(score_ax)
        marks = [
            ax.axvline(0, color=theme.GREEN, ls="--", lw=1.4, label="weights kept")
            for ax in figure.axes
        ]
        plots.legend_below(figure)

        def update(run: Run) -> str:
            history = run.history
            best = int(np.nanargmin(history.val_loss))
            panels.update(run)
            for mark in marks:
                mark.set_xdata([history.step[best]] * 2)
            kept, last = (
                f"loss {history.val_loss[i]:.2f}, "
                f"{score} {plots.score_text(run.dataset, history.val_score[i])}"
                for i in (best, -1)
            )
            verdict = f"Validation with the weights kept from step {history.step[best]}: {kept}."
            return plots.caption(run, verdict, f"With the last weights: {last}.")

        return update

    return ui.RecipeLab(
        "Early stopping",
        recipe,
        {
            "patience": ui.Slider("patience", waits, math.ceil(looks / 2)),
            "wrong_labels": ui.Slider("wrong labels", [0, 0.1, 0.2, 0.3, 0.4], 0.3),
        },
        picture,
        lambda recipe, patience: early_stopping(recipe.train_steps(), patience),
        alt="The training loss keeps falling while the validation loss turns upward. A dashed "
        "line marks its lowest point, whose weights are kept.",
        height=2.9,
    )
