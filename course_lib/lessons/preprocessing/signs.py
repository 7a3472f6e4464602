"""What a preprocessor's results show about the slip in it. `T` is the training split."""

import numpy as np

from course_lib.checks import Array
from course_lib.lessons.preprocessing.mistakes import Answer
from course_lib.ui.exercises.probing import Signs, is_constant, same

T = np.array([[9, 40, 3], [12, 10, 8], [30, 90, 4], [21, 70, 9], [3, 20, 1], [16, 11, 18]], float)
NEW = np.array([[20, 30, 5], [4, 60, 12], [11, 80, 2], [25, 15, 7]], float)
MEAN, SPREAD = T.mean(axis=0), T.std(axis=0)


def applied(answer: Answer, training: Array, X: Array) -> Array:
    return np.asarray(answer(training.copy(), X.copy()))


def of_any(answer: Answer) -> Signs:
    """A preprocessor learns from `T`, treats each row of X on its own, and sends the mean to 0."""
    Z = applied(answer, T, NEW)
    if Z.shape == T.shape:
        yield "the training split comes back", "Learn from `X_train`, and apply that to `X`."
    if Z.shape != NEW.shape:
        yield "the result has the wrong shape", "It needs an entry for each entry of `X`."
    if not np.isfinite(Z).all():
        yield (
            "a divisor is 0, or not a number",
            "The result holds NaN or infinity even when every feature varies. Divide only by "
            "spreads, and take the root only of variances.",
        )
    if not same(Z[0], applied(answer, T, np.vstack([NEW[:1], 2 * NEW[1:]]))[0]):
        yield (
            "a statistic comes from X",
            "The result for one row of `X` changes with the other rows. Every mean and every "
            "spread must come from `X_train`.",
        )
    if same(Z, np.round(Z)):
        yield "the result is rounded", "It holds only whole numbers, as `//` or `astype` leaves."
    if not same(applied(answer, T, np.vstack([MEAN, NEW[1:]]))[0], 0):
        yield (
            "not centred on the training mean",
            "The mean of `X_train` should come out as 0. Subtract `X_train.mean(axis=0)` from "
            "`X` once, before anything else is done to it.",
        )


def of_standardizing(answer: Answer) -> Signs:
    yield from of_any(answer)
    divisor = (NEW - MEAN)[0] / applied(answer, T, NEW)[0]
    if is_constant(divisor) and not same(divisor, 1):
        yield "one divisor for all the columns", "Each needs its own spread: use `axis=0`."
    if same(divisor, SPREAD**2):
        yield "divided by the variance", "The spread is the square root of the variance."
    if not np.allclose(divisor, SPREAD, rtol=1e-3):
        yield (
            "the divisor is not the spread",
            f"A column of spread {SPREAD[2]:.4g} is divided by {divisor[2]:.4g}. Each column that "
            "varies is divided by its own `std`, with nothing added.",
        )
    Z = applied(answer, np.where([True, False, False], 7.0, T), NEW)
    if Z.shape != NEW.shape:
        yield "constant pixels are dropped", "The result has lost them. It needs the shape of `X`."
    if not same(Z[:, 1:], applied(answer, T, NEW)[:, 1:]):
        yield (
            "one constant pixel affects the others",
            "Decide for each column on its own, as `np.where` does.",
        )
    constant, centred = Z[:, 0], NEW[:, 0] - 7
    if not np.isfinite(constant).all():
        yield (
            "a constant pixel divides by zero",
            "A pixel that is constant in training comes out as NaN or infinity. Find the columns "
            "of `X_train` whose spread is 0, and divide those by 1.",
        )
    if same(constant, NEW[:, 0]):
        yield (
            "a constant pixel is not centred",
            "It comes back as it went in. Do not scale it, but do subtract its mean.",
        )
    if not same(constant, centred):
        name = "is scaled" if is_constant(centred / constant) else "is not simply centred"
        yield (
            f"a constant pixel {name}",
            f"A pixel that was always 7 in training and is {NEW[0, 0]:g} later should come out as "
            f"{centred[0]:g}, not {constant[0]:.4g}. Where the spread is 0, divide by exactly 1.",
        )
    faint = np.tile(T, (100, 1))
    faint[:, 0] = np.arange(len(faint)) == 0
    if not np.allclose(applied(answer, faint, faint)[:, 0].std(), 1, rtol=1e-3):
        yield (
            "real spreads are changed too",
            "A column that varies only a little is not divided by its spread. Replace only the "
            "spreads that are 0.",
        )


def of_whitening(answer: Answer) -> Signs:
    yield from of_any(answer)
    Z = applied(answer, T, T)
    growth = np.linalg.norm(applied(answer, 10 * T, 10 * T)) / np.linalg.norm(Z)
    for ratio, name in (0.1, "divided by the variance"), (10, "not scaled"):
        if np.isclose(growth, ratio, rtol=0.02):
            yield name, "Divide each direction by its spread, the square root of its variance."
    if growth > 20:
        yield "multiplied where it should be divided", "Divide each direction by its spread."
    covariance = np.cov(Z, rowvar=False)
    variances = np.diag(covariance)
    if not np.allclose(np.corrcoef(Z, rowvar=False), np.eye(3), atol=1e-3):
        yield (
            "the features are still correlated",
            "The data has not been turned onto the directions. `centred @ directions` does that, "
            "once, with the matrix as `eigh` returns it, and before any dividing.",
        )
    if not is_constant(variances):
        yield (
            "a direction is not divided by its own spread",
            "The correlation is gone, but the spreads differ. Column k of the turned data is "
            "divided by the root of `variances[k]`, and here epsilon is 0.",
        )
    if not (same(variances, 1) or same(Z.var(axis=0), 1)):
        yield (
            "a constant factor too many",
            f"The cloud is round, but its spread is {variances[0] ** 0.5:.3g}, and not 1.",
        )
