from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from course_lib import data, nn, optim, train

IMAGES = np.random.default_rng(0).random((60, 6, 8, 3), np.float32)
IMAGES.flags.writeable = False


@pytest.fixture
def rng():
    return np.random.default_rng(1)


def which(changed, candidates):
    """For each picture, the one candidate that it equals."""
    matches = np.array([(changed == each).all(axis=(1, 2, 3)) for each in candidates])
    assert (matches.sum(axis=0) == 1).all()
    return set(matches.argmax(axis=0))


def test_flips(rng):
    assert which(data.flip(IMAGES, rng), [IMAGES, IMAGES[:, :, ::-1]]) == {0, 1}
    assert which(data.flip(IMAGES, rng, vertical=True), [IMAGES, IMAGES[:, ::-1]]) == {0, 1}


def test_shifts_are_crops_of_the_padded_picture(rng):
    padded = np.pad(IMAGES, [(0, 0), (1, 1), (1, 1), (0, 0)], mode="edge")
    crops = [padded[:, i : i + 6, j : j + 8] for i in range(3) for j in range(3)]
    assert which(data.shift(IMAGES, rng), crops) == set(range(9))


def test_scaling_a_ramp_changes_its_slope_alike_both_ways(rng):
    down, across = np.mgrid[-4:5, -5:6].astype(float)
    zoomed = data.scale(np.tile(down + 2 * across, (50, 1, 1)), rng, most=0.2)
    zoom = 1 / zoomed[:, 5, 5]
    assert_allclose(zoomed[:, 4, 5], 0, atol=1e-12)
    assert_allclose(zoomed[:, 4, 7], 4 / zoom)
    assert 0.8 <= zoom.min() < 0.85 and 1.15 < zoom.max() <= 1.2


@pytest.mark.parametrize("augmentation", [data.flip, data.shift, data.scale])
def test_channels_move_together_and_float32_stays(augmentation):
    colour, grey = (augmentation(x, np.random.default_rng(0)) for x in (IMAGES, IMAGES[..., 1]))
    assert colour.dtype == np.float32
    assert_allclose(colour[..., 1], grey, rtol=1e-5)


def test_training_sees_changed_pictures_but_the_same_batches(fashion14):
    def run(dataset):
        return train(
            nn.mlp([196, 10]), dataset.subset(100, 100), optim.SGD(), steps=6, batch_size=50
        )

    before, plain = fashion14.train.X.copy(), run(fashion14)
    assert run(fashion14.augmented(partial(data.shift, pixels=0))).losses == plain.losses
    flipped = run(fashion14.augmented(data.flip))
    assert flipped.losses != plain.losses
    assert flipped.history.train_loss[0] == plain.history.train_loss[0]
    assert_array_equal(fashion14.train.X, before)


def test_only_pictures_can_be_augmented(rng):
    with pytest.raises(ValueError, match="no image_shape"):
        data.moons().augmented(data.flip)
    with pytest.raises(ValueError, match="expected pictures"):
        data.flip(np.ones((4, 9)), rng)
