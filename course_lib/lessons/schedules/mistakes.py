"""Wrong schedules. An answer that behaves like one of these is told so by name."""

from collections.abc import Callable
from math import ceil, cos, pi, radians, sin

from course_lib.lessons.schedules.experiments import OwnSchedule
from course_lib.ui import Mistake


def slip(name: str, advice: str, *shapes: OwnSchedule) -> Mistake:
    """A wrong formula, in the usual ways that a learner may treat the steps after `total`."""

    def versions(shape: OwnSchedule) -> list[OwnSchedule]:
        return [
            shape,
            lambda t, peak, total: shape(min(t, total), peak, total),
            lambda t, peak, total: shape(t, peak, total) if t < total else 0.0,
            lambda t, peak, total: shape(t, peak, total) if t <= total else 0.0,
        ]

    return Mistake(name, advice, *(version for shape in shapes for version in versions(shape)))


def wave(angle: float) -> float:
    return (1 + cos(angle)) / 2


COSINE = [
    Mistake(
        "the rate climbs again",
        "It is right until `total`, but a cosine is a wave: train longer and your rate rises "
        "back to the peak. Hold it at 0. The wave is never negative, so `max(0, ...)` will not do.",
        lambda t, peak, total: peak * wave(pi * t / total),
    ),
    Mistake(
        "the rate jumps back to the peak",
        "It is right until `total`, but from there on it must stay at 0.",
        lambda t, peak, total: peak * wave(pi * t / total) if t < total else peak,
        lambda t, peak, total: peak * wave(pi * t / total) if t <= total else peak,
    ),
    Mistake(
        "the rate is always 0",
        "That happens when the progress is held at 1 or more, where it should be 1 or less.",
        lambda t, peak, total: 0.0,
    ),
    slip(
        "the half is missing",
        "1 + cos runs from 2 down to 0, so you start at twice the peak. Halve it.",
        lambda t, peak, total: peak * (1 + cos(pi * t / total)),
    ),
    slip(
        "only part of the formula is scaled",
        "The peak and the half both multiply the whole of `(1 + cos(...))`. Check the brackets.",
        lambda t, peak, total: peak / 2 + cos(pi * t / total),
        lambda t, peak, total: peak * (1 + cos(pi * t / total) / 2),
        lambda t, peak, total: peak + cos(pi * t / total) / 2,
    ),
    slip(
        "a bare cosine",
        "A cosine runs from 1 to -1. Add 1 and halve, so that half a wave runs from 1 to 0.",
        lambda t, peak, total: peak * cos(pi * t / total),
        lambda t, peak, total: peak * cos(pi * t / total) / 2,
        lambda t, peak, total: peak * max(cos(pi * t / total), 0),
        lambda t, peak, total: peak * cos(pi * t / total / 2),
    ),
    slip(
        "the angle is wrong",
        "The angle is in radians, and should run smoothly from 0 to π as t runs from 0 to `total`.",
        lambda t, peak, total: peak * wave(t / total),
        lambda t, peak, total: peak * wave(2 * pi * t / total),
        lambda t, peak, total: peak * wave(180 * t / total),
        lambda t, peak, total: peak * wave(radians(pi * t / total)),
        lambda t, peak, total: peak * wave(pi * (t // total)),
        lambda t, peak, total: peak * wave(pi * t // total),
    ),
    slip(
        "the division is outside the cosine",
        "The cosine is divided by `total`, and its angle is not. All of `np.pi * t / total` "
        "belongs inside the cosine's brackets.",
        lambda t, peak, total: peak * (1 + cos(pi * t) / total) / 2,
    ),
    slip(
        "it is one step out",
        "The rate is the peak at t = 0, and reaches 0 at t = `total` exactly.",
        lambda t, peak, total: peak * wave(pi * t / (total - 1)),
        lambda t, peak, total: peak * wave(pi * (t + 1) / total),
    ),
    slip(
        "it rises at first",
        "It should start at the peak and fall, as 1 + cos does.",
        lambda t, peak, total: peak * (1 - cos(pi * t / total)) / 2,
        lambda t, peak, total: peak * (1 + sin(pi * t / total)) / 2,
    ),
    slip(
        "a straight line",
        "It falls at an even pace. The progress `t / total` belongs inside the cosine.",
        lambda t, peak, total: peak * (1 - t / total),
    ),
    slip(
        "the peak is not used",
        "You return the share of the peak. Multiply it by `peak`.",
        lambda t, peak, total: wave(pi * t / total),
    ),
]


def miscount(name: str, advice: str, *counts: Callable[[int, int, int], float]) -> Mistake:
    """Schedules that have halved `count(t, every, steps_per_epoch)` times by step t."""
    versions = (
        lambda t, peak, every, per_epoch, count=count: peak * 0.5 ** count(t, every, per_epoch)
        for count in counts
    )
    return Mistake(name, advice, *versions)


HALVING = [
    miscount(
        "it halves within the first epoch",
        "With `every` at 2, the rate has already halved after 2 steps.",
        lambda t, every, per_epoch: t // every,
        lambda t, every, per_epoch: t / every,
    ),
    miscount(
        "a slope, not stairs",
        "The pace is right, but the rate also falls in between the halvings, as happens with `/`. "
        "Count whole periods with `//`.",
        lambda t, every, per_epoch: t / (every * per_epoch),
        lambda t, every, per_epoch: t // per_epoch / every,
        lambda t, every, per_epoch: t // every / per_epoch,
    ),
    miscount(
        "it halves after each epoch",
        "It counts epochs, but `every` has no effect.",
        lambda t, every, per_epoch: t // per_epoch,
        lambda t, every, per_epoch: t / per_epoch,
    ),
    miscount(
        "longer epochs make it fall faster",
        "A period lasts `(every * steps_per_epoch)` steps, and t is divided by the whole of that. "
        "Note that `a // b * c` is read from left to right.",
        lambda t, every, per_epoch: t // every * per_epoch,
        lambda t, every, per_epoch: t * per_epoch // every,
    ),
    miscount(
        "the period is wrong",
        "A period lasts `every` epochs, each of `steps_per_epoch` steps.",
        lambda t, every, per_epoch: t // per_epoch * every,
        lambda t, every, per_epoch: t * every // per_epoch,
        lambda t, every, per_epoch: t // (every + per_epoch),
    ),
    miscount(
        "it halves too early",
        "It should halve only once a whole period is complete: rounding goes down, and both steps "
        "and epochs count from 0.",
        lambda t, every, per_epoch: (t + 1) // (every * per_epoch),
        lambda t, every, per_epoch: (t // per_epoch + 1) // every,
        lambda t, every, per_epoch: t // (every * per_epoch) + 1,
        lambda t, every, per_epoch: ceil(t / (every * per_epoch)),
        lambda t, every, per_epoch: ceil(t / per_epoch) // every,
        lambda t, every, per_epoch: round(t / (every * per_epoch)),
        lambda t, every, per_epoch: round(t / per_epoch) // every,
    ),
    miscount(
        "the rate comes back up",
        "The count of halvings starts again, as happens with `%`, which gives a remainder. `//` "
        "counts whole periods.",
        lambda t, every, per_epoch: t % per_epoch // every,
        lambda t, every, per_epoch: t // per_epoch % every,
        lambda t, every, per_epoch: t % (every * per_epoch),
    ),
    Mistake(
        "the rate is always 0",
        "That happens when `//` rounds down the rate itself, as in `0.5 ** a // b`. The whole "
        "exponent needs brackets.",
        lambda t, peak, every, per_epoch: 0.0,
    ),
]
