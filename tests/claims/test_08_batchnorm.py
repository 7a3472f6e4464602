"""Each test backs a sentence of lesson 08."""

from functools import cache

import numpy as np
import pytest

from course_lib import finish, nn
from course_lib.lessons.batchnorm import experiments, recipes


@pytest.fixture(scope="module")
def recipe(fashion14, seed):
    return recipes.race(fashion14).but(seed=seed)


@pytest.fixture(scope="module")
def race(recipe):
    @cache
    def run(batchnorm, lr, gain=1):
        return finish(experiments.race_run(recipe.but(batchnorm=batchnorm, lr=lr), gain))

    return run


@pytest.fixture(scope="module")
def modes(fashion14, seed):
    recipe = recipes.modes(fashion14).but(seed=seed)
    return cache(lambda decay: list(experiments.modes_run(recipe, decay))[-1])


@pytest.fixture(scope="module")
def noise(fashion14, seed):
    recipe = recipes.noise(fashion14).but(seed=seed)
    return cache(lambda group: finish(experiments.noise_run(recipe, group)))


def update_ratio(run):
    return np.nanmedian(run.history.update_ratio["linear1.W"])


def test_batch_norm_rescues_weights_of_spread_a_hundredth(recipe):
    tiny = recipe.but(init=nn.normal(0.01), lr=0.1, eval_every=recipe.steps)
    plain, normalised = tiny.but(batchnorm=False).train(), tiny.train()
    assert plain.val_accuracy < 0.12 and normalised.val_accuracy > 0.73


def test_the_range_of_rates_widens_but_has_an_end(race):
    assert race(False, 1).status == "diverged"
    assert race(True, 1).val_accuracy > 0.74 and race(True, 3).val_accuracy > 0.6
    assert race(True, 10).status == "diverged" or race(True, 10).val_accuracy < 0.4


def test_at_rates_that_suit_the_plain_network_there_is_little_to_gain(race):
    assert abs(race(True, 0.1).val_accuracy - race(False, 0.1).val_accuracy) < 0.03
    assert race(False, 0.01).val_accuracy > race(True, 0.01).val_accuracy - 0.005


def test_only_batch_norm_trains_at_every_gain(race):
    for gain in 0.01, 0.1, 10:
        plain = race(False, 0.1, gain)
        assert plain.status == "diverged" or plain.val_accuracy < 0.12
        assert race(True, 0.1, gain).val_accuracy > 0.66


def test_large_weights_act_as_a_low_rate_and_small_ones_brake_themselves(race):
    usual, large = race(True, 0.1), race(True, 0.1, 10)
    assert 35 < update_ratio(usual) / update_ratio(large) < 70
    assert large.val_accuracy < min(usual.val_accuracy - 0.07, 0.75)
    assert 1 / 3 < update_ratio(race(True, 0.1, 0.01)) / update_ratio(race(True, 0.1, 0.1)) < 3


def test_twenty_layers_train_but_less_well_than_six(recipe, race):
    deep = recipe.but(depth=20, lr=0.1, eval_every=recipe.steps).train()
    assert 0.65 < deep.val_accuracy < race(True, 0.1).val_accuracy - 0.05


def test_bias_and_scale_do_not_matter_and_the_gradient_is_at_right_angles(recipe):
    net = recipe.but(depth=1, dtype=np.float64).new_network()
    batch = recipe.data.train.X[:128], recipe.data.train.y[:128]
    loss, grad = net.loss_and_grad(*batch)
    W, dW = net.tensors["linear1.W"], net.unflatten(grad)["linear1.W"]
    assert np.abs(net.unflatten(grad)["linear1.b"]).max() < 1e-12
    cosines = (W * dW).sum(axis=0) / np.linalg.norm(W, axis=0) / np.linalg.norm(dW, axis=0)
    assert np.abs(cosines).max() < 1e-4
    net.tensors["linear1.b"] += 5
    W *= 10
    new_loss, new_grad = net.loss_and_grad(*batch)
    assert new_loss == pytest.approx(loss, abs=1e-5)
    np.testing.assert_allclose(10 * net.unflatten(new_grad)["linear1.W"], dW, atol=1e-6)


def test_batch_norm_after_the_activation_trains_too(recipe):
    layers = recipe.new_network().layers
    layers[1:-1:3], layers[2::3] = layers[2::3], layers[1:-1:3]
    assert recipe.but(lr=0.1, eval_every=recipe.steps).train(nn.Network(layers)).val_accuracy > 0.77


def test_the_gradient_ignores_the_gain_but_grows_with_depth(recipe):
    plain, normalised = (
        [experiments.gradient_flow(recipe, on, gain, 30)[0] for gain in (0.5, 1, 2)]
        for on in (False, True)
    )
    assert plain[0] < 1e-8 and 0.2 < plain[1] < 5 and plain[2] > 1e8
    assert max(normalised) < 1.2 * min(normalised) and 200 < normalised[1] < 450


def test_a_batch_of_one_class_fails_in_training_mode_only(modes, fashion14):
    net, trousers = modes(0.9).run.net, fashion14.val.X[fashion14.val.y == 1]
    assert np.mean(net.copy().forward(trousers, training=True)[0].argmax(axis=1) == 1) < 0.3
    assert np.mean(net.predict(trousers) == 1) > 0.85
    np.testing.assert_allclose(net.logits(trousers[:1])[0], net.logits(trousers)[0], atol=1e-4)


def test_a_long_memory_spoils_evaluation_and_leaves_training_alone(modes):
    slow = modes(0.999)
    assert slow.run.losses == modes(0.9).run.losses
    assert max(slow.run.val_accuracy, slow.run.train_accuracy) < slow.fresh_scores[-1] - 0.1
    for decay in 0, 0.9, 0.99:
        assert modes(decay).run.val_accuracy > slow.fresh_scores[-1] - 0.03


def test_how_soon_the_running_mean_catches_up(modes):
    means = modes(0).batch_means
    np.testing.assert_allclose(modes(0).running_means, means, atol=1e-4)
    assert modes(0.9).running_means[30] == pytest.approx(np.mean(means[20:30]), rel=0.1)
    assert modes(0.99).running_means[-1] == pytest.approx(np.mean(means[-20:]), rel=0.15)
    assert modes(0.999).running_means[-1] < 0.35 * np.mean(means[-20:])


def test_noise_holds_the_loss_down_but_does_little_better_than_stopping_early(noise):
    quiet, noisy = noise(64), noise(4)
    assert quiet.train_accuracy > 0.99 and quiet.val_loss > 0.85 and noisy.val_loss < 0.76
    assert -0.01 < noisy.val_accuracy - quiet.val_accuracy < 0.045
    assert abs(min(noisy.history.val_loss) - min(quiet.history.val_loss)) < 0.06


def test_groups_of_two_drown_the_signal(noise, seed):
    pairs = noise(2)
    assert pairs.val_accuracy < noise(64).val_accuracy - 0.12
    assert pairs.val_loss - pairs.train_loss < 0.1
    assert np.mean(np.abs(experiments.in_random_company(1, 2, seed)) > 0.99) > 0.95
