"""Signs that a classifier passes over a class. They go by the answers that it really gives."""

import numpy as np

from course_lib.analysis.diagnosis.baseline import Baseline
from course_lib.analysis.diagnosis.data_signs import FEW
from course_lib.analysis.diagnosis.record import Record
from course_lib.analysis.diagnosis.scores import balanced, recalls


def class_name(record: Record, label: int) -> str:
    return repr(record.classes[label]) if label < len(record.classes) else f"class {label}"


def ignored_classes(record: Record) -> list[int]:
    """The classes that the run all but never gets right, the rarest first."""
    if record.targets:
        return []
    low = 0.25 / len(record.task.counts)
    in_val = np.bincount(record.val.y, minlength=len(record.task.counts))
    ignored = recalls(record.train_given, record.train.y) < low
    answered = np.bincount(record.val_given.argmax(axis=1), minlength=len(in_val))
    is_shunned = (in_val >= FEW) & (answered < in_val / 3)  # if not, a few misses may be luck
    ignored |= is_shunned & (recalls(record.val_given, record.val.y) < low)
    ignored |= (record.task.counts == 0) & (in_val > 0)
    return [int(label) for label in np.argsort(record.task.counts) if ignored[label]]


def missed_class(record: Record, label: int) -> str:
    is_it = record.val.y == label
    split, outputs = ("validation", record.val_given[is_it])
    if not is_it.any():
        split, outputs = "training", record.train_given[record.train.y == label]
    return (
        f"The run gets {np.sum(outputs.argmax(axis=1) == label)} of {len(outputs)} {split} "
        f"examples of {class_name(record, label)} right."
    )


def rare_class(record: Record) -> tuple[int, str] | None:
    """A class that is rare in training, and that the run ignores or mostly misses."""
    if record.targets:
        return None
    counts, recall = record.task.counts, recalls(record.val_given, record.val.y)
    in_val, ignored = np.bincount(record.val.y, minlength=len(counts)), ignored_classes(record)
    for label in map(int, np.argsort(counts)):
        ratio, others = counts[label] / counts.max(), np.arange(len(counts)) != label
        usual = balanced(record.val_given, record.val.y, others).value
        is_missed = recall[label] + 1 / np.sqrt(4 * in_val[label]) < 0.75 * usual
        is_mostly_missed = is_missed and recall[label] < 0.35
        if ratio < (0.5 if label in ignored else 0.3 if is_mostly_missed else 0.15 * is_missed):
            return label, (
                f"Only {counts[label]:,} of {counts.sum():,} training examples are "
                f"{class_name(record, label)}. {missed_class(record, label)}"
            )
    return None


def others_keep_up(record: Record, baseline: Baseline, label: int) -> bool:
    """Whether the run tells all the other classes apart about as well as a plain network."""
    others = np.arange(len(record.task.counts)) != label
    ours, theirs = (
        balanced(outputs, record.val.y, others)
        for outputs in (record.val_given, baseline.net_on_val)
    )
    return others.sum() > 1 and not theirs.beats(ours, 0.08, 2)
