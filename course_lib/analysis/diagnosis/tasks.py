"""What depends on the task: the score, the plain models, and the words for them.

A classifier's outputs are logits. A regression's outputs and targets are matrices, in units in
which each training target has mean 0 and spread 1. So in both, guessing has a loss of about 1.
"""

from abc import ABC, abstractmethod

import numpy as np

from course_lib import nn
from course_lib.analysis.diagnosis import linear, scores
from course_lib.analysis.diagnosis.scores import Score
from course_lib.checks import Array
from course_lib.data import Split
from course_lib.nn.loss_inputs import Loss

Tried = tuple[Array, Array]  # outputs, and the y of their examples


class Task(ABC):
    """Examples fall into groups: the classes or, in a regression, one group of all.

    `counts` has the size of each in the whole training split.
    """

    name: str
    answers: str  # what y is called
    measure: str  # what the score is
    plain_loss: Loss

    def __init__(self, counts: Array, outputs: int) -> None:
        self.counts, self.outputs = counts, outputs
        self.log_shares = np.log(np.maximum(counts, 1) / counts.sum())

    def loss(self, outputs: Array, y: Array) -> float:
        return self.plain_loss(outputs, y)[0]

    def guessing_loss(self, y: Array) -> float:
        """The loss of a model that has seen the training split's y, but not its inputs."""
        return self.loss(np.zeros((len(y), self.outputs)) + self.log_shares, y)

    def sturdy_score(self, outputs: Array, y: Array, among: Array) -> Score:
        """A score that no single example can sway."""
        return self.score(outputs, y, among)

    def group_sizes(self, y: Array) -> Array:
        return np.bincount(self.groups(y), minlength=len(self.counts))

    @abstractmethod
    def groups(self, y: Array) -> Array:
        """The group of each example."""

    @abstractmethod
    def score(self, outputs: Array, y: Array, among: Array | None = None) -> Score:
        """At most 1. `among` marks the groups that count."""

    @abstractmethod
    def chance(self, y: Array) -> float:
        """The score of guessing."""

    @abstractmethod
    def luck(self, ours: Array, theirs: Array, y: Array) -> float:
        """The standard error of the gap between two scores on the same examples."""

    @abstractmethod
    def does_worse(self, away: Tried, home: Tried, among: Array) -> bool:
        """Whether one model does clearly worse on some examples than on others."""

    @abstractmethod
    def signal(self, outputs: Array, y: Array) -> float:
        """How much better than chance the outputs rank the examples, in standard errors."""

    @abstractmethod
    def fit_linear(self, split: Split) -> linear.Model:
        """A linear model, in which every group counts alike."""

    @abstractmethod
    def relevance(self, split: Split) -> Array:
        """How much each column says about y by itself."""

    @abstractmethod
    def show(self, score: float) -> str:
        """A score as a report gives it."""


class Classification(Task):
    name, answers = "classification", "labels"
    measure = "validation accuracy, each class counting alike"
    plain_loss = staticmethod(nn.softmax_cross_entropy)

    def __init__(self, counts: Array) -> None:
        super().__init__(counts, len(counts))

    def groups(self, y: Array) -> Array:
        return y

    def score(self, outputs: Array, y: Array, among: Array | None = None) -> Score:
        return scores.balanced(outputs, y, among)

    def chance(self, y: Array) -> float:
        return 1 / len(np.unique(y))

    def luck(self, ours: Array, theirs: Array, y: Array) -> float:
        only_one_is_right = (ours.argmax(axis=1) == y) != (theirs.argmax(axis=1) == y)
        return float(np.linalg.norm(self.chance(y) / np.bincount(y)[y[only_one_is_right]]))

    def does_worse(self, away: Tried, home: Tried, among: Array) -> bool:
        return self.score(*home, among).beats(self.score(*away, among), 0.06, 3.3)

    def signal(self, outputs: Array, y: Array) -> float:
        return scores.signal(outputs, y)

    def fit_linear(self, split: Split) -> linear.Model:
        return linear.fit_discriminant(split, self.outputs)

    def relevance(self, split: Split) -> Array:
        return self.group_sizes(split.y) @ linear.class_gaps(split, self.outputs) ** 2

    def show(self, score: float) -> str:
        return f"{score:.0%}"


class Regression(Task):
    name, answers = "regression", "targets"
    measure = "validation R^2"
    plain_loss = staticmethod(nn.squared_error)

    def __init__(self, examples: int, targets: int) -> None:
        super().__init__(np.array([examples]), targets)

    def groups(self, y: Array) -> Array:
        return np.zeros(len(y), int)

    def score(self, outputs: Array, y: Array, among: Array | None = None) -> Score:
        return scores.r_squared(outputs, y) if among is None or among.any() else scores.UNKNOWN

    def sturdy_score(self, outputs: Array, y: Array, among: Array) -> Score:
        """The R^2 with which the outputs' ranks tell the targets'."""
        places = scores.ranks(y)
        return self.score(linear.fitted_to(scores.ranks(outputs), places), places, among)

    def chance(self, y: Array) -> float:
        return 0.0

    def luck(self, ours: Array, theirs: Array, y: Array) -> float:
        gaps = scores.misses(ours, y) - scores.misses(theirs, y)
        return float(gaps.mean(axis=1).std() / np.sqrt(len(y)))

    def does_worse(self, away: Tried, home: Tried, among: Array) -> bool:
        """By the ranks of its errors, since a few large ones can sway R^2."""
        errors = [np.square(outputs - y).mean(axis=1) for outputs, y in (away, home)]
        is_away = np.repeat([True, False], [len(each) for each in errors])
        larger = scores.separation(np.concatenate(errors), is_away)
        is_lower = self.score(*home, among).beats(self.score(*away, among), 0.06, 1)
        return is_lower and larger.beats(Score(0.5, 0), 0.08, 3.3)

    def signal(self, outputs: Array, y: Array) -> float:
        return scores.rank_signal(outputs, y)

    def fit_linear(self, split: Split) -> linear.Model:
        return linear.fit_ridge(split)

    def relevance(self, split: Split) -> Array:
        return np.sum(linear.slopes(split) ** 2, axis=0)

    def show(self, score: float) -> str:
        return f"{score:z.2f}" if score > -1000 else f"{score:.2g}"
