"""Answers as learners write them, sharing no code with the references or the known mistakes."""

import numpy as np
import pytest

from course_lib import data, nn, ui
from course_lib.lessons.overfitting import exercises, experiments, labs, recipes
from course_lib.ui.exercises.listing import as_typed
from tests.lessons.cells import run


def cutout_by_mask(images, rng, size=4, extra=1, shared=False):
    n, height, width = images.shape
    shape = (1 if shared else n, 1, 1)
    down = np.arange(height)[:, None] - rng.integers(0, height - size + extra, shape)
    across = np.arange(width) - rng.integers(0, width - size + extra, shape)
    return np.where((down >= 0) & (down < size) & (across >= 0) & (across < size), 0, images)


def stop_by_index(looks, patience, keep=np.array):
    losses, saved = [], []
    for loss, params in looks:
        losses.append(loss)
        saved.append(keep(params))
        if len(losses) - 1 - np.argmin(losses) >= patience:
            break
    return saved[np.argmin(losses)]


def cutting(**options):
    return lambda images, rng, size: cutout_by_mask(images, rng, size, **options)


def looping(line, draw="rng.integers(0, h - size + 1), rng.integers(0, w - size + 1)"):
    """Cutout as a loop, with this `line` to blank a square and this `draw` of its corner."""
    code = f"""
def cutout(images, rng, size=4):
    out, (n, h, w) = images.copy(), images.shape
    for i in range(n):
        r, c = {draw}
        {line}
    return out"""
    run(code, names := {"np": np})
    return names["cutout"]


BLANK = "out[i, r:r + size, c:c + size] = 0"
WRONG_SIZE, BANDS = "the square has the wrong size", "whole rows or columns are cut"


def verdict_on(exercise, answer):
    verdict = exercise.check(answer)
    return verdict.mistake or verdict.status


@pytest.mark.parametrize(
    "answer, outcome",
    [
        (cutout_by_mask, "passed"),
        (lambda x, rng, size: cutout_by_mask(x, rng, size).astype(np.float32).tolist(), "passed"),
        (looping(BLANK, "(rng.random(2) * [h - size + 1, w - size + 1]).astype(int)"), "passed"),
        (cutting(shared=True), "one place for the whole batch"),
        (cutting(extra=0), "the last row is never covered"),
        (cutting(extra=3), "the square runs off the edge"),
        (looping(BLANK, "rng.integers(0, h - size + 1, 2)"), "places are left out"),
        (looping(BLANK, "rng.integers(1, [h - size + 1, w - size + 1])"), "places are left out"),
        (looping(BLANK, "[rng.integers(h - size + 1)] * 2"), "the squares keep to a diagonal"),
        (
            looping(BLANK, "np.random.randint([h - size + 1, w - size + 1])"),
            "it cannot be repeated",
        ),
        (
            looping(BLANK, "np.random.default_rng(i).integers(11, size=2)"),
            "the same places every time",
        ),
        (looping("out[i, c:c + size, r:r + size] = 0"), "the square runs off the edge"),
        (looping("out[i, r:r + 4, c:c + 4] = 0"), WRONG_SIZE),
        (looping("out[i, r:r + size - 1, c:c + size - 1] = 0"), WRONG_SIZE),
        (looping("out[i, r:r + size, c] = 0"), "the hole is not one square of that size"),
        (looping("out[i][r:r + size][c:c + size] = 0"), BANDS),
        (looping("out[:, r:r + size, c:c + size] = 0"), "every picture gets many squares"),
        (looping("out[r:r + size, c:c + size] = 0"), BANDS),
        (looping(f"{BLANK}; return out"), "some pictures are left whole"),
        (looping(BLANK.replace("=", "==")), "nothing is cut out"),
        (looping(f"{BLANK}.5"), "pixels change to values other than 0"),
        (looping(BLANK.replace("out", "images")), "wrong"),
    ],
)
def test_cutout(answer, outcome):
    assert verdict_on(exercises.own_augmentation, answer) == outcome


def edited(*changes):
    """The cell's early stopping, with each (old, new) piece of text replaced."""
    code = as_typed(exercises.planted_best_weights)
    for old, new in changes:
        assert old in code
        code = code.replace(old, new)
    run(code, names := {"np": np})
    return names["planted_best_weights"]


COPY = "= val_loss, params", "= val_loss, np.copy(params)"
RESET = "        else:", "            waited = 0\n        else:"


@pytest.mark.parametrize(
    "answer, outcome",
    [
        (stop_by_index, "passed"),
        (lambda looks, patience: stop_by_index(looks, patience, list), "passed"),
        (edited(COPY, RESET, ("== patience", ">= patience")), "passed"),
        (edited(COPY, RESET, ("return best", "params[:] = best; return params")), "passed"),
        (edited(), "not attempted"),
        (edited(COPY), "it stops too soon"),
        (edited(RESET), "it returns the last weights"),
        (edited(RESET, ("return best", "return best.copy()")), "it returns the last weights"),
        (edited(("val_loss, params\n", "val_loss, params[:]\n")), "it returns the last weights"),
        (edited(COPY, RESET, ("== patience", "> patience")), "it stops too late"),
        (edited(COPY, RESET, ("< best_loss", "<= best_loss")), "it stops too late"),
        (edited(COPY, RESET, ("in looks", "in list(looks)")), "it stops too late"),
        (edited(COPY, RESET, ("return best", "return best_loss, best")), "wrong"),
    ],
)
def test_early_stopping(answer, outcome):
    assert verdict_on(exercises.stopping_bugs, answer) == outcome


def test_only_a_count_that_outlives_a_new_best_is_asked_about_resetting():
    hasty = edited(COPY, RESET, ("== patience", "== patience - 1"))
    assert "setback" not in exercises.stopping_bugs.check(hasty).message
    assert "setback" in exercises.stopping_bugs.check(edited(COPY)).message


@pytest.mark.parametrize(
    "a, b, c, outcome",
    [
        ("optimisation", "over-fitting", "Model bias", "passed"),
        ("Optimization failure", "overfitting", "bias", "passed"),
        ("overfitting", "overfitting", "overfitting", "run A is misdiagnosed"),
        ("optimization", "mismatch", "model bias", "run B is misdiagnosed"),
    ],
)
def test_diagnoses(a, b, c, outcome):
    assert verdict_on(exercises.mysteries, {"A": a, "B": b, "C": c}) == outcome


@pytest.mark.parametrize(
    "network, augmentation, lr, outcome, moves",
    [
        ("cnn", "Shifts", 0.004, "passed", []),
        ("dense", "none", 0.03, "a cure is missing", ["set augmentation"]),
        ("dense", "shifts", 1e-4, "not fitted", ["raise lr", "set network"]),
        ("dense", "shifts", 0.2, "the steps overshoot", ["lower lr", "set network"]),
        ("dense", "shifts", 10, "it diverged", ["lower lr"]),
        ("resnet", "shifts", 0.01, "wrong", []),
    ],
)
def test_cures(network, augmentation, lr, outcome, moves):
    settings = {"network": network, "augmentation": augmentation, "lr": lr}
    verdict = exercises.combine_cures.check(settings)
    assert (verdict.mistake or verdict.status) == outcome, verdict
    assert [f"{move.verb} {move.setting}" for move in verdict.moves] == moves


def test_a_caption_gives_the_step_of_its_figures(fashion14):
    lab = labs.augmentation_lab(fashion14)
    lab.advance(139)
    assert lab.caption.startswith("Step 139 of 1000 (last measured at step 100)")


def test_a_learners_augmentation_reaches_the_preview_and_the_training(fashion14):
    lab = labs.augmentation_lab(fashion14, own=lambda images, rng: 0 * images)
    lab.advance()
    sheet, (plain, blinded) = lab.result
    assert sheet[: labs.PREVIEW_COLUMNS].any() and not sheet[labs.PREVIEW_COLUMNS :].any()
    assert blinded.val_accuracy < 0.3 < plain.val_accuracy


def test_divergence_is_explained(fashion14):
    lab = labs.depth_lab(fashion14)
    lab.set(residual=True, lr=10)
    lab.advance()
    assert "your network diverged" in lab.caption and "lower learning rate" in lab.caption


def test_the_lab_and_the_experiments_take_colour_pictures():
    rng = np.random.default_rng(0)
    split = data.Split(rng.random((1000, 8 * 8 * 3), np.float32), np.arange(1000) % 2)
    colour = data.Dataset(split, split, split, ("a", "b"), (8, 8, 3))
    assert experiments.coarse(colour, 2).features == 4
    lab = labs.augmentation_lab(colour, own=exercises.cutout)
    lab.set(network="CNN")
    lab.advance(steps=3)
    assert lab.error is None


def test_the_network_menu_offers_only_what_suits_the_recipe(fashion14):
    recipe = recipes.pictures(fashion14)
    lab = labs.augmentation_lab(recipe.but(batchnorm=True))
    assert lab.controls["network"].texts == ["dense", "small dense"]
    with pytest.raises(ui.needs.UnsuitableRecipe, match="a dense network"):
        labs.augmentation_lab(recipe.but(network=nn.cnn))


@pytest.mark.parametrize("every, most", [(10, 100), (50, 20), (None, 62), (1000, 2)])
def test_patience_reaches_to_the_number_of_measurements(fashion14, every, most):
    lab = labs.stopping_lab(recipes.stopping(fashion14).but(eval_every=every))
    assert lab.controls["patience"].values[-1] == most == 2 * lab.values["patience"]


def test_coarse_takes_odd_sizes_and_an_empty_split():
    split = data.Split(np.arange(15.0)[None], np.zeros(1, int))
    odd = data.Dataset(split, split, split, ("a",), (3, 5)).without_test()
    assert experiments.coarse(odd, 2).train.X.tolist() == [[0.5, 2.5, 5.5, 7.5]]
    with pytest.raises(ValueError, match="cells must be from 1 to 3"):
        experiments.coarse(odd, 4)
