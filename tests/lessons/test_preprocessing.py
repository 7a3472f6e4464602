"""Answers as learners write them, sharing no code with the references or the known mistakes."""

import numpy as np
import pytest

from course_lib import data, ui
from course_lib.lessons.preprocessing import exercises, experiments, labs, recipes


def sample_spread(X_train, X):
    std = np.std(X_train, 0, ddof=1)
    return (X - np.mean(X_train, 0)) / (std + (std == 0))


def copy_then_guard(X_train, X):
    X, std = X.astype(np.float32), np.std(X_train, 0)
    std[std == 0] = 1
    X -= np.mean(X_train, 0)
    X /= std
    return X


def add_epsilon(X_train, X):
    return (X.astype(float) - X_train.mean(0)) / (X_train.std(0) + 1e-8)


def whiten_by_svd(X_train, X, power=1):
    _, singular, rows = np.linalg.svd(X_train - X_train.mean(0), full_matrices=False)
    return (X - X_train.mean(0)) @ rows.T / (singular / np.sqrt(len(X_train) - 1)) ** power


def turn_then_scale(X_train, X, spread_of):
    turn = data.PCA().fit(X_train).transform
    return turn(X) / turn(spread_of).std(0)


def zero_the_constant(X_train, X):
    return np.nan_to_num((X - X_train.mean(0)) / X_train.std(0), posinf=0)


def flip_first(images, n_val, axis=2):
    kept = images[: len(images) - n_val]
    return np.vstack([np.flip(kept, axis), kept]), images[len(kept) :]


def half_fixed(X_train, X, prepare=lambda X: X):
    std = X_train.std(axis=0)
    std[std < 1e-8] = 1
    X = prepare(X)
    X -= X_train.mean(axis=0)
    X /= std
    return X


def reworded(X_train, X):
    X -= np.mean(X_train, 0)
    X /= np.std(X_train, 0)
    return X


def leave_constants(X_train, X):
    mean, std = X_train.mean(0), X_train.std(0)
    return np.where(std > 0, (X - mean) / std, X)


def zca(X_train, X, eps=1e-5):
    variances, U = np.linalg.eig(np.cov(X_train.T, bias=True))
    return (X - X_train.mean(0)) @ U @ np.diag((variances + eps) ** -0.5) @ U.T


def split(train, val=lambda X, n: X[-n:]):
    return lambda X, n: (train(X[:-n]), val(X, n))


def doubled(X):
    return [view for picture in X for view in (picture, np.fliplr(picture))]


@pytest.mark.parametrize(
    "exercise, answer, outcome",
    [
        (exercises.standardize_bug, half_fixed, "it still works in place"),
        (
            exercises.standardize_bug,
            lambda T, X: half_fixed(T, X, np.array),
            "the copy is still uint8",
        ),
        (exercises.standardize_bug, reworded, "both bugs remain"),
        (exercises.standardize_bug, leave_constants, "a constant pixel is not centred"),
        (
            exercises.standardize_bug,
            lambda T, X: copy_then_guard(T, X)[:, T.std(0) > 0],
            "constant pixels are dropped",
        ),
        (
            exercises.standardize_bug,
            lambda T, X: (X - T.mean(0)) / (T.var(0) + (T.var(0) == 0)),
            "divided by the variance",
        ),
        (
            exercises.standardize_bug,
            lambda T, X: copy_then_guard(X, X),
            "a statistic comes from X",
        ),
        (
            exercises.standardize_bug,
            lambda T, X: copy_then_guard(T - T.mean(0) + X.mean(0), X),
            "a statistic comes from X",
        ),
        (
            exercises.standardize_bug,
            lambda T, X: copy_then_guard(X - X.mean(0) + T.mean(0), X),
            "a statistic comes from X",
        ),
        (exercises.whitening, zca, "passed"),
        (exercises.whitening, lambda T, X: np.float32(zca(T, X)), "passed"),
        (exercises.whitening, lambda T, X: X - T.mean(0), "not scaled"),
        (exercises.leak_bug, split(doubled), "passed"),
        (exercises.leak_bug, split(lambda X: np.float32(doubled(X))), "passed"),
        (exercises.leak_bug, split(lambda X: np.dstack([X, X])), "the pictures change shape"),
        (exercises.leak_bug, split(lambda X: X + X[..., ::-1]), "the pictures are altered"),
        (exercises.leak_bug, lambda X, n: flip_first(X, n)[::-1], "the splits are swapped"),
        (
            exercises.leak_bug,
            lambda X, n: (doubled(X)[:-n], X[-n:]),
            "validation pictures still have twins in training",
        ),
        (
            exercises.leak_bug,
            lambda X, n: (doubled(X[n:]), X[:n]),
            "the wrong pictures are held out",
        ),
        (
            exercises.leak_bug,
            split(doubled, lambda X, n: doubled(X[-n:])),
            "the validation split is mirrored too",
        ),
        (exercises.leak_bug, split(lambda X: X[..., ::-1]), "only mirror images"),
        (
            exercises.leak_bug,
            split(lambda X: doubled(X[1:])),
            "training pictures are missing or repeated",
        ),
        (exercises.standardize_bug, copy_then_guard, "passed"),
        (exercises.standardize_bug, lambda T, X: data.Standardize().fit(T).transform(X), "passed"),
        (exercises.standardize_bug, add_epsilon, "a tiny divisor"),
        (
            exercises.standardize_bug,
            lambda T, X: (X - T.mean(0)) / T.std(0),
            "a constant pixel divides by zero",
        ),
        (exercises.standardize_bug, zero_the_constant, "a constant pixel is not simply centred"),
        (exercises.whitening, whiten_by_svd, "passed"),
        (exercises.whitening, lambda T, X: turn_then_scale(T, X, spread_of=T), "passed"),
        (
            exercises.whitening,
            lambda T, X: turn_then_scale(T, X, spread_of=X),
            "the spreads come from X",
        ),
        (exercises.whitening, lambda T, X: data.Whiten().fit(T).transform(X), "passed"),
        (exercises.whitening, lambda T, X: whiten_by_svd(T, X, 2), "divided by the variance"),
        (exercises.leak_bug, flip_first, "passed"),
        (exercises.leak_bug, lambda X, n: flip_first(X, n, 1), "the copies are upside down"),
        (exercises.leak_bug, lambda X, n: (X[: len(X) - n], X[-n:]), "no mirror images"),
        (exercises.standardize_bug, sample_spread, "the spread divides by N - 1"),
        (exercises.narrow_valley, {"lr": 0.15, "momentum": 0.6}, "passed"),
        (exercises.narrow_valley, {"lr": 0.12, "momentum": 0}, "too slow"),
        (exercises.narrow_valley, {"lr": 0.15, "momentum": 0}, "still bouncing"),
        (exercises.narrow_valley, {"lr": 0.1, "momentum": 0.9}, "too much momentum"),
        (exercises.narrow_valley, {"lr": 1, "momentum": 0.5}, "it diverged"),
    ],
)
def test_answers(exercise, answer, outcome, seed):
    verdict = exercise.check(answer, seed)
    assert (verdict.mistake or verdict.status) == outcome, verdict


@pytest.mark.parametrize("constant", [0.1, 1 / 3, 7, -1e6 / 7])
def test_the_solution_leaves_any_constant_column_unscaled(constant):
    X_train = np.column_stack([np.full(3, constant), [1, 2, 6]])
    assert exercises.standardize(X_train, X_train + 1)[:, 0] == pytest.approx(1)


def test_a_rate_near_its_limit_is_lowered():
    verdict = exercises.narrow_valley.check({"lr": 0.25, "momentum": 0.7})
    assert verdict.moves == [ui.Move("lower", "lr")]


def test_a_rate_exactly_at_its_limit_bounces_for_ever():
    lab = labs.cloud_lab()
    lab.set(method="standardise", correlation=0, lr=2)
    assert "bounces for ever" in lab.caption
    assert np.abs(lab.result.path.points[-1]) == pytest.approx(np.abs(experiments.START))


def test_inputs_outside_their_panel_are_counted():
    assert "outside" not in labs.cloud_lab().caption
    assert "outside their panel: 200." in labs.cloud_lab(lambda T, X: X + 100).caption


def test_a_learners_whitening_shapes_the_bowl():
    assert labs.cloud_lab(whiten_by_svd).caption.startswith("Reached the star at step 1.")
    assert labs.cloud_lab(lambda T, X: whiten_by_svd(T, X, 2)).result.elongation > 2
    assert "finite numbers" in labs.cloud_lab(lambda T, X: X * np.nan).caption


@pytest.mark.parametrize("momentum", [0, 0.5, 0.9])
def test_the_stated_limit_on_the_rate_is_the_real_one(momentum):
    X = experiments.cloud()
    limit = experiments.fit_two_weights(X, 0.01, momentum).max_rate
    assert experiments.fit_two_weights(X, 0.97 * limit, momentum).arrival
    assert experiments.fit_two_weights(X, 1.03 * limit, momentum).path.diverged_at


def test_the_drawn_contours_are_level():
    bowl = experiments.fit_two_weights(experiments.cloud(), 0.1).bowl
    ring = ui.terrain.ellipses(bowl, [0.5, 1])[:, :60]
    heights = np.sum(ring * (bowl @ ring), axis=0)
    np.testing.assert_allclose(heights, heights[0])


def test_divergence_is_explained_and_a_lower_rate_recovers():
    lab = labs.cloud_lab()
    lab.set(lr=3)
    assert lab.caption.startswith("Diverging")
    lab.set(lr=0.1)
    assert lab.caption.startswith("Reached")


def test_the_race_trains_its_recipe_on_each_version_at_the_sliders_rate(fashion14):
    recipe = recipes.race().but(hidden=[9], steps=30)
    versions = {"as it is": fashion14, "halved": fashion14.map(lambda X: X / 2)}
    lab = labs.race_lab(recipe, versions)
    lab.set(lr=0.05)
    lab.advance()
    for run, version in zip(lab.result, versions.values(), strict=True):
        assert run.losses == pytest.approx(recipe.but(dataset=version, lr=0.05).train().losses)


def test_the_whitening_lab_takes_colour_pictures():
    split = data.Split(np.random.default_rng(0).random((80, 48)), np.arange(80) % 2)
    colour = data.Dataset(split, split, split, ("a", "b"), (4, 4, 3))
    assert experiments.channels_of(colour) == 3
    assert labs.whitening_lab(colour).error is None
