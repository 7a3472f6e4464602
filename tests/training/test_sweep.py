"""A member of a sweep must be the run that `train` makes with the same settings."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from course_lib import data, nn, optim, train
from course_lib.training import sweep_steps

MOONS = data.moons()
RULES = [optim.SGD, optim.Momentum, optim.Nesterov, optim.RMSProp, optim.Adam, optim.AdamW]


def swept(net, rule, steps=8, **settings):
    *_, sweep = sweep_steps(net, MOONS, rule, steps=steps, batch_size=16, seed=3, **settings)
    return sweep


@given(
    st.sampled_from(RULES),
    st.sampled_from([nn.relu, nn.tanh, nn.maxout]),
    st.lists(st.integers(1, 4), max_size=3),
    st.booleans(),
    st.booleans(),
    st.sampled_from([0.0, 0.1]),
)
def test_each_member_is_an_ordinary_run(rule, activation, hidden, batchnorm, residual, l2):
    net = nn.mlp([2, *hidden, 2], activation, batchnorm, residual=residual, l2=l2, dtype=float)
    rates = [0.003, 0.01, 0.05]
    sweep = swept(net, rule, lr=rates)
    for index, lr in enumerate(rates):
        run = train(net.copy(), MOONS, rule(lr), steps=8, batch_size=16, seed=3)
        assert_allclose(np.array(sweep.losses)[:, index], run.losses, rtol=1e-7)
        logits = sweep.net(index).logits(MOONS.val.X)
        assert_allclose(logits, run.net.logits(MOONS.val.X), atol=1e-6)


def test_settings_broadcast_into_a_grid_and_the_network_is_left_alone():
    net = nn.mlp([2, 8, 2])
    before = net.params.copy()
    sweep = swept(net, optim.Momentum, lr=np.logspace(-2, -1, 3), momentum=[[0.0], [0.9]])
    assert np.array_equal(net.params, before)
    assert (sweep.step, sweep.losses[-1].shape, sweep.stack.params.dtype) == (8, (2, 3), "float32")
    train(net, MOONS, optim.Momentum(0.01, 0.9), steps=8, batch_size=16, seed=3)
    assert_allclose(sweep.net(1, 0).params, net.params, atol=1e-5)


def test_a_member_that_blows_up_stays_infinite_and_harms_no_other():
    net = nn.mlp([2, 8, 8, 2])
    losses = np.array(swept(net, optim.SGD, steps=30, lr=[0.1, 1e6]).losses)
    wild = train(net.copy(), MOONS, optim.SGD(1e6), steps=30, batch_size=16, seed=3)
    assert wild.status == "diverged"
    assert np.isfinite(losses[:, 1]).sum() == wild.step
    assert_allclose(losses[:, 0], np.ravel(swept(net, optim.SGD, 30, lr=[0.1]).losses), rtol=1e-5)


def test_members_draw_their_own_dropout_masks():
    first, second = swept(nn.mlp([2, 32, 2], keep_prob=0.5), optim.SGD, lr=[0.1, 0.1]).losses[-1]
    assert first != second


@pytest.mark.parametrize(
    "net, settings, message",
    [
        (nn.mlp([2, 4, 2]), {"lr": [0.1, -1]}, "lr must be at least 0"),
        (nn.mlp([2, 4, 2]), {"lr": []}, "no values"),
        (nn.mlp([2, 4, 2]), {"lr": [1, 2], "momentum": [0, 0, 0]}, r"lr \(2,\), momentum \(3,\)"),
        (nn.mlp([3, 4, 2]), {"lr": [0.1]}, "linear needs"),
        (nn.mlp([2, 999, 2]), {"lr": np.ones(20_000)}, "use fewer settings"),
    ],
)
def test_bad_input_is_refused_before_the_first_step(net, settings, message):
    with pytest.raises(ValueError, match=message):
        sweep_steps(net, MOONS, optim.Momentum, steps=1, **settings)


def test_a_convolutional_network_is_refused():
    with pytest.raises(ValueError, match="only fully connected"):
        nn.Stack(nn.cnn((8, 8), 2), 3)


def test_a_sweep_scores_each_cell_and_names_its_settings():
    sweep = swept(nn.mlp([2, 8, 8, 2]), optim.Momentum, 30, lr=[0.1, 1e6], momentum=[[0.0], [0.5]])
    losses, accuracies = sweep.evaluate(MOONS.val.X, MOONS.val.y)
    assert (losses[1, 0], accuracies[1, 0]) == sweep.net(1, 0).evaluate(MOONS.val.X, MOONS.val.y)
    assert np.isinf(losses[:, 1]).all() and not accuracies[:, 1].any()
    assert (sweep.settings["lr"][1, 0], sweep.settings["momentum"][1, 0]) == (0.1, 0.5)
    assert repr(sweep) == "Sweep of lr and momentum, shape (2, 2), 30 steps"
    for place in (1,), ((1, 0),), (2, 0), (0.5, 0.1):
        with pytest.raises(ValueError, match=r"the grid has shape \(2, 2\)"):
            sweep.net(*place)


def test_other_slips_are_named():
    net = nn.mlp([2, 4, 2])
    with pytest.raises(TypeError, match="a class such as optim.Adam"):
        swept(net, optim.Adam(0.1), lr=[0.1])
    with pytest.raises(ValueError, match=r"X\[0, 1\] is nan"):
        nn.Stack(net, 3).loss_and_grad(np.array([[0, np.nan]]), [0])
    assert swept(net, optim.SGD, lr=0.1).shape == (1,)
