"""Answers as learners write them, sharing no code with the references or the known mistakes."""

import numpy as np
import pytest

from course_lib.lessons.curvature import exercises, labs


def by_extremes(grad, H, zero=1e-8):
    low, *_, high = np.linalg.eigvalsh(H)
    if not np.allclose(grad, 0):
        return "not critical"
    if low > zero:
        return "minimum"
    if high < -zero:
        return "maximum"
    return "saddle" if low < -zero and high > zero else "undecided"


def lenient(grad, H):
    values = np.linalg.eigvalsh(H).round(8)
    if not np.allclose(grad, 0):
        return "not critical"
    return "minimum" if all(values >= 0) else "maximum" if all(values <= 0) else "saddle"


def by_eig(H):
    values, vectors = np.linalg.eig(H)
    return -vectors.T[values.argmin()]


@pytest.mark.parametrize(
    "exercise, answer, outcome",
    [
        (exercises.kinds, by_extremes, "passed"),
        (exercises.kinds, lambda g, H: by_extremes(g, H, 0), "rounding decides"),
        (exercises.kinds, lambda g, H: by_extremes(0, H), "the gradient is ignored"),
        (exercises.kinds, lenient, "a zero counts as a sign"),
        (exercises.kinds, lambda g, H: "min", "wrong"),
        (exercises.escape_bug, by_eig, "passed"),
        (exercises.escape_bug, lambda H: by_eig(-H), "the steepest way up"),
        (
            exercises.escape_bug,
            lambda H: np.linalg.eig(H)[1].T[0],
            "the eigenvalues are not sorted",
        ),
        (exercises.newton, lambda g, H: -np.linalg.inv(H) @ g, "passed"),
        (exercises.newton, lambda g, H: np.linalg.inv(H) @ g, "the minus sign is missing"),
        (exercises.under_the_limit, {"lr": 0.25, "momentum": 0.8}, "passed"),
        (exercises.under_the_limit, {"lr": 1, "momentum": 0}, "over the limit"),
        (exercises.under_the_limit, {"lr": 0.1, "momentum": 0}, "too slow"),
        (exercises.under_the_limit, {"lr": 0, "momentum": 0}, "wrong"),
    ],
)
def test_answers(exercise, answer, outcome):
    verdict = exercise.check(answer)
    assert (verdict.mistake or verdict.status) == outcome, verdict


def test_the_newton_lab_runs_the_learners_step_or_ours_while_it_is_blank():
    def blank(grad, H):
        raise NotImplementedError

    assert "(our step): loss 0.250" in labs.newton_lab(blank).caption
    assert "(your step): loss 0.000" in labs.newton_lab(lambda grad, H: -0.5 * grad).caption
    assert "(your step): diverges" in labs.newton_lab(lambda grad, H: grad).caption


def test_the_race_explains_both_failures(fashion14):
    lab = labs.lbfgs_lab(fashion14)
    lab.set(batch=20, lr=3)
    lab.advance()
    assert "gave up" in lab.caption and "overshooting" in lab.caption
