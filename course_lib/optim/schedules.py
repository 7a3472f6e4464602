"""Schedules: functions from the number of steps already taken, t, to a setting's value."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from course_lib.checks import require_count, require_range

Schedule = Callable[[int], float]


@dataclass(frozen=True)
class StepDecay:
    """Multiply by `factor` once in `every` steps."""

    start: float
    every: int
    factor: float = 0.5

    def __post_init__(self) -> None:
        require_count("every", self.every)
        require_range("factor", self.factor, 0)

    def __call__(self, t: int) -> float:
        return self.start * self.factor ** (t // self.every)


@dataclass(frozen=True)
class ExponentialDecay:
    """start * exp(-k t)"""

    start: float
    k: float

    def __post_init__(self) -> None:
        require_range("k", self.k, 0)

    def __call__(self, t: int) -> float:
        return self.start * math.exp(-self.k * t)


@dataclass(frozen=True)
class InverseDecay:
    """start / (1 + k t), known as 1/t decay."""

    start: float
    k: float

    def __post_init__(self) -> None:
        require_range("k", self.k, 0)

    def __call__(self, t: int) -> float:
        return self.start / (1 + self.k * t)


@dataclass(frozen=True)
class Cosine:
    """Half a cosine wave from `start` to `end` over `steps` steps, then `end`."""

    start: float
    steps: int
    end: float = 0.0

    def __post_init__(self) -> None:
        require_count("steps", self.steps)

    def __call__(self, t: int) -> float:
        remaining = (1 + math.cos(math.pi * min(t / self.steps, 1))) / 2
        return self.end + (self.start - self.end) * remaining


@dataclass(frozen=True)
class WarmUp:
    """Climb from `start` for `steps` steps, then begin a schedule or hold a value."""

    then: Schedule | float
    steps: int
    start: float = 0.0

    def __post_init__(self) -> None:
        require_count("steps", self.steps, 0)

    def __call__(self, t: int) -> float:
        later = max(t - self.steps, 0)
        target = self.then(later) if callable(self.then) else self.then
        if t >= self.steps:
            return target
        return self.start + (target - self.start) * (t + 1) / self.steps
