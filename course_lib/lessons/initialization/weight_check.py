"""Judging an initializer by its statistics, so that any right way to draw the weights passes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from course_lib import ui
from course_lib.checks import Array
from course_lib.ui import Mistake, Verdict

Formula = Callable[[int, int], float]  # a spread, from the fan-in and the fan-out

SHAPES = (400, 100), (150, 600)  # oblong, so that fan-in, fan-out and their mean all differ
TOLERANCE = 0.03  # on the spread: over six standard errors for the smaller layer
ALIKE = 0.2  # the likeness of unrelated columns is about 0.08

WRONG_SIZE = "The weights are unrelated and their mean is 0, so only their size is left to mend."
ADVICE = {
    "the weights are not all finite": "Some are NaN or infinite, as comes of dividing by 0 or of "
    "the root of a negative number.",
    "every weight is 0": "That happens when zeros are multiplied by the random numbers, when the "
    "draw never reaches the array that is returned, or when the spread is 0.",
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
    "the weights are not centred on 0": "They add up where they should cancel. `rng.random` "
    "draws from 0 to 1, `rng.uniform(a, b)` from a to b, and `rng.normal` takes the mean first.",
    "the weights are not uniform": "All values between two limits should be equally likely. "
    "Other shapes would train, but the task is to find the limit for `rng.uniform`.",
    "the weights are not scaled": "Their spread is 1 in every layer, as it is in a draw that is "
    "given no spread, or is given it in the place of the mean.",
    "the spread ignores the layer's size": "Both layers got the same spread. It has to be worked "
    "out from the layer's shape.",
    "the spread is too small": WRONG_SIZE,
    "the spread is too large": WRONG_SIZE,
}


@dataclass
class WeightCheck:
    """A judge that asks for unrelated weights with mean 0 and spread `spread(fan_in, fan_out)`.

    The versions of each of `mistakes` are formulas for a wrong spread.
    """

    spread: Formula
    mistakes: Sequence[Mistake]
    lesson: str
    uniform: bool = False

    def __call__(self, init: Callable[..., Any], seed: int) -> Verdict:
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
            return Verdict("passed", self.lesson)
        wanted = [self.spread(*shape) for shape in SHAPES]
        evidence += f"\nThe spreads should be {wanted[0]:.3g} and {wanted[1]:.3g}."
        for mistake in self.mistakes:
            if any(map(has_spread, mistake.versions)):
                return Verdict("wrong", mistake.advice, evidence, mistake.name)
        errors = [np.log(W.std() / self.spread(*W.shape)) for W in layers]
        if has_spread(lambda n, m: 1):
            name = "the weights are not scaled"
        elif wanted[0] != wanted[1] and has_spread(lambda n, m: layers[0].std()):
            name = "the spread ignores the layer's size"
        else:
            name = f"the spread is too {'large' if max(errors, key=abs) > 0 else 'small'}"
        return Verdict("wrong", ADVICE[name], evidence, name)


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
