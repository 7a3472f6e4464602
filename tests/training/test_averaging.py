import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from course_lib import data, finish, nn, optim, train_steps
from course_lib.training import (
    Checkpoints,
    Ensemble,
    RunningAverage,
    average_parameters,
    with_parameters,
)

MOONS = data.moons(1500)
X, Y = MOONS.val.X, MOONS.val.y


def test_an_ensemble_averages_probabilities():
    nets = [nn.mlp([2, 8, 2], output_scale=1, seed=seed) for seed in range(3)]
    probs = sum(net.predict_proba(X) for net in nets) / 3
    assert_allclose(Ensemble(nets).predict_proba(X), probs, rtol=1e-5)
    expected = -np.log(probs[np.arange(len(Y)), Y]).mean(), np.mean(probs.argmax(1) == Y)
    assert Ensemble(nets).evaluate(X, Y) == pytest.approx(expected)


def test_an_ensemble_of_one_overconfident_network_has_its_loss():
    net = nn.mlp([2, 8, 2], output_scale=1e4)
    assert Ensemble([net]).evaluate(X, Y) == pytest.approx(net.evaluate(X, Y), rel=1e-5)


@given(st.floats(0, 0.999), st.lists(st.floats(-9, 9), min_size=1, max_size=20))
def test_the_running_average_is_a_weighted_mean_from_the_first_step(decay, values):
    average = RunningAverage(decay)
    for value in values:
        average.add(np.array([value]))
    weights = decay ** np.arange(len(values))[::-1]
    assert average.params == pytest.approx(np.average(values, weights=weights), abs=1e-9)


def test_watchers_see_every_step_and_keep_their_own_copies():
    saved, average = Checkpoints(every=1), RunningAverage(0.5)
    updates = train_steps(nn.mlp([2, 8, 2]), MOONS, optim.SGD(0.5), steps=3)
    finish(average.watch(saved.watch(updates)))
    first, second, third = (net.params for net in saved.nets)
    assert average.params.dtype == np.float32
    assert_allclose(average.params, (first + 2 * second + 4 * third) / 7, atol=1e-6)
    assert_allclose(average_parameters(saved.nets).params, (first + second + third) / 3, atol=1e-6)


def test_batch_norm_statistics_are_measured_as_pytorch_does_and_without_dropout(reference):
    case = reference("update_bn")
    net = nn.mlp([4, 6, 3], batchnorm=True, keep_prob=0.5, dtype=float)
    before = pickle.dumps(net)
    assert_allclose(with_parameters(net, case.params, case.X).predict_proba(case.X), case.probs)
    assert pickle.dumps(net) == before


def test_statistics_are_right_for_many_rows_sorted_by_class():
    net = nn.mlp([2, 8, 8, 2], batchnorm=True, keep_prob=0.5)
    averaged = average_parameters([net], X[np.argsort(Y)])
    whole_batch = nn.mlp([2, 8, 8, 2], batchnorm=True).forward(X, training=True)[0]
    assert_allclose(averaged.logits(X), whole_batch, atol=0.01)


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda: average_parameters([nn.mlp([2, 3, 2], batchnorm=True)]), "training inputs"),
        (lambda: average_parameters([nn.mlp([2, 4]), nn.mlp([3, 3])]), "same layers"),
        (lambda: Ensemble([]), "no networks"),
        (lambda: RunningAverage(1), "decay must be"),
        (lambda: RunningAverage().params, "nothing has been averaged"),
    ],
)
def test_misuse_is_explained(call, message):
    with pytest.raises(ValueError, match=message):
        call()
