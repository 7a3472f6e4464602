"""Reading a likely cause from the pattern of the wrong entries."""

from collections.abc import Mapping

import numpy as np

from course_lib.analysis.gradients.entries import Entry
from course_lib.checks import Array


def likely_cause(
    entries: list[Entry],
    tensors: Mapping[str, Array],
    grads: Mapping[str, Array],
    chained: bool,
    batch_size: int | None,
    has_l2: bool,
) -> str:
    """What the wrong entries have in common and where they are, or "" if nothing shows."""
    wrong = list(dict.fromkeys(entry.tensor for entry in entries if entry.status == "wrong"))
    if not wrong:
        return ""
    telling = [
        entry
        for entry in entries
        if entry.tensor in wrong and entry.index is not None and entry.status in ("agrees", "wrong")
    ]
    sizes = {batch_size} if batch_size else {n for name in wrong for n in tensors[name].shape}
    what = pattern(telling, tensors, grads, sizes, "the batch size" if batch_size else None, has_l2)
    return f"{what} {place(wrong, list(tensors), chained)}".strip()


def pattern(
    entries: list[Entry],
    tensors: Mapping[str, Array],
    grads: Mapping[str, Array],
    sizes: set[int],
    size_name: str | None,
    has_l2: bool,
) -> str:
    claimed, measured, margin = np.array(
        [(e.claimed, e.measured, e.uncertainty) for e in entries]
    ).T
    is_wrong = np.array([entry.status == "wrong" for entry in entries])

    def explains(corrected: Array) -> bool:
        return bool(np.all(np.abs(corrected - measured) <= 2 * margin + 2e-3 * np.abs(measured)))

    def at_entries(arrays: Mapping[str, Array]) -> Array:
        return np.array([arrays[entry.tensor][entry.index or ()] for entry in entries])

    if not np.isfinite(claimed).all():
        return "The gradient holds NaN or infinity: look for 0 / 0, log(0) or an overflow."
    if explains(-claimed):
        return "The sign is flipped."
    if not claimed[is_wrong].any():
        return "The wrong entries are all 0: a term is left out, or multiplied by 0."
    if len(entries) > 1:
        for turn in (lambda g: g.T.reshape(g.shape), lambda g: g.reshape(g.shape[::-1]).T):
            if explains(at_entries({name: turn(grad) for name, grad in grads.items()})):
                return "The gradient is transposed."
        surest = np.argmax(np.abs(measured) / (margin + 1e-300))
        factor = claimed[surest] / measured[surest] if measured[surest] else 0
        if factor and abs(factor - 1) > 5e-3 and explains(claimed / factor):
            return constant_factor(factor, sizes, size_name or "the length of an axis")
        x = at_entries(tensors)
        peak = np.abs(x).argmax()
        strength = (measured - claimed)[peak] / x[peak] if x[peak] else 0
        if len(entries) > 2 and strength and explains(claimed + strength * x):
            advice = ": check the L2 term" if has_l2 else ""
            return f"It is off by {-strength:.3g} times the input itself{advice}."
    if np.all(np.abs(measured[is_wrong]) <= margin[is_wrong]):
        return "Gradient flows where the function is flat: a mask is missing or misplaced."
    if is_wrong.sum() == 1 < len(entries):
        return f"Of the entries compared, only {entries[is_wrong.argmax()].name} is off."
    return ""


def constant_factor(factor: float, sizes: set[int], size_name: str) -> str:
    text = f"Every entry is {factor:.3g} times what it should be."
    for size in sizes - {0, 1}:
        if np.isclose(factor, size, rtol=2e-3):
            return f"{text} {size} is {size_name}: is there a sum in place of a mean?"
        if np.isclose(factor, 1 / size, rtol=2e-3):
            return f"{text} That is 1/{size}, and {size} is {size_name}: one division too many?"
    return text


def place(wrong: list[str], names: list[str], chained: bool) -> str:
    if len(wrong) == len(names):
        return ""
    if len(wrong) == 1:
        return f"Only {wrong[0]} is affected, so look at the line that computes its gradient."
    last = names.index(wrong[-1])
    if chained and wrong[0] == names[0] and last + 1 < len(names):
        return (
            f"Nothing is wrong from {names[last + 1]} onward. Gradients flow backward, so look at "
            f"the backward functions between there and {names[last]}."
        )
    return f"Only {', '.join(wrong)} are affected."
