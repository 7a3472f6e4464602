"""Answers as learners write them, sharing no code with the references or the known mistakes."""

import math

import numpy as np
import pytest

from course_lib.lessons.babysitting import exercises, labs


def total_loss(probs, labels):
    return -sum(math.log(row[label]) for row, label in zip(probs, labels, strict=True))


def one_hot_loss(probs, labels):
    return -np.sum(np.eye(probs.shape[1])[labels] * np.log(probs + 1e-12)) / len(probs)


def shuffle_by_sorting(X, y, rng):
    order = np.argsort(rng.random(len(X)))
    return X[order], y[order]


@pytest.mark.parametrize(
    "exercise, answer, outcome",
    [
        (exercises.loss, one_hot_loss, "passed"),
        (exercises.loss, total_loss, "sum for mean"),
        (exercises.shuffle_bug, shuffle_by_sorting, "passed"),
        (exercises.shuffle_bug, lambda X, y, rng: (X[::-1], y[::-1]), "the same order every time"),
        (exercises.stop_rule, lambda ls: np.isnan(ls[-1]) or ls[-1] / ls[0] >= 3, "passed"),
        (exercises.stop_rule, lambda ls: not np.max(ls) <= 3 * ls[0], "passed"),
        (exercises.stop_rule, lambda ls: ls[-1] / ls[0] > 3, "NaN slips through"),
        (exercises.close_the_gap, {"lr": 0.03, "momentum": 0.5, "l2": 0.05}, "passed"),
        (exercises.close_the_gap, {"lr": 0.01, "momentum": 0.9, "l2": 0}, "overfitting"),
        (exercises.close_the_gap, {"lr": 0.01, "momentum": 0.9, "l2": 0.5}, "underfitting"),
        (exercises.close_the_gap, {"lr": 1e-4, "momentum": 0, "l2": 0}, "not trained yet"),
        (exercises.close_the_gap, {"lr": 10, "momentum": 0.9, "l2": 0}, "it diverged"),
        (exercises.mysteries, {"A": "labels", "B": "L2", "C": "L2"}, "run B is misdiagnosed"),
    ],
)
def test_answers(exercise, answer, outcome):
    verdict = exercise.check(answer)
    assert (verdict.mistake or verdict.status) == outcome, verdict


def test_a_learners_rule_stops_the_dashboard(fashion14):
    lab = labs.dashboard_lab(fashion14, should_stop=lambda losses: len(losses) == 5)
    lab.advance()
    assert lab.caption.startswith("Stopped at step 5")


def test_divergence_is_explained_and_a_lower_rate_recovers(fashion14):
    lab = labs.dashboard_lab(fashion14)
    lab.set(lr=10)
    lab.advance()
    assert lab.caption.startswith(f"Diverged at step {lab.result.step}")
    lab.set(lr=0.01)
    lab.advance(steps=100)
    assert lab.result.val_accuracy > 0.7
