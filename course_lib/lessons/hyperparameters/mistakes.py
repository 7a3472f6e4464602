"""Known ways to go wrong in the lesson's exercises."""

from collections.abc import Callable
from typing import Any

import numpy as np

from course_lib.checks import Array
from course_lib.lessons.hyperparameters.experiments import log_uniform
from course_lib.ui import Mistake

TestScore = Callable[[int], float]


def through(there: Callable[..., Any], back: Callable[..., Any]) -> Callable[..., Any]:
    """A sampler that draws uniformly between there(low) and there(high), then applies `back`."""
    return lambda low, high, n, rng: back(rng.uniform(there(low), there(high), n))


def whole_exponents(base: float, endpoint: bool) -> Callable[..., Any]:
    return lambda low, high, n, rng: (
        base ** rng.integers(np.log10(low), np.log10(high), n, endpoint=endpoint)
    )


SAMPLER = [
    Mistake(
        "the values are uniform",
        "They are spread evenly on a linear scale, so most land in the top decade. Draw the "
        "exponent uniformly instead.",
        through(float, np.asarray),
    ),
    Mistake(
        "every draw is above the range",
        "That happens when `low` and `high` are used as exponents. They are values, such as "
        "0.001, and the exponent runs between their logarithms.",
        through(float, lambda u: 10**u),
        lambda low, high, n, rng: np.logspace(low, high, n),
    ),
    Mistake(
        "the draws are too low",
        "They fall where the logarithms would. Draw the exponent u between the logarithms "
        "of the ends, and return `10 ** u`.",
        through(np.log10, np.asarray),
        through(np.log, np.asarray),
    ),
    Mistake(
        "the draws cover another range",
        "They fall as they do when the logarithm is not undone by its own inverse. `np.log` is "
        "undone by `np.exp(u)`, and `np.log10` by `10 ** u`. Either pair works.",
        through(np.log, lambda u: 10**u),
        through(np.log10, np.exp),
        through(np.log2, lambda u: 10**u),
        through(np.log10, lambda u: u**10),
        through(np.log10, lambda u: 10 * u),
        through(np.log10, lambda u: 10**-u),
    ),
    Mistake(
        "the exponent's range has the wrong width",
        "The draws fall as they do when the exponent starts at log(low) and moves by up to "
        "log(high). The width is the difference of the two.",
        lambda low, high, n, rng: low * high ** rng.random(n),
    ),
    Mistake(
        "^ is not a power",
        "In Python it works on the bits of whole numbers. A power is `10 ** u`.",
        through(np.log10, lambda u: 10 ^ u),
    ),
    Mistake(
        "the exponents are whole numbers",
        "That leaves only a few values to try. `rng.uniform` can give an exponent of -2.37.",
        *(whole_exponents(base, endpoint) for base in (10, 10.0) for endpoint in (False, True)),
        through(np.log10, lambda u: 10 ** np.floor(u)),
        through(np.log10, lambda u: 10 ** np.round(u)),
    ),
    Mistake(
        "every call gives the same values",
        "The scale is right. But a second call repeats the first, as an evenly spaced grid does, "
        "or a generator that is seeded inside the function. Draw from the given `rng`.",
        lambda low, high, n, rng: np.geomspace(low, high, n),
        lambda low, high, n, rng: log_uniform(low, high, n, np.random.default_rng(0)),
    ),
]


def share(best: float, low: float, high: float) -> float:
    return (best - low) / (high - low)


def side(position: float, width: float = 0.1) -> int:
    return int(position > 1 - width) - int(position < width)


def by_logs(position: Callable[..., float] = share, width: float = 0.1) -> Callable[..., int]:
    """An edge rule that finds its position from the logarithms of best, low and high."""
    return lambda *values: side(position(*np.log10(values)), width)


def within(factor: float) -> Callable[..., int]:
    """An edge rule whose edges reach this factor in from each end."""
    return lambda best, low, high: -1 if best < low * factor else int(best > high / factor)


EDGE = [
    Mistake(
        "measured on a linear scale",
        "On a linear scale 0.003 is at the very bottom of 1e-5 to 1. On the scale that was "
        "searched it is in the middle. Take logarithms of all three numbers first.",
        lambda best, low, high: side(share(best, low, high)),
        lambda best, low, high: side(best / high),
    ),
    Mistake(
        "the edges have next to no width",
        "A random draw almost never lands on an end. Each edge is a tenth of the range's width.",
        lambda best, low, high: (best >= high) - (best <= low),
        lambda best, low, high: 0,
    ),
    Mistake(
        "the edges have the wrong width",
        "Each is a tenth of the range's width on a log scale: half a decade if the range has "
        "five, but a tenth of a decade if it has one.",
        lambda best, low, high: (best > 0.9 * high) - (best < 1.1 * low),
        *(within(10**decades) for decades in (0.1, 0.5, 1)),
        by_logs(width=0.05),
        by_logs(width=0.2),
    ),
    Mistake(
        "a value is compared with logarithms",
        "The results are those of setting `best` itself against the logarithms of the ends. "
        "All three numbers must be on one scale.",
        lambda best, *ends: side(share(best, *np.log10(ends))),
        lambda best, *ends: side(share(best, *np.log(ends))),
    ),
    Mistake(
        "the position does not run from 0 to 1",
        "It must be 0 at `low` and 1 at `high`. Measure both the distance to `best` and the "
        "width from log(low).",
        by_logs(lambda best, low, high: best / (high - low)),
        by_logs(lambda best, low, high: best / high),
        by_logs(lambda best, low, high: (best - low) / high),
    ),
    Mistake(
        "the sides are swapped or merged",
        "The edges are in the right places. Return -1 at the low edge and 1 at the high edge.",
        by_logs(lambda *logs: 1 - share(*logs)),
        lambda *values: abs(by_logs()(*values)),
    ),
    Mistake(
        "only one edge is found",
        "Both the first and the last tenth are edges: -1 for the one, and 1 for the other.",
        lambda *values: max(by_logs()(*values), 0),
        lambda *values: min(by_logs()(*values), 0),
    ),
]


def all_tested(val_scores: Array, test_score: TestScore) -> Array:
    """Each trial's test score, or nan if it was abandoned."""
    return np.array([np.nan if np.isnan(v) else test_score(i) for i, v in enumerate(val_scores)])


REPORT = [
    Mistake(
        "the highest test score is reported",
        "That is the luckiest of several measurements, so it is still too good on average.",
        lambda val, test: np.nanmax(all_tested(val, test)),
    ),
    Mistake(
        "an abandoned trial wins",
        "No number compares as larger than NaN, so `max` and `np.argmax` can both pick it. Leave "
        "those trials out, or use `np.nanargmax`.",
        lambda val, test: test(np.argmax(val)),
    ),
    Mistake(
        "a validation score is reported",
        "The score that chose the winner includes the winner's luck. Choose on validation, and "
        "report the winner's test score.",
        lambda val, test: np.nanmax(val),
        lambda val, test: np.max(val),
        lambda val, test: val[np.nanargmax(all_tested(val, test))],
    ),
    Mistake(
        "the losers are tested too",
        "The number is right, but test scores that you have seen will steer your next "
        "search. Call `test_score` for the winner alone.",
        lambda val, test: all_tested(val, test)[np.nanargmax(val)],
    ),
    Mistake(
        "the wrong trial is tested",
        "It goes wrong only after an abandoned trial, as happens if those are left out and the "
        "rest renumbered. `test_score` needs the winner's original number.",
        lambda val, test: test(np.argmax(val[~np.isnan(val)])),
    ),
    Mistake(
        "the worst trial is chosen",
        "These scores are accuracies, so the winner has the highest.",
        lambda val, test: test(np.nanargmin(val)),
    ),
    Mistake(
        "the scores play no part in the choice",
        "It reports the first or the last trial that finished, as `max(finished)` does: with no "
        "`key`, that compares the trials' numbers.",
        lambda val, test: test(np.flatnonzero(~np.isnan(val))[-1]),
        lambda val, test: test(np.flatnonzero(~np.isnan(val))[0]),
    ),
    Mistake(
        "the winner's number is reported",
        "That is the right trial. Return its score on the test split.",
        lambda val, test: np.nanargmax(val),
    ),
    Mistake(
        "the report is not the winner's",
        "It sums up the test scores of all the trials. A search delivers one network, so report "
        "how good that one is.",
        lambda val, test: np.nanmean(all_tested(val, test)),
        lambda val, test: np.nanmedian(all_tested(val, test)),
        lambda val, test: np.nanmin(all_tested(val, test)),
    ),
    Mistake(
        "an array is called like a function",
        "An array is indexed with square brackets. A `key` must be a function, such as "
        "`lambda i: scores[i]`.",
        lambda val, test: max(range(len(val)), key=val),
    ),
]
