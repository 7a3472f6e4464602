"""The lesson's labs."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from course_lib import Recipe, Run, data, finish, ui
from course_lib.lessons.batch_size import experiments, recipes
from course_lib.lessons.batch_size.experiments import Rows
from course_lib.training import Steps
from course_lib.ui import plots, theme
from course_lib.ui.labs.canvas import Update
from course_lib.ui.plots.scales import round_numbers

RateRule = Callable[[int, int, float, float], float]
RATE_AXIS = 5e-4, 100
LARGE_SIZES = 50, 100, 200, 500, 1000, 2000


def log_axis(ax: Axes, label: str, low: float, high: float) -> None:
    ax.set(xscale="log", xlim=(low, high), xlabel=label)
    plots.log_ticks(ax, "x", round_numbers(low, high))


def summary(run: Run) -> str:
    batch, epochs = min(run.batch_size, len(run.dataset.train)), run.step / run.steps_per_epoch
    so_far = f"Batch {batch:,}: {run.step:,} updates, {epochs:.3g} epoch{'s' * (epochs != 1)}"
    if run.status == "diverged":
        return f"Batch {batch:,}: {plots.progress(run)}"
    if run.status == "running":
        return f"{so_far} so far."
    if experiments.final_loss(run) == math.inf:
        return f"{so_far}. The updates overshot and the loss blew up: lower the learning rate."
    return f"{so_far}, training loss {run.train_loss:.3f}. {plots.scores(run)}"


def series(run: Run) -> list[tuple[Any, Any]]:
    """The race's three curves. A log axis has no place for the measurement at step 0."""
    history = run.history
    updates, loss, score = np.array([history.step, history.train_loss, history.val_score])[:, 1:]
    return [(updates / run.steps_per_epoch, loss), (updates, loss), (updates, score)]


def race_lab(recipe: Recipe | data.Dataset) -> ui.Lab:
    """A large batch against the recipe's own, at equal epochs or at equal updates."""
    recipe = ui.lab_recipe(recipe, recipes.small, ui.needs.RATE)
    small = finish(experiments.traced(recipe))
    most_epochs = recipe.steps * min(1, max(LARGE_SIZES) / len(recipe.data.train))

    def compute(large: Recipe, equal: str) -> Steps:
        like = experiments.equal_epochs(recipe, large.batch_size) if equal == "epochs" else recipe
        return experiments.traced(large.but(steps=like.steps))

    def picture(figure: Figure) -> Update:
        by_epoch, by_update, score_ax = axes = figure.subplots(1, 3)
        log_axis(by_epoch, "epochs", 0.75 / small.steps_per_epoch, 1.5 * most_epochs)
        for ax in by_update, score_ax:
            log_axis(ax, "updates", 0.8, 1.3 * recipe.steps)
        for ax in by_epoch, by_update:
            plots.loss_axis(ax, recipe, (0, 1.13))
            ax.set_title("Training loss")
        plots.score_axis(score_ax, recipe)
        score_ax.set_title(f"Validation {plots.score_name(recipe.dataset)}")
        lr, momentum = recipe.setting("lr"), recipe.setting("momentum", 0)
        rule = type(recipe.optimizer).__name__
        label = f"batch {recipe.batch_size}, {rule}, rate {lr:g}, μ {momentum:g}"
        for ax, line in zip(axes, series(small), strict=True):
            ax.plot(*line, color=theme.SKY, lw=4, label=label)
        style: dict[str, Any] = {"marker": "o", "markevery": [-1], "label": "the large batch"}
        curves = [plots.Curve(ax, theme.BLACK, lw=1.4, ms=5, **style) for ax in axes]
        plots.legend_below(figure)

        def update(large: Run) -> str:
            for curve, (x, values) in zip(curves, series(large), strict=True):
                curve.set(x, values, plots.divergence(large) if curve.ax is by_update else None)
            return f"{summary(small)} {summary(large)}"

        return update

    return ui.RecipeLab(
        "Equal epochs, equal updates",
        recipe.but(batch_size=1000),
        {
            "equal": ui.Choice("same number of", ["epochs", "updates"]),
            "batch_size": ui.Slider("large batch", LARGE_SIZES, 1000),
            "lr": ui.rate_slider(0.1, 0.001),
        },
        picture,
        compute,
        alt="Against epochs, the large batch's loss lags far behind the small batch's. Against "
        "updates the two curves start together, and the large batch's stops early.",
    )


def sweep_caption(fixed: Rows, scaled: Rows, sizes: int) -> str:
    if len(scaled) < sizes:
        return f"Training: {len(scaled)} of {sizes} batch sizes done."
    rates = [lr for _, lr, _ in scaled]
    if blown := [(size, lr) for size, lr, loss in scaled if loss == math.inf]:
        caption = (
            "The scaled rate first blows up at a batch of {:,}, where it is {:g}: the updates "
            "overshoot, and the loss ends above where it began."
        ).format(*blown[0])
    else:
        caption = f"No scaled run blew up. The highest rate was {max(rates):g}."
    if count := sum(loss == math.inf for *_, loss in fixed):
        caption += f" With the same rate for all, {count} of the runs blew up."
    if min(rates) < RATE_AXIS[0] or max(rates) > RATE_AXIS[1]:
        caption += " Rates beyond the left panel are drawn on its edge."
    return caption


def scaling_lab(recipe: Recipe | data.Dataset, rule: RateRule | None = None) -> ui.Lab:
    """The loss after equal epochs at each batch size, with a fixed rate and with a scaled one.

    `rule(batch_size, base_batch, base_lr, max_lr)` replaces plain linear scaling.
    """
    recipe = ui.lab_recipe(recipe, recipes.scaling, ui.needs.RATE)
    sizes, base = experiments.sweep_sizes(recipe), recipe.batch_size
    scaled = "your rule" if rule else "rate in proportion to the batch"
    styles = {"same rate for all": (theme.GREY, "s"), scaled: (theme.GREEN, "o")}

    def compute(recipe: Recipe, max_lr: float = math.inf) -> Iterator[dict[str, Rows]]:
        lr = recipe.setting("lr")

        def rate(size: int) -> float:
            return rule(size, base, lr, max_lr) if rule else lr * size / base

        return experiments.sweep(recipe, dict(zip(styles, [lambda size: lr, rate], strict=True)))

    def picture(figure: Figure) -> Update:
        rate_ax, loss_ax = axes = figure.subplots(1, 2)
        for ax in axes:
            ax.set(xscale="log", xlim=(0.8 * base, 1.3 * sizes[-1]), xlabel="batch size")
            plots.log_ticks(ax, "x", sizes)
            ax.grid()
        rate_ax.set(yscale="log", ylim=RATE_AXIS, title="Learning rate")
        plots.log_ticks(rate_ax, "y", round_numbers(*RATE_AXIS))
        plots.loss_axis(loss_ax, recipe, (0, 1.26))
        loss_ax.set_title(f"Training loss after {experiments.epochs_in(recipe):.3g} epochs")
        top, lines = loss_ax.get_ylim()[1], {}
        for name, (color, marker) in styles.items():
            pair = (ax.plot([], [], color=color, marker=marker, ms=5, label=name)[0] for ax in axes)
            lines[name] = *pair, *loss_ax.plot([], [], "X", color=color, ms=9)
        loss_ax.plot([], [], "X", color=theme.BLACK, ms=9, label="blew up")
        plots.legend_below(figure)

        def update(results: dict[str, Rows]) -> str:
            for row, (name, (rate_line, loss_line, crosses)) in enumerate(lines.items()):
                done, rates, losses = np.reshape(results[name], (-1, 3)).T
                rate_line.set_data(done, rates.clip(*RATE_AXIS))
                loss_line.set_data(done, losses)
                failed = done[losses == math.inf]
                crosses.set_data(failed, np.full(len(failed), top * (0.9 + 0.05 * row)))
            return sweep_caption(results["same rate for all"], results[scaled], len(sizes))

        return update

    return ui.RecipeLab(
        "Your scaling rule" if rule else "Scaling the rate",
        recipe,
        {
            "lr": ui.LogSlider(f"rate at batch {base}", 0.001, 0.1, 0.01),
            "momentum": ui.momentum_slider(),
            "max_lr": ui.LogSlider("ceiling", 0.05, 5, 0.5) if rule else None,
        },
        picture,
        compute,
        alt="With one rate for all, the final loss rises with the batch size. With a scaled rate "
        "it stays level up to a batch of several hundred, and no further.",
    )
