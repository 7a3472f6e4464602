"""The lesson's labs."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from course_lib import Recipe, Run, data, optim, training, ui
from course_lib.lessons.ensembles import experiments, recipes
from course_lib.lessons.ensembles.experiments import SHORT_STEPS, VERSIONS, Averaged
from course_lib.ui import plots, theme
from course_lib.ui.labs.canvas import Update

DECAYS = [0, 0.5, 0.7, 0.8, 0.9, 0.93, 0.95, 0.97, 0.98, 0.99, 0.995, 0.998, 0.999]


def members_lab(recipe: Recipe | None = None) -> ui.Lab:
    """Up to six networks learn the same points, beside the mean of their probabilities."""
    recipe = ui.lab_recipe(recipe, recipes.spiral, ui.needs.PLANE)
    dataset = recipe.data

    def picture(figure: Figure) -> Update:
        grid = figure.add_gridspec(2, 4, width_ratios=[1, 1, 1, 2.15])
        maps = []
        for i in range(6):
            ax = figure.add_subplot(grid[divmod(i, 3)])
            maps.append(plots.DecisionMap(ax, dataset.train, dot_size=1.8))
            ax.set(title=f"member {i + 1}", xlabel="", ylabel="", xticks=[], yticks=[])
        ax = figure.add_subplot(grid[:, 3], title="The ensemble")
        together = plots.DecisionMap(ax, dataset.train)
        blank = np.full((len(together.inputs), dataset.outputs), np.nan)  # drawn white

        def update(runs: list[Run]) -> str:
            alive = {i: run.net for i, run in enumerate(runs) if run.status != "diverged"}
            probs = {i: net.predict_proba(together.inputs) for i, net in alive.items()}
            for i, member in enumerate(maps):
                member.set_probabilities(probs.get(i, blank))
            together.set_probabilities(np.mean(list(probs.values()) or [blank], axis=0))
            if not alive:
                return plots.progress(runs[0])
            X, y = dataset.val.X, dataset.val.y
            each = [net.evaluate(X, y)[1] for net in alive.values()]
            _, accuracy = training.Ensemble(list(alive.values())).evaluate(X, y)
            lost = len(runs) - len(alive)
            progress = plots.progress(runs[min(alive)], quotes_history=False)
            return (
                f"{progress} Validation accuracy: members "
                f"{', '.join(f'{value:.0%}' for value in each)} (mean {np.mean(each):.1%}); "
                f"ensemble {accuracy:.1%}."
            ) + f" Left out, having diverged: {lost}. Lower the learning rate." * bool(lost)

        return update

    return ui.RecipeLab(
        "Members and their mean",
        recipe,
        {
            "count": ui.Slider("members", range(1, 7), 6),
            "differ": ui.Choice("they differ in", list(experiments.DIFFERENCES)),
        },
        picture,
        experiments.rival_runs,
        alt="Six networks each colour three spiral arms with faults of their own. Their mean "
        "follows the arms more closely, and blends colours where they disagree.",
        height=3.6,
        steps_per_frame=6,
    )


def average_lab(
    recipe: Recipe | data.Dataset,
    average: Callable[[float], Any] = training.RunningAverage,
    decay: float = 0.99,
) -> ui.Lab:
    """A live run and its running average. `average(decay)` needs `add(params)` and `params`."""
    recipe = ui.lab_recipe(recipe, recipes.member, ui.needs.RATE)
    score_text = partial(plots.score_text, recipe.dataset)

    def picture(figure: Figure) -> Update:
        loss_ax, memory_ax = figure.subplots(1, 2, width_ratios=[1.7, 1])
        plots.loss_axis(loss_ax, recipe, (0.143, 1.13))
        plots.step_axis(loss_ax, recipe)
        loss_ax.set(title="Validation loss")
        loss_ax.grid(axis="y")
        styles: list[Any] = [theme.VAL, theme.GREEN, {"color": theme.GREY, "ls": "--", "zorder": 1}]
        curves = plots.RunPanels(recipe, dict(zip(VERSIONS, styles, strict=True))).curves(loss_ax)
        memory_ax.set(xlim=(0, recipe.steps * 1.02), xlabel="step", ylim=(0, 1.05))
        memory_ax.set(title="What the average remembers", ylabel="share (latest step = 1)")
        (memory,) = memory_ax.fill([0], [0], color=theme.GREEN, alpha=0.6, lw=1)
        plots.legend_below(figure)

        def update(result: Averaged) -> str:
            run = result.run
            ends = plots.divergence(run), None, None  # one cross is enough
            for name, curve, end in zip(VERSIONS, curves, ends, strict=True):
                curve.set(result.steps, [loss for loss, _ in result.scores.get(name, [])], end)
            steps = np.arange(run.step + 1)
            shares = result.decay ** (run.step - steps)
            memory.set_xy(np.column_stack([[0, *steps, run.step], [0, *shares, 0]]))
            progress = plots.progress(run, quotes_history=False)
            if run.status == "diverged" or not result.steps:
                return progress
            now = [f"{n} {s[-1][0]:.3f} ({score_text(s[-1][1])})" for n, s in result.scores.items()]
            heading = f"Loss ({plots.score_name(run.dataset)}) at step {result.steps[-1]}"
            caption = f"{progress} {heading}: {', '.join(now)}."
            if SHORT_STEPS in result.steps:
                early, _ = result.scores["average"][result.steps.index(SHORT_STEPS)]
                caption += f" At step {SHORT_STEPS} the average had a loss of {early:.3f}."
            return caption

        return update

    return ui.RecipeLab(
        "The running average",
        recipe,
        {
            "decay": ui.Slider("decay", DECAYS, decay),
            "schedule": ui.Choice("schedule", {"constant": None, "cosine": optim.Cosine}),
        },
        picture,
        partial(experiments.averaged_run, average=average),
        alt="The validation loss of the latest weights jitters. That of their running average is "
        "smooth and ends lower. Without the correction it starts far too high.",
    )
