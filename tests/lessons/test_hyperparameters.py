"""Answers as learners write them, sharing no code with the references or the known mistakes."""

import numpy as np
import pytest

from course_lib.lessons.hyperparameters import exercises, experiments, labs, recipes

ABOVE = "every draw is above the range"


def in_float32(low, high, n, rng):
    return np.exp(rng.uniform(np.log(low), np.log(high), n)).astype(np.float32)


def seeded_inside(low, high, n, rng):
    return in_float32(low, high, n, np.random.default_rng(42))


def half_a_decade(best, low, high):
    if np.log10(best) < np.log10(low) + 0.5:
        return -1
    return int(np.log10(best) > np.log10(high) - 0.5)


def best_of_the_tests(val_scores, test_score):
    return max(test_score(i) for i in range(len(val_scores)))


def edge_by_ratio(best, low, high):
    margin = (high / low) ** 0.1
    return int(best >= high / margin) - int(best <= low * margin)


def linear_edge(best, low, high):
    margin = (high - low) / 10
    return int(best > high - margin) - int(best < low + margin)


def report_by_key(val_scores, test_score):
    finished = [i for i, score in enumerate(val_scores) if not np.isnan(score)]
    return test_score(max(finished, key=lambda i: val_scores[i]))


@pytest.mark.parametrize(
    "exercise, answer, outcome",
    [
        (exercises.sampler, lambda a, b, n, rng: b * (a / b) ** rng.random(n), "passed"),
        (exercises.sampler, lambda a, b, n, r: list(a * (b / a) ** r.random(n)), "passed"),
        (exercises.sampler, lambda a, b, n, r: a + (b - a) * r.random(n), "the values are uniform"),
        (
            exercises.sampler,
            lambda a, b, n, rng: 10 ** rng.uniform(np.log(a), np.log(b), n),
            "the draws cover another range",
        ),
        (exercises.sampler, lambda a, b, n, rng: a * (b / a) ** rng.random(), "wrong"),
        (
            exercises.sampler,
            lambda a, b, n, rng: 10 ** np.floor(rng.uniform(np.log10(a), np.log10(b), n)),
            "the exponents are whole numbers",
        ),
        (
            exercises.edge_rule,
            lambda x, a, b: -1 if np.log10(x / a) < 0.1 else int(np.log10(b / x) < 0.1),
            "the edges have the wrong width",
        ),
        (
            exercises.report_bug,
            lambda val, test: [test(i) for i in range(len(val))][np.nanargmax(val)],
            "the losers are tested too",
        ),
        (exercises.narrow_down, {"lr": (2, 0.2), "l2": (1e-6, 1e-3)}, "ends swapped"),
        (exercises.sampler, in_float32, "passed"),
        (
            exercises.sampler,
            lambda a, b, n, r: a * (b / a) ** (1.02 * r.random(n)),
            "the exponent has the wrong ends",
        ),
        (exercises.sampler, lambda a, b, n, r: 10 ** r.uniform(a, b, n), ABOVE),
        (exercises.sampler, lambda a, b, n, r: np.exp(r.uniform(a, b, n)), ABOVE),
        (exercises.sampler, seeded_inside, "every call gives the same values"),
        (exercises.edge_rule, half_a_decade, "the edges have the wrong width"),
        (exercises.report_bug, best_of_the_tests, "the highest test score is reported"),
        (exercises.report_bug, lambda val, test: test(np.nanmax(val)), "wrong"),
        (exercises.narrow_down, {"lr": np.array([0.3, 1]), "l2": (1e-6, 1e-5)}, "passed"),
        (exercises.narrow_down, {"lr": (..., ...), "l2": (1e-6, 1e-5)}, "not attempted"),
        (exercises.edge_rule, edge_by_ratio, "passed"),
        (exercises.edge_rule, linear_edge, "measured on a linear scale"),
        (exercises.report_bug, report_by_key, "passed"),
        (exercises.report_bug, lambda val, test: test(val.argmax()), "an abandoned trial wins"),
        (exercises.narrow_down, {"lr": (0.01, 0.2), "l2": (1e-6, 0.01)}, "rates too low"),
        (exercises.narrow_down, {"lr": (2, 10), "l2": (1e-6, 1e-4)}, "rates too high"),
        (exercises.narrow_down, {"lr": (0.3, 1), "l2": (1e-3, 1)}, "L2 too strong"),
        (exercises.narrow_down, {"lr": (0.5, 0.6), "l2": (1e-6, 1e-4)}, "too narrow"),
        (exercises.narrow_down, {"lr": 0.5, "l2": (0, 1e-4)}, "wrong"),
    ],
)
def test_answers(exercise, answer, outcome):
    verdict = exercise.check(answer)
    assert (verdict.mistake or verdict.status) == outcome, verdict


def test_sliders_that_cross_or_meet_still_search_and_blow_ups_are_explained(fashion14):
    lab = labs.budget_lab(fashion14.subset(val=200))
    lab.set(lr_low=10, lr_high=5, l2_low=1e-6, l2_high=1e-6)
    lab.advance()
    assert lab.error is None and "32 abandoned, since too high a rate" in lab.caption
    assert "lowest rate is above your highest, so we search 5 to 10." in lab.caption
    assert "Every trial has the same L2, 1e-06." in lab.caption
    lab.set(lr_low=1e-5, lr_high=1e-3, steps=200)
    assert "above your highest" not in lab.caption
    lab.advance()
    assert "best rate is at the high edge" in lab.caption and "best L2" not in lab.caption


def test_the_budget_and_the_lengths_on_offer_follow_the_recipe(fashion14):
    lab = labs.budget_lab(recipes.short(fashion14).but(steps=10))
    assert lab.controls["steps"].values == [5, 10, 20]
    lab.set(steps=20)
    assert lab.caption == "Trial 0 of 16; 0 of 320 steps spent."


def test_a_winner_is_chosen_on_one_score_and_measured_on_the_other():
    seen, fresh = experiments.winners_scores(np.array([[2.0, 3, 1]]), np.array([[5.0, 4, 9]]))
    assert seen.tolist() == [2, 3, 3] and fresh.tolist() == [5, 4, 4]
