"""Questions for a wrong answer that acts like no known mistake."""

from collections.abc import Callable
from typing import Any

import numpy as np

from course_lib.checks import Array
from course_lib.ui.exercises.probing import Signs, listed, same


def unevenness(draws: Array, low: float, high: float) -> float:
    """How far sorted draws stray from even steps on a log scale, as a share of the range."""
    return np.abs(np.log(draws / low) / np.log(high / low) - np.linspace(0, 1, len(draws))).max()


def sampler(sample: Callable[..., Any]) -> Signs:
    for low, high in (0.001, 10.0), (0.003, 0.2):
        draws = np.sort(sample(low, high, 5000, np.random.default_rng(0)))
        if not np.isfinite(draws).all():
            yield (
                "some draws are NaN or infinite",
                "That happens with the logarithm of a negative exponent, or a power that "
                "overflows. Take logarithms of the two ends only, and return `10 ** u`.",
            )
        if (values := len(np.unique(draws))) == 1:
            yield (
                "every draw is the same",
                "That happens when one exponent is drawn and repeated, or when its range has no "
                "width. Draw n of them, between the logarithms of the ends.",
            )
        if values <= 100:
            yield (
                "only a few values are ever drawn",
                f"There are {values}, as happens when the exponents are whole numbers, or the "
                "draws are rounded. `rng.uniform` can give an exponent of -2.37.",
            )
        is_even = unevenness(draws, draws[0], draws[-1]) < 0.03
        covers = np.allclose(np.log(draws[[0, -1]] / low) / np.log(high / low), [0, 1], atol=0.01)
        got = f"Asked for {low:g} to {high:g}, it draws from {draws[0]:.3g} to {draws[-1]:.3g}"
        if is_even and not covers:
            yield (
                "the exponent has the wrong ends",
                f"{got}, evenly on a log scale. The exponent runs from `np.log10(low)` to "
                "`np.log10(high)`, unrounded, and is undone with the same base.",
            )
        if not is_even:
            yield (
                "the exponent is not uniform",
                f"{got}, and not evenly on a log scale, as happens with a normal draw, with "
                "clipping, or with a result that is stretched or shifted after the power. Draw u "
                "with `rng.uniform` between the logarithms, and return `10 ** u` as it is.",
            )


def edge(rule: Callable[..., Any]) -> Signs:
    """Walk along several ranges, and compare where the answer changes."""
    positions = np.arange(0.005, 1, 0.01)

    def along(low: float, high: float) -> Array:
        return np.array([rule(low * (high / low) ** p, low, high) for p in positions.tolist()])

    sides = along(1.0, 1e4)
    if not np.isin(sides, (-1, 0, 1)).all():
        yield "it returns other numbers than -1, 0 and 1", "Turn the position into one of those."
    if not all(same(along(low, 1e4 * low), sides) for low in (1e-5, 30.0)):
        yield (
            "the edges depend on where the range lies",
            "Multiplying all three numbers by 30 should change nothing. On a log scale the width "
            "is `log(high) - log(low)`, which is neither `log(high - low)` nor a ratio of "
            "logarithms, and `best` lies `log(best) - log(low)` along it. Keep to one base.",
        )
    if np.any(np.diff(sides) < 0):
        yield (
            "the answers come in the wrong order",
            "From `low` to `high` they should run -1, 0, 1. Is a comparison the wrong way round?",
        )
    for high in 1e4, 10.0:
        sides = along(1.0, high)
        lower, upper = np.mean(sides == -1), np.mean(sides == 1)
        if not same([lower, upper], 0.1):
            which = "the high" if same(lower, 0.1) else "the low" if same(upper, 0.1) else "each"
            yield (
                f"{which} edge has the wrong width",
                f"From 1 to {high:g}, the low edge takes {lower:.0%} of the log scale and the high "
                f"edge {upper:.0%}. Each should reach a tenth of the width inwards from its end, "
                "with all the logarithms in one base.",
            )


def report(publish: Callable[..., Any]) -> Signs:
    """Change one thing at a time, and see what the report follows."""
    val, test = np.array([0.7, 0.82, 0.9, 0.89, 0.6]), np.array([0.61, 0.72, 0.75, 0.86, 0.53])
    tested: list[int] = []

    def run(val: Array, test: Array) -> float:
        def test_score(i: int) -> float:
            tested.append(int(i))
            return test[i]

        return publish(val, test_score)

    score = run(val, test)
    if len(set(tested)) > 1:
        yield (
            "several trials are tested",
            f"`test_score` is called for trials {listed(sorted(set(tested)))}, so the test split "
            "can still have a say. Choose from `val_scores` alone, and test that one trial.",
        )
    if not tested:
        yield (
            "the test split is not used",
            "Choose on validation, and return that trial's test score.",
        )
    if tested[0] != 2:
        yield (
            "the wrong trial is tested",
            f"Of {listed(val)}, it tests trial {tested[0]}. The winner has the highest validation "
            "score, and trials are numbered from 0.",
        )
    if not same(score, test[2]):
        yield (
            "the test score is altered",
            "The right trial is tested. Its test score had no say in the choice, so it needs no "
            "rounding, discount or blending with the validation score.",
        )
    if not same(run(np.r_[np.nan, val], np.r_[0.1, test]), test[2]):
        yield (
            "an abandoned trial upsets the choice",
            "NaN is neither larger than, smaller than nor equal to anything, itself included. "
            "Leave such trials out with `np.isnan`, and keep the others' original numbers.",
        )
