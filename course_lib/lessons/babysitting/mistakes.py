"""Wrong answers to the lesson's exercises. One that behaves like these is told so by name."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from course_lib import nn
from course_lib.checks import Array
from course_lib.ui import Mistake

Formula = Callable[..., Any]


def costs(probs: Array, labels: Array) -> Array:
    return -np.log(probs[np.arange(len(labels)), labels])


def summed_or_averaged(terms: Formula) -> list[Formula]:
    return [
        lambda p, y: terms(p, y).mean(),
        lambda p, y: terms(p, y).sum(),
        lambda p, y: terms(p, y).sum() / len(y),
    ]


LOSS = [
    Mistake(
        "sum for mean",
        "A summed loss, and its gradient, grow with the batch: with 128 examples your first "
        "loss would be 295, not 2.3. Divide by the number of rows.",
        lambda p, y: costs(p, y).sum(),
    ),
    Mistake(
        "the sign is wrong",
        "The logarithm of a probability is negative, and a loss should be positive.",
        lambda p, y: -costs(p, y).mean(),
    ),
    Mistake(
        "a negative sum",
        "It gives the sum of the logarithms. The loss is minus their mean.",
        lambda p, y: -costs(p, y).sum(),
    ),
    Mistake(
        "wrong logarithm",
        "This is the loss in base 2 or base 10. Use the natural logarithm, `np.log`.",
        lambda p, y: costs(p, y).mean() / math.log(2),
        lambda p, y: costs(p, y).mean() / math.log(10),
    ),
    Mistake(
        "no logarithm",
        "It averages the probabilities themselves. Each costs minus its logarithm.",
        lambda p, y: -np.exp(-costs(p, y)).mean(),
        lambda p, y: np.exp(-costs(p, y)).mean(),
        lambda p, y: 1 - np.exp(-costs(p, y)).mean(),
    ),
    Mistake(
        "every row is scored on every label",
        "That happens with `probs[:, labels]`, which takes whole columns. To take one entry from "
        "each row, index with two arrays: the row numbers and the labels.",
        *summed_or_averaged(lambda p, y: -np.log(p[:, y])),
        lambda p, y: np.log(p[:, y]).mean(),
    ),
    Mistake(
        "the labels pick rows",
        "A label names a column, but `probs[labels]` takes rows. To take one entry from each row, "
        "index with two arrays: the row numbers, and then the labels.",
        *summed_or_averaged(lambda p, y: -np.log(p[y])),
        lambda p, y: -np.log(p[y, np.arange(len(y))]).mean(),
    ),
    Mistake(
        "the labels are not used",
        "Only one probability in each row counts: that of the row's own label.",
        *summed_or_averaged(lambda p, y: -np.log(p)),
        lambda p, y: -np.log(p.max(axis=1)).mean(),
        lambda p, y: -(p * np.log(p)).sum(axis=1).mean(),
    ),
    Mistake(
        "the labels are used as weights",
        "A label is the number of a column, not a row of zeros and ones. Use it as an index.",
        *summed_or_averaged(lambda p, y: -y * np.log(p)),
        *summed_or_averaged(lambda p, y: -y[:, None] * np.log(p)),
    ),
    Mistake(
        "each logarithm is weighted by its probability",
        "That is the form of an entropy. Here each row costs minus its logarithm, and no more.",
        lambda p, y: (np.exp(-costs(p, y)) * costs(p, y)).mean(),
    ),
    Mistake(
        "the labels are off by one",
        "Labels count from 0, as columns do.",
        lambda p, y: costs(p, y - 1).mean(),
    ),
    Mistake(
        "divided by the number of classes",
        "Each row has one term, so the sum is divided by the number of rows and nothing else.",
        lambda p, y: costs(p, y).mean() / p.shape[1],
        lambda p, y: costs(p, y).sum() / p.shape[1],
    ),
    Mistake(
        "the logarithm comes last",
        "Take the logarithm of each probability first, and then average.",
        lambda p, y: -np.log(np.exp(-costs(p, y)).mean()),
        lambda p, y: -np.log(np.exp(-costs(p, y)).sum()) / len(y),
    ),
    Mistake(
        "softmax applied twice",
        "`probs` already holds probabilities. Take their logarithm as they are.",
        lambda p, y: costs(nn.softmax(p), y).mean(),
    ),
    Mistake(
        "only one row counts",
        "That happens when a loop returns early, or overwrites its total where it should add.",
        lambda p, y: costs(p, y)[0],
        lambda p, y: costs(p, y)[0] / len(y),
        lambda p, y: costs(p, y)[-1] / len(y),
    ),
    Mistake(
        "no mean",
        "It returns one number for each example. The loss is minus the mean of the logarithms.",
        costs,
        lambda p, y: costs(p, y) / len(y),
        lambda p, y: -costs(p, y),
    ),
]


def in_order(order: Formula) -> Formula:
    """A shuffle that gives both arrays the order `order(rng, n)`."""

    def shuffle(X: Array, y: Array, rng: np.random.Generator) -> tuple[Array, Array]:
        rows = order(rng, len(y))
        return X[rows], y[rows]

    return shuffle


SHUFFLE = [
    Mistake(
        "rows lose their labels",
        "The rows come back in a new order, but not each with its own label.",
        lambda X, y, rng: (X[rng.permutation(len(y))], y),
    ),
    Mistake(
        "the rows are not shuffled with their labels",
        "The rows come back in the same order on every call, and the labels in another one.",
        lambda X, y, rng: (X, rng.permutation(y)),
    ),
    Mistake(
        "the same order every time",
        "Each row keeps its label, but the order has to be new on each call. Draw it from the "
        "`rng` that you are given.",
        lambda X, y, rng: (X, y),
    ),
    Mistake(
        "rows are repeated or left out",
        "Each row must come back exactly once. `rng.integers` and `rng.choice` can draw the same "
        "number twice.",
        in_order(lambda rng, n: rng.integers(n, size=n)),
        lambda X, y, rng: (rng.choice(X, len(y)), rng.choice(y, len(y))),
    ),
    Mistake(
        "the order is only partly random",
        "The order changes, but most orders never come up, as happens when the rows are rotated, "
        "reversed or only a few are swapped. Neighbours then share a batch in every epoch.",
        in_order(lambda rng, n: np.roll(np.arange(n), rng.integers(n))),
    ),
]


def stopping(too_high: Formula) -> list[Formula]:
    """A test of the losses, both without a test for NaN and with one."""
    return [too_high, lambda losses: not math.isfinite(losses[-1]) or too_high(losses)]


STOP = [
    Mistake(
        "NaN slips through",
        "A run whose loss is NaN goes on. `nan > 7` is False, and so is `nan == nan`. Test for "
        "it with `np.isnan`.",
        lambda losses: losses[-1] > 3 * losses[0],
    ),
    Mistake(
        "NaN slips through, and a tie stops the run",
        "Every comparison with NaN is False, so test for it with `np.isnan`. And a loss of "
        "exactly three times the first does not exceed the limit.",
        lambda losses: losses[-1] >= 3 * losses[0],
    ),
    Mistake(
        "a tie stops the run",
        "A loss of exactly three times the first does not exceed the limit.",
        lambda losses: not losses[-1] < 3 * losses[0],
    ),
    Mistake(
        "only an overflow stops it",
        "A finite loss above three times the first must stop the run too.",
        *stopping(lambda losses: losses[-1] == math.inf),
        lambda losses: math.isnan(losses[-1]),
    ),
    Mistake(
        "compared with a later loss",
        "Late in a healthy run, one hard batch can cost three times as much as an easy one. "
        "Compare with the first loss, `losses[0]`.",
        *stopping(lambda losses: losses[-1] > 3 * losses[-2:][0]),
        *stopping(lambda losses: losses[-1] > 3 * min(losses)),
        *stopping(lambda losses: losses[-1] > 3 * np.mean(losses)),
    ),
    Mistake(
        "it needs more than one loss",
        "At the first step the list holds one loss. The first is `losses[0]`, and the latest is "
        "`losses[-1]`: no others are needed.",
        *stopping(lambda losses: losses[-1] > 3 * losses[-2]),
    ),
    Mistake(
        "the limit is a fixed number",
        "A first loss of 2.3 needs ten classes and no L2 penalty. Work out the limit from "
        "`losses[0]`.",
        *stopping(lambda losses: losses[-1] > 6.9),
        *stopping(lambda losses: losses[-1] > 3),
    ),
    Mistake(
        "the limit is not three times the first loss",
        "It stops the run too soon, or too late. The limit is `3 * losses[0]`.",
        *stopping(lambda losses: losses[-1] > losses[0]),
        *stopping(lambda losses: losses[-1] > 2 * losses[0]),
        *stopping(lambda losses: losses[-1] > 4 * losses[0]),
        *stopping(lambda losses: losses[-1] > losses[0] + 3),
    ),
    Mistake(
        "the ends of the list are swapped",
        "It stops a run whose loss has fallen. The first loss is `losses[0]`, and the latest is "
        "`losses[-1]`.",
        *stopping(lambda losses: losses[0] > 3 * losses[-1]),
    ),
    Mistake(
        "the answer is reversed",
        "It stops the healthy runs. Return True when the run should stop.",
        *stopping(lambda losses: losses[-1] <= 3 * losses[0]),
        *stopping(lambda losses: losses[-1] < 3 * losses[0]),
        lambda losses: math.isnan(losses[-1]) or losses[-1] < 3 * losses[0],
    ),
    Mistake(
        "it never stops a run",
        "That happens when a `return` is missing, when a loop returns at its first loss, or when "
        "the tests are joined by `and` where any one of them should be enough.",
        lambda losses: False,
    ),
    Mistake(
        "it stops every run",
        "That happens with `x == np.inf or np.nan`, since `np.nan` on its own counts as True. Each "
        "side of `or` needs a whole test.",
        lambda losses: True,
    ),
]
