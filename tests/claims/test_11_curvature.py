"""Each test backs a sentence of lesson 11."""

import itertools
import math
from collections import deque
from functools import cache

import matplotlib.pyplot as plt
import numpy as np
import pytest

from course_lib import nn, optim, ui
from course_lib.analysis import curvature, landscapes
from course_lib.lessons.curvature import exercises, experiments, labs, recipes
from tests.lessons.cells import cell_with, run


def last(results):
    return deque(results, maxlen=1)[0]


@pytest.fixture(scope="module")
def spiral(seed):
    return recipes.spiral().but(seed=seed)


@pytest.fixture(scope="module")
def pictures(fashion14, seed):
    return recipes.pictures(fashion14).but(seed=seed)


@pytest.fixture(scope="module")
def spectra(spiral):
    return cache(lambda lr: last(experiments.spectrum_run(spiral.but(lr=lr))))


@pytest.fixture(scope="module")
def images(pictures):
    return experiments.full_loss(pictures)


@pytest.fixture(scope="module")
def race(pictures, images):
    return lambda batch: last(experiments.race(pictures.but(batch_size=batch), images))


@pytest.fixture
def cells(monkeypatch):
    """Run the lesson's cells that hold these words, on these recipes, and return their names."""
    monkeypatch.setattr(ui, "show", lambda figure, alt: plt.close(figure))
    monkeypatch.setattr(ui.plots, "legend_below", lambda figure: None)

    def run_cells(*words, **recipes):
        modules = {"curvature": curvature, "experiments": experiments, "optim": optim}
        names = {"np": np, "nn": nn, "plt": plt, "ui": ui, **modules, **recipes}
        for each in words:
            run(cell_with(each, 11), names)
        return names

    return run_cells


def test_taylor_errors_shrink_a_hundred_and_a_thousand_times(cells, spiral):
    names = cells("fresh = ", spiral=spiral)
    fresh, x, loss, g, H, v = (names[name] for name in ("fresh", "x", "loss", "g", "H", "v"))

    def errors(v):
        return fresh.loss(x + v) - loss - g @ v - np.array([0, v @ H @ v / 2])

    assert np.abs(errors(v)) == pytest.approx([names["error"], names["smaller"]], rel=1e-3)
    assert errors(10 * v) / errors(v) == pytest.approx([100, 1000], rel=0.2)


def test_zero_weights_are_a_saddle_or_with_two_layers_undecided(cells, capsys):
    names = cells("stuck = ", "for depth in", spiral=recipes.spiral())
    stuck, x, printed = names["stuck"], names["x"], capsys.readouterr().out
    assert x.size == 51 and names["losses"] == pytest.approx(math.log(3))
    assert "depth 1: saddle (16 down" in printed and "depth 2: undecided" in printed
    assert curvature.classify(stuck, x).kind == "saddle"
    assert np.diag(curvature.hessian(stuck, x)).min() > -1e-6


def test_the_eigenvector_escapes_at_once_and_a_nudge_after_a_wait(cells, spiral):
    stuck = experiments.full_loss(spiral.but(depth=1, init=nn.zeros))
    lines = cells("nudge = ", spiral=spiral, stuck=stuck)["ax"].lines
    _, aimed, nudged = (line.get_ydata() for line in lines)
    assert aimed[0] < math.log(3) - 0.03 and nudged[20] > math.log(3) - 0.01
    assert max(aimed[-1], nudged[-1]) < 0.8


def test_noisy_batches_do_not_move_the_weights_off_that_saddle(spiral):
    net = spiral.but(depth=1, init=nn.zeros, batch_size=10, eval_every=spiral.steps).train().net
    assert net.params.any() and not any(W.any() for W in net.weights.values())


def test_random_matrices_are_minima_less_often_than_coins_say(seed):
    assert experiments.share_of_minima(1, seed=seed) == pytest.approx(0.5, abs=0.02)
    assert experiments.share_of_minima(2, seed=seed) < 0.17
    assert 0 < experiments.share_of_minima(5, 50_000, seed) < 0.001


def test_saddles_lie_high_and_descent_finds_a_rare_minimum(seed):
    def wells(x):
        return np.sum((x**2 - 1) ** 2) / 4, x * (x**2 - 1)

    for x in map(np.array, itertools.product([-1.0, 0, 1], repeat=3)):
        assert experiments.count_negative(curvature.classify(wells, x).eigenvalues) == (
            4 * wells(x)[0]
        )
    x = np.random.default_rng(seed).normal(size=50)
    for _ in range(800):
        x -= 0.05 * wells(x)[1]
    assert curvature.classify(wells, x).kind == "minimum"


def test_the_top_eigenvalue_gives_the_limit_to_ten_per_cent(cells, pictures):
    under, over = (line.get_ydata() for line in cells("images = ", pictures=pictures)["ax"].lines)
    assert np.diff(under).max() < 0
    assert over[:10].max() < 1.01 * over[0] and over.max() > 1.1 * over[0]
    assert over[-1] - over[0] < (over.max() - over[0]) / 2


def test_negative_eigenvalues_fade_and_most_directions_end_flat(spectra):
    result = spectra(0.5)
    start, end = result.eigenvalues[0], result.eigenvalues[-1]
    assert 0.37 < experiments.count_negative(start) / 123 < 0.5
    assert 10 < experiments.count_negative(end) < 0.7 * experiments.count_negative(start)
    assert end[0] > start[0] / 3 and 0.68 < experiments.count_flat(end) / 123 < 0.87
    assert result.losses[-1] < result.losses[-101]


def test_a_wider_network_gains_mostly_flat_directions(spectra, spiral):
    wide = last(experiments.spectrum_run(spiral.but(width=16, eval_every=spiral.steps)))
    end = wide.eigenvalues[-1]
    flat, flat_before = map(experiments.count_flat, (end, spectra(0.5).eigenvalues[-1]))
    assert len(end) == 371 and 0.85 < flat / 371 < 0.95
    assert flat - flat_before > 0.85 * (371 - 123)


def test_a_low_rate_stays_under_the_limit_and_is_slow(spectra):
    result = spectra(0.1)
    assert result.top.max() < result.limit / 2 and result.rises == 0 and result.losses[-1] > 0.4


@pytest.mark.parametrize("lr", [0.5, 1])
def test_the_curvature_crosses_the_limit_and_is_pushed_back(spectra, lr):
    result = spectra(lr)
    assert result.top[0] < result.limit / 2 and result.top.max() > result.limit and result.rises > 0
    after_crossing = result.top[np.argmax(result.top > result.limit) :]
    assert after_crossing.min() < result.limit and result.losses[-1] < 0.15


def test_a_rate_of_ten_wrecks_the_network(spectra):
    result = spectra(10)
    assert result.top[0] > result.limit and 1.5 < np.median(result.losses[-200:]) < math.inf


@pytest.mark.parametrize("x2, end", [(0, 0), (0.3, 0), (0.4, 0), (0.5, -1), (0.6, 1), (0.8, 1)])
def test_where_newton_ends(x2, end):
    start = np.array([-2.0, x2])
    plain = experiments.plain_path(labs.PASS, start, exercises.newton_step)
    assert plain[-1] == pytest.approx([0, end], abs=1e-4)
    assert (plain[:, 1].max() > labs.PASS.ylim[1]) == (x2 == 0.6)
    assert experiments.safe_path(labs.PASS, start)[-1] == pytest.approx([0, np.sign(x2)], abs=1e-4)


def test_newton_crosses_a_turned_ravine_in_one_step_and_no_rate_does():
    start = np.add(labs.RAVINE.start, (0, 0.3))
    assert np.abs(experiments.plain_path(labs.RAVINE, start, exercises.newton_step)[1]).max() < 1e-5
    for lr in np.geomspace(0.01, 3, 40):
        assert landscapes.descend(labs.RAVINE, optim.SGD(lr), 1, start).losses[-1] > 0.5


def test_lbfgs_wins_on_the_full_batch_whatever_the_rate(race, images):
    momentum, lbfgs, _ = race(1000)
    tuned = {
        lr: experiments.descend(images, images.start, optim.Momentum(lr), 201)[1][-1]
        for lr in (0.25, 0.5, 1, 2)
    }
    assert lbfgs.losses[-1] < 0.98 * min(tuned.values())
    assert tuned[0.5] < 0.85 * momentum.losses[-1]


@pytest.mark.parametrize("batch", [500, 100])
def test_random_batches_stop_lbfgs_and_holding_them_helps_only_large_ones(race, batch):
    momentum, lbfgs, held = race(batch)
    assert lbfgs.gave_up and lbfgs.losses[-1] > 1.3 * momentum.losses[-1]
    assert held.losses[-1] < lbfgs.losses[-1]
    ratio = held.losses[-1] / momentum.losses[-1]
    assert ratio < 0.9 if batch == 500 else ratio > 1.1
