"""Runs with a loss other than the usual one."""

from functools import partial

import numpy as np
import pytest

from course_lib import data, diagnose, nn, optim, train
from tests.analysis import own_losses

rng = np.random.default_rng(0)
X = rng.normal(size=(1500, 3))
SUM = X.sum(axis=1)
CLASSES = data.from_arrays(X, SUM + rng.normal(0, 0.7, 1500) > 0.5)
NUMBERS = data.from_arrays(X, SUM / 2 + rng.normal(0, 0.5, 1500), task="regression")
COUNTS = data.from_arrays(X, rng.poisson(np.exp(1.5 + SUM / 4)), task="regression")

CORRECT = {
    "focal": (own_losses.focal, CLASSES, 2),
    "logistic": (own_losses.logistic, CLASSES, 1),
    "summed": (own_losses.summed, CLASSES, 2),
    "hinge": (own_losses.hinge, CLASSES, 2),
    "weighted": (partial(nn.cross_entropy, class_weights=[1, 6]), CLASSES, 2),
    "smoothed": (partial(nn.cross_entropy, label_smoothing=0.5), CLASSES, 2),
    "log-cosh": (own_losses.log_cosh, NUMBERS, 1),
    "quantile": (partial(own_losses.quantile, q=0.95), NUMBERS, 1),
    "gaussian": (own_losses.gaussian, NUMBERS, 2),
    "poisson": (own_losses.poisson, COUNTS, 1),
}


def fit(loss, dataset, outputs, lr=0.01, last=None, **options):
    layers = nn.mlp([3, 16, outputs], **options).layers
    net = nn.Network([*layers, nn.Activation("last", last)] if last else layers, loss=loss)
    return train(net, dataset, optim.Adam(lr), steps=200)


@pytest.mark.parametrize("name", CORRECT)
def test_a_correct_loss_is_healthy(name):
    assert diagnose(fit(*CORRECT[name])).healthy


@pytest.mark.parametrize("name", ["logistic", "smoothed", "quantile"])
def test_a_loss_hides_no_fault(name):
    assert diagnose(fit(*CORRECT[name], lr=1e-6)).verdict == "rate too low"


@pytest.mark.parametrize("name", ["focal", "logistic", "quantile"])
def test_a_wrong_gradient_is_laid_at_the_loss_and_a_wrong_layer_is_not(name):
    loss, *rest = CORRECT[name]

    def forgets_the_mean(outputs, y):
        value, gradient = loss(outputs, y)
        return value, gradient * len(y)

    def no_mask(x):
        return np.maximum(x, 0), lambda dy: dy

    assert [c.id for c in diagnose(fit(forgets_the_mean, *rest)).causes] == ["wrong_loss_gradient"]
    assert [c.id for c in diagnose(fit(loss, *rest, activation=no_mask)).causes] == [
        "wrong_backward"
    ]


def test_an_activation_is_a_bug_only_where_the_loss_takes_logits():
    assert diagnose(fit(own_losses.brier, CLASSES, 2, last=nn.sigmoid)).healthy
    for name in "focal", "logistic":
        verdict = diagnose(fit(*CORRECT[name], last=nn.sigmoid)).verdict
        assert verdict == "activation before the loss"


def test_class_weights_cure_a_rare_class():
    rare = data.from_arrays(X, SUM + np.random.default_rng(1).normal(0, 3, 1500) > 4.5)
    advice = {c.id: c.advice for c in diagnose(fit(nn.softmax_cross_entropy, rare, 2)).causes}
    assert "class_weights" in advice["rare_class"]
    weighted = partial(nn.cross_entropy, class_weights=1 / np.bincount(rare.train.y))
    assert diagnose(fit(weighted, rare, 2)).healthy
