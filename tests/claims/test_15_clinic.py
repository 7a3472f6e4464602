"""Each test backs a sentence of lesson 15."""

import math
from functools import cache, partial
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from course_lib import data, diagnose, nn, optim, train
from course_lib.lessons.clinic import balance, exercises, experiments, recipes
from course_lib.lessons.clinic.cases import ROUND, Case, score
from course_lib.lessons.clinic.evidence import Evidence
from course_lib.lessons.clinic.faults import Treatment
from course_lib.lessons.clinic.patients import Patient
from tests.lessons.cells import cell_with
from tests.lessons.cells import run as run_cell

NUMBERS = range(3 * len(ROUND))
every_case = pytest.mark.parametrize("number", NUMBERS)


@pytest.fixture(scope="module")
def cases(fashion14):
    return cache(partial(Case, healthy=fashion14))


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
    assert read(Evidence(cases(number).secret.sick)) == cases(number).secret.fault.words


@every_case
def test_the_sick_are_sick_and_the_healthy_are_healthy(cases, number):
    case = cases(number)
    if case.secret.fault.words != "healthy":
        assert case.target > 0.7 and score(case.run) < case.target - 0.02
        return
    run, evidence = case.run, Evidence(case.secret.sick)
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
    others = [each.words for each in list(Treatment)[1:] if each != case.secret.fault.cure]
    unrelated = {"treatment": others[number % len(others)], "rate_times": 1}
    assert exercise.check(unrelated).status == "wrong"
    everything = exercise.check(exercise.reference | {"treatment": list(exercises.TREATMENTS)})
    assert everything.status == "wrong" and "one thing at a time" in everything.message


def test_the_worked_case(cases):
    case = cases(13)
    evidence = Evidence(case.secret.sick)
    assert case.run.status == evidence.twenty.status == "diverged" and case.run.step < 10
    assert evidence.first_loss[0] > 10 and evidence.first_loss[1] < 0.1
    assert all(100 < layer.inputs.std() < 250 for layer in evidence.layers_before)
    assert [evidence.X.mean(), evidence.X.std()] == pytest.approx([90, 90], abs=5)
    assert evidence.gradient_check.verdict == "ok"
    relieved = {k: score(case.treated([], k).run) for k in (0.1, 0.01, 0.001)}
    assert max(relieved.values()) < case.target - 0.02 and relieved[0.01] > 0.6
    assert score(case.treated([Treatment.STANDARDISE], 0.5).run) > case.target
    assert [c.name for c in diagnose(case.run).causes][:2] == ["unscaled inputs", "rate too high"]


def test_diagnose_cannot_tell_shuffled_labels_from_static(fashion14, seed):
    for run in experiments.lookalikes(fashion14, seed).values():
        assert diagnose(run).undecided == ("labels out of step", "uninformative inputs")


def test_intact_validation_labels_give_shuffled_training_labels_away(fashion14, seed):
    diagnosis = diagnose(Patient(recipes.healthy(fashion14), seed, shuffled_labels=True).run)
    assert diagnosis.verdict == "labels out of step" and not diagnosis.undecided


def test_the_last_layer_can_memorise_twenty_examples_alone(fashion14, seed):
    def blocked_relu(x):
        return np.maximum(x, 0), np.zeros_like

    evidence = Evidence(
        Patient(recipes.healthy(fashion14), seed).but(activation=blocked_relu, steps=160)
    )
    assert evidence.twenty.train_accuracy == 1 and evidence.gradient_check.verdict == "bug"


def test_overfitting_can_begin_long_before_the_training_data_is_fitted(fashion14, seed):
    noisy = fashion14.subset(500, 500, seed).with_label_noise(0.3, seed)
    net = nn.mlp([noisy.features, 128, 10], seed=seed)
    history = train(net, noisy, optim.Momentum(0.03), steps=300, eval_every=10, seed=seed).history
    turn = np.argmin(history.val_loss)
    assert history.train_accuracy[turn] < 0.8 and history.train_loss[-1] < history.train_loss[turn]
    assert history.val_loss[-1] > history.val_loss[turn] + 0.2


def lessons_fit(X, y, seed):
    """The function `fit` of the lesson's cell, on this seed."""
    names = {"X": X, "y": y, "data": data, "optim": optim, "diagnose": lambda run: None}
    names |= {
        "nn": SimpleNamespace(mlp=partial(nn.mlp, seed=seed)),
        "train": partial(train, seed=seed),
    }
    run_cell(cell_with("def fit(", 15), names)
    return names["fit"]


def test_the_printed_advice_takes_the_penguins_from_guessing_to_health(seed):
    table = pd.read_csv(data.PENGUINS_CSV)
    X, y = table.drop(columns="species"), table["species"]
    assert (len(table), y.nunique()) == (344, 3)
    with pytest.raises(ValueError, match='empty="fill"'):
        data.from_arrays(X[:-1], y[:-1])
    dataset = data.from_arrays(X[:-1], y[:-1], empty="fill", seed=seed)
    fit = lessons_fit(X, y, seed)
    raw = fit(dataset)
    assert balance.balanced_accuracy(raw.net.predict(dataset.val.X), dataset.val.y) < 0.4
    code = diagnose(raw).causes[0].advice.removeprefix("Train on ").removesuffix(".")
    assert code == "dataset.preprocessed(data.Standardize())"
    run = fit(eval(code))
    assert diagnose(run).healthy
    assert dataset.classes[run.net.predict(run.dataset.prepare(X[-1:]))[0]] == y.iloc[-1]


def test_accuracy_hides_a_rare_class_and_balancing_finds_it(seed):
    pumps = data.from_arrays(*experiments.pumps(seed, 0.02)).preprocessed(data.Standardize())
    rare = recipes.rare(pumps).but(seed=seed)
    runs = [each.train() for each in (rare, rare.but(lr=0.1), rare.but(dataset=pumps.balanced()))]
    usual, brisk, even = (run.val_accuracy for run in runs)
    assert usual == pytest.approx(0.98, abs=0.005) and abs(brisk - usual) < 0.015
    assert even < usual - 0.03
    predictions, labels = [run.net.predict(pumps.val.X) for run in runs], pumps.val.y
    usual, brisk, even = (balance.balanced_accuracy(each, labels) for each in predictions)
    assert usual < 0.57 and usual + 0.1 < brisk < even and even > 0.9
    assert np.mean(predictions[2][labels == pumps.classes.index("failed")] == 0) > 0.93
    assert "rare class" in [cause.name for cause in diagnose(runs[0]).causes]
    assert diagnose(runs[2]).healthy
    assert pumps.classes == ("failed", "fine")
    weighted = rare.but(loss=partial(nn.cross_entropy, class_weights=[49, 1])).train()
    assert weighted.val_accuracy < runs[0].val_accuracy - 0.03
    assert balance.balanced_accuracy(weighted.net.predict(pumps.val.X), labels) > 0.9


@pytest.mark.parametrize("medal", exercises.MEDALS)
def test_our_recipes_win_their_medals(fashion28, medal, seed):
    accuracy = exercises.final_score(getattr(recipes, medal), fashion28, seed)
    assert accuracy > exercises.MEDALS[medal] + 0.005
