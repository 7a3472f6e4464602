"""Answers as learners write them, sharing no code with the references or the known mistakes."""

import numpy as np
import pytest

from course_lib import data
from course_lib.lessons.overfitting import exercises, experiments, labs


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


def cures(network, augmentation, lr):
    return {"network": network, "augmentation": augmentation, "lr": lr}


@pytest.mark.parametrize(
    "exercise, answer, outcome",
    [
        (exercises.own_augmentation, cutout_by_mask, "passed"),
        (exercises.own_augmentation, cutting(shared=True), "one place for the whole batch"),
        (exercises.own_augmentation, cutting(extra=0), "the last row and column are never covered"),
        (exercises.own_augmentation, cutting(extra=3), "the square runs off the edge"),
        (exercises.stopping_bugs, stop_by_index, "passed"),
        (
            exercises.stopping_bugs,
            lambda looks, patience: stop_by_index(looks, patience, lambda p: p[:]),
            "it returns the last weights",
        ),
        (exercises.mysteries, dict.fromkeys("ABC", "overfitting"), "run A is misdiagnosed"),
        (exercises.combine_cures, cures("dense", "none", 0.03), "overfitting"),
        (exercises.combine_cures, cures("dense", "shifts", 1e-4), "not fitted"),
        (exercises.combine_cures, cures("dense", "shifts", 10), "it diverged"),
        (exercises.combine_cures, cures("cnn", "shifts", 0.01), "wrong"),
    ],
)
def test_answers(exercise, answer, outcome):
    verdict = exercise.check(answer)
    assert (verdict.mistake or verdict.status) == outcome, verdict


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
    assert lab.caption.startswith("Diverged at step")


def test_the_lab_and_the_experiments_take_colour_pictures():
    rng = np.random.default_rng(0)
    split = data.Split(rng.random((1000, 8 * 8 * 3), np.float32), np.arange(1000) % 2)
    colour = data.Dataset(split, split, split, ("a", "b"), (8, 8, 3))
    assert experiments.coarse(colour, 2).features == 4
    lab = labs.augmentation_lab(colour, own=exercises.cutout)
    lab.set(network="CNN")
    lab.advance(steps=3)
    assert lab.error is None


def test_coarse_takes_odd_sizes_and_an_empty_split():
    split = data.Split(np.arange(15.0)[None], np.zeros(1, int))
    odd = data.Dataset(split, split, split, ("a",), (3, 5)).without_test()
    assert experiments.coarse(odd, 2).train.X.tolist() == [[0.5, 2.5, 5.5, 7.5]]
    with pytest.raises(ValueError, match="cells must be from 1 to 3"):
        experiments.coarse(odd, 4)
