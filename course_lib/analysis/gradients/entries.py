"""Judging the claimed gradient against measured slopes, one entry or direction at a time."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from course_lib.analysis.gradients.slopes import (
    EPS,
    SMALLEST_STEP,
    Line,
    Slope,
    jump_along,
    ladder,
    noise_along,
    one_sided_slope,
)
from course_lib.checks import Array

# "beyond kink" is provisional: the survey turns it into "wrong" or "unclear".
Status = Literal["agrees", "wrong", "kink", "beyond kink", "too small", "unclear"]

SAFETY = 3  # error estimates are multiplied by this
SHARP = 0.004  # agreement counts only within this share, so that a 1% error cannot pass
LARGEST_STEP = 0.3  # relative to the size of x, or to 1 if that is larger
PROOFS = 3  # once this many wrong entries have survived a second look, the noise is known
ROUNDINGS = 30  # how many roundings a correct gradient may have gathered


@dataclass
class Entry:
    """One comparison. `index` is None where it was along a random direction in the tensor."""

    tensor: str
    index: tuple[int, ...] | None
    claimed: float
    measured: float
    uncertainty: float
    status: Status

    @property
    def name(self) -> str:
        if self.index is None:
            return f"{self.tensor} as a whole"
        return f"{self.tensor}[{', '.join(map(str, self.index))}]" if self.index else self.tensor

    @property
    def relative_error(self) -> float:
        size = max(abs(self.claimed), abs(self.measured), self.uncertainty)
        error = abs(self.claimed - self.measured) / size if size else 0.0
        return error if math.isfinite(error) else math.inf


class Reading(NamedTuple):
    claimed: float
    measured: float
    uncertainty: float
    status: Status


class Probe:
    """Compares a flat gradient with f near the flat point x. `eps` is the gradient's precision."""

    def __init__(
        self,
        f: Callable[[Array], float],
        x: Array,
        grad: Array,
        eps: float,
        rng: np.random.Generator,
    ) -> None:
        self.f, self.x, self.eps, self.rng = f, x, eps, rng
        self.raw_grad, self.grad = grad, np.where(np.isfinite(grad), grad, 0)
        self.here = f(x.copy())
        self.f_moved, self.proven = False, 0
        self.typical = length(x) / math.sqrt(x.size) or 1.0
        self.sizes = np.where(x == 0, self.typical, np.abs(x))
        # Rounding in a gradient scales with the terms that were summed, not with what is left.
        share_of_f = abs(self.here) / (x.size * max(self.typical, 1))
        self.rounding = ROUNDINGS * eps * (self.yardstick(self.grad) + share_of_f)
        everywhere = np.arange(x.size)
        lines = (self.line(everywhere, self.sizes * self.signs(x.size)) for _ in range(3))
        self.noise = EPS * abs(self.here) + max(noise_along(line, rng) for line in lines)

    def yardstick(self, slopes: Array) -> Array:
        """For each entry, what a large slope would be: less, where x itself is huge."""
        return np.minimum(np.abs(slopes).max(), np.abs(slopes * self.sizes).max() / self.sizes)

    def signs(self, count: int) -> Array:
        return self.rng.choice([-1, 1], count) * self.rng.uniform(0.7, 1, count)

    def line(self, where: Array, direction: Array) -> Line:
        is_run = len(where) > 1 and where[-1] - where[0] == len(where) - 1
        part = slice(where[0], where[-1] + 1) if is_run else where  # slices are much quicker

        def value(t: float) -> float:
            moved = self.x.copy()
            moved[part] += t * direction
            try:
                result = self.f(moved)
            except (ArithmeticError, ValueError):  # the step has left f's domain
                return math.nan
            self.f_moved |= result != self.here
            return result

        return value

    def entry(self, position: int) -> Reading:
        """Judge one entry. Before calling it wrong, search harder for noise and look again."""
        line, claimed = self.line(np.array([position]), np.ones(1)), self.raw_grad[position]
        size = self.sizes[position]
        first, last = size * SMALLEST_STEP, LARGEST_STEP * max(size, self.typical, 1)
        share = 1e-6 if self.eps == EPS else min(1e4 * self.eps, 0.1)
        leeway = share * abs(self.grad[position]) + 10 * self.rounding[position]
        reach = max(size, self.typical)
        wobble = ROUNDINGS * self.eps * min(reach, 1e4 * size)  # rounding in x shifts the slope

        def look(first: float, noise: float) -> Reading:
            sides = self.sides(line, first, last, noise)
            shaken = wobble * min(abs(side.curvature) for side in sides)
            return compare(claimed, sides, leeway + shaken, abs(claimed))

        reading = look(first, self.noise)
        if reading.status != "wrong" or not math.isfinite(claimed):
            return reading
        if self.proven < PROOFS:
            jumps = (jump_along(line, reading.measured, sign * last) for sign in (-1, 1))
            self.noise = max(self.noise, *jumps)
            reading = look(first * 2.9, self.noise)
        gap = abs(claimed - reading.measured)
        is_flat = abs(reading.measured) <= reading.uncertainty
        visible = 100 * self.noise * is_flat + (self.eps - EPS) * abs(self.here)
        if reading.status == "wrong" and gap * reach < visible:
            return reading._replace(uncertainty=gap, status="unclear")
        self.proven += reading.status == "wrong"
        return reading

    def direction(self, where: Array, direction: Array) -> Reading:
        """Judge many entries at once. One wrong entry among them shifts the slope."""
        terms = self.grad[where] * direction
        last = LARGEST_STEP * max(1, 1 / np.abs(direction).max())
        sides = self.sides(self.line(where, direction), SMALLEST_STEP, last, self.noise)
        leeway = ROUNDINGS * max(self.eps, 1e-10) * length(terms)
        leeway += length(self.rounding[where] * direction) / 10
        return compare(terms.sum(), sides, leeway, length(terms) / math.sqrt(len(terms)), True)

    def sides(self, line: Line, first: float, last: float, noise: float) -> list[Slope]:
        """The slopes to the left and to the right, as far as f is defined there."""
        sides = [
            one_sided_slope(line, self.here, noise, (sign * h for h in ladder(first, last)))
            for sign in (-1, 1)
        ]
        return [side for side in sides if math.isfinite(side.error)] or [Slope(0, math.inf)]


def compare(
    claimed: float, sides: list[Slope], leeway: float, size: float, many: bool = False
) -> Reading:
    """Where `claimed` lies against the slopes on both sides. `size` is what 100% would be."""
    values = [side.value for side in sides]
    margins = [SAFETY * side.error + leeway for side in sides]
    low = min(value - margin for value, margin in zip(values, margins, strict=True))
    high = max(value + margin for value, margin in zip(values, margins, strict=True))
    margin, value = min(zip(margins, values, strict=True))
    status: Status
    if not math.isfinite(claimed):
        status = "wrong" if high - low < 0.1 * abs(value) or value == 0 else "unclear"
    elif max(values) - min(values) > sum(margins):
        # At one kink, any slope between the two sides is right. Where several meet, correct
        # code adds up its choice at each, and that sum can lie outside.
        if low <= claimed <= high and not many:
            status = "kink"
        else:
            status = "unclear" if many or min(low, 0) <= claimed <= max(high, 0) else "beyond kink"
        value = min(values, key=lambda side: abs(side - claimed))
        margin = max(margins) if status != "unclear" else high - low
    elif not low <= claimed <= high:
        status = "wrong"
    else:
        margin = max(margin, abs(claimed - value))
        status = "agrees" if 0 < margin <= SHARP * size else "unclear"
    return Reading(float(claimed), value, margin, status)


def length(vector: Array) -> float:
    """The Euclidean norm, safe from overflow and underflow."""
    peak = float(np.abs(vector).max())
    return peak * float(np.linalg.norm(vector / peak)) if peak else 0.0
