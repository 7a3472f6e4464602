"""Answers as learners write them, sharing no code with the references or the known mistakes."""

import re

import numpy as np
import pytest

from course_lib import nn, ui
from course_lib.lessons.gradcheck import exercises, labs, recipes


def in_place(back=2, restore=1):
    def gradient(f, x, h=1e-5):
        grad = np.empty_like(x)
        for i in range(x.size):
            x.flat[i] += h
            up = f(x)
            x.flat[i] -= back * h
            grad.flat[i] = (up - f(x)) / (2 * h)
            x.flat[i] += restore * h
        return grad

    return gradient


def guarded(guard):
    return lambda a, n: abs(a - n) / (np.maximum(abs(a), abs(n)) + guard)


def with_an_if(a, n):
    if a == 0 and n == 0:
        return 0
    return abs(a - n) / max(abs(a), abs(n))


def masked(a, n):
    size = np.maximum(abs(a), abs(n))
    return np.divide(abs(a - n), size, out=np.zeros_like(size), where=size > 0)


def first_axis_only(f, x, h=1e-5):
    grad = np.zeros_like(x)
    for i in range(len(x)):
        up, down = x.copy(), x.copy()
        up[i] += h
        down[i] -= h
        grad[i] = (f(up) - f(down)) / (2 * h)
    return grad


def hands_over_a_flat_copy(f, x, h=1e-5):
    return first_axis_only(f, x.ravel(), h).reshape(x.shape)


def swish(x):
    s = 1 / (1 + np.exp(-x))
    return x * s, lambda dy: dy * s + dy * x * s * (1 - s)


@pytest.mark.parametrize(
    "exercise, answer, outcome",
    [
        (exercises.central, in_place(), "passed"),
        (exercises.central, in_place(restore=0), "the entry is not put back"),
        (exercises.central, in_place(back=1, restore=0), "the second point is x itself"),
        (exercises.relative, guarded(1e-300), "passed"),
        (exercises.relative, guarded(0), "0 / 0"),
        (exercises.relative, guarded(1e-8), "tiny gradients get too small an error"),
        (exercises.relative, guarded(1e-12), "passed"),
        (exercises.relative, with_an_if, "an array is used as one number"),
        (exercises.relative, masked, "passed"),
        (exercises.central, first_axis_only, "it works only on a vector"),
        (exercises.central, hands_over_a_flat_copy, "wrong"),
        (
            exercises.swish_bug,
            lambda x: (swish(x)[0], lambda dy: swish(x)[1](1)),
            "dx is not dy times the whole slope",
        ),
        (
            exercises.swish_bug,
            lambda x: (swish(x)[0], lambda dy: dy * swish(x)[1](dy)),
            "dy is applied twice",
        ),
        (exercises.hunt, exercises.hunt.reference | {"A": "Activation 2"}, "passed"),
        (exercises.swish_bug, swish, "passed"),
        (exercises.hunt, exercises.hunt.reference | {"C": "nothing"}, "suspect C is misjudged"),
    ],
)
def test_answers(exercise, answer, outcome):
    verdict = exercise.check(answer)
    assert (verdict.mistake or verdict.status) == outcome, verdict


def test_a_learners_rule_judges_the_trial():
    assert re.search("the plain rule fails [1-9]", labs.trial_lab().caption)
    assert "your rule fails 0" in labs.trial_lab(guarded(1e-6)).caption
    assert "one error for each entry" in labs.trial_lab(lambda a, n: 0.0).caption


def test_a_wild_burn_in_is_explained_and_a_lower_rate_recovers():
    lab = labs.hunt_lab()
    for lr, blew_up in (10, True), (0.3, False):
        lab.set(name="D", lr=lr)
        lab.advance()
        assert lab.error is None and ("blew up" in lab.caption) == blew_up


@pytest.mark.parametrize(
    "changes, words",
    [
        ({"hidden": [4]}, "2 or more hidden layers"),
        ({"activation": nn.relu}, "activation=nn.tanh"),
        ({"width": 100}, "at most 5,000 parameters"),
    ],
)
def test_the_hunt_refuses_a_network_that_cannot_hold_its_suspects(changes, words):
    with pytest.raises(ui.needs.UnsuitableRecipe, match=words):
        labs.hunt_lab(recipes.burn_in().but(**changes))


@pytest.mark.parametrize("changes", [{"residual": True}, {"keep_prob": 0.8}, {"l2": 0.3}])
def test_the_hunt_tells_guilt_from_innocence_in_other_networks(changes):
    lab = labs.hunt_lab(recipes.burn_in().but(**changes))
    for name, guilty in ("A", True), ("B", True), ("D", False):
        lab.set(name=name)
        lab.advance()
        assert (max(errors.max() for errors in lab.result[1].values()) > 1e-4) == guilty
