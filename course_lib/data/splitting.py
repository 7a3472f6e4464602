"""Choosing rows so that each part is like the whole: class by class, or along a target's range."""

from collections.abc import Sequence

import numpy as np

from course_lib.checks import Array

NEIGHBOURS = 10  # rows of about the same target, among which chance decides


def holds_targets(y: Array) -> bool:
    """Whether y holds a regression's targets. Labels are one integer for each row."""
    return y.dtype.kind == "f" or y.ndim > 1


def fair_sample(y: Array, size: int, rng: np.random.Generator) -> Array:
    """The numbers of `size` rows, at even steps through the rows in order of y."""
    shuffled = rng.permutation(len(y))
    ordered = shuffled[np.argsort(y.reshape(len(y), -1)[shuffled, 0], kind="stable")]
    start = 0
    if holds_targets(y):  # without ties to break, the seed needs another way in
        ordered = ordered[np.argsort(np.arange(len(y)) + rng.uniform(0, NEIGHBOURS, len(y)))]
        start = int(rng.integers(len(y)))
    return rng.permutation(ordered[(start + np.arange(size) * len(y)) // max(size, 1)])


def fair_parts(y: Array, shares: Sequence[float], seed: int) -> list[Array]:
    """The numbers of the rows that remain, and then of each of `shares`, shuffled."""
    rng = np.random.default_rng(seed)
    parts = along_range(y, shares, rng) if holds_targets(y) else class_by_class(y, shares, rng)
    return [rng.permutation(part) for part in parts]


def class_by_class(y: Array, shares: Sequence[float], rng: np.random.Generator) -> list[Array]:
    parts: list[list[Array]] = [[] for _ in range(len(shares) + 1)]
    order = np.lexsort((rng.random(len(y)), y))
    for rows in np.split(order, np.flatnonzero(np.diff(y[order])) + 1):
        cuts = np.cumsum([round(share * len(rows)) for share in shares])
        *taken, rest = np.split(rows, np.minimum(cuts, len(rows) - 1))  # at least one remains
        for part, piece in zip(parts, [rest, *taken], strict=True):
            part.append(piece)
    return [np.concatenate(part) for part in parts]


def along_range(y: Array, shares: Sequence[float], rng: np.random.Generator) -> list[Array]:
    rest, taken = np.arange(len(y)), []
    for share in shares:
        chosen = fair_sample(y[rest], min(round(share * len(y)), len(rest) - 1), rng)
        taken.append(rest[chosen])
        rest = np.delete(rest, chosen)
    return [rest, *taken]
