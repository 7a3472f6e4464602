"""Data and faults that only the held-out part uses. Do not read this while tuning `diagnose`."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from sklearn.datasets import load_wine
from statsmodels.datasets import modechoice, randhie, star98

from benchmarks.diagnosis import bugs
from benchmarks.diagnosis.data_faults import (
    some_class,
    thinned,
    with_column,
    with_train,
    with_val_inputs,
)
from benchmarks.diagnosis.network_faults import hidden_tensors, with_last, with_linear, with_tensors
from benchmarks.diagnosis.setups import Setup
from benchmarks.diagnosis.sources import Source, cut, fashion, with_splits
from benchmarks.diagnosis.training_faults import brisk
from benchmarks.diagnosis.ways import (
    adaptive,
    deepened,
    dense,
    many_classes,
    no_dropout,
    pictures,
    plain,
    relus,
    table,
    way,
)
from course_lib import nn, optim
from course_lib.checks import Array
from course_lib.data import Split
from course_lib.nn.kernel import Output


def sources() -> list[Source]:
    trips, patients, schools = (m.load_pandas() for m in (modechoice, randhie, star98))
    passed = schools.data["NABOVE"] / (schools.data["NABOVE"] + schools.data["NBELOW"])
    clothes = fashion(28)
    tops = np.isin(clothes.y, [0, 2, 4, 6])
    return [
        Source("wine", *load_wine(return_X_y=True)),
        Source("travel mode", trips.exog.to_numpy(), trips.endog.to_numpy()),
        Source("doctor's visits", patients.exog.to_numpy(), patients.endog.to_numpy() > 1),
        Source("schools in thirds", schools.exog.to_numpy(), cut(passed.to_numpy(), 3)),
        Source("tops 28x28", clothes.X[tops][:1500], clothes.y[tops][:1500] // 2, (28, 28)),
    ]


def relu_of_gradient(x: Array) -> Output:
    return np.maximum(x, 0), lambda dy: np.maximum(dy, 0)


def linear_with_averaged_rows(x: Array, W: Array, b: Array) -> Output:
    def backward(dy: Array) -> tuple[Array, Array, Array]:
        return dy @ W.T, np.outer(x.mean(axis=0), dy.sum(axis=0)), dy.sum(axis=0)

    return x @ W + b, backward


@dataclass(eq=False)
class ClearingAdam(optim.Adam):
    def step(self, x: Array, grad: Array) -> None:
        grad[:] = 0
        super().step(x, grad)


@way("wrong backward pass", dense, relus)
def rectified_gradient(setup: Setup, _: None) -> Setup:
    """ReLU applied to the gradient"""
    return replace(setup, activation=relu_of_gradient)


@way("wrong backward pass")
def averaged_rows(setup: Setup, _: None) -> Setup:
    """the batch is averaged before the weights' gradient is formed"""
    return with_linear(setup, linear_with_averaged_rows)


@way("labels out of step")
def sorted_inputs(setup: Setup, _: None) -> Setup:
    """the training rows are sorted by a column, without their labels"""
    train = setup.dataset.train
    return with_train(setup, train.X[train.X[:, setup.dataset.features // 2].argsort()], train.y)


@way("model too small", dense, many_classes, no_dropout, severities=[1, 2])
def narrow_end(setup: Setup, units: int) -> Setup:
    """a last hidden layer of {} units"""
    return replace(setup, hidden=(*setup.hidden, units))


@way("too much regularisation", lambda setup: setup.rule is optim.Adam, severities=[10, 30, 100])
def strong_decay(setup: Setup, strength: float) -> Setup:
    """AdamW with a weight decay of {}"""
    return replace(setup, rule=partial(optim.AdamW, weight_decay=strength))


@way("unscaled inputs", severities=[255, 10_000])
def scaled_twice(setup: Setup, divisor: float) -> Setup:
    """scaled inputs are divided again, by {}"""
    return replace(setup, dataset=setup.dataset.map(lambda X: X / divisor))


@way("unscaled inputs", table, severities=[20, 273, 2000])
def uncentred(setup: Setup, mean: float) -> Setup:
    """the columns have a mean of {}"""
    return replace(setup, dataset=setup.dataset.map(lambda X: X + mean))


@way("weights zero", plain, severities=[0.01, 0.1])
def zero_with_biases(setup: Setup, bias: float) -> Setup:
    """zero weights, and hidden biases of {}"""
    return with_tensors(replace(setup, init=nn.zeros), hidden_tensors(setup, "linear{}.b"), bias)


@way("weights too small", plain, twin=deepened)
def variance_for_spread(setup: Setup, _: None) -> Setup:
    """the variance 1 / fan_in used as the spread"""
    return replace(setup, init=lambda m, n, rng: rng.standard_normal((m, n)) / m)


@way("weights too large", dense)
def inverted_fan_in(setup: Setup, _: None) -> Setup:
    """a spread of sqrt(fan_in / 2)"""
    return replace(setup, init=lambda m, n, rng: rng.standard_normal((m, n)) * np.sqrt(m / 2))


@way("dead ReLUs", plain, relus, lambda setup: len(setup.hidden) > 1, severities=[0.75, 1])
def negative_weights(setup: Setup, shift: float) -> Setup:
    """uniform weights less {} instead of a half"""
    return replace(setup, init=lambda m, n, rng: (rng.random((m, n)) - shift) * np.sqrt(12 / m))


@way("dead ReLUs", relus, lambda setup: setup.batchnorm, severities=[-4, -6])
def negative_shift(setup: Setup, beta: float) -> Setup:
    """batch norm's shifts start at {}"""
    return with_tensors(setup, hidden_tensors(setup, "batchnorm{}.beta"), beta)


@way("saturating sigmoids", plain, severities=[3, 5, 8])
def flat_end(setup: Setup, bias: float) -> Setup:
    """sigmoids whose biases start at {}"""
    biases = hidden_tensors(setup, "linear{}.b")
    return with_tensors(replace(setup, activation=nn.sigmoid), biases, bias)


@way("rate too high", severities=[100, 500, 3000])
def high_peak(setup: Setup, factor: float) -> Setup:
    """a warm-up to {} times the usual rate"""

    def warm_up(lr: float, steps: int) -> optim.WarmUp:
        return optim.WarmUp(lr, steps // 3)

    return replace(setup, lr=setup.lr * factor, decay=warm_up)


@way("rate too low", severities=[10_000, 100_000])
def endless_warm_up(setup: Setup, length: int) -> Setup:
    """a warm-up of {} steps, copied from a far longer run"""

    def warm_up(lr: float, steps: int) -> optim.WarmUp:
        return optim.WarmUp(lr, length)

    return replace(setup, decay=warm_up)


@way("no decay", dense, pictures, adaptive, severities=[15, 25, 40], twin=brisk)
def late_decay(setup: Setup, factor: float) -> Setup:
    """the first cut comes after the run's end, at {} times the usual rate"""

    def late(lr: float, steps: int) -> optim.StepDecay:
        return optim.StepDecay(lr, every=10 * steps)

    return replace(setup, decay=late)


@way("too few steps", severities=[512, 2048])
def huge_batches(setup: Setup, size: int) -> Setup:
    """batches of {}, for as many epochs"""
    epochs, changed = setup.steps // setup.steps_per_epoch, replace(setup, batch_size=size)
    return replace(changed, steps=epochs * changed.steps_per_epoch)


@way("overfitting", table, no_dropout, severities=[50, 200])
def useless_columns(setup: Setup, columns: int) -> Setup:
    """{} more columns that say nothing"""
    rng = setup.rng()
    dataset = setup.dataset.map(
        lambda X: np.c_[X, rng.standard_normal((len(X), columns), np.float32)]
    )
    return replace(setup, dataset=dataset)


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


@way("rare class", many_classes, severities=[0.005, 0.02])
def two_rare_classes(setup: Setup, share: float) -> Setup:
    """two classes are each about {:.1%} of the training rows"""
    train, first = setup.dataset.train, some_class(setup)
    for label in first, (first + 1) % len(setup.dataset.classes):
        train = thinned(train, label, share, at_least=2)
    return with_train(setup, train.X, train.y)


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


def sigmoid_then_softmax(x: Array) -> Output:
    squashed, first = nn.sigmoid(x)
    y, second = bugs.softmax(squashed)
    return y, lambda dy: first(second(dy))


@way("activation before the loss", many_classes)
def activated_twice(setup: Setup, _: None) -> Setup:
    """sigmoid and then softmax on the logits"""
    return with_last(setup, sigmoid_then_softmax)


@way("activation before the loss", many_classes)
def tanh_logits(setup: Setup, _: None) -> Setup:
    """tanh on the logits"""
    return with_last(setup, nn.tanh)


@way("weights never moved", adaptive)
def cleared_gradient(setup: Setup, _: None) -> Setup:
    """the gradient is cleared before the step"""
    return replace(setup, rule=ClearingAdam)
