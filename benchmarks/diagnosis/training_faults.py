"""Faults in the optimizer and in the length of the run."""

from dataclasses import replace

import numpy as np

from benchmarks.diagnosis import bugs
from benchmarks.diagnosis.setups import Setup, cosine
from benchmarks.diagnosis.ways import (
    adaptive,
    dense,
    many_classes,
    no_dropout,
    one_rate,
    pictures,
    plain,
    table,
    way,
)
from course_lib import optim


@way("rate too high", one_rate, severities=[30, 100, 300, 1000])
def high_rate(setup: Setup, factor: float) -> Setup:
    """{} times the usual rate"""
    return replace(setup, lr=setup.lr * factor)


@way("rate too high", adaptive, severities=[0.1, 0.3, 1, 3])
def high_adaptive_rate(setup: Setup, lr: float) -> Setup:
    """an adaptive optimizer with a rate of {}"""
    return replace(setup, lr=lr)


@way("rate too high", severities=[100, 500, 3000])
def high_peak(setup: Setup, factor: float) -> Setup:
    """a warm-up to {} times the usual rate"""

    def warm_up(lr: float, steps: int) -> optim.WarmUp:
        return optim.WarmUp(lr, steps // 3)

    return replace(setup, lr=setup.lr * factor, decay=warm_up)


@way("rate too low", severities=[30, 100, 1000])
def low_rate(setup: Setup, factor: float) -> Setup:
    """the usual rate divided by {}"""
    return replace(setup, lr=setup.lr / factor)


@way("rate too low", adaptive, severities=[1e-3, 3e-4, 1e-4])
def adams_rate_for_sgd(setup: Setup, lr: float) -> Setup:
    """plain SGD with Adam's rate of {}"""
    return replace(setup, rule=optim.SGD, lr=lr)


@way("rate too low", severities=[10_000, 100_000])
def endless_warm_up(setup: Setup, length: int) -> Setup:
    """a warm-up of {} steps, copied from a far longer run"""

    def warm_up(lr: float, steps: int) -> optim.WarmUp:
        return optim.WarmUp(lr, length)

    return replace(setup, decay=warm_up)


def brisk(setup: Setup, factor: float) -> Setup:
    """A twin with a bold rate and small batches, which its schedule calms."""
    lr = setup.lr * factor
    return replace(setup, lr=lr, batch_size=16, steps=max(setup.steps, 1000), decay=cosine)


@way("no decay", dense, many_classes, one_rate, severities=[3, 5, 8], twin=brisk)
def constant_rate(setup: Setup, factor: float) -> Setup:
    """the schedule is left out, at {} times the usual rate"""
    return replace(setup, decay=None)


@way("no decay", dense, many_classes, adaptive, severities=[20, 30, 50], twin=brisk)
def constant_adaptive_rate(setup: Setup, factor: float) -> Setup:
    """the schedule is left out, at {} times the usual adaptive rate"""
    return replace(setup, decay=None)


def noisy(setup: Setup, batch_size: int) -> Setup:
    """A twin with tiny batches, whose noise its schedule calms."""
    return replace(setup, batch_size=batch_size, steps=2000, decay=cosine)


@way("no decay", plain, pictures, one_rate, severities=[2, 4, 8], twin=noisy)
def constant_rate_tiny_batches(setup: Setup, batch_size: int) -> Setup:
    """the schedule is left out, with batches of {}"""
    return replace(setup, decay=None)


@way("no decay", dense, pictures, adaptive, severities=[15, 25, 40], twin=brisk)
def late_decay(setup: Setup, factor: float) -> Setup:
    """the first cut comes after the run's end, at {} times the usual rate"""

    def late(lr: float, steps: int) -> optim.StepDecay:
        return optim.StepDecay(lr, every=10 * steps)

    return replace(setup, decay=late)


@way("too few steps")
def steps_for_epochs(setup: Setup, _: None) -> Setup:
    """the number of epochs passed as steps"""
    return replace(setup, steps=setup.steps // setup.steps_per_epoch)


@way("too few steps", severities=[1, 1, 2])
def few_epochs(setup: Setup, epochs: int) -> Setup:
    """epochs={}, left from a trial"""
    return replace(setup, steps=epochs * setup.steps_per_epoch)


@way("too few steps", severities=[512, 2048])
def huge_batches(setup: Setup, size: int) -> Setup:
    """batches of {}, for as many epochs"""
    epochs, changed = setup.steps // setup.steps_per_epoch, replace(setup, batch_size=size)
    return replace(changed, steps=epochs * changed.steps_per_epoch)


@way(
    "overfitting",
    dense,
    no_dropout,
    lambda setup: len(setup.dataset.train) > 600,
    severities=[50, 100, 200, 300],
)
def few_rows(setup: Setup, rows: int) -> Setup:
    """as many steps on only {} training rows"""
    return replace(setup, dataset=setup.dataset.subset(train=rows, seed=setup.seed))


@way(
    "overfitting",
    table,
    adaptive,
    no_dropout,
    lambda setup: 250 < len(setup.dataset.train) < 1000,
    severities=[1000, 2000],
)
def large_and_long(setup: Setup, steps: int) -> Setup:
    """a large network for {} steps on a small table"""
    return replace(setup, hidden=(96, 96, 96), steps=steps, l2=0.0)


@way("overfitting", table, no_dropout, severities=[50, 200])
def useless_columns(setup: Setup, columns: int) -> Setup:
    """{} more columns that say nothing"""
    rng = setup.rng()
    dataset = setup.dataset.map(
        lambda X: np.c_[X, rng.standard_normal((len(X), columns), np.float32)]
    )
    return replace(setup, dataset=dataset)


@way("weights never moved")
def zero_rate(setup: Setup, _: None) -> Setup:
    """a rate of zero"""
    return replace(setup, lr=0.0)


@way("weights never moved", one_rate, severities=["RebindingSGD", "CopyingMomentum"])
def not_in_place(setup: Setup, bug: str) -> Setup:
    """{} does not update in place"""
    return replace(setup, rule=getattr(bugs, bug))


@way("weights never moved", adaptive)
def cleared_gradient(setup: Setup, _: None) -> Setup:
    """the gradient is cleared before the step"""
    return replace(setup, rule=bugs.ClearingAdam)
