"""The lesson's exercises."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from course_lib import training, ui
from course_lib.checks import Array
from course_lib.lessons.ensembles import experiments, mistakes, signs
from course_lib.lessons.ensembles.signs import in_place
from course_lib.ui import Move
from course_lib.ui.exercises.behaviour import numbers


def two_losses(probs: Array, labels: Array) -> tuple[float, float]:
    right = probs[:, np.arange(len(labels)), labels]  # shape (M, N)
    return -np.log(right).mean(), -np.log(right.mean(axis=0)).mean()


losses = ui.CodeExercise(
    reference=two_losses,
    observer=ui.returns("members' loss", "ensemble's loss"),
    cases=lambda rng: [
        {"probs": np.array([[[0.9, 0.1]], [[0.3, 0.7]]]), "labels": np.array([1])},
        {"probs": rng.dirichlet(np.full(4, 2), size=(3, 5)), "labels": rng.integers(4, size=5)},
    ],
    mistakes=mistakes.TWO_LOSSES,
    signs=signs.two_losses,
    on_shapes="That happens when an index or a mean takes the wrong axis. The members are axis 0, "
    "the examples axis 1 and the classes axis 2, and each result is one number.",
    hints=[
        "Both losses need only the probability that each member gave to each right class.",
        "`probs[:, np.arange(len(labels)), labels]` collects those in an array of shape (M, N).",
    ],
    lesson="The two differ only in whether the mean over members comes before the logarithm.",
)

Snapshots = Iterable[tuple[int, Array]]


def checkpoint_mean(snapshots: Snapshots, every: int) -> Array:
    saved = []
    for step, params in snapshots:
        if step % every == 0:
            saved.append(params.copy())
    return np.mean(saved, axis=0)


def planted_checkpoint_mean(snapshots: Snapshots, every: int) -> Array:
    saved = []
    for step, params in snapshots:
        if step % every == 0:
            saved.append(params[:])
    return np.mean(saved, axis=0)


def watch_checkpoints(
    mean: Callable[..., Any], params_by_step: Array, every: int
) -> Mapping[str, Any]:
    return ui.returns("mean")(lambda: mean(in_place(params_by_step), every))


checkpoint_bug = ui.CodeExercise(
    reference=checkpoint_mean,
    planted=planted_checkpoint_mean,
    observer=watch_checkpoints,
    cases=lambda rng: [
        {"params_by_step": np.array([[1.0], [3.0]]), "every": 1},
        {"params_by_step": rng.normal(size=(7, 3)), "every": 2},
        {"params_by_step": rng.normal(size=(12, 2)), "every": 3},
    ],
    mistakes=mistakes.CHECKPOINT_MEAN,
    signs=signs.checkpoints,
    on_shapes="That happens when nothing is saved, when the arrays are joined end to end, or when "
    "the mean takes the wrong axis. Save one array for each checkpoint, and average along axis 0.",
    hints=[
        "Print `saved` just before the `return`. How many different rows does it hold?",
        "An optimizer changes `params` in place. `[:]` copies a list, but a slice of an array "
        "shares its memory. `params.copy()` does not.",
    ],
    lesson="The bug was that `params[:]` is a view of the array that training goes on changing. "
    "As with early stopping in lesson 13, a checkpoint has to be a real copy.",
)


class Average:
    def __init__(self, decay: float) -> None:
        self.decay, self.t = decay, 0
        self.total: Any = 0.0

    def add(self, params: Array) -> None:
        self.total = self.decay * self.total + (1 - self.decay) * params
        self.t += 1

    @property
    def params(self) -> Array:
        return self.total / (1 - self.decay**self.t)


def watch_average(
    make: Callable[[float], Any], params_by_step: Array, decay: float
) -> dict[str, Any]:
    average, seen = make(decay), {}
    for step, params in in_place(params_by_step):
        average.add(params)
        if step % 4 == 3:  # an average must not depend on being read after every step
            continue
        if callable(reading := average.params):
            raise ui.BrokenPromise("`params` is read with no brackets, so it needs `@property`.")
        seen[f"params after step {step}"] = first = numbers("params", reading)
        if not np.array_equal(first, average.params, equal_nan=True):
            raise ui.BrokenPromise(
                "Reading `params` twice gave two answers, so a reading changes something. Only "
                "`add` may change the total or the count."
            )
    return seen


running_average = ui.CodeExercise(
    reference=Average,
    off_limits=[training.RunningAverage],
    observer=watch_average,
    cases=lambda rng: [
        {"params_by_step": np.array([[2.0]]), "decay": 0.9},
        {"params_by_step": np.array([[2.0], [4.0]]), "decay": 0.9},
        {"params_by_step": rng.normal(size=(6, 3)), "decay": 0.7},
    ],
    mistakes=mistakes.AVERAGE,
    signs=signs.average,
    on_shapes="That happens when the new total is not stored in `self.total`, or when a sum or a "
    "mean runs over the parameters. The average has one entry for each.",
    hints=[
        "`add` updates `self.total` and counts the call. `params` changes nothing.",
        "After one call the total is `(1 - decay) * params`, and the answer should be `params`.",
    ],
    lesson="The correction makes the shares of all the steps so far add up to 1.",
)

TARGET_LOSS = 0.47
REACHED = "The average has a loss of {:.3f}, and the latest weights {:.3f}."
PROBES = (0.8, 0.9, 0.95, 0.98)  # decays that are tried on the same run, to see which way is better


def short_losses(decay: float, seed: int) -> list[float]:
    """A short run's validation loss at `decay`, at 0 (its latest weights), and at each probe."""
    averages = [training.RunningAverage(each) for each in (decay, 0, *PROBES)]
    for run in experiments.member_steps(steps=experiments.SHORT_STEPS, seed=seed):
        for average in averages:
            average.add(run.net.params)
    return [experiments.val_scores(run, average.params)[0] for average in averages]


def memory_advice(attempt: ui.Attempt) -> ui.Advice:
    if attempt["decay"] < PROBES[np.argmin(attempt.result[2:])]:
        why = "A longer memory does better on this run: it has more steps to cancel their noise."
        return "too short a memory", why, Move("raise", "decay")
    why = "A shorter memory does better on this run: it forgets the early, poor weights."
    return "too long a memory", why, Move("lower", "decay")


short_run = ui.TuningExercise(
    reference={"decay": 0.93},
    trial=short_losses,
    target=lambda losses: losses[0] <= TARGET_LOSS,
    reached=lambda losses: REACHED.format(*losses),
    advice=memory_advice,
    hints=[
        "The average remembers about 1 / (1 - decay) steps. How many is that at 0.99?",
        "Aim to remember the last 10 to 20 steps.",
    ],
    lesson="A decay that suits a long run lags in a short one. Choose it from the run's length.",
)
