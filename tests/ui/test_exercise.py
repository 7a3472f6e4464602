import math
import time
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest

from course_lib import nn, ui
from course_lib.ui.exercises.limits import Limit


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


def planted(x: np.ndarray) -> np.ndarray:
    return x * x * x


def test_only_the_untouched_starter_of_a_bug_hunt_is_not_attempted():
    def starter(x):
        """Double x."""
        return x * x * x  # is it this?

    def attempt(x):
        return x**3

    hunt = replace(EXERCISE, planted=planted)
    assert hunt.check(starter).status == "not attempted"
    assert "expected [4]" in hunt.check(starter).evidence
    assert hunt.check(attempt).status == "wrong"
    assert "still acts like" in hunt.check(attempt).message


def test_errors_of_one_type_are_not_one_mistake():
    known = ui.Mistake("the ninth entry", "There is none.", lambda x: x[9])
    exercise = replace(EXERCISE, mistakes=[known])
    assert exercise.check(lambda v: v[9]).mistake == "the ninth entry"
    assert exercise.check(lambda x: x[0, 0]).mistake is None


@pytest.mark.parametrize(
    "answer, words",
    [
        (lambda x: -2 * x, "`y` has the right size, but the wrong sign."),
        (lambda x: 6 * x, "`y` is always 3 times what it should be."),
        (lambda x: 2 * x - 1, "`y` is always too low by 1."),
        (lambda x: 0 * x, "`y` is 0 whatever the input."),
        (
            lambda x: 2 * x.sum(),
            "`y` is one number on one of our inputs, where ours has shape",
        ),
        (lambda x: x / 0, "`y` is NaN or infinite"),
        (np.exp, "This is the smallest input"),
    ],
)
def test_an_unknown_mistake_is_described_by_what_holds_on_every_case(answer, words):
    assert EXERCISE.check(answer).message.startswith(words)


def test_an_endless_loop_is_ended_even_if_it_catches_errors():
    def endless(x):
        while True:
            with suppress(Exception):
                x = x + 1

    verdict = replace(EXERCISE, seconds=0.05).check(endless)
    assert verdict.mistake == "it does not finish" and "in endless" in verdict.evidence


def test_waiting_does_not_count_as_computing():
    def patient(x):
        time.sleep(0.15)
        return 2 * x

    assert replace(EXERCISE, seconds=0.3).check(patient).passed


@pytest.mark.parametrize(
    "kernel, words",
    [(lambda x: (x, None), "is None"), (lambda x: (abs, x), "The order is `y, backward`")],
)
def test_a_kernel_in_the_wrong_form_is_told_what_it_returned(kernel, words):
    exercise = replace(
        EXERCISE,
        reference=nn.relu,
        observer=ui.forward_and_backward("dx"),
        cases=lambda rng: [{"x": np.ones(2), "dy": np.ones(2)}],
    )
    assert words in exercise.check(kernel).message


def test_a_solution_is_printed_without_its_types():
    def scaled(
        x: np.ndarray,
        *,
        eps: float = 1e-8,
    ) -> np.ndarray:
        # a comment
        total: float = x + eps
        return total

    code = replace(EXERCISE, reference=scaled).solution().code
    assert (
        code
        == "def scaled(x, *, eps=1e-8):\n    # a comment\n    total = x + eps\n    return total\n"
    )


def test_moves_are_put_into_words():
    moves = [ui.Move("lower", "lr"), ui.Move("set", "network", "CNN")]
    verdict = ui.Verdict("wrong", "It swings.", moves=moves)
    assert repr(verdict) == "Not yet. It swings. Next: lower `lr` and set `network` to `'CNN'`."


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
    assert exercise.check({"B": " Fast", "A": "SLOW"}).passed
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
