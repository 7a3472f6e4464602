"""Each test backs a sentence of lesson 10."""

from functools import cache

import numpy as np
import pytest

from course_lib import finish, optim
from course_lib.analysis import landscapes
from course_lib.lessons.schedules import experiments
from course_lib.lessons.schedules.experiments import design, with_momentum


@pytest.fixture(scope="module")
def fit(fashion14, seed):
    return lambda optimizer, l2=0.0: experiments.fit(fashion14, optimizer, seed, l2)


@pytest.fixture(scope="module")
def designed(fit):
    return cache(lambda shape, lr, final=0.01: fit(with_momentum(design(shape, lr, final))))


@pytest.fixture(scope="module")
def deep(fashion14, seed):
    """High-rate runs are chaotic, so each seed stands for a group of them."""

    def runs(lr, warmup, count):
        seeds = range(100 * seed, 100 * seed + count)
        return (finish(experiments.deep_run(fashion14, lr, warmup, seed=s)) for s in seeds)

    return runs


def failures(runs):
    return sum(map(experiments.failed, runs))


def cosine(rule, lr):
    return optim.Scheduled(rule, lr=optim.Cosine(lr, experiments.STEPS))


def one_cut(seed, momentum=0.0, noise=2, cut=10, when=500, steps=1000):
    optimizer = with_momentum(lambda t: 0.1 if t < when else 0.1 / cut, momentum)
    noisy = experiments.Noisy(optimizer, noise, seed)
    return landscapes.descend(experiments.RAVINE, noisy, steps).losses


def test_a_flat_loss_has_a_large_gradient_and_a_cut_lowers_both(fashion14, seed):
    steps, losses, lengths = experiments.watch_gradient(fashion14, lambda t: 0.1, seed)
    _, cut_losses, cut_lengths = experiments.watch_gradient(
        fashion14, optim.StepDecay(0.1, 1500, 0.1), seed
    )
    before, after = (steps > 1000) & (steps <= 1500), steps > 1500
    assert losses[before].mean() - losses[after].mean() < 0.07
    assert 0.22 < lengths[after].mean() / lengths[0] < 0.5
    assert cut_losses[steps == 1650][0] < losses[after].min()
    assert cut_losses[after].mean() < 0.75 * losses[after].mean()
    assert cut_lengths[after].mean() < 0.4 * lengths[after].mean()


def test_the_noise_floor(seed):
    floor = sum(0.1 * 2**2 / (2 * (2 - 0.1 * c)) for c in (1, 10))
    assert round(floor, 2) == 0.31
    assert one_cut(seed, cut=1, steps=10_000)[100:].mean() == pytest.approx(floor, rel=0.08)
    uncut = one_cut(seed, cut=1)[-200:].mean()
    assert uncut == pytest.approx(floor, rel=0.35)
    assert one_cut(seed)[-200:].mean() < uncut / 4
    assert one_cut(seed, cut=1, momentum=0.7)[-200:].mean() > 1.8 * uncut
    assert one_cut(seed, noise=0)[400] < 1e-6
    assert one_cut(seed, cut=100, when=0)[-200:].mean() > 3 * floor


def test_the_shapes_at_a_high_peak(designed):
    loss = {shape: designed(shape, 0.1).train_loss for shape in experiments.SHAPES}
    assert loss["cosine"] == pytest.approx(0.26, abs=0.03) and loss["constant"] > 0.35
    for shape in "step", "exponential":
        assert loss["cosine"] + 0.02 < loss[shape] < min(loss["constant"], loss["1/t"] - 0.05)


def test_mean_rates():
    for shape, share in ("cosine", 1 / 2), ("1/t", 1 / 20):
        assert np.mean(list(map(design(shape, 1), range(1000)))) == pytest.approx(share, rel=0.1)


def test_the_ravine_prefers_step_decay_and_is_not_crossed_at_a_low_peak(seed):
    step, cos, slow = (
        experiments.ravine_path(design(*plan), seed=seed)
        for plan in [("step", 0.1), ("cosine", 0.1), ("cosine", 0.003)]
    )
    assert step.losses[-100:].mean() < cos.losses[-100:].mean() / 2
    assert slow.points[-1, 0] < -1.5


def test_decay_gains_nothing_at_low_rates_and_cannot_save_a_huge_one(designed):
    def gain(lr):
        return designed("constant", lr).train_loss - designed("cosine", lr).train_loss

    assert abs(gain(0.03)) < 0.04 and gain(0.01) < -0.03 and gain(0.003) < -0.03
    assert designed("cosine", 1).status == "diverged" and designed("cosine", 1).step < 150


def test_the_best_decayed_run_beats_the_best_constant_one_at_a_higher_rate(designed, fit):
    rates = experiments.SWEEP_RATES
    constant = [designed("constant", lr) for lr in rates]
    decayed = [fit(cosine(optim.Momentum(), lr)) for lr in rates]
    flat, falling = ([run.train_loss for run in runs] for runs in (constant, decayed))
    assert min(falling) < min(flat) - 0.04 and np.argmin(falling) > np.argmin(flat)
    assert np.argmin(flat) > 0 and min(flat[-1], falling[-1]) > 1
    gain = max(run.val_accuracy for run in decayed) - max(run.val_accuracy for run in constant)
    assert 0.005 < gain < 0.035


def test_straight_lines_match_cosine_unless_they_rise(designed):
    def line(hold):
        return lambda t, peak, total: peak * min(1, (1 - t / total) / (1 - hold))

    usual = designed("cosine", 0.1).train_loss
    for hold in 0, 0.5:
        assert designed(line(hold), 0.1).train_loss == pytest.approx(usual, abs=0.03)
    assert designed(lambda t, peak, total: peak * t / total, 0.1).train_loss > usual + 0.1


def test_warm_up_saves_runs_at_a_high_rate_unless_it_is_short(deep):
    cold, warm = failures(deep(0.15, 0, 14)), failures(deep(0.15, 100, 8))
    assert 3 <= cold <= 12 and warm <= 2 and warm / 8 < cold / 14
    assert any(experiments.failed(run) for run in deep(0.15, 5, 10))


def test_warm_up_gains_nothing_at_a_low_rate_or_a_huge_one(deep):
    cold, warm = ([run.val_accuracy for run in deep(0.03, steps, 4)] for steps in (0, 100))
    assert min(cold + warm) > 0.75 and abs(np.mean(warm) - np.mean(cold)) < 0.015
    assert failures(deep(0.4, 0, 3)) == failures(deep(0.4, 100, 3)) == 3


def test_a_raised_momentum_is_safer_than_a_high_one_but_no_better_than_a_good_one(fit):
    def losses(lr):
        plans = experiments.momentum_plans().values()
        return [fit(experiments.momentum_optimizer(lr, plan)).train_loss for plan in plans]

    _, usual, top, raised = losses(0.015)
    assert usual - 0.02 < raised < top - 0.1
    low, usual, top, raised = losses(0.003)
    assert top < min(low, usual, raised) - 0.1


@pytest.mark.parametrize(
    "rule, lr, least, most",
    [
        (optim.Adam, 0.001, -1, -0.04),
        (optim.Adam, 0.02, 0.1, 1),
        (optim.RMSProp, 0.01, 0.04, 1),
        (optim.AdaGrad, 0.1, -0.07, 0.015),
    ],
)
def test_what_decay_gains_on_adaptive_rules(fit, rule, lr, least, most):
    assert least < fit(rule(lr)).train_loss - fit(cosine(rule(), lr)).train_loss < most


def test_only_decoupled_decay_treats_all_weights_alike(seed):
    noise = np.array([0.01, 1, 10])
    assert experiments.left_after_decay(True, noise, seed) == pytest.approx(0.67, abs=0.03)
    quiet, _, loud = experiments.left_after_decay(False, noise, seed)
    assert quiet < 0.02 and loud > 0.9


def test_a_strength_does_not_carry_over_from_adamw_to_l2(fit):
    decoupled = fit(cosine(optim.AdamW(weight_decay=0.1), 0.01)).val_accuracy
    same, weaker = (fit(cosine(optim.Adam(), 0.01), l2).val_accuracy for l2 in (0.1, 0.001))
    assert same < decoupled - 0.06 and abs(weaker - decoupled) < 0.015
