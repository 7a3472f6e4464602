"""Losses of two parameters, where an optimizer's whole path can be seen."""

import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from course_lib.checks import Array, require_count, require_finite, require_range
from course_lib.optim import Optimizer
from course_lib.optim.base import Setting

Pair = tuple[float, float]
FAR_AWAY = 1e3  # a path that leaves the view by this many view-widths has diverged


@dataclass(frozen=True)
class Landscape:
    """`loss(x1, x2)` and `grad(x1, x2)` take numbers or arrays. The lowest loss is 0."""

    name: str
    loss: Callable[..., Array]
    grad: Callable[..., tuple[Array, Array]]
    start: Pair
    minima: tuple[Pair, ...]
    xlim: Pair
    ylim: Pair

    def objective(self, x: Array) -> tuple[float, Array]:
        """The loss and gradient at a point, in the form that the curvature tools take."""
        return float(self.loss(*x)), np.array(self.grad(*x))


@dataclass(frozen=True, eq=False)
class Path:
    """The points that one optimizer visited, one to a row, and the loss at each."""

    points: Array
    losses: Array
    diverged_at: int | None

    def steps_to(self, loss: float) -> int | None:
        """The step from which the path stays below `loss`, or None if it ends above."""
        if self.diverged_at is not None or self.losses[-1] >= loss:
            return None
        above = np.flatnonzero(self.losses >= loss)
        return int(above[-1]) + 1 if above.size else 0


def descend(
    landscape: Landscape, optimizer: Optimizer, steps: int = 100, start: ArrayLike | None = None
) -> Path:
    """Follow `optimizer` downhill. A path that diverges ends at the step where it did."""
    x = np.array(landscape.start if start is None else start, dtype=float)
    if x.shape != (2,):
        raise ValueError(f"start must be a point (x1, x2), but its shape is {x.shape}")
    require_finite("start", x)
    points = walk(landscape, optimizer, x, steps)
    reach = np.abs(points[0]).max() + FAR_AWAY * np.ptp(landscape.xlim)
    lost = np.flatnonzero(~(np.abs(points).max(axis=1) < reach))
    diverged_at = int(lost[0]) if lost.size else None
    points = points[:diverged_at]
    return Path(points, landscape.loss(*points.T), diverged_at)


def final_losses(
    landscape: Landscape, optimizer: Optimizer, shape: tuple[int, ...], steps: int = 100
) -> Array:
    """The last loss of a grid of runs, for an optimizer whose settings broadcast to `shape`."""
    x = np.stack([np.full(shape, coordinate, float) for coordinate in landscape.start])
    with np.errstate(all="ignore"):
        losses = landscape.loss(*walk(landscape, optimizer, x, steps, keep=1)[-1])
    return np.where(np.isnan(losses), np.inf, losses)


def walk(
    landscape: Landscape, optimizer: Optimizer, x: Array, steps: int, keep: int | None = None
) -> Array:
    """Step `x` in place, and return the last `keep` points (all, by default)."""
    require_count("steps", steps)
    points = deque([x.copy()], maxlen=keep)
    with np.errstate(all="ignore"):
        for _ in range(steps):
            optimizer.step(x, np.array(landscape.grad(x[0], x[1])))
            points.append(x.copy())
    return np.array(points)


def stability_limit(curvature: Setting, momentum: Setting = 0.0, nesterov: bool = False) -> Any:
    """The learning rate above which descent diverges along a direction of this curvature.

    It is 2 (1 + momentum) / curvature, and 1 + 2 momentum times lower for Nesterov's rule. Only
    rate times curvature counts, so given a rate, this returns the highest stable curvature.
    """
    limit = 2 * (1 + momentum) / curvature
    return limit / (1 + 2 * momentum) if nesterov else limit


def ravine(steepness: float = 50.0, angle: float = 0.0) -> Landscape:
    """A bowl of curvature 1 along its floor and `steepness` across it, turned by `angle` degrees.

    Unturned, L = (x1^2 + steepness * x2^2) / 2.
    """
    require_range("steepness", steepness, 1)
    cos, sin = math.cos(math.radians(angle)), math.sin(math.radians(angle))
    # The matrix of second derivatives is [[a, b], [b, c]].
    a = cos**2 + steepness * sin**2
    b = (1 - steepness) * cos * sin
    c = sin**2 + steepness * cos**2
    height = 2 + 4 * abs(sin)
    return Landscape(
        "turned ravine" if angle else "ravine",
        loss=lambda x1, x2: (
            ((cos * x1 + sin * x2) ** 2 + steepness * (cos * x2 - sin * x1) ** 2) / 2
        ),
        grad=lambda x1, x2: (a * x1 + b * x2, b * x1 + c * x2),
        start=(-4 * cos - sin, cos - 4 * sin),
        minima=((0, 0),),
        xlim=(-5, 2.5),
        ylim=(-height, 2),
    )


def rosenbrock() -> Landscape:
    """A ravine that bends: L = (1 - x1)^2 + 100 (x2 - x1^2)^2."""
    return Landscape(
        "Rosenbrock",
        loss=lambda x1, x2: (1 - x1) ** 2 + 100 * (x2 - x1**2) ** 2,
        grad=lambda x1, x2: (2 * (x1 - 1) - 400 * x1 * (x2 - x1**2), 200 * (x2 - x1**2)),
        start=(-1.2, 1.0),
        minima=((1, 1),),
        xlim=(-1.8, 1.8),
        ylim=(-0.8, 2.0),
    )


def saddle() -> Landscape:
    """A pass between two valleys: L = x1^2 / 2 + (x2^2 - 1)^2 / 4. The start is near the ridge."""
    return Landscape(
        "saddle",
        loss=lambda x1, x2: x1**2 / 2 + (x2**2 - 1) ** 2 / 4,
        grad=lambda x1, x2: (x1, x2 * (x2**2 - 1)),
        start=(-2.0, 1e-4),
        minima=((0, 1), (0, -1)),
        xlim=(-2.5, 1.5),
        ylim=(-1.6, 1.6),
    )


def plateau() -> Landscape:
    """A dip in a plain: L = 1 - exp(-(x1^2 + x2^2) / 2). The start is far out on the plain."""

    def depth(x1: Array, x2: Array) -> Array:
        return np.exp(-(x1**2 + x2**2) / 2)

    def grad(x1: Array, x2: Array) -> tuple[Array, Array]:
        here = depth(x1, x2)
        return x1 * here, x2 * here

    return Landscape(
        "plateau",
        loss=lambda x1, x2: 1 - depth(x1, x2),
        grad=grad,
        start=(-3.6, 1.6),
        minima=((0, 0),),
        xlim=(-4.5, 2.5),
        ylim=(-2.5, 2.5),
    )
