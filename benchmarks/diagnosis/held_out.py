"""Data and faults that only the held-out part uses. Do not read this while tuning `diagnose`."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
from river import datasets
from sklearn.preprocessing import PolynomialFeatures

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
from benchmarks.diagnosis.sources import Source, with_splits
from benchmarks.diagnosis.training_faults import brisk
from benchmarks.diagnosis.ways import (
    adaptive,
    deepened,
    dense,
    many_classes,
    no_dropout,
    one_rate,
    pictures,
    plain,
    relus,
    table,
    way,
)
from course_lib import data, nn, optim
from course_lib.checks import Array
from course_lib.data import Split
from course_lib.nn.kernel import Output


def encoded(name: str, columns: pd.DataFrame, labels: Iterable) -> Source:
    """A table with its text columns one-hot, and its classes numbered."""
    y = np.unique(list(labels), return_inverse=True)[1]
    return Source(name, pd.get_dummies(columns).to_numpy(float), y)


def collected(stream: Iterable[tuple]) -> tuple[pd.DataFrame, tuple]:
    rows, labels = zip(*stream, strict=True)
    return pd.DataFrame(rows), labels


def sources() -> list[Source]:
    penguins = pd.read_csv(data.PENGUINS_CSV).dropna()
    spots, _ = collected(datasets.SolarFlare())
    genes, functions = collected(datasets.Yeast())
    return [
        encoded("penguins", penguins.drop(columns="species"), penguins["species"]),
        encoded("image segments", *collected(datasets.ImageSegments())),
        encoded("phishing", *collected(datasets.Phishing())),
        encoded("sunspot groups", spots.drop(columns="zurich-class"), spots["zurich-class"]),
        encoded("yeast genes", genes, pd.DataFrame(functions).iloc[:, 0]),
    ]


def linear_with_last_row(x: Array, W: Array, b: Array) -> Output:
    return x @ W + b, lambda dy: (dy @ W.T, np.outer(x[-1], dy[-1]), dy.sum(axis=0))


def leaky_relu_with_swapped_slopes(x: Array) -> Output:
    return np.where(x > 0, x, 0.01 * x), lambda dy: np.where(x > 0, 0.01 * dy, dy)


def steep_sigmoid(x: Array, gain: float) -> Output:
    y, backward = nn.sigmoid(gain * x)
    return y, lambda dy: gain * backward(dy)


def hard_sigmoid(x: Array) -> Output:
    return np.clip(x / 6 + 0.5, 0, 1), lambda dy: dy * (np.abs(x) < 3) / 6


def relu_then_softmax(x: Array) -> Output:
    rectified, first = nn.relu(x)
    y, second = bugs.softmax(rectified)
    return y, lambda dy: first(second(dy))


@dataclass(eq=False)
class ShrinkingMomentum(optim.Momentum):
    weight_decay: float = 0.0

    def step(self, x: Array, grad: Array) -> None:
        x *= 1 - self.weight_decay
        super().step(x, grad)


@dataclass(eq=False)
class AccumulatingAdam(optim.Adam):
    batches: int = 0

    def step(self, x: Array, grad: Array) -> None:
        if self.batches % 4 == 4:
            super().step(x, grad)
        self.batches += 1


@way("wrong backward pass")
def overwritten_gradient(setup: Setup, _: None) -> Setup:
    """= for += in a loop over the rows, so the weights' gradient is the last row's"""
    return with_linear(setup, linear_with_last_row)


@way("wrong backward pass", dense, relus)
def swapped_slopes(setup: Setup, _: None) -> Setup:
    """a leaky ReLU whose two slopes are swapped on the way back"""
    return replace(setup, activation=leaky_relu_with_swapped_slopes)


@way("labels out of step")
def sorted_as_text(setup: Setup, _: None) -> Setup:
    """the training files are read in the order 1, 10, 100, and their labels as 1, 2, 3"""
    train = setup.dataset.train
    return with_train(setup, train.X[np.arange(len(train)).astype(str).argsort()], train.y)


@way("labels out of step", severities=[0.02, 0.05, 0.1])
def dropped_rows(setup: Setup, share: float) -> Setup:
    """{:.0%} of the training rows are dropped, and the labels are cut to length"""
    train = setup.dataset.train
    X = train.X[setup.rng().random(len(train)) >= share]
    return with_train(setup, X, train.y[: len(X)])


@way("model too small", dense, many_classes, no_dropout, severities=[1, 2])
def narrow_middle(setup: Setup, units: int) -> Setup:
    """an autoencoder's waist of {} units"""
    return replace(setup, hidden=(setup.hidden[0], units, setup.hidden[0]))


@way("too much regularisation", dense, severities=[0.05, 0.1, 0.2])
def input_dropout(setup: Setup, keep_prob: float) -> Setup:
    """dropout on the inputs, with its drop rate of {} passed as keep_prob"""
    first = nn.Dropout("dropout0", keep_prob, setup.rng())
    return replace(setup, edit=lambda net: nn.Network([first, *net.layers], net.l2))


@way("too much regularisation", lambda setup: setup.rule is optim.Momentum, severities=[0.05, 0.1])
def decay_without_rate(setup: Setup, strength: float) -> Setup:
    """a weight decay of {} that is not multiplied by the rate"""
    return replace(setup, rule=partial(ShrinkingMomentum, weight_decay=strength))


@way("unscaled inputs")
def centred_only(setup: Setup, _: None) -> Setup:
    """the inputs are centred, but not divided by their spread"""
    return replace(setup, dataset=setup.raw.preprocessed(data.Center()))


@way("unscaled inputs", table, severities=[2, 3, 4])
def mixed_units(setup: Setup, powers: int) -> Setup:
    """the columns' units differ by up to {} powers of ten either way"""
    units = 10 ** setup.rng().uniform(-powers, powers, setup.dataset.features).astype(np.float32)
    return replace(setup, dataset=setup.dataset.map(lambda X: X * units))


@way("weights zero", dense, relus, lambda setup: len(setup.hidden) > 1, severities=[1, 2])
def skipped_layer(setup: Setup, number: int) -> Setup:
    """the loop that fills the weights skips layer {}, which stays at zero"""
    return with_tensors(setup, [f"linear{number}.W"], 0)


@way("weights too small", plain, severities=[0.1, 0.01], twin=deepened)
def scaled_down_twice(setup: Setup, factor: float) -> Setup:
    """He's weights, with an earlier factor of {} left in"""
    return replace(setup, init=lambda m, n, rng: factor * nn.he(m, n, rng))


@way("weights too large", dense, lambda setup: len(setup.hidden) > 1)
def unit_interval(setup: Setup, _: None) -> Setup:
    """uniform weights from 0 to 1"""
    return replace(setup, init=lambda m, n, rng: rng.random((m, n)), output_scale=1)


@way("weights too large", plain, twin=deepened)
def misplaced_bracket(setup: Setup, _: None) -> Setup:
    """Glorot's limit typed as sqrt(6 / fan_in + fan_out)"""

    def init(m: int, n: int, rng: np.random.Generator) -> Array:
        return rng.uniform(-1, 1, (m, n)) * np.sqrt(6 / m + n)

    return replace(setup, init=init)


@way("dead ReLUs", plain, relus, severities=[0.01, 0.001])
def prior_in_wrong_layer(setup: Setup, prior: float) -> Setup:
    """the output's bias for a prior of {} is given to the first layer"""
    first = hidden_tensors(setup, "linear{}.b")[:1]
    return with_tensors(setup, first, np.log(prior / (1 - prior)))


@way("saturating sigmoids", plain, severities=[10, 30, 100])
def steep_sigmoids(setup: Setup, gain: float) -> Setup:
    """sigmoids with a gain of {}, as a smooth threshold"""

    def threshold(x: Array) -> Output:
        return steep_sigmoid(x, gain)

    return replace(setup, activation=threshold)


@way("saturating sigmoids", plain, twin=deepened)
def deep_hard_sigmoids(setup: Setup, _: None) -> Setup:
    """hard sigmoids throughout a deep network"""
    return replace(setup, activation=hard_sigmoid)


@way("rate too high", one_rate)
def summed_loss(setup: Setup, _: None) -> Setup:
    """the rate is multiplied by the batch size, as a summed loss does"""
    return replace(setup, lr=setup.lr * setup.batch_size)


@way("rate too high", severities=[5, 10])
def growing_rate(setup: Setup, factor: float) -> Setup:
    """the rate is multiplied by {} at each cut, instead of divided"""

    def growing(lr: float, steps: int) -> optim.StepDecay:
        return optim.StepDecay(lr, every=max(steps // 5, 1), factor=factor)

    return replace(setup, decay=growing)


@way("rate too low", severities=[0.5, 0.8, 0.9])
def decay_per_batch(setup: Setup, factor: float) -> Setup:
    """a decay of {} for each epoch is applied after each batch"""

    def hasty(lr: float, steps: int) -> optim.StepDecay:
        return optim.StepDecay(lr, every=1, factor=factor)

    return replace(setup, decay=hasty)


@way("no decay", dense, many_classes, adaptive, severities=[20, 30, 50], twin=brisk)
def schedule_per_epoch(setup: Setup, factor: float) -> Setup:
    """a schedule in steps advances once an epoch, at {} times the usual rate"""

    def stalled(lr: float, steps: int) -> optim.Cosine:
        return optim.Cosine(lr, steps * setup.steps_per_epoch)

    return replace(setup, decay=stalled)


@way("too few steps", severities=[5, 10, 25])
def smoke_test(setup: Setup, steps: int) -> Setup:
    """a break after {} batches, left from a smoke test"""
    return replace(setup, steps=steps, decay=None)


@way("overfitting", table, no_dropout, severities=[100, 300])
def one_hot_ids(setup: Setup, values: int) -> Setup:
    """an id with {} values that says nothing, one-hot and scaled"""
    rng, codes = setup.rng(), np.eye(values, dtype=np.float32)
    dataset = setup.dataset.map(lambda X: np.c_[X, codes[rng.integers(values, size=len(X))]])
    return replace(setup, dataset=dataset.preprocessed(data.Standardize()))


@way("overfitting", table, no_dropout, lambda setup: setup.dataset.features <= 12)
def cubic_features(setup: Setup, _: None) -> Setup:
    """all products of up to three columns"""
    products = PolynomialFeatures(3, include_bias=False).fit(setup.dataset.train.X)
    dataset = with_splits(setup.dataset, lambda split: Split(products.transform(split.X), split.y))
    return replace(setup, dataset=dataset.preprocessed(data.Standardize()))


@way("splits differ", table)
def validation_scaled_twice(setup: Setup, _: None) -> Setup:
    """the scaler is applied to the validation rows twice"""
    scaler = data.Standardize().fit(setup.raw.train.X)
    return with_val_inputs(setup, scaler.transform(setup.dataset.val.X))


@way("splits differ", pictures)
def upside_down(setup: Setup, _: None) -> Setup:
    """the validation pictures are read from the bottom row up"""
    X = setup.dataset.val.X
    images = X.reshape(len(X), *setup.dataset.image_shape)
    return with_val_inputs(setup, images[:, ::-1].reshape(X.shape))


@way("rare class", severities=[0.01, 0.03])
def filtered_class(setup: Setup, share: float) -> Setup:
    """a filter on a column leaves one class with about {:.0%} of the training rows"""
    train = setup.dataset.train
    order = train.X[:, setup.rng().integers(setup.dataset.features)].argsort()
    kept = thinned(Split(train.X[order], train.y[order]), some_class(setup), share, at_least=2)
    shuffled = setup.rng().permutation(len(kept))
    return with_train(setup, kept.X[shuffled], kept.y[shuffled])


@way("leak", table, severities=[0.2, 0.35])
def collection_date(setup: Setup, spread: float) -> Setup:
    """a date, where the classes were collected in turn, give or take {} of a turn"""
    rng = setup.rng()
    turns = rng.permutation(len(setup.dataset.classes))
    return with_column(setup, lambda y: turns[y] + rng.normal(0, spread, len(y)))


@way("leak", table, severities=[0.7, 0.9])
def imputed_by_class(setup: Setup, share: float) -> Setup:
    """a column that is {:.0%} empty is filled with its median in each class"""
    rng = setup.rng()

    def filled(y: Array) -> Array:
        measured = pd.Series(rng.normal(y, 1)).mask(rng.random(len(y)) < share)
        medians = measured.groupby(y).transform("median")
        return measured.fillna(medians).fillna(measured.median()).to_numpy()

    return with_column(setup, filled)


@way("activation before the loss", many_classes)
def rectified_probabilities(setup: Setup, _: None) -> Setup:
    """ReLU and then softmax on the logits"""
    return with_last(setup, relu_then_softmax)


@way("weights never moved", adaptive)
def step_never_due(setup: Setup, _: None) -> Setup:
    """a step on every fourth batch, under a condition that is never true"""
    return replace(setup, rule=AccumulatingAdam)
