"""Signs of trouble in the data: its labels, its splits and its rare classes."""

import numpy as np

from course_lib.analysis.diagnosis.baseline import Baseline, row_codes
from course_lib.analysis.diagnosis.record import Record
from course_lib.analysis.diagnosis.scores import Score, balanced, ranks, recalls, signal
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
    return max(
        signal(baseline.linear_within_train, record.train.y),
        signal(baseline.val_linear_on_train, record.train.y),
        signal(baseline.val_sparse_on_train, record.train.y),
        signal(baseline.net_on_held_out, baseline.held_out.y),
    )


def labels_out_of_step(record: Record, baseline: Baseline) -> str | None:
    """The inputs tell the labels of one split far better than those of the other."""
    common = common_classes(record)

    def best(labels: Array, *outputs: Array) -> Score:
        return max(balanced(each, labels, common) for each in outputs)

    train = best(record.train.y, baseline.linear_within_train, baseline.val_linear_on_train)
    val = best(record.val.y, baseline.linear_within_val)
    is_blind = training_signal(record, baseline) < FAINT
    if val.beats(train, 0.12, 3.5) or (is_blind and val.beats(train, 0.05, 2.6)):
        return uneven_labels("validation", val, "training", train)
    train = best(record.train.y, baseline.linear_within_train)
    val = best(record.val.y, baseline.linear_within_val, baseline.linear_on_val)
    is_blind = signal(baseline.linear_on_val, record.val.y) < FAINT
    if is_blind and train.beats(val, 0.15, 3.5) and not shifted_columns(baseline, by_class=False):
        return uneven_labels("training", train, "validation", val)
    return None


def no_signal(record: Record, baseline: Baseline) -> str | None:
    """Nothing predicts any split's labels, though there are examples enough of each class."""
    labels = np.concatenate([record.train.y, record.val.y])
    if (
        max(training_signal(record, baseline), signal(baseline.linear_within_both, labels)) > FAINT
        or signal(baseline.linear_within_val, record.val.y) > CLEAR
        or signal(baseline.sparse_on_val, record.val.y) > FAINT + 0.5
        or signal(record.val_outputs, record.val.y) > CLEAR
        or np.count_nonzero(record.class_counts >= ENOUGH) < min(2, len(labels) // 200 + 1)
    ):
        return None
    return "No model that was tried ranks examples that it has not seen better than chance."


def labels_in_doubt(record: Record, baseline: Baseline) -> str | None:
    if common_classes(record).sum() < 2 or training_signal(record, baseline) > FAINT:
        return None
    return "No model ranks unseen training examples better than chance, but they may be too few."


def more_data_helps(record: Record, baseline: Baseline) -> bool:
    """Whether a linear model gains much from training on validation examples as well."""
    with_more = balanced(baseline.linear_within_both[len(record.train) :], record.val.y)
    gain = with_more.value - balanced(baseline.linear_on_val, record.val.y).value
    return len(record.val) > len(record.train) and gain > 0.02


def others_keep_up(record: Record, baseline: Baseline, label: int) -> bool:
    """Whether the run tells all the other classes apart about as well as a plain network."""
    others = np.arange(len(record.class_counts)) != label
    ours, theirs = (
        balanced(outputs, record.val.y, others)
        for outputs in (record.val_outputs, baseline.net_on_val)
    )
    return others.sum() > 1 and not theirs.beats(ours, 0.08, 2)


def uneven_labels(sound: str, high: Score, other: str, low: Score) -> str:
    return (
        f"A linear model gets {high.value:.0%} of the {sound} labels right without having seen "
        f"them, but only {low.value:.0%} of the {other} labels."
    )


def common_classes(record: Record) -> Array:
    size = len(record.class_counts)
    counts = (np.bincount(split.y, minlength=size) for split in (record.train, record.val))
    return np.minimum(*counts) >= FEW


def splits_differ(record: Record, baseline: Baseline) -> str | None:
    """Lee's mismatch. Overfitting hurts on any new example, but this only on the other split."""
    common, sentences = common_classes(record), []
    for unseen, labels, on_val in (
        (baseline.linear_within_train, record.train.y, baseline.linear_on_val),
        (baseline.net_on_held_out, baseline.held_out.y, baseline.net_on_val),
    ):
        among = common & (np.bincount(labels, minlength=len(common)) > 0)
        home, away = balanced(unseen, labels, among), balanced(on_val, record.val.y, among)
        if home.beats(away, 0.06, 3.3):
            sentences = [
                f"A plain model scores {home.value:.0%} on training examples that it never saw, "
                f"but {away.value:.0%} on the validation split."
            ]
    if columns := shifted_columns(baseline, by_class=True):
        train, val = (s.X.reshape(len(s), -1)[:, columns[0]] for s in (record.train, record.val))
        sentences.append(
            "Examples of one class look different in the two splits, most of all in "
            f"{column_name(record, columns[0])}: over all classes, its mean and spread are "
            f"{train.mean():z.3g} and {train.std():.3g} in training, and {val.mean():z.3g} and "
            f"{val.std():.3g} in validation."
        )
    return " ".join(sentences) or None


def shifted_columns(baseline: Baseline, by_class: bool) -> list[int]:
    """The columns whose level or spread clearly differs between the splits, the worst first."""
    train, val = (Split(s.X[:MAX_ROWS], s.y[:MAX_ROWS]) for s in (baseline.train, baseline.val))
    columns = np.arange(train.X.shape[1])[:: -(-train.X.shape[1] // MAX_COLUMNS)]
    X = np.concatenate([train.X[:, columns], val.X[:, columns]])
    groups = np.concatenate([train.y, val.y]) * by_class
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


def class_name(record: Record, label: int) -> str:
    return repr(record.classes[label]) if label < len(record.classes) else f"class {label}"


def ignored_classes(record: Record) -> list[int]:
    """The classes that the run all but never gets right, the rarest first."""
    low = 0.25 / len(record.class_counts)
    in_val = np.bincount(record.val.y, minlength=len(record.class_counts))
    ignored = recalls(record.train_outputs, record.train.y) < low
    answered = np.bincount(record.val_outputs.argmax(axis=1), minlength=len(in_val))
    is_shunned = (in_val >= FEW) & (answered < in_val / 3)  # if not, a few misses may be luck
    ignored |= is_shunned & (recalls(record.val_outputs, record.val.y) < low)
    ignored |= (record.class_counts == 0) & (in_val > 0)
    return [int(label) for label in np.argsort(record.class_counts) if ignored[label]]


def missed_class(record: Record, label: int) -> str:
    is_it = record.val.y == label
    split, outputs = ("validation", record.val_outputs[is_it])
    if not is_it.any():
        split, outputs = "training", record.train_outputs[record.train.y == label]
    return (
        f"The run gets {np.sum(outputs.argmax(axis=1) == label)} of {len(outputs)} {split} "
        f"examples of {class_name(record, label)} right."
    )


def rare_class(record: Record) -> tuple[int, str] | None:
    """A class that is rare in training, and that the run ignores or mostly misses."""
    counts, recall = record.class_counts, recalls(record.val_outputs, record.val.y)
    in_val, ignored = np.bincount(record.val.y, minlength=len(counts)), ignored_classes(record)
    for label in map(int, np.argsort(counts)):
        ratio, others = counts[label] / counts.max(), np.arange(len(counts)) != label
        usual = balanced(record.val_outputs, record.val.y, others).value
        is_missed = recall[label] + 1 / np.sqrt(4 * in_val[label]) < 0.75 * usual
        is_mostly_missed = is_missed and recall[label] < 0.35
        if ratio < (0.5 if label in ignored else 0.3 if is_mostly_missed else 0.15 * is_missed):
            return label, (
                f"Only {counts[label]:,} of {counts.sum():,} training examples are "
                f"{class_name(record, label)}. {missed_class(record, label)}"
            )
    return None
