"""The lesson's exercises."""

import math
from collections.abc import Callable
from functools import partial
from numbers import Integral
from typing import Any, Literal

import numpy as np

from course_lib import Recipe, ui
from course_lib.checks import Array
from course_lib.lessons.hyperparameters import experiments, mistakes, recipes, signs
from course_lib.lessons.hyperparameters.experiments import Range, log_uniform
from course_lib.lessons.hyperparameters.mistakes import TestScore
from course_lib.ui import Move, Verdict
from course_lib.ui.exercises.behaviour import Inputs
from course_lib.ui.exercises.limits import POSITIVE


def watch_draws(sample: Callable[..., Any], low: float, high: float, n: int) -> dict[str, Any]:
    """Any way of drawing will do, so look at where the draws fall."""
    rng = np.random.default_rng(0)
    draws, again = (
        np.asarray(ui.returns("draws")(sample, low=low, high=high, n=n, rng=rng)["draws"])
        for _ in range(2)
    )
    if draws.shape != (n,):
        got = f"shape {draws.shape}" if draws.ndim else "one value"
        raise ui.BrokenPromise(f"Return all n draws, in shape ({n},). This gives {got}.")
    low, high = low * (1 - 1e-6), high * (1 + 1e-6)  # 10.0 ** -5 can round to just below 1e-5
    fifths = np.histogram(draws, np.geomspace(low, high, 6))[0] / n
    uneven = signs.unevenness(np.sort(draws), low, high)  # by chance, about 0.01
    return {
        "share of draws below low": np.mean(draws < low).round(1),
        "share of draws above high": np.mean(draws > high).round(1),
        "share in each fifth of the range, on a log scale": fifths.round(1),
        "every draw lies in the range": np.all((low <= draws) & (draws <= high)),
        "the draws take many different values": len(np.unique(draws)) > 100,
        "the draws are evenly spread on a log scale": uneven < 0.03,
        "the values change from call to call": not np.array_equal(np.sort(draws), np.sort(again)),
    }


sampler = ui.CodeExercise(
    reference=log_uniform,
    observer=watch_draws,
    cases=lambda rng: [
        {"low": 1e-5, "high": 1.0, "n": 10_000},
        {"low": 0.003, "high": 0.2, "n": 10_000},
        {"low": 2.0, "high": 50.0, "n": 12_000},
    ],
    mistakes=mistakes.SAMPLER,
    signs=signs.sampler,
    on_shapes="Return a flat array of n draws. `rng.uniform` gives that when its `size` is n.",
    hints=[
        "For 0.001 to 10, the exponent runs from -3 to 1. Which function gives those numbers?",
        "`rng.uniform(a, b, size=n)` draws n numbers between a and b.",
    ],
    lesson="A uniform exponent gives every decade the same share of the trials.",
)


def edge(best: float, low: float, high: float) -> int:
    position = np.log10(best / low) / np.log10(high / low)
    if position < 0.1:
        return -1
    return 1 if position > 0.9 else 0


def edge_cases(rng: np.random.Generator) -> list[Inputs]:
    """Winners on both sides of each edge's border, but never on it."""
    winners = {
        (1e-5, 1.0): (0.003, 0.95, 2e-5, 0.35, 0.28, 2.8e-5, 3.5e-5, 1e-5, 1.0),
        (0.02, 0.2): (0.0245, 0.026, 0.155, 0.165),
        (4.0, 4000.0): (7.0, 9.0, 1800.0, 2200.0),
        (0.4, 0.7): (0.5,),
    }
    return [
        {"best": best, "low": low, "high": high}
        for (low, high), bests in winners.items()
        for best in bests
    ]


edge_rule = ui.CodeExercise(
    reference=edge,
    observer=ui.returns("edge"),
    cases=edge_cases,
    mistakes=mistakes.EDGE,
    signs=signs.edge,
    on_shapes="Return one number: -1, 0 or 1.",
    hints=[
        "First find how far along the log scale `best` lies: 0 at `low`, and 1 at `high`.",
        "It is the distance from log(low) to log(best), as a share of that to log(high).",
    ],
    lesson="Judge an edge on the scale that you searched.",
)

TARGET = 0.72
MIN_WIDTH = 3


def faint_recipe(seed: int) -> Recipe:
    return recipes.short(experiments.faint(recipes.short().data)).reseeded(seed)


def median_trial(seed: int, **ranges: Any) -> float | Verdict:
    for name, ends in ranges.items():
        is_pair = isinstance(ends, tuple | list) or np.ndim(ends) == 1
        if is_pair and any(end is ... for end in ends):
            raise NotImplementedError
        if not (is_pair and len(ends) == 2 and all(POSITIVE.allows(end) for end in ends)):
            return Verdict("wrong", f"Give {name} as two numbers above 0: (lowest, highest).")
        if ends[1] < ends[0]:
            return Verdict("wrong", f"Give the lowest {name} first.", mistake="ends swapped")
        if ends[1] < 0.999 * MIN_WIDTH * ends[0]:
            rule = f"The highest {name} must be at least {MIN_WIDTH} times the lowest."
            return Verdict("wrong", rule, "", "too narrow", [Move("raise", f"highest {name}")])
    *_, results = experiments.random_search(faint_recipe(seed), **ranges)
    return experiments.typical_accuracy(results)


def probe_ranges(attempt: ui.Attempt) -> ui.Advice:
    """Blame the end at which one trial scores least, while its other setting does no harm."""
    lr, l2 = attempt["lr"], attempt["l2"]
    score = partial(experiments.trial_score, faint_recipe(attempt.seed))
    good_rate = math.sqrt(math.prod(narrow_down.reference["lr"]))
    slow, fast = score(lr=min(lr[0], good_rate)), score(lr=max(lr[1], good_rate))
    if (penalised := score(lr=good_rate, l2=l2[1])) < min(slow, fast):
        measured = f"Even at a good rate, an L2 strength of {l2[1]:g} scores {penalised:.1%}."
        return "L2 too strong", measured, *shift("lower", "l2", l2)
    if slow < fast:
        measured = f"Even with no penalty, a rate of {lr[0]:g} reaches only {slow:.1%} in time."
        return "rates too low", measured, *shift("raise", "lr", lr)
    outcome = f"scores {fast:.1%}" if fast else "is abandoned"
    measured = f"Even with no penalty, a trial at a rate of {lr[1]:g} overshoots and {outcome}."
    return "rates too high", measured, *shift("lower", "lr", lr)


def shift(verb: Literal["raise", "lower"], name: str, ends: Range) -> list[Move]:
    """Move the end that trails, and the other too unless the range has room to shrink."""
    order = ["lowest", "highest"] if verb == "raise" else ["highest", "lowest"]
    has_room = ends[1] > 4 * MIN_WIDTH * ends[0]
    return [Move(verb, f"{end} {name}") for end in order[: 1 if has_room else 2]]


narrow_down = ui.TuningExercise(
    reference={"lr": (0.3, 1.2), "l2": (1e-6, 1e-4)},
    variable="ranges",
    trial=median_trial,
    target=lambda median: median >= TARGET,
    reached=lambda median: f"The median trial scores {median:.1%}.",
    advice=probe_ranges,
    hints=[
        "Start from the widest ranges, and see where the middle panel peaks.",
        "Narrow the rate first. Only then does the right panel show how much L2 is too much.",
    ],
    lesson="Fainter inputs give smaller gradients, so the good rates are about ten times higher. "
    "Ranges belong to a problem: when it changes, start wide again.",
)


def report(val_scores: Array, test_score: TestScore) -> float:
    finished = [i for i, score in enumerate(val_scores) if not np.isnan(score)]
    winner = max(finished, key=lambda i: val_scores[i])
    return test_score(winner)


def planted_report(val_scores: Array, test_score: TestScore) -> float:
    finished = [i for i, score in enumerate(val_scores) if not np.isnan(score)]
    winner = max(finished, key=test_score)
    return test_score(winner)


def watch_report(function: Callable[..., Any], val_scores: Array, on_test: Array) -> dict[str, Any]:
    """Hand over the test scores one at a time, and note which are asked for."""
    tested: set[int] = set()

    def test_score(i: int) -> float:
        if not isinstance(i, Integral):
            raise ui.BrokenPromise(f"`test_score` takes one trial's number, but it got {i}.")
        tested.add(int(i))
        return on_test[i]

    seen = ui.returns("reported score")(function, val_scores=val_scores, test_score=test_score)
    return {**seen, "more than one trial is tested": len(tested) > 1}


def report_cases(rng: np.random.Generator) -> list[Inputs]:
    searches: list[Any] = [
        ([0.84, 0.81], [0.80, 0.82]),
        ([np.nan, 0.7, 0.85], [0.1, 0.69, 0.83]),
        ([np.nan, 0.6, 0.83, 0.82, 0.75], [0.1, 0.61, 0.79, 0.84, 0.72]),
        rng.uniform(0.8, 0.85, (2, 6)),
    ]
    return [{"val_scores": np.array(val), "on_test": np.array(test)} for val, test in searches]


report_bug = ui.CodeExercise(
    reference=report,
    planted=planted_report,
    observer=watch_report,
    cases=report_cases,
    mistakes=mistakes.REPORT,
    signs=signs.report,
    on_shapes="Return one number: the test score of one trial.",
    hints=[
        "Which split decides the winner here?",
        "Find the winner's number from `val_scores` alone. Then call `test_score` once.",
    ],
    lesson="The bug was that the test split chose the winner, so the reported score was again "
    "the luckiest of many. Validation chooses, and the test split only measures.",
)
