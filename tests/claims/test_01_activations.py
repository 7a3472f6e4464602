"""Each test backs a sentence of lesson 01."""

from functools import cache

import numpy as np
import pytest

from course_lib import analysis, nn, optim, train
from course_lib.lessons.activations import exercises, experiments, labs, recipes
from tests.lessons.cells import run
from tests.lessons.test_activations import cell_with


@pytest.fixture(scope="module")
def base(fashion14, seed):
    return recipes.base(fashion14).but(seed=seed)


@pytest.fixture(scope="module")
def race_recipe(fashion14, seed):
    return recipes.race(fashion14).but(seed=seed)


@pytest.fixture(scope="module")
def race(race_recipe):
    kernels = experiments.CLASSICS | labs.CHALLENGERS
    kernels |= {"SiLU": exercises.silu, "sine": lambda x: (np.sin(x), lambda dy: dy * np.cos(x))}

    @cache
    def lane(name, lr, **changes):
        *_, lanes = experiments.race(race_recipe.but(lr=lr, **changes), {name: kernels[name]})
        return lanes[name]

    return lane


def stats(net, dataset):
    return analysis.layer_stats(net, dataset.train.X[:500], dataset.train.y[:500])


def test_a_recipe_does_what_the_opening_cell_did(fashion14):
    namespace = {"dataset": fashion14, "nn": nn, "optim": optim, "train": train}
    run(cell_with("net = nn.mlp(sizes, activation)"), namespace)
    by_recipe = recipes.base(fashion14).but(activation=namespace["activation"]).train()
    assert by_recipe.losses == namespace["run"].losses
    assert round(by_recipe.step / by_recipe.steps_per_epoch) == 5


def test_relu_learns_and_sigmoid_does_not(base):
    relu, sigmoid = base.train(), base.but(activation=nn.sigmoid).train()
    assert relu.val_accuracy > 0.78
    assert sigmoid.val_accuracy < 0.25 and sigmoid.val_loss == pytest.approx(2.3, abs=0.03)


def test_spirals_need_a_bend_enough_units_and_a_sensible_rate(seed):
    def trained(**changes):
        return recipes.spiral().but(seed=seed, **changes).train()

    assert trained().val_accuracy > 0.94
    assert trained(activation=experiments.identity, width=64).val_accuracy < 0.42
    assert trained(width=2).val_accuracy < 0.7
    assert trained(lr=1e-4).val_loss > 1
    assert trained(lr=10).val_accuracy < 0.5


def test_the_sigmoids_two_forms_agree():
    x = np.linspace(-700, 700, 1401)
    np.testing.assert_allclose(nn.sigmoid(x)[0], 1 / (1 + np.exp(-x)), rtol=1e-14)


def test_slopes_and_saturation(seed):
    noise = np.random.default_rng(seed).standard_normal(2000)

    def slopes(kernel, x):
        return kernel(x)[1](np.ones_like(x))

    assert slopes(nn.sigmoid, np.array([10.0, 0])) == pytest.approx([5e-5, 0.25], rel=0.1)
    assert np.mean(slopes(nn.sigmoid, 8 * noise) < 0.05 * 0.25) > 0.53
    assert np.mean(slopes(nn.tanh, 8 * noise) < 0.05) == pytest.approx(0.77, abs=0.04)
    assert slopes(nn.tanh, 0.25 * noise).mean() > 0.93
    assert abs(nn.elu(noise)[0].mean()) < nn.relu(noise)[0].mean() / 2
    silu = slopes(exercises.silu, 4 * noise)
    assert silu.min() < -0.05 and 1.05 < silu.max() < 1.15


def test_the_sigmoids_gradient_vanishes_without_saturation(base):
    sigmoid, tanh, relu = (
        stats(base.but(activation=kernel).new_network(), base.data)
        for kernel in experiments.CLASSICS.values()
    )
    assert max(layer.saturated for layer in sigmoid) < 0.02
    assert 2.5 < (sigmoid[3].grad_std / sigmoid[0].grad_std) ** (1 / 3) < 4
    assert 50 < relu[0].grad_std / sigmoid[0].grad_std < 200
    for layers in tanh, relu:
        assert 0.6 < layers[0].grad_std / layers[3].grad_std < 1.6


def test_one_example_gives_a_unit_fed_by_sigmoids_gradients_of_one_sign(base):
    def solid_columns(kernel, images):
        signs = np.sign(experiments.weight_gradient(base, kernel, images))
        return np.mean((signs == signs[0]).all(axis=0))

    assert solid_columns(nn.sigmoid, 1) == 1
    assert solid_columns(nn.tanh, 1) == 0
    assert solid_columns(nn.sigmoid, 128) < 0.5


def test_maxout_doubles_the_hidden_parameters(fashion14):
    base = recipes.base(fashion14)
    relu, maxout = (base.but(activation=k).new_network().params.size for k in (nn.relu, nn.maxout))
    last_layer = 48 * 10 + 10
    assert maxout - last_layer == 2 * (relu - last_layer)


def test_only_the_leaky_network_recovers_from_a_knock_out(base):
    relu, leaky = (base.train(experiments.knocked_out(base, k)) for k in (nn.relu, nn.leaky_relu))
    assert stats(relu.net, base.data)[0].dead > 0.95 and relu.val_accuracy < 0.12
    assert 0.2 < leaky.val_accuracy < 0.7


def test_a_high_rate_suits_the_s_shapes_and_wrecks_relu_leak_or_not(race):
    assert min(race(name, 0.15).score[-1] for name in ("sigmoid", "tanh")) > 0.62
    assert race("ReLU", 0.15).dead[-1] > 80 and race("ReLU", 0.15).score[-1] < 0.4
    leaky = race("leaky ReLU", 0.15)
    assert max(leaky.dead) == 0
    assert leaky.run.status == "diverged" or leaky.score[-1] < 0.4


def test_at_a_low_rate_all_but_the_sigmoid_finish_close_together(race):
    lanes = [race(name, 0.01) for name in ("tanh", "ReLU", *labs.CHALLENGERS)]
    assert np.ptp([lane.score[-1] for lane in lanes]) < 0.06
    assert max(lane.dead[-1] for lane in lanes) < 8
    assert race("sigmoid", 0.01).score[-1] < 0.2


def test_a_very_high_rate_saturates_tanh(race):
    assert race("tanh", 0.5).saturated > 0.85 and race("tanh", 0.5).dead[-1] < 8


def test_with_one_hidden_layer_the_sigmoid_learns_but_trails(race):
    sigmoid, relu = (race(name, 0.01, hidden=(48,)).score[-1] for name in ("sigmoid", "ReLU"))
    assert 0.7 < sigmoid < relu - 0.02


def test_dead_units_against_the_rate_make_a_cliff(race_recipe):
    for lr in 0.003, 0.03, 0.1:
        dead, accuracy = experiments.dead_after_training(race_recipe, lr)
        assert dead < 40 and accuracy > 0.68
    dead, accuracy = experiments.dead_after_training(race_recipe, 0.3)
    assert dead > 80 and accuracy < 0.25


def test_relus_lead_vanishes_when_each_is_tuned(base):
    relu, tanh = (
        [experiments.steps_to_fit(base, kernel, lr) for lr in (0.03, 0.1, 0.2, 0.3)]
        for kernel in (nn.relu, nn.tanh)
    )
    assert 1.15 < tanh[0] / relu[0] < 2
    assert min(tanh) < 1.05 * min(relu)


def test_other_bends_do_about_as_well_as_relu(race):
    for name, margin in ("SiLU", 0.05), ("sine", 0.09):
        assert abs(race(name, 0.03).score[-1] - race("ReLU", 0.03).score[-1]) < margin
