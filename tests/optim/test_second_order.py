from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from course_lib import optim
from course_lib.analysis import curvature, landscapes
from course_lib.optim.second_order import divide_by_curvature


def rosenbrock(x):
    bend = x[1:] - x[:-1] ** 2
    grad = np.r_[-400 * x[:-1] * bend - 2 * (1 - x[:-1]), 0] + np.r_[0, 200 * bend]
    return np.sum(100 * bend**2 + (1 - x[:-1]) ** 2), grad


def newton(objective, x):
    return optim.newton(objective, partial(curvature.hessian, objective), x)


@pytest.mark.parametrize("method", [newton, optim.lbfgs])
def test_reaches_scipys_minimum_in_about_as_many_steps(reference, method):
    case = reference("scipy")
    path = list(method(rosenbrock, case.start))
    assert_allclose(path[-1].x, getattr(case, method.__name__), atol=1e-6)
    arrival = next(step for step, point in enumerate(path) if point.loss < 1e-12)
    assert arrival <= 1.5 * getattr(case, f"{method.__name__}_steps")
    assert (np.diff([point.loss for point in path]) < 0).all()


def test_the_two_loop_recursion_matches_scipy(reference):
    case = reference("scipy")
    history = list(zip(case.moves, case.changes, strict=True))
    assert_allclose(divide_by_curvature(case.start, history), case.product)


@given(st.floats(1, 1e4), st.floats(0, 180))
def test_newton_solves_any_ravine_in_one_step(steepness, angle):
    ravine = landscapes.ravine(steepness, angle)
    start, first, *_ = newton(ravine.objective, ravine.start)
    assert first.loss < 1e-9 * start.loss


@pytest.mark.parametrize("method", [newton, optim.lbfgs])
def test_leaves_a_saddle_and_stays_at_a_minimum(method):
    saddle = landscapes.saddle()
    *_, last = method(saddle.objective, saddle.start)
    assert_allclose(np.abs(last.x), [0, 1], atol=1e-6)
    assert len(list(method(saddle.objective, [0, 1]))) == 1


def test_a_step_out_of_the_domain_is_shortened():
    *_, last = optim.lbfgs(lambda x: ((100 * x - np.log(x)).sum(), 100 - 1 / x), [0.5])
    assert last.x == pytest.approx(0.01)


def test_a_start_without_a_finite_loss_is_refused():
    with pytest.raises(ValueError, match="must be finite at x"):
        next(optim.lbfgs(lambda x: (np.log(x).sum(), 1 / x), [-1.0]))
