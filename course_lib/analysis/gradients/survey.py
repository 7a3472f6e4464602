"""Choosing what to compare, so that every entry of every tensor is covered."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping

import numpy as np

from course_lib.analysis.gradients.causes import likely_cause
from course_lib.analysis.gradients.entries import Entry, Probe, Reading, length
from course_lib.analysis.gradients.report import Report, summarise
from course_lib.analysis.gradients.slopes import EPS
from course_lib.checks import Array, require_finite
from course_lib.training import blas_threads

SINGLE_ENTRIES = 100  # about this many entries are compared one by one
RANDOM = (
    "The function gives different values for the same input, so no slope can be measured. "
    "Freeze its randomness: make a new generator from a fixed seed inside it."
)


def check_tensors(
    f: Callable[[Array], float],
    tensors: Mapping[str, Array],
    grads: Mapping[str, Array],
    eps: float = EPS,
    seed: int = 0,
    chained: bool = False,
    batch_size: int | None = None,
    has_l2: bool = False,
) -> Report:
    """`f` takes all the tensors as one flat float64 vector. `chained` ones are a net's layers."""
    for name, tensor in tensors.items():
        require_finite(name, tensor)
        if grads[name].shape != tensor.shape:
            reason = f"{name} has shape {tensor.shape}, but its gradient has {grads[name].shape}."
            turned = grads[name].shape == tensor.shape[::-1]
            return Report("bug", reason, "The gradient is transposed." if turned else "")
    x = np.concatenate(list(tensors.values()), axis=None, dtype=float)
    grad = np.concatenate([grads[name] for name in tensors], axis=None, dtype=float)
    if x.size == 0:
        raise ValueError("there is nothing to check: the input is empty")

    with blas_threads(1), np.errstate(all="ignore"):
        try:
            here = f(x.copy())
            if not math.isfinite(here):
                return Report("inconclusive", f"The function is {here} here, so it has no slope.")
            if is_random(f, x, here, calls=3):
                return Report("inconclusive", RANDOM)
            probe = Probe(f, x, grad, eps, np.random.default_rng(seed))
            entries = survey(probe, tensors)
            if is_random(f, x, here, calls=20):  # rare randomness may have slipped past before
                return Report("inconclusive", RANDOM)
        finally:
            f(x.copy())  # if f stores its argument in a model, this puts the model back

    if not probe.f_moved:
        return Report(
            "inconclusive",
            "The function's value never changed. Either it is flat here, or every change is lost "
            "in rounding, or it does not use the argument that it is given.",
        )
    cause = likely_cause(entries, tensors, grads, chained, batch_size, has_l2)
    coarse = eps > EPS or probe.noise > 1e-9 * abs(probe.here) > 0
    return summarise(entries, x.size, cause, coarse)


def is_random(f: Callable[[Array], float], x: Array, here: float, calls: int) -> bool:
    return any(not abs(f(x.copy()) - here) <= 100 * EPS * abs(here) for _ in range(calls))


def survey(probe: Probe, tensors: Mapping[str, Array]) -> list[Entry]:
    """Small tensors entry by entry. Of large ones a sample, then all entries in bulk."""
    quota = probe.x.size if probe.x.size <= 2 * SINGLE_ENTRIES else SINGLE_ENTRIES // len(tensors)
    found: list[tuple[Entry, Array | int]] = []  # each comparison, and where in x it was made
    start = 0
    for name, tensor in tensors.items():
        where = np.arange(start, start + tensor.size)
        readings = {int(i): probe.entry(i) for i in sample(probe, where, max(quota, 4))}
        if len(readings) < len(where) and all(r.status != "wrong" for r in readings.values()):
            bulk, tracked = in_bulk(probe, where)
            found += [(Entry(name, None, *reading), where) for reading in bulk]
            readings |= tracked
        for position, reading in sorted(readings.items()):
            index = tuple(map(int, np.unravel_index(position - start, tensor.shape)))
            found.append((Entry(name, index, *reading), position))
        start += tensor.size
    doubt_near_kinks(probe, found)
    excuse_the_negligible(probe, found)
    return [entry for entry, _ in found]


def in_bulk(probe: Probe, where: Array) -> tuple[list[Reading], dict[int, Reading]]:
    """Readings along random directions, and of any entry that one of them points to."""
    bulk, tracked = [], {}
    for direction in directions(probe, where):
        claimed, measured, uncertainty, status = probe.direction(where, direction)
        if status == "wrong":  # only a single entry can prove a bug
            culprit = track_down(probe, where, direction)
            tracked[culprit] = probe.entry(culprit)
            if tracked[culprit].status == "wrong":
                break
            uncertainty, status = abs(claimed - measured), "unclear"
        unit = length(direction)
        bulk.append(Reading(claimed / unit, measured / unit, uncertainty / unit, status))
    return bulk, tracked


def sample(probe: Probe, where: Array, quota: int) -> Array:
    """Random entries, with the largest and any that is not finite."""
    if len(where) <= quota:
        return where
    largest = where[np.abs(probe.raw_grad[where]).argmax()]  # argmax takes NaN as the largest
    return np.union1d(probe.rng.choice(where, quota - 1, replace=False), [largest])


def directions(probe: Probe, where: Array) -> list[Array]:
    """One that moves all entries alike, and one that moves each in proportion to its size."""
    sizes = probe.sizes[where]
    return [np.median(sizes) * probe.signs(len(where)), sizes * probe.signs(len(where))]


def track_down(probe: Probe, where: Array, direction: Array) -> int:
    """Halve a direction that disagrees until one entry is left."""

    def suspicion(part: tuple[Array, Array]) -> float:
        reading = probe.direction(*part)
        return abs(reading.claimed - reading.measured) - reading.uncertainty

    while len(where) > 1:
        halves = zip(np.array_split(where, 2), np.array_split(direction, 2), strict=True)
        where, direction = max(halves, key=suspicion)
    return int(where[0])


def doubt_near_kinks(probe: Probe, found: list[tuple[Entry, Array | int]]) -> None:
    """Where there are kinks, more may meet in one entry, or lie too close to be seen."""
    kinks = sum(entry.status in ("kink", "beyond kink") for entry, _ in found)
    for entry, where in found:
        gap = abs(entry.claimed - entry.measured)
        if entry.status == "beyond kink" and kinks == 1:
            entry.status = "wrong"
        is_faint = entry.status == "wrong" and gap * probe.sizes[where] < 1e9 * probe.noise
        if entry.status == "beyond kink" or (kinks and is_faint):
            entry.status, entry.uncertainty = "unclear", gap


def excuse_the_negligible(probe: Probe, found: list[tuple[Entry, Array | int]]) -> None:
    """An entry that cannot be verified does no harm if it is negligible beside those that can."""
    verified = np.zeros_like(probe.x)
    for entry, where in found:
        if entry.status == "agrees" and entry.index is not None:
            verified[where] = entry.measured
    negligible = probe.yardstick(verified) * (1e-7 if probe.eps == EPS else 1e-3)
    for entry, where in found:
        limit = np.median(negligible[where])
        if entry.status == "unclear":
            harmless = entry.uncertainty <= limit and math.isfinite(entry.claimed)
        else:  # where the true slope is 0, correct code still returns its own rounding errors
            is_zero = abs(entry.measured) <= entry.uncertainty
            harmless = entry.status == "wrong" and is_zero and abs(entry.claimed) <= limit
        if harmless:
            entry.status = "too small"
