import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from course_lib import data


def splits(dataset):
    return dataset.train, dataset.val, dataset.test


def test_fashion_mnist_is_balanced_and_its_splits_share_no_image():
    raw = data.fashion_mnist(raw=True)
    for split, size in zip(splits(raw), [10_000, 4_000, 2_000], strict=True):
        assert (split.X.shape, split.X.dtype) == ((size, 784), np.uint8)
        assert np.bincount(split.y).tolist() == [size // 10] * 10
    assert len({row.tobytes() for split in splits(raw) for row in split.X}) == 16_000


def test_statistics_come_from_the_training_split_alone(fashion28):
    raw = data.fashion_mnist(raw=True)
    mean = raw.train.X.mean(axis=0)
    spread = (raw.train.X - mean).std()
    for ours, pixels in zip(splits(fashion28), splits(raw), strict=True):
        assert ours.X.dtype == np.float32
        assert_allclose(ours.X[:50], (pixels.X[:50] - mean) / spread, atol=1e-4)


def test_small_pictures_are_block_means():
    large, small = (data.fashion_mnist(size, raw=True).val.X for size in (28, 14))
    means = large.reshape(-1, 14, 2, 14, 2).mean(axis=(2, 4))
    assert np.abs(small.reshape(-1, 14, 14) - means).max() <= 0.5


def test_changing_a_loaded_data_set_does_not_change_the_next():
    first = data.fashion_mnist(14, raw=True)
    first.train.X[:] = first.train.y[:] = 0
    second = data.fashion_mnist(14, raw=True)
    assert second.train.X.any() and second.train.y.any()


@pytest.mark.parametrize("make", [data.spirals, data.moons])
def test_toy_sets_are_seeded(make):
    assert_array_equal(make(seed=1).train.X, make(seed=1).train.X)
    assert (make(seed=1).train.X != make(seed=2).train.X).all()
    assert (make().train.X != make().val.X).all()


@given(st.lists(st.integers(0, 3), min_size=1, max_size=60), st.data())
def test_a_sample_keeps_pairs_and_proportions(labels, draw):
    y = np.array(labels)
    size = draw.draw(st.integers(1, len(y)))
    sample = data.Split(np.arange(len(y))[:, None], y).sample(size)
    assert len(set(sample.X[:, 0])) == size
    assert_array_equal(y[sample.X[:, 0]], sample.y)
    fair_share = np.bincount(y, minlength=4) * size / len(y)
    assert np.abs(np.bincount(sample.y, minlength=4) - fair_share).max() < 1 + 1e-9


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda: data.fashion_mnist(32), "14 or 28"),
        (lambda: data.spirals(classes=1), "classes must be"),
        (lambda: data.moons(noise=-1), "noise must be"),
        (lambda: data.moons(10).subset(11), "cannot take 11 examples"),
        (lambda: data.Split(np.ones((3, 2)), np.ones(2)), "one label per example"),
    ],
)
def test_impossible_requests_are_explained(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_balancing_repeats_only_training_examples_and_loses_none():
    X = np.arange(200.0)[:, None]
    dataset = data.from_arrays(X, np.repeat(["a", "b", "c"], [150, 40, 10]))
    balanced = dataset.balanced()
    assert np.bincount(balanced.train.y).tolist() == [105, 105, 105]
    pairs = [set(zip(d.train.X[:, 0], d.train.y, strict=True)) for d in (dataset, balanced)]
    assert pairs[0] == pairs[1] and balanced.val is dataset.val
