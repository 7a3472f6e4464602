"""Seeded 2-D data sets, whose decision boundaries can be drawn."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from course_lib.checks import Array, require_count, require_range
from course_lib.data.dataset import Dataset, Split


def spirals(
    n: int = 600, classes: int = 3, turns: float = 1.0, noise: float = 0.06, seed: int = 0
) -> Dataset:
    """Interleaved arms of radius 2, one per class. Each split has `n` points."""
    require_range("turns", turns, 0)

    def arm(label: Array, along: Array) -> tuple[Array, Array]:
        radius = 0.2 + 1.8 * along
        angle = 2 * np.pi * (turns * along + label / classes)
        return radius * np.cos(angle), radius * np.sin(angle)

    return scatter_along(arm, n, classes, noise, seed)


def moons(n: int = 600, noise: float = 0.25, seed: int = 0) -> Dataset:
    """Two interlocking half circles. Each split has `n` points."""

    def arc(label: Array, along: Array) -> tuple[Array, Array]:
        side = 1.2 * (1 - 2 * label)
        return side * (np.cos(np.pi * along) - 0.5), side * (np.sin(np.pi * along) - 0.25)

    return scatter_along(arc, n, 2, noise, seed)


def scatter_along(
    curve: Callable[[Array, Array], tuple[Array, Array]],
    n: int,
    classes: int,
    noise: float,
    seed: int,
) -> Dataset:
    """Scatter points around `curve(label, along)`, where `along` runs from 0 to 1."""
    require_count("classes", classes, 2)
    require_count("n", n, classes)
    require_range("noise", noise, 0)
    rng = np.random.default_rng(seed)

    def split() -> Split:
        y = rng.permutation(np.arange(n) % classes)
        X = np.column_stack(curve(y, rng.random(n))) + rng.normal(0, noise, (n, 2))
        return Split(X.astype(np.float32), y)

    return Dataset(split(), split(), split(), tuple(f"class {i}" for i in range(classes)))
