from dataclasses import fields

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from course_lib import optim

LIKE_PYTORCH = {
    "SGD": {},
    "Momentum": {"momentum": 0.8},
    "Nesterov": {"momentum": 0.8},
    "AdaGrad": {"eps": 1e-3},
    "RMSProp": {"decay": 0.7, "eps": 1e-3},
    "Adam": {"beta1": 0.8, "beta2": 0.95, "eps": 1e-3},
    "AdamW": {"weight_decay": 0.3},
}
every_rule = pytest.mark.parametrize(
    "rule", [*(getattr(optim, name) for name in LIKE_PYTORCH), optim.LeeAdaGrad, optim.LeeRMSProp]
)
GRADS = np.random.default_rng(0).normal(size=(8, 3))


def visited(optimizer, x, grads):
    points = [x.copy()]
    for grad in grads:
        optimizer.step(x, np.broadcast_to(grad, x.shape))  # read-only: a rule must not change it
        points.append(x.copy())
    return np.array(points)


@pytest.mark.parametrize("name", LIKE_PYTORCH)
def test_matches_pytorch(reference, name):
    case = reference(name)
    optimizer = getattr(optim, name)(lr=0.1, **LIKE_PYTORCH[name])
    assert_allclose(visited(optimizer, case.visited[0].copy(), case.grads), case.visited, 1e-11)


def test_lee_adagrad_divides_by_the_root_mean_square():
    sigma = np.array([np.sqrt(np.mean(GRADS[: t + 1] ** 2, axis=0)) for t in range(len(GRADS))])
    steps = np.diff(visited(optim.LeeAdaGrad(0.1), np.zeros(3), GRADS), axis=0)
    assert_allclose(steps, -0.1 * GRADS / sigma, rtol=1e-6)


def test_lee_rmsprop_starts_from_the_first_gradient():
    sigma = [np.abs(GRADS[0])]
    for grad in GRADS[1:]:
        sigma.append(np.sqrt(0.7 * sigma[-1] ** 2 + 0.3 * grad**2))
    steps = np.diff(visited(optim.LeeRMSProp(0.1, 0.7), np.zeros(3), GRADS), axis=0)
    assert_allclose(steps, -0.1 * GRADS / sigma, rtol=1e-6)


def test_nesterov_stores_the_look_ahead_point_of_the_textbook_form():
    x, v, stored, optimizer = np.ones(1), 0, np.ones(1), optim.Nesterov(0.1, 0.9)
    for _ in range(10):
        v = 0.9 * v - 0.1 * np.sinh(x + 0.9 * v)
        x = x + v
        optimizer.step(stored, np.sinh(stored))
        assert_allclose(stored, x + 0.9 * v)


@given(st.floats(1e-3, 1e6))
def test_adams_first_step_is_the_learning_rate(gradient):
    assert visited(optim.Adam(0.1), np.zeros(1), [gradient])[1] == pytest.approx(-0.1, rel=1e-4)


@every_rule
def test_float32_stays_float32_with_a_rate_from_logspace(rule):
    optimizer = rule(lr=np.logspace(-2, -1, 2)[0])
    visited(optimizer, np.zeros(3, np.float32), GRADS.astype(np.float32))
    assert all(v.dtype == np.float32 for v in vars(optimizer).values() if hasattr(v, "dtype"))


@every_rule
def test_each_setting_broadcasts(rule):
    values = np.array([0.1, 0.6])
    for name in (setting.name for setting in fields(rule) if setting.init):
        together = visited(rule(**{name: values[:, None]}), np.zeros((2, 3)), GRADS)
        for row, value in enumerate(values):
            assert_allclose(together[:, row], visited(rule(**{name: value}), np.zeros(3), GRADS))


@every_rule
def test_a_zero_gradient_moves_nothing(rule):
    assert not visited(rule(), np.zeros(2), np.zeros((3, 2))).any()


@every_rule
@pytest.mark.parametrize(
    "x, grad, message",
    [
        ([1.0], np.ones(1), "x must be a NumPy array"),
        (1.0, 1.0, "x must be a NumPy array"),
        (np.ones(2, int), np.ones(2), "must hold floats"),
        (np.ones(2), np.ones(1), r"x's shape \(2,\)"),
    ],
)
def test_unusable_steps_are_refused(rule, x, grad, message):
    with pytest.raises((TypeError, ValueError), match=message):
        rule().step(x, grad)


def test_an_optimizer_serves_one_problem():
    optimizer = optim.Adam()
    optimizer.step(np.ones(1), np.ones(1))
    with pytest.raises(ValueError, match="a new optimizer for each network"):
        optimizer.step(np.ones(3), np.ones(3))


@pytest.mark.parametrize(
    "rule, settings, message",
    [
        (optim.SGD, {"lr": -1}, "lr must be at least 0"),
        (optim.SGD, {"lr": np.nan}, "it is nan"),
        (optim.SGD, {"lr": "0.1"}, "lr must be a number"),
        (optim.Momentum, {"momentum": 1}, "momentum must be at least 0 and below 1"),
        (optim.Momentum, {"momentum": np.array([0.5, 9])}, "it is 9"),
        (optim.Adam, {"beta2": 1.0}, "beta2"),
        (optim.RMSProp, {"eps": 0}, "eps must be above 0"),
    ],
)
def test_impossible_settings_are_refused(rule, settings, message):
    with pytest.raises((TypeError, ValueError), match=message):
        rule(**settings)
