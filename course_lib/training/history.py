"""Measurements that are taken now and then during a run."""

import math
from dataclasses import dataclass, field

import numpy as np

from course_lib.checks import Array
from course_lib.data import Dataset, Split
from course_lib.nn import Network
from course_lib.training.scores import score_of

TRAIN_SAMPLE = 2000  # the training figures come from this many examples


@dataclass(eq=False)
class History:
    """Measurements in evaluation mode, and without the L2 penalty.

    Entry `i` of each list was taken after `step[i]` updates. The training figures come from a
    fixed sample of at most 2,000 examples. `update_ratio` holds, for each weight matrix, the norm
    of the latest update over the norm of the weights (NaN where there was no update to measure).
    A score is an accuracy or, in a regression, R^2, and can be read under that name too.
    """

    task: str = "classification"
    step: list[int] = field(default_factory=list)
    train_loss: list[float] = field(default_factory=list)
    train_score: list[float] = field(default_factory=list)
    val_loss: list[float] = field(default_factory=list)
    val_score: list[float] = field(default_factory=list)
    update_ratio: dict[str, list[float]] = field(default_factory=dict)

    train_accuracy = score_of("classification", "train_score")
    val_accuracy = score_of("classification", "val_score")
    train_r2 = score_of("regression", "train_score")
    val_r2 = score_of("regression", "val_score")

    def add(self, step: int, net: Network, train: Split, val: Split, before: Array | None) -> None:
        """Measure `net`. `before` is its parameters one update ago, if they are known."""
        with np.errstate(all="ignore"):
            train_loss, train_score = net.evaluate(train.X, train.y)
            val_loss, val_score = net.evaluate(val.X, val.y)
            ratios = update_ratios(net, before)
        self.step.append(step)
        self.train_loss.append(train_loss)
        self.train_score.append(train_score)
        self.val_loss.append(val_loss)
        self.val_score.append(val_score)
        for name, ratio in ratios.items():
            self.update_ratio.setdefault(name, []).append(ratio)


def training_sample(dataset: Dataset) -> Split:
    train = dataset.train
    return train.sample(TRAIN_SAMPLE) if len(train) > TRAIN_SAMPLE else train


def update_ratios(net: Network, before: Array | None) -> dict[str, float]:
    if before is None:
        return dict.fromkeys(net.weights, math.nan)
    old = net.unflatten(before)
    return {
        name: float(np.linalg.norm(W - old[name]) / np.linalg.norm(old[name]))
        for name, W in net.weights.items()
    }
