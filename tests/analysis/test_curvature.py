import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose

from course_lib import nn
from course_lib.analysis import NetworkObjective, curvature, landscapes

SADDLE = landscapes.saddle().objective


@pytest.mark.parametrize("activation", ["tanh", "relu"])
def test_a_networks_curvature_matches_pytorch(reference, activation):
    case = reference(f"hessian_{activation}")
    objective = NetworkObjective(nn.mlp([4, 6, 3], getattr(nn, activation)), case.X, case.y)
    assert_allclose(curvature.hessian(objective, case.params), case.H, atol=1e-7)
    v = np.arange(51.0)
    product = curvature.hessian_vector_product(objective, case.params, v)
    assert_allclose(product, case.H @ v, atol=1e-5)
    pairs = curvature.extreme_eigenvalues(objective, case.params)
    for pair, exact in zip(pairs, np.linalg.eigvalsh(case.H)[[0, -1]], strict=True):
        assert pair.value == pytest.approx(exact, rel=1e-5)
        assert_allclose(case.H @ pair.vector, exact * pair.vector, atol=1e-4)


def test_a_kink_beside_the_point_is_not_taken_for_curvature():
    H = curvature.hessian(lambda x: (x @ x + abs(x[0]), 2 * x + np.sign(x)), [1e-9])
    assert pytest.approx(2, rel=1e-6) == H


def test_the_network_is_untouched_and_dropout_holds_still():
    net = nn.mlp([4, 6, 3], batchnorm=True, keep_prob=0.5)
    before = pickle.dumps(net)
    objective = NetworkObjective(net, np.random.default_rng(0).random((9, 4)), np.arange(9) % 3)
    assert objective(objective.start)[0] == objective.loss(objective.start)
    assert pickle.dumps(net) == before


def powers(*terms):
    """The sum of c * x_i^p, for each (c, p)."""
    c, p = np.array(terms).T
    return lambda x: (c @ x**p, c * p * x ** (p - 1))


@pytest.mark.parametrize("units", [1e-9, 1, 1e9])
@pytest.mark.parametrize(
    "terms, x, kind",
    [
        ([(1, 2), (3, 2)], [0, 0], "minimum"),
        ([(-1, 2), (-3, 2)], [0, 0], "maximum"),
        ([(1, 2), (-3, 2)], [0, 0], "saddle"),
        ([(1, 2), (-1, 2), (1, 4)], [0, 0, 0], "saddle"),
        ([(1, 2), (1, 4)], [0, 0], "undecided"),
        ([(1, 2), (1, 3)], [0, 0], "undecided"),
        ([(1, 4)], [0], "undecided"),
        ([(1, 3)], [0], "undecided"),
        ([(1, 2), (3, 2)], [0.01, 0], "not critical"),
        ([(1, 1)], [2], "not critical"),
    ],
)
def test_classification_whatever_the_units(terms, x, kind, units):
    assert curvature.classify(powers(*((c * units, p) for c, p in terms)), x).kind == kind


def test_escape_goes_down_from_a_saddle_and_not_from_a_minimum():
    assert_allclose(np.abs(curvature.escape(SADDLE, [0, 0])), [0, 1], atol=1e-6)
    with pytest.raises(ValueError, match="no way down"):
        curvature.escape(SADDLE, [0, 1])


@pytest.mark.parametrize("function", [curvature.hessian, curvature.classify])
def test_a_huge_hessian_is_refused_before_any_work(function):
    with pytest.raises(ValueError, match="100,000 parameters would need 80.00 GB"):
        function(lambda x: pytest.fail("it started"), np.zeros(100_000))
