"""The panels that show a training run, or a race of several."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from course_lib.data.images import shape_of
from course_lib.training import Recipe, Run
from course_lib.ui import theme
from course_lib.ui.plots import captions, scales
from course_lib.ui.plots.axes import guide
from course_lib.ui.plots.curves import Curve, divergence
from course_lib.ui.plots.scales import Span
from course_lib.ui.plots.sheets import tile_panel, tiles

Style = Mapping[str, Any]  # arguments of `Axes.plot`
Draw = Callable[[Curve, Run], None]

SPLITS = {"train": ("training", theme.TRAIN), "val": ("validation", theme.VAL)}
LAYER_COLORS = theme.GREEN, theme.PINK, theme.RED, theme.INDIGO
HEALTHY_RATIO = 1e-3


class RunPanels:
    """Each method makes one panel, with axes that fit `recipe`, and `update` fills them all.

    For a race, `racers` names the runs. As a dict, it gives each a colour or a line style.
    A method's further `settings`, such as `title=`, go to `ax.set`.
    """

    def __init__(
        self, recipe: Recipe, racers: Iterable[str] | Mapping[str, str | Style] = ()
    ) -> None:
        if not isinstance(racers, Mapping):
            racers = dict(zip(racers, cycle(theme.COLORS)))
        self.recipe = recipe
        self._racers = {n: {"color": s} if isinstance(s, str) else s for n, s in racers.items()}
        self._curves: list[tuple[int, Curve, Draw]] = []  # each with its run's place in the race
        self._pictures: list[Callable[[Run], None]] = []

    def update(self, result: Run | Iterable[Run] | Mapping[Any, Run], **wording: Any) -> str:
        """Show a run, or those of a race that have started, and return the usual caption.

        A race's `wording` is the `heading` and `figures` of `race_caption`.
        """
        if isinstance(result, Mapping):
            result = result.values()
        runs = [result] if isinstance(result, Run) else list(result)
        for slot, curve, draw in self._curves:
            if slot < len(runs):
                draw(curve, runs[slot])
            else:
                curve.set([], [])
        if not runs:
            return "Ready."
        for show in self._pictures:
            show(runs[0])
        if self._racers:
            return captions.race_caption(dict(zip(self._racers, runs, strict=False)), **wording)
        return captions.caption(runs[0], captions.scores(runs[0]))

    def batch_loss(
        self,
        ax: Axes,
        span: Span = (0.1, 2),
        window: int = 20,
        *,
        singles: bool = False,
        guessing: str | None = None,
        mark: bool = True,
        **settings: Any,
    ) -> None:
        """Batch losses averaged over `window` steps and, with `singles`, as they came.

        `span` is as for `loss_axis`, `guessing` labels a guide, and `mark` shows divergence.
        """
        scales.step_axis(ax, self.recipe, margin=0.02)
        self._loss_axis(ax, span, guessing)
        ax.set(**{"title": "Batch loss, smoothed", **settings})
        if singles:
            thin = Curve(ax, theme.SKY, slot=1, lw=0.6, label="single batches")
            self._curves.append((0, thin, partial(Curve.set_losses, mark_divergence=False)))
        self._add(ax, partial(Curve.set_losses, window=window, mark_divergence=mark))

    def loss(
        self,
        ax: Axes,
        span: Span = (0, 1.3),
        split: str | None = None,
        *,
        guessing: str | None = None,
        **settings: Any,
    ) -> None:
        """The measured loss on both splits, or on one `split`: "train" or "val"."""
        self._loss_axis(ax, span, guessing)
        self._history(ax, "loss", "loss", split, True, settings)

    def score(
        self,
        ax: Axes,
        split: str | None = None,
        *,
        guessing: str | None = None,
        mark: bool = False,
        **settings: Any,
    ) -> None:
        """The accuracy, or a regression's R², on both splits or on one."""
        scales.score_axis(ax, self.recipe)
        if guessing is not None:
            guide(ax, scales.guessing_score(self.recipe), guessing)
        name = captions.score_name(self.recipe.dataset)
        self._history(ax, "score", name, split, mark, settings)

    def update_ratios(self, ax: Axes, lowest: float = 1e-7, **settings: Any) -> None:
        """For one run, up to five layers from the first to the last. For a race, the first."""
        scales.step_axis(ax, self.recipe)
        title = "Update ratio, layer 1" if self._racers else "Update ratio"
        ax.set(**{"yscale": "log", "ylim": (lowest, 1), "title": title, **settings})
        guide(ax, HEALTHY_RATIO)

        def draw(curve: Curve, run: Run, layer: int = 0) -> None:
            curve.set(run.history.step, list(run.history.update_ratio.values())[layer])

        if self._racers:
            return self._add(ax, draw)
        last = len(self.recipe.new_network().weights) - 1
        layers = np.linspace(0, last, min(last, len(LAYER_COLORS)) + 1).round().astype(int)
        for slot, layer in enumerate(layers):
            color, style = (theme.BLACK, ":") if layer == last else (LAYER_COLORS[slot], "-")
            curve = Curve(ax, color, slot, ls=style, lw=1.4, label=f"layer {layer + 1}")
            self._curves.append((0, curve, partial(draw, layer=layer)))

    def weights(self, ax: Axes, most: int = 24, columns: int = 6, one_scale: bool = False) -> None:
        """The first layer's units as pictures, each on a scale of its own or all on one."""
        shape = shape_of(self.recipe.dataset)
        width = first_weights(self.recipe.new_network().weights).shape[1]
        count = min(most, width)
        columns = min(columns, count)
        shown = count if count == width else f"{count} of {width}"
        title = f"Weights of {shown} {'hidden' if self.recipe.hidden else 'output'} units"
        signs = "red positive, blue negative" if len(shape) == 2 else ""
        key = ", ".join(filter(None, [signs, "grey zero" if one_scale else ""]))
        sheet = tile_panel(ax, math.ceil(count / columns), columns, title, key)

        def show(run: Run) -> None:
            units = first_weights(run.net.weights).T[:count]
            largest = np.abs(units).max(axis=None if one_scale else 1, keepdims=True)
            units = units / np.where(largest > 0, largest, 1)
            # On one scale a whole unit can be zero, which has to be grey to show at all.
            colors = "coolwarm" if one_scale else "RdBu_r"
            sheet.set_values(tiles(units, shape, columns), colors, -1, 1)

        self._pictures.append(show)

    def measure(
        self,
        ax: Axes,
        points: Callable[[Run], tuple[ArrayLike, ArrayLike]],
        mark: bool = False,
        **settings: Any,
    ) -> None:
        """A panel of one's own: `points(run)` gives the steps, and the value at each."""
        scales.step_axis(ax, self.recipe)
        ax.set(**settings)
        self._add(ax, lambda curve, run: curve.set(*points(run), divergence(run) if mark else None))

    def curves(self, ax: Axes) -> list[Curve]:
        """A curve in each racer's style, for what a run does not record. `update` leaves them."""
        racers = enumerate(self._racers.items())
        return [
            Curve(ax, slot=slot, **{"color": theme.TRAIN, "label": name, **style})
            for slot, (name, style) in racers
        ] or [Curve(ax, theme.TRAIN)]

    def _add(self, ax: Axes, draw: Draw) -> None:
        self._curves += [(slot, curve, draw) for slot, curve in enumerate(self.curves(ax))]

    def _loss_axis(self, ax: Axes, span: Span, guessing: str | None) -> None:
        scales.loss_axis(ax, self.recipe, span)
        if guessing is not None:
            guide(ax, scales.guessing_loss(self.recipe), guessing)

    def _history(
        self, ax: Axes, measure: str, name: str, split: str | None, mark: bool, settings: Style
    ) -> None:
        splits: Sequence[str] = [split] if split else list(SPLITS)
        title = f"{SPLITS[split][0].capitalize()} {name}" if split else name.capitalize()
        scales.step_axis(ax, self.recipe)
        ax.set(**{"title": title, **settings})
        for slot, (racer, own) in enumerate(self._racers.items() or [("", {})]):
            for each in splits:
                word, color = SPLITS[each]
                label = racer if racer and split else ", ".join(filter(None, [racer, word]))
                style: dict[str, Any] = {"color": color, "label": label, **own}
                if "color" in own and not split and each == "train":
                    style["ls"] = ":"  # the colour is taken, so this tells the splits apart
                marks = mark and each == splits[0]
                draw = partial(Curve.set_history, name=f"{each}_{measure}", mark_divergence=marks)
                self._curves.append((slot, Curve(ax, slot=slot, **style), draw))


def first_weights(weights: Mapping[str, Any]) -> Any:
    return next(iter(weights.values()))
