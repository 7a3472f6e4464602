"""Known ways to go wrong in the lesson's exercises."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from course_lib.checks import Array
from course_lib.lessons.batch_size.experiments import gradient_noise
from course_lib.ui import Mistake

BatchGradient = Callable[[Array, Array], Any]


def distances(grads: Array, full: Array) -> Array:
    return np.linalg.norm(grads - full, axis=1)


NOISE = [
    Mistake(
        "it is the square of the noise",
        "That is the variance, which falls as 1/N. Its root is a length, like the gradient's.",
        lambda g, full: gradient_noise(g, full) ** 2,
    ),
    Mistake(
        "averaged over the parameters too",
        "A squared distance is a sum over the parameters (axis 1). Only the batches are "
        "averaged, and the root comes last.",
        lambda g, full: np.sqrt(np.mean((g - full) ** 2)),
        lambda g, full: np.mean((g - full) ** 2),
    ),
    Mistake(
        "summed over the batches",
        "This noise would grow with the number of batches measured. Sum the squares along each "
        "row (axis 1), and average over the rows.",
        lambda g, full: np.linalg.norm(g - full),
        lambda g, full: np.sqrt(((g - full) ** 2).sum(axis=0).mean()),
        lambda g, full: distances(g, full).sum(),
    ),
    Mistake(
        "the root comes before the mean",
        "The mean distance is a fair measure too, but the 1/sqrt(N) law is exact only if you "
        "average the squared distances and take the root last.",
        lambda g, full: distances(g, full).mean(),
        lambda g, full: np.linalg.norm(g - full) / len(g),
        lambda g, full: np.abs(g - full).mean(),
    ),
    Mistake(
        "the distances are not squared",
        "It is the root of the mean distance. Square each distance before you average.",
        lambda g, full: np.sqrt(distances(g, full).mean()),
    ),
    Mistake(
        "the errors cancel",
        "It comes out as it does when differences are added up before they are squared, so "
        "that a plus hides a minus. Square every entry of `grads - full` first.",
        lambda g, full: np.linalg.norm(g.mean(axis=0) - full),
        lambda g, full: np.sqrt(np.mean((g - full).sum(axis=1) ** 2)),
    ),
    Mistake(
        "not measured from the full gradient",
        "Measure each row's distance from `full`. It is the true mean, so there is no need to "
        "estimate one from the rows, as `np.std` and `np.var` do.",
        lambda g, full: gradient_noise(g, 0 * full),
        lambda g, full: np.sqrt(g.var(axis=0).sum()),
        lambda g, full: np.sqrt(g.var(axis=0, ddof=1).sum()),
        lambda g, full: np.std(g),
        lambda g, full: np.std(g - full),
        lambda g, full: np.std(distances(g, full)),
    ),
    Mistake(
        "lengths are compared, not gradients",
        "Two gradients can be equally long and point different ways. Subtract first, and then "
        "take the length.",
        lambda g, full: np.sqrt(np.mean((distances(g, 0 * full) - np.linalg.norm(full)) ** 2)),
    ),
    Mistake(
        "the mean divides by one batch too few",
        "That correction is for a centre that was estimated from the rows. `full` is exact.",
        lambda g, full: np.linalg.norm(g - full) / np.sqrt(len(g) - 1),
    ),
    Mistake(
        "it is not one number",
        "Sum the squares over the parameters and average them over the batches, so that both "
        "axes are gone before the root.",
        distances,
        lambda g, full: np.sqrt(np.mean((g - full) ** 2, axis=0)),
        lambda g, full: np.sqrt(np.mean((g - full) ** 2, axis=1)),
    ),
]


def weighted(weights: Callable[[Array, int], Array]) -> Callable[..., Array]:
    """Add up the chunks' gradients, times `weights(rows in each chunk, chunk)`."""

    def accumulate(gradient: BatchGradient, X: Array, y: Array, chunk: int) -> Array:
        parts = [slice(start, start + chunk) for start in range(0, len(y), chunk)]
        sizes = np.array([len(y[rows]) for rows in parts])
        return weights(sizes, chunk) @ np.array([gradient(X[rows], y[rows]) for rows in parts])

    return accumulate


ACCUMULATION = [
    Mistake(
        "right only when the chunks are equally large",
        "Work out by hand what share of the result comes from each example below.",
        weighted(lambda n, chunk: n**0 / len(n)),
    ),
    Mistake(
        "divided by the rows twice",
        "`gradient` has already divided by the rows of its chunk. Multiply each result by "
        "that number before you divide the total by `len(y)`.",
        weighted(lambda n, chunk: n**0 / n.sum()),
        weighted(lambda n, chunk: 1 / n / len(n)),
    ),
    Mistake(
        "the weights do not add up to 1",
        "The chunks count in the right proportions. If each is multiplied by its rows, divide "
        "the total by the number of examples, once, and by nothing else.",
        weighted(lambda n, chunk: n / len(n)),
        weighted(lambda n, chunk: n / n.sum() / len(n)),
        weighted(lambda n, chunk: n / chunk / len(n)),
        weighted(lambda n, chunk: n / n.sum() ** 2),
    ),
    Mistake(
        "every chunk counts as full",
        "The last chunk may have fewer than `chunk` rows. Weight it by the rows that it has.",
        weighted(lambda n, chunk: n**0 * chunk / n.sum()),
        weighted(lambda n, chunk: n**0 * chunk / len(n)),
    ),
    Mistake(
        "the last rows are dropped",
        "The short chunk's examples belong to the batch too. Keep them, with less weight.",
        weighted(lambda n, chunk: (n == chunk) / np.sum(n == chunk)),
        weighted(lambda n, chunk: (n == chunk) * chunk / n.sum()),
    ),
    Mistake(
        "a sum for a mean",
        "A summed gradient grows with the batch, which raises the learning rate unseen. "
        "Each example should have a weight of 1 / len(y).",
        weighted(lambda n, chunk: n),
        weighted(lambda n, chunk: n**0),
    ),
    Mistake(
        "the short chunk is left out of the count",
        "The total is divided by the number of full chunks, as `len(y) // chunk` gives. Think in "
        "examples: each should have a weight of 1 / len(y).",
        weighted(lambda n, chunk: n**0 / (n.sum() // chunk)),
    ),
    Mistake(
        "only the last chunk counts",
        "That happens when each chunk's result replaces the total. Add it to the total.",
        weighted(lambda n, chunk: n * np.eye(len(n))[-1] / n.sum()),
    ),
    Mistake(
        "a slice has no length",
        "A slice only says where to cut. `len(y[rows])` counts the rows that it takes.",
        lambda gradient, X, y, chunk: len(slice(0, chunk)),  # type: ignore[arg-type]
    ),
]

SCALING = [
    Mistake(
        "no ceiling",
        "The scaling is right. Now keep the result from passing `max_lr`.",
        lambda n, base, lr, top: lr * n / base,
    ),
    Mistake(
        "the ceiling is a floor",
        "The rate is never below `max_lr`. A ceiling takes the smaller of two numbers: `min`.",
        lambda n, base, lr, top: max(lr * n / base, top),
    ),
    Mistake(
        "the ceiling holds the wrong number",
        "It acts as if it limited the ratio of the batches. Scale the rate first, and then "
        "limit the result.",
        lambda n, base, lr, top: lr * min(n / base, top),
    ),
    Mistake(
        "past the ceiling, the rate falls back",
        "Below the ceiling it is right. Where the rule asks for more, return `max_lr` itself.",
        lambda n, base, lr, top: lr * n / base if lr * n / base <= top else lr,
    ),
    Mistake(
        "a smaller batch keeps the base rate",
        "The rule works both ways: half the batch takes half the rate.",
        lambda n, base, lr, top: min(lr * max(n / base, 1), top),
    ),
    Mistake(
        "the ratio is upside down",
        "A larger batch makes fewer updates, so each has to go further.",
        lambda n, base, lr, top: min(lr * base / n, top),
        lambda n, base, lr, top: lr * base / n,
    ),
    Mistake(
        "square-root scaling",
        "That rule is used with Adam. With SGD, k times the batch takes k times the rate.",
        lambda n, base, lr, top: min(lr * math.sqrt(n / base), top),
        lambda n, base, lr, top: lr * math.sqrt(n / base),
    ),
    Mistake(
        "rounded down",
        "A batch smaller than the base gets a rate of 0, as happens with `//`, `int` or `round`. "
        "Use `/` alone.",
        lambda n, base, lr, top: min(lr * (n // base), top),
        lambda n, base, lr, top: min(lr * n // base, top),
    ),
    Mistake(
        "the base batch does not get the base rate",
        "At `batch_size == base_batch` the rate must come out as `base_lr`.",
        lambda n, base, lr, top: min(lr * n, top),
        lambda n, base, lr, top: min(n / base, top),
        lambda n, base, lr, top: min(lr * (n - base), top),
    ),
    Mistake(
        "a decimal is used where a whole number belongs",
        "`np.min(a, b)` does that, since it takes b for an axis. The smaller of two numbers is "
        "`min(a, b)`.",
        lambda n, base, lr, top: np.min(lr * n / base, top),
    ),
]
