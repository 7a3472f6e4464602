"""The lesson's exercises."""

import math
from functools import partial

import numpy as np

from course_lib import Run, optim, ui
from course_lib.lessons.schedules import experiments, mistakes, recipes, signs
from course_lib.ui import Move
from course_lib.ui.exercises.behaviour import Inputs
from course_lib.ui.exercises.limits import UP_TO_ONE


def cosine(t: int, peak: float, total: int) -> float:
    progress = min(t / total, 1)
    return peak * (1 + np.cos(np.pi * progress)) / 2


def cosine_cases(rng: np.random.Generator) -> list[Inputs]:
    fixed = [(0, 1.0, 100), (50, 1.0, 100), (25, 0.1, 100), (100, 0.1, 100), (150, 0.1, 100)]
    fixed += [(99, 1.0, 100), (101, 1.0, 100), (230, 1.0, 100)]
    drawn = (int(rng.integers(100, 600)), round(rng.uniform(0.01, 0.5), 2), 800)
    return [{"t": t, "peak": peak, "total": total} for t, peak, total in [*fixed, drawn]]


cosine_decay = ui.CodeExercise(
    reference=cosine,
    off_limits=[optim.Cosine],
    observer=ui.returns("rate"),
    cases=cosine_cases,
    mistakes=mistakes.COSINE,
    signs=signs.of_cosine,
    hints=[
        "Work out the progress `t / total` first, and use `np.cos` and `np.pi`.",
        "`min(t / total, 1)` stops the progress at 1.",
    ],
    lesson="A cosine schedule has to know the length of the run, and what to do after it.",
)


def halving(t: int, peak: float, every: int, steps_per_epoch: int) -> float:
    epoch = t // steps_per_epoch
    return peak * 0.5 ** (epoch // every)


def planted_halving(t: int, peak: float, every: int, steps_per_epoch: int) -> float:
    return peak * 0.5 ** (t // every)


def halving_cases(rng: np.random.Generator) -> list[Inputs]:
    fixed = [(t, 0.1, 2, 10) for t in (0, 2, 10, 19, 20, 39, 40, 60)]
    return [
        {"t": t, "peak": peak, "every": every, "steps_per_epoch": per_epoch}
        for t, peak, every, per_epoch in [*fixed, (int(rng.integers(1500, 3000)), 0.3, 3, 157)]
    ]


clock_bug = ui.CodeExercise(
    reference=halving,
    off_limits=[optim.StepDecay],
    planted=planted_halving,
    observer=ui.returns("rate"),
    cases=halving_cases,
    mistakes=mistakes.HALVING,
    signs=signs.of_halving,
    hints=[
        "Print `halving(t, 0.1, 2, 157)` for t = 0, 10 and 100. All three lie in the first epoch.",
        "`t` counts steps and `every` counts epochs. Which argument is never used?",
    ],
    lesson="The bug was a mix of units: it halved every few steps, so the rate was gone within "
    "the first epoch. Plot a schedule before you train with it.",
)

TARGET_LOSS = 0.31
# Measured on this network: a lower mean rate does not travel far enough, and peaks between these
# two can reach the target.
ENOUGH_MEAN_RATE = 0.035
LOW_PEAK, HIGH_PEAK = 0.09, 0.16
LUCKY = "You hardly decay at all, so this rests on a lucky last bounce."


def inverse_trial(lr: float, final: float, seed: int) -> Run:
    schedule = partial(experiments.design, "1/t", final=final)
    return experiments.fit(recipes.base(), lr=lr, schedule=schedule, seed=seed)


def mean_rate(run: Run) -> float:
    assert isinstance(run.optimizer, optim.Scheduled)
    return math.fsum(map(run.optimizer.schedules["lr"], range(run.total_steps))) / run.total_steps


def inverse_advice(attempt: ui.Attempt) -> ui.Advice:
    run, lr, last_rate = attempt.result, attempt["lr"], attempt["lr"] * attempt["final"]
    is_slow = mean_rate(run) < ENOUGH_MEAN_RATE
    if is_slow and last_rate < 0.02:
        why = "That is too low to travel far enough."
        return "too little distance", why, Move("raise", "lr" if lr < LOW_PEAK else "final")
    if lr > HIGH_PEAK or run.train_loss > 1:
        why = "That is distance enough, but steps as long as its first can damage the network."
        return "the peak is too high", why, Move("lower", "lr")
    settled = experiments.loss_after_a_cut(run, last_rate / 10)
    why = f"A hundred more steps at a tenth of its last rate take that to {settled:.3f}."
    if settled > TARGET_LOSS and is_slow:
        return "too little distance", why, Move("raise", "lr")
    if lr < LOW_PEAK:
        return "still bouncing", why, Move("lower", "final"), Move("raise", "lr")
    return "still bouncing", why, Move("lower", "final")


rescue = ui.TuningExercise(
    reference={"lr": 0.1, "final": 0.2},
    trial=inverse_trial,
    target=lambda run: run.train_loss <= TARGET_LOSS,
    reached=lambda run: (
        f"The training loss ends at {run.train_loss:.3f}, "
        f"after a mean rate of {mean_rate(run):.2g}."
    ),
    advice=inverse_advice,
    remark=lambda attempt: LUCKY if attempt["final"] > 0.5 else None,
    limits={"final": UP_TO_ONE},
    hints=[
        "Compare the mean rates of 1/t and cosine in the designer's caption.",
        "Leave the peak at 0.1, and raise the final share until the bouncing returns.",
    ],
    lesson="The shape was not to blame. It needed a rate that stays high for long enough to "
    "travel, and ends low enough to settle.",
)
