"""New rows go the way of the training rows, or are refused."""

import copy
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from course_lib import data, nn, optim, train

RNG = np.random.default_rng(0)
Y = np.arange(60) % 3
TABLE = pd.DataFrame(
    {
        "mass": RNG.normal(4000, 500, 60),
        "island": RNG.choice(["Dream", "Biscoe"], 60),
        "ringed": RNG.random(60) < 0.5,
        "eggs": pd.array(RNG.integers(5, size=60), "Int64"),
        "size": pd.Categorical(RNG.choice(["small", "large"], 60), ["small", "large", "unused"]),
    }
)
NAMES = ("mass", "island=Biscoe", "island=Dream", "ringed", "eggs", "size=small", "size=large")
DUMMIES = pd.get_dummies(TABLE, prefix_sep="=")[list(NAMES)].to_numpy(float)
NUMBERS = pd.DataFrame(RNG.normal([50, 300, -40], [5, 20, 2], (60, 3)), columns=list("abc"))
PHOTOS = RNG.integers(256, size=(60, 6, 8, 3), dtype=np.uint8)
CHANNELS_FIRST = np.moveaxis(PHOTOS, 3, 1)


def splits_of(X):
    """The rows of X that from_arrays puts in training and in validation."""
    numbered = data.from_arrays(np.arange(len(X)), Y)
    return [split.X[:, 0].astype(int) for split in (numbered.train, numbered.val)]


TRAIN, VAL = splits_of(TABLE)


@pytest.mark.parametrize(
    "form, rows",
    [
        (lambda t: t, 5),
        (lambda t: t.astype(str), 5),
        (lambda t: t.astype("category"), 5),
        (lambda t: t.iloc[0], 1),
        (lambda t: t.iloc[0].to_dict(), 1),
        (lambda t: next(t.itertuples(index=False)), 1),
        (lambda t: t.to_dict("records"), 5),
        (lambda t: t.to_dict("list"), 5),
        (lambda t: t.to_records(index=False), 5),
        (lambda t: [row for _, row in t.iterrows()], 5),
        (lambda t: t[TABLE.columns].to_numpy(), 5),
        (lambda t: t[TABLE.columns].to_numpy().tolist(), 5),
        (lambda t: t[TABLE.columns].iloc[0].tolist(), 1),
        (lambda t: t.head(0), 0),
    ],
)
def test_every_form_of_rows_is_encoded_and_scaled_like_the_training_rows(form, rows):
    scaler = data.Standardize()
    dataset = data.from_arrays(TABLE, Y).preprocessed(scaler)
    expected = (DUMMIES[:rows] - DUMMIES[TRAIN].mean(axis=0)) / DUMMIES[TRAIN].std(axis=0)
    new = form(TABLE.head(5).sort_index(axis=1))
    assert_allclose(dataset.prepare(new), expected)
    assert_allclose(scaler.transform(new), expected)


@pytest.mark.parametrize("form", [TABLE.to_dict("records"), TABLE.to_dict("list")])
def test_training_takes_dicts_too(form):
    assert data.from_arrays(form, Y).feature_names[:3] == NAMES[:3]


def test_a_series_is_a_column_where_the_table_has_only_that_one():
    dataset = data.from_arrays(TABLE["mass"], Y)
    assert_array_equal(dataset.prepare(TABLE["mass"][:2]), DUMMIES[:2, :1])
    assert_array_equal(dataset.prepare(TABLE[["mass"]].iloc[0]), DUMMIES[:1, :1])


@pytest.mark.parametrize(
    "new, message",
    [
        (TABLE.drop(columns="eggs"), "missing 'eggs'"),
        (TABLE.assign(species="a"), "unknown 'species'"),
        (TABLE.rename(columns={"mass": "Mass"}).iloc[0], "missing 'mass'; unknown 'Mass'"),
        (pd.concat([TABLE, TABLE["mass"]], axis=1), "duplicate 'mass'"),
        (TABLE.assign(island="Anvers"), "'island' holds 'Anvers' in row 0.*'Biscoe', 'Dream'"),
        (TABLE.assign(size="unused"), "'size' holds 'unused'"),
        (TABLE.assign(mass="heavy"), "'mass' holds 'heavy' in row 0"),
        (TABLE.assign(mass="4,000"), "not a plain number"),
        (TABLE.assign(mass=np.nan), "'mass' is empty in row 0"),
        (TABLE.assign(island=None), "'island' is empty in row 0"),
        ([TABLE.iloc[0].to_dict(), TABLE.iloc[0, 1:].to_dict()], "rows 0 and 1 has 'mass'"),
        (np.ones((2, 4)), "5 values, for the columns 'mass'"),
    ],
)
def test_rows_that_cannot_go_the_same_way_are_refused_by_name(new, message):
    scaler = data.Standardize()
    dataset = data.from_arrays(TABLE, Y).preprocessed(scaler)
    for prepare in dataset.prepare, scaler.transform:
        with pytest.raises(ValueError, match=message):
            prepare(new)


def test_a_preprocessor_fitted_on_a_frame_matches_columns_by_name():
    centred = data.Center().fit(NUMBERS).transform(NUMBERS[["c", "a", "b"]])
    assert_allclose(centred, NUMBERS - NUMBERS.mean())


STEPS = {
    "standardise": lambda d: d.preprocessed(data.Standardize()),
    "centre": lambda d: d.preprocessed(data.Center()),
    "whiten": lambda d: d.preprocessed(data.Whiten(2)),
    "squash": lambda d: d.map(np.arcsinh),
    "widen": lambda d: d.map(lambda X: np.hstack([X, X**2])),
    "fewer": lambda d: d.subset(train=len(d.train) - 3).without_test(),
    "copy": copy.deepcopy,
}


@given(st.lists(st.sampled_from(list(STEPS)), max_size=4), st.permutations(list(TABLE)))
def test_after_any_steps_the_raw_validation_rows_become_the_validation_split(steps, order):
    dataset = data.from_arrays(TABLE, Y)
    for step in steps:
        dataset = STEPS[step](dataset)
    assert_allclose(dataset.prepare(TABLE.iloc[VAL][order]), dataset.val.X, atol=1e-9)


def test_feature_names_last_until_the_columns_are_mixed():
    dataset = data.from_arrays(TABLE, Y)
    assert STEPS["fewer"](STEPS["standardise"](dataset)).feature_names == NAMES
    assert dataset.preprocessed(data.PCA()).feature_names is None
    assert STEPS["widen"](dataset).feature_names is None
    assert data.from_arrays(DUMMIES[:, :2], Y).feature_names == ("column 0", "column 1")
    assert data.from_arrays(PHOTOS, Y).feature_names is None


@pytest.mark.parametrize("X", [NUMBERS, NUMBERS.to_numpy()], ids=["frame", "array"])
@pytest.mark.parametrize("afresh", [False, True])
@pytest.mark.parametrize("make", [data.Standardize, data.Center, data.PCA])
def test_running_the_scaling_cell_again_changes_nothing(X, afresh, make):
    scaler, dataset = make(), data.from_arrays(X, Y)
    once = dataset.preprocessed(make()).prepare(X)
    for _ in range(3):
        scaler = make() if afresh else scaler
        dataset = dataset.preprocessed(scaler)
        assert_allclose(scaler.transform(X), once, atol=1e-9)


def test_an_array_that_may_be_raw_or_scaled_is_refused_by_a_second_scaler():
    X, second = RNG.normal(0.5, 1, (60, 3)), data.Standardize()
    dataset = data.from_arrays(X, Y).preprocessed(data.Standardize()).preprocessed(second)
    with pytest.raises(ValueError, match="dataset.prepare"):
        second.transform(X)
    assert_allclose(dataset.prepare(X[VAL]), dataset.val.X)


@pytest.mark.parametrize("X", [NUMBERS, NUMBERS.to_numpy(), TABLE])
def test_a_chain_works_by_hand_but_not_with_a_step_left_out(X):
    first, second = data.Standardize(), data.PCA()
    dataset = data.from_arrays(X, Y).preprocessed(first).preprocessed(second)
    assert_allclose(second.transform(first.transform(X))[VAL], dataset.val.X)
    with pytest.raises(ValueError, match="fitted after Standardize.*dataset.prepare"):
        second.transform(X)
    dataset = dataset.preprocessed(first).preprocessed(second)  # the cell, run again
    with pytest.raises(ValueError, match="dataset.prepare"):
        second.transform(first.transform(X))


def test_fitting_a_scaler_again_leaves_the_first_data_set_alone():
    scaler = data.Standardize()
    first = data.from_arrays(NUMBERS, Y).preprocessed(scaler)
    second = data.from_arrays(TABLE, Y).preprocessed(scaler)
    assert_allclose(first.prepare(NUMBERS.iloc[VAL]), first.val.X)
    assert_allclose(scaler.transform(TABLE.iloc[VAL]), second.val.X)


def test_a_map_that_cannot_be_repeated_is_refused():
    raw, factor = data.from_arrays(NUMBERS, Y), 2
    doubled = raw.map(lambda X: X * factor)
    assert_allclose(doubled.prepare(NUMBERS), 2 * NUMBERS)
    factor = 3
    noisy, centred = raw.map(lambda X: RNG.normal(X)), raw.map(lambda X: X - X.mean(axis=0))
    for dataset in doubled, noisy, centred:
        with pytest.raises(ValueError, match="cannot be repeated"):
            dataset.prepare(NUMBERS.iloc[0])


def test_pickling_keeps_the_rows_always_and_the_steps_where_it_can():
    raw = data.from_arrays(TABLE, Y)
    loaded = pickle.loads(pickle.dumps(raw.map(np.arcsinh).preprocessed(data.Standardize())))
    assert_allclose(loaded.prepare(TABLE.iloc[VAL]), loaded.val.X)
    loaded = pickle.loads(pickle.dumps(raw.map(lambda X: X + 1)))
    assert_array_equal(loaded.val.X, raw.val.X + 1)
    with pytest.raises(ValueError, match="has been pickled"):
        loaded.prepare(TABLE)


def test_gaps_are_filled_from_the_training_rows_alone():
    table = TABLE[["mass", "island", "size"]].copy()
    table.loc[VAL, "mass"] = 1e6
    table.loc[[TRAIN[0], VAL[0]], ["mass", "island"]] = None
    table.loc[VAL[0], "size"] = None
    dataset = data.from_arrays(table, Y, empty="fill")
    small = table["size"][TRAIN].mode()[0] == "small"
    expected = [table["mass"][TRAIN].median(), 0, 0, 1, small, not small]
    assert dataset.feature_names[3] == "island=(empty)"
    assert_allclose(dataset.val.X[0], expected)
    assert_allclose(dataset.prepare({"mass": "?", "island": None, "size": np.nan})[0], expected)


def test_the_penguins_get_from_their_file_to_a_prediction():
    table = pd.read_csv(data.PENGUINS_CSV)
    X, y = table.drop(columns="species"), table["species"]
    dataset = data.from_arrays(X, y, empty="fill").preprocessed(data.Standardize())
    net = nn.mlp([dataset.features, 16, 3])
    train(net, dataset, optim.Adam(0.01), steps=100)
    predicted = np.array(dataset.classes)[net.predict(dataset.prepare(X.iloc[:, ::-1]))]
    assert len(y) == 344 and np.mean(predicted == y) > 0.95


@pytest.mark.parametrize("trained_on", [PHOTOS, CHANNELS_FIRST], ids=["last", "first"])
def test_every_form_of_pictures_is_laid_out_like_the_training_pictures(trained_on):
    scaler = data.StandardizePixels()
    dataset = data.from_arrays(trained_on, Y).preprocessed(scaler).augmented(data.flip)
    last, first = PHOTOS[VAL], CHANNELS_FIRST[VAL]
    pillow = [Image.fromarray(photo) for photo in last]
    for prepare in dataset.prepare, scaler.transform:
        for several in last, first, list(first), pillow, last.astype(float):
            assert_array_equal(prepare(several), dataset.val.X, strict=True)
            assert_array_equal(prepare(several[0]), dataset.val.X[:1], strict=True)


def test_the_bundled_pictures_prepare_new_ones(fashion14):
    raw = data.fashion_mnist(14, raw=True).val.X[:3]
    for form in raw, raw.reshape(3, 14, 14), raw.reshape(3, 1, 14, 14), raw.reshape(3, 14, 14, 1):
        assert_array_equal(fashion14.subset(50).prepare(form), fashion14.val.X[:3], strict=True)


@pytest.mark.parametrize(
    "trained_on, new, message",
    [
        (PHOTOS, PHOTOS.swapaxes(1, 2), r"shape \(6, 8, 3\), but"),
        (PHOTOS, PHOTOS - 128.0, "preprocessed already"),
        (PHOTOS, PHOTOS / 255, r"\* 255"),
        (PHOTOS / 255, PHOTOS, "/ 255"),
        (CHANNELS_FIRST, CHANNELS_FIRST.reshape(60, -1), "unflattened"),
    ],
)
def test_pictures_of_another_kind_are_refused(trained_on, new, message):
    with pytest.raises(ValueError, match=message):
        data.from_arrays(trained_on, Y).prepare(new)


def test_a_network_refuses_pictures_that_it_would_jumble():
    dataset = data.from_arrays(CHANNELS_FIRST, Y)
    net = nn.cnn(dataset.image_shape, 3)
    for pictures in CHANNELS_FIRST, PHOTOS.swapaxes(1, 2):
        with pytest.raises(ValueError, match="dataset.prepare"):
            net.evaluate(pictures, Y)
    assert_array_equal(net.logits(dataset.prepare(CHANNELS_FIRST)), net.logits(PHOTOS))
