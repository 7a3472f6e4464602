"""Faults in the data and its preparation."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from benchmarks.diagnosis.setups import Setup
from benchmarks.diagnosis.sources import with_splits
from benchmarks.diagnosis.ways import many_classes, pictures, table, way
from course_lib import data
from course_lib.checks import Array
from course_lib.data import Split


def with_train(setup: Setup, X: Array, y: Array) -> Setup:
    return replace(setup, dataset=replace(setup.dataset, train=Split(X, y)))


def with_val_inputs(setup: Setup, X: Array) -> Setup:
    return replace(setup, dataset=replace(setup.dataset, val=Split(X, setup.dataset.val.y)))


def with_column(setup: Setup, values: Callable[[Array], Array]) -> Setup:
    """One more column, made from the labels of all rows and scaled like the others."""
    dataset, rows = setup.dataset, len(setup.dataset.train)
    column = values(np.concatenate([dataset.train.y, dataset.val.y]))
    column = (column - column[:rows].mean()) / column[:rows].std()
    place = setup.rng().integers(dataset.features + 1)

    def extend(split: Split) -> Split:
        part = column[:rows] if split is dataset.train else column[rows:]
        return Split(np.insert(split.X, place, part, axis=1), split.y)

    return replace(setup, dataset=with_splits(dataset, extend))


def thinned(split: Split, label: int, share: float, at_least: int) -> Split:
    """The split with so few rows of `label` that they are about `share` of it."""
    rows = np.flatnonzero(split.y == label)
    dropped = rows[max(round(share * (len(split) - len(rows))), at_least) :]
    return Split(np.delete(split.X, dropped, axis=0), np.delete(split.y, dropped))


def some_class(setup: Setup) -> int:
    return int(setup.rng().integers(len(setup.dataset.classes)))


@way("labels out of step")
def shuffled_after_split(setup: Setup, _: None) -> Setup:
    """the training rows are shuffled without their labels"""
    return replace(setup, dataset=data.shuffle_labels(setup.dataset, setup.seed))


@way("labels out of step")
def shuffled_before_split(setup: Setup, _: None) -> Setup:
    """all rows are shuffled without their labels"""
    rng = setup.rng()
    dataset = with_splits(setup.dataset, lambda split: Split(split.X, rng.permutation(split.y)))
    return replace(setup, dataset=dataset)


@way("labels out of step", severities=[0.05, 0.15, 0.3])
def slipped(setup: Setup, share: float) -> Setup:
    """the training labels slip by one row after the first {:.0%}"""
    train = setup.dataset.train
    start = round(share * len(train))
    return with_train(setup, train.X, np.r_[train.y[:start], np.roll(train.y[start:], 1)])


@way("labels out of step")
def sorted_inputs(setup: Setup, _: None) -> Setup:
    """the training rows are sorted by a column, without their labels"""
    train = setup.dataset.train
    return with_train(setup, train.X[train.X[:, setup.dataset.features // 2].argsort()], train.y)


@way("unscaled inputs", table)
def raw_table(setup: Setup, _: None) -> Setup:
    """the columns keep their own units"""
    return replace(setup, dataset=setup.raw)


@way("unscaled inputs", pictures)
def raw_pixels(setup: Setup, _: None) -> Setup:
    """pixels from 0 to 255"""
    return replace(setup, dataset=setup.raw.map(lambda X: X * (255 / setup.raw.train.X.max())))


@way("unscaled inputs", table, severities=[100, 1000, 50_000])
def one_large_column(setup: Setup, size: float) -> Setup:
    """one column has values of about {}"""
    is_large = np.arange(setup.dataset.features) == setup.rng().integers(setup.dataset.features)
    dataset = setup.dataset.map(lambda X: np.where(is_large, size * (1 + X / 3), X))
    return replace(setup, dataset=dataset)


@way("unscaled inputs", severities=[255, 10_000])
def scaled_twice(setup: Setup, divisor: float) -> Setup:
    """scaled inputs are divided again, by {}"""
    return replace(setup, dataset=setup.dataset.map(lambda X: X / divisor))


@way("unscaled inputs", table, severities=[20, 273, 2000])
def uncentred(setup: Setup, mean: float) -> Setup:
    """the columns have a mean of {}"""
    return replace(setup, dataset=setup.dataset.map(lambda X: X + mean))


@way("splits differ")
def raw_validation(setup: Setup, _: None) -> Setup:
    """only the training split is scaled"""
    return with_val_inputs(setup, setup.raw.val.X)


@way("splits differ", table)
def reordered_columns(setup: Setup, _: None) -> Setup:
    """the validation columns come in another order"""
    return with_val_inputs(setup, setup.rng().permutation(setup.dataset.val.X, axis=1))


@way("splits differ", severities=[0.5, 1, 2])
def drifted(setup: Setup, spreads: float) -> Setup:
    """each validation column is offset by about {} standard deviations"""
    X = setup.dataset.val.X
    offsets = setup.rng().standard_normal(X.shape[1], np.float32) * X.std(axis=0)
    return with_val_inputs(setup, X + spreads * offsets)


@way("splits differ", pictures, severities=[1, 2])
def off_centre(setup: Setup, pixels: int) -> Setup:
    """the validation pictures lie {} pixels to the right"""
    X = setup.dataset.val.X
    images = X.reshape(len(X), *setup.dataset.image_shape)
    return with_val_inputs(setup, np.roll(images, pixels, axis=2).reshape(X.shape))


@way("splits differ", pictures)
def transposed(setup: Setup, _: None) -> Setup:
    """the validation pictures are transposed"""
    X = setup.dataset.val.X
    images = X.reshape(len(X), *setup.dataset.image_shape)
    return with_val_inputs(setup, images.swapaxes(1, 2).reshape(X.shape))


@way("splits differ", table, severities=[0.3, 0.6])
def missing_columns(setup: Setup, share: float) -> Setup:
    """{:.0%} of the validation columns are missing, and filled with the mean"""
    order = setup.rng().permutation(setup.dataset.features)
    return with_val_inputs(setup, setup.dataset.val.X * (order >= share * len(order)))


@way("rare class", severities=[0.005, 0.01, 0.03])
def rare_in_training(setup: Setup, share: float) -> Setup:
    """one class is about {:.1%} of the training rows"""
    train = thinned(setup.dataset.train, some_class(setup), share, at_least=2)
    return with_train(setup, train.X, train.y)


@way("rare class", lambda setup: len(setup.dataset.val) > 180, severities=[0.01, 0.02, 0.05])
def rare_everywhere(setup: Setup, share: float) -> Setup:
    """one class is about {:.0%} of both splits"""
    label = some_class(setup)
    dataset = with_splits(setup.dataset, lambda split: thinned(split, label, share, at_least=8))
    return replace(setup, dataset=dataset)


@way("rare class", many_classes, severities=[0.005, 0.02])
def two_rare_classes(setup: Setup, share: float) -> Setup:
    """two classes are each about {:.1%} of the training rows"""
    train, first = setup.dataset.train, some_class(setup)
    for label in first, (first + 1) % len(setup.dataset.classes):
        train = thinned(train, label, share, at_least=2)
    return with_train(setup, train.X, train.y)


@way("leak", table)
def sorted_id(setup: Setup, _: None) -> Setup:
    """an id column, from a table sorted by label"""
    rng = setup.rng()
    return with_column(setup, lambda y: np.lexsort((rng.random(len(y)), y)).argsort())


@way("leak", table, severities=[1, 0.95, 0.85])
def filled_in_afterwards(setup: Setup, share: float) -> Setup:
    """an amount that is filled in for {:.0%} of one class, and zero elsewhere"""
    rng, label = setup.rng(), some_class(setup)

    def amounts(y: Array) -> Array:
        return (y == label) * (rng.random(len(y)) < share) * rng.lognormal(0, 0.4, len(y))

    return with_column(setup, amounts)


@way("leak", table, severities=[0, 0.03, 0.1])
def outcome_code(setup: Setup, share: float) -> Setup:
    """a code for the outcome, with {:.0%} of its entries at random"""
    rng = setup.rng()
    return with_column(setup, lambda y: np.where(rng.random(len(y)) < share, rng.permutation(y), y))


@way("leak", table, severities=[2, 3])
def target_encoded(setup: Setup, rows: int) -> Setup:
    """the mean label of groups of {} rows, taken before the split"""

    def means(y: Array) -> Array:
        groups = setup.rng().permutation(len(y)) // rows
        return (np.bincount(groups, y) / np.bincount(groups))[groups]

    return with_column(setup, means)


@way("leak", pictures, severities=[3, 6])
def marked(setup: Setup, brightness: float) -> Setup:
    """each class's pictures carry a mark of their own, {} spreads bright"""

    def mark(split: Split) -> Split:
        X = split.X.copy()
        X[np.arange(len(X)), split.y] += brightness * setup.dataset.train.X.std()
        return Split(X, split.y)

    return replace(setup, dataset=with_splits(setup.dataset, mark))
