"""Each test backs a sentence of lesson 15."""

import math
from functools import cache

import numpy as np
import pytest

from course_lib import data, diagnose, nn, optim, train
from course_lib.lessons.clinic import exercises, experiments, recipes
from course_lib.lessons.clinic.cases import CURES, ROUND, TREATMENTS, Case, deal, score
from course_lib.lessons.clinic.evidence import Evidence

NUMBERS = range(3 * len(ROUND))
every_case = pytest.mark.parametrize("number", NUMBERS)


@pytest.fixture(scope="module")
def cases(fashion14):
    return cache(lambda number: Case(number, fashion14))


def read(evidence):
    """A diagnosis from nothing but what the evidence lab shows."""
    run, layers = evidence.run, evidence.layers_before
    growth = layers[-1].inputs.std() / (layers[0].inputs.std() or 1)
    ratios = run.history.update_ratio["linear1.W"]
    signs = {
        "unscaled inputs": lambda: evidence.X.std() > 5,
        "model too small": lambda: layers[0].outputs.shape[1] < 3,
        "weights zero": lambda: not layers[0].inputs.any(),
        "dead ReLUs": lambda: layers[0].inputs.mean() < -3 and layers[-1].dead > 0.9,
        "weights too small": lambda: growth < 0.01,
        "weights too large": lambda: growth > 20,
        "saturating sigmoids": lambda: (
            layers[0].outputs.min() > 0 and layers[-1].grad_std > 20 * layers[0].grad_std
        ),
        "too much regularisation": lambda: evidence.first_loss[1] > 10,
        "wrong backward pass": lambda: evidence.gradient_check.verdict == "bug",
        "rate too high": lambda: run.status == "diverged" or max(run.losses[:20]) > 10,
        "rate too low": lambda: ratios[1] < 2e-4,
        "no decay": lambda: ratios[-1] > 5e-4,
        "overfitting": lambda: run.train_accuracy > 0.99 and run.val_accuracy < 0.8,
        "labels out of step": lambda: (
            run.val_accuracy < 0.3 and evidence.twenty.train_accuracy == 1
        ),
    }
    return next((name for name, shows in signs.items() if shows()), "healthy")


@every_case
def test_the_evidence_tells_every_fault_from_every_other(cases, number):
    assert read(Evidence(cases(number).run)) == deal(number).fault


@every_case
def test_the_sick_are_sick_and_the_healthy_are_healthy(cases, number):
    case = cases(number)
    if case.secret.fault != "healthy":
        assert case.target > 0.7 and score(case.run) < case.target - 0.02
        return
    run, evidence = case.run, Evidence(case.run)
    assert run.val_accuracy > 0.8 and abs(run.train_accuracy - run.val_accuracy) < 0.08
    assert sum(evidence.first_loss) == pytest.approx(math.log(10), abs=0.15)
    assert evidence.twenty.train_accuracy == 1 and evidence.gradient_check.verdict == "ok"
    assert all(0.5 < layer.inputs.std() < 2.5 for layer in evidence.layers_before)
    assert all(layer.dead < 0.5 for layer in evidence.layers_after)
    ratios = run.history.update_ratio["linear1.W"]
    assert 1e-3 < ratios[1] < 2e-2 and ratios[-1] < ratios[1] / 100


@every_case
def test_the_cure_works(cases, number):
    exercise = exercises.cure_of(cases(number))
    assert exercise.check(exercise.reference).passed


@pytest.mark.parametrize("number", range(len(ROUND)))
def test_an_unrelated_change_or_every_change_is_no_cure(cases, number):
    case = cases(number)
    exercise = exercises.cure_of(case)
    others = [name for name in list(TREATMENTS)[1:] if name != CURES[case.secret.fault]]
    unrelated = {"treatment": others[number % len(others)], "rate_times": 1}
    assert exercise.check(unrelated).status == "wrong"
    everything = exercise.check(exercise.reference | {"treatment": list(TREATMENTS)})
    assert everything.status == "wrong" and "one thing at a time" in everything.message


def test_the_worked_case(cases):
    case = cases(13)
    evidence = Evidence(case.run)
    assert case.run.status == evidence.twenty.status == "diverged" and case.run.step < 10
    assert evidence.first_loss[0] > 10 and evidence.first_loss[1] < 0.1
    assert all(100 < layer.inputs.std() < 250 for layer in evidence.layers_before)
    assert [evidence.X.mean(), evidence.X.std()] == pytest.approx([90, 90], abs=5)
    assert evidence.gradient_check.verdict == "ok"
    relieved = {k: score(case.treated([], k).run(case.source)) for k in (0.1, 0.01, 0.001)}
    assert max(relieved.values()) < case.target - 0.02 and relieved[0.01] > 0.6
    assert score(case.treated(["standardise"], 0.5).run(case.source)) > case.target
    assert [c.name for c in diagnose(case.run).causes][:2] == ["unscaled inputs", "rate too high"]


def test_diagnose_cannot_tell_shuffled_labels_from_static(fashion14, seed):
    for run in experiments.lookalikes(fashion14, seed).values():
        assert diagnose(run).undecided == ("labels out of step", "uninformative inputs")


def test_accuracy_hides_what_raw_columns_do_to_a_rare_class(seed):
    def scores(table, lr):
        net = nn.mlp([3, 32, 2], seed=seed)
        train(net, table, optim.Momentum(lr), steps=300, seed=seed)
        with np.errstate(all="ignore"):
            predicted = net.predict(table.val.X)
        return np.mean(predicted == table.val.y), exercises.balanced_accuracy(
            predicted, table.val.y
        )

    raw = data.from_arrays(*experiments.pumps(seed))
    assert scores(raw, 0.001) == pytest.approx((0.9, 0.5), abs=0.02)
    assert scores(raw, 1e-4)[1] < 0.55 and scores(raw, 0.03)[1] < 0.55
    slow, brisk = (scores(raw.preprocessed(data.Standardize()), lr) for lr in (0.001, 0.03))
    assert slow[0] > 0.88 and 0 < brisk[0] - slow[0] < 0.09 and brisk[1] > slow[1] + 0.1
    run = train(nn.mlp([3, 32, 2], seed=seed), raw, optim.Momentum(0.003), steps=300, seed=seed)
    assert run.val_accuracy > 0.88 and diagnose(run).verdict == "unscaled inputs"


@pytest.mark.parametrize("medal", exercises.MEDALS)
def test_our_recipes_win_their_medals(fashion28, medal, seed):
    accuracy = exercises.final_score(getattr(recipes, medal), fashion28, seed)
    assert accuracy > exercises.MEDALS[medal] + 0.005
