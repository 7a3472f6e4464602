"""Judging an initializer by its statistics, so that any right way to draw the weights passes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from course_lib import ui
from course_lib.checks import Array
from course_lib.ui import Mistake, Verdict

Formula = Callable[[int, int], float]  # a spread, from the fan-in and the fan-out

SHAPES = (400, 100), (120, 840)  # oblong in two ways, so that formulas of the fans all differ
TOLERANCE = 0.03  # on the spread: over six standard errors for the smaller layer
ALIKE = 0.2  # the likeness of unrelated columns is about 0.08

ADVICE = {
    "the weights are not all finite": "Some are NaN or infinite, as comes of dividing by 0 or of "
    "the root of a negative number.",
    "every weight is 0": "That happens when zeros are multiplied by the random numbers, when the "
    "draw never reaches the array that is returned, or when the spread is 0, as `//` can make it.",
    "every weight is the same number": "That happens when one number is drawn and copied "
    "everywhere, or when the spread is 0: `rng.normal` takes the mean first, then the spread.",
    "the units are copies": "Every column holds the same numbers, so every unit gives the same "
    "output. How many different numbers does the layer need?",
    "one number for each unit": "The units differ, but each gives the same weight to all its "
    "inputs, so each starts by seeing only their sum. Every weight needs a draw of its own.",
    "the weights are related": "Rows or columns resemble each other, as happens when one row or "
    "column of numbers is added to them all. Every weight needs a draw of its own, and no more.",
    "the spread is 1 and the mean is not 0": "That happens with `rng.normal(s, size=...)`, which "
    "takes `s` for the mean. The order is `rng.normal(mean, spread, size)`.",
    "the negative weights are cut off": "Half of the weights are exactly 0. The ReLU acts on the "
    "layer's sums, not on its weights, which need both signs.",
    "every layer gets the same numbers": "Two calls gave the very same weights, as happens with a "
    "generator that is seeded afresh in each call. Draw from the `rng` that you are given.",
    "the weights are not centred on 0": "They add up where they should cancel, so they need "
    "both signs equally. `rng.random` draws from 0 to 1, `rng.uniform(a, b)` from a to b, and "
    "`rng.normal` takes the mean first.",
    "the weights are not uniform": "All values between two limits should be equally likely. "
    "Other shapes would train, but the task is to find the limit for `rng.uniform`.",
    "the weights are not scaled": "Their spread is 1 in every layer, as it is in a draw that is "
    "given no spread, or is given it in the place of the mean.",
    "the spread ignores the layer's size": "Both layers got the same spread. It has to be worked "
    "out from the layer's shape.",
    "the spread depends on the layer's size": "This task asks for one spread, whatever the fans.",
    "the spread grows with a fan": "A larger layer needs smaller weights. Each fan in the formula "
    "belongs under the line, and a sum there needs brackets: `a / b + c` divides by b alone.",
    "the fan-in is left out": "The spread stays the same when `fan_in` changes. It counts the "
    "terms in each unit's sum, so it belongs in the formula.",
    "the fan-out is left out": "The spread stays the same when `fan_out` changes. This variance "
    "needs the sum of both fans.",
    "it depends on the fan-out": "To keep the forward signal in any layer, count only the terms "
    "in each unit's sum: `fan_in`.",
    "the spread falls too fast": "Four times the fans should halve the spread, and yours falls "
    "further, as happens when a square root is missing or the fans are multiplied together.",
    "the spread falls too slowly": "Four times the fans should halve the spread, and yours falls "
    "less, as happens when the root is taken twice, or a number is added to the spread.",
    "the fans are combined wrongly": "The spread is off by different factors in different layers. "
    "Check where each fan stands in the formula, and the brackets.",
}


@dataclass
class WeightCheck:
    """A judge that asks for unrelated weights with mean 0 and spread `spread(fan_in, fan_out)`.

    The versions of each of `mistakes` are formulas for a wrong spread.
    """

    spread: Formula
    mistakes: Sequence[Mistake]
    uniform: bool = False

    def __call__(self, init: Callable[..., Any], seed: int) -> Verdict | None:
        layers = [draw(init, *shape, np.random.default_rng(seed)) for shape in SHAPES]
        evidence = "\n".join(
            f"fan_in = {len(W)}, fan_out = {len(W.T)}: mean {W.mean():.2g}, spread {W.std():.3g}"
            for W in layers
        )
        for W in layers:
            if name := flaw_in_the_draw(W, self.uniform):
                corner = f"A corner of W, one unit to a column:\n{W[:3, :4].round(3)}"
                return Verdict("wrong", ADVICE[name], f"{evidence}\n{corner}", name)

        def has_spread(formula: Formula) -> bool:
            return all(abs(W.std() / formula(*W.shape) - 1) < TOLERANCE for W in layers)

        if has_spread(self.spread):
            rng = np.random.default_rng(seed)
            if np.array_equal(draw(init, *SHAPES[0], rng), draw(init, *SHAPES[0], rng)):
                name = "every layer gets the same numbers"
                return Verdict("wrong", ADVICE[name], evidence, name)
            return None
        wanted = [self.spread(*shape) for shape in SHAPES]
        evidence += f"\nThe spreads should be {wanted[0]:.3g} and {wanted[1]:.3g}."
        for mistake in self.mistakes:
            if any(map(has_spread, mistake.versions)):
                return Verdict("wrong", mistake.advice, evidence, mistake.name)
        factor = layers[0].std() / wanted[0]
        if has_spread(lambda n, m: 1):
            name = "the weights are not scaled"
        elif wanted[0] != wanted[1] and has_spread(lambda n, m: layers[0].std()):
            name = "the spread ignores the layer's size"
        elif has_spread(lambda n, m: factor * self.spread(n, m)):
            advice = (
                f"In both layers the spread is {factor:.2g} times what it should be, and the "
                f"variance {factor**2:.2g} times, so a constant is wrong. Under a root, a number "
                "scales the variance; outside it, the spread. Uniform numbers from -a to a have "
                "variance a² / 3."
            )
            name = f"the spread is too {'large' if factor > 1 else 'small'}"
            return Verdict("wrong", advice, evidence, name)
        else:
            rng = np.random.default_rng(seed)
            name = flaw_in_the_formula(lambda n, m: draw(init, n, m, rng).std(), self.spread)
        return Verdict("wrong", ADVICE[name], evidence, name)


def flaw_in_the_formula(yours: Formula, ours: Formula) -> str:
    """What is wrong with the way in which a spread follows the fans."""

    def responses(spread: Formula) -> Array:
        """Its relative change with four times the fan-in, the fan-out, and both."""
        larger = [spread(600, 150), spread(150, 600), spread(600, 600)]
        return np.array(larger) / spread(150, 150) - 1

    got, wanted = responses(yours), responses(ours)
    moves, should_move = np.abs(got) > 2 * TOLERANCE, wanted != 0
    faults = {
        "the spread depends on the layer's size": not should_move.any(),
        "the spread grows with a fan": got.max() > 2 * TOLERANCE,
        "it depends on the fan-out": moves[1] and not should_move[1],
        "the fan-in is left out": not moves[0] and moves[1],
        "the fan-out is left out": should_move[1] and not moves[1] and moves[0],
        "the spread falls too fast": got[2] < wanted[2] - TOLERANCE,
        "the spread falls too slowly": got[2] > wanted[2] + TOLERANCE,
    }
    found = (name for name, is_there in faults.items() if is_there)
    return next(found, "the fans are combined wrongly")


def draw(init: Callable[..., Any], fan_in: int, fan_out: int, rng: np.random.Generator) -> Array:
    W = np.asarray(ui.returns("W")(init, fan_in=fan_in, fan_out=fan_out, rng=rng)["W"], float)
    if W.shape != (fan_in, fan_out):
        raise ui.BrokenPromise(
            f"W needs a row for each input and a column for each unit: shape {fan_in, fan_out}, "
            f"not {W.shape}. A draw takes its shape from `size=(fan_in, fan_out)`."
        )
    return W


def flaw_in_the_draw(W: Array, uniform: bool) -> str | None:
    """The first thing that is wrong with `W`, apart from its spread."""
    if not np.isfinite(W).all():
        return "the weights are not all finite"
    if np.ptp(W) == 0:
        return "every weight is the same number" if W.any() else "every weight is 0"
    if not np.ptp(W, axis=1).any():
        return "the units are copies"
    if not np.ptp(W, axis=0).any():
        return "one number for each unit"
    if W.min() == 0 and np.mean(W == 0) > 0.4 and len(np.unique(W)) > 2:
        return "the negative weights are cut off"
    standard = (W - W.mean()) / W.std()
    if max(likeness(standard), likeness(standard.T)) > ALIKE:
        return "the weights are related"
    if abs(W.mean()) > 0.03 * W.std():  # six standard errors
        is_unscaled = abs(W.std() - 1) < TOLERANCE
        return (
            "the spread is 1 and the mean is not 0"
            if is_unscaled
            else "the weights are not centred on 0"
        )
    shares = np.linspace(0, 1, 9)  # uniform numbers of spread 1 run evenly from -√3 to √3
    even = 3**0.5 * (2 * shares - 1)
    if uniform and not np.allclose(np.quantile(standard, shares), even, atol=0.1):
        return "the weights are not uniform"
    return None


def likeness(W: Array) -> float:
    """The mean size of the cosine between two columns, among the first hundred."""
    columns = W[:, :100] / np.linalg.norm(W[:, :100], axis=0)
    return float(np.abs(columns.T @ columns)[np.triu_indices(100, k=1)].mean())
