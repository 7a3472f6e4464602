"""The lesson's exercises."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from course_lib import ui
from course_lib.checks import Array
from course_lib.lessons.batch_size import mistakes, recipes, signs
from course_lib.lessons.batch_size.experiments import equal_epochs, final_loss, gradient_noise
from course_lib.lessons.batch_size.mistakes import BatchGradient
from course_lib.ui import Move

noise = ui.CodeExercise(
    reference=gradient_noise,
    observer=ui.returns("noise"),
    cases=lambda rng: [
        {"grads": np.array([[4.0, 5.0], [1.0, 1.0]]), "full": np.array([1.0, 1.0])},
        {"grads": rng.normal(size=(5, 3)), "full": rng.normal(size=3)},
    ],
    mistakes=mistakes.NOISE,
    signs=signs.noise,
    on_shapes="That happens with a sum or a mean along the wrong axis. `grads - full` has a row "
    "for each batch: sum its squares along axis 1, and average what is left.",
    hints=[
        "`grads - full` subtracts the full gradient from every row.",
        "Square, sum along axis 1, take the mean, then the root.",
    ],
    lesson="The noise is a length, so it can be compared with the length of the gradient itself.",
)


def accumulated(gradient: BatchGradient, X: Array, y: Array, chunk: int) -> Any:
    total, count = 0, 0
    for start in range(0, len(y), chunk):
        rows = slice(start, start + chunk)
        total = total + len(y[rows]) * gradient(X[rows], y[rows])
        count += len(y[rows])
    return total / count


def planted_accumulated(gradient: BatchGradient, X: Array, y: Array, chunk: int) -> Any:
    total, count = 0, 0
    for start in range(0, len(y), chunk):
        rows = slice(start, start + chunk)
        total = total + gradient(X[rows], y[rows])
        count += 1
    return total / count


def watch_accumulation(code: Callable[..., Any], X: Array, y: Array, chunk: int) -> dict[str, Any]:
    """Hand over a gradient function that has room for only `chunk` rows."""

    def gradient(X: Array, y: Array) -> Array:
        if not 0 < len(y) <= chunk:
            raise ui.BrokenPromise(f"`gradient` takes 1 to {chunk} rows, but it got {len(y)}.")
        return (X * y[:, None]).mean(axis=0)

    return dict(ui.returns("mean gradient")(partial(code, gradient), X=X, y=y, chunk=chunk))


accumulation_bug = ui.CodeExercise(
    reference=accumulated,
    planted=planted_accumulated,
    observer=watch_accumulation,
    cases=lambda rng: [
        {"X": np.array([[1.0], [3.0]]), "y": np.ones(2), "chunk": 2},
        {"X": np.array([[0.0], [0.0], [6.0]]), "y": np.ones(3), "chunk": 2},
        {"X": rng.normal(size=(8, 3)), "y": rng.normal(size=8), "chunk": 4},
        {"X": rng.normal(size=(11, 3)), "y": rng.normal(size=11), "chunk": 4},
    ],
    mistakes=mistakes.ACCUMULATION,
    signs=signs.accumulation,
    on_shapes="That happens when X and y are not cut with the same slice of rows, or when a sum or "
    "a mean runs over the parameters too. The total has the shape of one chunk's gradient.",
    hints=[
        "Take 3 examples in chunks of 2. What share of the result comes from each example?",
        "Turn each chunk's mean back into a sum, and divide once at the end.",
    ],
    lesson="A mean of means is the overall mean only when the groups are equally large. The bug "
    "gave too much weight to the examples in the short last chunk.",
)


def scaled_rate(batch_size: int, base_batch: int, base_lr: float, max_lr: float) -> float:
    return min(base_lr * batch_size / base_batch, max_lr)


scaling = ui.CodeExercise(
    reference=scaled_rate,
    observer=ui.returns("rate"),
    cases=lambda rng: [
        {"batch_size": size, "base_batch": base, "base_lr": lr, "max_lr": top}
        for size, base, lr, top in [
            (40, 10, 0.01, 0.5),
            (2000, 10, 0.01, 0.5),
            (16, 64, 0.1, 1.0),
            (int(rng.integers(130, 190)), 128, 0.02, 0.3),
            (512, 32, 0.05, 0.3),
        ]
    ],
    mistakes=mistakes.SCALING,
    signs=signs.scaling,
    on_shapes="Return one number: the learning rate.",
    hints=[
        "Below the ceiling, rate / batch_size stays equal to base_lr / base_batch.",
        "`min(a, b)` never exceeds b.",
    ],
    lesson="The number of updates says what rate you would like, and the curvature says what "
    "rate you can have.",
)

TARGET_LOSS = 0.57
LONGEST_MEMORY = 20  # half the run
# What it means if one of these nearby settings does best. Each is a pair of factors: for the
# rate, and for the momentum's memory, 1 / (1 - momentum).
NEARBY = {
    (2, 1): "steps too short",
    (0.5, 1): "steps too long",
    (1, 2): "too little momentum",
    (1, 0.5): "too much momentum",
    (0.5, 2): "too little momentum",
    (2, 0.5): "too much momentum",
}
BLEW_UP = "it blew up", "The updates overshot, and the loss ended above where it began."


def forty_advice(attempt: ui.Attempt) -> ui.Advice:
    def loss_at(rate_factor: float, memory_factor: float) -> float:
        momentum = max(0, 1 - (1 - attempt["momentum"]) / memory_factor)
        return final_loss(attempt.again(lr=rate_factor * attempt["lr"], momentum=momentum))

    if (memory := round(1 / (1 - attempt["momentum"]))) > LONGEST_MEMORY:
        why = f"This momentum remembers about {memory:,} updates, in a run of 40."
        return "too much momentum", why, Move("lower", "momentum")
    losses = {pair: loss_at(*pair) for pair in NEARBY if attempt["momentum"] > 0 or pair[1] >= 1}
    best = min(losses, key=losses.__getitem__)
    moves = [
        Move("raise" if factor > 1 else "lower", name)
        for name, factor in zip(("lr", "momentum"), best, strict=True)
        if factor != 1
    ]
    why = f"The best of {len(losses)} settings that we tried nearby ends at {losses[best]:.3f}."
    return NEARBY[best], why, *moves


forty_updates = ui.TuningExercise(
    reference={"lr": 0.5, "momentum": 0.75},
    trial=ui.trial_of(lambda: equal_epochs(recipes.small(), 1000)),
    target=lambda run: run.train_loss <= TARGET_LOSS,
    reached=lambda run: f"The training loss ends at {run.train_loss:.3f}.",
    advice=forty_advice,
    failure=lambda run: (*BLEW_UP, Move("lower", "lr")) if final_loss(run) == math.inf else None,
    hints=[
        "Raise the rate until the run blows up, then come back to about half of that.",
        "Momentum multiplies the distance covered by up to 1 / (1 - momentum), but needs about "
        "that many updates to build up. You have 40.",
    ],
    lesson="Tuning wins back most of the gap, but not all of it: the batch of 20 ends near 0.42. "
    "To close the rest, the large batch needs more updates.",
)
