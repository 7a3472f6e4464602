"""Answers as learners write them, sharing no code with the references or the known mistakes."""

import numpy as np
import pytest

from course_lib import nn
from course_lib.lessons.activations import exercises, labs


def masked_relu(x):
    return np.where(x >= 0, x, 0), lambda dy: np.where(x >= 0, dy, 0)


def relu_both_ways(x):
    return x.clip(0), lambda dy: dy.clip(0)


def relu_slope_only(x):
    return x.clip(0), lambda dy: np.heaviside(x, 0)


def leaky_by_maximum(x):
    return np.maximum(x, x / 100), lambda dy: np.where(x > 0, dy, dy / 100)


def leaky_forward_only(x):
    return np.maximum(x, x / 100), lambda dy: np.where(x > 0, dy, 0)


def leaky_output_on_the_left(x):
    return np.maximum(x, x / 100), lambda dy: np.where(x < 0, x / 100, dy)


def silu_by_chaining(x):
    s, backward = nn.sigmoid(x)
    return x * s, lambda dy: dy * s + backward(dy * x)


def silu_with_a_constant_gate(x):
    return x / (1 + np.exp(-x)), lambda dy: dy / (1 + np.exp(-x))


@pytest.mark.parametrize(
    "exercise, answer, outcome",
    [
        (exercises.write_relu, masked_relu, "passed"),
        (exercises.write_relu, relu_both_ways, "the gate looks at dy"),
        (exercises.write_relu, relu_slope_only, "dy is left out"),
        (exercises.leaky_bug, leaky_by_maximum, "passed"),
        (exercises.leaky_bug, leaky_forward_only, "no leak on the way back"),
        (exercises.leaky_bug, leaky_output_on_the_left, "the output is used as the slope"),
        (exercises.write_silu, silu_by_chaining, "passed"),
        (exercises.write_silu, silu_with_a_constant_gate, "half of the product rule"),
        (exercises.one_for_all, {"lr": 0.1, "momentum": 0.9}, "passed"),
        (exercises.one_for_all, {"lr": 0.01, "momentum": 0.9}, "too slow"),
        (exercises.one_for_all, {"lr": 0.001, "momentum": 0}, "too slow"),
        (exercises.one_for_all, {"lr": 0.2, "momentum": 0.9}, "too fast"),
        (exercises.one_for_all, {"lr": 10, "momentum": 0.9}, "too fast"),
    ],
)
def test_answers(exercise, answer, outcome):
    verdict = exercise.check(answer)
    assert (verdict.mistake or verdict.status) == outcome, verdict


def test_a_learners_kernel_runs_in_the_race(fashion14):
    lab = labs.race_lab(fashion14, lr=0.03, mine=masked_relu)
    lab.advance(steps=80)
    assert "yours: " in lab.caption
    assert lab.result["yours"].run.losses == pytest.approx(lab.result["ReLU"].run.losses, rel=0.01)


def test_divergence_is_explained_and_a_lower_rate_recovers(fashion14):
    lab = labs.race_lab(fashion14, lr=10)
    lab.advance(steps=40)
    assert "ReLU: diverged at step" in lab.caption and "lower the rate" in lab.caption
    lab.set(lr=0.03)
    lab.advance(steps=120)
    assert lab.result["ReLU"].accuracy[-1] > 0.65
