"""Plain models that are easy to fit, and so show what the data allows."""

from collections import deque
from collections.abc import Callable
from zlib import crc32

import numpy as np

from course_lib import nn, optim
from course_lib.checks import Array
from course_lib.data import Dataset, Split, Standardize, StandardizePixels
from course_lib.data.preprocessing import Preprocessor, as_rows
from course_lib.training import Run, Steps, early_stopping, train_steps

Model = Callable[[Array], Array]  # from rows to their class scores
STEPS = 600
FOLDS = 6
MAX_COLUMNS = 200  # of a linear model; wider rows are projected at random


def scaler_for(is_pictures: bool) -> Preprocessor:
    return StandardizePixels() if is_pictures else Standardize()


def plain_net(features: int, classes: int) -> nn.Network:
    return nn.mlp([features, 96, 96, classes])


def last(updates: Steps) -> Run:
    return deque(updates, maxlen=1)[0]


def rows_of(split: Split, chosen: Array) -> Split:
    return Split(split.X[chosen], split.y[chosen])


def row_codes(X: Array) -> Array:
    """A number for each row, the same for equal rows."""
    return np.array([crc32(row.tobytes()) for row in X])


def folds_of(X: Array) -> Array:
    """Which fold each row is in. Copies of a row stay together, so none is tested on itself."""
    _, distinct = np.unique(row_codes(X), return_inverse=True)
    return distinct % FOLDS


class Baseline:
    """The outputs of a small network and of linear models, named for where they were tried.

    Each is fitted on the training split, unless its name begins with `val_` or says `within`,
    which is by cross-validation. The network never trains on `held_out`, a sixth of that split.
    """

    def __init__(self, train: Split, val: Split, classes: int, is_pictures: bool) -> None:
        scaler = scaler_for(is_pictures).fit(as_rows(train.X))
        self.train, self.val = (Split(scaler.transform(as_rows(s.X)), s.y) for s in (train, val))
        self.classes, folds = classes, folds_of(self.train.X)
        has_spare = np.count_nonzero(folds == 1) > 0
        self.held_out = rows_of(self.train, folds == 0)
        self.net = fit_net(
            rows_of(self.train, folds > 0) if has_spare else self.train, self.held_out, classes
        )
        self.net_on_val = self.net.logits(self.val.X)
        self.net_on_train = self.net.logits(self.train.X)
        self.net_on_held_out = self.net.logits(self.held_out.X)

        self.sparse_on_val = fit_sparse(self.train, classes)(self.val.X)
        self.val_sparse_on_train = fit_sparse(self.val, classes)(self.train.X)

        train, val = (Split(narrowed(split.X), split.y) for split in (self.train, self.val))
        self.linear_on_val = fit_linear(train, classes)(val.X)
        self.val_linear_on_train = fit_linear(val, classes)(train.X)
        self.linear_within_train = cross_validated(train, classes)
        self.linear_within_val = cross_validated(val, classes)
        both = Split(np.concatenate([train.X, val.X]), np.concatenate([train.y, val.y]))
        self.linear_within_both = cross_validated(both, classes)  # the training rows come first


def fit_net(train: Split, held_out: Split, classes: int) -> nn.Network:
    features = train.X.shape[1]
    rate = 0.01 if features < 100 else 1 / features
    optimizer = optim.Scheduled(optim.Adam(), lr=optim.Cosine(rate, STEPS))
    data = Dataset(train, held_out, held_out, tuple(map(str, range(classes))))
    updates = train_steps(plain_net(features, classes), data, optimizer, steps=STEPS, eval_every=20)
    return last(early_stopping(updates, patience=10)).net


def narrowed(X: Array) -> Array:
    if X.shape[1] <= MAX_COLUMNS:
        return X.astype(float)
    mixing = np.random.default_rng(0).standard_normal((X.shape[1], MAX_COLUMNS), np.float32)
    return (X @ mixing).astype(float)


def fit_linear(split: Split, classes: int) -> Model:
    """Fisher's linear discriminant, in which every class counts alike. It needs no tuning."""
    scaler = Standardize().fit(split.X)
    X, members = scaler.transform(split.X), np.eye(classes)[split.y]
    counts = members.sum(axis=0)
    means = members.T @ X / np.maximum(counts, 1)[:, None]
    scatter, (rows, columns) = X - means[split.y], X.shape
    covariance = scatter.T @ scatter / rows + (0.01 + columns / rows) * np.eye(columns)
    W = np.linalg.solve(covariance, means.T)
    b = np.where(counts > 0, -np.sum(means.T * W, axis=0) / 2, -1e6)
    return lambda rows: scaler.transform(rows) @ W + b


def class_gaps(split: Split, classes: int) -> Array:
    """For each class and column: how far the class's mean is from the mean of all, in spreads."""
    members = np.eye(classes, dtype=split.X.dtype)[split.y]
    counts = members.sum(axis=0)[:, None]
    gaps = members.T @ split.X / np.maximum(counts, 1) - split.X.mean(axis=0)
    return np.abs(gaps) * (counts > 0) / (split.X.std(axis=0) + 1e-9)


def telling_columns(split: Split, classes: int) -> Array:
    """The five columns that vary most between the classes."""
    counts = np.bincount(split.y, minlength=classes)
    return np.argsort(-counts @ class_gaps(split, classes) ** 2)[:5]


def fit_sparse(split: Split, classes: int) -> Model:
    """A linear model of a few columns, for a signal that is lost among many idle ones."""
    columns = telling_columns(split, classes)
    model = fit_linear(Split(split.X[:, columns], split.y), classes)
    return lambda rows: model(rows[:, columns])


def cross_validated(split: Split, classes: int) -> Array:
    """Each row's class scores, from a linear model that was fitted without it."""
    folds, outputs = folds_of(split.X), np.zeros((len(split), classes))
    for fold in np.unique(folds) if folds.any() else ():
        model = fit_linear(rows_of(split, folds != fold), classes)
        outputs[folds == fold] = model(split.X[folds == fold])
    return outputs
