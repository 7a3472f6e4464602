import sys
import warnings
from dataclasses import replace

import numpy as np
import pytest

from course_lib import data, nn, optim, ui
from course_lib.classroom.marks import require_pass
from course_lib.lessons.activations.exercises import write_relu
from course_lib.lessons.dropout.exercises import inverted
from course_lib.lessons.gradcheck import experiments
from course_lib.lessons.gradcheck.exercises import relative
from course_lib.lessons.optimizers.exercises import adam
from course_lib.lessons.preprocessing.exercises import whitening


class InheritedAdam(optim.Adam):
    pass


@pytest.mark.parametrize(
    "exercise, answer",
    [
        (write_relu, nn.relu),
        (write_relu, lambda x: nn.relu(x)),
        (relative, lambda a, n: experiments.relative_error(a, n)),
        (adam, InheritedAdam),
        (inverted, lambda x, **settings: nn.dropout(x, **settings)),
        (whitening, lambda X_train, X: data.Whiten().fit(X_train).transform(X)),
    ],
)
def test_wrapping_the_library_earns_nothing(exercise, answer):
    assert exercise.check(answer).passed
    with pytest.raises(AssertionError, match="library's own"):
        require_pass(exercise, answer)


@pytest.mark.filterwarnings("always")
def test_nothing_reaches_stderr_and_little_reaches_stdout(capsys, monkeypatch):
    monkeypatch.setattr(warnings, "showwarning", lambda text, *_: print(text, file=sys.stderr))

    def relu(x):
        warnings.warn("mind", stacklevel=1)
        print("x" * 10**6)
        return x * (x > 0), lambda dy: dy * (x > 0)

    require_pass(write_relu, relu)
    out, err = capsys.readouterr()
    assert out.startswith("mind\nxxx") and len(out) <= 10_000 and not err


def test_hidden_seeds_catch_an_answer_that_knows_only_the_visible_inputs():
    exercise = ui.CodeExercise(
        reference=lambda x: 2 * x,
        cases=lambda rng: [{"x": rng.random(3)}],
        observer=ui.returns("y"),
        hints=[],
        lesson="",
    )

    def learnt_by_heart(x):
        return 2 * np.random.default_rng(0).random(3)

    require_pass(exercise, learnt_by_heart)
    with pytest.raises(AssertionError):
        require_pass(exercise, learnt_by_heart, seeds=[1])


RECIPE = ui.TargetExercise(
    reference=lambda seed: True,
    judge=lambda recipe, seed: ui.Verdict("passed" if recipe(seed) else "wrong", ""),
    hints=[],
    lesson="",
)


def test_a_recipe_runs_once_on_the_seed_that_the_student_saw():
    seen = []

    def recipe(seed):
        seen.append(seed)
        return seed == 0

    require_pass(RECIPE, recipe)
    require_pass(RECIPE, recipe, seeds=[5, 6, 7])
    assert seen == [0]
    with pytest.raises(AssertionError):
        require_pass(RECIPE, lambda seed: seed != 0, seeds=[5])


def test_the_grader_waits_longer_than_the_student_did(monkeypatch):
    monkeypatch.setenv("NBGRADER_EXECUTION", "autograde")

    def endless(seed):
        while True:
            pass

    with pytest.raises(AssertionError, match="after 0.05 seconds"):
        require_pass(replace(RECIPE, seconds=0.01), endless)
