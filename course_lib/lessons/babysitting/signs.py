"""What an answer's results show about the slip in it."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from course_lib.checks import Array
from course_lib.lessons.babysitting.mistakes import Formula, costs
from course_lib.ui.exercises.probing import Signs, same

PROBS = np.array([[0.2, 0.7, 0.1], [0.5, 0.1, 0.4], [0.3, 0.1, 0.6], [0.25, 0.35, 0.4]])
OTHERS_CHANGED = np.array([[0.1, 0.7, 0.2], [0.05, 0.55, 0.4], [0.3, 0.5, 0.2], [0.5, 0.1, 0.4]])
LABELS = np.array([1, 2, 0, 2])


def of_loss(cross_entropy: Formula) -> Signs:
    def loss(probs: Array = PROBS, labels: Array = LABELS) -> Any:
        return np.asarray(cross_entropy(probs.copy(), labels.copy()), float)

    if loss().ndim:
        yield (
            "more than one number",
            "It returns an array. Take one probability from each row, that of its label, and "
            "average minus their logarithms into one number.",
        )
    if same(loss(), loss(labels=(LABELS + 1) % 3)):
        yield "the labels are not used", "In each row, only its own label's probability counts."
    if not same(loss(), loss(OTHERS_CHANGED)):
        yield (
            "the other classes count too",
            "The loss changes when only the wrong classes' probabilities do. Take just one entry "
            "from each row i, `probs[i, labels[i]]`, as it is.",
        )
    if not same(loss(), loss(PROBS[::-1], LABELS[::-1])):
        yield (
            "the rows do not count equally",
            "The loss changes with the order of the rows, as happens when a loop skips a row, "
            "returns early, or overwrites or divides its total on the way.",
        )
    doubled = loss(np.tile(PROBS, (2, 1)), np.tile(LABELS, 2))
    if same(doubled, 2 * loss()):
        yield "sum for mean", "The loss grows with the batch. Divide by the number of rows."
    if not same(doubled, loss()):
        yield (
            "not a mean over the rows",
            "Giving every row twice changes the loss. Take each row's logarithm, add those up, "
            "and divide once by the number of rows.",
        )
    if loss() < 0:
        yield "the sign is wrong", "A probability's logarithm is negative. A loss is minus that."
    single = np.array([loss(PROBS[[i]], LABELS[[i]]) for i in range(len(LABELS))])
    if not same(single, costs(PROBS, LABELS)):
        yield (
            "a row's cost is not -ln p",
            f"One row that gives its label 0.7 should cost {-math.log(0.7):.4f}, and costs "
            f"{single[0]:.4f}. Take minus `np.log` of that probability, and nothing more.",
        )
    if not same(loss(), single.mean()):
        yield "not the mean of the rows' costs", "Take each logarithm first, then the plain mean."


def of_shuffles(seen: Mapping[str, Any]) -> Signs:
    if not seen["each row appears once"]:
        yield (
            "rows are repeated or left out",
            "The order must hold each row's number exactly once, as `rng.permutation(len(y))` "
            "does. Labels repeat, so they cannot serve, and nor can numbers drawn one by one.",
        )
    if not seen["each row keeps its label"]:
        yield "rows lose their labels", "`X` and `y` do not come back in one and the same order."


def of_stop_rule(rule: Formula) -> Signs:
    def stops(*losses: float) -> bool:
        return bool(rule(list(losses)))

    if not stops(2.0) and stops(2.0, 1.9, 1.8) and not stops(2.0, 2.5, 7.0):
        yield (
            "the comparison is reversed",
            "It stops a run whose loss falls, and not one whose loss has tripled.",
        )
    if stops(2.0, 1.9, 1.8) and not stops(2.0, 1.9, math.nan):
        yield (
            "the test for overflow is reversed",
            "It stops a healthy run, and lets NaN go on. `np.isfinite` is True for a healthy "
            "loss, and `np.isnan` is False.",
        )
    if stops(2.0) or stops(2.0, 1.9, 1.8):
        yield (
            "it stops a healthy run",
            "One of its tests is True for an ordinary loss. Try each on `[2.0]` and on "
            "`[2.0, 1.9, 1.8]`. Only the latest loss is compared, with `3 * losses[0]`.",
        )
    if stops(2.0, 0.1, 0.1, 0.1, 0.1, 0.1, 5.9) and not stops(2.0, 5.9):
        yield (
            "compared with a later loss",
            "The limit changes as the run goes on. It should stay at `3 * losses[0]`.",
        )
    if stops(2.0, 5.9) and stops(20.0, 59.0):
        yield "the limit is too low", "A loss of 5.9 after a first loss of 2 should go on."
    if stops(2.0, 6.1) != stops(20.0, 61.0) or stops(2.0, 5.9) != stops(20.0, 59.0):
        yield (
            "the limit is not a multiple of the first loss",
            "Ten times the losses should give the same answer. The limit is `3 * losses[0]`.",
        )
    if not stops(2.0, 6.1) and stops(2.0, *[6.1] * 200):
        yield (
            "it reacts late",
            "One loss above the limit is enough, even at the second step. Look at the latest "
            "loss, `losses[-1]`, with no waiting and no averaging.",
        )
    if stops(2.0, 6.1) and not stops(2.0, 1.0, 1.0, 1.0, 6.1):
        yield "it misses a late jump", "Compare the latest loss, `losses[-1]`, with the first."
    if not stops(2.0, 6.1):
        yield "a tripled loss goes on", "6.1 after a first loss of 2 should stop the run."
    if not stops(2.0, 1.0, math.nan):
        yield "NaN slips through", "Every `>` or `==` with NaN is False. Use `np.isnan` on it."
    if not stops(2.0, 1.0, math.inf):
        yield "infinity slips through", "`np.isfinite` is False for both infinity and NaN."
    if stops(2.0, 6.0):
        yield "a tie stops the run", "Exactly three times the first loss does not exceed it."
