"""The sign of a leak: one column gives the answer away, as all the others together cannot."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from course_lib.analysis.diagnosis.baseline import Baseline, telling_columns
from course_lib.analysis.diagnosis.class_signs import class_name
from course_lib.analysis.diagnosis.data_signs import CLEAR, FEW, column_name
from course_lib.analysis.diagnosis.linear import class_gaps, fit_ridge
from course_lib.analysis.diagnosis.record import Record
from course_lib.analysis.diagnosis.scores import Score, r_squared, separation, signal
from course_lib.checks import Array
from course_lib.data import Split
from course_lib.nn import softmax

Columns = tuple[int, ...]  # one column, or the 0/1 columns of one category
TELLING, PERFECT = 0.85, 0.99  # separations, or R^2


class Leak(NamedTuple):
    evidence: str
    honest_score: float  # of a plain model without the column


def leak(record: Record, baseline: Baseline) -> Leak | None:
    if record.has_ids:  # one telling word is no surprise
        return None
    return leaked_target(record, baseline) if record.targets else leaked_class(record, baseline)


def leaked_target(record: Record, baseline: Baseline) -> Leak | None:
    """A column that is made from the target holds all that the others know, and far more.

    An honest measurement that matters most leaves the others something to add, or nothing to say.
    """
    task, val = record.task, baseline.val
    alone = {columns: by_itself(columns, baseline) for columns in candidates(record, baseline)}
    columns = max(alone, key=alone.__getitem__)
    score = alone[columns]
    if score.value < TELLING or val.X.shape[1] - len(columns) < 2:
        return None
    with_it, rest = best_score(baseline), best_score(without(columns, record, baseline))
    left = 1 - score.value
    is_enough = score.value > PERFECT or 1 - with_it.value > 0.7 * left
    stands_out = score.beats(rest, max(0.1, 2 * left), 2)
    if not (is_enough and stands_out and rest.value > max(0.05, 2 * rest.error)):
        return None
    evidence = (
        f"By itself, {name_of(columns, record)} scores {task.show(score.value)}. A plain model "
        f"scores {task.show(with_it.value)} with it, and {task.show(rest.value)} without."
    )
    return Leak(evidence, rest.value)


def by_itself(columns: Columns, baseline: Baseline) -> Score:
    """The R^2 of these columns alone, along a line or a curve."""
    train, val = baseline.train, baseline.val
    line = fit_ridge(Split(train.X[:, columns], train.y))(val.X[:, columns])
    return max(r_squared(each, val.y) for each in (line, neighbours(columns, train, train.y, val)))


def leaked_class(record: Record, baseline: Baseline) -> Leak | None:
    train, val = baseline.train, baseline.val
    labels = np.flatnonzero(np.bincount(val.y) >= FEW).tolist()
    if not labels or len(np.unique(val.y)) < 2:
        return None
    members = np.eye(record.task.outputs)[train.y]
    votes = {each: neighbours(each, train, members, val) for each in candidates(record, baseline)}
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

    others, with_it = without(tuple(dropped), record, baseline), best_score(baseline)
    column, own_votes = train.X[:, columns[0]], neighbours(columns, train, members, train)
    is_perfect = min(score.value for score in alone[columns].values()) > PERFECT

    def is_given_away(label: int, with_net: bool) -> bool:
        score, rest = telling[label], best_separation(others, label, with_net)
        honest = best_score(others, with_net)
        # A field that is filled in afterwards leaves no doubt about many of its class.
        is_certain = np.mean(own_votes[train.y == label, label] > 0.9) > 0.4
        if rest.value >= 0.999:
            return False
        if is_perfect or (is_code(column) and is_certain):
            stands_out = score.beats(rest, max(0.02, 1 - score.value), 1.5)
            mends_most_errors = with_it.beats(honest, max(0.025, 2 * (1 - with_it.value)), 1.3)
            return stands_out or mends_most_errors or with_it.beats(honest, 0.08, 1.5)
        if record.is_pictures:
            return with_it.beats(honest, 0.12, 3)
        # An honest measurement can be very telling too, above all as one of few.
        return val.X.shape[1] > FEW and score.value > 0.95 and score.beats(rest, 0.12, 2)

    # A linear model of the other columns clears most suspects, and then no network is trained.
    given_away = (c for c in telling if is_given_away(c, False) and is_given_away(c, True))
    if (label := next(given_away, None)) is None:
        return None
    is_alone = max(signal(each, val.y) for each in outputs_of(others)) < CLEAR
    if is_alone and not (is_perfect and is_counted(column)):
        return None  # the one measurement that matters, not an id or a copy of the label
    honest = best_score(others).value
    evidence = (
        f"By itself, {name_of(columns, record)} tells an example of {class_name(record, label)} "
        f"from another in {telling[label].value:.0%} of pairs. A plain model scores "
        f"{with_it.value:.0%} with it, and {honest:.0%} without."
    )
    return Leak(evidence, honest)


def without(columns: Columns, record: Record, baseline: Baseline) -> Baseline:
    train, val = (Split(np.delete(s.X, columns, 1), s.y) for s in (baseline.train, baseline.val))
    return Baseline(train, val, record.task, record.is_pictures)


def name_of(columns: Columns, record: Record) -> str:
    name = column_name(record, columns[0])
    return f"{name.partition('=')[0]}'" if len(columns) > 1 else name


def outputs_of(baseline: Baseline, with_net: bool = True) -> list[Array]:
    linear = softmax(baseline.linear_on_val)
    return [softmax(baseline.net_on_val), linear] if with_net else [linear]


def best_score(baseline: Baseline, with_net: bool = True) -> Score:
    score = baseline.task.score
    linear = score(baseline.linear_within_both, baseline.both_y)  # the more rows, the less luck
    return max(linear, score(baseline.net_on_val, baseline.val.y)) if with_net else linear


def best_separation(baseline: Baseline, label: int, with_net: bool = True) -> Score:
    is_member = baseline.val.y == label
    return max(separation(each[:, label], is_member) for each in outputs_of(baseline, with_net))


def marks(baseline: Baseline) -> list[int]:
    """The pixels in which some class stands far out, if they are few, as a watermark's are."""
    stands_out = class_gaps(baseline.train, baseline.task.outputs).max(axis=0) > 1.1
    return np.flatnonzero(stands_out).tolist() if stands_out.mean() < 0.15 else []


def candidates(record: Record, baseline: Baseline) -> list[Columns]:
    """Each category, and the few columns that say most about y."""
    best = telling_columns(baseline.train, baseline.task)
    categories = defaultdict(list)
    for column, name in enumerate(record.feature_names or ()):
        categories[name.partition("=")[0]].append(column)
    return [tuple(c) for c in categories.values() if len(c) > 1] + [(int(j),) for j in best]


def neighbours(columns: Columns, train: Split, answers: Array, asked: Split) -> Array:
    """The mean `answers` of the training examples nearest to each example in `asked`."""
    codes = np.arange(1, len(columns) + 1)  # these give each of a category's values a number
    known, values = (split.X[:, columns] @ codes for split in (train, asked))
    order = np.argsort(known)
    so_far = np.cumsum(np.vstack([0 * answers[0], answers[order]]), axis=0)
    left, right = (np.searchsorted(known[order], values, side) for side in ("left", "right"))
    reach = np.where(right - left < FEW, max(2, round(len(known) ** 0.5 / 2)), 0)
    start, end = np.maximum(left - reach, 0), np.minimum(right + reach, len(known))
    return (so_far[end] - so_far[start]) / (end - start)[:, None]


def is_code(column: Array) -> bool:
    """Whether one value fills much of the column, as in a flag or a field that is often blank."""
    return np.unique(column, return_counts=True)[1].max() > 0.2 * len(column)


def is_counted(column: Array) -> bool:
    """Whether the values come in equal steps, as ids and codes do, however they were scaled."""
    values = np.unique(column)
    return len(values) < 3 or np.ptp(values) < 20 * len(column) * np.diff(values).min()
