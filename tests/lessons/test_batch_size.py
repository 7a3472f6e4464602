"""Answers as learners write them, sharing no code with the references or the known mistakes."""

import math
from functools import partial

import numpy as np
import pytest

from course_lib import nn
from course_lib.lessons.batch_size import exercises, experiments, labs, recipes


def looped_noise(grads, full):
    return math.sqrt(sum(math.dist(row, full) ** 2 for row in grads) / len(grads))


def weighted_chunks(gradient, X, y, chunk):
    parts = np.array_split(np.arange(len(y)), math.ceil(len(y) / chunk))
    grads = [gradient(X[rows], y[rows]) for rows in parts]
    return np.average(grads, axis=0, weights=[len(rows) for rows in parts])


def counts_rows(gradient, X, y, chunk):
    starts = range(0, len(y), chunk)
    return sum(gradient(X[i : i + chunk], y[i : i + chunk]) for i in starts) / len(X)


def counts_chunks(gradient, X, y, chunk):
    parts = [slice(i, i + chunk) for i in range(0, len(y), chunk)]
    return np.mean([len(y[rows]) * gradient(X[rows], y[rows]) for rows in parts], axis=0)


def counts_full_chunks(gradient, X, y, chunk):
    starts = range(0, len(y), chunk)
    total = sum(chunk * gradient(X[i : i + chunk], y[i : i + chunk]) for i in starts)
    return total / (chunk * len(starts))


@pytest.mark.parametrize(
    "exercise, answer, outcome",
    [
        (exercises.noise, looped_noise, "passed"),
        (exercises.noise, lambda g, f: np.square(g - f).sum() ** 0.5, "summed over the batches"),
        (exercises.accumulation_bug, weighted_chunks, "passed"),
        (exercises.accumulation_bug, counts_rows, "divided by the rows twice"),
        (exercises.accumulation_bug, counts_chunks, "the weights do not add up to 1"),
        (exercises.accumulation_bug, lambda f, X, y, chunk: f(X, y), "wrong"),
        (exercises.scaling, lambda n, b, lr, top: np.clip(n / b * lr, 0, top), "passed"),
        (exercises.noise, lambda g, f: (g - f).std(), "not measured from the full gradient"),
        (
            exercises.accumulation_bug,
            counts_full_chunks,
            "right only when the chunks are equally large",
        ),
        (
            exercises.scaling,
            lambda n, b, lr, top: lr * min(top, n / b),
            "the ceiling holds the wrong number",
        ),
        (exercises.forty_updates, {"lr": 0.2, "momentum": 0.9}, "too much momentum"),
        (exercises.forty_updates, {"lr": 1, "momentum": 0}, "too little momentum"),
        (exercises.scaling, lambda n, b, lr, top: n / b * lr, "no ceiling"),
        (exercises.forty_updates, {"lr": 0.4, "momentum": 0.8}, "passed"),
        (exercises.forty_updates, {"lr": 0.1, "momentum": 0}, "steps too short"),
        (exercises.forty_updates, {"lr": 0.01, "momentum": 0.9}, "steps too short"),
        (exercises.forty_updates, {"lr": 0.6, "momentum": 0}, "too little momentum"),
        (exercises.forty_updates, {"lr": 0.1, "momentum": 0.97}, "too much momentum"),
        (exercises.forty_updates, {"lr": 5, "momentum": 0}, "it blew up"),
    ],
)
def test_answers(exercise, answer, outcome):
    verdict = exercise.check(answer)
    assert (verdict.mistake or verdict.status) == outcome, verdict


@pytest.mark.parametrize(
    "loss", [nn.softmax_cross_entropy, partial(nn.cross_entropy, label_smoothing=0.3)]
)
def test_the_clouds_centre_is_the_full_gradient(fashion14, loss):
    few = recipes.small(fashion14).but(train_size=200, loss=loss)
    full = experiments.all_at_once(few.new_network(), few.data.train.X, few.data.train.y)
    centre = experiments.example_gradients(few, 0).mean(axis=0)
    assert centre == pytest.approx([np.linalg.norm(full), 0], abs=1e-3)


def test_the_timer_runs_the_given_function_at_each_size(fashion14):
    seen = set()

    def gradient(net, X, y):
        seen.add(len(X))
        return np.zeros_like(net.params)

    assert experiments.seconds_per_update(gradient, fashion14, [1, 50]).shape == (2,)
    assert seen == {1, 50}


def test_a_learners_rule_sets_the_rates(fashion14):
    lab = labs.scaling_lab(fashion14, lambda size, base, lr, top: top / 2)
    lab.advance()
    assert {lr for _, lr, _ in lab.result["your rule"]} == {0.25}


def test_the_sweep_names_its_first_blow_up(fashion14):
    lab = labs.scaling_lab(fashion14)
    lab.set(lr=0.05)
    lab.advance()
    assert "at a batch of 200, where it is 1:" in lab.caption


def test_the_sweeps_caption_accounts_for_every_cross_and_every_rate():
    sizes = 10, 20, 50, 100
    fixed = [(size, 0.1, math.inf if size < 50 else 1) for size in sizes]
    caption = labs.sweep_caption(fixed, [(size, 1e-5, 2) for size in sizes], len(sizes))
    assert "No scaled run blew up" in caption and "same rate for all, 2 of the runs" in caption
    assert "drawn on its edge" in caption


def test_divergence_is_explained_and_a_lower_rate_recovers(fashion14):
    lab = labs.race_lab(fashion14)
    lab.set(lr=10)
    lab.advance()
    assert f"Batch 1,000: Diverged at step {lab.result.step}" in lab.caption
    lab.set(lr=0.5)
    lab.advance()
    assert lab.result.val_accuracy > 0.7


def test_the_sweep_follows_its_recipe_and_stays_within_the_data(fashion14):
    recipe = recipes.scaling(fashion14).but(batch_size=16, train_size=800, steps=100)
    lab = labs.scaling_lab(recipe)
    lab.advance()
    sizes, rates, _ = np.transpose(lab.result["rate in proportion to the batch"])
    assert list(sizes) == [16, 32, 80, 160, 320, 800]
    assert rates == pytest.approx(0.01 * sizes / 16)
