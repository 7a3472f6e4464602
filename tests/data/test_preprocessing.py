import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra.numpy import array_shapes, arrays
from numpy.testing import assert_allclose

from course_lib import data

ALL = [data.Center, lambda: data.CenterChannels(1), data.Standardize, data.PCA, data.Whiten]
ALL += [data.StandardizePixels, lambda: data.StandardizePixels(mean_image=False)]
RNG = np.random.default_rng(0)


@pytest.mark.parametrize("table", ["tall", "wide"])
@pytest.mark.parametrize("make", [data.Center, data.Standardize, data.PCA, data.Whiten])
def test_matches_scikit_learn(reference, table, make):
    case = reference(table)
    preprocessor = make(3) if issubclass(make, data.PCA) else make()
    expected = getattr(case, make.__name__)
    assert_allclose(preprocessor.fit(case.X).transform(case.new), expected, atol=1e-10)


@pytest.mark.parametrize("make", ALL)
@given(X=arrays(np.uint8, array_shapes(min_dims=2, max_dims=3, min_side=2, max_side=6)))
def test_any_uint8_table_comes_out_centred_float32_and_unchanged(make, X):
    X.flags.writeable = False
    Z = make().fit_transform(X)
    assert Z.dtype == np.float32 and abs(Z.mean()) < 1e-4


@given(X=arrays(np.uint8, array_shapes(min_dims=2, max_dims=2, min_side=2, max_side=7)))
def test_whitening_gives_unit_covariance_up_to_the_rank_and_can_be_undone(X):
    whiten = data.Whiten()
    Z = whiten.fit_transform(X.astype(float))
    rank = np.linalg.matrix_rank(X - X[0].astype(float))
    assert_allclose(np.cov(Z.T), np.diag(np.arange(Z.shape[1]) < rank), atol=1e-8)
    assert_allclose(whiten.restore(Z), X, atol=1e-8)


@pytest.mark.parametrize("make", [data.Standardize, data.Whiten])
@pytest.mark.parametrize("dtype, scale", [(np.float32, 1e30), (float, 1e200), (float, 1e-200)])
def test_the_result_does_not_depend_on_the_units(make, dtype, scale):
    X = RNG.normal(size=(20, 3))
    Z = make().fit_transform((X * scale).astype(dtype))
    assert Z.dtype == dtype
    assert_allclose(Z, make().fit_transform(X), atol=1e-4)


@pytest.mark.parametrize("make", [data.Standardize, data.Whiten])
def test_a_constant_that_binary_cannot_hold_is_still_constant(make):
    assert np.abs(make().fit_transform(np.full((7, 2), 0.1))).max() < 1e-12


def test_channel_means_for_pictures_and_for_their_flat_rows():
    pictures = RNG.integers(256, size=(5, 4, 4, 3))
    expected = pictures - pictures.mean(axis=(0, 1, 2))
    assert_allclose(data.CenterChannels().fit_transform(pictures), expected)
    assert_allclose(
        data.CenterChannels().fit_transform(pictures.reshape(5, -1)).ravel(), expected.flat
    )


def test_a_data_set_is_fitted_on_its_training_split_alone():
    moons = data.moons()
    moons.val.X += 100
    centred = moons.preprocessed(data.Center())
    assert_allclose(centred.val.X, moons.val.X - moons.train.X.mean(axis=0), rtol=1e-5)


def test_label_noise_changes_exactly_its_share_of_training_labels():
    clean = data.spirals(200)
    noisy = clean.with_label_noise(0.2)
    assert (noisy.train.y != clean.train.y).sum() == 40 and noisy.val is clean.val


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda: data.Center().transform(np.ones((2, 2))), "Center.fit on the training split"),
        (lambda: data.Center().fit(np.ones((2, 2))).transform(np.ones((2, 1))), "fitted on"),
        (lambda: data.Standardize().fit([[1, np.nan]]), r"X\[0, 1\] is nan"),
        (lambda: data.Standardize().fit([1, 2]), "one example per row"),
        (lambda: data.Standardize().fit(np.ones((0, 2))), "nothing to fit"),
        (lambda: data.PCA(4).fit(np.ones((3, 9))), "at most 3 components"),
        (lambda: data.CenterChannels().fit(np.ones((2, 3, 6, 6))), "3 colour channels"),
    ],
)
def test_misuse_is_explained(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize("mean_image", [True, False])
@pytest.mark.parametrize("dtype", [np.uint8, np.float32, np.float64])
def test_pixels_share_one_spread(mean_image, dtype):
    X = (np.random.default_rng(0).random((20, 3)) * [10, 50, 250]).astype(dtype)
    centred = X - X.mean(axis=0 if mean_image else None, dtype=float)
    Z = data.StandardizePixels(mean_image).fit_transform(X)
    assert_allclose(Z, centred / centred.std(), atol=1e-12 if dtype is np.float64 else 1e-6)
