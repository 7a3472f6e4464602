"""What the shape of a schedule shows about the slip in it."""

from collections.abc import Callable
from typing import Any

import numpy as np

from course_lib.checks import Array
from course_lib.ui.exercises.probing import Signs, is_constant, same

Schedule = Callable[..., Any]


def curve(schedule: Schedule, steps: int, *settings: float) -> Array:
    return np.array([schedule(t, *settings) for t in range(steps)], float)


def of_any(rates: Array, at_twice_the_peak: Array) -> Signs:
    if same(rates, at_twice_the_peak) and rates.any():
        yield "the peak is not used", "The rate is `peak` times a share that starts at 1."
    if not same(2 * rates, at_twice_the_peak):
        yield (
            "the peak does not multiply the whole",
            "Twice the peak should give twice the rate at every step. Work out the share that is "
            "left, in brackets, and multiply it by `peak` once.",
        )
    if is_constant(rates):
        yield (
            "the rate never changes",
            "`t` has no effect, as happens when a test, `min`, `max` or `//` hides it, or when "
            "the lowered rate is not the one that is returned.",
        )


def of_cosine(cosine: Schedule) -> Signs:
    rates = curve(cosine, 100, 1.0, 40)
    during, after = rates[:40], rates[40:]
    yield from of_any(during, curve(cosine, 40, 2.0, 40))
    if not same(during, curve(cosine, 80, 1.0, 80)[::2]):
        yield (
            "the angle is wrong",
            "Halfway through a run the rate should be the same, however long the run is. The "
            "angle is `np.pi * t / total`, all of it inside the cosine.",
        )
    wave = np.cos(np.pi * np.arange(40) / 40)
    height, level = np.polyfit(wave, during, 1)
    if not same(level + height * wave, during):
        yield (
            "not half a wave of a cosine",
            "As t runs from 0 to `total`, the angle in `1 + np.cos(angle)` should run from 0 to π.",
        )
    if not same([height, level], 0.5):
        yield (
            "the wave is scaled or shifted wrongly",
            f"It runs from {level + height:.3g} to {round(level - height, 6) + 0:.3g} times the "
            "peak, and should run from 1 to 0. Add 1 to the cosine, and halve the sum.",
        )
    if np.abs(after).max() > 1e-9:
        yield (
            "the rate does not stay at 0",
            "It is right before step `total`. At that step and at every later one, it must be "
            "exactly 0.",
        )


def of_halving(halving: Schedule) -> Signs:
    every, per_epoch = 3, 7
    period = every * per_epoch
    rates = curve(halving, 6 * period, 1.0, every, per_epoch)
    yield from of_any(rates, curve(halving, len(rates), 2.0, every, per_epoch))
    if not same(rates[0], 1):
        yield (
            "it does not start at the peak",
            "At first there have been no halvings. Their count is the exponent of 0.5, with `**`.",
        )
    if (np.diff(rates) > 0).any():
        yield (
            "the rate goes up",
            "Each call starts afresh from `peak`, so it must apply every halving so far, and not "
            "only one that is due now. Their count is the exponent of 0.5, and comes from `//`.",
        )
    cuts = np.flatnonzero(np.diff(rates)) + 1
    if list(cuts) == [period]:
        yield "it halves only once", "It should halve again after each further `every` epochs."
    if list(cuts) != list(range(period, len(rates), period)):
        yield (
            "it falls at the wrong steps",
            f"With `every` at {every} and {per_epoch} steps to an epoch, the rate should fall at "
            f"steps {period}, {2 * period} and so on. Its first falls are at {cuts[:3].tolist()}. "
            "Count the whole epochs first, and then the whole periods of `every` epochs.",
        )
    if not same(rates[::period], 0.5 ** np.arange(6)):
        yield (
            "the cuts are not halvings",
            "It falls at the right steps, but each cut should leave half of the rate before it. "
            "After k cuts that is `0.5 ** k` of the peak.",
        )
