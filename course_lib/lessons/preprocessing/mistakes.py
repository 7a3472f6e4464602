"""Known ways to get standardising and whitening wrong, beyond `signs`. `T` is X_train."""

from collections.abc import Callable
from typing import Any

import numpy as np

from course_lib.checks import Array
from course_lib.ui import Mistake

Answer = Callable[[Array, Array], Array]


def guarded(spread: Array) -> Array:
    return np.where(spread > 0, spread, 1)


def divided(divisor: Callable[[Array], Any], mend: Callable[..., Array] | None = None) -> Answer:
    """Centre, divide by `divisor(spreads)`, and then perhaps `mend(result, X, spreads)`."""

    def version(T: Array, X: Array) -> Array:
        result = (X - T.mean(axis=0)) / divisor(T.std(axis=0))
        return mend(result, X, T.std(axis=0)) if mend else result

    return version


def plus(eps: Any) -> Answer:
    return divided(lambda spread: spread + eps)


def mended(mend: Callable[..., Any]) -> Answer:
    return divided(np.copy, mend)


def in_place(prepare: Callable[[Array], Array], divisor: Callable[[Array], Array]) -> Answer:
    """Work with -= and /= on `prepare(X)`."""

    def version(T: Array, X: Array) -> Array:
        X = prepare(X)
        X -= T.mean(axis=0)
        X /= divisor(T.std(axis=0))
        return X

    return version


def as_floats(X: Array) -> Array:
    return np.asarray(X, float)  # no copy, if X holds floats already


STANDARDIZE = [
    Mistake(
        "both bugs remain",
        "It raises an error on `uint8`. Given floats, it changes its argument, and a constant "
        "pixel comes out as NaN.",
        in_place(np.asarray, np.copy),
    ),
    Mistake(
        "it still works in place",
        "It copes with a constant pixel now. But it writes into `X`, which cannot hold fractions "
        "if it is `uint8`, and which the caller still needs.",
        in_place(np.asarray, guarded),
    ),
    Mistake(
        "it works in place, with a tiny divisor",
        "It writes into `X`, which cannot hold fractions if it is `uint8`. Given floats, it "
        "divides a constant pixel by almost nothing, where it should not scale it at all.",
        in_place(np.asarray, lambda spread: spread + 1e-8),
    ),
    Mistake(
        "the copy is still uint8",
        "The arguments are left alone, but `uint8` still raises an error, as happens with `-=` on "
        "a copy: a copy has the same type. The result needs an array of floats.",
        in_place(np.copy, guarded),
        in_place(np.copy, np.copy),
        in_place(np.copy, lambda spread: spread + 1e-8),
    ),
    Mistake(
        "the caller's array is overwritten",
        "It accepts `uint8`. But when `X` holds floats already, it is changed. Build a new array.",
        in_place(as_floats, guarded),
        in_place(as_floats, np.copy),
    ),
    Mistake(
        "a tiny divisor",
        "That avoids 0/0. But when a pixel that was constant in training lights up later, it "
        "is divided by almost nothing and becomes enormous. Divide such pixels by 1.",
        *(plus(10.0**-power) for power in (3, 4, 5, 6, 7, 8, 9, 10, 12, 15)),
        *(plus(np.finfo(kind).eps) for kind in (np.float32, np.float64)),
    ),
    Mistake(
        "a constant pixel is not simply centred",
        "A pixel that was constant in training and lights up later should come out as its "
        "distance from that constant. Mending the result after the division loses this. Mend the "
        "divisor: where the spread is 0, divide by 1.",
        mended(lambda Z, X, spread: np.nan_to_num(Z)),
        mended(lambda Z, X, spread: np.nan_to_num(Z, posinf=0)),
        mended(lambda Z, X, spread: np.where(np.isnan(Z), 0, Z)),
        mended(lambda Z, X, spread: np.where(spread > 0, Z, 0)),
    ),
    Mistake(
        "one constant pixel stops all scaling",
        "When any column is constant, no column is scaled. Decide for each column on its own.",
        divided(lambda spread: spread if spread.all() else 1),
    ),
    Mistake(
        "real spreads are changed too",
        "Columns that do vary in training are divided by more than their spread. Even 0.4 is a "
        "real spread: replace only those that are 0.",
        divided(lambda spread: np.maximum(spread, 1)),
        plus(1),
    ),
    Mistake(
        "one statistic for all the columns",
        "Each column needs its own mean and spread. Without `axis=0`, NumPy pools all the entries.",
        lambda T, X: (X - T.mean()) / guarded(T.std()),
        lambda T, X: (X - T.mean(axis=0)) / guarded(T.std()),
        lambda T, X: (X - T.mean()) / guarded(T.std(axis=0)),
    ),
    Mistake(
        "a statistic for each row",
        "A feature is a column, so its mean and spread run down the rows: `axis=0`.",
        lambda T, X: (X - T.mean(axis=1)) / guarded(T.std(axis=1)),
        lambda T, X: (X - T.mean(axis=1)) / guarded(T.std(axis=0)),
        lambda T, X: (X - T.mean(axis=0)) / guarded(T.std(axis=1)),
    ),
    Mistake(
        "the spread divides by N - 1",
        "The divisor is a little too large, as with `ddof=1`. For the training split itself to "
        "come out with spread 1, divide by N, as `np.std` does by default.",
        lambda T, X: (X - T.mean(axis=0)) / guarded(T.std(axis=0, ddof=1)),
    ),
    Mistake(
        "X is not centred and then scaled",
        "The result should be `(X - mean) / spread`: subtract first, inside brackets.",
        lambda T, X: X - T.mean(axis=0) / guarded(T.std(axis=0)),
        lambda T, X: X / guarded(T.std(axis=0)),
        divided(np.ones_like),
    ),
    Mistake(
        "the subtraction wraps round",
        "In uint8, 0 - 20 is 236. Turn the pixels into floats, not the mean into integers.",
        lambda T, X: (X - T.mean(axis=0).astype(X.dtype)) / guarded(T.std(axis=0)),
        lambda T, X: (X - T.mean(axis=0).astype(np.uint8)) / guarded(T.std(axis=0)),
    ),
    Mistake(
        "the result is turned back into integers",
        "Standardised values are fractions of both signs, which `uint8` cannot hold.",
        divided(guarded, lambda Z, X, spread: Z.astype(X.dtype)),
        divided(guarded, lambda Z, X, spread: Z.astype(np.uint8)),
    ),
]

Whitening = Callable[
    [Array, Array, Array], Array
]  # of the centred rows, the variances, the directions


def turn_and_divide(X: Array, variances: Array, U: Array) -> Array:
    return X @ U / np.sqrt(variances)


def whitener(
    rule: Whitening = turn_and_divide, centre: Answer = lambda T, X: T.mean(axis=0)
) -> Answer:
    """A whitening function that subtracts `centre(T, X)`, and then follows `rule`."""
    return lambda T, X: rule(X - centre(T, X), *np.linalg.eigh(np.cov(T, rowvar=False)))


def however_centred(*rules: Whitening) -> list[Answer]:
    """Each rule, with the right centring and with none."""
    uncentred = [whitener(rule, lambda T, X: np.zeros(1)) for rule in rules]
    return [*map(whitener, rules), *uncentred]


def turned(T: Array, X: Array) -> Array:
    return whitener(lambda X, variances, U: X @ U)(T, X)


WHITEN = [
    Mistake(
        "divided by the variance",
        "Each direction is divided by its variance. The spread is the square root of that.",
        *however_centred(lambda X, variances, U: X @ U / variances),
    ),
    Mistake(
        "multiplied by the spread",
        "The long directions have grown longer still. Divide by the spread.",
        whitener(lambda X, variances, U: X @ U * np.sqrt(variances)),
    ),
    Mistake(
        "not scaled",
        "The rows are as far apart as they were in `X`, as after centring or PCA alone. Divide "
        "the coordinate along each direction by the spread there.",
        *however_centred(lambda X, variances, U: X @ U),
    ),
    Mistake(
        "scaled without turning first",
        "The original features are divided by the directions' spreads. Those belong to the "
        "coordinates along the directions, so turn first.",
        *however_centred(lambda X, variances, U: X / np.sqrt(variances)),
    ),
    Mistake(
        "standardised, not whitened",
        "Each original feature is divided by its own spread, which leaves the correlation. Turn "
        "first, and divide by the spread along each direction.",
        lambda T, X: (X - T.mean(axis=0)) / T.std(axis=0),
        lambda T, X: (X - T.mean(axis=0)) / T.std(axis=0, ddof=1),
    ),
    Mistake(
        "divided by the features' spreads",
        "The spreads of the original features do not suit the turned data. The variance along "
        "direction k is `variances[k]`.",
        lambda T, X: turned(T, X) / T.std(axis=0),
        lambda T, X: whitener()(T, T.mean(axis=0) + (X - T.mean(axis=0)) / T.std(axis=0)),
    ),
    Mistake(
        "the directions are transposed",
        "The result uses the rows of `directions`. `eigh` returns one direction "
        "in each column, so multiply by the matrix as it is.",
        *however_centred(lambda X, variances, U: X @ U.T / np.sqrt(variances)),
    ),
    Mistake(
        "the variances are in the wrong order",
        "Each direction is divided by another's spread. If you sort one array, sort both.",
        whitener(lambda X, variances, U: X @ U / np.sqrt(variances[::-1])),
    ),
    Mistake(
        "not centred",
        "The result is not centred on the training mean. `np.cov` centres its own copy only: "
        "subtract that mean from `X` before you turn it.",
        whitener(centre=lambda T, X: np.zeros(1)),
        lambda T, X: whitener(lambda X, v, U: (X @ U - T.mean(axis=0)) / np.sqrt(v))(
            T, X + T.mean(axis=0)
        ),
    ),
    Mistake(
        "one mean for all the columns",
        "Each feature needs its own mean. Without `axis=0`, NumPy pools all the entries.",
        whitener(centre=lambda T, X: T.mean()),
    ),
    Mistake(
        "centred on the mean of X",
        "The mean must come from `X_train`, like the directions.",
        whitener(centre=lambda T, X: X.mean(axis=0)),
    ),
    Mistake(
        "the spreads come from X",
        "The result is scaled to suit `X` itself. Every statistic must come from `X_train`.",
        lambda T, X: turned(T, X) / turned(T, X).std(axis=0),
        lambda T, X: whitener()(X, X),
        lambda T, X: whitener(centre=lambda *_: T.mean(axis=0))(X, X),
    ),
    Mistake(
        "the result has the training split's shape",
        "There is a row for each row of `X_train`. Learn from `X_train`, and apply to `X`.",
        lambda T, X: whitener()(T, T),
    ),
    Mistake(
        "examples are columns",
        "The result has a column for each example. `centred @ directions` keeps them as rows.",
        lambda T, X: whitener()(T, X).T,
    ),
    Mistake(
        "the shapes do not fit",
        "This error comes of multiplying in the wrong order, or with `*` for `@`. Examples are "
        "rows and directions are columns, so `centred @ directions` takes each dot product.",
        whitener(lambda X, variances, U: U @ X),
        whitener(lambda X, variances, U: X * U),
    ),
]
