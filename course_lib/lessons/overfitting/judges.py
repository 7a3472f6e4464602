"""Judges of the lesson's code exercises. Each reports the first flaw that it sees in a result."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from course_lib import ui
from course_lib.checks import Array
from course_lib.ui.exercises.probing import Signs

STOPPING_CASES = [  # the validation losses, the patience, and the measurement that ends the run
    ([0.9, 0.5, 0.7, 0.8, 0.9, 1.0], 2, 4),
    ([0.9, 1.0, 0.7, 0.8, 0.5, 0.6, 0.7, 0.8], 2, 7),
    ([0.9, 0.8, 0.7], 1, 3),
    ([2.3, 2.6, 2.5, 2.4, 0.1], 3, 4),
    ([0.9, 1.0, 1.1, 0.8, 0.9, 1.0, 0.7, 0.9], 3, 8),
    ([0.9, 0.5, 0.5, 0.5, 0.5], 2, 4),
]


def cutout(cut: Callable[..., Any], seed: int) -> ui.Verdict | None:
    for height, width, size in (14, 14, 4), (8, 11, 3), (12, 9, 5):
        for name, advice in cutout_flaws(cut, height, width, size, seed):
            return ui.Verdict("wrong", advice, f"{height = }, {width = }, {size = }", name)
    return None


def stopping(stop: Callable[..., Any], seed: int) -> ui.Verdict | None:
    for val_losses, patience, due in STOPPING_CASES:
        for name, advice in stopping_flaws(stop, val_losses, patience, due):
            return ui.Verdict("wrong", advice, f"{val_losses = }\n{patience = }", name)
    return None


def cutout_flaws(cut: Callable[..., Any], height: int, width: int, size: int, seed: int) -> Signs:
    """Any way of drawing the places will do, so look at what must be true of all of them."""
    images = np.random.default_rng(seed).uniform(1, 2, (400, height, width))

    def apply(rng: np.random.Generator) -> Array:
        result = np.asarray(ui.returns("images")(cut, images=images, rng=rng, size=size)["images"])
        if result.shape != images.shape:
            raise ui.BrokenPromise(f"Pictures of shape {images.shape} came back as {result.shape}.")
        return result

    rng = np.random.default_rng(seed)
    first = apply(rng)
    holes = first == 0
    if not np.allclose(first[~holes], images[~holes]):
        yield "pixels change to values other than 0", "Set the square to 0, and leave the rest."
    yield from shape_flaws(holes, size)
    if (holes == holes[0]).all():
        yield "one place for the whole batch", "Draw a new place for each picture."
    if np.array_equal(apply(rng), first):
        yield (
            "the same places every time",
            "Each call should bring new squares. Draw from the `rng` that you are given.",
        )
    if not np.array_equal(apply(np.random.default_rng(seed)), first):
        yield (
            "it cannot be repeated",
            "The same seed gave other squares, as happens with `np.random.randint` or a new "
            "generator. Draw from the `rng` that you are given.",
        )
    yield from place_flaws(holes, size)


def shape_flaws(holes: Array, size: int) -> Signs:
    """`holes` marks the zeros of each picture."""
    rows, columns = holes.any(axis=2), holes.any(axis=1)
    tall, wide, area = rows.sum(axis=1), columns.sum(axis=1), holes.sum(axis=(1, 2))
    whole = (tall == size) & (wide == size) & (area == size**2)
    at_edge = holes[:, [0, -1]].any(axis=(1, 2)) | holes[:, :, [0, -1]].any(axis=(1, 2))
    if not area.any():
        yield (
            "nothing is cut out",
            "No pixel is 0, as happens when the slice is empty, or when the zeros go into another "
            "array than the one returned.",
        )
    if whole.mean() > 0.1 and area.max() == size**2 and np.any(at_edge & ~whole):
        yield (
            "the square runs off the edge",
            "Some squares are cut short by an edge, as happens in silence to a slice that passes "
            "it. Leave room for the whole square: in the height for its top, in the width for its "
            "left side.",
        )
    height, width = holes.shape[1:]
    cut = area > 0
    if np.all(area == height * width - size**2):
        yield "only the square is kept", "The mask is the wrong way round. Set the square to 0."
    if np.all(area == area[0]) and area[0] > 4 * size**2 and (holes == holes[0]).all():
        yield (
            "every picture gets many squares",
            "All lose the same large area, as happens when a loop writes each square into the "
            "whole batch with `[:, ...]`. Give the picture's number as the first index.",
        )
    if np.all((area == tall * width)[cut]) or np.all((area == wide * height)[cut]):
        yield (
            "whole rows or columns are cut",
            "That happens when only one of a picture's axes is sliced. In `a[rows][columns]` both "
            "slices cut rows, and in a batch the first index picks pictures. Write "
            "`[i, top : top + size, left : left + size]`.",
        )
    if np.all(area == size * (height + width - size)):
        yield (
            "a cross is cut",
            "That happens when the rows and the columns are blanked one after the other, or "
            "joined with `|`. A pixel of the square lies in both.",
        )
    if not area.all():
        yield (
            "some pictures are left whole",
            f"Only {np.count_nonzero(area)} of {len(area)} pictures hold a 0. Common causes are a "
            "`return` inside the loop, a loop that skips pictures, and an empty slice: one that "
            "starts below 0, or ends at `size` in place of `top + size`.",
        )
    if np.all(area == 1) or np.all((area == size) & (tall == size) & (wide == size)):
        yield (
            "single pixels are cut",
            "A number picks one row or column, and two index arrays are paired off into a "
            "diagonal. Two slices, `top : top + size` and `left : left + size`, take the square.",
        )
    if not whole.all() and np.all(area == tall * wide) and np.all((tall == wide) | at_edge):
        yield (
            "the square has the wrong size",
            f"Its side is {tall.max()} where `size` is {size}. Use the argument: a slice "
            "`a : a + size` takes exactly `size` entries.",
        )
    if not whole.all():
        bad = np.argmin(whole)
        yield (
            "the hole is not one square of that size",
            f"One picture has {area[bad]} zeros, over {tall[bad]} rows and {wide[bad]} columns. It "
            f"should have {size**2}. A slice `a : a + size` takes `size` entries, and each picture "
            "needs one slice of its rows and columns together.",
        )


def place_flaws(holes: Array, size: int) -> Signs:
    """`holes` marks one whole square in each picture."""
    tops, lefts = holes.any(axis=2).argmax(axis=1), holes.any(axis=1).argmax(axis=1)
    for line, starts, length in ("row", tops, holes.shape[1]), ("column", lefts, holes.shape[2]):
        last = length - size
        if unused := sorted(set(range(last + 1)) - set(starts.tolist())):
            yield (
                f"the last {line} is never covered" if unused == [last] else "places are left out",
                f"The square can start in any {line} from 0 to {last}, both included, but it never "
                f"starts in {', '.join(map(str, unused))}. `rng.integers(n)` gives 0 to n - 1.",
            )
    if abs(np.corrcoef(tops, lefts)[0, 1]) > 0.5:
        yield (
            "the squares keep to a diagonal",
            "The row tells you the column, as happens when one draw serves for both. Draw each.",
        )


def play(stop: Callable[..., Any], val_losses: list[float], patience: int) -> tuple[int, Any]:
    """How many measurements `stop` takes, and the weights that it returns, which count them."""
    params, made = np.zeros(3), 0

    def looks() -> Iterator[tuple[float, Array]]:
        nonlocal made
        for made, loss in enumerate(val_losses, start=1):
            params[:] = made  # in place, as an optimizer would
            yield loss, params

    kept = ui.returns("the best weights")(lambda: stop(looks(), patience))["the best weights"]
    if callable(kept):
        raise ui.BrokenPromise("It returned a method. Are the brackets of `.copy()` missing?")
    if np.array(kept, object).shape != params.shape:
        raise ui.BrokenPromise(f"Return the weights alone, as one array. It returned {kept!r}.")
    return made, kept


def why_mistimed(stop: Callable[..., Any]) -> str:
    """Play runs that each add one difficulty, and say which is the first to upset the count."""
    rising = [0.5 + step / 10 for step in range(12)]

    def copying(looks: Any, patience: int) -> Any:  # so that a missing copy does no harm
        return stop(((loss, params.copy()) for loss, params in looks), patience)

    made, kept = play(copying, rising, 3)
    if made == len(rising) and np.allclose(kept, made):
        return (
            "It takes a rising loss for a new best, as happens when `best_loss` is not updated, "
            "or when the comparison is the wrong way round."
        )
    if made == len(rising):
        return (
            "With a patience of 3 it never stops, as happens when the count is set back at every "
            "turn or does not grow by 1, when the `break` is lost, or when `looks` is used up "
            "before the loop."
        )
    if made == 5:
        return (
            "With a patience of 3 it waits for 4, as happens when the count is tested with `>`, "
            "or before it has grown."
        )
    if made != 4:
        return f"With a patience of 3 it waits for {made - 1}: look at the count and its test."
    if play(stop, [0.5, 0.9, 0.8, 0.7, 0.6, 0.55], 3)[0] != 4:
        return "A loss that only beats the one before it is taken for a new best."
    if play(stop, [0.5] * 6, 3)[0] != 4:
        return "A loss that only equals the best is not counted as a failure."
    if play(stop, [0.9, 0.8, 0.7, 0.6, *rising], 3)[0] != 8:
        return "New bests upset the count. Only a failure adds to it, and a new best sets it to 0."
    if play(stop, [0.9, 1.0, 1.1, *rising], 3)[0] != 7:
        return "When a new best follows a setback, what should that do to the count?"
    return ""


def stopping_flaws(
    stop: Callable[..., Any], val_losses: list[float], patience: int, due: int
) -> Signs:
    """Play a run that should end at measurement `due`."""
    made, kept = play(stop, val_losses, patience)
    seen = val_losses[:made]
    best = int(np.argmin(seen or [0])) + 1
    if made != due:
        advice = (
            f"It ends at measurement {made}, and should end at measurement {due}. Stop as soon as "
            f"{patience} in a row have failed to go below the lowest loss so far. "
            + why_mistimed(stop)
        ).strip()
        yield f"it stops too {'soon' if made < due else 'late'}", advice
    if not np.allclose(kept, best):
        lowest = f"The lowest loss first came at measurement {best}"
        if np.allclose(kept, made):
            yield (
                "it returns the last weights",
                f"{lowest}, but these are the weights of measurement {made}. While the loop goes "
                "on, what happens to the array that was saved, or to a view of it?",
            )
        yield (
            "it returns other weights",
            f"{lowest}, but these weights are from measurement {np.mean(kept):g}. Save a "
            "copy at each new best, and at no other time.",
        )
