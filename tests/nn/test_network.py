import copy
import pickle
from functools import partial

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from course_lib import data, nn, optim, train


@pytest.fixture
def X():
    return np.random.default_rng(0).normal(size=(1300, 4))


MODELS = {
    "mlp": partial(nn.mlp, [4, 6, 5, 3]),
    "batchnorm_mlp": partial(nn.mlp, [4, 6, 3], batchnorm=True),
    "residual_mlp": partial(nn.mlp, [4, 6, 6, 3], batchnorm=True, residual=True),
    "cnn": partial(nn.cnn, (6, 8, 2), 3, (3, 4)),
}


@pytest.mark.parametrize("name", MODELS)
def test_gradient_and_ten_training_steps_match_pytorch(reference, name):
    case, net = reference(name), MODELS[name](l2=0.05, dtype=np.float64)
    net.params = case.start
    assert_allclose(net.copy().loss_and_grad(case.X, case.y)[1], case.first_grad, atol=1e-13)

    split = data.Split(case.X, case.y)
    run = train(net, data.Dataset(split, split, split, tuple("abc")), optim.Momentum(0.1), 10)
    assert_allclose(run.losses, case.losses, rtol=1e-11)
    assert_allclose(net.predict_proba(case.X), case.probs, rtol=1e-10)


def test_float64_data_trains_in_float32(X):
    net = nn.mlp([4, 5, 3], batchnorm=True, keep_prob=np.float64(0.5), l2=np.float64(0.1))
    _, grad = net.loss_and_grad(X, np.zeros(len(X), int))
    assert net.params.dtype == grad.dtype == net.predict_proba(X).dtype == np.float32


@pytest.mark.parametrize(
    "duplicate", [nn.Network.copy, copy.deepcopy, lambda net: pickle.loads(pickle.dumps(net))]
)
def test_a_copy_is_independent_and_its_views_still_work(X, duplicate):
    net = nn.mlp([4, 5, 3])
    before, twin = net.logits(X), duplicate(net)
    assert_array_equal(twin.logits(X), before)
    twin.params *= 0
    assert not twin.logits(X).any()
    assert not twin.tensors["linear1.W"].any()
    assert_array_equal(net.logits(X), before)


def test_prediction_in_blocks_equals_one_pass(X):
    net = nn.mlp([4, 5, 3]).copy(np.float64)
    assert_allclose(net.logits(X), net.forward(X)[0], atol=1e-14)
    assert net.predict_proba(X[:0]).shape == (0, 3)


def test_a_learners_kernel_drops_in(X):
    def my_relu(x):
        return np.where(x > 0, x, 0), lambda dy: np.where(x > 0, dy, 0)

    y = np.arange(len(X)) % 3
    ours, theirs = (nn.mlp([4, 5, 3], f).loss_and_grad(X, y)[1] for f in (nn.relu, my_relu))
    assert_array_equal(ours, theirs)


def test_initializers_have_pytorchs_spread(reference):
    spreads = {getattr(nn, name): std for name, std in vars(reference("init_std")).items()}
    for init, std in (spreads | {nn.zeros: 0, nn.normal(0.3): 0.3}).items():
        assert nn.mlp([300, 900, 2], init=init).weights["linear1.W"].std() == pytest.approx(
            std, 0.01
        )


def test_maxout_has_twice_the_weights_for_the_same_units():
    shapes = [W.shape for W in nn.mlp([4, 5, 3], nn.maxout, batchnorm=True).weights.values()]
    assert shapes == [(4, 10), (5, 3)]


def test_the_seed_decides_the_weights():
    assert_array_equal(nn.mlp([4, 3], seed=1).params, nn.mlp([4, 3], seed=1).params)
    assert (nn.mlp([4, 3], seed=1).params != nn.mlp([4, 3], seed=2).params).any()


def test_non_finite_data_is_named_by_position(X):
    X[700, 2] = np.nan
    net = nn.mlp([4, 5, 3])
    with pytest.raises(ValueError, match=r"X\[700, 2\] is nan"):
        net.predict(X)
    with pytest.raises(ValueError, match=r"X\[700, 2\] is nan"):
        net.loss_and_grad(X, np.zeros(len(X), int))


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda: nn.cnn((3, 3), 2), "cannot be halved"),
        (lambda: nn.cnn((4, 4), 2).predict(np.ones((1, 9))), "expected examples of shape"),
        (lambda: nn.mlp([4]), "at least the inputs and the outputs"),
        (lambda: nn.mlp([4, 0, 3]), "whole number"),
        (lambda: nn.mlp([4, 2.5, 3]), "whole number"),
        (lambda: nn.mlp([4, 3], "relu"), "must be a kernel"),
        (lambda: nn.mlp([4, 3], l2=-1), "l2 must be at least 0"),
        (lambda: nn.mlp([4, 3], dtype=int), "float32 or float64"),
        (lambda: nn.mlp([4, 3]).predict(np.ones(4)), r"x\[None\]"),
        (lambda: nn.mlp([4, 3]).predict(np.ones((2, 5))), r"x \(2, 5\), W \(4, 3\)"),
        (lambda: setattr(nn.mlp([4, 3]), "params", np.ones(1)), "15 parameters"),
    ],
)
def test_impossible_requests_are_explained(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()


def test_a_table_or_pictures_must_be_prepared_first():
    net = nn.mlp([2, 3])
    for raw in pd.DataFrame({"b": [1.0], "a": [2.0]}), np.ones((4, 1, 2)):
        with pytest.raises((TypeError, ValueError), match=r"dataset\.prepare"):
            net.predict(raw)
