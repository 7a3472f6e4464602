"""Each test backs a sentence of lesson 05. Landscapes involve no chance, so they take no seed."""

import numpy as np
import pytest

from course_lib import optim
from course_lib.analysis import landscapes, layer_stats
from course_lib.analysis.landscapes import descend
from course_lib.lessons.optimizers import experiments, labs, network_map, recipes
from course_lib.lessons.optimizers.experiments import best_momentum
from course_lib.lessons.optimizers.network_map import cell_at

RAVINE = landscapes.ravine(50)
RATES, MOMENTA = experiments.map_axes()


def final(optimizer, landscape=RAVINE, steps=labs.PATH_STEPS):
    path = descend(landscape, optimizer, steps)
    return np.inf if path.diverged_at else path.losses[-1]


def arrival(optimizer, landscape=RAVINE):
    return descend(landscape, optimizer, labs.PATH_STEPS).steps_to(labs.ARRIVED) or np.inf


def test_no_rate_gets_gradient_descent_down_the_ravine_but_momentum_does():
    rates = np.geomspace(1e-3, 1, 1000)
    assert landscapes.final_losses(RAVINE, optim.SGD(rates), (1000,), 40).min() > 0.3
    best = landscapes.final_losses(RAVINE, optim.SGD(rates), (1000,), 60).min()
    assert final(optim.Momentum(0.035, 0.6), steps=60) < best / 1000
    assert final(optim.SGD(0.0399), steps=5000) < 1e-9 < 1e9 < final(optim.SGD(0.0401), steps=5000)
    assert landscapes.final_losses(landscapes.ravine(400), optim.SGD(rates), (1000,)).min() > 2


def test_steps_grow_like_kappa_without_momentum_and_like_its_root_with_it():
    def steps(kappa, momentum):
        lr = (1 + momentum) * 2 / (1 + kappa)
        path = descend(landscapes.ravine(kappa), optim.Momentum(lr, momentum), 6000)
        return path.steps_to(1e-10)

    assert 3.6 < steps(400, 0) / steps(100, 0) < 4.6
    assert 1.8 < steps(400, best_momentum(400)) / steps(100, best_momentum(100)) < 2.4


@pytest.mark.parametrize("momentum", [0.9, 0.99])
def test_top_speed(momentum):
    sizes = experiments.step_sizes(optim.Momentum(0.1, momentum), [1] * 2000)
    assert sizes[-1] == pytest.approx(0.1 / (1 - momentum))


@pytest.mark.parametrize("rule", [optim.Momentum, optim.Nesterov])
@pytest.mark.parametrize("steepness", [4, 50, 500])
def test_the_formula_is_the_edge_of_the_map(rule, steepness):
    losses = experiments.loss_map(rule, steepness)
    share = RATES / experiments.stability_limit(rule, MOMENTA, steepness)
    white = np.isinf(losses)
    assert white[share > 1.04].all() and not white[share < 0.98].any()


def test_the_best_cell_is_near_the_edge_and_steeper_ravines_want_more_momentum():
    for steepness in 10, 50, 400:
        losses = experiments.loss_map(optim.Momentum, steepness)
        row, column = np.unravel_index(losses.argmin(), losses.shape)
        momentum = MOMENTA[row, 0]
        assert momentum == pytest.approx(best_momentum(steepness), abs=0.06)
        assert RATES[column] > 0.7 * experiments.stability_limit(
            optim.Momentum, momentum, steepness
        )


@pytest.mark.parametrize("lr", [0.01, 0.03, 0.06])
def test_with_too_much_momentum_swings_shrink_by_its_root_whatever_the_rate(lr):
    swing = np.abs(descend(RAVINE, optim.Momentum(lr, 0.95), 450).points[:, 1])
    assert (swing[400:].max() / swing[:50].max()) ** (1 / 400) == pytest.approx(0.95**0.5, abs=2e-3)


def test_nesterov_brakes_earlier_and_settles_sooner():
    step = experiments.one_step(landscapes.ravine(8), 0.1, 0.9, 1)
    assert step.coast[1] < 0 and step.push_here[1] < 0 < step.push_ahead[1]
    for momentum in 0.9, 0.95, 0.99:
        assert final(optim.Nesterov(0.02, momentum)) < final(optim.Momentum(0.02, momentum)) / 10


@pytest.mark.parametrize("rule", [optim.AdaGrad, optim.RMSProp])
def test_adaptive_steps_ignore_the_scale_of_the_loss(rule, seed):
    gradients = np.random.default_rng(seed).normal(size=20)
    small, large = (experiments.step_sizes(rule(0.1), gradients * scale) for scale in (1, 1000))
    assert small == pytest.approx(large, rel=1e-5)


def test_adagrad_stalls_at_a_low_rate_only():
    assert final(optim.AdaGrad(0.1)) > 1 and arrival(optim.AdaGrad(1)) < 30


def test_adaptive_rules_cross_the_plateau_and_rmsprop_jitters():
    plateau = landscapes.plateau()
    assert np.hypot(*plateau.grad(*plateau.start)) == pytest.approx(0.002, abs=5e-4)
    assert final(optim.SGD(0.02), plateau) > 0.999
    assert final(optim.AdaGrad(0.1), plateau) < 0.1
    end = descend(plateau, optim.RMSProp(0.1), labs.PATH_STEPS).points[-10:]
    assert np.abs(end).max() < 0.5 and (end[1:] * end[:-1] < 0).all()


def test_turning_the_ravine_slows_rmsprop_but_not_sgd():
    turned = landscapes.ravine(50, angle=45)
    assert final(optim.SGD(0.02), turned) == pytest.approx(final(optim.SGD(0.02)))
    assert arrival(optim.RMSProp(0.1), turned) > 3 * arrival(optim.RMSProp(0.1))


def test_step_lengths_of_both_forms():
    def sizes(rule):
        return experiments.step_sizes(rule(lr=1), [1] * 100)

    assert sizes(optim.LeeAdaGrad) / sizes(optim.AdaGrad) == pytest.approx(np.arange(1, 101) ** 0.5)
    assert sizes(optim.RMSProp)[0] == pytest.approx(10)
    assert sizes(optim.LeeRMSProp) == pytest.approx(np.ones(100))


def test_adaptive_rules_leave_the_ridge_at_once_while_sgd_waits_at_the_pass():
    saddle = landscapes.saddle()
    for rule in labs.ALL_RULES:
        sideways = descend(saddle, experiments.build(rule, 0.02, 0.1), 1).points[1, 1]
        assert sideways > 0.09 if experiments.is_adaptive(rule) else sideways < 0.001
    assert final(optim.SGD(0.02), saddle) == pytest.approx(0.25, abs=0.02)
    assert arrival(optim.SGD(0.1), saddle) < labs.PATH_STEPS


def test_rosenbrock_needs_a_tiny_rate_and_momentum():
    valley = landscapes.rosenbrock()
    assert final(optim.SGD(0.02), valley) == np.inf
    for rule in optim.Momentum, optim.Nesterov:
        assert final(rule(0.001), valley) < final(optim.SGD(0.001), valley) / 10 < 1


def test_a_change_of_landscape_or_rate_reverses_a_ranking():
    rates, turned = np.geomspace(1e-3, 3, 40), landscapes.ravine(50, angle=45)
    for landscape, winner, loser in [
        (RAVINE, optim.RMSProp, optim.Nesterov),
        (turned, optim.Nesterov, optim.RMSProp),
    ]:
        best = [min(arrival(rule(lr), landscape) for lr in rates) for rule in (winner, loser)]
        assert 1.5 * best[0] < best[1]
    assert arrival(optim.Adam(0.1)) < arrival(optim.AdaGrad(0.1))
    assert arrival(optim.Adam(1)) > 2 * arrival(optim.AdaGrad(1))


@pytest.fixture(scope="module")
def race(seed):
    return recipes.race(recipes.spirals(1.0, seed)).but(seed=seed)


def test_sgd_at_ten_times_the_rate_matches_momentum(race):
    slow, tenfold = (race.but(optimizer=optim.SGD(lr)).train() for lr in (0.03, 0.3))
    momentum = race.train()
    assert slow.train_loss > 0.8
    assert 0.5 < tenfold.train_loss / momentum.train_loss < 2 and momentum.train_loss < 0.1


def test_ten_times_the_steps_get_sgd_there_too(race):
    patient = race.but(optimizer=optim.SGD(race.setting("lr")), steps=6000, eval_every=6000)
    assert 0.5 < patient.train().train_loss / race.train().train_loss < 2


def test_each_rule_at_its_own_best_rate(race):
    loose, tight = experiments.courses(race).values()
    rules, rates = (optim.SGD, optim.Momentum, optim.Adam), np.array(experiments.SWEEP_RATES)
    sgd, momentum, adam = (rates[experiments.rate_sweep(rule, loose) < 0.1] for rule in rules)
    assert sgd.min() > 3 * momentum.min() > 9 * adam.min()
    sgd, momentum, adam = (experiments.rate_sweep(rule, tight) for rule in rules)
    assert sgd.min() > 0.15 and momentum.min() < 0.3 and adam.min() < 0.1
    assert (adam < 0.3).sum() > (momentum < 0.3).sum()


GRID = network_map.RATES, network_map.MOMENTA


@pytest.fixture(scope="module")
def grid(seed):
    return recipes.grid(recipes.spirals(0.75, seed)).but(seed=seed)


@pytest.fixture(scope="module")
def sweeps(grid):
    grids = {n: experiments.network_grid(grid.but(batch_size=n), *GRID) for n in (15, 30, 120)}
    return {size: list(updates)[-1] for size, updates in grids.items()}


def edges(losses, below):
    """The lowest and the highest rate that gets below a loss, at each momentum from 0 up."""
    rates = np.where(losses < below, network_map.RATES, np.nan)[::-1]
    return np.nanmin(rates, axis=1), np.nanmax(rates, axis=1)


def test_on_both_maps_the_slow_edge_follows_the_rate_over_one_less_momentum(sweeps):
    network = experiments.recent_loss(sweeps[30])
    for losses, below in (experiments.ravine_grid(recipes.grid(), *GRID), 1e-4), (network, 0.3):
        lowest = edges(losses, below)[0][:19]
        speeds = lowest / (1 - np.arange(19) / 20)
        assert speeds.max() < 1.7 * speeds.min() and lowest[0] > 6 * lowest[-1]
    alike = [network[cell_at(*setting)] for setting in [(0.2, 0), (0.1, 0.5), (0.04, 0.8)]]
    assert max(alike) < 1.7 * min(alike)


def test_the_first_light_cells_lie_right_of_the_slow_edge(sweeps):
    losses, speeds = np.array(sweeps[30].losses), GRID[0] / (1 - GRID[1])
    solved = [losses[end - 20 : end].mean(axis=0) < 0.1 for end in range(20, 301)]
    first = next(cells for cells in solved if cells.any())
    assert speeds[first].min() > 2 * speeds[solved[-1]].min()


def test_high_momentum_raises_the_ravines_limit_and_lowers_the_networks(sweeps):
    ravine = experiments.ravine_grid(recipes.grid(), *GRID)
    _, on_ravine = edges(ravine, 0.1)
    _, on_network = edges(experiments.recent_loss(sweeps[30]), 0.3)
    assert 0.5 < on_network[0] / on_ravine[0] < 2
    assert on_ravine[-1] > 1.5 * on_ravine[0] and on_network[-1] < 0.5 * on_network[0]
    assert ravine[cell_at(1.2, 0.9)] < 1e-8 and 0.1 < ravine[cell_at(1.2, 0.2)] < 10


def test_beyond_the_edge_few_networks_blow_up_and_most_lose_their_relus(sweeps, grid):
    sweep, points = sweeps[30], grid.data.train
    losses = experiments.recent_loss(sweep)
    beyond = (losses > 0.3) & (GRID[0] / (1 - GRID[1]) > 1.5)
    assert np.isinf(losses[beyond]).mean() < 0.1
    nets = [sweep.net(*place) for place in np.argwhere(beyond & np.isfinite(losses))]
    dead = [layer_stats(net, points.X, points.y)[-1].dead for net in nets]
    assert np.mean(np.greater(dead, 0.5)) > 0.7
    assert np.median([net.evaluate(points.X, points.y)[1] for net in nets]) < 0.45
    assert sweep.net(*cell_at(1.2, 0.9)).evaluate(points.X, points.y)[1] < 0.5


def test_larger_batches_move_the_fast_edge_and_not_the_slow_one(sweeps):
    small, large = (edges(experiments.recent_loss(sweeps[size])[2:], 0.5) for size in (15, 120))
    slow, fast = np.median(np.divide(large, small), axis=1)
    assert 0.65 < slow <= 1 and fast > 1.5
