"""Plain models that are easy to fit, and so show what the data allows."""

from collections import deque
from functools import cached_property
from zlib import crc32

import numpy as np

from course_lib import nn, optim
from course_lib.analysis.diagnosis.linear import Model
from course_lib.analysis.diagnosis.tasks import Task
from course_lib.checks import Array
from course_lib.data import Dataset, Split, Standardize, StandardizePixels
from course_lib.data.preprocessing import Preprocessor, as_rows
from course_lib.nn.loss_inputs import Loss
from course_lib.training import Run, Steps, early_stopping, train_steps

STEPS = 600
FOLDS = 6
MAX_COLUMNS = 200  # of a linear model; wider rows are projected at random
WIDE = 40  # columns, among which a few that matter can be lost


def scaler_for(is_pictures: bool) -> Preprocessor:
    return StandardizePixels() if is_pictures else Standardize()


def plain_net(features: int, outputs: int, loss: Loss) -> nn.Network:
    return nn.mlp([features, 96, 96, outputs], loss=loss)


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
    No model is fitted until it is asked for.
    """

    def __init__(self, train: Split, val: Split, task: Task, is_pictures: bool) -> None:
        scaler = scaler_for(is_pictures).fit(as_rows(train.X))
        self.train, self.val = (Split(scaler.transform(as_rows(s.X)), s.y) for s in (train, val))
        self.task = task
        self.held_out = rows_of(self.train, folds_of(self.train.X) == 0)
        self._train, self._val = (Split(narrowed(s.X), s.y) for s in (self.train, self.val))

    @cached_property
    def rivals(self) -> list[Array]:
        """The validation outputs that a run is compared with."""
        linear = [self.linear_on_val] + [self.sparse_on_val] * (self.train.X.shape[1] > WIDE)
        return [self.net_on_val, *(each + self.task.log_shares for each in linear)]

    @cached_property
    def net(self) -> nn.Network:
        task = self.task
        net = plain_net(self.train.X.shape[1], task.outputs, task.plain_loss)
        classes = () if task.name == "regression" else tuple(map(str, range(task.outputs)))
        return fit_net(net, self.train, classes)

    @cached_property
    def net_on_val(self) -> Array:
        return self.net.outputs(self.val.X)

    @cached_property
    def net_on_train(self) -> Array:
        return self.net.outputs(self.train.X)

    @cached_property
    def net_on_held_out(self) -> Array:
        return self.net.outputs(self.held_out.X)

    @cached_property
    def sparse_on_val(self) -> Array:
        return fit_sparse(self.train, self.task)(self.val.X)

    @cached_property
    def val_sparse_on_train(self) -> Array:
        return fit_sparse(self.val, self.task)(self.train.X)

    @cached_property
    def linear_on_val(self) -> Array:
        return self.task.fit_linear(self._train)(self._val.X)

    @cached_property
    def val_linear_on_train(self) -> Array:
        return self.task.fit_linear(self._val)(self._train.X)

    @cached_property
    def linear_within_train(self) -> Array:
        return cross_validated(self._train, self.task)

    @cached_property
    def linear_within_val(self) -> Array:
        return cross_validated(self._val, self.task)

    @cached_property
    def both_y(self) -> Array:
        """The training rows come first."""
        return np.concatenate([self.train.y, self.val.y])

    @cached_property
    def linear_within_both(self) -> Array:
        both = Split(np.concatenate([self._train.X, self._val.X]), self.both_y)
        return cross_validated(both, self.task)


def fit_net(net: nn.Network, train: Split, classes: tuple[str, ...]) -> nn.Network:
    """Train on all but the first fold, which says when to stop."""
    features, folds = train.X.shape[1], folds_of(train.X)
    rate = 0.01 if features < 100 else 1 / features
    optimizer = optim.Scheduled(optim.Adam(), lr=optim.Cosine(rate, STEPS))
    held_out = rows_of(train, folds == 0)
    data = Dataset(rows_of(train, folds > 0) if folds.any() else train, held_out, held_out, classes)
    updates = train_steps(net, data, optimizer, steps=STEPS, eval_every=20)
    return last(early_stopping(updates, patience=10)).net


def narrowed(X: Array) -> Array:
    if X.shape[1] <= MAX_COLUMNS:
        return X.astype(float)
    mixing = np.random.default_rng(0).standard_normal((X.shape[1], MAX_COLUMNS), np.float32)
    return (X @ mixing).astype(float)


def telling_columns(split: Split, task: Task) -> Array:
    """The five columns that say most about y by themselves."""
    return np.argsort(-task.relevance(split))[:5]


def fit_sparse(split: Split, task: Task) -> Model:
    """A linear model of a few columns, for a signal that is lost among many idle ones."""
    columns = telling_columns(split, task)
    model = task.fit_linear(Split(split.X[:, columns], split.y))
    return lambda rows: model(rows[:, columns])


def cross_validated(split: Split, task: Task) -> Array:
    """Each row's outputs, from a linear model that was fitted without it."""
    folds, outputs = folds_of(split.X), np.zeros((len(split), task.outputs))
    for fold in np.unique(folds) if folds.any() else ():
        model = task.fit_linear(rows_of(split, folds != fold))
        outputs[folds == fold] = model(split.X[folds == fold])
    return outputs
