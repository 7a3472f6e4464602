"""Answers as learners write them, sharing no code with the references or the known mistakes."""

import numpy as np
import pytest

from course_lib import nn, ui
from course_lib.lessons.initialization import exercises, experiments, labs, recipes


def legacy(n, m, rng):
    return np.random.RandomState(rng.integers(1000)).randn(n, m) / np.sqrt(n / 2)


def coin(n, m, rng):
    return rng.choice([-1, 1], size=(n, m)) * (2 / n) ** 0.5


def uniform(limit):
    return lambda n, m, rng: (2 * rng.random((n, m)) - 1) * limit(n, m)


def bell(spread):
    return lambda n, m, rng: rng.standard_normal((m, n)).T * spread(n, m)


@pytest.mark.parametrize(
    "exercise, answer, outcome",
    [
        (exercises.twins_bug, bell(lambda n, m: 0.1), "passed"),
        (
            exercises.twins_bug,
            lambda n, m, r: np.tile(r.normal(size=(n, 1)), m),
            "the units are copies",
        ),
        (
            exercises.twins_bug,
            lambda n, m, r: np.tile(r.normal(0, 0.1, m), (n, 1)),
            "one number for each unit",
        ),
        (
            exercises.twins_bug,
            lambda n, m, r: 0.1 * r.standard_normal((n, 1)) + 1e-6 * r.standard_normal((n, m)),
            "the weights are related",
        ),
        (exercises.twins_bug, uniform(lambda n, m: 0.1), "a uniform limit used as spread"),
        (
            exercises.uniform_bug,
            bell(lambda n, m: (2 / (n + m)) ** 0.5),
            "the weights are not uniform",
        ),
        (exercises.uniform_bug, uniform(lambda n, m: (6 / (n + m)) ** 0.5), "passed"),
        (
            exercises.uniform_bug,
            uniform(lambda n, m: (2 / (n + m)) ** 0.5),
            "a third of the variance",
        ),
        (
            exercises.uniform_bug,
            uniform(lambda n, m: 3 * (2 / (n + m)) ** 0.5),
            "three times the variance",
        ),
        (exercises.twins_bug, nn.normal(0.1), "passed"),
        (exercises.twins_bug, lambda n, m, r: r.normal(0, 0.1, (n, m)).tolist(), "passed"),
        (
            exercises.twins_bug,
            lambda n, m, r: r.normal(0.1, size=(n, m)),
            "the spread is 1 and the mean is not 0",
        ),
        (
            exercises.twins_bug,
            lambda n, m, r: r.normal(0.1, 0, (n, m)),
            "every weight is the same number",
        ),
        (
            exercises.twins_bug,
            lambda n, m, r: np.zeros((n, m)) * r.normal(size=(n, m)),
            "every weight is 0",
        ),
        (
            exercises.twins_bug,
            lambda n, m, r: r.normal(0, 0.1, m) + r.normal(0, 0.01, (n, m)),
            "the weights are related",
        ),
        (exercises.twins_bug, bell(lambda n, m: 1), "the weights are not scaled"),
        (exercises.twins_bug, bell(lambda n, m: 0.11), "the spread is too large"),
        (
            exercises.uniform_bug,
            lambda n, m, r: r.choice([-1, 1], (n, m)) * (2 / (n + m)) ** 0.5,
            "the weights are not uniform",
        ),
        (exercises.relu_init, nn.he, "passed"),
        (exercises.relu_init, lambda n, m, r: np.float32(r.laplace(0, n**-0.5, (n, m))), "passed"),
        (
            exercises.relu_init,
            lambda n, m, r: r.normal((2 / n) ** 0.5, size=(n, m)),
            "the spread is 1 and the mean is not 0",
        ),
        (
            exercises.relu_init,
            lambda n, m, r: r.normal((2 / n) ** 0.5, 0, (n, m)),
            "every weight is the same number",
        ),
        (exercises.relu_init, bell(lambda n, m: 0.18), "the spread ignores the layer's size"),
        (exercises.relu_init, bell(lambda n, m: 1.3 / n**0.5), "the spread is too small"),
        (exercises.relu_init, bell(lambda n, m: np.sqrt(1 - n)), "the weights are not all finite"),
        (exercises.relu_init, legacy, "passed"),
        (exercises.relu_init, coin, "passed"),
        (exercises.relu_init, uniform(lambda n, m: (6 / n) ** 0.5), "passed"),
        (exercises.relu_init, bell(lambda n, m: 1.4 / n**0.5), "passed"),
        (exercises.relu_init, bell(lambda n, m: 2 / n), "variance used as spread"),
        (exercises.relu_init, bell(lambda n, m: 2 * n**-0.5), "the spread is doubled"),
        (exercises.relu_init, bell(lambda n, m: (2 / m) ** 0.5), "it depends on the fan-out"),
        (
            exercises.relu_init,
            lambda n, m, r: r.random((n, m)) * (2 / n) ** 0.5,
            "the weights are not centred on 0",
        ),
        (exercises.relu_init, lambda n, m, r: coin(n, m, r).T, "wrong"),
        (exercises.leaky_scale, {"c": 1.55}, "passed"),
        (exercises.leaky_scale, {"c": 2}, "the signal grows"),
        (exercises.leaky_scale, {"c": 10}, "the signal grows"),
        (exercises.leaky_scale, {"c": 4 / 3}, "the signal fades"),
        (exercises.leaky_scale, {"c": 0.1}, "the signal fades"),
        (exercises.leaky_scale, {"c": float("nan")}, "wrong"),
    ],
)
def test_answers(exercise, answer, outcome):
    verdict = exercise.check(answer)
    assert (verdict.mistake or verdict.status) == outcome, verdict


@pytest.mark.parametrize(
    "exercise", [exercises.twins_bug, exercises.uniform_bug, exercises.relu_init]
)
def test_each_wrong_spread_gets_its_own_advice(exercise):
    for mistake in exercise.judge.mistakes:
        for spread in mistake.versions:
            answer = uniform(lambda n, m, spread=spread: 3**0.5 * spread(n, m))
            assert exercise.check(answer).mistake == mistake.name


def test_copies_are_counted_once():
    assert experiments.distinct_units(np.array([[1, 2, 1.001, 2, 1], [0, 0, 0, 0, 1]])) == 3


def test_a_learners_initializer_is_drawn_once_and_rescaled():
    calls = []
    lab = labs.signal_lab(lambda n, m, rng: calls.append(n) or coin(n, m, rng))
    usual = lab.result.outputs[1]
    lab.set(scale=2)
    np.testing.assert_allclose(lab.result.outputs[1], 2 * usual)
    assert len(calls) == experiments.STACK_LAYERS


def test_zero_weights_are_drawn_and_a_wrong_shape_is_named():
    lab = labs.signal_lab(lambda n, m, rng: np.zeros((n, m)))
    lab.advance()
    assert lab.error is None and "0 at layer 10" in lab.caption
    assert "must return shape" in labs.signal_lab(lambda n, m, rng: np.ones(n)).caption


def test_divergence_is_named_for_each_gain(fashion14):
    lab = labs.depth_lab(fashion14, lambda n, m, rng: 100 * coin(n, m, rng))
    lab.advance()
    assert lab.caption.count("diverged at step") == len(experiments.GAINS)


def test_the_gains_multiply_the_recipes_own_initializer(fashion14):
    lab = labs.depth_lab(recipes.deep(fashion14).but(init=nn.zeros))
    assert not lab.result[0.25].net.weights["linear1.W"].any()


@pytest.mark.parametrize("lab", [labs.twins_lab, labs.depth_lab])
def test_a_network_that_takes_no_initializer_is_refused(lab, fashion14):
    with pytest.raises(ui.needs.UnsuitableRecipe, match="takes an `init`"):
        lab(recipes.deep(fashion14).but(network=nn.cnn, hidden=[4]))
