"""The lesson's labs."""

from collections.abc import Iterator

import numpy as np
from matplotlib.figure import Figure

from course_lib import Recipe, Run, data, nn, ui
from course_lib.checks import Array
from course_lib.lessons.batchnorm import experiments, recipes
from course_lib.nn.kernel import Kernel
from course_lib.training import side_by_side
from course_lib.ui import plots, theme
from course_lib.ui.labs.canvas import Update

COLORS = {"plain": theme.RED, "batch norm": theme.GREEN}
BATCH_NORM = ui.needs.Need(
    "an nn.mlp with batchnorm=True and a hidden layer",
    lambda recipe: recipe.setting("batchnorm") and recipe.hidden,
)
EVEN_GROUPS = ui.needs.Need(
    "a batch_size that is a multiple of 4, and a train_size that is a multiple of the batch_size",
    lambda recipe: recipe.batch_size % 4 == len(recipe.data.train) % recipe.batch_size == 0,
)


def race_lab(recipe: Recipe | data.Dataset, kernel: Kernel | None = None) -> ui.Lab:
    """One network with and without batch norm. `kernel(x, gamma, beta)` replaces the library's."""
    recipe = ui.lab_recipe(recipe, recipes.race, BATCH_NORM)
    hopeless = 100 * plots.guessing_loss(recipe)  # no rate on offer cures such a first loss

    def compute(recipe: Recipe, gain: float) -> Iterator[list[Run]]:
        both = recipe.but(batchnorm=False), recipe
        return side_by_side(experiments.race_run(each, gain, kernel) for each in both)

    def picture(figure: Figure) -> Update:
        loss_ax, score_ax, ratio_ax = figure.subplots(1, 3)
        panels = plots.RunPanels(recipe, COLORS)
        panels.batch_loss(loss_ax, (0.087, 13), window=10)
        panels.score(score_ax, "val")
        panels.update_ratios(ratio_ax, lowest=1e-9)
        plots.legend_below(figure)

        def update(runs: list[Run]) -> str:
            caption, (plain, normalised) = panels.update(runs), runs
            first = plain.losses[0] if plain.losses else np.inf
            if plain.status == "diverged" and first > hopeless:
                return (
                    f"{plots.race_caption({'batch norm': normalised})} The plain network diverged: "
                    f"at this gain its loss was {np.round(first):,.6g} before any step."
                )
            return caption

        return update

    gain = ui.LogSlider(
        "gain (1 is He)" if recipe.setting("init") is nn.he else "gain", 0.01, 10, 1
    )
    return ui.RecipeLab(
        "With and without" + (", using your kernel" if kernel else ""),
        recipe,
        {"lr": ui.rate_slider(1, 1e-3), "gain": gain},
        picture,
        compute,
        alt="Loss, validation accuracy and update ratio against the step. At a rate of 1 the "
        "plain network diverges at once, and the one with batch norm reaches about 80%.",
    )


def modes_lab(recipe: Recipe | data.Dataset) -> ui.Lab:
    """Running statistics chasing the true ones, and what it costs when they fall behind."""
    recipe = ui.lab_recipe(recipe, recipes.modes, BATCH_NORM)
    dataset, layer = recipe.dataset, min(2, len(recipe.hidden))

    def picture(figure: Figure) -> Update:
        mean_ax, score_ax = figure.subplots(1, 2)
        plots.step_axis(mean_ax, recipe)
        mean_ax.set(ylim=(-1, 2), title=f"The mean of one unit in layer {layer}")
        batch, running = plots.Curve(mean_ax, theme.SKY, lw=1), plots.Curve(mean_ax, theme.BLACK)
        fresh = plots.Curve(score_ax, theme.SKY, label="batch statistics (training mode)")
        panels = plots.RunPanels(recipe, {"running statistics (evaluation mode)": theme.BLACK})
        panels.score(score_ax, "val", mark=True)
        plots.legend_below(figure)

        def update(modes: experiments.Modes) -> str:
            run, steps = modes.run, np.arange(len(modes.batch_means)) + 1
            batch.set(steps, modes.batch_means)
            running.set(steps, modes.running_means)
            fresh.set(run.history.step[: len(modes.fresh_scores)], modes.fresh_scores)
            panels.update(run)
            score = plots.score_text(dataset, modes.fresh_scores[-1])
            return plots.caption(
                run,
                f"{plots.score_name(dataset).capitalize()} {score} with batch statistics, "
                f"{plots.val_score(run)} with running statistics. The unit's mean is "
                f"{modes.batch_means[-1]:.2f}, and its running mean {modes.running_means[-1]:.2f}.",
            )

        return update

    decay = ui.Slider("decay", [0, 0.5, 0.9, 0.97, 0.99, 0.997, 0.999], 0.999)
    return ui.RecipeLab(
        "Keeping up",
        recipe,
        {"decay": decay, "lr": ui.rate_slider(0.1, 1e-3, 1)},
        picture,
        experiments.modes_run,
        alt="With a decay of 0.999 a unit's running mean stays far below its batch means, and "
        "accuracy in evaluation mode stays far below accuracy in training mode.",
    )


def noise_lab(recipe: Recipe | data.Dataset) -> ui.Lab:
    """What the noise in the statistics does to one picture, and to a run that overfits."""
    recipe = ui.lab_recipe(recipe, recipes.noise, BATCH_NORM, EVEN_GROUPS)
    groups = [size for size in range(2, recipe.batch_size + 1) if recipe.batch_size % size == 0]
    bins = np.linspace(-3, 3, 42)

    def compute(recipe: Recipe, group: int) -> Iterator[tuple[Run, Array]]:
        counts, _ = np.histogram(experiments.in_random_company(1.0, group), bins)
        for run in experiments.noise_run(recipe, group):
            yield run, counts / counts.max()

    def picture(figure: Figure) -> Update:
        noise_ax, loss_ax, score_ax = figure.subplots(1, 3)
        noise_ax.set(xlim=(-3, 3), ylim=(0, 1.05), yticks=[], title="One value, 2,000 groups")
        noise_ax.set(xlabel="what x = 1 is normalised to", ylabel="how often")
        histogram = noise_ax.stairs(np.zeros(len(bins) - 1), bins, fill=True, color=theme.GREEN)
        panels = plots.RunPanels(recipe)
        panels.loss(loss_ax)
        panels.score(score_ax)
        plots.legend_below(figure)

        def update(result: tuple[Run, Array]) -> str:
            run, heights = result
            histogram.set_data(heights)
            panels.update(run)
            lowest = min(run.history.val_loss)
            loss = f"Validation loss {run.val_loss:.2f} (at its lowest, {lowest:.2f})."
            return plots.caption(run, loss, plots.scores(run))

        return update

    return ui.RecipeLab(
        "Noisy statistics",
        recipe,
        {"group": ui.Slider("rows in a group", groups, 4), "lr": ui.rate_slider(0.03, 1e-3)},
        picture,
        compute,
        alt="In groups of four, one value is normalised to a wide range of results. Training "
        "loss falls slowly, and validation loss levels off without rising.",
    )
