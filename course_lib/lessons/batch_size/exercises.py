"""The lesson's exercises."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from course_lib import data, finish, ui
from course_lib.checks import Array
from course_lib.lessons.batch_size import experiments
from course_lib.lessons.batch_size.experiments import gradient_noise
from course_lib.ui import Mistake, Verdict

BatchGradient = Callable[[Array, Array], Array]

noise = ui.CodeExercise(
    reference=gradient_noise,
    observer=ui.returns("noise"),
    cases=lambda rng: [
        {"grads": np.array([[4.0, 5.0], [1.0, 1.0]]), "full": np.array([1.0, 1.0])},
        {"grads": rng.normal(size=(5, 3)), "full": rng.normal(size=3)},
    ],
    mistakes=[
        Mistake(
            "the square root is missing",
            "That is the variance, which falls as 1/N. Its root is a length, like the gradient's.",
            lambda g, full: gradient_noise(g, full) ** 2,
        ),
        Mistake(
            "averaged over the parameters too",
            "A squared distance is a sum over the parameters (axis 1). Only the batches are "
            "averaged.",
            lambda g, full: np.sqrt(np.mean((g - full) ** 2)),
        ),
        Mistake(
            "summed over the batches",
            "Your noise would grow with the number of batches measured. Average over the rows.",
            lambda g, full: np.linalg.norm(g - full),
            lambda g, full: np.sqrt(((g - full) ** 2).sum(axis=0).mean()),
        ),
        Mistake(
            "the root comes before the mean",
            "The mean distance is a fair measure too, but the 1/sqrt(N) law is exact only if you "
            "average the squared distances and take the root last.",
            lambda g, full: np.linalg.norm(g - full, axis=1).mean(),
        ),
        Mistake(
            "the errors cancel",
            "Averaging the gradients first makes one large batch of them. Square each row's "
            "distance before you average.",
            lambda g, full: np.linalg.norm(g.mean(axis=0) - full),
        ),
        Mistake(
            "not measured from the full gradient",
            "Subtract `full` from each row. It is the true mean, so there is no need to estimate "
            "one from the rows.",
            lambda g, full: gradient_noise(g, 0 * full),
            lambda g, full: np.sqrt(g.var(axis=0).sum()),
            lambda g, full: np.sqrt(g.var(axis=0, ddof=1).sum()),
        ),
    ],
    hints=[
        "`grads - full` subtracts the full gradient from every row.",
        "Square, sum along axis 1, take the mean, then the root.",
    ],
    lesson="The noise is a length, so it can be compared with the length of the gradient itself.",
)


def accumulated(gradient: BatchGradient, X: Array, y: Array, chunk: int) -> Array:
    total: Any = 0
    for start in range(0, len(y), chunk):
        rows = slice(start, start + chunk)
        total = total + len(y[rows]) * gradient(X[rows], y[rows])
    return total / len(y)


def chunk_gradients(gradient: BatchGradient, X: Array, y: Array, chunk: int) -> Array:
    return np.array([gradient(X[i : i + chunk], y[i : i + chunk]) for i in range(0, len(y), chunk)])


def watch_accumulation(code: Callable[..., Any], X: Array, y: Array, chunk: int) -> dict[str, Any]:
    """Hand over a gradient function that has room for only `chunk` rows."""

    def gradient(X: Array, y: Array) -> Array:
        if not 0 < len(y) <= chunk:
            raise ui.BrokenPromise(f"`gradient` takes 1 to {chunk} rows, but it got {len(y)}.")
        return (X * y[:, None]).mean(axis=0)

    return dict(ui.returns("mean gradient")(partial(code, gradient), X=X, y=y, chunk=chunk))


accumulation_bug = ui.CodeExercise(
    reference=accumulated,
    planted=lambda *case: chunk_gradients(*case).mean(axis=0),
    observer=watch_accumulation,
    cases=lambda rng: [
        {"X": np.array([[1.0], [3.0]]), "y": np.ones(2), "chunk": 2},
        {"X": np.array([[0.0], [0.0], [6.0]]), "y": np.ones(3), "chunk": 2},
        {"X": rng.normal(size=(8, 3)), "y": rng.normal(size=8), "chunk": 4},
        {"X": rng.normal(size=(11, 3)), "y": rng.normal(size=11), "chunk": 4},
    ],
    mistakes=[
        Mistake(
            "divided twice",
            "`gradient` has already divided by the rows of its chunk. Multiply each result by "
            "that number before you divide the total by `len(y)`.",
            lambda f, X, y, chunk: chunk_gradients(f, X, y, chunk).sum(axis=0) / len(y),
        ),
        Mistake(
            "divided by the number of chunks",
            "Your total is now a sum over examples, so divide it by the number of examples.",
            lambda f, X, y, chunk: accumulated(f, X, y, chunk) * len(y) / math.ceil(len(y) / chunk),
        ),
        Mistake(
            "every chunk counts as full",
            "The last chunk may have fewer than `chunk` rows. Weight it by the rows that it has.",
            lambda f, X, y, chunk: chunk_gradients(f, X, y, chunk).sum(axis=0) * chunk / len(y),
        ),
        Mistake(
            "the last rows are dropped",
            "The short chunk's examples belong to the batch too. Keep them, with less weight.",
            lambda f, X, y, chunk: chunk_gradients(f, X, y, chunk)[: len(y) // chunk].mean(axis=0),
        ),
        Mistake(
            "a sum for a mean",
            "A summed gradient grows with the batch, which raises the learning rate unseen. "
            "Each example should have a weight of 1 / len(y).",
            lambda f, X, y, chunk: accumulated(f, X, y, chunk) * len(y),
            lambda *case: chunk_gradients(*case).sum(axis=0),
        ),
    ],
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
    mistakes=[
        Mistake(
            "no ceiling",
            "The scaling is right. Now keep the result from passing `max_lr`.",
            lambda n, base, lr, top: lr * n / base,
        ),
        Mistake(
            "the ceiling is a floor",
            "A ceiling takes the smaller of two numbers: `min`, not `max`.",
            lambda n, base, lr, top: max(lr * n / base, top),
        ),
        Mistake(
            "the ratio is upside down",
            "A larger batch makes fewer updates, so each has to go further.",
            lambda n, base, lr, top: min(lr * base / n, top),
            lambda n, base, lr, top: lr * base / n,
        ),
        Mistake(
            "square-root scaling",
            "That rule is used with Adam. With SGD, k times the batch takes k times the rate.",
            lambda n, base, lr, top: min(lr * math.sqrt(n / base), top),
        ),
        Mistake(
            "whole-number division",
            "`//` rounds down, so a batch smaller than the base gets a rate of 0. Use `/`.",
            lambda n, base, lr, top: min(lr * (n // base), top),
            lambda n, base, lr, top: min(lr * n // base, top),
        ),
        Mistake(
            "the base batch is ignored",
            "At `batch_size == base_batch` the rate must come out as `base_lr`.",
            lambda n, base, lr, top: min(lr * n, top),
        ),
    ],
    hints=[
        "Below the ceiling, rate / batch_size stays equal to base_lr / base_batch.",
        "`min(a, b)` never exceeds b.",
    ],
    lesson="The number of updates says what rate you would like, and the curvature says what "
    "rate you can have.",
)

TARGET_LOSS = 0.57


def judge_forty(answer: dict[str, Any], seed: int) -> Verdict:
    run = finish(experiments.race_run(data.fashion_mnist(14), 1000, seed=seed, **answer))
    if experiments.blew_up(run):
        return Verdict("wrong", "Lower the learning rate or the momentum.", mistake="it blew up")
    reached = f"The training loss ends at {run.train_loss:.3f}."
    if run.train_loss <= TARGET_LOSS:
        return Verdict("passed", f"{reached} {forty_updates.lesson}")
    if answer["momentum"] > 0.85 and answer["lr"] / (1 - answer["momentum"]) > 1.5:
        advice = "So much momentum takes too long to build up and to settle in 40 updates."
        return Verdict("wrong", f"{reached} {advice}", mistake="too much momentum")
    if max(run.losses) > 1.1 * run.losses[0]:
        advice = "On the way the loss rose above its first value. Lower the rate a little."
        return Verdict("wrong", f"{reached} {advice}", mistake="overshooting")
    if answer["lr"] < 0.5:
        advice = "Forty steps of this length do not go far enough. Raise the rate."
        return Verdict("wrong", f"{reached} {advice}", mistake="steps too short")
    if answer["momentum"] < 0.6:
        advice = "The rate is nearing its ceiling. What else makes a run travel further?"
        return Verdict("wrong", f"{reached} {advice}", mistake="too little momentum")
    advice = "With this much momentum the steps are too long. Lower the rate a little."
    return Verdict("wrong", f"{reached} {advice}", mistake="overshooting")


forty_updates = ui.TargetExercise(
    reference={"lr": 0.5, "momentum": 0.75},
    judge=judge_forty,
    hints=[
        "Raise the rate until the run blows up, then come back to about half of that.",
        "Momentum multiplies the distance covered by up to 1 / (1 - momentum), but needs about "
        "that many updates to build up. You have 40.",
    ],
    lesson="Tuning wins back most of the gap, but not all of it: the batch of 20 ends near 0.42. "
    "To close the rest, the large batch needs more updates.",
)
