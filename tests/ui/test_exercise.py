import math
from dataclasses import replace

import numpy as np
import pytest

from course_lib import nn, ui
from course_lib.ui.limits import Limit


def double(x):
    return 2 * x


EXERCISE = ui.CodeExercise(
    reference=double,
    observer=ui.returns("y"),
    cases=lambda rng: [{"x": np.array([2.0])}, {"x": np.array([3.0, 4.0])}, {"x": rng.random(5)}],
    mistakes=[ui.Mistake("halved", "Multiply.", lambda x: x / 2)],
    hints=["First.", "Second."],
    lesson="Well done.",
)


def raises_not_implemented(x):
    raise NotImplementedError


def only_a_docstring(x):
    """Double x."""


def only_dots(x): ...


def in_place(x):
    x *= 2
    return x


@pytest.mark.parametrize(
    "answer", [..., None, raises_not_implemented, only_a_docstring, only_dots, lambda x: ...]
)
def test_a_blank_answer_is_not_attempted(answer):
    assert EXERCISE.check(answer).status == "not attempted"


@pytest.mark.parametrize(
    "answer", [double, lambda v: v + v, lambda x: list(2 * x), lambda x: np.float32(x) * 2]
)
def test_any_correct_form_passes(answer):
    assert EXERCISE.check(answer).passed


def test_an_unknown_mistake_shows_the_smallest_failing_input():
    verdict = EXERCISE.check(lambda x: x**2)  # right for the first case only
    assert (verdict.status, verdict.mistake) == ("wrong", None)
    assert verdict.evidence == "x = [3, 4]\n\ny:\n  expected [6, 8]\n  yours    [9, 16]"


@pytest.mark.parametrize(
    "answer, words",
    [
        (lambda x: 0.5 * x, "halved"),
        (in_place, "changed its argument x"),
        (lambda x: x.sort(), "returned None"),
        (lambda x: 2 * x[None], "shape should be (1,), not (1, 1)"),
        (lambda x: x[9], "IndexError"),
        (lambda x: x * np.nan, "nan"),
        (lambda x: max(2 * x, 0), "np.maximum(x, 0)"),
        (lambda x: 2 * x if x > 0 else 0, "np.where(x > 0, a, b)"),
        (lambda x: np.array([math.sqrt(4 * x * x)]), "`np.sqrt`"),
        (lambda x: "4", "must be a number"),
        (np.array([4.0]), "without calling it"),
    ],
)
def test_wrong_answers_are_explained_and_never_raise(answer, words):
    verdict = EXERCISE.check(answer)
    assert verdict.status == "wrong" and words in repr(verdict)


def test_an_untouched_planted_bug_is_shown_but_not_named():
    verdict = replace(EXERCISE, planted=lambda x: x / 2).check(lambda x: x / 2)
    assert (verdict.status, verdict.mistake) == ("not attempted", None)
    assert "expected [4]" in verdict.evidence


def test_hints_come_one_at_a_time_and_the_solution_is_real_source():
    exercise = replace(EXERCISE)
    assert [exercise.hint().text[:6] for _ in range(3)] == ["First.", "Second", "First."]
    assert "return 2 * x" in repr(exercise.solution())


def test_an_answers_text_stays_text():
    assert "<img" not in EXERCISE.check(lambda x: "<img src=x>")._repr_html_()


def test_a_kernel_is_checked_forward_and_backward():
    exercise = replace(
        EXERCISE,
        reference=nn.leaky_relu,
        observer=ui.forward_and_backward("dx"),
        cases=lambda rng: [{"x": np.array([-2.0, 3.0]), "slope": 0.5, "dy": np.array([4.0, 5.0])}],
    )

    def right(x, slope):
        return np.maximum(x, slope * x), lambda dy: np.where(x > 0, dy, slope * dy)

    assert exercise.check(right).passed
    wrong = exercise.check(lambda x, slope: (right(x, slope)[0], lambda dy: dy))
    assert "dx:\n  expected [2, 5]" in wrong.evidence


def test_nan_in_a_case_and_a_broken_reference_pass_nothing_wrong():
    with_nan = replace(EXERCISE, cases=lambda rng: [{"x": np.array([1, np.nan])}])
    assert with_nan.check(double).passed and not with_nan.check(lambda x: x).passed
    assert not replace(EXERCISE, reference=lambda x: x[9]).check(lambda x: x[9]).passed


TUNING = ui.TargetExercise(
    reference={"lr": 0.1, "momentum": 0.9, "c": 2},
    judge=lambda answer, seed: ui.Verdict("passed", "Tried."),
    limits={"c": Limit("from 1 to 9", lambda c: 1 <= c <= 9)},
    hints=["First."],
    lesson="Well done.",
)


@pytest.mark.parametrize(
    "change, message",
    [
        ({"lr": np.float32(3), "momentum": 0}, "Tried."),
        *(({"lr": lr}, "Give lr as a number above 0.") for lr in (0, "0.1", [1], np.nan, np.inf)),
        ({"momentum": 1}, "Give momentum as a number that is at least 0 and below 1."),
        ({"c": 10}, "Give c as a number from 1 to 9."),
        ({"rate": 1}, "Give your answer in the form `dict(lr=..., momentum=..., c=...)`."),
    ],
)
def test_settings_are_checked_before_they_are_tried(change, message):
    assert TUNING.check(TUNING.reference | change).message == message


def test_a_choice_exercise_gives_the_clue_for_the_first_wrong_pick():
    exercise = ui.ChoiceExercise(
        reference={"A": "slow", "B": "fast"},
        choices=("slow", "fast"),
        clues={"A": "Look at A.", "B": "Look at B."},
        lesson="Well done.",
    )
    assert exercise.check({"B": "fast", "A": "slow"}).passed
    wrong = exercise.check({"A": "slow", "B": "slow"})
    assert repr(wrong) == "Not yet: run B is misdiagnosed. Look at B."
    assert exercise.check({"A": 3, "B": "fast"}).message == "3 is not one of 'slow', 'fast'."
    assert "dict(A=..., B=...)" in exercise.check({"A": "slow"}).message
    assert exercise.hint().text.startswith("Run A: Look at A.")


def test_a_usual_limit_does_not_bind_a_setting_that_the_author_uses_otherwise():
    exercise = ui.TargetExercise(
        reference={"decay": 200},
        judge=lambda answer, seed: ui.Verdict("passed", ""),
        hints=["It is a number of steps."],
        lesson="",
    )
    assert exercise.check({"decay": 200}).status == "passed"
