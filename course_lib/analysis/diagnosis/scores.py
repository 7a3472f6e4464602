"""Scoring outputs against labels or targets, with luck allowed for."""

import math
from typing import NamedTuple

import numpy as np

from course_lib.checks import Array


class Score(NamedTuple):
    """A figure and its standard error."""

    value: float
    error: float

    def beats(self, other: "Score", by: float, errors: float) -> bool:
        """Whether the lead is over `by`, and over this many of its own standard errors."""
        return self.value - other.value > max(by, errors * math.hypot(self.error, other.error))


UNKNOWN = Score(math.nan, math.inf)


def recalls(outputs: Array, labels: Array) -> Array:
    """The share of each class's examples that are labelled rightly; NaN for an absent class."""
    classes, hits = outputs.shape[1], outputs.argmax(axis=1) == labels
    return np.bincount(labels, hits, classes) / np.bincount(labels, minlength=classes)


def balanced(outputs: Array, labels: Array, among: Array | None = None) -> Score:
    """The mean recall of the classes present or, if it is given, of those that `among` marks."""
    counts, recall = np.bincount(labels, minlength=outputs.shape[1]), recalls(outputs, labels)
    used = counts > 0 if among is None else among & (counts > 0)
    if not used.any():
        return UNKNOWN
    counts, recall = counts[used], recall[used]
    cautious = (recall * counts + 0.5) / (counts + 1)  # ten out of ten is not certainty
    error = np.sqrt(np.sum(cautious * (1 - cautious) / counts)) / len(counts)
    return Score(float(recall.mean()), float(error))


def misses(outputs: Array, targets: Array) -> Array:
    """Each squared error, as a share of its target's variance (or of 1, if it has none)."""
    return (outputs - targets) ** 2 / np.where(np.ptp(targets, axis=0), targets.var(axis=0), 1)


def r_squared(outputs: Array, targets: Array) -> Score:
    """The share of the targets' variance that the outputs explain, averaged over the targets."""
    ours, guessing = misses(outputs, targets), misses(targets.mean(axis=0), targets)
    pulls = (ours - ours.mean(axis=0) * guessing).mean(axis=1)  # of each example, on the ratio
    error = float(pulls.std()) / math.sqrt(len(targets)) if guessing.any() else math.inf
    return Score(1 - float(ours.mean()), error)


def ranks(values: Array) -> Array:
    """Each entry's place in its column, from -0.5 to 0.5. Equal entries share a place."""
    places = np.empty(values.shape[::-1])
    for place, column in zip(places, values.T, strict=True):
        _, which, ties = np.unique(column, return_inverse=True, return_counts=True)
        place[:] = (np.cumsum(ties) - ties / 2)[which]
    return places.T / len(values) - 0.5


def separation(values: Array, is_member: Array) -> Score:
    """How often a member has a higher value than a non-member: the area under the ROC curve."""
    members, others = np.count_nonzero(is_member), np.count_nonzero(~is_member)
    area = 0.5 + ranks(values[:, None])[is_member].mean() * len(values) / others
    variance = max(area * (1 - area), 0) * (1 / members + 1 / others) / 3
    return Score(float(area), math.sqrt(variance))


def signal(outputs: Array, labels: Array) -> float:
    """How much better than chance the outputs rank the examples, in standard errors.

    This sees a signal too weak to change any answer. If the labels are dealt out at random, it
    has mean 0 and spread 1 (Hoeffding's formula for a sum over a random permutation).
    """
    shares = np.bincount(labels, minlength=outputs.shape[1]) / len(labels)
    places = ranks(outputs - outputs.mean(axis=1, keepdims=True))
    places -= (places @ shares)[:, None]
    spread = math.sqrt(np.sum(places**2 @ shares) * len(labels) / max(len(labels) - 1, 1))
    return float(places[np.arange(len(labels)), labels].sum() / spread) if spread > 1e-9 else 0.0


def rank_signal(outputs: Array, targets: Array) -> float:
    """As `signal`, for a regression: Spearman's correlation, in standard errors."""
    ours, theirs = ranks(outputs), ranks(targets)
    spread = math.sqrt(np.sum((ours.T @ ours) * (theirs.T @ theirs)) / max(len(targets) - 1, 1))
    return float(np.sum(ours * theirs) / spread) if spread > 1e-9 else 0.0
