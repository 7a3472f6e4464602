"""The lesson's labs."""

from collections.abc import Callable, Iterator
from itertools import pairwise

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from course_lib import Recipe, Run, data, nn, training, ui
from course_lib.checks import Array
from course_lib.lessons.dropout import experiments, recipes
from course_lib.lessons.dropout.experiments import FORMS, MASKS
from course_lib.nn.kernel import Kernel
from course_lib.ui import plots, theme
from course_lib.ui.labs.canvas import Update

DROPPABLE = ui.needs.hidden_layers(1), ui.needs.Need("network=nn.mlp", lambda r: r.has("dropout"))
NO_SHORTCUTS = ui.needs.Need("residual=False", lambda recipe: not recipe.setting("residual"))

Thinning = tuple[list[Array], list[nn.Network], str]  # a mask, the networks it leaves, a caption


def keep_slider() -> ui.Slider:
    return ui.Slider("keep_prob", np.arange(1, 11) / 10, 0.5)


def draw_net(ax: Axes, recipe: Recipe) -> Callable[[list[Array]], None]:
    """Draw the recipe's network, and return a function that puts a mask on it."""
    sizes = [recipe.data.features, *recipe.hidden, recipe.data.outputs]
    layers = [
        np.column_stack([np.full(n, depth), (np.arange(n) - (n - 1) / 2) / max(n, 4)])
        for depth, n in enumerate(sizes)
    ]
    size = min(7, 84 / max(sizes))
    (wires,) = ax.plot([], [], color=theme.GREY, lw=0.4)
    (on,) = ax.plot([], [], "o", color=theme.BLACK, ms=size, label="unit on")
    (off,) = ax.plot([], [], "x", color=theme.RED, ms=0.85 * size, mew=1.6, label="unit dropped")
    ax.set(xlim=(-0.3, len(sizes) - 0.7), ylim=(-0.5, 0.5), yticks=[], frame_on=False)
    ax.set_xticks([0, (len(sizes) - 1) / 2, len(sizes) - 1], ["inputs", "hidden", "logits"])
    ax.tick_params(length=0)

    def wear(mask: list[Array]) -> None:
        hidden = [units[stays] for units, stays in zip(layers[1:-1], mask, strict=True)]
        kept = [layers[0], *hidden, layers[-1]]
        gap = np.full(2, np.nan)
        ends = [(a, b, gap) for left, right in pairwise(kept) for a in left for b in right]
        wires.set_data(*np.reshape(ends, (-1, 2)).T)
        on.set_data(*np.concatenate(kept).T)
        off.set_data(*np.concatenate(layers[1:-1])[~np.concatenate(mask)].T)

    return wear


def mask_lab(recipe: Recipe | None = None) -> ui.Lab:
    """One mask on two networks, of which only one was trained with dropout."""
    recipe = ui.lab_recipe(recipe, recipes.small, ui.needs.PLANE, *DROPPABLE, NO_SHORTCUTS)
    keep = ui.Slider("keep_prob", [0.5, 0.6, 0.7, 0.8, 0.9], recipe.setting("keep_prob"))
    # Train and score now, so that the sliders answer at once.
    runs = {k: recipe.but(keep_prob=k).train() for k in {1, *keep.values}}
    scores = {k: [experiments.thinned_accuracies(runs[j], k) for j in (1, k)] for k in keep.values}

    def accuracies(without: float, with_: float) -> str:
        return f"Validation accuracy: {without:.0%} trained without dropout, {with_:.0%} with it."

    def compute(keep_prob: float, number: int, masked: bool) -> Thinning:
        pair, share = (runs[1], runs[keep_prob]), keep_prob if masked else 1
        mask = experiments.numbered_mask(number, pair[0].net, share)
        on, (without, with_) = np.concatenate(mask), scores[keep_prob]
        if lost := [run for run in pair if run.status == "diverged"]:
            caption = plots.progress(lost[0])
        elif masked:
            caption = (
                f"This mask keeps {on.sum()} of {on.size} hidden units. "
                f"{accuracies(without[number - 1], with_[number - 1])} "
                f"Mean over all {MASKS} masks: {np.mean(without):.0%} and {np.mean(with_):.0%}."
            )
        else:
            caption = f"Every unit is on. {accuracies(*(run.val_score for run in pair))}"
        return mask, [experiments.thinned(run.net, mask, share) for run in pair], caption

    def picture(figure: Figure) -> Update:
        net_ax, *map_axes = figure.subplots(1, 3)
        wear = draw_net(net_ax, recipe)
        net_ax.set_title("The mask")
        maps = [plots.DecisionMap(ax, recipe.data.val, cells=36) for ax in map_axes]
        map_axes[0].set_title("Trained without dropout")
        map_axes[1].set_title("Trained with dropout")
        plots.legend_below(figure)

        def update(result: Thinning) -> str:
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
            "keep_prob": keep,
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
        experiments.received,
        picture,
        alt="Without rescaling, the sums seen in training cluster around 5, and the sum in "
        "evaluation lies far outside them, at 10.",
        height=2.7,
    )


def overfit_lab(recipe: Recipe | data.Dataset, yours: Kernel | None = None) -> ui.Lab:
    """The same run with and without dropout. `yours` joins the menu of dropout kernels."""
    recipe = ui.lab_recipe(recipe, recipes.base, *DROPPABLE)
    forms = dict(reversed(FORMS.items())) | ({"yours": yours} if yours else {})
    racers = {"no dropout": {"ls": "--", "lw": 1.2}, "dropout": {"lw": 2.2}}
    heading = f"Validation loss and {plots.score_name(recipe.data)}"

    def compute(recipe: Recipe) -> Iterator[list[Run]]:
        return training.side_by_side(r.train_steps() for r in (recipe.but(keep_prob=1), recipe))

    def figures(run: Run) -> str:
        best = plots.score_text(run.dataset, max(run.history.val_score))
        return f"{run.val_loss:.2f} and {plots.val_score(run)} (at best {best})"

    def picture(figure: Figure) -> Update:
        loss_ax, score_ax = figure.subplots(1, 2)
        panels = plots.RunPanels(recipe, racers)
        panels.loss(loss_ax)
        panels.score(score_ax)
        plots.legend_below(figure)

        def update(runs: list[Run]) -> str:
            panels.update(runs)
            caption = plots.race_caption(dict(zip(racers, runs, strict=True)), heading, figures)
            finished = all(run.status == "finished" for run in runs)
            if finished and runs[1].train_score < plots.guessing_score(recipe) + 0.2:
                why = "the rate is far off, or too few units are kept"
                caption += f" With dropout it has learned little: {why}."
            return caption

        return update

    return ui.RecipeLab(
        "Dropout against overfitting",
        recipe,
        {
            "keep_prob": keep_slider(),
            "wrong_labels": ui.Slider("wrong labels", [0, 0.1, 0.2, 0.3, 0.4, 0.5], 0),
            "dropout": ui.Choice("form", forms),
        },
        picture,
        compute,
        alt="Loss and accuracy against the step. With dropout the validation loss rises less "
        "than without, while the two validation accuracies stay close together.",
    )
