"""Questions for a wrong answer that acts like no known mistake."""

from collections.abc import Callable
from typing import Any

import numpy as np

from course_lib import nn
from course_lib.checks import Array
from course_lib.lessons.batchnorm.experiments import standardise
from course_lib.ui.exercises.probing import Signs, recipe, same

N, UNITS = 7, 3
X, DY = np.random.default_rng(0).normal(2, 3, (2, N, UNITS))
GAMMA, BETA, ONES = np.array([2.0, -3, 0.5]), np.array([1.0, 4, -2]), np.ones(UNITS)
X_HAT = standardise(X)[0]
FIRST = np.arange(UNITS) == 0  # picks out one column

AXES = (
    "That happens when a sum or a mean takes the wrong axis or none, or with `@` in place of `*`. "
    "Each unit is a column: `axis=0` gives one value for each, which broadcasts over the rows."
)


def forward(normalise: Callable[..., Any]) -> Signs:
    def plain(x: Array) -> Array:
        return np.asarray(normalise(x, ONES, 0 * ONES))

    y = plain(X)
    if not np.isfinite(y).all():
        yield (
            "the spread is not a positive number",
            "Ordinary columns give NaN or infinity, as happens when the differences from the mean "
            "are not squared one by one.",
        )
    if not same(normalise(X, 0 * ONES, BETA), 0 * X + BETA):
        yield (
            "gamma and beta are misapplied",
            "With a gamma of 0, every row should be beta. Multiply x_hat by gamma, and add beta.",
        )
    if not same(plain(np.where(FIRST, X, X**2))[:, 0], y[:, 0]):
        yield (
            "the columns affect one another",
            "Each unit needs its own mean and variance over the rows. Give both `axis=0`.",
        )
    if not same(y.mean(axis=0), 0):
        yield (
            "the columns are not centred",
            "With gamma 1 and beta 0, each should come out with mean 0. Subtract its mean, the sum "
            "over the N rows divided by N, before you divide by the spread.",
        )
    if not same(y, X_HAT):
        yield (
            "the columns are not divided by their spread",
            f"With gamma 1 and beta 0, a column of spread {X[:, 0].std():.3g} comes out with "
            f"spread {y[:, 0].std():.4g}. Divide `x - m` by `np.sqrt(v + 1e-5)`, where v is the "
            "mean of its squares over the N rows.",
        )
    if not same(normalise(X, GAMMA, BETA), GAMMA * X_HAT + BETA):
        yield (
            "gamma and beta are misapplied",
            "It is right while they are 1 and 0. Multiply x_hat by gamma, and add beta last.",
        )
    if not same(plain(X / 1000), standardise(X / 1000)[0]):
        yield (
            "epsilon has the wrong size or place",
            "It goes wrong where the spread is tiny. Add 1e-5 to the variance, inside the root.",
        )


def backward(kernel: Callable[..., Any]) -> Signs:
    """Make gamma, then the spread, harmless, and see which of the gradients that repairs."""

    def got(which: int, x: Array, gamma: Array = ONES) -> Array:
        _, back = kernel(x.copy(), gamma.copy(), BETA.copy())
        return np.asarray(back(DY[: len(x)].copy())[which])

    def is_right(which: int, x: Array, gamma: Array = ONES) -> bool:
        return same(got(which, x, gamma), nn.batchnorm(x, gamma, BETA)[1](DY[: len(x)])[which])

    if not same(kernel(X, GAMMA, BETA)[0], GAMMA * X_HAT + BETA):
        yield "the forward pass has changed", "It was right: y is `gamma * x_hat + beta`."
    for which, (name, formula) in enumerate(FORMULAS.items()):
        if is_right(which, X, GAMMA):
            continue
        if is_right(which, X):
            yield f"gamma is misplaced in {name}", f"It is right only while gamma is 1. {formula}"
        if is_right(which, X_HAT):
            yield (
                f"{name} is right only if x is standardised already",
                "That happens when x stands where x_hat belongs, or when s is missing, misplaced "
                f"or squared. {formula}",
            )
        if is_right(which, X[:UNITS], GAMMA):
            yield (
                "N is the number of units",
                f"{name} is right when x is square. N is the number of rows, `len(x)`.",
            )
        if name == "dx":
            yield from routes(got(0, X_HAT))
            return
        yield from parameter(name, got(which, X_HAT))


FORMULAS = {
    "dx": "All three routes start from g = gamma * dy, and are divided by s, once.",
    "dgamma": "It is the column sum of dy * x_hat, with no gamma in it.",
    "dbeta": "It is the column sum of dy alone.",
}


def routes(dx: Array) -> Signs:
    """`dx` is for gamma = s = 1. See what its error is made of, in the first column."""
    g, x_hat, ones = DY[:, 0], X_HAT[:, 0], np.ones(N)
    shift, stretch = g.mean() * ones, x_hat * np.mean(g * x_hat)
    error = dx[:, 0] - (g - shift - stretch)
    for route, own_row, summed in ("mean", g / N, shift), ("spread", x_hat**2 * g / N, stretch):
        if same(error, summed - own_row):
            yield (
                f"the route through the {route} is not summed",
                "It has the term i = j alone. It reaches every row, so sum it over `axis=0`.",
            )
    if (weights := recipe(dx[:, 0], g, stretch, shift)) is not None:
        # The mean comes last, since a slip in the spread's route can add a constant too.
        names = "direct route", "route through the spread", "route through the mean"
        terms = "g", "x_hat * mean(g * x_hat)", "mean(g)"
        for name, term, weight, wanted in zip(names, terms, weights, (1, -1, -1), strict=True):
            if not same(weight, wanted):
                yield (
                    f"the {name} is wrong",
                    f"In one column of a batch of {N}, it comes to {weight:.3g} times `{term} / "
                    f"s`, and should be {wanted} times. Check its factors, sign, 1/N and axis.",
                )
    if recipe(error, stretch, x_hat * g, x_hat**2 * g, x_hat**2, ones) is not None:
        yield (
            "the route through the spread is wrong",
            "Take the column mean of g * x_hat first, and multiply that by each row's x_hat.",
        )


def parameter(name: str, gradient: Array) -> Signs:
    """`gradient` is for gamma = s = 1."""
    sums = {"dgamma": (DY * X_HAT).sum(axis=0), "dbeta": DY.sum(axis=0)}
    if same(N * gradient, sums[name]):
        yield f"{name} is averaged", "Sum over the rows. The loss's own 1/N is already inside dy."
    if same(gradient, 0):
        yield (
            f"{name} is 0",
            f"That happens when x_hat is summed on its own, or dy is left out. {FORMULAS[name]}",
        )
    yield f"{name} sums the wrong thing", FORMULAS[name]


def modes(centre: Callable[..., Any]) -> Signs:
    """Each result should be a mixture of x, its mean and the running mean."""
    decay, running = 0.8, BETA
    mean = X.mean(axis=0)
    (y, kept), (predicted, left) = (centre(X, running, decay, mode) for mode in (True, False))
    others = centre(np.where(FIRST, X, X**2), running, decay, True)
    if not (same(others[0][:, 0], y[:, 0]) and same(others[1][0], kept[0])):
        yield "the columns affect one another", "Each unit has its own mean, over `axis=0`."
    if not same(y, X - mean):
        yield (
            "training does not subtract the batch's mean",
            "Subtract that and nothing else. The running mean is only kept on the side.",
        )
    if not same(kept, decay * running + (1 - decay) * mean):
        wanted = "It should keep `decay` of the old value and take `1 - decay` of the batch's mean."
        if (shares := recipe(kept, running, mean)) is None:
            yield "the update is no mixture of the two means", wanted
        elif shares[1] == 0:
            yield (
                "the batch's mean never reaches the running mean",
                "That happens when the update is not returned, or when the mean is taken of an x "
                f"that is centred already. {wanted}",
            )
        else:
            yield (
                "the update has the wrong shares",
                f"At a decay of {decay} they are {shares[0]:.3g} for the old value and "
                f"{shares[1]:.3g} for the batch's mean. {wanted}",
            )
    if not same(left, running):
        yield "evaluation changes the running mean", "Return it just as it came in."
    if not same(predicted, X - running):
        yield "evaluation does not subtract the running mean", "Subtract it just as it came in."
