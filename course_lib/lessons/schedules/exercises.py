"""The lesson's exercises."""

import math

import numpy as np

from course_lib import data, optim, ui
from course_lib.lessons.schedules import experiments, mistakes, signs
from course_lib.ui import Move, Verdict
from course_lib.ui.exercises.behaviour import Case
from course_lib.ui.exercises.limits import UP_TO_ONE


def cosine(t: int, peak: float, total: int) -> float:
    progress = min(t / total, 1)
    return peak * (1 + np.cos(np.pi * progress)) / 2


def cosine_cases(rng: np.random.Generator) -> list[Case]:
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


def halving_cases(rng: np.random.Generator) -> list[Case]:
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


def judge_inverse(answer: dict[str, float], seed: int) -> Verdict:
    lr, final = answer["lr"], answer["final"]
    schedule = experiments.design("1/t", lr, final)
    run = experiments.fit(data.fashion_mnist(size=14), experiments.with_momentum(schedule), seed)
    if run.status == "diverged":
        moves = [Move("lower", "lr")]
        return Verdict("wrong", "The loss blew up.", mistake="it diverged", moves=moves)
    mean = math.fsum(map(schedule, range(experiments.STEPS))) / experiments.STEPS
    reached = f"The training loss ends at {run.train_loss:.3f}, after a mean rate of {mean:.2g}."
    if run.train_loss <= TARGET_LOSS and final > 0.5:
        why = "You hardly decay at all, so this rests on a lucky last bounce."
        return Verdict("passed", f"{reached} {why}")
    if run.train_loss <= TARGET_LOSS:
        return Verdict("passed", f"{reached} {rescue.lesson}")

    def wrong(mistake: str, why: str, *moves: Move) -> Verdict:
        return Verdict("wrong", f"{reached} {why}", mistake=mistake, moves=moves)

    higher_peak = [Move("raise", "lr")] if lr < LOW_PEAK else []
    if mean < ENOUGH_MEAN_RATE and lr * final < 0.02:
        why = "That is too low to travel far enough."
        return wrong("too little distance", why, *(higher_peak or [Move("raise", "final")]))
    if lr > HIGH_PEAK or run.train_loss > 1:
        why = "That is distance enough, but steps as long as its first can damage the network."
        return wrong("the peak is too high", why, Move("lower", "lr"))
    settled = experiments.loss_after_a_cut(run, lr * final / 10)
    why = f"A hundred more steps at a tenth of its last rate take that to {settled:.3f}."
    if settled > TARGET_LOSS and mean < ENOUGH_MEAN_RATE:
        return wrong("too little distance", why, Move("raise", "lr"))
    return wrong("still bouncing", why, Move("lower", "final"), *higher_peak)


rescue = ui.TargetExercise(
    reference={"lr": 0.1, "final": 0.2},
    judge=judge_inverse,
    limits={"final": UP_TO_ONE},
    hints=[
        "Compare the mean rates of 1/t and cosine in the designer's caption.",
        "Leave the peak at 0.1, and raise the final share until the bouncing returns.",
    ],
    lesson="The shape was not to blame. It needed a rate that stays high for long enough to "
    "travel, and ends low enough to settle.",
)
