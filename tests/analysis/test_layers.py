import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose

from course_lib import nn
from course_lib.analysis import layer_stats

X, Y = np.random.default_rng(0).normal(size=(200, 4)), np.arange(200) % 3


def test_matches_pytorch(reference):
    case, net = reference("layer_stats"), nn.mlp([4, 6, 3], nn.tanh, dtype=float)
    net.tensors["linear1.W"][:], net.tensors["linear2.W"][:] = case.W1, case.W2
    (stats,) = layer_stats(net, case.X, case.y)
    for name in "outputs", "grads", "weight_grad":
        assert_allclose(getattr(stats, name), getattr(case, name), atol=1e-13)
    assert (stats.std, stats.grad_std) == pytest.approx((case.outputs.std(), case.grads.std()))


@pytest.mark.parametrize(
    "activation, dead, saturated",
    [(nn.relu, 0.25, 0), (nn.leaky_relu, 0, 0), (nn.tanh, 0, 0.25), (nn.sigmoid, 0, 0.25)],
)
def test_two_units_of_eight_pushed_far_to_the_left(activation, dead, saturated):
    net = nn.mlp([4, 8, 3], activation, init=nn.normal(0.1))
    net.tensors["linear1.b"][:2] = -6
    (stats,) = layer_stats(net, X, Y)
    assert (stats.dead, stats.saturated) == (dead, saturated)


def test_the_network_is_untouched():
    net = nn.mlp([4, 8, 8, 3], nn.maxout, batchnorm=True, keep_prob=0.5)
    before = pickle.dumps(net)
    assert [stats.saturated for stats in layer_stats(net, X, Y)] == [0, 0]
    assert pickle.dumps(net) == before


def test_exploding_signals_are_measured_without_overflow():
    last = layer_stats(nn.mlp([4, *[50] * 8, 3], init=nn.normal(300)), X, Y)[-1]
    assert 1e20 < last.std < np.inf
