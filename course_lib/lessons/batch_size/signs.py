"""Questions for a wrong answer that acts like no known mistake."""

from collections.abc import Callable
from typing import Any

import numpy as np

from course_lib.checks import Array
from course_lib.ui.exercises.probing import Signs, listed, same


def noise(measure: Callable[..., Any]) -> Signs:
    """Change the gradients in ways whose effect on the noise is known."""
    grads, full = np.array([[4.0, -3, 2], [2, 5, -1]]), np.array([1.0, 1, 0])
    base = measure(grads, full)
    if np.isfinite(base) and not same(measure(grads + 5, full + 5), base):
        yield (
            "not measured from the full gradient",
            "Only the differences `grads - full` should count. Subtract first, and then square.",
        )
    if not same(measure(2 * full - grads, full), base):
        yield (
            "the differences are not squared one by one",
            "An error should count alike in either direction. Subtract `full` from each row, and "
            "square every entry of that before you add anything up.",
        )
    if not same(doubled := measure(2 * grads, 2 * full), 2 * base):
        yield (
            "the squares and the root do not match",
            f"Errors twice as large give {doubled / base:.3g} times the noise. Square once, and "
            "take one root, last of all. `np.linalg.norm` does both.",
        )
    if not same(measure(grads[::-1], full), base):
        yield (
            "the batches do not count alike",
            "Their order matters, as happens when a loop's total is overwritten (`=` for `+=`), "
            "or when only one row is used.",
        )
    if not same(measure(np.tile(grads, (2, 1)), full), base):
        yield (
            "the batches are not averaged",
            "Listing every batch twice changes the noise. Add up the rows' squared distances, and "
            "divide by the number of rows, once, before the root.",
        )
    if not same(measure(np.pad(grads, ((0, 0), (0, 2))), np.pad(full, (0, 2))), base):
        yield (
            "the number of parameters counts",
            "Parameters with no error change the noise. Sum over them (axis 1), with no division.",
        )
    if not same(single := measure(np.array([[3.0, -4]] * 2), np.zeros(2)), 5):
        yield (
            "a batch's error is not its distance from the full gradient",
            f"When every batch is off by (3, -4), the noise is 5, but this gives {single:.3g}. "
            "Square each entry of the difference, and sum along the row.",
        )
    yield (
        "the distances are wrongly combined",
        "It is right when all the batches are alike. Take the mean of the squared distances, and "
        "then the root.",
    )


def accumulation(accumulate: Callable[..., Any]) -> Signs:
    """With a row of the identity matrix for each example, the result lists their shares."""
    rows, chunk = 8, 3

    def gradient(X: Array, y: Array) -> Array:
        return (X * y[:, None]).mean(axis=0)

    shares = np.asarray(accumulate(gradient, np.eye(rows), np.ones(rows), chunk))
    seen = (
        f"With {rows} examples in chunks of {chunk}, their shares of the result are "
        f"{listed(shares)}. Each should be 1/{rows}."
    )
    if not shares.all():
        yield "some examples are left out", f"{seen} Every chunk must be added to the total."
    if not same(shares[:6], shares[0]):
        yield (
            "the full chunks' examples do not count alike",
            f"{seen} That happens when chunks overlap, or when the total is divided or weighted "
            "inside the loop by something that grows.",
        )
    if not same(shares, shares[0]):
        yield (
            f"the short chunk counts too {'much' if shares[-1] > shares[0] else 'little'}",
            f"{seen} Multiply each chunk's mean by the number of rows that it really has.",
        )
    if not same(shares, 1 / rows):
        yield (
            "the weights do not add up to 1",
            f"{seen} Divide the chunks' sums by the number of examples, once.",
        )
    y = np.arange(1.0, rows + 1)
    if not same(accumulate(gradient, np.eye(rows), y, chunk), y / rows):
        yield "examples get other rows' labels", "Cut X and y with the same slice."
    yield (
        "it fails when the chunks fit exactly",
        "It is right with a short last chunk. `len(y) % chunk` is 0 when the last one is full.",
    )


def scaling(rate: Callable[..., Any]) -> Signs:
    """Try the rule far below a ceiling, and then the ceiling."""
    base, twice, half = (rate(size, 20, 0.01, 1000.0) for size in (20, 40, 10))
    if min(base, twice, half) >= 1000:
        yield "the ceiling is a floor", "A ceiling takes the smaller of two numbers: `min`."
    if not same(base, 0.01):
        yield (
            "the base batch does not get the base rate",
            f"With `batch_size == base_batch` and a `base_lr` of 0.01, it gives {base:.3g}. "
            "Multiply `base_lr` by the ratio of the two batches.",
        )
    if twice < base:
        yield (
            "the ratio is upside down",
            "A larger batch makes fewer updates, so each goes further.",
        )
    if not same([twice, half, rate(30, 20, 0.01, 1000.0)], [0.02, 0.005, 0.015]):
        yield (
            "the rate is not in proportion to the batch",
            "From 0.01 at a batch of 20, batches of 10, 30 and 40 should get 0.005, 0.015 and "
            "0.02. Use the ratio as it is, with no power, floor or rounding.",
        )
    if not same(rate(40, 20, 0.01, 0.3), 0.02):
        yield (
            "the ceiling acts too soon",
            "It changes a rate that lies below it. Compare `max_lr` with the scaled rate itself.",
        )
    if not same(capped := rate(4000, 20, 0.01, 0.3), 0.3):
        yield (
            "the ceiling is not `max_lr`",
            f"Where the rule asks for 2 and `max_lr` is 0.3, it gives {capped:.3g}. Scale the "
            "rate first, and return the smaller of that and `max_lr`.",
        )
