"""The lesson's exercises."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from course_lib import data, finish, nn, ui
from course_lib.checks import Array
from course_lib.lessons.babysitting import experiments
from course_lib.ui import Mistake, Verdict
from course_lib.ui.behaviour import Case


def cross_entropy(probs: Array, labels: Array) -> float:
    right_class = probs[np.arange(len(labels)), labels]
    return -np.log(right_class).mean()


def loss_cases(rng: np.random.Generator) -> list[Case]:
    return [
        {"probs": np.array([[0.8, 0.2]]), "labels": np.array([1])},
        {"probs": np.array([[0.8, 0.1, 0.1], [0.3, 0.2, 0.5]]), "labels": np.array([0, 2])},
        {"probs": rng.dirichlet(np.full(4, 3), size=6), "labels": rng.integers(4, size=6)},
    ]


loss = ui.CodeExercise(
    reference=cross_entropy,
    observer=ui.returns("loss"),
    cases=loss_cases,
    mistakes=[
        Mistake(
            "sum for mean",
            "A summed loss, and its gradient, grow with the batch: with 128 examples your first "
            "loss would be 295, not 2.3. Divide by the number of rows.",
            lambda p, y: cross_entropy(p, y) * len(y),
        ),
        Mistake(
            "the minus sign is missing",
            "The logarithm of a probability is negative, and a loss should be positive.",
            lambda p, y: -cross_entropy(p, y),
        ),
        Mistake(
            "wrong logarithm",
            "Use the natural logarithm, `np.log`.",
            lambda p, y: cross_entropy(p, y) / math.log(2),
            lambda p, y: cross_entropy(p, y) / math.log(10),
        ),
        Mistake(
            "every row is scored on every label",
            "`probs[:, labels]` takes whole columns. To take one entry from each row, index with "
            "two arrays: the row numbers and the labels.",
            lambda p, y: -np.log(p[:, y]).mean(),
            lambda p, y: -np.log(p[:, y]).sum() / len(y),
        ),
        Mistake(
            "divided by the number of classes too",
            "Each row has one term, so the mean is over rows, not over all entries.",
            lambda p, y: cross_entropy(p, y) / p.shape[1],
        ),
        Mistake(
            "the mean comes before the logarithm",
            "Take the logarithm of each probability first, and then average.",
            lambda p, y: -np.log(p[np.arange(len(y)), y].mean()),
        ),
        Mistake(
            "softmax applied twice",
            "`probs` already holds probabilities. Take their logarithm as they are.",
            lambda p, y: cross_entropy(nn.softmax(p), y),
        ),
        Mistake(
            "no mean",
            "You return one loss for each example. Average them into one number.",
            lambda p, y: -np.log(p[np.arange(len(y)), y]),
        ),
    ],
    hints=[
        "First collect one number from each row: the probability that it gave to its own label.",
        "`probs[[0, 1], [2, 0]]` is `[probs[0, 2], probs[1, 0]]`.",
    ],
    lesson="Only the probability of the right class enters the loss.",
)


def shuffled(X: Array, y: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    order = rng.permutation(len(y))
    return X[order], y[order]


def watch_shuffle(shuffle: Callable[..., Any], X: Array, y: Array) -> dict[str, Any]:
    """Any shuffle will do, so look at what must be true of all of them."""
    rng, pairs = np.random.default_rng(0), dict(zip(X[:, 0], y, strict=True))
    results = [ui.returns("X", "y")(shuffle, X=X, y=y, rng=rng) for _ in range(20)]
    if any(np.shape(result["X"]) != X.shape for result in results):
        raise ui.BrokenPromise("X came back in another shape. Note that rng.shuffle returns None.")
    orders = [np.asarray(result["X"])[:, 0] for result in results]
    return {
        "each row appears once": all(sorted(order) == sorted(pairs) for order in orders),
        "each row keeps its label": all(
            [pairs.get(first) for first in order] == list(result["y"])
            for order, result in zip(orders, results, strict=True)
        ),
        "the order changes from call to call": len({tuple(order) for order in orders}) > 1,
    }


def with_replacement(X: Array, y: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    rows = rng.integers(len(y), size=len(y))
    return X[rows], y[rows]


shuffle_bug = ui.CodeExercise(
    reference=shuffled,
    planted=lambda X, y, rng: (rng.permutation(X), rng.permutation(y)),
    observer=watch_shuffle,
    cases=lambda rng: [
        {"X": np.array([[10.0], [20.0], [30.0]]), "y": np.array([1, 2, 3])},
        {"X": rng.normal(size=(8, 2)), "y": rng.integers(3, size=8)},
    ],
    mistakes=[
        Mistake(
            "the same order every time",
            "The labels are right now, but the order has to be new on each call. Draw it from "
            "the `rng` that you are given.",
            lambda X, y, rng: (X, y),
        ),
        Mistake(
            "rows are drawn with replacement",
            "Some rows come twice and others never. Use `rng.permutation`.",
            with_replacement,
        ),
    ],
    hints=[
        "How many random orders does the function draw, and how many should it?",
        "`rng.permutation(n)` gives the numbers 0 to n - 1 in a random order. Use them as indices.",
    ],
    lesson="The bug was that two calls drew two different orders, so each picture got another "
    "picture's label. One order has to serve both arrays.",
)


def should_stop(losses: list[float]) -> bool:
    return not losses[-1] <= 3 * losses[0]  # every comparison with NaN is False


def stop_cases(rng: np.random.Generator) -> list[Case]:
    first = round(rng.uniform(10, 50), 1)
    histories = [
        [2.3],
        [2.3, 7.5],
        [2.3, 6.0],
        [2.3, math.inf],
        [2.3, math.nan],
        [0.7, 2.5],
        [2.3, 5.0, 10.0],
        [2.3, 0.1, 0.5],
        [first, first / 2, first * 2.9],
        [first, first * 2, first * 3.1],
    ]
    return [{"losses": losses} for losses in histories]


stop_rule = ui.CodeExercise(
    reference=should_stop,
    observer=ui.returns("stop"),
    cases=stop_cases,
    mistakes=[
        Mistake(
            "NaN slips through",
            "`nan > 7` is False, like every comparison with NaN, so your rule lets the worst runs "
            "go on. Test for it with `np.isnan`.",
            lambda losses: losses[-1] > 3 * losses[0],
        ),
        Mistake(
            "compared with a recent loss",
            "Late in a healthy run, one hard batch can cost three times as much as an easy one. "
            "Compare with the first loss, `losses[0]`.",
            lambda losses: losses[-1] > 3 * losses[-2:][0],
            lambda losses: not losses[-1] <= 3 * losses[-2:][0],
            lambda losses: losses[-1] > 3 * min(losses),
            lambda losses: not losses[-1] <= 3 * min(losses),
        ),
        Mistake(
            "the first loss is taken to be 2.3",
            "That holds only for ten classes and no L2 penalty. Read it from `losses[0]`.",
            lambda losses: losses[-1] > 6.9,
            lambda losses: not losses[-1] <= 6.9,
        ),
        Mistake(
            "the answer is reversed",
            "Return True when the run should stop.",
            lambda losses: not should_stop(losses),
        ),
    ],
    hints=[
        "You need only `losses[0]` and `losses[-1]`.",
        "Try `float('nan') > 7` and `float('nan') < 7` in a cell.",
    ],
    lesson="A check for 'too large' misses NaN, because every comparison with NaN is False.",
)

TARGET_LOSS = 0.65


def judge_gap(answer: dict[str, float], seed: int) -> Verdict:
    run = finish(experiments.gap_run(data.fashion_mnist(), images=500, seed=seed, **answer))
    if run.status == "diverged":
        return Verdict("wrong", "Lower the learning rate or the momentum.", mistake="it diverged")
    reached = ui.plots.final_losses(run)
    if run.val_loss <= TARGET_LOSS and answer["l2"] < 0.005:
        why = "You did it by training so slowly that the run ends before it overfits, which is "
        return Verdict("passed", f"{reached} {why}called early stopping. Can L2 do better still?")
    if run.val_loss <= TARGET_LOSS:
        return Verdict("passed", f"{reached} {close_the_gap.lesson}")
    if run.train_loss < 0.3:
        advice = "The network is memorising its 500 pictures. Strengthen the L2 penalty."
        return Verdict("wrong", f"{reached} {advice}", mistake="overfitting")
    ratio = np.nanmedian(run.history.update_ratio["linear1.W"])
    if answer["lr"] / (1 - answer["momentum"]) < 0.02:
        advice = f"Updates are only {ratio:.0e} of the weights. Raise the learning rate."
        return Verdict("wrong", f"{reached} {advice}", mistake="not trained yet")
    advice = "It cannot even fit the training pictures. Weaken the L2 penalty, or lower the rate."
    return Verdict("wrong", f"{reached} {advice}", mistake="underfitting")


close_the_gap = ui.TargetExercise(
    reference={"lr": 0.01, "momentum": 0.9, "l2": 0.03},
    judge=judge_gap,
    hints=[
        "Change one thing at a time. Start with L2, in jumps of a factor of three.",
        "The best strength is the one just before the training accuracy begins to suffer badly.",
    ],
    lesson="The best penalty costs some training loss, and buys validation loss with it.",
)

mysteries = ui.ChoiceExercise(
    reference={"A": "labels", "B": "rate too low", "C": "L2"},
    choices=("labels", "rate too low", "rate too high", "L2", "overfitting"),
    clues={
        "A": "If its three numbers are all fine, look at its pictures and their labels.",
        "B": "Look at its update ratio.",
        "C": "Look at its first loss. That comes before any step, so the rate cannot affect it.",
    },
    lesson="A had shuffled labels: its machinery works, so only the pictures give it away. B had "
    "a rate of 1e-7: its updates are a hundred-millionth of its weights. C had an L2 strength of "
    "1: its first loss was in the hundreds.",
)
