"""Each test backs a sentence of lesson 11."""

import itertools
import math
from collections import deque
from functools import cache

import numpy as np
import pytest

from course_lib import data, nn, optim, train
from course_lib.analysis import curvature, landscapes
from course_lib.lessons.curvature import exercises, experiments, labs


def last(results):
    return deque(results, maxlen=1)[0]


@pytest.fixture(scope="module")
def spectra(seed):
    return cache(lambda lr: last(experiments.spectrum_run(lr, 0, seed)))


@pytest.fixture(scope="module")
def images(fashion14, seed):
    return experiments.image_loss(fashion14, seed)


@pytest.fixture(scope="module")
def race(images, seed):
    return lambda batch, lr=0.1: last(experiments.race(images, batch, lr, 0.9, seed)).values()


def test_taylor_errors_shrink_a_hundred_and_a_thousand_times(seed):
    objective = experiments.spiral_loss([8], seed=seed)
    x = objective.start
    (loss, g), H = objective(x), curvature.hessian(objective, x)

    def errors(length):
        v = -length * g / np.linalg.norm(g)
        return objective.loss(x + v) - loss - g @ v - np.array([0, v @ H @ v / 2])

    assert errors(0.01) / errors(0.001) == pytest.approx([100, 1000], rel=0.2)


def test_zero_weights_are_a_saddle_or_with_two_layers_undecided():
    stuck, deeper = (experiments.spiral_loss(hidden, zeros=True) for hidden in ([8], [8, 8]))
    x, losses = experiments.descend(stuck, stuck.start, optim.Momentum(0.1), 500)
    assert x.size == 51 and losses == pytest.approx(math.log(3))
    point = curvature.classify(stuck, x)
    assert point.kind == "saddle" and experiments.count_negative(point.eigenvalues) == 16
    assert np.diag(curvature.hessian(stuck, x)).min() > -1e-6
    assert curvature.classify(deeper, deeper.start).kind == "undecided"


def test_the_eigenvector_escapes_at_once_and_a_nudge_after_a_wait(seed):
    stuck = experiments.spiral_loss([8], zeros=True)
    starts = curvature.escape(stuck, stuck.start), np.random.default_rng(seed).normal(0, 1e-3, 51)
    aimed, nudged = (experiments.descend(stuck, x, optim.Momentum(0.1), 800)[1] for x in starts)
    assert aimed[0] < math.log(3) - 0.03 and nudged[20] > math.log(3) - 0.01
    assert max(aimed[-1], nudged[-1]) < 0.8


def test_noisy_batches_do_not_move_the_weights_off_that_saddle(seed):
    net = nn.mlp([2, 8, 3], nn.tanh, init=nn.zeros)
    optimizer = optim.Momentum(0.1)
    train(net, data.spirals(n=150), optimizer, steps=500, batch_size=10, eval_every=500, seed=seed)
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
    start = np.random.default_rng(seed).normal(size=50)
    end, _ = experiments.descend(wells, start, optim.SGD(0.05), 800)
    assert curvature.classify(wells, end).kind == "minimum"


def test_the_top_eigenvalue_gives_the_limit_to_ten_per_cent(images):
    x, _ = experiments.descend(images, images.start, optim.Momentum(0.3), 300)
    limit = 2 / curvature.extreme_eigenvalues(images, x)[1].value
    under, over = (experiments.descend(images, x, optim.SGD(s * limit), 120)[1] for s in (0.9, 1.1))
    assert np.diff(under).max() < 0
    assert over[:10].max() < 1.01 * over[0] and over.max() > 1.1 * over[0]
    assert over[-1] - over[0] < (over.max() - over[0]) / 2


def test_negative_eigenvalues_fade_and_most_directions_end_flat(spectra):
    run = spectra(0.5)
    start, end = run.eigenvalues[0], run.eigenvalues[-1]
    assert 0.37 < experiments.count_negative(start) / 123 < 0.5
    assert 10 < experiments.count_negative(end) < 0.7 * experiments.count_negative(start)
    assert end[0] > start[0] / 3 and 0.68 < experiments.count_flat(end) / 123 < 0.87
    assert run.losses[-1] < run.losses[-101]


def test_a_low_rate_stays_under_the_limit_and_is_slow(spectra):
    run = spectra(0.1)
    assert run.top.max() < run.limit / 2 and run.rises == 0 and run.losses[-1] > 0.4


@pytest.mark.parametrize("lr", [0.5, 1])
def test_the_curvature_crosses_the_limit_and_is_pushed_back(spectra, lr):
    run = spectra(lr)
    assert run.top[0] < run.limit / 2 and run.top.max() > run.limit and run.rises > 0
    after_crossing = run.top[np.argmax(run.top > run.limit) :]
    assert after_crossing.min() < run.limit and run.losses[-1] < 0.15


def test_a_rate_of_ten_wrecks_the_network(spectra):
    run = spectra(10)
    assert run.top[0] > run.limit and 1.5 < np.median(run.losses[-200:]) < math.inf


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
