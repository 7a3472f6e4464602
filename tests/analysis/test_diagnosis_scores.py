"""The statistics behind `diagnose`, against their definitions."""

from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from course_lib.analysis.diagnosis.linear import fit_ridge
from course_lib.analysis.diagnosis.scores import r_squared, rank_signal, separation, signal
from course_lib.data import Split


@given(st.integers(0, 1000))
def test_signal_has_mean_0_and_spread_1_over_every_dealing_of_the_labels(seed):
    outputs = np.random.default_rng(seed).normal(size=(5, 3))
    values = [signal(outputs, np.array(labels)) for labels in set(permutations([0, 0, 0, 1, 2]))]
    assert (np.mean(values), np.std(values)) == pytest.approx((0, 1), abs=1e-9)


@given(*[st.lists(st.integers(0, 5), min_size=1, max_size=9)] * 2)
def test_separation_counts_the_pairs_in_order_and_ties_as_half(members, others):
    wins = np.mean([(a > b) + (a == b) / 2 for a in members for b in others])
    is_member = np.arange(len(members + others)) < len(members)
    assert separation(np.array(members + others), is_member).value == pytest.approx(wins)


@given(st.integers(0, 1000))
def test_rank_signal_has_mean_0_and_spread_1_over_every_dealing_of_the_targets(seed):
    outputs, targets = np.random.default_rng(seed).normal(size=(2, 4, 2))
    values = [rank_signal(outputs, np.array(dealt)) for dealt in permutations(targets)]
    assert (np.mean(values), np.std(values)) == pytest.approx((0, 1), abs=1e-9)


def test_the_error_of_r_squared_is_its_spread_over_fresh_samples():
    outputs, noise = np.random.default_rng(0).normal(size=(2, 500, 200, 1))
    values, errors = np.transpose(list(map(r_squared, outputs, outputs + noise)))
    assert values.mean() == pytest.approx(0.5, abs=0.02)
    assert errors.mean() == pytest.approx(values.std(), rel=0.15)


def test_ridge_finds_a_plane_and_ignores_noise():
    X, noise = np.random.default_rng(0).normal(size=(2, 60, 20))
    y = X[:, :2] * [3, -1] + 5
    assert fit_ridge(Split(X, y))(noise) == pytest.approx(noise[:, :2] * [3, -1] + 5, abs=0.01)
    assert fit_ridge(Split(X, noise))(X).std() < 0.25  # least squares would give 0.58
