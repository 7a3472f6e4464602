import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from PIL import Image

from course_lib import data

X = np.column_stack([np.arange(30.0), np.arange(30) % 2])
Y = np.arange(30) // 10  # sorted by class
FRAME = pd.DataFrame(X.astype(int), columns=["age", "smoker"])


def splits(dataset):
    return dataset.train, dataset.val, dataset.test


def assert_same(dataset, clean):
    for ours, theirs in zip(splits(dataset), splits(clean), strict=True):
        assert_array_equal(ours.X, theirs.X, strict=True)
        assert_array_equal(ours.y, theirs.y, strict=True)


@given(st.lists(st.integers(3, 40), min_size=2, max_size=5), st.integers(0, 99))
def test_splits_are_a_stratified_partition_that_keeps_pairs(counts, seed):
    y = np.repeat(range(len(counts)), counts)
    dataset = data.from_arrays(np.arange(len(y)), y, seed=seed)
    assert sorted(np.concatenate([s.X[:, 0] for s in splits(dataset)])) == list(range(len(y)))
    for split, share in zip(splits(dataset), [0.7, 0.2, 0.1], strict=True):
        assert_array_equal(y[split.X[:, 0].astype(int)], split.y)
        found = np.bincount(split.y, minlength=len(counts))
        assert np.abs(found - share * np.array(counts)).max() <= 1


def test_the_seed_decides_the_split_and_rows_are_shuffled():
    first, second = (data.from_arrays(X, Y, seed=seed).train for seed in (0, 1))
    assert set(first.X[:, 0]) != set(second.X[:, 0]) and (np.diff(first.y) < 0).any()


@pytest.mark.parametrize(
    "table",
    [
        X.tolist(),
        X.astype(str),
        X.astype(object),
        np.char.add(X.astype(int).astype(str), "．０"),
        FRAME,
        FRAME.astype({"age": "Int64", "smoker": "boolean"}),
        FRAME.astype({"age": "Float64", "smoker": "category"}),
        FRAME.set_axis(["same", "same"], axis=1).set_axis(range(100, 130)),
    ],
)
def test_every_form_of_a_table_gives_the_same_data(table):
    assert_same(data.from_arrays(table, Y), data.from_arrays(X, Y))


@pytest.mark.parametrize(
    "labels, classes",
    [
        (Y + 1, "1 2 3"),
        (Y * 1.0, "0 1 2"),
        (Y[:, None] - 1, "-1 0 1"),
        (pd.DataFrame({"kind": Y}, dtype="Int64"), "0 1 2"),
        (np.array(["2", "10.0", "11"])[Y], "2 10 11"),
        ([" cat", "cat "] * 5 + ["dog"] * 10 + ["猫"] * 10, "cat dog 猫"),
        (pd.Series(pd.Categorical.from_codes(Y, ["A", "B", "c", "unused"])), "A B c"),
        (["a"] * 10 + ["b"] * 10 + ["\u00e9", "e\u0301"] * 5, "a b \u00e9"),
        (np.array([b"a", b"b", b"c"])[Y], "a b c"),
    ],
)
def test_every_form_of_labels_gives_the_same_data(labels, classes):
    dataset = data.from_arrays(X, labels)
    assert_same(dataset, data.from_arrays(X, Y))
    assert dataset.classes == tuple(classes.split())


def test_a_categorical_text_column_becomes_one_column_per_category():
    frame = FRAME.assign(smoker=pd.Categorical.from_codes(FRAME["smoker"], ["no", "yes"]))
    expected = np.column_stack([X[:, 0], 1 - X[:, 1], X[:, 1]])
    assert_same(data.from_arrays(frame, Y), data.from_arrays(expected, Y))


def test_every_form_of_pictures_gives_the_same_data():
    pictures = np.random.default_rng(0).integers(2, size=(30, 6, 5, 3), dtype=np.uint8) * 255
    clean = data.from_arrays(pictures, Y)
    assert (clean.image_shape, clean.train.X.dtype) == ((6, 5, 3), np.uint8)
    photos = [Image.fromarray(picture) for picture in pictures]
    for form in photos, [photo.convert("P") for photo in photos], np.moveaxis(pictures, 3, 1):
        assert_same(data.from_arrays(form, Y), clean)
    assert data.from_arrays(pictures[..., :1], Y).image_shape == (6, 5)


@pytest.mark.parametrize("empty", ["refuse", "fill"])
def test_an_array_of_whole_numbers_stays_whole_and_nothing_is_cut_off(empty):
    ids = X.astype(np.int32) + 2**24
    dataset = data.from_arrays(ids, Y, empty=empty).subset(train=9)
    for rows in dataset.train.X, dataset.prepare(ids), dataset.prepare(pd.DataFrame(ids * 1.0)):
        assert rows.dtype == np.int64 and set(rows[:, 0]) <= set(ids[:, 0])
    assert_array_equal(dataset.prepare([[0.5, 2]]), [[0.5, 2]])

    def halve_first(rows):
        rows = rows.copy()
        rows[:, 0] /= 2
        return rows

    assert_array_equal(dataset.map(halve_first).train.X, dataset.train.X / [2, 1])
    assert_array_equal(dataset.map(halve_first).prepare(ids), ids / [2, 1])


def with_cell(table, value):
    table = table.copy()
    (table.iloc if hasattr(table, "iloc") else table)[(7, 1)[: table.ndim]] = value
    return table


@pytest.mark.parametrize(
    "table, labels, message",
    [
        (with_cell(FRAME.astype(float), np.nan), Y, "column 'smoker' is empty in row 7"),
        (with_cell(FRAME.astype("Int64"), pd.NA), Y, "column 'smoker' is empty in row 7"),
        (with_cell(FRAME.astype(str).astype("category"), None), Y, "'smoker' is empty in row 7"),
        (with_cell(FRAME.astype(object), "n/a"), Y, "column 'smoker' holds 'n/a' in row 7"),
        (with_cell(FRAME.astype(object), " ").iloc[::-1], Y, r"empty in row 22 \(index 7\)"),
        (with_cell(X.astype(float), np.inf), Y, "column 1 holds 'inf' in row 7"),
        (with_cell(X.astype(object), None).tolist(), Y, "column 1 is empty in row 7"),
        (with_cell(np.ma.array(X), np.ma.masked), Y, "column 1 is empty in row 7"),
        (FRAME.assign(day=pd.Timestamp("2020-01-02")), Y, "column 'day' holds '2020-01-02"),
        (pd.read_csv(io.StringIO(FRAME.to_csv())), Y, "index_col=0"),
        ([[1, 2], [3]], [0, 1], r"row 1 has shape \(1,\)"),
        ([], [], "one example per row"),
        (X, with_cell(Y.astype(float), np.nan), "label is missing in row 7"),
        (X, with_cell(pd.Series(Y, dtype="string"), pd.NA), "label is missing in row 7"),
        (X, with_cell(Y.astype(float), 0.5), "continuous target: row 7 holds 0.5"),
        (X, np.arange(30) * 1000, "continuous target"),
        (X, np.eye(3)[Y], "one-hot"),
        (X, Y[1:], "X has 30 rows, but y has 29 labels"),
        (X, [None] * 30, "every label in y is missing"),
        (X, Y * 0, "at least two classes"),
        (X, ["Cat", "cat", "dog"] * 10, "'Cat' and 'cat'"),
        (X, ["cat", "cat.", "dog"] * 10, "look like one class"),
        (FRAME, FRAME["smoker"], "also a column of X"),
        (FRAME, pd.Series(Y).iloc[::-1], "different orders"),
        ([[1], [2]], [0, 1], "none for validation"),
    ],
)
def test_bad_input_is_refused_by_name_and_row(table, labels, message):
    with pytest.raises(ValueError, match=message):
        data.from_arrays(table, labels)
