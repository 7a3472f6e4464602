"""Each test backs a sentence of lesson 10, by running the cell that the sentence is about."""

from functools import cache, partial

import numpy as np
import pytest

from course_lib import optim
from course_lib.lessons.schedules import experiments
from course_lib.lessons.schedules.experiments import design, fit
from tests.claims.notebook import Notebook, ending, results


@pytest.fixture(scope="module")
def lesson(seed):
    lesson = Notebook(10, seed)
    lesson.run("base = Recipe(")
    lesson.run("deep = Recipe(")
    lesson.measure_less("base")
    return lesson


@pytest.fixture(scope="module")
def designer(lesson):
    return lesson.run("designer_lab(base)")


@pytest.fixture(scope="module")
def designed(designer):
    """The designer's scheduled run, without its grey rival."""

    @cache
    def run(shape, lr=designer.values["lr"]):
        schedule = partial(design, shape, final=designer.values["final"])
        return designer.recipe.but(lr=lr, schedule=schedule).train()

    return run


@pytest.fixture(scope="module")
def sweep(lesson):
    """The constant runs and the decayed ones of the figure, each by its rate."""
    lesson.run("decayed = ")
    return [
        dict(zip(lesson["rates"], lesson[name], strict=True)) for name in ("constant", "decayed")
    ]


@pytest.fixture(scope="module")
def warmup(lesson):
    return lesson.run("warmup_lab(")


def deep_runs(lab, count, warmup=None, **changes):
    """High-rate runs are chaotic, so each seed stands for a group of them."""
    steps = lab.values["warmup"] if warmup is None else warmup
    recipe = experiments.warmed_up(lab.recipe.but(**changes), steps)
    return (recipe.reseeded(100 * recipe.seed + trial).train() for trial in range(count))


def failures(runs):
    return sum(map(experiments.failed, runs))


def test_a_flat_loss_has_a_large_gradient_and_a_cut_lowers_both(lesson):
    lesson.run("def show_records")
    lesson.run("late = ")
    (steps, losses, lengths), (_, cut_losses, cut_lengths) = lesson["records"].values()
    before, after = (steps > 1000) & (steps <= 1500), steps > 1500
    assert losses[before].mean() - losses[after].mean() < 0.07
    assert 0.22 < lengths[after].mean() / lengths[0] < 0.5
    assert cut_losses[steps == 1650][0] < losses[after].min()
    assert cut_losses[after].mean() < 0.75 * losses[after].mean()
    assert cut_lengths[after].mean() < 0.4 * lengths[after].mean()


def test_the_noise_floor(lesson, seed, monkeypatch):
    lab, noisy = lesson.run('"One cut"'), experiments.Noisy

    def losses(seed=seed, **moves):
        monkeypatch.setattr(experiments, "Noisy", partial(noisy, seed=seed))
        return results(lab, **moves).losses

    lr, noise = lab.values["lr"], lab.values["noise"]
    floor = sum(lr * noise**2 / (2 * (2 - lr * c)) for c in (1, 10))
    assert round(floor, 2) == 0.31
    many = [losses(10 * seed + trial, cut=1)[100:] for trial in range(10)]
    assert np.mean(many) == pytest.approx(floor, rel=0.08)
    uncut = losses(cut=1)[-200:].mean()
    assert uncut == pytest.approx(floor, rel=0.35)
    assert losses()[-200:].mean() < uncut / 4
    assert losses(cut=1, momentum=0.7)[-200:].mean() > 1.8 * uncut
    assert losses(noise=0)[lab.values["when"] - 100] < 1e-6
    assert losses(cut=100, when=0)[-200:].mean() > 3 * floor


def test_the_shapes_at_a_high_peak(designer, designed):
    cosine, constant = ending(designer)[2]
    loss = {shape: designed(shape).train_loss for shape in ("step", "exponential", "1/t")}
    loss |= {"cosine": cosine.train_loss, "constant": constant.train_loss}
    assert loss["cosine"] == pytest.approx(0.26, abs=0.03) and loss["constant"] > 0.35
    for shape in "step", "exponential":
        assert loss["cosine"] + 0.02 < loss[shape] < min(loss["constant"], loss["1/t"] - 0.05)


def test_mean_rates(designer):
    for shape, share in ("cosine", 1 / 2), ("1/t", 1 / 20):
        shares, _, _ = next(results(designer, shape=shape))
        assert shares.mean() == pytest.approx(share, rel=0.1)


def test_the_ravine_prefers_step_decay_and_is_not_crossed_at_a_low_peak(designer):
    step, cos, slow = (
        next(results(designer, **moves))[1] for moves in [{"shape": "step"}, {}, {"lr": 0.003}]
    )
    assert step.losses[-100:].mean() < cos.losses[-100:].mean() / 2
    assert slow.points[-1, 0] < -1.5


def test_decay_gains_nothing_at_low_rates_and_cannot_save_a_huge_one(designed, sweep):
    def gain(lr):
        return sweep[0][lr].train_loss - designed("cosine", lr).train_loss

    assert abs(gain(0.03)) < 0.04 and gain(0.01) < -0.03 and gain(0.003) < -0.03
    assert designed("cosine", 1).status == "diverged" and designed("cosine", 1).step < 150


def test_the_best_decayed_run_beats_the_best_constant_one_at_a_higher_rate(sweep):
    constant, decayed = (runs.values() for runs in sweep)
    flat, falling = ([run.train_loss for run in runs] for runs in (constant, decayed))
    assert min(falling) < min(flat) - 0.04 and np.argmin(falling) > np.argmin(flat)
    assert np.argmin(flat) > 0 and min(flat[-1], falling[-1]) > 1
    gain = max(run.val_accuracy for run in decayed) - max(run.val_accuracy for run in constant)
    assert 0.005 < gain < 0.035


def test_straight_lines_match_cosine_unless_they_rise(lesson, designed):
    held = lesson.run("def my_schedule").values["shape"]
    usual = designed("cosine").train_loss
    for line in held, lambda t, peak, total: peak * (1 - t / total):
        assert designed(line).train_loss == pytest.approx(usual, abs=0.03)
    assert designed(lambda t, peak, total: peak * t / total).train_loss > usual + 0.1


def test_warm_up_saves_runs_at_a_high_rate_unless_it_is_short(warmup):
    cold, warm = failures(deep_runs(warmup, 14, 0)), failures(deep_runs(warmup, 8))
    assert 3 <= cold <= 12 and warm <= 2 and warm / 8 < cold / 14
    assert any(experiments.failed(run) for run in deep_runs(warmup, 10, 5))


def test_warm_up_gains_nothing_at_a_low_rate_or_a_huge_one(warmup):
    cold, warm = ([run.val_score for run in deep_runs(warmup, 4, n, lr=0.03)] for n in (0, None))
    assert min(cold + warm) > 0.75 and abs(np.mean(warm) - np.mean(cold)) < 0.015
    assert [failures(deep_runs(warmup, 3, steps, lr=0.4)) for steps in (0, None)] == [3, 3]


def test_with_batch_norm_a_huge_rate_needs_no_warm_up(warmup):
    assert all(run.val_score > 0.75 for run in deep_runs(warmup, 2, 0, lr=0.4, batchnorm=True))


def test_a_raised_momentum_is_safer_than_a_high_one_but_no_better_than_a_good_one(lesson):
    trick = lesson.run("gentle = ")
    lesson.measure_less("gentle")
    lab = lesson.run("momentum_lab(")

    def losses(**moves):
        return [run.train_loss for run in ending(lab, **moves)[1].values()]

    _, usual, top, raised = losses()
    assert usual - 0.02 < raised < top - 0.1 and raised == trick.train_loss
    low, usual, top, raised = losses(lr=0.003)
    assert top < min(low, usual, raised) - 0.1


def test_what_decay_gains_on_adaptive_rules(lesson):
    lesson.run("trials = ")
    gain = {
        ax.get_title(): ax.lines[0].get_ydata()[-1] - ax.lines[1].get_ydata()[-1]
        for ax in lesson["axes"]
    }
    assert gain["Adam, peak 0.001"] < -0.04 and gain["Adam, peak 0.02"] > 0.1
    assert -0.07 < gain["AdaGrad, peak 0.1"] < 0.015
    flat, falling = (
        fit(lesson["base"], optim.RMSProp(0.01), schedule=each) for each in (None, optim.Cosine)
    )
    assert flat.train_loss - falling.train_loss > 0.04


def test_only_decoupled_decay_treats_all_weights_alike(seed):
    noise = np.array([0.01, 1, 10])
    assert experiments.left_after_decay(True, noise, seed) == pytest.approx(0.67, abs=0.03)
    quiet, _, loud = experiments.left_after_decay(False, noise, seed)
    assert quiet < 0.02 and loud > 0.9


def test_a_strength_does_not_carry_over_from_adamw_to_l2(lesson):
    decoupled, same, weaker = lesson.figures("Adam, L2 0.001")
    assert same < decoupled - 6 and abs(weaker - decoupled) < 1.5
