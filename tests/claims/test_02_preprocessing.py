"""Each test backs a sentence of lesson 02."""

import ast
from functools import cache, partial

import numpy as np
import pytest

from course_lib import analysis, data, ui
from course_lib.lessons.preprocessing import exercises, experiments, recipes
from scripts.build_notebooks import SOURCES, read_source

(SOURCE,) = (source for source in SOURCES if source.stem == "02_preprocessing")
CELLS = [cell.source for cell in read_source(SOURCE).cells if cell.cell_type == "code"]


def assigned(names, **namespace):
    """Run the lesson's own statements that give these names their values."""
    namespace |= {"np": np, "data": data, "experiments": experiments}
    for statement in ast.parse("\n".join(CELLS)).body:
        if isinstance(statement, ast.Assign) and ast.unparse(statement.targets[0]) in names:
            exec(ast.unparse(statement), namespace)
    return namespace


@pytest.fixture(scope="module")
def lesson():
    made = "unit centred shifted versions by_channel standardised contenders rates"
    return assigned(made.split(), short=recipes.short())


@pytest.fixture(scope="module")
def unit(lesson):
    return lesson["unit"]


@pytest.fixture(scope="module")
def versions(lesson):
    return lesson["versions"] | lesson["contenders"] | {"channel": lesson["by_channel"]}


@pytest.fixture(scope="module")
def run(versions, seed):
    """A run of the `short` recipe, or of another, measured only at its ends."""

    @cache
    def trained(version, lr, momentum, recipe, **changes):
        changed = recipe(version).but(lr=lr, momentum=momentum, seed=seed, **changes)
        return changed.but(eval_every=changed.steps).train()

    def run(name, lr, momentum=0, recipe=recipes.short, **changes):
        return trained(versions[name], lr, momentum, recipe, **changes)

    return run


@pytest.fixture(scope="module")
def race(run):
    return partial(run, recipe=recipes.race)


@pytest.fixture(scope="module")
def pca(unit):
    return data.PCA().fit(unit.train.X)


@pytest.fixture(scope="module")
def studies():
    """The mean scores of the lab that the notebook builds in view, from its own source."""
    (cell,) = (cell for cell in CELLS if "def studies(" in cell)

    def means(seed, features=5000, patients=100):
        namespace = {"np": np, "ui": ui, "experiments": experiments}
        code = cell.split("def picture")[0].replace("rng(0)", f"rng({seed})")
        exec(code, namespace)
        return list(namespace["studies"](features, 20, patients))[-1].mean(axis=0)

    return means


def descent(method, lr, seed, **shape):
    X = experiments.CLOUD_METHODS[method](experiments.cloud(seed=seed, **shape))
    return experiments.fit_two_weights(X, lr)


def late_loss(run):
    return np.mean(run.losses[100:])


def test_same_pictures_four_results(run):
    assert run("0 to 255", 0.3).status == "diverged"
    assert run("1 to 2", 0.3).val_accuracy < 0.2
    assert 0.78 < run("0 to 1", 0.3).val_accuracy < run("centred", 0.3).val_accuracy


def test_adding_one_kills_most_of_the_first_layer(run, seed):
    shifted = run("1 to 2", 0.3)
    untrained = recipes.short(shifted.dataset).but(seed=seed).new_network()
    X, y = shifted.dataset.train.X[:500], shifted.dataset.train.y[:500]
    assert analysis.layer_stats(untrained, X, y)[0].dead < 0.5
    assert analysis.layer_stats(shifted.net, X, y)[0].dead > 0.75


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


def test_centring_helps_at_a_high_rate_and_not_at_a_low_one(race):
    def gap(lr, momentum=0):
        return late_loss(race("0 to 1", lr, momentum)) / late_loss(race("centred", lr, momentum))

    assert gap(0.8) > 1.25 and gap(0.8) > gap(0.3) > 1.08 and gap(0.03, 0.9) > 1.03
    assert late_loss(race("channel", 0.8)) < 1.15 * late_loss(race("centred", 0.8))
    assert gap(0.03) < 1
    slow = [race(name, 0.03).val_accuracy for name in ("0 to 1", "centred", "channel")]
    assert abs(slow[0] - slow[1]) < 0.025 and min(slow) > 0.66 and max(slow) < 0.75
    for name in "0 to 1", "centred", "channel":
        assert race(name, 0.03, 0.9).val_accuracy > 0.78
        assert race(name, 10).status == "diverged"


def test_centring_matters_more_to_a_deeper_network(race):
    uncentred, centred = (race(name, 0.8, depth=5) for name in ("0 to 1", "centred"))
    assert uncentred.status == "diverged" or uncentred.val_accuracy < 0.4
    assert race("0 to 1", 0.8).val_accuracy > 0.6
    assert centred.val_accuracy == pytest.approx(0.8, abs=0.04)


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


def test_at_their_best_rates_the_centred_versions_are_close(run, lesson):
    lowest, *_, highest = lesson["rates"]
    names = "centred", "usual method", "standardised", "whitened"
    best = {name: max(run(name, lr).val_accuracy for lr in (0.1, 0.3, 1)) for name in names}
    assert max(best.values()) - min(best.values()) < 0.025
    assert min(best.values()) > max(run("0 to 1", lr).val_accuracy for lr in (0.1, 0.3, 1))
    assert max(best, key=best.get) != "whitened"
    for name in "0 to 1", *names:  # no best rate lies on the edge of those tried
        assert run(name, highest).status == "diverged" or run(name, highest).val_accuracy < 0.5
        assert run(name, lowest).val_accuracy < run(name, 0.1).val_accuracy - 0.05
    for lr in 0.01, 0.03:
        assert run("standardised", lr).val_accuracy > run("centred", lr).val_accuracy + 0.05
        assert (
            abs(run("standardised", lr).val_accuracy - run("usual method", lr).val_accuracy) < 0.02
        )


def test_the_usual_method_is_what_the_loader_applies(versions, fashion14):
    np.testing.assert_allclose(versions["usual method"].val.X, fashion14.val.X, atol=1e-3)


def test_a_leaked_mean_barely_matters(unit, seed):
    few = unit.subset(train=200, seed=seed)
    made = assigned(["leaked_mean", "(honest, leaky)"], few=few)
    honest, leaky = (
        experiments.accuracy(recipes.short(made[name]).but(seed=seed), 0.1)
        for name in ("honest", "leaky")
    )
    assert abs(honest - leaky) < 0.01


def test_choosing_features_with_all_the_labels_inflates_the_score(studies, seed):
    honest, leaky, new = studies(seed)
    assert 0.85 < leaky < 0.92 and abs(honest - 0.5) < 0.04 and abs(new - 0.5) < 0.04
    assert leaky - 0.05 > studies(seed, features=200)[1] > 0.6
    honest, no_choice, _ = studies(seed, features=20)
    assert no_choice == pytest.approx(honest, abs=0.005)
    assert studies(seed, patients=20)[1] > leaky > studies(seed, patients=400)[1] > 0.65
