"""Regressions on noisy data, where the best R^2 is about a half."""

import pickle
import re
from dataclasses import replace

import numpy as np
import pytest

from course_lib import data, diagnose, nn, optim, train

rng = np.random.default_rng(0)
X = rng.normal(size=(1000, 4))
Y = (X[:, 0] + np.abs(X[:, 1]) + X[:, 2] * X[:, 3] / 2 + rng.normal(0, 1.1, 1000)) / 2
WILD = np.where(np.arange(1000) % 25, Y, 99)


def regression(X=X, y=Y):
    return data.from_arrays(X, y, task="regression")


SOUND = regression()


def fit(dataset=SOUND, hidden=(32,), lr=0.01, steps=200, last=None, loss=nn.squared_error, **more):
    net = nn.mlp([dataset.features, *hidden, dataset.outputs], loss=loss, **more)
    if last:
        net = nn.Network([*net.layers, nn.Activation("last", last)], loss=loss)
    return train(net, dataset, optim.Adam(lr), steps=steps)


def no_mask(x):
    return np.maximum(x, 0), lambda dy: dy


RUNS = [
    ("healthy", {}),
    ("healthy", {"dataset": regression(y=np.column_stack([Y, Y + X[:, 3]]))}),
    ("healthy", {"dataset": regression(y=WILD), "loss": nn.huber}),
    ("healthy", {"dataset": regression(y=1 / (1 + np.exp(-Y))), "last": nn.sigmoid}),
    ("rate too high", {"lr": 10}),
    ("rate too low", {"lr": 1e-6}),
    ("unscaled inputs", {"dataset": regression(X * [1, 300, 0.01, 5] + 500)}),
    ("unscaled targets", {"dataset": regression(y=Y * 1e5)}),
    ("unscaled targets", {"dataset": regression(y=Y * 1e-5)}),
    ("outliers in the targets", {"dataset": regression(y=WILD)}),
    ("weights zero", {"init": nn.zeros}),
    ("weights too large", {"init": nn.normal(10), "hidden": (32, 32)}),
    ("activation before the loss", {"dataset": regression(y=Y - 1), "last": nn.relu}),
    ("overfitting", {"dataset": SOUND.subset(60), "hidden": (64, 64)}),
    ("overfitting", {"dataset": SOUND.subset(300, 40), "steps": 4000}),  # a vague validation score
    ("overfitting", {"dataset": SOUND.subset(200, 40), "steps": 2000}),  # and a lucky one
    ("model too small", {"dataset": regression(y=X[:, 0] * X[:, 1]), "hidden": (1,)}),
    ("too much regularisation", {"l2": 3}),
    ("targets out of step", {"dataset": data.shuffle_labels(SOUND)}),
    ("splits differ", {"dataset": replace(SOUND, val=data.Split(SOUND.val.X, SOUND.val.y + 2))}),
    ("splits differ", {"dataset": replace(SOUND, val=data.Split(SOUND.val.X * 3, SOUND.val.y))}),
    ("leak", {"dataset": regression(np.column_stack([X, Y + rng.normal(0, 0.1, 1000)]))}),
    ("wrong backward pass", {"activation": no_mask}),
]


@pytest.mark.parametrize("verdict, settings", RUNS, ids=[run[0] for run in RUNS])
def test_the_first_cause_in_the_words_of_a_regression(verdict, settings):
    diagnosis = diagnose(fit(**settings))
    assert diagnosis.verdict == verdict, diagnosis
    assert not re.search("accuracy|class|label|softmax", repr(diagnosis))


def test_the_score_is_the_runs_own_and_the_run_is_untouched():
    run = fit(regression(y=Y * 50 + 200).with_standardized_targets())
    before = pickle.dumps(run)
    assert f"The run scores {run.val_score:.2f}." in diagnose(run).summary
    assert pickle.dumps(run) == before


def test_a_raw_table_needs_both_cures():
    diagnosis = diagnose(fit(regression(X * [1, 300, 0.01, 5] + 500, Y * 1e4 + 1e5)))
    assert {cause.id for cause in diagnosis.causes[:2]} == {"unscaled_inputs", "unscaled_targets"}


def test_outliers_that_shrank_the_other_targets_and_the_advice_for_them():
    dataset = regression(y=WILD).with_standardized_targets()
    cause = diagnose(fit(dataset)).causes[0]
    assert cause.name == "outliers in the targets"
    mean, spread = map(
        float, re.search(r"mean of (\S+) and a spread of (\S+)\. ", cause.evidence).groups()
    )
    train, val = (data.Split(s.X, (s.y - mean) / spread) for s in (dataset.train, dataset.val))
    assert diagnose(fit(replace(dataset, train=train, val=val), loss=nn.huber)).healthy


def test_with_no_signal_it_says_that_it_cannot_tell():
    for seed in range(3):
        diagnosis = diagnose(fit(regression(y=np.random.default_rng(seed).permutation(Y))))
        assert "uninformative inputs" in diagnosis.undecided


@pytest.mark.parametrize("y", [3 * X[:, 0] + X[:, 1] / 2, np.exp(X[:, 0] + X[:, 1] / 2)])
def test_a_column_that_matters_most_is_no_leak_and_a_long_tail_no_outliers(y):
    assert diagnose(fit(regression(y=y).with_standardized_targets())).healthy
