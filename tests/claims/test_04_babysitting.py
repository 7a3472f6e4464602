"""Each test backs a sentence of lesson 04."""

import math
from functools import cache

import numpy as np
import pytest

from course_lib import data, finish, nn, optim, train
from course_lib.lessons.babysitting import exercises, experiments, recipes

LN_10 = math.log(10)


@pytest.fixture(scope="module")
def base(fashion14, seed):
    return recipes.base(fashion14).but(seed=seed)


@pytest.fixture(scope="module")
def dashboard(base):
    @cache
    def run(lr, momentum=0.9, should_stop=None):
        return finish(experiments.watched(base.but(lr=lr, momentum=momentum), should_stop))

    return run


@pytest.fixture(scope="module")
def gap(fashion28, seed):
    recipe = recipes.gap(fashion28).but(seed=seed)
    return cache(lambda n, l2: recipe.but(train_size=n, l2=l2).train())


def hidden_ratios(run):
    return np.array([np.nanmedian(run.history.update_ratio[f"linear{i}.W"]) for i in (1, 2)])


def first_loss(recipe):
    examples = recipe.dataset.train
    return recipe.new_network().loss_and_grad(examples.X[:500], examples.y[:500])[0]


def test_three_runs_finish_at_chance_and_the_checks_tell_them_apart(base, seed):
    runs = {name: train(*experiments.mystery(name, base, seed), seed=seed) for name in "ABC"}
    healthy = train(base.new_network(), base.dataset, optim.Momentum(0.03))
    assert healthy.val_accuracy > 0.8
    assert all(run.status == "finished" and run.val_accuracy < 0.18 for run in runs.values())
    assert [name for name, run in runs.items() if run.losses[0] > 100] == ["C"]
    assert [name for name, run in runs.items() if hidden_ratios(run)[0] < 5e-8] == ["B"]
    for name in "ABC":
        twenty = experiments.overfit_twenty(experiments.mystery(name, base, seed), seed)
        assert (twenty.train_accuracy == 1) == (name != "B")


def test_the_first_loss_and_what_raises_it(base):
    usual = first_loss(base)
    assert usual == pytest.approx(LN_10, abs=0.06)
    assert first_loss(base.but(l2=0.001)) > usual + 0.2
    assert usual + 0.2 < first_loss(base.but(output_scale=1))
    assert first_loss(base.but(output_scale=3)) > 2 * LN_10
    assert first_loss(base.but(dataset=data.fashion_mnist(14, raw=True))) > 10


def test_twenty_examples_are_memorised_whatever_their_labels(base, seed):
    tiny = base.dataset.subset(train=20, seed=seed)
    true, random = (
        base.but(dataset=examples, lr=0.03, steps=60).train()
        for examples in (tiny, experiments.shuffle_labels(tiny, seed))
    )
    assert true.train_accuracy == random.train_accuracy == 1
    assert true.val_accuracy > 0.4 and random.val_accuracy < 0.25


def test_twenty_examples_are_memorised_though_no_gradient_reaches_the_hidden_layers(base, seed):
    def blocked_relu(x):
        return np.maximum(x, 0), np.zeros_like

    net = base.but(activation=blocked_relu).new_network()
    before = net.tensors["linear1.W"].copy()
    setup = experiments.Setup(net, base.dataset, optim.Momentum(0.03))
    run = experiments.overfit_twenty(setup, seed)
    assert run.train_accuracy == 1 and np.array_equal(net.tensors["linear1.W"], before)


def test_the_four_shapes_of_a_loss_curve(dashboard):
    drop = {lr: LN_10 - np.mean(dashboard(lr).losses[380:400]) for lr in (1e-6, 1e-4, 0.01)}
    assert abs(drop[1e-6]) < 0.06 and 0.3 < drop[1e-4] < 1 and drop[0.01] > 1.7
    assert dashboard(3).status == "diverged" and dashboard(3).step < 30


def test_rates_up_to_a_thousandth_are_too_low_here(dashboard):
    assert dashboard(1e-3).train_loss > 1.5 * dashboard(0.01).train_loss


def test_at_a_low_rate_accuracy_climbs_over_a_nearly_flat_loss(dashboard):
    run = dashboard(1e-5)
    assert (hidden_ratios(run) < 1e-3 / 200).all()
    assert run.train_loss > 1.85 and run.val_accuracy > 0.4


def test_the_last_layer_has_the_largest_ratio(dashboard):
    for run in dashboard(1e-5), dashboard(0.01):
        assert np.nanmedian(run.history.update_ratio["linear3.W"]) > 2 * hidden_ratios(run).max()


def test_a_high_rate_kills_the_units_without_diverging(dashboard):
    run = dashboard(0.3)
    assert run.status == "finished" and run.val_loss > 2
    x = run.dataset.val.X
    for layer in "linear1", "linear2":
        x = np.maximum(x @ run.net.tensors[f"{layer}.W"] + run.net.tensors[f"{layer}.b"], 0)
    assert np.mean(x > 0) < 0.01


def test_no_momentum_needs_ten_times_the_rate(dashboard):
    usual, same_rate, tenfold = dashboard(0.01), dashboard(0.01, 0), dashboard(0.1, 0)
    assert abs(tenfold.train_loss - usual.train_loss) < 0.07
    assert same_rate.train_loss > usual.train_loss + 0.15
    for run in usual, tenfold:
        assert (np.abs(np.log10(hidden_ratios(run) / 1e-3)) < 1).all()


def test_the_threefold_rule_catches_disasters_but_not_every_bad_rate(dashboard):
    runs = {lr: dashboard(lr, 0.9, exercises.should_stop) for lr in (0.03, 0.15, 0.2, 0.25, 0.5)}
    assert runs[0.5].status == "stopped" and runs[0.5].step < 50
    assert runs[0.03].status == "finished"
    survivors = [run for run in runs.values() if run.status == "finished"]
    assert max(run.train_loss for run in survivors) > 1.5 * runs[0.03].train_loss


def test_validation_loss_rises_while_its_accuracy_holds(gap):
    history = gap(500, 0).history
    memorised = history.train_accuracy.index(1)
    assert history.val_loss[-1] > history.val_loss[memorised] + 0.1
    assert abs(history.val_accuracy[-1] - history.val_accuracy[memorised]) < 0.015


def test_l2_cures_overconfidence_and_data_raises_accuracy(gap):
    plain, penalised, crushed, more = gap(500, 0), gap(500, 0.03), gap(500, 0.5), gap(10_000, 0)
    assert penalised.val_loss < min(plain.val_loss - 0.2, min(penalised.history.val_loss) + 0.03)
    assert abs(penalised.val_accuracy - plain.val_accuracy) < 0.025
    assert more.val_accuracy > max(plain.val_accuracy, penalised.val_accuracy) + 0.035
    assert crushed.train_accuracy < 0.8 and crushed.val_loss - crushed.train_loss < 0.15


def test_a_wider_network_memorises_too_and_overfits_a_little_less(gap, fashion28, seed):
    usual = gap(500, 0)
    wide = recipes.gap(fashion28).but(hidden=[256], eval_every=1500, seed=seed).train()
    assert usual.train_accuracy == wide.train_accuracy == 1
    assert 0.8 * usual.val_loss < wide.val_loss < usual.val_loss


def test_l2_wipes_out_the_initial_noise(gap):
    start = gap(500, 0).first_net.tensors["linear1.W"].ravel()
    plain, penalised = (gap(500, l2).net.tensors["linear1.W"].ravel() for l2 in (0, 0.03))
    assert np.corrcoef(start, plain)[0, 1] > 0.9 and np.corrcoef(start, penalised)[0, 1] < 0.3


def test_softmax_applied_twice_puts_a_floor_under_the_loss():
    assert nn.softmax_cross_entropy(np.eye(10), np.arange(10))[0] == pytest.approx(1.46, abs=0.005)
