"""Ranges of settings, and ways to pick from them. A space is a dict of named ranges."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import product

import numpy as np

from course_lib.checks import require_count


@dataclass(frozen=True)
class Uniform:
    """Equal differences are equally likely. For shares, such as keep_prob."""

    low: float
    high: float

    def __post_init__(self) -> None:
        if not -math.inf < self.low < self.high < math.inf:
            raise ValueError(f"a range needs finite ends with low < high, not {self}")

    def at(self, position: float) -> float:
        """The value `position` of the way along: 0 is `low` and 1 is `high`."""
        return float((1 - position) * self.low + position * self.high)

    def position(self, value: float) -> float:
        return (value - self.low) / (self.high - self.low)


@dataclass(frozen=True)
class LogUniform(Uniform):
    """Equal ratios are equally likely. For scales, such as the learning rate."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.low <= 0:
            raise ValueError(f"a log scale must start above 0, not at {self.low}")

    def at(self, position: float) -> float:
        return float(self.low ** (1 - position) * self.high**position)

    def position(self, value: float) -> float:
        return math.log(value / self.low) / math.log(self.high / self.low)


Space = Mapping[str, Uniform]
Settings = dict[str, float]


def random_settings(space: Space, trials: int, seed: int = 0) -> list[Settings]:
    """Each trial draws every setting afresh."""
    require_space(space, trials)
    positions = np.random.default_rng(seed).random((trials, len(space)))
    return [settings_at(space, row) for row in positions]


def grid_settings(space: Space, trials: int) -> list[Settings]:
    """Every combination of evenly spaced values, from end to end of each range."""
    require_space(space, trials)
    positions = np.linspace(0, 1, grid_side(trials, len(space)))
    return [settings_at(space, row) for row in product(positions, repeat=len(space))]


def settings_at(space: Space, positions: Iterable[float]) -> Settings:
    return {name: space[name].at(p) for name, p in zip(space, positions, strict=True)}


def grid_side(trials: int, dimensions: int) -> int:
    side = round(trials ** (1 / dimensions))
    if side < 2 or side**dimensions != trials:
        sizes = ", ".join(str(n**dimensions) for n in (2, 3, 4))
        raise ValueError(f"a grid of {dimensions} settings has {sizes}, ... trials, not {trials}")
    return side


def require_space(space: Space, trials: int) -> None:
    require_count("trials", trials)
    if not space or not all(isinstance(each, Uniform) for each in space.values()):
        raise TypeError(f"a space looks like dict(lr=LogUniform(1e-4, 1)), not {space!r}")
