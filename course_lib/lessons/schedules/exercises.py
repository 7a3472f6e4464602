"""The lesson's exercises."""

import math

import numpy as np

from course_lib import data, ui
from course_lib.lessons.schedules import experiments
from course_lib.ui import Mistake, Verdict
from course_lib.ui.behaviour import Case
from course_lib.ui.limits import UP_TO_ONE


def cosine(t: int, peak: float, total: int) -> float:
    progress = min(t / total, 1)
    return peak * (1 + math.cos(math.pi * progress)) / 2


def cosine_cases(rng: np.random.Generator) -> list[Case]:
    fixed = [(0, 1.0, 100), (50, 1.0, 100), (25, 0.1, 100), (100, 0.1, 100), (150, 0.1, 100)]
    drawn = (int(rng.integers(100, 600)), round(rng.uniform(0.01, 0.5), 2), 800)
    return [{"t": t, "peak": peak, "total": total} for t, peak, total in [*fixed, drawn]]


def slip(name: str, advice: str, *shapes: experiments.OwnSchedule) -> Mistake:
    """A wrong formula, in the three ways that a learner may treat the steps after `total`."""

    def versions(shape: experiments.OwnSchedule) -> list[experiments.OwnSchedule]:
        return [
            shape,
            lambda t, peak, total: shape(min(t, total), peak, total),
            lambda t, peak, total: shape(t, peak, total) if t < total else 0.0,
        ]

    return Mistake(name, advice, *(version for shape in shapes for version in versions(shape)))


cosine_decay = ui.CodeExercise(
    reference=cosine,
    observer=ui.returns("rate"),
    cases=cosine_cases,
    mistakes=[
        Mistake(
            "the rate climbs again",
            "Right up to `total`, but a cosine is a wave: train a little longer and your rate "
            "rises back to the peak. Hold it at 0.",
            lambda t, peak, total: peak * (1 + math.cos(math.pi * t / total)) / 2,
        ),
        slip(
            "the half is missing",
            "1 + cos runs from 2 down to 0, so you start at twice the peak. Halve it.",
            lambda t, peak, total: peak * (1 + math.cos(math.pi * t / total)),
        ),
        slip(
            "a bare cosine",
            "A cosine runs from 1 to -1. Add 1 and halve, so that half a wave runs from 1 to 0.",
            lambda t, peak, total: peak * math.cos(math.pi * t / total),
            lambda t, peak, total: peak * math.cos(math.pi * t / total / 2),
        ),
        slip(
            "the angle is wrong",
            "The angle is in radians, and should run from 0 to π as t runs from 0 to `total`.",
            lambda t, peak, total: peak * (1 + math.cos(t / total)) / 2,
            lambda t, peak, total: peak * (1 + math.cos(2 * math.pi * t / total)) / 2,
            lambda t, peak, total: peak * (1 + math.cos(180 * t / total)) / 2,
        ),
        slip(
            "the peak is not used",
            "You return the share of the peak. Multiply it by `peak`.",
            lambda t, peak, total: (1 + math.cos(math.pi * t / total)) / 2,
        ),
    ],
    hints=[
        "Work out the progress `t / total` first, and use `np.cos` and `np.pi`.",
        "`min(t / total, 1)` stops the progress at 1.",
    ],
    lesson="A cosine schedule has to know the length of the run, and what to do after it.",
)


def halving(t: int, peak: float, every: int, steps_per_epoch: int) -> float:
    epoch = t // steps_per_epoch
    return peak * 0.5 ** (epoch // every)


def halving_cases(rng: np.random.Generator) -> list[Case]:
    fixed = [(t, 2, 10) for t in (0, 2, 10, 19, 20, 39, 40, 60)]
    return [
        {"t": t, "peak": 0.1, "every": every, "steps_per_epoch": per_epoch}
        for t, every, per_epoch in [*fixed, (int(rng.integers(500, 2000)), 3, 157)]
    ]


clock_bug = ui.CodeExercise(
    reference=halving,
    planted=lambda t, peak, every, per_epoch: peak * 0.5 ** (t // every),
    observer=ui.returns("rate"),
    cases=halving_cases,
    mistakes=[
        Mistake(
            "a slope, not stairs",
            "The pace is right, but `/` lowers the rate a little at a time, which is exponential "
            "decay. Count whole periods with `//`.",
            lambda t, peak, every, per_epoch: peak * 0.5 ** (t / (every * per_epoch)),
            lambda t, peak, every, per_epoch: peak * 0.5 ** (t // per_epoch / every),
            lambda t, peak, every, per_epoch: peak * 0.5 ** (t // every / per_epoch),
        ),
        Mistake(
            "it halves after each epoch",
            "You count epochs now, but `every` has dropped out.",
            lambda t, peak, every, per_epoch: peak * 0.5 ** (t // per_epoch),
        ),
        Mistake(
            "multiplied where it should divide",
            "`t // every * steps_per_epoch` is read from left to right. A period lasts "
            "`(every * steps_per_epoch)` steps, brackets included.",
            lambda t, peak, every, per_epoch: peak * 0.5 ** (t // every * per_epoch),
        ),
    ],
    hints=[
        "Print `halving(t, 0.1, 2, 157)` for t = 0, 10 and 100. All three lie in the first epoch.",
        "`t` counts steps and `every` counts epochs. Which argument is never used?",
    ],
    lesson="The bug was a mix of units: it halved every few steps, so the rate was gone within "
    "the first epoch. Plot a schedule before you train with it.",
)

TARGET_LOSS = 0.31


def judge_inverse(answer: dict[str, float], seed: int) -> Verdict:
    lr, final = answer["lr"], answer["final"]
    schedule = experiments.design("1/t", lr, final)
    optimizer = experiments.with_momentum(schedule)
    run = experiments.fit(data.fashion_mnist(size=14), optimizer, seed)
    if run.status == "diverged":
        return Verdict("wrong", "Lower the peak rate.", mistake="it diverged")
    mean = np.mean([schedule(t) for t in range(experiments.STEPS)])
    reached = f"The training loss ends at {run.train_loss:.3f}, after a mean rate of {mean:.2g}."
    if run.train_loss <= TARGET_LOSS and final > 0.5:
        why = "You hardly decay at all, so this rests on a lucky last bounce. Try a lower share."
        return Verdict("passed", f"{reached} {why}")
    if run.train_loss <= TARGET_LOSS:
        return Verdict("passed", f"{reached} {rescue.lesson}")
    if mean < 0.027:
        advice = "The run does not travel far enough. Keep the rate higher for longer."
        return Verdict("wrong", f"{reached} {advice}", mistake="too little distance")
    if lr > 0.2:
        advice = "The first steps are so long that they damage the network. Lower the peak."
        return Verdict("wrong", f"{reached} {advice}", mistake="the peak is too high")
    cure = "Start higher and end lower." if lr < 0.06 else "Lower the final share."
    advice = f"It ends at a rate of {lr * final:.2g}, still bouncing. {cure}"
    return Verdict("wrong", f"{reached} {advice}", mistake="still bouncing")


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
