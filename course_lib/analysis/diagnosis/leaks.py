"""The sign of a leak: one column gives a class away, as all the others together cannot."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from course_lib.analysis.diagnosis.baseline import Baseline, class_gaps, telling_columns
from course_lib.analysis.diagnosis.data_signs import CLEAR, FEW, class_name, column_name
from course_lib.analysis.diagnosis.record import Record
from course_lib.analysis.diagnosis.scores import Score, balanced, separation, signal
from course_lib.checks import Array
from course_lib.data import Split
from course_lib.nn import softmax

Columns = tuple[int, ...]  # one column, or the 0/1 columns of one category
TELLING, PERFECT = 0.85, 0.99  # separations


class Leak(NamedTuple):
    evidence: str
    honest_score: float  # of a plain model without the column


def leak(record: Record, baseline: Baseline) -> Leak | None:
    val = baseline.val
    labels = np.flatnonzero(np.bincount(val.y) >= FEW).tolist()
    if not labels or len(np.unique(val.y)) < 2:
        return None
    votes = {
        columns: votes_from(columns, baseline, val) for columns in candidates(record, baseline)
    }
    alone = {
        columns: {label: separation(each[:, label], val.y == label) for label in labels}
        for columns, each in votes.items()
    }
    # The high power lets one class that is given away outweigh several that are hinted at.
    columns = max(alone, key=lambda each: sum(s.value**8 for s in alone[each].values()))
    telling = {
        label: score
        for label, score in alone[columns].items()
        if score.value > TELLING and best_separation(baseline, label).value > score.value - 0.03
    }
    dropped = {*columns, *marks(baseline)} if record.is_pictures else {*columns}
    if not telling or len(dropped) == val.X.shape[1]:
        return None

    fewer = [
        Split(np.delete(split.X, list(dropped), 1), split.y) for split in (baseline.train, val)
    ]
    others = Baseline(fewer[0], fewer[1], baseline.classes, record.is_pictures)
    column = baseline.train.X[:, columns[0]]
    is_perfect = min(score.value for score in alone[columns].values()) > PERFECT
    is_alone = max(signal(each, val.y) for each in outputs_of(others)) < CLEAR
    if is_alone and not (is_perfect and is_counted(column)):
        return None  # the one measurement that matters, not an id or a copy of the label

    with_it, without = best_score(baseline), best_score(others)
    mends_most_errors = with_it.beats(without, max(0.025, 2 * (1 - with_it.value)), errors=1.3)
    own_votes = votes_from(columns, baseline, baseline.train)
    for label, score in telling.items():
        rest = best_separation(others, label)
        # A field that is filled in afterwards leaves no doubt about many of its class.
        is_certain = np.mean(own_votes[baseline.train.y == label, label] > 0.9) > 0.4
        if is_perfect or (is_code(column) and is_certain):
            stands_out = score.beats(rest, max(0.02, 1 - score.value), 1.5)
            is_leak = stands_out or mends_most_errors or with_it.beats(without, 0.08, 1.5)
        elif record.is_pictures:
            is_leak = with_it.beats(without, 0.12, 3)
        else:  # an honest measurement can be very telling too, above all as one of few
            is_leak = val.X.shape[1] > FEW and score.value > 0.95 and score.beats(rest, 0.12, 2)
        if is_leak and rest.value < 0.999:
            name = column_name(record, columns[0])
            name = f"{name.partition('=')[0]}'" if len(columns) > 1 else name
            evidence = (
                f"By itself, {name} tells an example of {class_name(record, label)} from another "
                f"in {score.value:.0%} of pairs. A plain model scores {with_it.value:.0%} with it, "
                f"and {without.value:.0%} without."
            )
            return Leak(evidence, without.value)
    return None


def outputs_of(baseline: Baseline) -> list[Array]:
    return [softmax(baseline.net_on_val), softmax(baseline.linear_on_val)]


def best_score(baseline: Baseline) -> Score:
    labels = np.concatenate([baseline.train.y, baseline.val.y])  # the more, the less luck
    linear = balanced(baseline.linear_within_both, labels)
    return max(linear, balanced(baseline.net_on_val, baseline.val.y))


def best_separation(baseline: Baseline, label: int) -> Score:
    return max(separation(each[:, label], baseline.val.y == label) for each in outputs_of(baseline))


def marks(baseline: Baseline) -> list[int]:
    """The pixels in which some class stands far out, if they are few, as a watermark's are."""
    stands_out = class_gaps(baseline.train, baseline.classes).max(axis=0) > 1.1
    return np.flatnonzero(stands_out).tolist() if stands_out.mean() < 0.15 else []


def candidates(record: Record, baseline: Baseline) -> list[Columns]:
    """Each category, and the few columns that vary most between the classes."""
    best = telling_columns(baseline.train, baseline.classes)
    categories = defaultdict(list)
    for column, name in enumerate(record.feature_names or ()):
        categories[name.partition("=")[0]].append(column)
    return [tuple(c) for c in categories.values() if len(c) > 1] + [(int(j),) for j in best]


def votes_from(columns: Columns, baseline: Baseline, asked: Split) -> Array:
    """Each class's share of the training examples nearest to each example in `asked`."""
    codes = np.arange(1, len(columns) + 1)  # these give each of a category's values a number
    train, values = (split.X[:, columns] @ codes for split in (baseline.train, asked))
    order = np.argsort(train)
    members = np.eye(baseline.classes)[baseline.train.y[order]]
    so_far = np.cumsum(np.vstack([0 * members[0], members]), axis=0)
    left, right = (np.searchsorted(train[order], values, side) for side in ("left", "right"))
    reach = np.where(right - left < FEW, max(2, round(len(train) ** 0.5 / 2)), 0)
    votes = so_far[np.minimum(right + reach, len(train))] - so_far[np.maximum(left - reach, 0)]
    return votes / votes.sum(axis=1, keepdims=True)


def is_code(column: Array) -> bool:
    """Whether one value fills much of the column, as in a flag or a field that is often blank."""
    return np.unique(column, return_counts=True)[1].max() > 0.2 * len(column)


def is_counted(column: Array) -> bool:
    """Whether the values come in equal steps, as ids and codes do, however they were scaled."""
    values = np.unique(column)
    return len(values) < 3 or np.ptp(values) < 20 * len(column) * np.diff(values).min()
