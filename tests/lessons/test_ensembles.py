"""Answers as learners write them, sharing no code with the references or the known mistakes."""

import numpy as np
import pytest

from course_lib import training
from course_lib.lessons.ensembles import exercises, labs, recipes


def entropy(probs, labels):
    return -np.mean([np.log(row[label]) for row, label in zip(probs, labels, strict=True)])


def mean(arrays):
    return sum(arrays) / len(arrays)


def losses_with(pool):
    return lambda probs, y: (np.mean([entropy(p, y) for p in probs]), entropy(pool(probs), y))


def all_pairs(probs, y):
    return np.mean([-np.log(p[:, y]) for p in probs]), np.mean(-np.log(probs.mean(0)[:, y]))


def totals(probs, y):
    right = np.array([[row[label] for row, label in zip(p, y, strict=True)] for p in probs])
    return -np.log(right).sum() / len(probs), -np.log(right.mean(0)).sum()


def saving(keep):
    return lambda snapshots, every: mean([keep(x) for t, x in snapshots if t % every == 0])


class Weighted:
    def __init__(self, decay):
        self.decay, self.total, self.shares = decay, 0, 0

    def add(self, params):
        self.total = self.decay * self.total + params
        self.shares = self.decay * self.shares + 1

    @property
    def params(self):
        return self.total / self.shares


class Uncorrected:
    def __init__(self, decay):
        self.decay, self.params = decay, 0

    def add(self, params):
        self.params = self.params + (1 - self.decay) * (params - self.params)


@pytest.mark.parametrize(
    "exercise, answer, outcome",
    [
        (exercises.losses, losses_with(mean), "passed"),
        (exercises.losses, lambda p, y: np.array(losses_with(mean)(p + 1e-9, y)), "passed"),
        (exercises.losses, lambda p, y: losses_with(mean)(p.astype(np.float32), y), "passed"),
        (exercises.losses, losses_with(sum), "sum for mean"),
        (exercises.losses, totals, "the examples are not averaged"),
        (exercises.losses, all_pairs, "every example is paired with every label"),
        (exercises.checkpoint_bug, saving(np.array), "passed"),
        (exercises.checkpoint_bug, saving(np.asarray), "it returns the last weights"),
        (exercises.checkpoint_bug, saving(np.ravel), "it returns the last weights"),
        (exercises.checkpoint_bug, exercises.planted_checkpoint_mean, "not attempted"),
        (exercises.running_average, training.RunningAverage, "passed"),
        (exercises.running_average, Weighted, "passed"),
        (exercises.running_average, Uncorrected, "no correction"),
        (exercises.short_run, {"decay": 0.9}, "passed"),
        (exercises.short_run, {"decay": 0}, "too short a memory"),
        (exercises.short_run, {"decay": 0.99}, "too long a memory"),
        (exercises.short_run, {"decay": 1}, "wrong"),
        (exercises.short_run, {"decay": "0.9"}, "wrong"),
    ],
)
def test_answers(exercise, answer, outcome):
    verdict = exercise.check(answer)
    assert (verdict.mistake or verdict.status) == outcome, verdict


class CountsReadings:
    def __init__(self, decay):
        self.plain, self.t = Uncorrected(decay), 0

    def add(self, params):
        self.plain.add(params)

    @property
    def params(self):
        self.t += 1
        return self.plain.params / (1 - self.plain.decay**self.t)


class NoProperty(Weighted):
    def params(self):
        return self.total / self.shares


@pytest.mark.parametrize("answer, words", [(CountsReadings, "twice"), (NoProperty, "@property")])
def test_an_average_is_read_as_an_attribute_and_reading_changes_nothing(answer, words):
    verdict = exercises.running_average.check(answer)
    assert not verdict and words in verdict.message


def test_captions_give_the_step_of_their_figures(fashion14):
    members, average = labs.members_lab(), labs.average_lab(fashion14)
    for lab in members, average:
        lab.advance(38)
    assert members.caption.startswith("Step 39 of 300. Validation accuracy")
    assert average.caption.startswith("Step 39 of 600. Loss (accuracy) at step 20:")


def test_the_lab_measures_batch_norms_statistics_for_the_average(fashion14):
    lab = labs.average_lab(recipes.member(fashion14).but(batchnorm=True, steps=40), decay=0.9)
    lab.advance()
    assert lab.error is None and lab.result.scores["average"][-1][1] > 0.7


def test_a_learners_class_draws_the_average(fashion14):
    lab = labs.average_lab(fashion14, Uncorrected, decay=0.999)
    lab.advance(60)
    scores = lab.result.scores
    np.testing.assert_allclose(scores["average"], scores["uncorrected average"], atol=2e-3)


def test_the_lab_reports_the_loss_that_the_tuning_exercise_judges(fashion14):
    lab = labs.average_lab(fashion14, decay=0.9)
    lab.advance(110)
    loss = lab.caption.split()[-1].rstrip(".")
    assert f"average has a loss of {loss}" in exercises.short_run.check({"decay": 0.9}).message


def test_divergence_is_explained_and_a_lower_rate_recovers(fashion14):
    for lab in labs.members_lab(), labs.average_lab(fashion14):
        lab.set(lr=10)
        lab.advance()
        assert lab.error is None and "diverged" in lab.caption.lower()
        lab.set(lr=0.03)
        lab.advance(40)
        assert lab.caption.startswith("Step 41")
