"""Tables as people have them: rare classes, weak signals, leaks, and splits that differ."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from course_lib import data, diagnose, nn, optim, train


def fit(dataset, optimizer=None, steps=300, seed=0, **options):
    net = nn.mlp([dataset.features, 32, len(dataset.classes)], seed=seed, **options)
    return train(net, dataset, optimizer or optim.Adam(0.003), steps=steps, seed=seed)


def names(diagnosis):
    return [cause.name for cause in diagnosis.causes]


def table_of(rng, rows, slope, offset=0.0):
    """Five columns, of which three raise the odds of the label."""
    X = rng.normal(size=(rows, 5))
    return X, rng.random(rows) < 1 / (1 + np.exp(-slope * X[:, :3].sum(axis=1) - offset))


def scaled(X, y):
    return data.from_arrays(X, y).preprocessed(data.Standardize())


@pytest.fixture
def rng(seed):
    return np.random.default_rng(seed)


@pytest.fixture(scope="module")
def penguins():
    table = pd.read_csv(data.PENGUINS_CSV)
    return data.from_arrays(table.drop(columns="species"), table["species"], empty="fill")


@pytest.fixture(scope="module")
def ready(penguins):
    return penguins.preprocessed(data.Standardize())


def test_a_network_of_zeros_on_a_rare_class(rng):
    diagnosis = diagnose(fit(scaled(*table_of(rng, 8000, 0.8, -5.5)), init=nn.zeros))
    assert diagnosis.verdict == "weights zero" and "rare class" in names(diagnosis)


def test_a_rare_class_is_named_and_its_cure_ends_in_health(rng):
    X, leaves = table_of(rng, 3000, 0.35, -2.3)
    dataset = scaled(X, np.where(leaves, "left", "stayed"))
    diagnosis = diagnose(fit(dataset))
    assert diagnosis.verdict == "rare class" and "'left'" in diagnosis.causes[0].evidence
    assert ".balanced()" in diagnosis.causes[0].advice
    assert diagnose(fit(dataset.balanced())).healthy


def test_a_weak_signal_is_sound_and_unscaled_columns_hide_it(rng):
    X, y = table_of(rng, 3000, 0.33)  # 61% at best
    assert diagnose(fit(scaled(X, y))).healthy
    raw = data.from_arrays(X * [5, 100, 0.004, 1, 300] + [70, 1500, 0.02, 0, 9000], y)
    diagnosis = diagnose(fit(raw))
    assert diagnosis.verdict == "unscaled inputs"
    assert "labels out of step" not in names(diagnosis)


def test_the_range_of_the_columns_is_told_truly(rng):
    X, y = table_of(rng, 1000, 3)
    raw = data.from_arrays(X[:, :3] * [5, 100, 0.004] + [70, 1500, 0.02], y)
    assert "means run from 0.02 to 1500," in diagnose(fit(raw)).causes[0].evidence


def test_splits_that_differ(penguins, ready):
    swapped = data.Split(ready.val.X[:, ::-1], ready.val.y)
    for val in penguins.val, swapped:
        diagnosis = diagnose(fit(replace(ready, val=val)))
        assert names(diagnosis) == ["splits differ"] and diagnosis.causes[0].branch == "mismatch"


@pytest.mark.parametrize("kept", [0, 1])
def test_a_class_nearly_absent_from_training(fashion14, kept):
    few = fashion14.subset(2000, 1000)
    dropped = np.flatnonzero(few.train.y == 4)[kept:]
    thinned = data.Split(np.delete(few.train.X, dropped, 0), np.delete(few.train.y, dropped))
    diagnosis = diagnose(fit(replace(few, train=thinned)))
    assert diagnosis.verdict == "rare class"
    assert repr(few.classes[4]) in diagnosis.causes[0].evidence


def test_an_id_in_a_sorted_table_is_a_leak(rng):
    X, y = table_of(rng, 1000, 0.8)
    table = pd.DataFrame(X[np.argsort(y)], columns=list("abcde")).assign(Id=range(1000))
    diagnosis = diagnose(fit(scaled(table, np.sort(y))))
    assert diagnosis.verdict == "leak" and "'Id'" in diagnosis.causes[0].evidence
    assert diagnose(fit(scaled(table.drop(columns="Id"), np.sort(y)))).healthy


def test_a_category_filled_in_afterwards_is_named_as_text(rng):
    X, y = table_of(rng, 1000, 0.8)
    state = np.where(y, rng.choice(["closed", "gone"], 1000), "open")
    state[:20] = "open"
    table = pd.DataFrame(X, columns=list("abcde")).assign(**{"<b>state": state})
    diagnosis = diagnose(fit(scaled(table, y)))
    assert diagnosis.verdict == "leak" and "&lt;b&gt;state" in diagnosis._repr_html_()


def test_a_telling_measurement_is_no_leak(rng):
    table = pd.read_csv(data.PENGUINS_CSV).dropna()
    assert diagnose(fit(scaled(table.filter(like="_mm"), table["species"]))).healthy
    y = rng.integers(3, size=600)
    whole_numbers = np.column_stack([rng.integers(7, size=600) + 5 * y, rng.normal(size=600)])
    assert diagnose(fit(scaled(whole_numbers, y))).healthy


def softmax(x):
    p = nn.softmax(x)
    return p, lambda dy: p * (dy - np.sum(dy * p, axis=1, keepdims=True))


def log_softmax(x):
    p = nn.softmax(x)
    return x - np.logaddexp.reduce(
        x, axis=1, keepdims=True
    ), lambda dy: dy - p * dy.sum(axis=1, keepdims=True)


@pytest.mark.parametrize("last", [softmax, nn.sigmoid, nn.relu, nn.tanh, log_softmax])
def test_an_activation_before_the_loss(ready, last):
    net = nn.Network([*nn.mlp([ready.features, 32, 3]).layers, nn.Layer("last", last)])
    verdict = diagnose(train(net, ready, optim.Adam(0.003), steps=300)).verdict
    assert verdict == ("healthy" if last is log_softmax else "activation before the loss")


class Rebinding:
    def step(self, x, grad):
        x = x - 0.1 * grad


class LastLayerOnly:
    def step(self, x, grad):
        x[-99:] -= 0.001 * grad[-99:]


@pytest.mark.parametrize("optimizer", [Rebinding, LastLayerOnly])
def test_weights_that_never_moved(ready, optimizer):
    assert diagnose(fit(ready, optimizer())).verdict == "weights never moved"


def test_shuffled_labels_on_clustered_data(ready):
    for seed in range(10):  # such a network often sorts the validation split well, by luck
        run = fit(data.shuffle_labels(ready, seed), seed=seed)
        assert diagnose(run).verdict == "labels out of step"


def test_with_no_signal_anywhere_it_says_that_it_cannot_tell(rng):
    diagnosis = diagnose(fit(scaled(*table_of(rng, 1000, slope=0))))
    assert "uninformative inputs" in diagnosis.undecided and "cannot tell" in repr(diagnosis)


def test_a_run_that_fits_its_data_is_not_told_to_train_harder(rng):
    X, y = table_of(rng, 600, 1.5, -5)
    run = fit(scaled(np.hstack([X, rng.normal(size=(600, 15))]), y), optim.Adam(0.01), steps=600)
    assert run.train_accuracy > 0.99
    assert not {"rate too low", "too few steps", "model too small"} & set(names(diagnose(run)))


def test_a_run_is_diagnosed_as_it_ended_whatever_happens_to_its_network(ready):
    first = fit(ready, optim.SGD(1e-6))
    before = repr(diagnose(first))
    train(first.net, ready, optim.Adam(0.003), steps=300)
    assert repr(diagnose(first)) == before and "rate too low" in before


def test_idle_columns_are_memorised_though_a_plain_model_is_nearly_perfect(rng):
    y = rng.integers(3, size=500)
    X = np.column_stack([y + rng.normal(0, 0.15, 500), rng.normal(size=(500, 200))])
    assert "overfitting" in names(diagnose(fit(scaled(X, y))))
