"""The lesson's exercises."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from course_lib import nn, ui
from course_lib.checks import Array
from course_lib.lessons.babysitting import mistakes, recipes, signs
from course_lib.ui import Move
from course_lib.ui.exercises.behaviour import Inputs


def cross_entropy(probs: Array, labels: Array) -> float:
    right_class = probs[np.arange(len(labels)), labels]
    return -np.log(right_class).mean()


def loss_cases(rng: np.random.Generator) -> list[Inputs]:
    return [
        {"probs": np.array([[0.8, 0.2]]), "labels": np.array([1])},
        {"probs": np.array([[0.8, 0.1, 0.1], [0.3, 0.2, 0.5]]), "labels": np.array([0, 2])},
        {"probs": rng.dirichlet(np.full(4, 3), size=6), "labels": rng.integers(4, size=6)},
    ]


loss = ui.CodeExercise(
    reference=cross_entropy,
    off_limits=[nn.softmax_cross_entropy],
    observer=ui.returns("loss"),
    cases=loss_cases,
    mistakes=mistakes.LOSS,
    signs=signs.of_loss,
    hints=[
        "First collect one number from each row: the probability that it gave to its own label.",
        "`probs[[0, 1], [2, 0]]` is `[probs[0, 2], probs[1, 0]]`.",
    ],
    lesson="Only the probability of the right class enters the loss.",
)


def shuffled(X: Array, y: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    order = rng.permutation(len(y))
    return X[order], y[order]


def planted_shuffle(X: Array, y: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    return rng.permutation(X), rng.permutation(y)


ROWS = np.arange(16.0).reshape(8, 2)
SHUFFLES = 150  # so many that a fair shuffle of 8 rows fails less than once in a million checks


def watch_shuffle(shuffle: Callable[..., Any], X: Array, y: Array) -> dict[str, Any]:
    """Any shuffle will do, so look at what must be true of all of them."""
    rng, place = np.random.default_rng(0), {tuple(row): i for i, row in enumerate(X)}
    orders, paired = [], True
    for _ in range(SHUFFLES):
        rows, labels = map(np.asarray, ui.returns("X", "y")(shuffle, X=X, y=y, rng=rng).values())
        if rows.shape[1:] == X.shape[1:] and len(rows) == len(labels) != len(y):
            raise ui.BrokenPromise(
                f"{len(rows)} rows come back, of {len(y)}. The order needs one number for each "
                "example, and there are `len(y)` of those."
            )
        if (rows.shape, labels.shape) != (X.shape, y.shape):
            raise ui.BrokenPromise(
                f"It must return X and then y, with shapes {X.shape} and {y.shape}, but the shapes "
                f"are {rows.shape} and {labels.shape}."
                + " Note that `rng.shuffle` returns None."
                * (rows.ndim in (0, 3))
            )
        order = [place.get(tuple(row), -1) for row in rows]
        if -1 in order:
            raise ui.BrokenPromise("Some rows are not rows of X. Each must move as a whole.")
        orders.append(tuple(order))
        paired &= np.array_equal(labels, y[order])
    # A fair shuffle seldom repeats an order, and in time puts each row in each place.
    is_fresh = len(set(orders)) > 0.9 * SHUFFLES
    goes_anywhere = all(len(set(rows)) == len(y) for rows in zip(*orders, strict=True))
    return {
        "each row appears once": all(len(set(order)) == len(y) for order in orders),
        "each row keeps its label": paired,
        "the order changes from call to call": len(set(orders)) > 1,
        "any order can come up": is_fresh and goes_anywhere,
    }


shuffle_bug = ui.CodeExercise(
    reference=shuffled,
    planted=planted_shuffle,
    observer=watch_shuffle,
    cases=lambda rng: [{"X": ROWS, "y": rng.permutation(8) % 5}],
    mistakes=mistakes.SHUFFLE,
    signs=lambda answer: signs.of_shuffles(watch_shuffle(answer, ROWS.copy(), np.arange(8) % 5)),
    hints=[
        "How many random orders does the function draw, and how many should it?",
        "`rng.permutation(n)` gives the numbers 0 to n - 1 in a random order. Use them as indices.",
    ],
    lesson="The bug was that two calls drew two different orders, so each picture got another "
    "picture's label. One order has to serve both arrays.",
)


def should_stop(losses: list[float]) -> bool:
    return not np.isfinite(losses[-1]) or losses[-1] > 3 * losses[0]


def watch_rule(rule: Callable[..., Any], losses: list[float]) -> dict[str, Any]:
    """The dashboard asks `if rule(losses)`, so None counts as False."""
    answer = rule(losses)
    if isinstance(answer, str) or np.ndim(answer) > 0:
        raise ui.BrokenPromise(f"It must return True or False, but it returns {answer!r}.")
    return {"stop": answer if answer is ... else bool(answer)}


def stop_cases(rng: np.random.Generator) -> list[Inputs]:
    first = round(rng.uniform(10, 50), 1)
    histories = [
        [2.3],
        [2.3, 7.5],
        [2.3, 6.0],
        [2.3, 500.0],
        [2.3, math.inf],
        [2.3, math.nan],
        [0.7, 2.5],
        [2.0, 6.0],
        [first, first + 1],
        [2.3, 5.0, 10.0],
        [2.3, 0.1, 0.5],
        [2.3, 1.2, 0.9, 0.7, 0.6, 7.2],
        [2.3, 1.5, 0.9, math.nan],
        [first, first / 2, first * 2.9],
        [first, first * 2, first * 3.1],
    ]
    return [{"losses": losses} for losses in histories]


stop_rule = ui.CodeExercise(
    reference=should_stop,
    observer=watch_rule,
    cases=stop_cases,
    mistakes=mistakes.STOP,
    signs=signs.of_stop_rule,
    hints=[
        "You need only `losses[0]` and `losses[-1]`.",
        "Try `float('nan') > 7` and `float('nan') < 7` in a cell.",
    ],
    lesson="A check for 'too large' misses NaN, because every comparison with NaN is False.",
)

TARGET_LOSS = 0.65
MEMORISED = 0.25  # a run with a training loss below this has fitted its pictures
SOUND_RATE = {"lr": 0.01, "momentum": 0.9}


def effective_rate(lr: float, momentum: float) -> float:
    return lr / (1 - momentum)


def is_slow(attempt: ui.Attempt) -> bool:
    return effective_rate(attempt["lr"], attempt["momentum"]) < effective_rate(**SOUND_RATE)


def early_stopping_remark(attempt: ui.Attempt) -> str | None:
    if attempt["l2"] < 0.005 and is_slow(attempt):
        return (
            "You did it by training so slowly that the run ends before it overfits, which is "
            "called early stopping. Can L2 do better still?"
        )
    return None


def gap_advice(attempt: ui.Attempt) -> ui.Advice:
    if attempt.result.train_loss < MEMORISED:
        return "overfitting", "It is memorising its 500 pictures.", Move("raise", "l2")
    # It has not fitted its pictures. Is that the penalty's doing, or the steps'?
    sound = attempt.again(**SOUND_RATE)
    if sound.status == "diverged" or (
        sound.train_loss >= MEMORISED and sound.val_loss > TARGET_LOSS
    ):
        why = "With this penalty it underfits even at a rate that suits the network."
        return "the penalty is too strong", why, Move("lower", "l2")
    if attempt["momentum"] > 0.99:
        why = "At this momentum the steps take hundreds of batches to change course."
        return "too much momentum", why, Move("lower", "momentum")
    why = (
        f"steps and the same penalty, they end at {sound.train_loss:.2f} and {sound.val_loss:.3f}."
    )
    if is_slow(attempt):
        return "not trained yet", f"With longer {why}", Move("raise", "lr")
    return "the steps are too long", f"With shorter {why}", Move("lower", "lr")


close_the_gap = ui.TuningExercise(
    reference={**SOUND_RATE, "l2": 0.03},
    trial=ui.trial_of(recipes.gap),
    target=lambda run: run.val_loss <= TARGET_LOSS,
    reached=ui.plots.final_losses,
    advice=gap_advice,
    remark=early_stopping_remark,
    hints=[
        "Change one thing at a time. Start with L2, in jumps of a factor of three.",
        "The best strength is the one just before the training accuracy begins to suffer badly.",
    ],
    lesson="The best penalty costs some training loss, and buys validation loss with it.",
)

mysteries = ui.ChoiceExercise(
    variable="diagnosis",
    reference={"A": "labels", "B": "rate too low", "C": "L2"},
    choices=("labels", "rate too low", "rate too high", "L2", "overfitting"),
    clues={
        "A": "Its first loss clears the penalty, and its update ratio clears the rate. Memorising "
        "20 examples is no sign of overfitting: any sound network does it. Look at its pictures "
        "and their labels.",
        "B": "It cannot even memorise 20 examples with L2 off, which neither wrong labels nor "
        "overfitting would prevent. Look at its update ratio. Did its loss ever jump, as it does "
        "when long steps kill the units?",
        "C": "Look at its first loss. That comes before any step, so neither the rate nor "
        "overfitting can affect it, and wrong labels would leave it near ln 10.",
    },
    lesson="A had shuffled labels: its numbers are fine, so only the pictures give it away. B had "
    "a rate of 1e-7: its updates are a hundred-millionth of its weights. C had an L2 strength of "
    "1: its first loss was in the hundreds.",
)
