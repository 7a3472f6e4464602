import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose

from course_lib import data, nn, optim, train, training


@given(arrays(np.float32, (2, 3), elements=st.floats(-(2.0**100), 2.0**100, width=32)))
def test_clipping_keeps_the_direction_and_limits_the_whole_length(grad):
    x, given = np.zeros((2, 3), np.float32), grad.astype(float)
    optim.Clipped(optim.SGD(1), max_norm=2).step(x, grad)
    assert_allclose(-x, given * 2 / max(np.linalg.norm(given), 2), rtol=1e-5, atol=1e-30)
    assert (grad == given).all()


def test_a_wrappers_own_setting_can_follow_a_schedule():
    x = np.zeros(1)
    optimizer = optim.Scheduled(optim.Clipped(optim.SGD(1)), max_norm=lambda t: t + 1)
    for _ in range(3):
        optimizer.step(x, np.array([-100.0]))
    assert x == pytest.approx(1 + 2 + 3)


def test_a_sweep_clips_each_member_on_its_own():
    def rule(lr, max_norm):
        return optim.Scheduled(optim.Clipped(optim.SGD(lr), max_norm))

    moons, net = data.moons(60), nn.mlp([2, 4, 2], dtype=np.float64)
    *_, sweep = training.sweep_steps(net, moons, rule, steps=4, lr=[0.1, 3], max_norm=[[0.1], [9]])
    for place in np.ndindex(2, 2):
        alone = rule(*(sweep.settings[name][place] for name in ("lr", "max_norm")))
        expected = train(net.copy(), moons, alone, steps=4).net.params
        assert_allclose(sweep.net(*place).params, expected, atol=1e-12)


def one_step(optimizer):
    optimizer.step(np.zeros(2), np.ones(2))


@pytest.mark.parametrize(
    "make, message",
    [
        (lambda: optim.Clipped(optim.SGD), "not its class"),
        (lambda: optim.Clipped(1.0), "an object such as"),
        (lambda: optim.Clipped(optim.SGD(), 0), "max_norm must be above 0"),
        (lambda: optim.Clipped(optim.SGD(), -1), "max_norm must be"),
        (lambda: optim.Scheduled(optim.Clipped(optim.SGD()), beta1=abs), "SGD has no setting"),
        (lambda: optim.Scheduled(optim.Scheduled(optim.SGD(), lr=abs), lr=abs), "already"),
        (lambda: one_step(optim.AdamW(mask=[True] * 3)), r"mask has shape \(3,\)"),
    ],
)
def test_bad_settings_are_named(make, message):
    with pytest.raises((ValueError, TypeError), match=message):
        make()
