"""The lesson's labs."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.ticker import PercentFormatter

from course_lib import Recipe, data, ui
from course_lib.checks import Array
from course_lib.lessons.hyperparameters import experiments, recipes
from course_lib.lessons.hyperparameters.experiments import MAP_L2S, MAP_RATES, Range, Replay
from course_lib.search import Results
from course_lib.ui import plots, theme
from course_lib.ui.labs.canvas import Update

RATES, L2S = (1e-5, 10.0), (1e-6, 1.0)  # the widest ranges on offer
LABELS = {"lr": "rate", "l2": "L2"}
STAR: dict[str, Any] = {"marker": "*", "ms": 15, "color": theme.RED, "mec": "white", "ls": ""}
NEEDS = ui.needs.CLASSES, ui.needs.RATE


def grid_lab(recipe: Recipe | data.Dataset) -> ui.Lab:
    """A grid search against random ones, replayed on a map of measured accuracies."""
    scores = experiments.score_map(ui.lab_recipe(recipe, recipes.short, *NEEDS))
    top = scores.max()
    bins = np.linspace(top - 0.2, top + 0.02, 45)

    def compute(lowest: float, trials: int, draw: int) -> tuple[Replay, Replay, int]:
        return (*experiments.replay(scores, lowest, trials), draw - 1)

    def picture(figure: Figure) -> Update:
        grid_ax, random_ax, best_ax = figure.subplots(1, 3, width_ratios=[1, 1, 1.1])
        marks = []
        for ax, title in (grid_ax, "Grid search"), (random_ax, "One random search"):
            levels = np.linspace(top - 0.3, top, 11)
            shading = ax.contourf(MAP_RATES, MAP_L2S, scores, levels, cmap="Greens", extend="min")
            ax.set(xscale="log", yscale="log", title=title, xlabel="learning rate")
            ax.set(xlim=(6e-6, 1.7), ylim=(3e-7, 1.6e-2))
            plots.log_ticks(ax, "x", [1e-4, 0.01, 1])
            plots.log_ticks(ax, "y", [1e-6, 1e-4, 0.01])
            ax.minorticks_off()
            (dots,) = ax.plot([], [], "o", color=theme.BLACK, mec="white", label="trial")
            (rug,) = ax.plot([], [], "|", color=theme.BLACK, ms=9, label="rate tried")
            (star,) = ax.plot([], [], label="best trial", **STAR)
            marks.append((dots, rug, star))
        grid_ax.set_ylabel("L2 strength")
        random_ax.tick_params(labelleft=False)
        figure.colorbar(shading, label="validation accuracy", format=PercentFormatter(1, 0))
        histogram = best_ax.stairs(np.zeros(44), bins, fill=True, label="random searches")
        grid_line = best_ax.axvline(top, color=theme.ORANGE, lw=2.5, label="the grid")
        best_ax.set(xlim=bins[[0, -1]], ylim=(0, experiments.REPLAYS), ylabel="searches")
        best_ax.set_title(f"{experiments.REPLAYS} random searches")
        best_ax.set_xlabel("best accuracy found\n(the first bar includes all below it)")
        plots.percent_ticks(best_ax, "x")
        plots.legend_below(figure)

        def update(result: tuple[Replay, Replay, int]) -> str:
            grid, random, row = result
            one = Replay(*(values[row] for values in random))
            for (dots, rug, star), search in zip(marks, (grid, one), strict=True):
                best = [search.accuracy.argmax()]
                dots.set_data(search.lr, search.l2)
                rug.set_data(search.lr, np.full(len(search.lr), 4.5e-7))
                star.set_data(search.lr[best], search.l2[best])
            histogram.set_data(np.histogram(random.best.clip(bins[0]), bins)[0])
            grid_line.set_xdata([grid.best, grid.best])
            return (
                f"The grid tries {len(set(grid.lr))} rates and finds {grid.best:.1%}. This random "
                f"search tries {len(one.lr)} and finds {one.best:.1%}. "
                f"Random searches average {random.best.mean():.1%}, and "
                f"{np.sum(random.best < grid.best)} of the {len(random.best)} lose to the grid."
            )

        return update

    return ui.Lab(
        "Grid or random?",
        {
            "lowest": ui.Slider("lowest rate", [1e-5, 1e-4, 1e-3, 1e-2], 1e-5),
            "trials": ui.Slider("trials", [9, 16, 25, 36], 9),
            "draw": ui.Slider("random draw", range(1, 11), 1),
        },
        compute,
        picture,
        alt="Good settings form an upright band on a map of rate against L2 strength. The grid's "
        "three columns miss the band, and most random searches land a trial in it.",
    )


def in_order(ends: Range) -> Range:
    """A range from two sliders, which may have crossed or met."""
    low, high = sorted(ends)
    return low, max(high, low * 1.001)


def range_notes(results: Results, sliders: dict[str, Range]) -> Iterator[str]:
    """What to know of each range: that its sliders have crossed or met, or its winner's edge."""
    for name, (low, high) in sliders.items():
        label = LABELS[name]
        if low > high:
            yield f"Your lowest {label} is above your highest, so we search {high:g} to {low:g}."
        if low == high:
            yield f"Every trial has the same {label}, {low:g}."
        elif results.complete and (side := results.edges.get(name)):
            yield f"The best {label} is at the {side} edge: a better one may lie beyond."


def search_caption(results: Results, budget: int) -> str:
    done, spent = len(results.trials), sum(trial.steps for trial in results.trials)
    caption = f"Trial {done} of {results.planned}; {spent:,} of {budget:,} steps spent."
    if abandoned := done - len(results.ranked):
        caption += f" {abandoned} abandoned, since too high a rate blew up the loss."
    if results.ranked:
        best = results.best
        caption += (
            f" Best {best.val_score:.1%}, at rate {best.settings['lr']:.2g} and L2 "
            f"{best.settings['l2']:.2g}. Median trial {experiments.typical_accuracy(results):.1%}."
        )
    return caption


def budget_lab(recipe: Recipe | data.Dataset) -> ui.Lab:
    """A live random search, over ranges that the learner sets."""
    recipe = ui.lab_recipe(recipe, recipes.short, *NEEDS)
    problems = {"usual": recipe.dataset, "faint": experiments.faint(recipe.dataset)}
    length, budget = recipe.steps, experiments.BUDGET * recipe.steps

    def compute(
        recipe: Recipe, lr_low: float, lr_high: float, l2_low: float, l2_high: float, draw: int
    ) -> Iterator[tuple[Results, dict[str, Range]]]:
        sliders = {"lr": (lr_low, lr_high), "l2": (l2_low, l2_high)}
        lr, l2 = map(in_order, sliders.values())
        drawn = recipe.reseeded(recipe.seed + draw - 1)
        search = experiments.random_search(drawn, lr, l2, budget // recipe.steps)
        return ((results, sliders) for results in search)

    def picture(figure: Figure) -> Update:
        plane, by_rate, by_l2 = figure.subplots(1, 3)
        plane.set(yscale="log", ylim=(L2S[0] / 2, L2S[1] * 2), ylabel="L2 strength")
        plots.log_ticks(plane, "y", [1e-6, 1e-4, 0.01, 1])
        for ax, (low, high), label, title in (
            (plane, RATES, "learning rate", "Where the trials fell"),
            (by_rate, RATES, "learning rate", "Score against rate"),
            (by_l2, L2S, "L2 strength", "Score against L2"),
        ):
            ax.set(xscale="log", xlim=(low / 2, high * 2), xlabel=label, title=title)
            decades = np.geomspace(low, high, 7)
            plots.log_ticks(ax, "x", decades[::2].tolist())
            ax.set_xticks(decades[1::2], minor=True)
        for ax in by_rate, by_l2:
            ax.set(ylim=(-0.04, 1), ylabel="validation accuracy")
            plots.percent_ticks(ax, "y")
        shade: dict[str, Any] = {"color": "#e6edf3", "label": "your ranges"}
        boxes: list[Any] = [ax.add_patch(Rectangle((1, 1), 0, 0, **shade)) for ax in figure.axes]
        marks = [
            (
                ax.plot([], [], "o", color=theme.BLUE, ms=4.5, label="finished")[0],
                ax.plot([], [], "x", color=theme.BLACK, label="abandoned")[0],
                ax.plot([], [], label="best", **STAR)[0],
            )
            for ax in figure.axes
        ]
        plots.legend_below(figure)

        def update(result: tuple[Results, dict[str, Range]]) -> str:
            results, sliders = result
            lr, l2 = ((each.low, each.high - each.low) for each in results.space.values())
            spans = (lr, l2), (lr, (-1, 2)), (l2, (-1, 2))
            for box, ((left, width), (bottom, height)) in zip(boxes, spans, strict=True):
                box.set_bounds(left, bottom, width, height)
            abandoned = [trial for trial in results.trials if trial.status != "finished"]
            for kind, trials in enumerate([results.ranked, abandoned, results.ranked[:1]]):
                rates, l2s = ([each.settings[name] for each in trials] for name in results.space)
                scores = [each.val_score or 0 for each in trials]
                views = (rates, l2s), (rates, scores), (l2s, scores)
                for lines, view in zip(marks, views, strict=True):
                    lines[kind].set_data(*view)
            return " ".join([search_caption(results, budget), *range_notes(results, sliders)])

        return update

    return ui.RecipeLab(
        "A search on a budget",
        recipe,
        {
            "lr_low": ui.LogSlider("lowest rate", *RATES, RATES[0]),
            "lr_high": ui.LogSlider("highest rate", *RATES, RATES[1]),
            "l2_low": ui.LogSlider("lowest L2", *L2S, L2S[0]),
            "l2_high": ui.LogSlider("highest L2", *L2S, L2S[1]),
            "steps": ui.Slider("steps per trial", [(length + 1) // 2, 2 * length], length),
            "momentum": ui.momentum_slider(),
            "dataset": ui.Choice("pictures", problems),
            "draw": ui.Slider("random draw", range(1, 6), 1),
            "lr": None,
        },
        picture,
        compute,
        alt="Thirty-two trials. Their accuracy climbs with the rate to a peak near 0.1, beyond "
        "which they are abandoned. Against the L2 strength it shows little pattern.",
    )


def winner_lab(recipe: Recipe | data.Dataset) -> ui.Lab:
    """How far the best of several validation scores overstates the winner."""
    spare = ui.needs.Need("over 200 validation examples", lambda r: len(r.dataset.val) > 200)
    marks = experiments.mark_candidates(ui.lab_recipe(recipe, recipes.short, *NEEDS, spare))
    middle, (trained, pictures) = float(marks.mean()), marks.shape
    sizes = [n for n in (100, 200, 500, 1000, 2000) if n < pictures]  # leave some fresh

    def compute(images: int, candidates: int, split: int) -> tuple[Array, Array, int, int]:
        return (*experiments.split_scores(marks, images), candidates, split - 1)

    def picture(figure: Figure) -> Update:
        one, many = figure.subplots(1, 2)
        one.axline((middle, middle), slope=1, color=theme.GREY, ls=":", lw=1, label="equal scores")
        (dots,) = one.plot([], [], "o", color=theme.GREY, ms=4, label="network")
        (star,) = one.plot([], [], label="winner", **STAR)
        one.set(xlim=(middle - 0.17, middle + 0.17), ylim=(middle - 0.08, middle + 0.08))
        one.set(title="One split", xlabel="validation score", ylabel="score on fresh pictures")
        (on_val,) = many.plot([], [], color=theme.VAL, label="validation score")
        (on_fresh,) = many.plot([], [], "--", color=theme.GREEN, label="score on fresh pictures")
        (gap,) = many.plot([], [], "o-", color=theme.BLACK, lw=1, ms=4)
        many.set(xscale="log", xlim=(0.9, trained * 1.1), ylim=(middle - 0.02, middle + 0.06))
        many.set(title=f"The winner, averaged over {experiments.SPLITS} splits")
        many.set(xlabel="networks to choose from", ylabel="accuracy")
        plots.log_ticks(many, "x", [1, 2, 4, 8, 16, 32])
        for ax, axis in (one, "x"), (one, "y"), (many, "y"):
            plots.percent_ticks(ax, axis)
        plots.legend_below(figure)

        def update(result: tuple[Array, Array, int, int]) -> str:
            seen, fresh, count, row = result
            winner = [seen[row, :count].argmax()]
            dots.set_data(seen[row, :count], fresh[row, :count])
            star.set_data(seen[row, winner], fresh[row, winner])
            means = experiments.winners_scores(seen, fresh)
            for curve, values in zip((on_val, on_fresh), means, strict=True):
                curve.set_data(np.arange(1, trained + 1), values)
            claimed, real = (values[count - 1] for values in means)
            gap.set_data([count, count], [claimed, real])
            return (
                f"On average the best of {count} scores {claimed:.1%} on the pictures that chose "
                f"it and {real:.1%} on fresh ones, a gap of {100 * (claimed - real):.1f} points."
            )

        return update

    return ui.Lab(
        "The winner's luck",
        {
            "images": ui.Slider("validation pictures", sizes, 200),
            "candidates": ui.Slider("networks", [1, 2, 4, 8, 16, trained], trained),
            "split": ui.Slider("split shown", range(1, 11), 1),
        },
        compute,
        picture,
        alt="With more networks to choose from, the winner's validation score rises by several "
        "points, while its score on fresh pictures hardly moves.",
    )
