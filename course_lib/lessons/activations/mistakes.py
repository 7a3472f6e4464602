"""Known ways to get an activation wrong. Those that `signs` can name are left to it."""

from collections.abc import Callable
from typing import Any

import numpy as np

from course_lib import nn
from course_lib.checks import Array
from course_lib.nn.kernel import Kernel, Output
from course_lib.ui import Mistake
from course_lib.ui.exercises.wrong_kernels import kernel_of, silu_with

Formula = Callable[[Array], Any]
Gradient = Callable[[Array, Array], Array]


def ramp(x: Array) -> Array:
    return np.maximum(x, 0)


def leak(x: Array) -> Array:
    return np.where(x > 0, x, 0.01 * x)


def backwards(output: Formula, *gradients: Gradient) -> list[Kernel]:
    """One forward pass with each of these `gradient(x, dy)`."""
    return [kernel_of(output, gradient) for gradient in gradients]


def with_slopes(output: Formula, right: float, left: float) -> Kernel:
    """A kernel whose backward takes these for the slopes on either side of zero."""
    return kernel_of(output, lambda x, dy: dy * np.where(x > 0, right, left))


def forgetful(kernel: Kernel) -> Mistake:
    latest = {}

    def version(x: Array) -> Output:
        y, latest["backward"] = kernel(x)
        return y, lambda dy: latest["backward"](dy)

    return Mistake(
        "backward remembers only the latest call",
        "After a second call, the first `backward` uses the second input, as happens when it is "
        "kept in a global. A network calls the kernel once for each layer, so keep it local.",
        version,
    )


RELU = [
    Mistake(
        "the gate looks at dy",
        "A negative `dy` never gets through. The input `x` alone should decide what passes.",
        *backwards(
            ramp, lambda x, dy: ramp(dy), lambda x, dy: ramp(dy) * (x > 0), lambda x, dy: dy > 0
        ),
    ),
    Mistake(
        "the output is used as the slope",
        "`dx` grows with x. Where x is positive the output is x, but the slope is 1.",
        *backwards(ramp, lambda x, dy: dy * ramp(x), lambda x, dy: dy * x),
    ),
    Mistake(
        "the slope of a square",
        "`dx` is `dy` times 2x, which suits `square`. ReLU's slope is 1 or 0.",
        kernel_of(ramp, lambda x, dy: dy * 2 * x),
    ),
    Mistake(
        "the gate is always open",
        "`dy` gets through where x is negative, and the slope there is 0. This happens with no "
        "test at all, or with `y >= 0`, which is true everywhere.",
        with_slopes(ramp, 1, 1),
    ),
    Mistake(
        "the gate is the wrong way round",
        "`dy` is stopped where x is positive. That is where the slope is 1.",
        with_slopes(ramp, 0, 1),
    ),
    Mistake(
        "something gets back where x is negative",
        "Left of zero ReLU is flat, so `dx` there is exactly 0.",
        with_slopes(ramp, 1, -1),
        with_slopes(ramp, 1, 0.01),
        kernel_of(ramp, lambda x, dy: np.where(x > 0, dy, x)),
    ),
    Mistake(
        "dy is added",
        "`dx` is `dy` plus the slope. The chain rule multiplies them.",
        kernel_of(ramp, lambda x, dy: dy + (x > 0)),
    ),
    Mistake(
        "no slope at zero",
        "Where x is exactly 0, `dx` is NaN, as comes of dividing by x. Compare x with 0.",
        kernel_of(ramp, lambda x, dy: dy * ramp(x) / x),
    ),
    Mistake(
        "np.max for np.maximum",
        "`y` holds only the largest entries, as `np.max(x, 0)` gives: its 0 is an axis. "
        "`np.maximum(x, 0)` compares each entry with 0.",
        *backwards(
            lambda x: np.max(x, 0),
            lambda x, dy: dy * (x > 0),
            lambda x, dy: dy * (np.max(x, 0) > 0),
        ),
    ),
    Mistake(
        "the output is not max(x, 0)",
        "`y` should be x itself where x is positive, and 0 everywhere else.",
        with_slopes(lambda x: np.minimum(x, 0), 1, 0),
        with_slopes(lambda x: np.minimum(x, 0), 0, 1),
        with_slopes(lambda x: x > 0, 1, 0),
        with_slopes(np.abs, 1, 0),
        with_slopes(leak, 1, 0.01),
    ),
    forgetful(nn.relu),
]

LEAKY_RELU = [
    Mistake(
        "the slope depends on dy",
        "At one and the same x, a positive and a negative `dy` are multiplied by different "
        "numbers. What should a slope depend on?",
        *backwards(
            leak,
            lambda x, dy: leak(dy),
            lambda x, dy: np.where((x > 0) & (dy > 0), dy, 0.01 * dy),
            lambda x, dy: np.where(x * dy > 0, dy, 0.01 * dy),
            lambda x, dy: -leak(-dy),
            lambda x, dy: ramp(dy),
        ),
    ),
    Mistake(
        "no leak on the way back",
        "That is ReLU's backward, and units could still die. Left of zero the slope is 0.01.",
        with_slopes(leak, 1, 0),
    ),
    Mistake(
        "dy is left out",
        "On one side of zero or on both, `dx` does not depend on `dy`. It is always `dy` times "
        "the slope.",
        *backwards(
            leak,
            lambda x, dy: np.where(x > 0, 1, 0.01),
            lambda x, dy: np.where(x > 0, dy, 0.01),
            lambda x, dy: np.where(x > 0, 1, 0.01 * dy),
            lambda x, dy: np.where(dy > 0, 1, 0.01),
            lambda x, dy: leak(x),
        ),
    ),
    Mistake(
        "the output is used as the slope",
        "`dx` grows with the size of x. The outputs are x and 0.01 x, but the slopes are just 1 "
        "and 0.01.",
        *backwards(
            leak,
            lambda x, dy: dy * leak(x),
            lambda x, dy: np.where(x > 0, dy, 0.01 * x * dy),
            lambda x, dy: np.where(x > 0, dy, 0.01 * x),
        ),
    ),
    Mistake(
        "the two slopes are swapped",
        "The slope is 1 right of zero and 0.01 left of it. Yours are the other way round.",
        with_slopes(leak, 0.01, 1),
    ),
    Mistake(
        "one slope everywhere",
        "`dy` is multiplied by the same number on both sides of zero, but the function bends.",
        with_slopes(leak, 1, 1),
        with_slopes(leak, 0.01, 0.01),
    ),
    Mistake(
        "the wrong slope on the left",
        "Left of zero the task's output is 0.01 x, so the slope there is +0.01.",
        *(with_slopes(leak, 1, left) for left in (-0.01, 0.1, 0.001, 1e-4, 100)),
        with_slopes(lambda x: np.maximum(x, 0.1 * x), 1, 0.1),
        with_slopes(ramp, 1, 0),
    ),
    forgetful(nn.leaky_relu),
]


def silu_with_slopes(*slopes: Gradient) -> list[Kernel]:
    """SiLU, with each of these `slope(x, sigmoid of x)`."""

    def version(slope: Gradient) -> Kernel:
        return silu_with(lambda x, s, dy: dy * slope(x, s))

    return [version(slope) for slope in slopes]


SILU = [
    Mistake(
        "half of the product rule",
        "Both factors depend on x, so the slope has two terms: (uv)' = u'v + uv'.",
        *silu_with_slopes(lambda x, s: s, lambda x, s: x * s * (1 - s), lambda x, s: s * (1 - s)),
    ),
    Mistake(
        "dy multiplies only one term",
        "`dy` has to multiply the whole slope. Brackets round the two terms see to that.",
        silu_with(lambda x, s, dy: dy * s + x * s * (1 - s)),
        silu_with(lambda x, s, dy: s + x * s * (1 - s) * dy),
    ),
    Mistake(
        "dy is counted twice",
        "One term is multiplied by `dy` twice, as happens when `dy` multiplies what the "
        "sigmoid's own `backward(dy)` returns. That already includes it.",
        silu_with(lambda x, s, dy: dy * (s + x * s * (1 - s) * dy)),
    ),
    Mistake(
        "a factor of x too many",
        "The second term of the product rule has x in it twice, as happens when the sigmoid's "
        "`backward(x)` is taken for its slope. That is x times the slope.",
        *silu_with_slopes(lambda x, s: s + x * x * s * (1 - s)),
    ),
    Mistake(
        "the sigmoid's slope is wrong",
        "The second term should be x times `s * (1 - s)`, where `s` is the sigmoid of x, and it "
        "is added to the first.",
        *silu_with_slopes(
            lambda x, s: s + x * (1 - s),
            lambda x, s: s + x * s,
            lambda x, s: s - x * s * (1 - s),
            lambda x, s: s + x * s * (1 + s),
            lambda x, s: s + x * (1 - s**2),
            lambda x, s: s + x * x * (1 - x),
            lambda x, s: s + x * s * (1 - x * s),
            lambda x, s: s + x * x * s * (1 - x * s),
        ),
    ),
    Mistake(
        "the slope of another function",
        "`dx` is `dy` times y (1 - y). That rule holds only where y is the sigmoid itself.",
        *silu_with_slopes(lambda x, s: x * s * (1 - x * s)),
    ),
    Mistake(
        "a pair is used as an array",
        "This error comes of doing arithmetic on a pair, such as the `(y, backward)` that "
        "`nn.sigmoid` returns. Unpack it first: `s, _ = nn.sigmoid(x)`.",
        lambda x: x * nn.sigmoid(x),
    ),
]
