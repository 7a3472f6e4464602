"""The clinic's cases, labs and feedback, used as a learner would use them."""

from collections import Counter

import numpy as np
import pytest

from course_lib import nn
from course_lib.lessons.clinic import charts, exercises, labs
from course_lib.lessons.clinic.cases import CURES, ROUND, TREATMENTS, Case, deal
from course_lib.lessons.clinic.evidence import SIGNS


def case_of(fault, dataset):
    return Case(next(n for n in range(len(ROUND)) if deal(n).fault == fault), dataset)


def test_each_round_has_every_fault_and_no_two_patients_are_alike():
    assert Counter(deal(n).fault for n in range(32, 48)) == Counter(ROUND)
    assert len({deal(n).setup for n in range(100)}) == 100 and deal(7) == deal(7)
    assert set(ROUND) == set(SIGNS) == set(CURES)


@pytest.mark.parametrize("number", [-1, 2.5, "7", ...])
def test_a_bad_case_number_is_explained(fashion14, number):
    with pytest.raises(ValueError, match="case number must be a whole number"):
        Case(number, fashion14)


def test_neither_the_repr_nor_the_controls_give_the_fault_away(fashion14):
    def outside(case):
        both = labs.evidence_lab(case), labs.treatment_lab(case)
        controls = [(c.label, c.options, c.default) for lab in both for c in lab.controls.values()]
        words = repr([case, case.secret, *both, *(lab.alt for lab in both)])
        return words.replace(str(case.number), "N"), controls

    assert outside(Case(21, fashion14)) == outside(Case(26, fashion14))


@pytest.mark.parametrize("fault", ["weights zero", "weights too large", "model too small"])
def test_every_chart_draws_for_the_most_extreme_patients(fashion14, fault):
    lab = labs.evidence_lab(case_of(fault, fashion14))
    for chart in charts.CHARTS:
        lab.set(chart=chart)
        assert lab.error is None and lab.caption and "nan" not in lab.caption


@pytest.mark.parametrize("fault", SIGNS)
def test_only_the_right_diagnosis_passes_and_a_wrong_one_keeps_the_secret(fashion14, fault):
    exercise = exercises.diagnosis_of(case_of(fault, fashion14))
    for guess in SIGNS:
        verdict = exercise.check(guess)
        assert verdict.passed == (guess == fault) and SIGNS[guess].evidence in verdict.message
        assert verdict.passed or fault not in repr(verdict)
    assert SIGNS[fault].evidence in charts.CHARTS
    assert fault == "healthy" or '.ipynb">lesson' in exercise.check(fault)._repr_html_()


def test_spelling_is_forgiven_and_unknown_answers_get_the_list(fashion14):
    case = case_of("too much regularisation", fashion14)
    assert exercises.diagnosis_of(case).check("Too much regularization ").passed
    assert "'no decay'" in exercises.diagnosis_of(case).check("gremlins").message
    cure = exercises.cure_of(case)
    assert cure.check({"treatment": "No penalty", "rate_times": 1}).passed
    assert exercises.look_up("standardize", TREATMENTS) == "standardise"
    assert "'no penalty'" in cure.check({"treatment": "rest", "rate_times": 1}).message
    assert "rate_times" in cure.check({"treatment": "nothing", "rate_times": -1}).evidence


def test_an_answer_is_marked_against_the_case_that_it_names(fashion14):
    for number, right in (41, True), (20, False):
        case = Case(number, fashion14)
        finding = {"case": case, "fault": "dead ReLUs"}
        prescription = {"case": case, "treatment": "zero biases", "rate_times": 1}
        for verdict in exercises.diagnosis.check(finding), exercises.cure.check(prescription):
            assert verdict.passed == right == ("lesson 01" in repr(verdict))
    assert "Not attempted" in repr(exercises.diagnosis.check({"case": case, "fault": ...}))
    assert "dict(case=" in repr(exercises.diagnosis.check("dead ReLUs"))


def test_a_rate_needs_the_right_dose(fashion14):
    cure = exercises.cure_of(case_of("rate too low", fashion14))
    for factor in 0.1, 1, 3:
        assert not cure.check({"treatment": "nothing", "rate_times": factor})
    too_little = {"treatment": "nothing", "rate_times": 10}
    assert "wrong dose" in exercises.cure_of(Case(33, fashion14)).check(too_little).message


@pytest.mark.parametrize("fault", ["wrong backward pass", "weights too small"])
def test_the_gradient_caption_counts_wrong_entries_only_for_a_bug(fashion14, fault):
    lab = labs.evidence_lab(case_of(fault, fashion14), "gradient check")
    assert ("Wrong entries: 0 " in lab.caption) == (fault == "weights too small")


def test_the_lab_says_when_the_case_is_cured(fashion14):
    lab = labs.treatment_lab(Case(13, fashion14))
    for treatment, rate_times, words in [
        ("nothing", 1, "Untreated"),
        ("nothing", 0.01, "a painkiller"),
        ("standardise", 0.5, "one thing at a time"),
        ("standardise", 1, "Cured"),
    ]:
        lab.set(treatment=treatment, rate_times=rate_times)
        lab.advance()
        assert words in lab.caption


def test_balanced_accuracy_as_learners_write_it():
    def by_counting(predicted, labels):
        return np.mean(np.bincount(labels, predicted == labels) / np.bincount(labels))

    assert exercises.balanced.check(by_counting).passed


def test_a_recipe_never_sees_the_test_split_and_must_return_a_model():
    def untrained(dataset, seed):
        assert len(dataset.test) == 0
        return nn.mlp([dataset.features, 10])

    assert "Bronze needs" in exercises.challenge.check(untrained).message
    assert "run.net" in exercises.challenge.check(lambda dataset, seed: 0.9).evidence
    assert "def gold" in exercises.challenge.solution().code
