"""Answers as learners write them, sharing no code with the references or the known mistakes."""

import numpy as np
import pytest

from course_lib import nn, optim, ui
from course_lib.lessons.curvature import exercises, experiments, labs, recipes
from tests.notebooks.recipes import bare_regression, step_limits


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


def by_determinant(grad, H):
    if np.abs(grad).max() > 1e-8:
        return "not critical"
    if abs(det := np.linalg.det(H)) < 1e-8:
        return "undecided"
    return "saddle" if det < 0 else "minimum" if H[0, 0] > 0 else "maximum"


def by_argmin(H):
    values, vectors = np.linalg.eigh(H)
    return vectors[np.argmin(values)]


@pytest.mark.parametrize(
    "answer, outcome",
    [
        (by_extremes, "passed"),
        (lambda g, H: np.str_(by_extremes(g, H.astype(np.float32))), "passed"),
        (lambda g, H: by_extremes(g, -H), "a plain critical point is misnamed"),
        (lambda g, H: by_extremes(0, H), "a slope is missed"),
        (lambda g, H: lenient(0, H), "a slope is missed"),
        (lambda g, H: by_extremes(g.sum(), H), "some slopes slip through"),
        (lambda g, H: by_extremes(g.all(), H), "some slopes slip through"),
        (lenient, "the undecided case is missed"),
        (by_determinant, "it fails with more than two parameters"),
        (lambda g, H: by_extremes(g, np.diag(np.diag(H))), "it fails when H is not diagonal"),
        (lambda g, H: by_extremes(g, H, 0), "rounding decides"),
        (lambda g, H: by_extremes(g.any(), H), "rounding decides"),
        (lambda g, H: by_extremes(g, H, 1e-6), "a small number is taken for zero"),
        (lambda g, H: "not critical" if g != 0 else lenient(g, H), "an array as a condition"),
        (lambda g, H: "min", "wrong"),
    ],
)
def test_kinds(answer, outcome):
    verdict = exercises.kinds.check(answer)
    assert (verdict.mistake or verdict.status) == outcome, verdict


@pytest.mark.parametrize(
    "answer, outcome",
    [
        (by_eig, "passed"),
        (lambda H: by_eig(H.astype(np.float32)).tolist(), "passed"),
        (exercises.planted_way_down, "not attempted"),
        (by_argmin, "it is not an eigenvector"),
        (lambda H: np.linalg.eigh(H)[1][-1], "it is not an eigenvector"),
        (lambda H: np.linalg.eigh(H)[0], "it is not an eigenvector"),
        (lambda H: by_eig(-H), "it is another eigenvector"),
        (lambda H: by_eig(H @ H), "it is another eigenvector"),
        (lambda H: np.linalg.eig(H)[1].T[0], "it is another eigenvector"),
        (lambda H: by_eig(H) * np.linalg.eigvalsh(H)[0], "its length is not 1"),
        (lambda H: np.linalg.eigh(H)[1][:, :1], "wrong"),
        (np.linalg.eigh, "wrong"),
    ],
)
def test_the_way_down(answer, outcome):
    verdict = exercises.escape_bug.check(answer)
    assert (verdict.mistake or verdict.status) == outcome, verdict


@pytest.mark.parametrize(
    "exercise, answer, outcome",
    [
        (exercises.newton, lambda g, H: -np.linalg.inv(H) @ g, "passed"),
        (exercises.newton, lambda g, H: np.linalg.solve(H + 1e-8 * np.eye(len(g)), -g), "passed"),
        (exercises.newton, lambda g, H: np.linalg.inv(H) @ g, "the sign is wrong"),
        (exercises.newton, lambda g, H: g @ H**-1, "entry by entry"),
        (exercises.newton, lambda g, H: np.linalg.solve(g, H), "a vector where the matrix belongs"),
        (exercises.under_the_limit, {"lr": 0.25, "momentum": 0.8}, "passed"),
        (exercises.under_the_limit, {"lr": 1e9, "momentum": 0}, "over the limit"),
        (exercises.under_the_limit, {"lr": 0.1, "momentum": 0}, "too slow"),
        (exercises.under_the_limit, {"lr": 0, "momentum": 0}, "wrong"),
    ],
)
def test_answers(exercise, answer, outcome):
    verdict = exercise.check(answer)
    assert (verdict.mistake or verdict.status) == outcome, verdict


def test_the_spectrum_caption_gives_the_step_of_each_figure():
    lab = labs.spectrum_lab()
    lab.advance(2)
    assert lab.caption.startswith("Step 40: loss") and "Eigenvalues at step 20:" in lab.caption


def test_the_newton_lab_runs_the_learners_step_or_ours_while_it_is_blank():
    def blank(grad, H):
        raise NotImplementedError

    assert "(our step): loss 0.250" in labs.newton_lab(blank).caption
    assert "(your step): loss 0.000" in labs.newton_lab(lambda grad, H: -0.5 * grad).caption
    for step in (lambda grad, H: grad), (lambda grad, H: grad * np.nan), (lambda g, H: 1e9 * g):
        assert "(your step): diverges" in labs.newton_lab(step).caption


def test_a_path_that_crosses_a_minimum_leaves_its_star_in_view():
    lab = labs.newton_lab()
    lab.set(landscape="turned ravine", lr=0.01)
    black = np.all(lab.pixels()[..., :3] == 0x11, axis=-1)
    black[:, black.shape[1] // 3 :] = False  # keep to the panel of gradient descent
    lab.set(lr=0.3)
    assert black.any() and lab.pixels()[black][:, :3].max() < 0x20


def test_the_race_explains_both_failures(fashion14):
    lab = labs.lbfgs_lab(fashion14)
    lab.set(batch_size=20, lr=3)
    lab.advance()
    assert "gave up" in lab.caption and "overshooting" in lab.caption


def test_the_spectrum_follows_its_recipe_to_the_last_step():
    recipe = recipes.spiral().but(hidden=[3], steps=25, optimizer=optim.Nesterov(0.5, 0.5))
    lab = labs.spectrum_lab(recipe)
    lab.advance()
    assert step_limits(lab) == [25, 25] and lab.result.steps == [0, 20, 25]
    assert len(lab.result.eigenvalues[-1]) == 21 and "limit 3)" in lab.caption
    assert lab.result.losses[:-1] == pytest.approx(recipe.but(batch_size=150).train().losses, 1e-4)


@pytest.mark.parametrize(
    "recipe",
    [
        lambda spiral: spiral.but(optimizer=optim.Adam()),
        lambda spiral: spiral.but(schedule=optim.Cosine),
        bare_regression,
    ],
)
def test_the_spectrum_shows_no_limit_where_the_formula_does_not_hold(recipe):
    lab = labs.spectrum_lab(recipe(recipes.spiral().but(hidden=[3], steps=10)))
    lab.advance()
    assert lab.caption.startswith("Step 10:") and "limit" not in lab.caption


def test_the_spectrum_marks_divergence_and_refuses_a_large_network():
    lab = labs.spectrum_lab(recipes.spiral().but(activation=nn.relu, lr=1000.0))
    lab.advance()
    assert lab.result.diverged_at and "above its start" in lab.caption
    with pytest.raises(ui.needs.UnsuitableRecipe, match="at most 1,000 parameters"):
        labs.spectrum_lab(recipes.spiral().but(width=64))


@pytest.mark.parametrize(
    "change, rival",
    [(lambda r: r.but(hidden=[6, 6], optimizer=optim.Adam()), "Adam"), (bare_regression, "SGD")],
)
def test_the_race_follows_its_recipe(fashion14, change, rival):
    recipe = change(recipes.pictures(fashion14)).but(steps=10, train_size=90)
    lab = labs.lbfgs_lab(recipe)
    lab.advance()
    assert lab.caption.startswith(f"{rival}: ") and lab.controls["batch_size"].values[-1] == 90
    assert lab._canvas.figure.axes[0].get_xlim() == (0, 10) and lab.result[0].gradients[-1] == 10
    trained = experiments.full_loss(recipe).loss(recipe.train().net.params)
    assert lab.result[0].losses[-1] == pytest.approx(trained, rel=1e-4)
