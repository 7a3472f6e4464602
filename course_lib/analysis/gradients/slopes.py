"""Measuring a function's slope along a line, with a bound on the measurement's own error."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from course_lib.checks import Array

Line = Callable[[float], float]  # t -> f(x + t * direction)

EPS = float(np.finfo(float).eps)
SMALLEST_STEP = 2.0**-40  # relative to the size of x
RATIO = 8  # each step of the ladder is this many times the last
GOOD_ENOUGH = 1e-8  # the ladder ends once a slope has this relative error


class Slope(NamedTuple):
    """A one-sided slope, `value` plus or minus `error`, and the second derivative there."""

    value: float
    error: float
    curvature: float = 0.0


def ladder(first: float, last: float) -> Iterator[float]:
    step = max(first, 1e-300)
    while step <= last:
        yield step
        step *= RATIO


def one_sided_slope(line: Line, here: float, noise: float, steps: Iterator[float]) -> Slope:
    """The best estimate from a ladder of growing steps, which are all on one side of 0.

    Small steps are honest but noisy. Large ones are precise but may have left the neighbourhood,
    so the climb ends at the first estimate that contradicts a smaller step's.
    """
    best, low, high = Slope(math.nan, math.inf), -math.inf, math.inf
    last_chord = last_value = last_blur = math.nan
    for step in steps:
        there = line(step)
        if not math.isfinite(there):
            break
        chord = (there - here) / step
        # A chord is off by curvature * step / 2. Two chords cancel that (Richardson).
        value = (RATIO * last_chord - chord) / (RATIO - 1)
        blur = 3 * (noise + EPS * abs(there)) * RATIO / abs(step)
        error = abs(value - last_value) + last_blur
        if math.isfinite(error):
            if value + error < low or value - error > high or error > 100 * best.error:
                break
            low, high = max(low, value - error), min(high, value + error)
            if error < best.error:
                best = Slope(value, error, 2 * (chord - value) / step)
            if error <= GOOD_ENOUGH * abs(value):
                break
        last_chord, last_value, last_blur = chord, value, blur
    return best


def noise_along(line: Line, rng: np.random.Generator) -> float:
    """How far f strays from a smooth curve, over the shortest stretch on which it moves at all.

    This sees what the size of f cannot: float32 inside f, or large terms that cancel.
    The idea is from More and Wild, "Estimating computational noise" (2011).
    """
    noise = 0.0
    for span in ladder(SMALLEST_STEP * RATIO, 0.1):
        t = np.linspace(0.1, 1, 12) + rng.uniform(0, 0.05, 12)  # uneven, to catch rounding steps
        values: Array = np.array([line(span * each) for each in t])
        if not np.isfinite(values).all():
            break
        rises = values - values[0]
        noise = float(np.abs(rises - np.polyval(np.polyfit(t, rises, 2), t)).max())
        if len(set(values)) > 6:
            break
    return 2 * noise


def jump_along(line: Line, slope: float, span: float) -> float:
    """The height of a sudden step in f between 0 and `span`; next to nothing if there is none.

    If one part of f is rounded coarsely, short lines see only the smooth rest. Halving a long
    line, always towards the rise that `slope` does not explain, ends on one of the steps.
    """
    left, right = (0.0, line(0.0)), (span, line(span))
    if not math.isfinite(right[1]):
        return 0.0

    def unexplained(ends: tuple[tuple[float, float], tuple[float, float]]) -> float:
        (start, low), (end, high) = ends
        return abs(high - low - slope * (end - start))

    for _ in range(90):
        t = (left[0] + right[0]) / 2
        middle = t, line(t)
        left, right = max((left, middle), (middle, right), key=unexplained)
    return float(np.nan_to_num(unexplained((left, right))))
