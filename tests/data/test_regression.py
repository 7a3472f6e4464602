import pickle
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from course_lib import data

rng = np.random.default_rng(0)
X = np.column_stack([np.arange(60.0), rng.normal(size=60)])
Y = rng.permutation(60) * 25.0 + 2000
FRAME = pd.DataFrame(X, columns=["row", "noise"])


def regression(X=X, y=Y, **settings):
    return data.from_arrays(X, y, task="regression", **settings)


def splits(dataset):
    return dataset.train, dataset.val, dataset.test


def with_cell(value):
    return pd.Series([*Y[:7], value, *Y[8:]])


def code_in(error):
    return next(code for code in re.findall("`(.*?)`", str(error.value)) if code.startswith("y ="))


@pytest.mark.parametrize(
    "y",
    [Y.tolist(), Y.astype(int), Y[:, None], Y.astype(str), np.float32(Y)]
    + [pd.Series(Y, dtype="Int64"), pd.DataFrame({"mass": Y}), {"mass": Y}],
)
def test_every_form_of_one_target_is_stored_flat_in_its_own_units(y):
    dataset = regression(y=y)
    assert (dataset.task, dataset.outputs, dataset.classes) == ("regression", 1, ())
    for split in splits(dataset):
        assert_array_equal(split.y, Y[split.X[:, 0].astype(int)], strict=True)


@given(st.integers(20, 300), st.integers(1, 3), st.integers(0, 99))
def test_splits_partition_the_rows_and_each_covers_the_range(rows, targets, seed):
    y = np.random.default_rng(seed).lognormal(size=(rows, targets))
    dataset = regression(np.arange(rows), y, seed=seed)
    assert sorted(np.concatenate([s.X[:, 0] for s in splits(dataset)])) == list(range(rows))
    ranks = y[:, 0].argsort().argsort()
    for split, share in zip(splits(dataset), [0.7, 0.2, 0.1], strict=True):
        assert_array_equal(y[split.X[:, 0]], split.y.reshape(-1, targets))
        assert abs(len(split) - share * rows) <= 1
        assert abs(np.sum(ranks[split.X[:, 0]] < rows / 2) - share * rows / 2) <= 5


def test_every_row_is_as_likely_to_be_sampled():
    split = data.Split(X, Y)
    chosen = np.concatenate([split.sample(12, seed).X[:, 0] for seed in range(500)])
    assert_allclose(np.bincount(chosen.astype(int)) / 500, 0.2, atol=0.08)


@pytest.mark.parametrize(
    "table, y, message",
    [
        (X, with_cell(np.nan), "target in row 7 is missing"),
        (X, with_cell("n/a"), "target in row 7 is missing"),
        (X, pd.DataFrame({"a": Y, "b": with_cell(None)}), "target 'b' in row 7 is missing"),
        (X, with_cell(np.inf), "row 7 is inf"),
        (X, with_cell("$1,200"), r"row 7 is '\$1,200', not a plain number"),
        (X, pd.date_range("2020", periods=60), "not a plain number"),
        (X, Y * np.nan, "missing in every row"),
        (X, Y * 0 + 3, "is 3 in every row"),
        (X, np.column_stack([Y, Y * 0]), "target 1 is 0 in every row"),
        (X, [], "no targets"),
        (X, np.ones((60, 2, 2)), "shape is"),
        (X, Y[1:], "60 rows, but y has 59 targets"),
        (FRAME, pd.DataFrame({"a": Y, "b": -Y})[::-1], "different orders"),
        (FRAME, FRAME["noise"], "'noise', is also a column"),
        (FRAME.assign(kg=Y / 1000), Y, "column 'kg' repeats it"),
        (np.column_stack([X, Y]), Y, "column 2 repeats it"),
    ],
)
def test_bad_targets_are_refused_by_name_and_row(table, y, message):
    with pytest.raises(ValueError, match=message):
        regression(table, y)


def test_the_advice_for_an_infinite_target_leaves_out_its_row():
    names = {"np": np, "y": with_cell(np.inf)}
    with pytest.raises(ValueError) as error:
        regression(y=names["y"])
    exec(code_in(error), names)
    dataset = regression(y=names["y"], unlabelled="drop")
    assert set(range(60)) - {row for s in splits(dataset) for row in s.X[:, 0]} == {7}


def test_a_made_up_straight_line_is_no_copy():
    assert regression(y=2 * X[:, 1] + 1).outputs == 1


def test_quantities_given_as_classes_are_refused_with_the_way_out():
    mass = pd.read_csv(data.PENGUINS_CSV)["body_mass_g"].dropna().to_numpy()
    for y in Y + 0.5, Y, np.column_stack([Y, Y]), mass:
        with pytest.raises(ValueError, match='task="regression"') as error:
            data.from_arrays(np.arange(len(y)), y)
    names = {"np": np, "pd": pd, "y": mass}
    exec(code_in(error), names)
    assert len(data.from_arrays(np.arange(len(mass)), names["y"]).classes) == len(set(mass))


@pytest.mark.parametrize(
    "y",
    [
        np.arange(60.0) % 2,
        np.repeat(np.arange(100), 200 // np.arange(1, 101)),  # a long tail
        np.repeat(np.arange(40) * 37 + 1000, 8),  # codes
    ],
)
def test_real_classes_are_not_taken_for_a_quantity(y):
    assert len(data.from_arrays(np.arange(len(y)), y).classes) == len(set(y))


@pytest.mark.parametrize("y", [Y * 1e-9, np.column_stack([Y * 1e5, -np.sqrt(Y)])])
def test_targets_are_standardized_once_on_the_training_split_and_come_back(y):
    raw = regression(y=y)
    once = raw.with_standardized_targets()
    twice = once.preprocessed(data.Standardize()).with_standardized_targets()
    for dataset in once, pickle.loads(pickle.dumps(twice)):
        assert_allclose(dataset.val.y, (raw.val.y - raw.train.y.mean(0)) / raw.train.y.std(0))
        assert_allclose(dataset.in_original_units(dataset.test.y), raw.test.y, strict=True)
        assert_allclose(dataset.in_original_units(dataset.test.y[0]), raw.test.y[0], strict=True)
    assert_array_equal(raw.in_original_units(raw.val.y), raw.val.y)


def test_methods_keep_rows_with_their_targets_or_say_why_they_cannot():
    y = np.column_stack([Y, -Y])
    dataset = regression(y=y)
    small = dataset.subset(train=9, val=5).without_test()
    assert_array_equal(small.train.y, y[small.train.X[:, 0].astype(int)])
    assert repr(small) == "Dataset(9 train, 5 val, 0 test; 2 features, 2 targets)"
    assert_array_equal(*data.shuffle_labels(dataset).train.y.T * [[1], [-1]])
    for method in dataset.balanced, lambda: dataset.with_label_noise(0.1):
        with pytest.raises(ValueError, match="this is a regression"):
            method()
    with pytest.raises(ValueError, match="this is a classification"):
        data.moons(20).with_standardized_targets()
    with pytest.raises(ValueError, match="2 targets"):
        dataset.in_original_units(Y)
