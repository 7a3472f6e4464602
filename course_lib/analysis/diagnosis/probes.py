"""Short runs that try out a cure on copies, and a plain network to compare them with."""

import copy
from collections import deque
from dataclasses import replace
from functools import cached_property

import numpy as np

from course_lib import nn, optim
from course_lib.checks import Array
from course_lib.data import Dataset, Standardize, StandardizePixels
from course_lib.optim.schedules import Schedule
from course_lib.training import Run, Steps, early_stopping, train_steps

MAX_STEPS = 600  # of one probe
MAX_BATCH = 256
MAX_TRAIN, MAX_VAL = 10_000, 2000  # probes use samples of the data
LEAST_MARGIN = 0.035  # a smaller shortfall in accuracy is not a sickness


class Probes:
    """Scores are validation accuracies in which every class counts alike."""

    def __init__(self, run: Run) -> None:
        self.run, whole = run, run.dataset.without_test()
        self.data = whole.subset(min(len(whole.train), MAX_TRAIN), MAX_VAL)
        counts = np.bincount(self.data.val.y)
        self.weights = 1 / (counts[self.data.val.y] * np.count_nonzero(counts))
        self.steps = min(run.step if run.status == "finished" else run.total_steps, MAX_STEPS)

        self.reference = self._train_reference()
        theirs, ours = self.hits(self.reference), self.hits(run, self.data)
        self.bar, self.score = float(self.weights @ theirs), float(self.weights @ ours)
        luck = float(np.linalg.norm(self.weights[theirs != ours]))  # one standard error of the gap
        self.margin = max(LEAST_MARGIN, 2 * luck)

    @property
    def falls_short(self) -> bool:
        return self.run.status == "diverged" or self.score < self.bar - self.margin

    @cached_property
    def standardised(self) -> Dataset:
        scaler = Standardize() if self.data.image_shape is None else StandardizePixels()
        return self.data.preprocessed(scaler)

    def hits(self, run: Run, data: Dataset | None = None) -> Array:
        """Which validation examples the run's network gets right. A diverged one gets none."""
        val = (data or run.dataset).val
        return (run.net.predict(val.X) == val.y) & (run.status != "diverged")

    def recovery(self, score: float) -> float:
        """The share of the shortfall that a probe with this score has made up."""
        return min((score - self.score) / max(self.bar - self.score, self.margin), 1.2)

    def retrain(
        self,
        net: nn.Network | None = None,
        data: Dataset | None = None,
        optimizer: optim.Optimizer | None = None,
        rate_factor: float | Schedule = 1,
        steps: int | None = None,
    ) -> float:
        """The score of the run started again, with whatever is given here changed."""
        optimizer = copy.deepcopy(optimizer or self.run.first_optimizer)
        updates = train_steps(
            (net or self.run.first_net).copy(),
            data or self.data,
            optimizer if rate_factor == 1 else Rescaled(optimizer, rate_factor),
            steps=steps or self.steps,
            batch_size=min(self.run.batch_size, MAX_BATCH),
            eval_every=MAX_STEPS,
            seed=self.run.seed,
        )
        return float(self.weights @ self.hits(last(updates)))

    def plain_net(self) -> nn.Network:
        classes = self.run.net.logits(self.data.val.X[:1]).shape[1]
        return nn.mlp([self.data.features, 96, 96, classes])

    def _train_reference(self) -> Run:
        """A network that is easy to optimise shows what the data allows."""
        rate = 0.01 if self.data.features < 100 else 1 / self.data.features
        optimizer = optim.Scheduled(optim.Adam(), lr=optim.Cosine(rate, MAX_STEPS))
        data = replace(self.standardised, augmentations=())
        updates = train_steps(self.plain_net(), data, optimizer, steps=MAX_STEPS, eval_every=20)
        return last(early_stopping(updates, patience=10))


class Rescaled:
    """Any optimizer, with each step multiplied by `factor`: a number or a schedule."""

    def __init__(self, optimizer: optim.Optimizer, factor: float | Schedule) -> None:
        self.optimizer, self.factor, self.t = optimizer, factor, 0

    def step(self, x: Array, grad: Array) -> None:
        moved = x.astype(float)  # in float32 a tiny step would round to nothing
        self.optimizer.step(moved, grad)
        x += (self.factor(self.t) if callable(self.factor) else self.factor) * (moved - x)
        self.t += 1


def last(updates: Steps) -> Run:
    return deque(updates, maxlen=1)[0]
