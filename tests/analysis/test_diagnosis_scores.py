"""The statistics behind `diagnose`, against their definitions."""

from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from course_lib.analysis.diagnosis.scores import separation, signal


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
