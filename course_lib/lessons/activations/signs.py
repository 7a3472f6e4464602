"""What an activation's output and backward function show about the slip in them."""

import numpy as np

from course_lib import nn
from course_lib.checks import Array
from course_lib.nn.kernel import Kernel
from course_lib.ui.exercises.probing import Signs, is_constant, same

X = np.array([-3, -1.5, -0.4, -0.002, 0.002, 0.4, 1.5, 3])
LEFT, RIGHT = X < 0, X > 0

FORGOT_DY = "What `backward` returns does not depend on `dy`. The chain rule needs `dy` × slope."
LOST_SHAPE = (
    "Each entry of the input needs one entry of its own in the result. Picking entries out, as "
    "`x[x > 0]` does, loses some, and `@`, `np.dot`, `np.sum` and `np.max` merge them."
)


def output(kernel: Kernel) -> Array:
    return np.asarray(kernel(X.copy())[0], float)


def gradient(kernel: Kernel, dy: float = 1) -> Array:
    """`dx` when every entry of `dy` is the same. At 1, that is the slope."""
    return np.asarray(kernel(X.copy())[1](np.full(X.shape, float(dy))), float)


def chain_rule(kernel: Kernel) -> Signs:
    """Whatever the function, `dx` is `dy` times something that does not depend on `dy`."""
    slope = gradient(kernel)
    if slope.shape != X.shape:
        yield "dx has the wrong shape", LOST_SHAPE
    if not np.isfinite(slope).all():
        yield "dx is not a number", "That comes of dividing by 0. `dy` is multiplied by the slope."
    if not slope.any() and not gradient(kernel, -1).any():
        yield "no gradient gets back", "`dx` is 0 everywhere. It should be `dy` times the slope."
    if same(gradient(kernel, 2), slope) and same(gradient(kernel, -1), slope):
        yield "dy is left out", FORGOT_DY
    if not same(gradient(kernel, 0), 0):
        yield (
            "part of dx is not multiplied by dy",
            "With a `dy` of 0, `dx` is not 0. `dy` has to multiply the whole slope, in every term "
            "and on both sides of zero.",
        )
    if not same(gradient(kernel, 3), 3 * slope):
        yield (
            "dy is used more than once",
            "Tripling `dy` does not triple `dx`. Work out the slope from `x` alone, and multiply "
            "it by `dy` once.",
        )
    if not same(gradient(kernel, -1), -slope):
        yield (
            "the slope depends on dy",
            "A negative `dy` is treated differently from a positive one. Only `x` decides the "
            "slope.",
        )


def of_ramp(kernel: Kernel, leak: float) -> Signs:
    """For ReLU, and for leaky ReLU."""
    y, slopes = output(kernel), np.where(RIGHT, 1, leak)
    on_the_left = f"{leak:g} x" if leak else "0"
    if y.shape != X.shape:
        yield "y has the wrong shape", LOST_SHAPE
    for side, where, wanted in ("right", RIGHT, "x itself"), ("left", LEFT, on_the_left):
        if not same(y[where], (slopes * X)[where]):
            yield f"the output is wrong {side} of zero", f"There `y` should be {wanted}."
    yield from chain_rule(kernel)
    slope = gradient(kernel)
    is_a_step = same(slope[[0, -1]], [leak, 1]) and np.isin(slope, [leak, 1]).all()
    if is_a_step and not same(slope, slopes):
        yield "the slope changes in the wrong place", "The bend is at 0: test `x > 0`."
    for side, where, wanted in ("right", RIGHT, "1"), ("left", LEFT, f"{leak:g}"):
        if not is_constant(slope[where]):
            yield (
                f"the slope varies with x {side} of zero",
                f"There the function is a straight line, so its slope is just the number {wanted}, "
                "with no `x` or `y` in it.",
            )
        if not same(slope[where], slopes[where]):
            rounded = " An array of integers or booleans cannot hold a fraction." * (
                side == "left" and leak > 0 and slope[where][0] in (0, 1)
            )
            yield (
                f"the wrong slope {side} of zero",
                f"There `dy` is multiplied by {slope[where][0]:.4g}, but the slope is {wanted}."
                + rounded,
            )


def of_silu(kernel: Kernel) -> Signs:
    y, s = output(kernel), nn.sigmoid(X)[0]
    if y.shape != X.shape:
        yield "y has the wrong shape", LOST_SHAPE
    if same(y, s):
        yield "the output is the sigmoid alone", "SiLU's output is x times the sigmoid."
    if same(y, X * (1 - s)):
        yield (
            "the sigmoid is mirrored",
            "`y` is near x on the left and near 0 on the right, as happens with `exp(x)` in place "
            "of `exp(-x)`.",
        )
    if not same(y, X * s):
        yield (
            "the output is not x times the sigmoid",
            "Mend the forward pass first. The sigmoid is `1 / (1 + np.exp(-x))`, brackets "
            "included, and `y` is its product with x.",
        )
    yield from chain_rule(kernel)
    slope, bend = gradient(kernel), s * (1 - s)
    if same(slope, s + X * bend):
        return
    if is_constant(slope / (s * X * bend)):
        yield "the two terms are multiplied", "The product rule adds them: (uv)' = u'v + uv'."
    if same(slope, X * bend - s):
        yield "the two terms are subtracted", "The product rule adds them: (uv)' = u'v + uv'."
    if any(is_constant((slope - X * bend) / first) for first in (1, X, s, X * s, 1 - s, bend)):
        yield (
            "the first term is wrong",
            "The product rule's first term is the slope of x, which is 1, times the sigmoid.",
        )
    if is_constant((slope - s) / bend):
        yield "a factor of x is missing", "The second term is x times the sigmoid's slope."
    yield (
        "the slope does not follow the product rule",
        "The slope of x × s has two terms, which are added: `s`, and x times `s * (1 - s)`. Both "
        "need `s`, the sigmoid of x, and not the output `y` or x itself.",
    )
