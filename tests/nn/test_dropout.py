from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from course_lib import nn


def test_matches_pytorch_given_its_mask(reference):
    case = reference("dropout")
    same_draws = SimpleNamespace(random=lambda shape, dtype: (case.y == 0).astype(dtype))
    y, backward = nn.dropout(case.x, keep_prob=0.75, rng=same_draws)
    assert_allclose(y, case.y)
    assert_allclose(backward(case.dy), case.dx)


@pytest.mark.parametrize("kernel, mean", [(nn.dropout, 1), (nn.plain_dropout, 0.8)])
def test_keeping_80_percent_drops_20_and_evaluation_matches_the_mean(kernel, mean):
    x, rng = np.ones((500, 400), np.float32), np.random.default_rng(0)
    y, backward = kernel(x, keep_prob=np.float64(0.8), rng=rng)
    assert np.mean(y == 0) == pytest.approx(0.2, abs=0.005)
    assert y.mean() == pytest.approx(mean, abs=0.005)
    assert_array_equal(backward(x), y)
    evaluated, _ = kernel(x, keep_prob=np.float64(0.8), rng=rng, training=False)
    assert_array_equal(evaluated, x * mean)
    assert y.dtype == evaluated.dtype == np.float32


def test_a_network_drops_in_training_only():
    X, y = np.random.default_rng(0).normal(size=(20, 4)), np.arange(20) % 3
    net = nn.mlp([4, 30, 30, 3], keep_prob=0.5)
    assert net.loss_and_grad(X, y)[0] != net.loss_and_grad(X, y)[0]
    assert_array_equal(net.predict_proba(X), nn.mlp([4, 30, 30, 3]).predict_proba(X))


@pytest.mark.parametrize("keep_prob", [0, -0.1, 80, np.nan])
def test_an_impossible_keep_prob_is_refused(keep_prob):
    with pytest.raises(ValueError, match="chance of keeping"):
        nn.mlp([4, 5, 3], keep_prob=keep_prob)
