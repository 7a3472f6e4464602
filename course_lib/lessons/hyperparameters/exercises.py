"""The lesson's exercises."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from course_lib import data, ui
from course_lib.checks import Array
from course_lib.lessons.hyperparameters import experiments
from course_lib.search import Results
from course_lib.ui import Mistake, Verdict
from course_lib.ui.behaviour import Case
from course_lib.ui.limits import POSITIVE


def log_uniform(low: float, high: float, n: int, rng: np.random.Generator) -> Array:
    return 10 ** rng.uniform(np.log10(low), np.log10(high), size=n)


def watch_draws(sample: Callable[..., Any], low: float, high: float, n: int) -> dict[str, Any]:
    """Any way of drawing will do, so look at where the draws fall."""
    rng = np.random.default_rng(0)
    draws, again = (
        np.asarray(ui.returns("draws")(sample, low=low, high=high, n=n, rng=rng)["draws"])
        for _ in range(2)
    )
    if draws.shape != (n,):
        raise ui.BrokenPromise(f"Return an array of shape ({n},), not {draws.shape}: use size=n.")
    low, high = low * (1 - 1e-9), high * (1 + 1e-9)  # 10.0 ** -5 can round to just below 1e-5
    fifths = np.histogram(draws, np.geomspace(low, high, 6))[0] / n
    return {
        "share of draws below low": np.mean(draws < low).round(1),
        "share of draws above high": np.mean(draws > high).round(1),
        "share in each fifth of the range, on a log scale": fifths.round(1),
        "the draws take many different values": len(np.unique(draws)) > 100,
        "the values change from call to call": not np.array_equal(np.sort(draws), np.sort(again)),
    }


sampler = ui.CodeExercise(
    reference=log_uniform,
    observer=watch_draws,
    cases=lambda rng: [
        {"low": 1e-5, "high": 1.0, "n": 10_000},
        {"low": 0.003, "high": 0.2, "n": 10_000},
    ],
    mistakes=[
        Mistake(
            "the values are uniform",
            "Nine draws in ten land in the top decade. Draw the exponent uniformly instead.",
            lambda low, high, n, rng: rng.uniform(low, high, n),
        ),
        Mistake(
            "the ends are used as exponents",
            "`low` and `high` are values, such as 0.001. The exponent runs between their "
            "logarithms.",
            lambda low, high, n, rng: 10 ** rng.uniform(low, high, n),
            lambda low, high, n, rng: np.exp(rng.uniform(low, high, n)),
        ),
        Mistake(
            "the exponents are returned",
            "You have drawn the exponents. Now turn them back into values.",
            lambda low, high, n, rng: np.log10(log_uniform(low, high, n, rng)),
        ),
        Mistake(
            "two bases are mixed",
            "`np.log` is undone by `np.exp`, and `np.log10` by `10 **`. Either pair works.",
            lambda low, high, n, rng: 10 ** np.log(log_uniform(low, high, n, rng)),
            lambda low, high, n, rng: np.exp(np.log10(log_uniform(low, high, n, rng))),
        ),
        Mistake(
            "the exponents are whole numbers",
            "That gives only powers of ten. Use `rng.uniform`, so that the exponent can be -2.37.",
            lambda low, high, n, rng: 10.0 ** rng.integers(np.log10(low), np.log10(high), n),
            lambda low, high, n, rng: 10 ** np.floor(np.log10(log_uniform(low, high, n, rng))),
        ),
        Mistake(
            "the values are evenly spaced",
            "The scale is right, but this is a grid. Draw the exponents from `rng`.",
            lambda low, high, n, rng: np.geomspace(low, high, n),
        ),
    ],
    hints=[
        "For 0.001 to 10, the exponent runs from -3 to 1. Which function gives those numbers?",
        "`rng.uniform(a, b, size=n)` draws n numbers between a and b.",
    ],
    lesson="A uniform exponent gives every decade the same share of the trials.",
)


def edge(best: float, low: float, high: float) -> int:
    position = math.log(best / low) / math.log(high / low)
    return -1 if position < 0.1 else 1 if position > 0.9 else 0


def side(position: float) -> int:
    return (position > 0.9) - (position < 0.1)


def edge_cases(rng: np.random.Generator) -> list[Case]:
    searches = [(best, 1e-5, 1.0) for best in (0.003, 0.95, 2e-5, 0.5, 0.2, 5e-5, 1e-5, 1.0)]
    searches += [(best, 0.02, 0.2) for best in (0.022, 0.03, 0.12, 0.17)]
    return [dict(zip(("best", "low", "high"), search, strict=True)) for search in searches]


edge_rule = ui.CodeExercise(
    reference=edge,
    observer=ui.returns("edge"),
    cases=edge_cases,
    mistakes=[
        Mistake(
            "measured on a linear scale",
            "On a linear scale 0.003 is at the very bottom of 1e-5 to 1. On the scale that was "
            "searched it is in the middle. Take logarithms of all three numbers first.",
            lambda best, low, high: side((best - low) / (high - low)),
            lambda best, low, high: side(best / high),
        ),
        Mistake(
            "only the very ends count",
            "A random draw almost never lands exactly on an end. Use the outer tenth.",
            lambda best, low, high: (best >= high) - (best <= low),
        ),
        Mistake(
            "the edge ignores the range's width",
            "The edge is a tenth of the range's width on a log scale: half a decade, if the "
            "range has five.",
            lambda best, low, high: (best > 0.9 * high) - (best < 1.1 * low),
            lambda best, low, high: (best > high / 10) - (best < low * 10),
            lambda best, low, high: (best > high / 10**0.1) - (best < low * 10**0.1),
        ),
        Mistake(
            "the sides are swapped or merged",
            "Return -1 at the low edge and 1 at the high edge.",
            lambda best, low, high: -edge(best, low, high),
            lambda best, low, high: abs(edge(best, low, high)),
        ),
    ],
    hints=[
        "First find how far along the log scale `best` lies: 0 at `low`, and 1 at `high`.",
        "It is the distance from log(low) to log(best), as a share of that to log(high).",
    ],
    lesson="Judge an edge on the scale that you searched.",
)

TARGET = 0.72
MIN_WIDTH = 3
GOOD_FAINT_RATE = 0.6  # the middle of the plateau


def judge_ranges(answer: dict[str, Any], seed: int) -> Verdict:
    for name, ends in answer.items():
        is_pair = isinstance(ends, tuple | list) and len(ends) == 2
        if not (is_pair and all(POSITIVE.allows(end) for end in ends)):
            return Verdict("wrong", f"Give {name} as two numbers above 0: (lowest, highest).")
        if ends[1] < ends[0]:
            return Verdict("wrong", f"Give the lowest {name} first.", mistake="ends swapped")
        if ends[1] < 0.999 * MIN_WIDTH * ends[0]:
            advice = f"The highest {name} must be at least {MIN_WIDTH} times the lowest."
            return Verdict("wrong", advice, mistake="too narrow")
    faint = experiments.faint(data.fashion_mnist(14).subset(val=experiments.LAB_VAL))

    def search(l2: experiments.Range) -> Results:
        steps = experiments.TRIAL_STEPS
        *_, results = experiments.budget_search(faint, answer["lr"], l2, steps, seed=seed)
        return results

    median = experiments.typical_accuracy(search(answer["l2"]))
    reached = f"The median trial scores {median:.1%}."
    if median >= TARGET:
        return Verdict("passed", f"{reached} {narrow_down.lesson}")
    unpenalised = search((1e-9, 1e-8))  # the same rates, to tell the two causes apart
    if experiments.typical_accuracy(unpenalised) >= TARGET:
        advice = "These rates would do with a weaker penalty. Move the L2 range down."
        return Verdict("wrong", f"{reached} {advice}", mistake="L2 too strong")
    poor = [each for each in unpenalised.trials if (each.val_accuracy or 0) < TARGET]
    if np.median([each.settings["lr"] for each in poor]) < GOOD_FAINT_RATE:
        advice = "Most of the poor trials learn too slowly. Move the rates up."
        return Verdict("wrong", f"{reached} {advice}", mistake="rates too low")
    advice = "Most of the poor trials overshoot. Move the rates down."
    return Verdict("wrong", f"{reached} {advice}", mistake="rates too high")


narrow_down = ui.TargetExercise(
    reference={"lr": (0.3, 1.2), "l2": (1e-6, 1e-4)},
    judge=judge_ranges,
    hints=[
        "Start from the widest ranges, and see where the middle panel peaks.",
        "Narrow the rate first. Only then does the right panel show how much L2 is too much.",
    ],
    lesson="Fainter inputs give smaller gradients, so the good rates are about ten times higher. "
    "Ranges belong to a problem: when it changes, start wide again.",
)


def report(val_scores: Array, test_score: Callable[[int], float]) -> float:
    winner = int(np.nanargmax(val_scores))
    return test_score(winner)


def watch_report(function: Callable[..., Any], val_scores: Array, on_test: Array) -> dict[str, Any]:
    """Hand over the test scores one at a time, and note which are asked for."""
    tested = set()

    def test_score(trial: int) -> float:
        tested.add(int(trial))
        return on_test[trial]

    seen = ui.returns("reported score")(function, val_scores=val_scores, test_score=test_score)
    return {**seen, "more than one trial is tested": len(tested) > 1}


def best_on_test(val_scores: Array, test_score: Callable[[int], float]) -> float:
    return max(test_score(int(i)) for i in np.flatnonzero(~np.isnan(val_scores)))


def peek_then_report(val_scores: Array, test_score: Callable[[int], float]) -> float:
    best_on_test(val_scores, test_score)
    return report(val_scores, test_score)


def report_cases(rng: np.random.Generator) -> list[Case]:
    return [
        {"val_scores": np.array([0.84, 0.81]), "on_test": np.array([0.80, 0.82])},
        {"val_scores": np.array([np.nan, 0.7, 0.85]), "on_test": np.array([0.1, 0.69, 0.83])},
        {"val_scores": rng.uniform(0.8, 0.85, 6), "on_test": rng.uniform(0.8, 0.85, 6)},
    ]


report_bug = ui.CodeExercise(
    reference=report,
    planted=best_on_test,
    observer=watch_report,
    cases=report_cases,
    mistakes=[
        Mistake(
            "an abandoned trial wins",
            "The right split chooses now, but `np.argmax` takes NaN for the largest value. Leave "
            "those trials out, or use `np.nanargmax`.",
            lambda val, test: test(np.argmax(val)),
        ),
        Mistake(
            "the validation score is reported",
            "That score chose the winner, so it includes the winner's luck. Report its test score.",
            lambda val, test: np.nanmax(val),
        ),
        Mistake(
            "the losers are tested too",
            "The number is right, but test scores that you have seen will steer your next "
            "search. Call `test_score` for the winner alone.",
            peek_then_report,
        ),
        Mistake(
            "the position is from a shorter list",
            "Leaving out the abandoned trials renumbers the rest. `test_score` needs the "
            "winner's original number.",
            lambda val, test: test(np.argmax(val[~np.isnan(val)])),
        ),
    ],
    hints=[
        "Which split decides the winner here?",
        "Find the winner's number from `val_scores` alone. Then call `test_score` once.",
    ],
    lesson="The bug was that the test split chose the winner, so the reported score was again "
    "the luckiest of many. Validation chooses, and the test split only measures.",
)
