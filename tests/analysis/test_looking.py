"""Looking at a network changes nothing in it, and so nothing in how it trains."""

from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from course_lib import data, gradcheck, gradcheck_network, nn, optim, train, training
from course_lib.analysis import NetworkObjective, curvature, layer_stats

MOONS = data.moons(40)
X, Y = MOONS.train.X[:8], MOONS.train.y[:8]


class Counter(nn.Layer):
    """Changes its statistic in place."""

    statistics = ("seen",)

    def __init__(self):
        super().__init__("counter", nn.tanh)
        self.seen = np.zeros(1)

    def forward(self, x, params, training):
        self.seen += training
        return self.kernel(x)


def restless_net():
    *hidden, last = nn.mlp([2, 4, 2], nn.tanh, batchnorm=True, keep_prob=0.7).layers
    return nn.Network([*hidden, Counter(), last], dtype=float)


def hessian_product(net):
    objective = NetworkObjective(net, X, Y)
    return curvature.hessian_vector_product(objective, objective.start, objective.start)


OBSERVERS = {
    "loss": lambda net: net.loss(X, Y),
    "evaluate": lambda net: net.evaluate(X, Y),
    "predict_proba": lambda net: net.predict_proba(X),
    "layer_stats": lambda net: layer_stats(net, X, Y)[0].grads,
    "gradcheck_network": lambda net: gradcheck_network(net, X, Y).verdict,
    "curvature": hessian_product,
    "with_parameters": lambda net: training.with_parameters(net, net.params, X).logits(X),
    "Stack": lambda net: nn.Stack(net, 2).loss_and_grad(X, Y)[0],
}


@pytest.mark.parametrize("name", OBSERVERS)
def test_a_watched_network_trains_as_an_unwatched_one(name):
    watched, unwatched = restless_net(), restless_net()
    for _ in range(2):
        assert_array_equal(OBSERVERS[name](watched), OBSERVERS[name](watched))
        for net in watched, unwatched:
            train(net, MOONS, optim.SGD(0.1), steps=2)
    assert_array_equal(watched.logits(X), unwatched.logits(X))
    assert watched.layers[-2].seen == 4


def test_a_loss_that_fails_leaves_no_trace_either():
    net, twin = restless_net(), restless_net()
    with pytest.raises(ValueError, match="labels"):
        net.loss(X, Y + 5)
    assert_array_equal(net.logits(X), twin.logits(X))
    assert net.loss_and_grad(X, Y)[0] == twin.loss_and_grad(X, Y)[0]


def test_the_loss_has_the_masks_of_the_latest_gradient():
    net = restless_net()
    net.loss_and_grad(X, Y)
    loss, grad = net.loss_and_grad(X, Y)

    def f(params):
        net.params = params
        return net.loss(X, Y)

    assert net.loss(X, Y) == loss and gradcheck(f, net.params, grad).verdict == "ok"


def test_a_generator_inside_a_partial_is_held_still_too():
    rng = np.random.default_rng(0)
    *hidden, last = nn.mlp([2, 4, 2], nn.tanh).layers
    noise = nn.Layer("noise", partial(nn.dropout, keep_prob=0.5, rng=rng))
    net = nn.Network([*hidden, noise, last])
    assert net.loss(X, Y) == net.loss(X, Y) and gradcheck_network(net, X, Y).verdict == "ok"
    assert rng.random() == np.random.default_rng(0).random()
