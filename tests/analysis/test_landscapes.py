import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from course_lib import optim
from course_lib.analysis import landscapes

ALL = [
    landscapes.ravine(),
    landscapes.ravine(7, angle=30),
    landscapes.rosenbrock(),
    landscapes.saddle(),
    landscapes.plateau(),
]


@pytest.mark.parametrize("landscape", ALL, ids=lambda landscape: landscape.name)
@given(x1=st.floats(-2, 2), x2=st.floats(-2, 2))
def test_gradient_matches_the_complex_step_derivative(landscape, x1, x2):
    h = 1e-30
    exact = [landscape.loss(x1 + h * 1j, x2).imag / h, landscape.loss(x1, x2 + h * 1j).imag / h]
    assert_allclose(landscape.grad(x1, x2), exact, atol=1e-9)
    assert all(landscape.loss(*minimum) == 0 for minimum in landscape.minima)


def test_descent_on_a_ravine_matches_its_closed_form():
    path = landscapes.descend(landscapes.ravine(50), optim.SGD(0.03), 20)
    assert_allclose(path.points, [-4, 1] * np.array([0.97, -0.5]) ** np.arange(21)[:, None])
    assert path.diverged_at is None


@pytest.mark.parametrize("landscape", ALL[:4], ids=lambda landscape: landscape.name)
def test_a_diverging_path_keeps_its_finite_part(landscape):
    path = landscapes.descend(landscape, optim.SGD(3), 500)
    assert len(path.points) == path.diverged_at and np.isfinite(path.losses).all()
    assert path.steps_to(1e99) is None


def test_steps_to_ignores_a_passing_dip():
    path = landscapes.Path(np.zeros((5, 2)), np.array([9, 0.1, 5, 0.1, 0.1]), None)
    assert (path.steps_to(1), path.steps_to(10), path.steps_to(0.01)) == (3, 0, None)


def test_a_grid_of_runs_equals_the_runs_one_by_one():
    ravine, rates, momenta = ALL[0], np.array([0.01, 0.02, 1e9]), np.array([[0.0], [0.5]])
    grid = landscapes.final_losses(ravine, optim.Momentum(rates, momenta), (2, 3))
    assert np.isinf(grid[:, 2]).all()
    for row, column in np.ndindex(2, 2):
        path = landscapes.descend(ravine, optim.Momentum(rates[column], momenta[row, 0]))
        assert grid[row, column] == pytest.approx(path.losses[-1])


@pytest.mark.parametrize("rule", [optim.Momentum, optim.Nesterov])
@given(curvature=st.floats(1, 1000), momentum=st.floats(0, 0.95))
def test_swings_die_just_under_the_stability_limit_and_grow_just_over_it(rule, curvature, momentum):
    limit = landscapes.stability_limit(curvature, momentum, nesterov=rule is optim.Nesterov)
    optimizer, x = rule(limit * np.array([0.99, 1.01]), momentum), np.ones(2)
    for _ in range(400):
        optimizer.step(x, curvature * x)
    assert abs(x[0]) < 0.01 and abs(x[1]) > 100


def test_the_stability_limit_takes_arrays_and_turns_a_rate_into_a_curvature():
    assert landscapes.stability_limit(50) == 0.04
    momenta = np.array([0, 0.5])
    rates = landscapes.stability_limit(50, momenta)
    assert_allclose(rates, [0.04, 0.06])
    assert_allclose(landscapes.stability_limit(rates, momenta), 50)
