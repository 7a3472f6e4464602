"""The clinic's cases, labs and feedback, used as a learner would use them."""

from collections import Counter
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest

from course_lib import nn, optim, ui
from course_lib.lessons.clinic import exercises, labs, recipes
from course_lib.lessons.clinic.cases import ROUND, Case, deal
from course_lib.lessons.clinic.charts import Chart
from course_lib.lessons.clinic.exercises import FAULTS, TREATMENTS
from course_lib.lessons.clinic.faults import PLANT, SIGNS, Fault, Treatment
from tests.lessons import cells
from tests.lessons.cells import run
from tests.notebooks.recipes import step_limits

FIRST_ROUND = [
    "no decay",
    "overfitting",
    "weights zero",
    "model too small",
    "rate too high",
    "weights too small",
    "saturating sigmoids",
    "weights too large",
    "healthy",
    "labels out of step",
    "dead ReLUs",
    "too much regularisation",
    "wrong backward pass",
    "unscaled inputs",
    "rate too low",
    "healthy",
]


def case_of(fault, dataset):
    return Case(FIRST_ROUND.index(fault), dataset)


@pytest.fixture(scope="module")
def secrets(fashion14):
    healthy = recipes.healthy(fashion14)
    return [deal(number, healthy) for number in range(100)]


def test_each_round_has_every_fault_and_no_two_patients_are_alike(secrets, fashion14):
    assert Counter(secret.fault for secret in secrets[32:48]) == Counter(ROUND)
    assert len({repr(secret.sick) for secret in secrets}) == 100
    assert repr(secrets[7].sick) == repr(deal(7, recipes.healthy(fashion14)).sick)


def test_a_case_number_keeps_its_fault_and_every_name_has_its_entry(secrets):
    known = {17: "rate too high", 21: "rate too low", 41: "dead ReLUs"}
    known |= dict(enumerate(FIRST_ROUND))
    assert {number: secrets[number].fault.words for number in known} == known
    assert secrets[exercises.FIRST].fault is exercises.FIRST_FAULT
    assert set(SIGNS) == set(PLANT) == set(Fault) == set(FAULTS.values())
    assert set(Treatment) == set(TREATMENTS.values())


def test_a_case_departs_from_the_recipe_that_it_is_given(fashion14):
    healthy = recipes.healthy(fashion14).but(hidden=[16], steps=48, optimizer=optim.Adam(0.01))
    lab = labs.treatment_lab(Case(13, healthy))
    lab.set(treatment="standardise")
    lab.advance()
    *_, cured = lab.result
    assert cured.step == 48 and "Adam" in repr(cured.optimizer) and "Cured" in lab.caption
    assert 12 <= cured.net.weights["linear1.W"].shape[1] <= 20


@pytest.mark.parametrize("change", [{"schedule": None}, {"hidden": []}, {"network": nn.cnn}])
def test_a_recipe_in_which_some_faults_cannot_be_planted_is_refused(fashion14, change):
    with pytest.raises(ui.needs.UnsuitableRecipe):
        Case(13, recipes.healthy(fashion14).but(**change))


@pytest.mark.parametrize("number", [-1, 2.5, "7", ...])
def test_a_bad_case_number_is_explained(fashion14, number):
    with pytest.raises(ValueError, match="case number must be a whole number"):
        Case(number, fashion14)


def test_neither_the_repr_nor_the_controls_give_the_fault_away(fashion14):
    def outside(case):
        both = labs.evidence_lab(case), labs.treatment_lab(case)
        controls = [(c.label, c.texts, c.default) for lab in both for c in lab.controls.values()]
        words = repr([case, case.secret, *both, *(lab.alt for lab in both)])
        return words.replace(str(case.number), "N"), controls

    assert outside(Case(21, fashion14)) == outside(Case(26, fashion14))


@pytest.mark.parametrize("fault", ["weights zero", "weights too large", "model too small"])
def test_every_chart_draws_for_the_most_extreme_patients(fashion14, fault):
    lab = labs.evidence_lab(case_of(fault, fashion14))
    for chart in Chart:
        lab.set(chart=chart)
        assert lab.error is None and lab.caption and "nan" not in lab.caption


@pytest.mark.parametrize("fault", FAULTS)
def test_only_the_right_diagnosis_passes_and_a_wrong_one_keeps_the_secret(fashion14, fault):
    exercise = exercises.diagnosis_of(case_of(fault, fashion14))
    for guess in FAULTS:
        verdict = exercise.check(guess)
        assert verdict.passed == (guess == fault) and FAULTS[guess].chart.words in verdict.message
        assert verdict.passed or fault not in repr(verdict)
    assert fault == "healthy" or '.ipynb">lesson' in exercise.check(fault)._repr_html_()


def test_spelling_is_forgiven_and_unknown_answers_get_the_list(fashion14):
    case = case_of("too much regularisation", fashion14)
    assert exercises.diagnosis_of(case).check("Too much regularization ").passed
    assert "'no decay'" in exercises.diagnosis_of(case).check("gremlins").message
    cure = exercises.cure_of(case)
    assert cure.check({"treatment": "No penalty", "rate_times": 1}).passed
    assert exercises.look_up("standardize", TREATMENTS) == "standardise"
    assert "'no penalty'" in cure.check({"treatment": "rest", "rate_times": 1}).message
    assert "above 0" in cure.check({"treatment": "nothing", "rate_times": -1}).message


def test_an_answer_is_marked_against_the_case_that_it_names(fashion14):
    for number, right in (41, True), (20, False):
        case = Case(number, fashion14)
        finding = {"case": case, "fault": "dead ReLUs"}
        prescription = {"case": case, "treatment": "zero biases", "rate_times": 1}
        for verdict in exercises.diagnosis.check(finding), exercises.cure.check(prescription):
            assert verdict.passed == right == ("lesson 01" in repr(verdict))
    assert exercises.diagnosis.check({"case": case, "fault": ...}).status == "not attempted"
    assert "dict(case=" in repr(exercises.diagnosis.check("dead ReLUs"))


@pytest.mark.parametrize("case", [-1, 2.5, "20", True])
def test_an_answer_with_a_bad_case_is_explained(case):
    assert "whole number" in exercises.diagnosis.check({"case": case, "fault": "healthy"}).message


@pytest.mark.parametrize("number", [8, 21])
def test_the_printed_solutions_for_any_patient_paste_and_pass(fashion14, number):
    case, answers = Case(number, fashion14), {}
    for exercise in exercises.diagnosis_of(case), exercises.cure_of(case):
        run(exercise.solution().code, answers)
    assert exercises.diagnosis.check(answers["finding"])
    assert exercises.cure.check(answers["prescription"])


@pytest.mark.parametrize(
    "factor, move",
    [
        (10, ui.Move("set", "rate_times", 0.1)),
        (0.5, ui.Move("lower", "rate_times")),
        (1e-4, ui.Move("raise", "rate_times")),
    ],
)
def test_a_wrong_dose_is_told_which_way_to_go(factor, move):
    verdict = exercises.cure.check({"case": 17, "treatment": "nothing", "rate_times": factor})
    assert not verdict and list(verdict.moves) == [move]


def test_a_rate_that_never_falls_is_judged_fairly(fashion14):
    case = Case(30, fashion14)
    assert case.secret.fault is Fault.NO_DECAY and max(case.run.losses[:20]) < 3
    assert "first steps are sound" in exercises.diagnosis_of(case).check("rate too high").message
    cure = exercises.cure_of(case)
    lower = cure.check({"treatment": "nothing", "rate_times": 0.1})
    assert lower.passed and "cosine decay" in lower.message
    assert "has to suit both" in cure.check({"treatment": "nothing", "rate_times": 0.01}).message


def test_a_painkiller_that_reaches_the_target_is_refused_with_a_reason(fashion14):
    case = Case(13, fashion14)
    verdict = case.outcome([], 0.01, case.secret.twin.run)
    assert not verdict and "'data'" in verdict.message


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

    def with_a_loop(guesses, truth):
        total = 0
        for c in range(max(truth) + 1):
            total += sum((guesses == c) & (truth == c)) / (sum(truth == c) + 1e-9)
        return np.float32(total / len(set(truth)))

    assert exercises.balanced.check(by_counting) and exercises.balanced.check(with_a_loop)


@pytest.mark.parametrize(
    "score, mistake",
    [
        (lambda p, y: np.mean([(p == y)[y == c].mean() for c in set(p)]), "never predicted"),
        (lambda p, y: np.mean([(p == y)[p == c].mean() for c in set(y)]), "grouped by"),
        (lambda p, y: np.mean([np.mean(y[p == c] == c) for c in set(p)]), "the predictions"),
        (lambda p, y: np.mean([np.mean((p == y) & (y == c)) for c in set(y)]), "out of all"),
        (lambda p, y: np.mean([np.mean(p[y == c] == c) for c in (0, 1)]), "left out"),
    ],
)
@pytest.mark.filterwarnings("ignore:Mean of empty slice")
def test_slips_in_balanced_accuracy_are_named(score, mistake):
    assert mistake in exercises.balanced.check(score).mistake


cell_with = partial(cells.cell_with, lesson=15)


@pytest.fixture
def notebook():
    namespace = {}
    run(cell_with("import").replace("ui.use_theme()", ""), namespace)
    return namespace


def test_changing_the_patient_leaves_the_answers_with_their_own_case(notebook):
    notebook["patient"] = Case(21, notebook["pictures"])
    run(cell_with("finding =").replace("...", "'weights too small'"), notebook)
    run(cell_with("prescription =").replace("...", "'fresh He weights'"), notebook)
    assert exercises.diagnosis.check(notebook["finding"])
    assert exercises.cure.check(notebook["prescription"])


def test_the_pumps_wait_for_the_repair(notebook):
    run(cell_with("def balanced_accuracy"), notebook)
    run(cell_with("rare ="), notebook)
    code = cell_with("ui.RecipeLab(").replace("ui.RecipeLab(", "lab = ui.RecipeLab(")
    run(code, notebook)
    lab = notebook["lab"]
    assert lab.result is None and lab.caption.startswith("Waiting")
    run(exercises.balanced.solution().code, notebook)
    lab.restart()
    lab.advance()
    assert "Step 300 of 300. Accuracy 98%, balanced 5" in lab.caption
    notebook["rare"] = notebook["rare"].but(steps=20)
    run(code, notebook)
    assert step_limits(notebook["lab"]) == [20] and "of 20" in notebook["lab"].caption


def test_another_file_needs_two_lines_and_cells_can_be_run_again(notebook, tmp_path, capsys):
    rng, file = np.random.default_rng(0), tmp_path / "flats.csv"
    rows = [
        f"{rng.choice(['north', 'south'])},{rent:.0f},{'yes' if rent < 900 else 'no'}"
        for rent in [*rng.normal(900, 200, 300), 400]
    ]
    file.write_text("\n".join(["side,rent,let", "north,,yes", *rows]), encoding="utf-8")
    first = cell_with("read_csv").replace("data.PENGUINS_CSV", repr(str(file)))
    run(first.replace('"species"', '"let"'), notebook)
    for words in "except ValueError", "def fit(", "run = fit(", "def fit(", "prepare(":
        run(cell_with(words), notebook)
    printed = capsys.readouterr().out
    assert "'rent' is empty" in printed and "predicted: yes; in the file: yes" in printed


def test_a_recipe_never_sees_the_test_split_and_must_return_a_model():
    def untrained(dataset, seed):
        assert len(dataset.test) == 0
        return nn.mlp([dataset.features, 10])

    assert "Bronze needs" in exercises.challenge.check(untrained).message
    assert "run.net" in exercises.challenge.check(lambda dataset, seed: 0.9).message
    scores = SimpleNamespace(predict=lambda X: np.zeros((len(X), 10)))
    assert "one class number" in exercises.challenge.check(lambda dataset, seed: scores).message
    assert "def gold" in exercises.challenge.solution().code
