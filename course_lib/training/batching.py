"""Cutting the training split into batches."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from course_lib.checks import Array
from course_lib.data import Dataset, Split


def training_batches(dataset: Dataset, size: int, seed: int) -> Iterator[tuple[Array, Array]]:
    """The batches that a run with this seed trains on, augmented if the data set asks for it."""
    rng = np.random.default_rng(seed)
    stream = batches(dataset.train, size, rng)
    if not dataset.augmentations:
        return stream
    chance = rng.spawn(1)[0]  # its own stream, so that the batches stay the same
    return ((dataset.augment(X, chance), y) for X, y in stream)


def batches(split: Split, size: int, rng: np.random.Generator) -> Iterator[tuple[Array, Array]]:
    """Batches without end, in a new order each epoch.

    Where `size` does not divide the split, all batches shrink a little. One tiny last batch
    would end each epoch on its noisiest step.
    """
    count = batches_per_epoch(len(split), size)
    while True:
        order = rng.permutation(len(split))
        for i in range(count):
            rows = order[i * len(order) // count : (i + 1) * len(order) // count]
            yield split.X.take(rows, axis=0), split.y.take(rows, axis=0)


def batches_per_epoch(rows: int, size: int) -> int:
    if size == 2:  # an odd row joins a pair: batch norm cannot train on one row alone
        return max(rows // 2, 1)
    return math.ceil(rows / size)
