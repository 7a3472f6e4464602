"""The lesson's exercises."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from course_lib import data, finish, nn, training, ui
from course_lib.checks import Array
from course_lib.lessons.ensembles import experiments
from course_lib.ui import Mistake, Verdict
from course_lib.ui.behaviour import Case


def two_losses(probs: Array, labels: Array) -> tuple[float, float]:
    right = probs[:, np.arange(len(labels)), labels]  # shape (M, N)
    return -np.log(right).mean(), -np.log(right.mean(axis=0)).mean()


def right_class(probs: Array, labels: Array) -> Array:
    return probs[:, np.arange(len(labels)), labels]


def pooled(pool: Callable[[Array], Array]) -> Callable[[Array, Array], tuple[float, float]]:
    """`two_losses`, for an ensemble that answers with `pool(probs)`."""
    return lambda p, y: (two_losses(p, y)[0], two_losses(pool(p)[None], y)[0])


losses = ui.CodeExercise(
    reference=two_losses,
    observer=ui.returns("members' loss", "ensemble's loss"),
    cases=lambda rng: [
        {"probs": np.array([[[0.9, 0.1]], [[0.3, 0.7]]]), "labels": np.array([1])},
        {"probs": rng.dirichlet(np.full(4, 2), size=(3, 5)), "labels": rng.integers(4, size=5)},
    ],
    mistakes=[
        Mistake(
            "the logarithm comes before the mean",
            "Your two numbers are always equal. For the ensemble, average the probabilities over "
            "the members first, and take the logarithm afterwards.",
            lambda p, y: (two_losses(p, y)[0],) * 2,
        ),
        Mistake(
            "the two are swapped",
            "Return the members' loss first and the ensemble's second.",
            lambda p, y: two_losses(p, y)[::-1],
        ),
        Mistake(
            "sum for mean",
            "The ensemble's probabilities must add up to 1: divide by the number of members.",
            pooled(lambda p: p.sum(axis=0)),
        ),
        Mistake(
            "averaged over the examples",
            "The members lie along axis 0. That is the only axis to average before the logarithm.",
            lambda p, y: (two_losses(p, y)[0], -np.log(right_class(p, y).mean(axis=1)).mean()),
            lambda p, y: (two_losses(p, y)[0], -np.log(right_class(p, y).mean())),
        ),
        Mistake(
            "summed over the examples",
            "A loss is the mean over the examples, so that it does not grow with their number.",
            lambda p, y: tuple(len(y) * loss for loss in two_losses(p, y)),
        ),
        Mistake(
            "every example is paired with every label",
            "Indexing with `[:, :, labels]` gives shape (M, N, N). To take one class for each "
            "example, index the examples too, with `np.arange(len(labels))`.",
            lambda p, y: (-np.log(p[:, :, y]).mean(), -np.log(p.mean(axis=0)[:, y]).mean()),
        ),
        Mistake(
            "softmax applied twice",
            "A mean of probabilities already adds up to 1, and needs no softmax.",
            pooled(lambda p: nn.softmax(p.mean(axis=0))),
        ),
        Mistake(
            "the minus sign is missing",
            "The logarithm of a probability is negative, and a loss should be positive.",
            lambda p, y: tuple(-loss for loss in two_losses(p, y)),
        ),
    ],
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


def in_place(params_by_step: Array) -> Iterator[tuple[int, Array]]:
    """Each row of `params_by_step` in turn, written into one array, as an optimizer would."""
    params = np.zeros(params_by_step.shape[1])
    for step, row in enumerate(params_by_step, start=1):
        params[:] = row
        yield step, params
        if not np.array_equal(params, row):
            raise ui.BrokenPromise("It changed `params`, which the run is still training.")


checkpoint_bug = ui.CodeExercise(
    reference=checkpoint_mean,
    planted=lambda snapshots, every: np.mean([p for t, p in snapshots if t % every == 0], axis=0),
    observer=lambda code, params_by_step, every: {"mean": code(in_place(params_by_step), every)},
    cases=lambda rng: [
        {"params_by_step": np.array([[1.0], [3.0]]), "every": 1},
        {"params_by_step": rng.normal(size=(7, 3)), "every": 2},
    ],
    mistakes=[
        Mistake(
            "every step is saved",
            "The copies are right now, but keep only the steps that are multiples of `every`.",
            lambda snapshots, every: checkpoint_mean(snapshots, 1),
        ),
        Mistake(
            "one number for all parameters",
            "Each parameter needs its own mean, so keep `axis=0`.",
            lambda snapshots, every: checkpoint_mean(snapshots, every).mean(),
        ),
    ],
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


def dividing_by(divisor: Callable[[float, int], float]) -> type[Average]:
    class Miscorrected(Average):
        @property
        def params(self) -> Array:
            return self.total / divisor(self.decay, self.t)

    return Miscorrected


class Swapped(Average):
    def add(self, params: Array) -> None:
        self.total = (1 - self.decay) * self.total + self.decay * params
        self.t += 1


class CorrectsItsTotal(Average):
    @property
    def params(self) -> Array:
        self.total = super().params
        return self.total


class StartsAtTheFirst(Average):
    def add(self, params: Array) -> None:
        self.total = self.total if self.t else params.copy()
        super().add(params)

    @property
    def params(self) -> Array:
        return self.total


def watch_average(
    make: Callable[[float], Any], params_by_step: Array, decay: float
) -> dict[str, Any]:
    average, seen = make(decay), {}
    for step, params in in_place(params_by_step):
        average.add(params)
        seen[f"params after step {step}"] = np.copy(average.params)
    return seen


def average_cases(rng: np.random.Generator) -> list[Case]:
    return [
        {"params_by_step": np.array([[2.0]]), "decay": 0.9},
        {"params_by_step": np.array([[2.0], [4.0]]), "decay": 0.9},
        {"params_by_step": rng.normal(size=(6, 3)), "decay": 0.7},
    ]


running_average = ui.CodeExercise(
    reference=Average,
    observer=watch_average,
    cases=average_cases,
    mistakes=[
        Mistake(
            "no correction",
            "The total starts at 0, so it is too small. Divide it by `1 - decay**t`.",
            dividing_by(lambda decay, t: 1),
        ),
        Mistake(
            "the count is off by one",
            "`t` is the number of calls to `add` so far: 1 after the first.",
            dividing_by(lambda decay, t: 1 - decay ** (t + 1)),
            dividing_by(lambda decay, t: 1 - decay ** (t - 1)),
        ),
        Mistake(
            "the count never moves",
            "Add 1 to `self.t` in each call to `add`, and raise `decay` to that power.",
            dividing_by(lambda decay, t: 0),
            dividing_by(lambda decay, t: 1 - decay),
        ),
        Mistake(
            "the shares are swapped",
            "`decay` is the share of the old total that stays. The new weights get `1 - decay`.",
            Swapped,
        ),
        Mistake(
            "the correction is stored",
            "Return the corrected value and leave the total alone, or it is corrected again at "
            "every reading.",
            CorrectsItsTotal,
        ),
        Mistake(
            "started at the first weights",
            "That is a real alternative, but it leaves the first, nearly untrained weights with a "
            "large share. Here, start at 0 and correct.",
            StartsAtTheFirst,
        ),
    ],
    hints=[
        "`add` updates `self.total` and counts the call. `params` changes nothing.",
        "After one call the total is `(1 - decay) * params`, and the answer should be `params`.",
    ],
    lesson="The correction makes the shares of all the steps so far add up to 1.",
)

TARGET_LOSS = 0.47


def judge_decay(answer: dict[str, float], seed: int) -> Verdict:
    dataset, average = data.fashion_mnist(14), training.RunningAverage(answer["decay"])
    updates = experiments.member_steps(dataset, seed, steps=experiments.SHORT_STEPS)
    run = finish(average.watch(updates))
    net = training.with_parameters(run.net, average.params)
    loss, _ = net.evaluate(dataset.val.X, dataset.val.y)
    reached = f"The average has a loss of {loss:.3f}, and the latest weights {run.val_loss:.3f}."
    if loss <= TARGET_LOSS:
        return Verdict("passed", f"{reached} {short_run.lesson}")
    if average.decay < 0.93:
        advice = "It averages too few steps to cancel their noise. Raise the decay."
        return Verdict("wrong", f"{reached} {advice}", mistake="too short a memory")
    advice = "It still remembers the early, poorly trained weights. Lower the decay."
    return Verdict("wrong", f"{reached} {advice}", mistake="too long a memory")


short_run = ui.TargetExercise(
    reference={"decay": 0.93},
    judge=judge_decay,
    hints=[
        "The average remembers about 1 / (1 - decay) steps. How many is that at 0.99?",
        "Aim to remember the last 10 to 20 steps.",
    ],
    lesson="A decay that suits a long run lags in a short one. Choose it from the run's length.",
)
