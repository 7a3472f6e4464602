"""Answers as learners write them, sharing no code with the references or the known mistakes."""

import math

import numpy as np
import pytest

from course_lib import nn, ui
from course_lib.lessons.babysitting import exercises, labs


def total_loss(probs, labels):
    return -sum(math.log(row[label]) for row, label in zip(probs, labels, strict=True))


def one_hot_loss(probs, labels):
    return -np.sum(np.eye(probs.shape[1])[labels] * np.log(probs + 1e-12)) / len(probs)


def shuffle_by_sorting(X, y, rng):
    order = np.argsort(rng.random(len(X)))
    return X[order], y[order]


def shuffle_pairs(X, y, rng):
    pairs = list(zip(X, y, strict=True))
    rng.shuffle(pairs)
    return [row for row, _ in pairs], [label for _, label in pairs]


def shuffle_twice_from_one_seed(X, y, rng):
    seed = rng.integers(2**32)
    return tuple(np.random.default_rng(seed).permutation(array) for array in (X, y))


def rotate(X, y, rng):
    shift = rng.integers(1, len(X))
    return np.roll(X, shift, axis=0), np.roll(y, shift)


def swap_two(X, y, rng):
    order, pair = np.arange(len(y)), rng.choice(len(y), 2, replace=False)
    order[pair] = pair[::-1]
    return X[order], y[order]


def shuffle_each_half(X, y, rng):
    order = np.concatenate([rng.permutation(half) for half in np.array_split(range(len(y)), 2)])
    return X[order], y[order]


def stop_or_say_nothing(losses):
    for loss in losses:
        if not math.isfinite(loss) or loss > 3 * losses[0]:
            return True


@pytest.mark.parametrize(
    "exercise, answer, outcome",
    [
        (exercises.loss, one_hot_loss, "passed"),
        (exercises.loss, total_loss, "sum for mean"),
        (exercises.loss, lambda p, y: nn.softmax_cross_entropy(np.log(p), y)[0], "passed"),
        (exercises.loss, lambda p, y: -np.mean(np.log(p)[y]), "the labels pick rows"),
        (exercises.loss, lambda p, y: -np.mean(y * np.log(p)), "the labels are used as weights"),
        (exercises.shuffle_bug, shuffle_by_sorting, "passed"),
        (exercises.shuffle_bug, shuffle_pairs, "passed"),
        (exercises.shuffle_bug, shuffle_twice_from_one_seed, "passed"),
        (exercises.shuffle_bug, rotate, "the order is only partly random"),
        (exercises.shuffle_bug, swap_two, "the order is only partly random"),
        (exercises.shuffle_bug, shuffle_each_half, "the order is only partly random"),
        (
            exercises.shuffle_bug,
            lambda X, y, r: (r.permutation(X), y[::-1]),
            "rows lose their labels",
        ),
        (exercises.shuffle_bug, lambda X, y, rng: (X[::-1], y[::-1]), "the same order every time"),
        (exercises.stop_rule, lambda ls: np.isnan(ls[-1]) or ls[-1] / ls[0] > 3, "passed"),
        (exercises.stop_rule, stop_or_say_nothing, "passed"),
        (
            exercises.stop_rule,
            lambda ls: np.isnan(ls[-1]) or ls[-1] >= 3 * ls[0],
            "a tie stops the run",
        ),
        (
            exercises.stop_rule,
            lambda ls: ls[-1] == np.nan or ls[-1] > 3 * ls[0],
            "NaN slips through",
        ),
        (
            exercises.stop_rule,
            lambda ls: np.isnan(ls[-1]) and ls[-1] > 3 * ls[0],
            "it never stops a run",
        ),
        (exercises.stop_rule, lambda ls: not np.max(ls) <= 3 * ls[0], "passed"),
        (exercises.stop_rule, lambda ls: ls[-1] / ls[0] > 3, "NaN slips through"),
        (exercises.close_the_gap, {"lr": 0.03, "momentum": 0.5, "l2": 0.05}, "passed"),
        (exercises.close_the_gap, {"lr": 0.01, "momentum": 0.9, "l2": 0}, "overfitting"),
        (exercises.close_the_gap, {"lr": 1e-4, "momentum": 0.9, "l2": 0}, "not trained yet"),
        (
            exercises.close_the_gap,
            {"lr": 0.1, "momentum": 0.9, "l2": 0.1},
            "the steps are too long",
        ),
        (exercises.close_the_gap, {"lr": 10, "momentum": 0.9, "l2": 0}, "it diverged"),
        (exercises.mysteries, {"A": "labels", "B": "L2", "C": "L2"}, "run B is misdiagnosed"),
    ],
)
def test_answers(exercise, answer, outcome):
    verdict = exercise.check(answer)
    assert (verdict.mistake or verdict.status) == outcome, verdict


def test_a_crushing_penalty_is_blamed_and_not_the_rate():
    verdict = exercises.close_the_gap.check({"lr": 0.001, "momentum": 0.9, "l2": 0.3})
    assert verdict.moves == [ui.Move("lower", "l2")]


def test_the_dashboard_gives_the_step_of_its_accuracies(fashion14):
    lab = labs.dashboard_lab(fashion14)
    lab.advance(steps=38)
    assert lab.caption.startswith("Step 39 of 2000 (last measured at step 0). Accuracy")
    lab.advance(steps=1)
    assert lab.caption.startswith("Step 40 of 2000. Accuracy")


def test_the_dashboards_peak_is_the_peak_of_its_curve(fashion14):
    lab = labs.dashboard_lab(fashion14, lr=0.3)
    lab.advance(steps=300)
    losses = lab._canvas.figure.axes[0].get_legend_handles_labels()[0][0].get_ydata()
    assert max(losses) == max(lab.result.losses)
    assert f"its peak is {max(losses) / losses[0]:.2f} times" in lab.caption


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
