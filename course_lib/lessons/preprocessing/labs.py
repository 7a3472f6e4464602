"""The lesson's labs."""

import math
from collections.abc import Callable, Iterator, Mapping

import numpy as np
from matplotlib.figure import Figure

from course_lib import Recipe, Run, data, ui
from course_lib.checks import Array
from course_lib.data.images import shape_of
from course_lib.lessons.preprocessing import experiments, recipes
from course_lib.lessons.preprocessing.experiments import Descent, Whitening, whiten_noisy
from course_lib.training import side_by_side
from course_lib.ui import plots, theme
from course_lib.ui.labs.canvas import Update

Versions = Mapping[str, data.Dataset]
RACE_COLORS = theme.RED, theme.BLUE, theme.GREEN, theme.PINK, theme.BLACK


def cloud_lab(whiten: Callable[[Array, Array], Array] | None = None) -> ui.Lab:
    """A cloud of inputs beside the loss that it causes. `whiten(X_train, X)` joins the menu."""
    methods = dict(experiments.CLOUD_METHODS)
    if whiten is not None:
        methods = {"yours": lambda X: whiten(X.copy(), X.copy()), **methods}

    def compute(
        method: str, lr: float, momentum: float, offset: float, stretch: float, correlation: float
    ) -> Descent:
        X = np.asarray(methods[method](experiments.cloud(offset, stretch, correlation)))
        if X.shape[1:] != (2,) or not np.isfinite(X).all():
            raise ValueError("the preprocessed cloud must be two columns of finite numbers")
        return experiments.fit_two_weights(X, lr, momentum)

    def picture(figure: Figure) -> Update:
        cloud_ax, loss_ax = figure.subplots(1, 2)
        cloud_ax.set(xlim=(-7, 12), ylim=(-6, 8), aspect="equal", title="The inputs")
        cloud_ax.set(xlabel="input 1", ylabel="input 2", xticks=[-5, 0, 5, 10], yticks=[-5, 0, 5])
        cloud_ax.axhline(0, color=theme.GREY, lw=0.6)
        cloud_ax.axvline(0, color=theme.GREY, lw=0.6)
        (points,) = cloud_ax.plot([], [], "o", color=theme.BLUE, ms=2.5, mew=0)
        loss_ax.set(xlim=(-3, 3), ylim=(-2.2, 2.2), aspect="equal", title="The loss they cause")
        loss_ax.set(xlabel="error in weight 1", ylabel="error in weight 2")
        (contours,) = loss_ax.plot([], [], color=theme.GREY, lw=0.6)
        (path,) = loss_ax.plot([], [], ".-", color=theme.RED, lw=1, ms=4)
        loss_ax.plot(*experiments.START, "o", color=theme.BLACK, ms=6, animated=True)
        loss_ax.plot(0, 0, "*", color=theme.BLACK, ms=11, animated=True)

        def update(descent: Descent) -> str:
            points.set_data(*descent.X.T)
            contours.set_data(*ui.terrain.ellipses(descent.bowl, [0.1, 0.25, 0.5, 1, 1.5, 2, 2.5]))
            path.set_data(*visible_part(descent.path.points).T)
            outside = len(descent.X) - int(cloud_ax.viewLim.count_contains(descent.X))
            beyond = f" Inputs outside their panel: {outside}."
            return (
                f"{describe(descent)} The contours are {descent.elongation:.1f} times as long as "
                f"they are wide. Rates above {descent.max_rate:.3g} diverge."
            ) + beyond * (outside > 0)

        return update

    return ui.Lab(
        "The cloud and the bowl",
        {
            "method": ui.Choice("preprocessing", list(methods)),
            "lr": ui.rate_slider(0.12 if whiten is None else 1, 0.001, 3),
            "momentum": ui.momentum_slider(0),
            "offset": ui.Slider("offset", np.arange(0, 3.1, 0.5), experiments.OFFSET),
            "stretch": ui.Slider("stretch", np.arange(1, 2.1, 0.25), experiments.STRETCH),
            "correlation": ui.Slider(
                "correlation", [0, 0.2, 0.4, 0.8, 0.9, 0.95], experiments.CORRELATION
            ),
        },
        compute,
        picture,
        alt="A cloud of points beside contours of the loss. A thin cloud far from the origin makes "
        "a narrow valley, across which descent zigzags. A round, centred one makes a round bowl.",
    )


def visible_part(points: Array) -> Array:
    """A path up to where it has left the picture for good. The rest only slows the drawing."""
    return points[: np.flatnonzero(np.abs(points).max(axis=1) < 4)[-1] + 2]


def describe(descent: Descent) -> str:
    if math.isclose(descent.lr, descent.max_rate):
        return "The rate is exactly at its limit, so the path bounces for ever."
    if descent.lr > descent.max_rate:
        return "Diverging: each step overshoots the valley by more than the last. Lower the rate."
    if descent.arrival is None:
        return f"Still not at the star after {experiments.CLOUD_STEPS} steps."
    return f"Reached the star at step {descent.arrival}."


def race_lab(
    recipe: Recipe | Versions, versions: Versions | None = None, lr: float | None = None
) -> ui.Lab:
    """The recipe, trained live on each version of the data. Versions alone get the usual one."""
    if isinstance(recipe, Mapping):
        return race_lab(recipes.race(next(iter(recipe.values()))), recipe, lr)
    recipe = ui.lab_recipe(recipe, recipes.race, lr=lr)
    versions = versions or {"as given": recipe.dataset}
    entrants = [recipe.but(dataset=version) for version in versions.values()]
    styles = {
        name: {"color": RACE_COLORS[slot % len(RACE_COLORS)], "ls": "--" if slot > 1 else "-"}
        for slot, name in enumerate(versions)
    }

    def compute(tuned: Recipe) -> Iterator[list[Run]]:
        return side_by_side(each.but(optimizer=tuned.optimizer).train_steps() for each in entrants)

    def picture(figure: Figure) -> Update:
        loss_ax, score_ax = figure.subplots(1, 2)
        panels = plots.RunPanels(entrants[0], styles)
        panels.batch_loss(loss_ax, (0.087, 2.17))
        panels.score(score_ax, "val")
        plots.legend_below(figure)
        return panels.update

    return ui.RecipeLab(
        "With and without centring",
        recipe,
        {"lr": ui.rate_slider(0.8, 0.001)},
        picture,
        compute,
        alt="Loss and validation accuracy against the step. At a high rate the centred runs learn "
        "quickly, while the uncentred one lurches along behind them.",
    )


def whitening_lab(dataset: data.Dataset) -> ui.Lab:
    """Pictures rebuilt from their strongest directions, and whitened. Pixels run from 0 to 1."""
    shape, columns = shape_of(dataset), 6
    pca, pictures = data.PCA().fit(dataset.train.X), dataset.val.X[:columns]
    total = len(pca.std)
    counts = [count for count in (1, 2, 5, 10, 20, 50, 100, 150) if count < total]

    def picture(figure: Figure) -> Update:
        spread_ax, sheet_ax = figure.subplots(1, 2, width_ratios=[1, 1.5])
        spread_ax.set(yscale="log", ylim=(3e-4, 5), xlim=(-3, total + 3))
        spread_ax.set(xlabel="direction, strongest first", ylabel="spread")
        plots.log_ticks(spread_ax, "y", [0.001, 0.01, 0.1, 1])
        spread_ax.plot(np.arange(1, total + 1), pca.std, color=theme.BLUE, label="pictures")
        (after,) = spread_ax.plot([], [], ".", color=theme.GREEN, label="pictures, whitened")
        (floor,) = spread_ax.plot([], [], "--", color=theme.RED, label="noise, before whitening")
        sheet = ui.Raster(sheet_ax)
        sheet_ax.set(box_aspect=3 / columns, xticks=[], ylim=(3, 0), frame_on=False)
        sheet_ax.set_yticks([0.5, 1.5, 2.5], ["input", "rebuilt", "whitened"])
        sheet_ax.tick_params(length=0)
        plots.legend_below(figure)

        def update(seen: Whitening) -> str:
            after.set_data(np.arange(1, len(seen.spread) + 1), seen.spread)
            floor.set_data([1, total], [max(seen.noise, 1e-9)] * 2)
            contrast = 0.5 + seen.whitened / (5 * seen.whitened.std(axis=1, keepdims=True))
            tiles = plots.tiles(np.vstack([seen.noisy, seen.rebuilt, contrast]), shape, columns)
            sheet.set_values(tiles, "gray_r", 0, 1)
            return (
                f"The kept directions hold {seen.variance_kept:.1%} of the pictures' variance. "
                f"Noise is {seen.noise_before:.1%} of the variance before whitening, and "
                f"{seen.noise_after:.1%} after."
            )

        return update

    return ui.Lab(
        "Whitening turns up the faint directions",
        {
            "components": ui.Slider("directions kept", counts, total),
            "eps": ui.LogSlider("epsilon", 1e-5, 10, 0, zero=True),
            "noise": ui.Slider("pixel noise", [0, 0.01, 0.02, 0.1, 0.2], 0.05),
        },
        lambda components, eps, noise: whiten_noisy(pca, pictures, components, eps, noise),
        picture,
        alt="The spread falls a thousandfold from the strongest direction to the faintest, and "
        "whitening lifts them all to 1. Slightly noisy pictures come out as mostly static.",
        height=3.1,
    )
