"""Signs of trouble in the data: its labels or targets, and its splits."""

import numpy as np

from course_lib.analysis.diagnosis.baseline import Baseline, row_codes
from course_lib.analysis.diagnosis.record import Record
from course_lib.analysis.diagnosis.scores import Score, ranks
from course_lib.checks import Array
from course_lib.data import Split

CLEAR, FAINT = 3.5, 2.5  # standard errors of signal
FEW = 5  # a class with fewer examples than this in a split says little about that split
ENOUGH = 15  # training examples, below which a class can hardly be learned
MAX_ROWS, MAX_COLUMNS = 1500, 300  # compared between the splits


def training_signal(record: Record, baseline: Baseline) -> float:
    """How clearly the inputs tell the training labels, to models that never saw those labels.

    A validation score cannot say: on clustered data, a network that has learned random labels
    may sort the validation examples well by luck.
    """
    task = record.task
    return max(
        task.signal(baseline.linear_within_train, record.train.y),
        task.signal(baseline.val_linear_on_train, record.train.y),
        task.signal(baseline.val_sparse_on_train, record.train.y),
        task.signal(baseline.net_on_held_out, baseline.held_out.y),
    )


def labels_out_of_step(record: Record, baseline: Baseline) -> str | None:
    """The inputs tell the labels of one split far better than those of the other."""
    task, common = record.task, common_groups(record)

    def best(labels: Array, *outputs: Array) -> Score:
        return max(task.sturdy_score(each, labels, common) for each in outputs)

    train = best(record.train.y, baseline.linear_within_train, baseline.val_linear_on_train)
    val = best(record.val.y, baseline.linear_within_val)
    is_blind = training_signal(record, baseline) < FAINT
    may_be_luck = record.targets and len(record.val) < 100  # R^2 of a few rows can be far too high
    if (val.beats(train, 0.12, 3.5) and not may_be_luck) or (
        is_blind and val.beats(train, 0.05, 2.6)
    ):
        return uneven(record, "validation", val, "training", train)
    train = best(record.train.y, baseline.linear_within_train)
    val = best(record.val.y, baseline.linear_within_val, baseline.linear_on_val)
    is_blind = task.signal(baseline.linear_on_val, record.val.y) < FAINT
    if is_blind and train.beats(val, 0.15, 3.5) and not shifted_columns(baseline, by_class=False):
        return uneven(record, "training", train, "validation", val)
    return None


def no_signal(record: Record, baseline: Baseline) -> str | None:
    """Nothing predicts any split's labels, though there are examples enough of each class."""
    task, labels = record.task, baseline.both_y
    if (
        max(training_signal(record, baseline), task.signal(baseline.linear_within_both, labels))
        > FAINT
        or task.signal(baseline.linear_within_val, record.val.y) > CLEAR
        or task.signal(baseline.sparse_on_val, record.val.y) > FAINT + 0.5
        or task.signal(record.val_outputs, record.val.y) > CLEAR
        or np.sum(task.counts >= ENOUGH) < min(2, len(task.counts), len(labels) // 200 + 1)
    ):
        return None
    return "No model that was tried ranks examples that it has not seen better than chance."


def labels_in_doubt(record: Record, baseline: Baseline) -> str | None:
    common = common_groups(record)
    if common.sum() < min(2, len(common)) or training_signal(record, baseline) > FAINT:
        return None
    return "No model ranks unseen training examples better than chance, but they may be too few."


def more_data_helps(record: Record, baseline: Baseline) -> bool:
    """Whether a linear model gains much from training on validation examples as well."""
    task = record.task
    with_more = task.score(baseline.linear_within_both[len(record.train) :], record.val.y)
    gain = with_more.value - task.score(baseline.linear_on_val, record.val.y).value
    return len(record.val) > len(record.train) and gain > 0.02


def uneven(record: Record, sound: str, high: Score, other: str, low: Score) -> str:
    task = record.task
    return (
        f"A linear model scores {task.show(high.value)} on the {sound} {task.answers} without "
        f"having seen them, but only {task.show(low.value)} on the {other} {task.answers}."
    )


def common_groups(record: Record) -> Array:
    return np.minimum(*(record.task.group_sizes(s.y) for s in (record.train, record.val))) >= FEW


def splits_differ(record: Record, baseline: Baseline) -> str | None:
    """Lee's mismatch. Overfitting hurts on any new example, but this only on the other split."""
    task, common, sentences = record.task, common_groups(record), []
    for unseen, labels, on_val in (
        (baseline.linear_within_train, record.train.y, baseline.linear_on_val),
        (baseline.net_on_held_out, baseline.held_out.y, baseline.net_on_val),
    ):
        among = common & (task.group_sizes(labels) > 0)
        home, away = task.score(unseen, labels, among), task.score(on_val, record.val.y, among)
        if task.does_worse((on_val, record.val.y), (unseen, labels), among):
            sentences = [
                f"A plain model scores {task.show(home.value)} on training examples that it never "
                f"saw, but {task.show(away.value)} on the validation split."
            ]
    if columns := shifted_columns(baseline, by_class=True):
        train, val = (s.X.reshape(len(s), -1)[:, columns[0]] for s in (record.train, record.val))
        name = column_name(record, columns[0])
        opening = (
            f"The examples look different in the two splits, most of all in {name}:"
            if record.targets
            else f"Examples of one class look different in the two splits, most of all in {name}: "
            "over all classes,"
        )
        sentences.append(
            f"{opening} its mean and spread are "
            f"{train.mean():z.3g} and {train.std():.3g} in training, and {val.mean():z.3g} and "
            f"{val.std():.3g} in validation."
        )
    return " ".join(sentences) or None


def shifted_columns(baseline: Baseline, by_class: bool) -> list[int]:
    """The columns whose level or spread clearly differs between the splits, the worst first."""
    train, val = (Split(s.X[:MAX_ROWS], s.y[:MAX_ROWS]) for s in (baseline.train, baseline.val))
    columns = np.arange(train.X.shape[1])[:: -(-train.X.shape[1] // MAX_COLUMNS)]
    X = np.concatenate([train.X[:, columns], val.X[:, columns]])
    groups = baseline.task.groups(np.concatenate([train.y, val.y])) * by_class
    is_val, codes = np.arange(len(X)) >= len(train), row_codes(X)
    squares, chance, tests = np.zeros((2, len(columns))), 0.0, 0
    for group in np.unique(groups):
        member = groups == group
        sizes = [len(np.unique(codes[member & side])) for side in (is_val, ~is_val)]  # no copies
        if min(sizes) >= FEW:
            level = ranks(X[member])  # ranks, so that no outlier can decide
            values = np.array([level, np.abs(level)])
            gap = values[:, is_val[member]].mean(axis=1) - values[:, ~is_val[member]].mean(axis=1)
            weight = 1 / (1 / sizes[0] + 1 / sizes[1])
            squares += weight * gap**2 / (values.var(axis=1) + 1e-4)
            chance, tests = chance + weight, tests + 1
    # By luck alone, `squares` is chi-squared with `tests` degrees of freedom.
    excess = squares.max(axis=0) - tests
    is_shifted = (excess > 24 + 7 * np.sqrt(tests)) & (excess > 0.4**2 * chance)
    return [int(columns[j]) for j in np.argsort(-excess) if is_shifted[j]]


def column_name(record: Record, column: int) -> str:
    if record.feature_names:
        return repr(record.feature_names[column])
    return f"{'pixel' if record.is_pictures else 'column'} {column}"
