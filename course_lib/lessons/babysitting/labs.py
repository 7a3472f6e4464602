"""The lesson's labs."""

from matplotlib.figure import Figure

from course_lib import Recipe, Run, data, ui
from course_lib.lessons.babysitting import experiments, recipes
from course_lib.lessons.babysitting.experiments import StopRule
from course_lib.ui import plots
from course_lib.ui.labs.canvas import Update


def l2_slider() -> ui.LogSlider:
    return ui.LogSlider("L2 strength", 1e-4, 1, 0, zero=True)


def dashboard_lab(
    recipe: Recipe | data.Dataset, lr: float | None = None, should_stop: StopRule | None = None
) -> ui.Lab:
    """Loss, accuracy and update ratios of a live run. `should_stop(losses)` can end it early."""
    recipe = ui.lab_recipe(recipe, recipes.base, lr=lr)
    classes = len(recipe.dataset.classes)

    def picture(figure: Figure) -> Update:
        loss_ax, score_ax, ratio_ax = figure.subplots(1, 3)
        panels, level = plots.RunPanels(recipe), f"ln {classes}" if classes else "guessing"
        panels.batch_loss(
            loss_ax, (0.013, 13), singles=True, guessing=level, title="Total batch loss"
        )
        panels.score(score_ax, guessing="guessing")
        panels.update_ratios(ratio_ax)
        plots.legend_below(figure)

        def update(run: Run) -> str:
            caption = panels.update(run)
            if run.status == "diverged":
                return caption
            first, times = run.losses[0], max(run.losses) / run.losses[0]
            return (
                f"{caption} The loss began at {first:.2f}, and its peak is {times:,.2f} times that."
            )

        return update

    return ui.RecipeLab(
        "The dashboard",
        recipe,
        {"lr": ui.rate_slider(0.01, 1e-6), "momentum": ui.momentum_slider(), "l2": l2_slider()},
        picture,
        lambda recipe: experiments.watched(recipe, should_stop),
        alt="Three panels against the training step: the batch loss, the training and validation "
        "accuracy, and each layer's ratio of update size to weight size.",
    )


def gap_lab(recipe: Recipe | data.Dataset) -> ui.Lab:
    """The gap between training and validation, beside what the first layer has learned."""
    recipe = ui.lab_recipe(recipe, recipes.gap)
    widths = [1, 1, 1.45] if ui.needs.WEIGHT_PICTURES.test(recipe) else [1, 1]

    def picture(figure: Figure) -> Update:
        loss_ax, score_ax, *sheet = figure.subplots(1, len(widths), width_ratios=widths)
        panels = plots.RunPanels(recipe)
        panels.loss(loss_ax, (0, 1.1), title="Loss, without the penalty")
        panels.score(score_ax)
        if sheet:
            panels.weights(*sheet)
        plots.legend_below(figure)

        def update(run: Run) -> str:
            panels.update(run)
            return plots.caption(run, f"Validation loss {run.val_loss:.3f}.", plots.scores(run))

        return update

    amounts = ui.Slider("training pictures", [100, 200, 1000, 2000, 5000, 10000], 500)
    return ui.RecipeLab(
        "Mind the gap",
        recipe,
        {"train_size": amounts, "l2": l2_slider()},
        picture,
        alt="With 500 pictures the training loss falls to zero while the validation loss turns "
        "upward, and the first layer's weights look like noise.",
    )
