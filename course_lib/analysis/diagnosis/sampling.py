"""A sample of a run's data: as its network takes it, and in the standard form that signs read."""

from dataclasses import replace

import numpy as np

from course_lib.analysis.diagnosis.anatomy import reads_ids
from course_lib.analysis.diagnosis.baseline import rows_of
from course_lib.analysis.diagnosis.outliers import outliers
from course_lib.analysis.diagnosis.record import Targets
from course_lib.analysis.diagnosis.tasks import Classification, Regression, Task
from course_lib.checks import Array
from course_lib.data import Dataset, Split, Standardize
from course_lib.training import Run

MAX_TRAIN, MAX_VAL = 10_000, 3000  # larger splits are sampled
MOST_IDS, MOST_PLACES = 300, 1000  # columns that count ids, and columns that say where each is


class Sample:
    """`data` is for the run's network, and `plain` for one that takes only quantities.

    `train` and `val` are in the standard form: those quantities, and labels or the targets that
    `tasks` describes. Outliers, which would drown every score, are left out of all but the
    training splits of `data` and `plain`. There, `usual` marks the other rows.
    """

    def __init__(self, run: Run) -> None:
        whole, net = run.dataset.without_test(), run.first_net
        data = replace(whole.subset(min(len(whole.train), MAX_TRAIN), MAX_VAL), target_scaler=None)
        self.has_ids = reads_ids(net, data.train.X)
        self.data, self.plain = data, counted(data) if self.has_ids else data
        self.train, self.val = self.plain.train, self.plain.val
        self.usual = np.ones(len(data.train), bool)
        self.targets: Targets | None = None
        if net.task == "regression":
            self.task: Task = Regression(len(whole.train), whole.outputs)
            self._standardise_targets()
        else:
            classes = net.logits(data.train.X[:1]).shape[1]
            self.task = Classification(np.bincount(whole.train.y, minlength=classes))

    def _standardise_targets(self) -> None:
        train, val = (
            Split(split.X, split.y.reshape(len(split), -1).astype(float))
            for split in (self.train, self.val)
        )
        self.usual, usual_in_val = (~rows for rows in outliers(train, val))
        scaler = Standardize().fit(train.y[self.usual])
        self.targets = Targets(scaler.mean, scaler.std, train.y.std(axis=0), train.y[~self.usual])
        self.train, self.val = (
            Split(split.X[rows], scaler.apply(split.y[rows]))
            for split, rows in ((train, self.usual), (val, usual_in_val))
        )
        self.data, self.plain = (
            replace(each, val=rows_of(each.val, usual_in_val)) for each in (self.data, self.plain)
        )


def counted(data: Dataset) -> Dataset:
    """Ids as quantities: how often each common one is in a row and, if there is room, where."""
    ids, counts = np.unique(data.train.X, return_counts=True)
    common = ids[np.argsort(-counts, kind="stable")[:MOST_IDS]].astype(int)
    places = range(data.train.X[0].size if data.train.X[0].size * len(common) <= MOST_PLACES else 0)

    def quantities(X: Array) -> Array:
        X = X.reshape(len(X), data.train.X[0].size)
        totals = np.column_stack([np.sum(each == X, axis=1) for each in common])
        return np.hstack([totals, *(X[:, [j]] == common for j in places)], dtype=np.float32)

    names = [f"count of id {each}" for each in common]
    names += [f"id {each} in column {j}" for j in places for each in common]
    return replace(data.map(quantities), feature_names=tuple(names))
