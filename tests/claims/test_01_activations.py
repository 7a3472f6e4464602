"""Each test backs a sentence of lesson 01."""

from collections import deque
from functools import cache

import numpy as np
import pytest

from course_lib import analysis, data, finish, nn, optim, train
from course_lib.lessons.activations import exercises, experiments, labs


@pytest.fixture(scope="module")
def race(fashion14, seed):
    kernels = experiments.CLASSICS | labs.CHALLENGERS
    kernels |= {"SiLU": exercises.silu, "sine": lambda x: (np.sin(x), lambda dy: dy * np.cos(x))}

    @cache
    def lane(name, lr):
        lanes = experiments.race(fashion14, {name: kernels[name]}, lr, seed=seed)
        return deque(lanes, maxlen=1)[0][name]

    return lane


def five_epochs(net, dataset, seed):
    return train(net, dataset, optim.Momentum(0.01), epochs=5, seed=seed)


def stats(net, dataset):
    return analysis.layer_stats(net, dataset.train.X[:500], dataset.train.y[:500])


def test_relu_learns_and_sigmoid_does_not(fashion14, seed):
    relu, sigmoid = (
        five_epochs(experiments.make_net(fashion14, kernel, seed), fashion14, seed)
        for kernel in (nn.relu, nn.sigmoid)
    )
    assert relu.val_accuracy > 0.78
    assert sigmoid.val_accuracy < 0.25 and sigmoid.val_loss == pytest.approx(2.3, abs=0.03)


def test_spirals_need_a_bend_enough_units_and_a_sensible_rate(seed):
    def run(kernel=nn.relu, units=16, lr=0.03):
        return finish(experiments.spiral_run(data.spirals(), kernel, units, lr, 0.9, seed))

    assert run().val_accuracy > 0.94
    assert run(experiments.identity, 64).val_accuracy < 0.42
    assert run(units=2).val_accuracy < 0.7
    assert run(lr=1e-4).val_loss > 1
    assert run(lr=10).val_accuracy < 0.5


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


def test_the_sigmoids_gradient_vanishes_without_saturation(fashion14, seed):
    sigmoid, tanh, relu = (
        stats(experiments.make_net(fashion14, kernel, seed), fashion14)
        for kernel in experiments.CLASSICS.values()
    )
    assert max(layer.saturated for layer in sigmoid) < 0.02
    assert 2.5 < (sigmoid[3].grad_std / sigmoid[0].grad_std) ** (1 / 3) < 4
    assert 50 < relu[0].grad_std / sigmoid[0].grad_std < 200
    for layers in tanh, relu:
        assert 0.6 < layers[0].grad_std / layers[3].grad_std < 1.6


def test_one_example_gives_a_unit_fed_by_sigmoids_gradients_of_one_sign(fashion14, seed):
    def solid_columns(kernel, images):
        signs = np.sign(experiments.weight_gradient(fashion14, kernel, images, seed))
        return np.mean((signs == signs[0]).all(axis=0))

    assert solid_columns(nn.sigmoid, 1) == 1
    assert solid_columns(nn.tanh, 1) == 0
    assert solid_columns(nn.sigmoid, 128) < 0.5


def test_maxout_doubles_the_hidden_parameters(fashion14):
    relu, maxout = (experiments.make_net(fashion14, k).params.size for k in (nn.relu, nn.maxout))
    last_layer = 48 * 10 + 10
    assert maxout - last_layer == 2 * (relu - last_layer)


def test_only_the_leaky_network_recovers_from_a_knock_out(fashion14, seed):
    relu, leaky = (
        five_epochs(experiments.knocked_out(fashion14, kernel, seed), fashion14, seed)
        for kernel in (nn.relu, nn.leaky_relu)
    )
    assert stats(relu.net, fashion14)[0].dead > 0.95 and relu.val_accuracy < 0.12
    assert 0.2 < leaky.val_accuracy < 0.7


def test_a_high_rate_suits_the_s_shapes_and_wrecks_relu_leak_or_not(race):
    assert min(race(name, 0.15).accuracy[-1] for name in ("sigmoid", "tanh")) > 0.62
    assert race("ReLU", 0.15).dead[-1] > 80 and race("ReLU", 0.15).accuracy[-1] < 0.4
    leaky = race("leaky ReLU", 0.15)
    assert max(leaky.dead) == 0
    assert leaky.run.status == "diverged" or leaky.accuracy[-1] < 0.4


def test_at_a_low_rate_all_but_the_sigmoid_finish_close_together(race):
    lanes = [race(name, 0.01) for name in ("tanh", "ReLU", *labs.CHALLENGERS)]
    assert np.ptp([lane.accuracy[-1] for lane in lanes]) < 0.06
    assert max(lane.dead[-1] for lane in lanes) < 8
    assert race("sigmoid", 0.01).accuracy[-1] < 0.2


def test_a_very_high_rate_saturates_tanh(race):
    assert race("tanh", 0.5).saturated > 0.85 and race("tanh", 0.5).dead[-1] < 8


def test_dead_units_against_the_rate_make_a_cliff(fashion14, seed):
    for lr in 0.003, 0.03, 0.1:
        dead, accuracy = experiments.dead_after_training(fashion14, lr, seed)
        assert dead < 40 and accuracy > 0.68
    dead, accuracy = experiments.dead_after_training(fashion14, 0.3, seed)
    assert dead > 80 and accuracy < 0.25


def test_relus_lead_vanishes_when_each_is_tuned(fashion14, seed):
    relu, tanh = (
        [experiments.steps_to_fit(fashion14, kernel, lr, seed) for lr in (0.03, 0.1, 0.2, 0.3)]
        for kernel in (nn.relu, nn.tanh)
    )
    assert 1.15 < tanh[0] / relu[0] < 2
    assert min(tanh) < 1.05 * min(relu)


def test_other_bends_do_about_as_well_as_relu(race):
    for name, margin in ("SiLU", 0.05), ("sine", 0.09):
        assert abs(race(name, 0.03).accuracy[-1] - race("ReLU", 0.03).accuracy[-1]) < margin
