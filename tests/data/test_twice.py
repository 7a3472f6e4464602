"""Rows that have plainly been prepared are refused, and raw ones never are."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from course_lib import data

PENGUINS = pd.read_csv(data.PENGUINS_CSV).dropna()
SIZES, SPECIES = PENGUINS.select_dtypes("number"), PENGUINS["species"]


@pytest.mark.parametrize("make", [data.Standardize, data.Center, data.PCA, data.Whiten])
@pytest.mark.parametrize("X", [SIZES, SIZES.to_numpy()], ids=["frame", "array"])
def test_preparing_twice_is_refused(X, make):
    scaler = make()
    dataset = data.from_arrays(X, SPECIES).preprocessed(scaler)
    for prepare in dataset.prepare, scaler.transform:
        for rows in prepare(X), dataset.val.X, dataset.val.X[:10].tolist():
            with pytest.raises(ValueError, match=f"been through {make.__name__} already"):
                prepare(rows)


def test_rows_from_the_middle_of_a_chain_are_refused():
    scaler = data.Standardize()
    dataset = data.from_arrays(SIZES, SPECIES).preprocessed(scaler).preprocessed(data.PCA(2))
    with pytest.raises(ValueError, match="through Standardize already"):
        dataset.prepare(scaler.transform(SIZES))


def test_a_data_frame_vouches_for_its_rows():
    scaler = data.Standardize()
    dataset = data.from_arrays(SIZES, SPECIES).preprocessed(scaler)
    named = pd.DataFrame(dataset.val.X, columns=SIZES.columns)
    assert_allclose(dataset.prepare(named), (dataset.val.X - scaler.mean) / scaler.std)


@given(
    st.sampled_from(["normal", "uniform", "lognormal", "exponential"]),
    st.sampled_from([0, 0.5, 10, -300]),
    st.sampled_from([0.01, 0.5, 1, 40]),
    st.sampled_from([1, 3, 13]),
    st.sampled_from([10, 60, 400]),
    st.integers(0, 1000),
)
def test_raw_rows_pass_whether_single_or_outlying(kind, shift, spread, columns, rows, seed):
    X = shift + spread * getattr(np.random.default_rng(seed), kind)(size=(rows + 5, columns))
    scaler = data.Standardize()
    dataset = data.from_arrays(X[5:], np.arange(rows) % 2).preprocessed(scaler)
    one_wild_cell = np.where(np.arange(columns), X[0], 0.1)
    far_out = X.mean(axis=0) + 3 * X.std(axis=0)
    for new in X, *X[:5], one_wild_cell, far_out, X[0] * 1e4, np.zeros(columns):
        assert_allclose(dataset.prepare(new), np.atleast_2d((new - scaler.mean) / scaler.std))


def test_data_that_began_near_mean_0_and_spread_1_passes():
    X = np.random.default_rng(0).normal(0.2, 0.8, (300, 13))
    dataset = data.from_arrays(X, np.arange(300) % 2).preprocessed(data.Standardize())
    assert dataset.prepare(dataset.val.X).shape == dataset.val.X.shape
