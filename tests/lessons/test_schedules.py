"""Answers as learners write them, sharing no code with the references or the known mistakes."""

import numpy as np
import pytest

from course_lib import optim
from course_lib.lessons.schedules import exercises, experiments, labs, recipes


def squared_cosine(t, peak, total):
    return 0 if t >= total else peak * np.cos(np.pi * t / total / 2) ** 2


@pytest.mark.parametrize(
    "exercise, answer, outcome",
    [
        (exercises.cosine_decay, squared_cosine, "passed"),
        (
            exercises.cosine_decay,
            lambda t, p, T: p * np.cos(np.pi * t / T / 2) ** 2,
            "the rate climbs again",
        ),
        (
            exercises.cosine_decay,
            lambda t, p, T: 2 * squared_cosine(t, p, T),
            "the half is missing",
        ),
        (
            exercises.cosine_decay,
            lambda t, p, T: (t < T) * p / 2 * (1 + np.cos(np.pi * t) / T),
            "the division is outside the cosine",
        ),
        (exercises.cosine_decay, lambda t, p, T: optim.Cosine(p, T)(t), "passed"),
        (
            exercises.cosine_decay,
            lambda t, p, T: np.where(t < T, squared_cosine(t, p, T), 0),
            "passed",
        ),
        (exercises.clock_bug, lambda t, p, n, per: optim.StepDecay(p, n * per)(t), "passed"),
        (
            exercises.clock_bug,
            lambda t, p, n, per: p / 2 ** (t // n),
            "it halves within the first epoch",
        ),
        (exercises.clock_bug, lambda t, p, n, per: p * 0.5**t // (n * per), "the rate is always 0"),
        (exercises.clock_bug, lambda t, p, n, per: p / 2 ** int(t / (n * per)), "passed"),
        (exercises.clock_bug, lambda t, p, n, per: p / 2 ** (t / n / per), "a slope, not stairs"),
        (
            exercises.clock_bug,
            lambda t, p, n, per: p * 0.5 ** (t // n * per),
            "longer epochs make it fall faster",
        ),
        (exercises.rescue, {"lr": 0.12, "final": 0.15}, "passed"),
        (exercises.rescue, {"lr": 0.1, "final": 0.01}, "too little distance"),
        (exercises.rescue, {"lr": 0.1, "final": 1}, "still bouncing"),
        (exercises.rescue, {"lr": 0.5, "final": 0.001}, "too little distance"),
        (exercises.rescue, {"lr": 3, "final": 0.1}, "it diverged"),
        (exercises.rescue, {"lr": 0.1, "final": 0}, "wrong"),
    ],
)
def test_answers(exercise, answer, outcome):
    verdict = exercise.check(answer)
    assert (verdict.mistake or verdict.status) == outcome, verdict


@pytest.mark.parametrize("shape", experiments.SHAPES[1:])
@pytest.mark.parametrize("warmup", [0, 200])
def test_every_decay_runs_from_the_peak_to_the_final_share(shape, warmup):
    rates = labs.tabulate(experiments.design(shape, 0.1, 1000, 0.05, warmup), 1000)
    assert rates.max() == rates[warmup] == pytest.approx(0.1)
    assert rates[-1] == pytest.approx(0.005, rel=0.01)


def test_a_learners_schedule_drives_the_network_and_the_ravine(fashion14):
    lab = labs.designer_lab(fashion14, own=lambda t, peak, total: 0)
    lab.advance(steps=50)
    _, path, (run, constant) = lab.result
    assert run.train_loss == run.history.train_loss[0] > 2 * constant.train_loss
    assert np.ptp(path.losses) == 0


def test_a_schedule_written_with_np_where_trains(fashion14):
    lab = labs.designer_lab(fashion14, own=lambda t, peak, total: np.where(t < 500, peak, 0))
    lab.set(warmup=50)
    lab.advance(steps=105)
    assert lab.error is None and lab.result[2][0].val_accuracy > 0.6
    assert lab.caption.startswith("Step 106 of 1000 (last measured at step 100).")


@pytest.mark.parametrize("lr, momentum, words", [(0.003, 0, "too short"), (1, 0.9, "overshoot")])
def test_the_warm_up_lab_tells_slow_failures_from_wild_ones(fashion14, lr, momentum, words):
    lab = labs.warmup_lab(fashion14)
    lab.set(lr=lr, momentum=momentum)
    lab.advance(steps=lab.recipe.steps)
    assert words in lab.caption


@pytest.mark.parametrize("rate", [None, -0.1, np.nan, "0.1", np.ones(2)])
def test_an_unusable_rate_is_reported_with_its_step(fashion14, rate):
    lab = labs.designer_lab(fashion14, own=lambda t, peak, total: peak if t < 7 else rate)
    assert "at step 7" in lab.caption


def test_divergence_is_explained_and_a_lower_rate_recovers(fashion14):
    lab = labs.designer_lab(fashion14)
    lab.set(lr=3)
    lab.advance()
    assert "scheduled diverged" in lab.caption and "lower learning rate" in lab.caption
    lab.set(lr=0.03)
    lab.advance(steps=200)
    assert "diverged" not in lab.caption and lab.result[2][0].val_accuracy > 0.7


def test_the_designer_says_when_the_path_leaves_the_map(fashion14):
    lab = labs.designer_lab(fashion14)
    lab.advance()
    assert "off the map" not in lab.caption
    lab.set(momentum=0.99, lr=0.3)
    lab.advance()
    assert "off the map" in lab.caption


def test_noise_stacks_with_a_schedule_in_either_order():
    def path(optimizer):
        x = np.ones(2, np.float32)
        for _ in range(3):
            optimizer.step(x, x.copy())
        return x

    falling = optim.Cosine(0.1, 3)
    outside = experiments.Noisy(optim.Scheduled(optim.Momentum(), lr=falling), 2.0)
    inside = optim.Scheduled(experiments.Noisy(optim.Momentum(), 2.0), lr=falling)
    assert isinstance(outside, optim.Wrapper)
    assert np.array_equal(path(outside), path(inside))
    assert inside.optimizer.optimizer.lr == falling(2)
    with pytest.raises(TypeError, match="not its class"):
        experiments.Noisy(optim.SGD, 2.0)


@pytest.mark.parametrize("rule, first", [(optim.Momentum, 0.1), (optim.Adam, 0.01)])
def test_only_a_momentum_that_sums_raises_the_effective_rate(fashion14, rule, first):
    lab = labs.momentum_lab(recipes.gentle(fashion14).but(optimizer=rule(lr=0.01)))
    effective, _ = lab.result
    assert effective[1][0] == pytest.approx(first)
