"""Describing how an answer's results differ from ours, when no known mistake acts like it."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from course_lib.checks import Array
from course_lib.ui.exercises.behaviour import Outcome, close

Pairs = Sequence[tuple[Array, Array]]  # the answer's value and ours, on each case
SPARE_AXIS = (
    "an axis of length 1 is left over",
    "The numbers are right, but the shape is not, as happens with `keepdims=True`, a slice in "
    "place of an index, or a list around the result.",
)
SHAPE_ERRORS = "broadcast", "mismatch", "not aligned", "out of bounds", "too many indices"


def by_name(actual: Sequence[Outcome], wanted: Sequence[Outcome]) -> dict[str, Pairs]:
    """Each result beside ours, on every case. Empty if the answer raised an error."""
    pairs: dict[str, list[tuple[Array, Array]]] = {}
    for got, ours in zip(actual, wanted, strict=True):
        if isinstance(got, Exception) or isinstance(ours, Exception):
            return {}
        for name in ours:
            pairs.setdefault(name, []).append((got.get(name, np.array([])), ours[name]))
    return dict(pairs)


def has_wrong_shapes(actual: Sequence[Outcome], wanted: Sequence[Outcome]) -> bool:
    """In its results, or in an error from NumPy."""
    if error := next((seen for seen in actual if isinstance(seen, Exception)), None):
        return any(words in str(error) for words in SHAPE_ERRORS)
    return any(got.shape != ours.shape for got, ours in chain(*by_name(actual, wanted).values()))


def has_spare_axis(actual: Sequence[Outcome], wanted: Sequence[Outcome], tolerance: float) -> bool:
    pairs = list(chain(*by_name(actual, wanted).values()))
    is_right = all(close(got.squeeze(), ours.squeeze(), tolerance) for got, ours in pairs)
    return is_right and any(got.ndim > ours.ndim for got, ours in pairs)


def symptom(actual: Sequence[Outcome], wanted: Sequence[Outcome], tolerance: float) -> str:
    """Which results are right on every case, and what is true of the first that is not."""
    sentences = []
    for name, values in by_name(actual, wanted).items():
        if all(close(got, ours, tolerance) for got, ours in values):
            if name.isidentifier():  # other names are properties, or one step of many
                sentences.append(f"`{name}` is right.")
        else:
            if words := pattern(values, tolerance):
                sentences.append(f"`{name}` {words}.")
            break
    return " ".join(sentences)


def pattern(pairs: Pairs, tolerance: float) -> str:
    if any(ours.dtype == bool for _, ours in pairs):
        return ""
    if all(close(got, ours.T, tolerance) for got, ours in pairs):
        return "is transposed: its rows should be its columns"
    for got, ours in pairs:
        if got.shape != ours.shape:
            return f"{shape_of(got)} on one of our inputs, where ours {shape_of(ours)}"
    got, ours = (np.concatenate(side, axis=None, dtype=float) for side in zip(*pairs, strict=True))
    got, ours = got[np.isfinite(ours)], ours[np.isfinite(ours)]
    if not np.isfinite(got).all():
        return "is NaN or infinite on some input: look for a division by 0, an overflow or a log"
    if np.unique(ours).size < 2:  # one value would fit any pattern
        return ""
    if np.ptp(got) == 0:
        return f"is {got[0]:.4g} whatever the input"
    if close(got, -ours, tolerance):
        return "has the right size, but the wrong sign"
    if close(got, (factor := got @ ours / (ours @ ours)) * ours, tolerance):
        return f"is always {factor:.4g} times what it should be"
    if close(got, ours + (shift := np.mean(got - ours)), tolerance):
        return f"is always too {'high' if shift > 0 else 'low'} by {abs(shift):.4g}"
    return ""


def shape_of(value: Array) -> str:
    return f"has shape {value.shape}" if value.ndim else "is one number"
