"""Questions for a wrong answer that acts like no known mistake."""

from collections.abc import Callable
from typing import Any

import numpy as np

from course_lib import nn
from course_lib.checks import Array
from course_lib.ui.exercises.probing import Signs, recipe, same


def central(gradient: Callable[..., Any]) -> Signs:
    """Watch where f is measured, and then what becomes of the measurements."""
    start, h, slopes = np.arange(1.0, 7).reshape(2, 3), 0.25, np.array([[2.0, 3, 5], [7, 11, 13]])
    x, visited = start.copy(), []

    def f(point: Array) -> float:
        visited.append((point - start).ravel().round(9))
        return np.sum(slopes * point)

    got = np.asarray(gradient(f, x, h))
    moves = np.reshape(visited, (-1, x.size))
    if not same(x, start):
        yield "the entry is not put back", "x comes back changed. Undo each nudge, or nudge a copy."
    if np.count_nonzero(moves, axis=1).max(initial=0) > 1:
        yield (
            "several entries move at once",
            "f is called with more than one entry away from x, as happens when an index picks a "
            "whole row, or when an earlier nudge is not undone.",
        )
    if missed := np.sum(~moves.any(axis=0)):
        yield (
            "some entries are never nudged",
            f"f never sees a change in {missed} of the {x.size} entries of a 2 x 3 array. "
            "`for index in np.ndindex(x.shape)` visits them all.",
        )
    up, down = moves.max(axis=0), moves.min(axis=0)
    if not np.all((up > 0) & (down < 0)):
        yield "a one-sided difference", "f is measured on one side of x only. Go to both sides."
    if not (same(up, h) and same(down, -h)):
        yield (
            "the step is not h",
            f"With h = {h}, entries move by up to {up.max():+.3g} and {down.min():+.3g}. Add "
            "and subtract the `h` that you are given.",
        )
    measured = "f is measured at the right points"
    if same(np.sort(got, axis=None), slopes.ravel()) and not same(got, slopes):
        yield "the slopes are out of order", "Store each at the index of the entry that was nudged."
    if (factor := recipe(got, slopes)) is not None and not same(factor, 1):
        yield (
            "the difference is not divided by 2h",
            f"{measured}, but with h = {h} each slope is {factor[0]:.3g} times what it should be. "
            "Write `(up - down) / (2 * h)`.",
        )
    if not same(got, slopes):
        yield (
            "the measurements are wrongly combined",
            f"{measured}. Each entry's slope is `(up - down) / (2 * h)`, stored at its own index.",
        )


def relative(error: Callable[..., Any]) -> Signs:
    """Each trial adds one difficulty."""

    def at(a: float, n: float) -> float:
        return error(np.array([a], float), np.array([n], float))[0]

    if min(at(4, 5), at(5, 4)) < 0:
        yield "the error can be negative", "It is a size, so take `np.abs` of the difference."
    for a, n in (4, 5), (5, 4), (2, 8):
        if not same(at(a, n), abs(a - n) / max(a, n)):
            yield (
                "it is not the difference over the larger of the two",
                f"{a} against {n} gives {at(a, n):.4g}, and should give {abs(a - n)} / "
                f"{max(a, n)}. The whole difference goes on top, and `np.maximum` of the sizes "
                "below.",
            )
    if not same([at(-4, -5), at(-5, -4), at(2, -2), at(-2, 2)], [0.2, 0.2, 2, 2]):
        yield (
            "negative numbers go wrong",
            "Take `np.abs` of the difference a - n, and of a and n before you choose the larger.",
        )
    if not same([at(0, 3), at(3, 0)], 1):
        yield "one zero is treated like two", "0 against 3 has an error of 1, in either order."
    if not same(at(0, 0), 0):
        yield "two zeros go wrong", f"They give {at(0, 0):.3g}. They agree, so return 0 there."
    if not same([at(1e-9, 2e-9), at(0.1, 0.2)], 0.5):
        yield (
            "small gradients go wrong",
            "1e-9 against 2e-9 is still 50% off. A floor, an added epsilon, rounding and "
            "`np.isclose` all hide that. Change only the entries where both are exactly 0.",
        )
    if not same(error(np.array([4.0, 50, 0]), np.array([5.0, 100, 0])), [0.2, 0.5, 0]):
        yield (
            "the entries affect one another",
            "Each is right alone and wrong in company, as happens when `np.max`, `.any()` or a "
            "norm takes in the whole array. `np.maximum` and `np.where` work entry by entry.",
        )


def swish(kernel: Callable[..., Any]) -> Signs:
    x, dy = np.linspace(-2, 3, 6), np.linspace(3, -1, 6)
    s = nn.sigmoid(x)[0]
    y, backward = kernel(x.copy())
    if not same(y, x * s):
        yield "the forward pass has changed", "It was right: y is x times the sigmoid of x."
    slope = s + x * s * (1 - s)
    if not same(backward(np.ones(6)), slope):
        yield (
            "the slope has changed",
            "It fails even where dy is 1, which the code that you were given did not. Put back "
            "its slope, `s + x * s * (1 - s)`, and change only what dy multiplies.",
        )
    if not same(kernel(x)[1](dy.copy()), dy * slope):
        yield (
            "dx is not dy times the whole slope",
            "The slope is right. Every term of it must be multiplied by that entry's dy, once.",
        )
