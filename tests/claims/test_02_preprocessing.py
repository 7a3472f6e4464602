"""Each test backs a sentence of lesson 02."""

from functools import cache

import numpy as np
import pytest

from course_lib import analysis, data, finish, nn, optim, train, ui
from course_lib.lessons.preprocessing import exercises, experiments
from scripts.build_notebooks import SOURCES, read_source


@pytest.fixture(scope="module")
def unit():
    return data.fashion_mnist(14, raw=True).map(lambda X: X.astype(np.float32) / 255)


@pytest.fixture(scope="module")
def versions(unit):
    return {
        "0 to 1": unit,
        "centred": unit.preprocessed(data.Center()),
        "channel": unit.preprocessed(data.CenterChannels(1)),
        "usual": experiments.usual_recipe(unit),
        "standardised": unit.preprocessed(data.Standardize()),
        "whitened": unit.preprocessed(data.Whiten()),
    }


@pytest.fixture(scope="module")
def run(versions, seed):
    return cache(lambda name, lr, mu=0: finish(experiments.short_run(versions[name], lr, mu, seed)))


@pytest.fixture(scope="module")
def pca(unit):
    return data.PCA().fit(unit.train.X)


@pytest.fixture(scope="module")
def studies():
    """The mean scores of the lab that the notebook builds in view, from its own source."""
    (source,) = (source for source in SOURCES if source.stem == "02_preprocessing")
    (cell,) = (cell for cell in read_source(source).cells if "def studies(" in cell.source)

    def means(seed, features=5000, patients=100):
        namespace = {"np": np, "ui": ui, "experiments": experiments}
        code = cell.source.split("def picture")[0].replace("rng(0)", f"rng({seed})")
        exec(code, namespace)
        return list(namespace["studies"](features, 20, patients))[-1].mean(axis=0)

    return means


def descent(method, lr, seed, **shape):
    X = experiments.CLOUD_METHODS[method](experiments.cloud(seed=seed, **shape))
    return experiments.fit_two_weights(X, lr)


def late_loss(run):
    return np.mean(run.losses[100:])


def test_same_pictures_four_results(unit, run, seed):
    assert np.isnan(experiments.accuracy(data.fashion_mnist(14, raw=True), 0.3, seed=seed))
    assert experiments.accuracy(unit.map(lambda X: X + 1), 0.3, seed=seed) < 0.2
    assert 0.78 < run("0 to 1", 0.3).val_accuracy < run("centred", 0.3).val_accuracy


def test_adding_one_kills_most_of_the_first_layer(unit, seed):
    shifted, net = unit.map(lambda X: X + 1), nn.mlp([196, 64, 64, 10], seed=seed)
    X, y = shifted.train.X[:500], shifted.train.y[:500]
    assert analysis.layer_stats(net, X, y)[0].dead < 0.5
    train(net, shifted, optim.SGD(lr=0.3), steps=400, seed=seed)
    assert analysis.layer_stats(net, X, y)[0].dead > 0.75


def test_a_higher_rate_and_a_larger_offset_both_diverge(seed):
    assert descent("none", 0.12, seed).arrival
    assert descent("none", 0.2, seed).path.diverged_at
    assert descent("none", 0.12, seed, offset=3).path.diverged_at


def test_centring_pays_only_when_the_rate_is_raised(seed):
    raw, centred = descent("none", 0.12, seed), descent("centre", 0.12, seed)
    assert centred.arrival >= raw.arrival > 3 * descent("centre", 0.6, seed).arrival
    assert 4.5 < centred.max_rate / raw.max_rate < 6


def test_which_methods_make_the_bowl_rounder(seed):
    length = {name: descent(name, 0.1, seed).elongation for name in experiments.CLOUD_METHODS}
    assert length["none"] > length["centre"] > length["standardise"] > 1.5
    assert length["PCA"] == pytest.approx(length["centre"])
    assert 0 < descent("centre", 0.6, seed).arrival - descent("PCA", 0.6, seed).arrival < 7
    assert descent("standardise", 1, seed, correlation=0).elongation == pytest.approx(1)
    assert length["whiten"] == pytest.approx(1) and descent("whiten", 1, seed).arrival == 1


def test_no_rate_meets_the_target_without_momentum():
    for lr in np.geomspace(0.01, 0.3, 60):
        assert not exercises.narrow_valley.check({"lr": lr, "momentum": 0})


def test_centring_helps_at_a_high_rate_and_not_at_a_low_one(run):
    def gap(lr, momentum=0):
        return late_loss(run("0 to 1", lr, momentum)) / late_loss(run("centred", lr, momentum))

    assert gap(0.8) > 1.25 and gap(0.8) > gap(0.3) > 1.08 and gap(0.03, 0.9) > 1.03
    assert late_loss(run("channel", 0.8)) < 1.15 * late_loss(run("centred", 0.8))
    assert gap(0.03) < 1
    slow = [run(name, 0.03).val_accuracy for name in ("0 to 1", "centred", "channel")]
    assert abs(slow[0] - slow[1]) < 0.025 and min(slow) > 0.66 and max(slow) < 0.75
    for name in "0 to 1", "centred", "channel":
        assert run(name, 0.03, 0.9).val_accuracy > 0.78
        assert run(name, 10).status == "diverged"


def test_a_nearly_constant_pixel_becomes_huge(versions):
    assert versions["standardised"].val.X.max() > 30


def test_the_spread_falls_a_thousandfold_to_a_speck_in_a_corner(pca):
    assert 800 < pca.std[0] / pca.std[-1] < 1300
    assert pca.directions[-1][[0, 13, -14, -1]].max() > 0.9


def test_whitening_amplifies_noise_and_two_things_stop_it(unit, pca, seed):
    full, damped, few = (
        experiments.whiten_noisy(pca, unit.train.X[:2000], components, eps, 0.05, seed)
        for components, eps in [(196, 0), (196, 0.1), (20, 0)]
    )
    assert full.noise_before == pytest.approx(0.03, abs=0.005)
    assert full.noise_after == pytest.approx(0.8, abs=0.02)
    assert damped.noise_after == pytest.approx(0.14, abs=0.01)
    assert 2 <= np.sum(damped.spread > 0.9) < 10
    assert few.noise_after < 0.02 and few.variance_kept == pytest.approx(0.88, abs=0.005)
    noise = full.whitened - experiments.whiten_noisy(pca, unit.train.X[:2000], 196, 0, 0).whitened
    assert noise.var() / full.whitened.var() == pytest.approx(full.noise_after, abs=0.03)


def test_at_their_best_rates_the_centred_versions_are_close(run):
    names = "centred", "usual", "standardised", "whitened"
    best = {name: max(run(name, lr).val_accuracy for lr in (0.1, 0.3, 1)) for name in names}
    assert max(best.values()) - min(best.values()) < 0.025
    assert min(best.values()) > max(run("0 to 1", lr).val_accuracy for lr in (0.1, 0.3, 1))
    assert max(best, key=best.get) != "whitened"
    for name in "0 to 1", *names:  # no best rate lies on the edge of those tried
        assert run(name, 3).status == "diverged" or run(name, 3).val_accuracy < 0.5
        assert run(name, 0.01).val_accuracy < run(name, 0.1).val_accuracy - 0.05
    for lr in 0.01, 0.03:
        assert run("standardised", lr).val_accuracy > run("centred", lr).val_accuracy + 0.05
        assert abs(run("standardised", lr).val_accuracy - run("usual", lr).val_accuracy) < 0.02


def test_the_usual_recipe_is_what_the_loader_applies(versions, fashion14):
    np.testing.assert_allclose(versions["usual"].val.X, fashion14.val.X, atol=1e-3)


def test_a_leaked_mean_barely_matters(unit, seed):
    few = unit.subset(train=200, seed=seed)
    mean = np.concatenate([few.train.X, few.val.X]).mean(axis=0)
    honest, leaky = (
        experiments.accuracy(version, 0.1, seed=seed)
        for version in (few.preprocessed(data.Center()), few.map(lambda X: X - mean))
    )
    assert abs(honest - leaky) < 0.01


def test_choosing_features_with_all_the_labels_inflates_the_score(studies, seed):
    honest, leaky, new = studies(seed)
    assert 0.85 < leaky < 0.92 and abs(honest - 0.5) < 0.04 and abs(new - 0.5) < 0.04
    assert leaky - 0.05 > studies(seed, features=200)[1] > 0.6
    honest, no_choice, _ = studies(seed, features=20)
    assert no_choice == pytest.approx(honest, abs=0.005)
    assert studies(seed, patients=20)[1] > leaky > studies(seed, patients=400)[1] > 0.65
