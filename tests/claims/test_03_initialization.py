"""Each test backs a sentence of lesson 03."""

import math
import re
from functools import cache

import numpy as np
import pytest

from course_lib import analysis, finish, nn
from course_lib.lessons.initialization import experiments, recipes
from tests.lessons import cells


@pytest.fixture(scope="module")
def deep(fashion14, seed):
    return recipes.deep(fashion14).but(seed=seed)


@pytest.fixture(scope="module")
def twins(fashion14, seed):
    def run(constant, noise=0, **changes):
        recipe = recipes.twins(fashion14).but(seed=seed, **changes)
        return finish(experiments.twins_run(recipe, constant, noise))

    return cache(run)


@pytest.fixture(scope="module")
def stack(seed):
    return experiments.draw_stack(nn.normal(1), seed)


@pytest.fixture(scope="module")
def scan(deep):
    @cache
    def runs(depth, **changes):
        *_, last = experiments.gain_scan(deep.but(depth=depth, **changes))
        return last

    return runs


@pytest.fixture(scope="module")
def chain(seed):
    """The `chain` of the lesson's cell, with this seed's weights."""
    code = cells.cell_with("def chain", 3).partition("def picture")[0]
    assert "default_rng(0)" in code
    cells.run(code.replace("default_rng(0)", f"default_rng({seed})"), names := {"np": np})
    return names["chain"]


def units(run):
    return experiments.distinct_units(run.net.tensors["linear1.W"])


def signals(stack, activation, scale):
    *_, last = experiments.propagate(stack, activation, scale)
    return last


def ends(stack, activation, scale):
    """The spread of the first and last activations, and of the gradient that reaches layer 1."""
    seen = signals(stack, activation, scale)
    return seen.outputs[1].std(), seen.outputs[10].std(), seen.grads[1].std()


def gains_above(runs, accuracy):
    return {
        g for g, run in runs.items() if run.status == "finished" and run.val_accuracy > accuracy
    }


def test_of_four_starts_two_stall_one_works_and_one_blows_up(deep):
    zeros, small, good, large = (
        deep.but(init=init).train()
        for init in (nn.zeros, nn.normal(0.01), nn.normal(0.2), nn.normal(1))
    )
    for run in zeros, small:
        assert run.val_accuracy < 0.12 and run.val_loss == pytest.approx(math.log(10), abs=0.01)
    assert good.val_accuracy > 0.7
    assert large.status == "diverged" and large.step < 5 and large.losses[0] > 1e5


def test_a_constant_start_trains_copies_of_one_unit(twins):
    for run in twins(0.01), twins(0.01, lr=0.1):
        assert units(run) == 1 and 0.18 < run.val_accuracy < 0.38
        assert run.net.tensors["linear1.W"].std() > 0.01


def test_sixty_four_copies_do_no_better_than_eight(twins):
    wide = twins(0.01, hidden=(64,), eval_every=600)
    assert units(wide) == 1 and 0.18 < wide.val_accuracy < 0.38


def test_zero_weights_never_move(twins):
    assert not any(W.any() for W in twins(0).net.weights.values())


def test_a_millionth_of_noise_breaks_the_symmetry_and_more_does_it_sooner(twins):
    trace, more = twins(0.01, 1e-6), twins(0.01, 0.01)
    assert units(trace) > 4 and trace.val_accuracy > 0.6
    assert units(more) == 8 and more.val_accuracy == pytest.approx(0.8, abs=0.04)
    assert np.mean(more.losses[200:300]) < np.mean(trace.losses[200:300]) - 0.3


@pytest.mark.parametrize(
    "width, sigma, arrives",
    [(100, 0.05, 1e-3), (100, 0.08, 0.1), (100, 0.1, 1), (100, 0.12, 6), (400, 0.1, 1e3)],
)
def test_linear_layers_multiply_the_spread_by_root_n_sigma(chain, width, sigma, arrives):
    spreads, _ = chain(width, sigma)
    assert spreads[-1] == pytest.approx(arrives, rel=0.25)


def test_the_two_xaviers_in_a_narrowing_layer(seed, capsys):
    names = {"np": np, "nn": nn, "rng": np.random.default_rng(seed)}
    cells.run(cells.cell_with("in nn.xavier, nn.glorot", 3), names)
    factors = [float(number) for number in re.findall(r"~([\d.]+)", capsys.readouterr().out)]
    assert factors == pytest.approx([1, 0.25, 1.6, 0.4], rel=0.06)


def test_tanh_fades_with_small_weights_and_survives_with_xavier(stack):
    assert ends(stack, nn.tanh, 0.01)[1:] == pytest.approx((3e-7, 1.4e-6), rel=0.2)
    assert ends(stack, nn.tanh, 0.045) == pytest.approx((0.63, 0.23, 0.4), rel=0.1)


def test_large_weights_saturate_tanh_and_yet_the_gradient_explodes(stack):
    seen = signals(stack, nn.tanh, 1)
    assert np.mean(np.abs(seen.outputs[10]) > 0.99) == pytest.approx(0.9, abs=0.03)
    assert 2e4 < seen.grads[1].std() < 2e5


def test_relu_fades_with_xavier_and_is_level_with_he(stack):
    assert ends(stack, nn.relu, 0.045)[:2] == pytest.approx((0.6, 0.03), rel=0.35)

    def drift(scale):
        first, last, gradient = ends(stack, nn.relu, scale)
        return abs(math.log(last / first)) + abs(math.log(gradient))

    assert drift(0.063) < min(0.6, drift(0.056), drift(0.07))


def test_a_tenth_compounds_and_a_coin_toss_does_as_well_as_a_bell_curve(seed):
    def coin(fan_in, fan_out, rng):
        return rng.choice([-1, 1], (fan_in, fan_out)) * math.sqrt(2 / fan_in)

    for init in nn.he, coin:
        layers = experiments.draw_stack(init, seed)
        first, last, gradient = ends(layers, nn.relu, 1)
        assert 0.6 < last / first < 1.6 and 0.7 < gradient < 1.4
        assert ends(layers, nn.relu, 0.9)[1] / last == pytest.approx(1 / 3, rel=0.1)
        assert ends(layers, nn.relu, 1.1)[1] / last == pytest.approx(2.5, rel=0.1)


def test_small_weights_starve_every_layer_alike(fashion14, deep):
    X, y = fashion14.train.X[:256], fashion14.train.y[:256]
    small, xavier, he = (
        analysis.layer_stats(deep.but(init=init).new_network(), X, y)
        for init in (nn.normal(0.01), nn.xavier, nn.he)
    )
    assert small[-1].std < 1e-9 * small[0].std and small[0].grad_std < 1e-9 * small[-1].grad_std
    assert 1 / 3 < he[-1].std / he[0].std < 3 and 1 / 3 < he[-1].grad_std / he[0].grad_std < 3
    for stats, typical in (small, 1e-15), (xavier, 4e-5), (he, 1e-3):
        assert all(typical / 5 < layer.weight_grad_std < typical * 5 for layer in stats)


def test_the_window_of_gains_narrows_with_depth(scan):
    assert gains_above(scan(2), 0.6) == set(experiments.GAINS)
    assert gains_above(scan(10), 0.6) == {1, 1.4}
    assert gains_above(scan(20), 0.3) == {1}
    assert min(scan(10)[0.5].losses) > 2.25
    assert np.mean(scan(10)[0.7].losses[180:220]) > 2.2


def test_the_rate_moves_the_window(scan):
    fast, slow = scan(10, lr=0.05), scan(10, lr=1e-4)
    assert fast[0.7].val_accuracy > max(0.5, scan(10)[0.7].val_accuracy + 0.1)
    assert fast[1.4].status == "diverged"
    assert gains_above(slow, 0.35) == {1.4, 2} and not gains_above(slow, 0.7)
    for runs in fast, scan(10), slow:
        assert not gains_above(runs, 0.15) & {0.25, 4}


def test_batch_norm_rescues_gains_that_fail_without_it(deep):
    for gain in 0.25, 2:
        run = deep.but(batchnorm=True, init=experiments.scaled(nn.he, gain)).train()
        assert run.val_accuracy > 0.5
