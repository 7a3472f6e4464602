"""Known ways to go wrong in the lesson's exercises."""

from collections.abc import Callable
from typing import Any

import numpy as np

from course_lib.checks import Array
from course_lib.lessons.gradcheck.experiments import Function, numerical_gradient, relative_error
from course_lib.ui import Mistake
from course_lib.ui.exercises.wrong_kernels import silu_with

Size = Callable[[Array, Array], Any]


def entrywise(formula: Callable[[Function, Array, Array, float], float]) -> Callable[..., Array]:
    """A numerical gradient that gets each entry from `formula(f, x, nudge, h)`."""

    def gradient(f: Function, x: Array, h: float) -> Array:
        nudges = h * np.eye(x.size).reshape(-1, *x.shape)
        return np.reshape([formula(f, x, nudge, h) for nudge in nudges], x.shape)

    return gradient


def central(f: Function, x: Array, nudge: Array, h: float) -> float:
    return (f(x + nudge) - f(x - nudge)) / (2 * h)


def never_restored(f: Function, x: Array, nudge: Array, h: float) -> float:
    slope = central(f, x, nudge, h)
    x -= nudge
    return slope


def never_cleared(f: Function, x: Array, nudge: Array, h: float) -> float:
    so_far = np.arange(x.size).reshape(x.shape) <= nudge.argmax()
    return central(f, x, h * so_far, h)


def row_by_row(count: Callable[[Array], int]) -> Callable[..., Array]:
    def gradient(f: Function, x: Array, h: float) -> Array:
        grad = np.zeros(x.shape)
        for i in range(count(x)):
            nudge = np.zeros(x.shape)
            nudge[i] = h
            grad[i] = central(f, x, nudge, h)
        return grad

    return gradient


CENTRAL = [
    Mistake(
        "a one-sided difference",
        "Step to both sides: compare f at x + h with f at x - h, which are 2h apart.",
        entrywise(lambda f, x, d, h: (f(x + d) - f(x)) / h),
        entrywise(lambda f, x, d, h: (f(x) - f(x - d)) / h),
    ),
    Mistake(
        "every slope is twice too large",
        "The two points are 2h apart, so divide by `2 * h`.",
        entrywise(lambda f, x, d, h: 2 * central(f, x, d, h)),
    ),
    Mistake(
        "the division is misplaced",
        "These slopes come of missing brackets: `/ 2 * h` multiplies by h, and `a - b / c` "
        "divides only b. Write `(up - down) / (2 * h)`.",
        entrywise(lambda f, x, d, h: (f(x + d) - f(x - d)) / 2 * h),
        entrywise(lambda f, x, d, h: f(x + d) - f(x - d) / (2 * h)),
    ),
    Mistake(
        "every slope has the wrong sign",
        "Subtract f at x - h from f at x + h.",
        entrywise(lambda f, x, d, h: -central(f, x, d, h)),
    ),
    Mistake(
        "the second point is x itself",
        "That happens when h is added and then subtracted in place, which only brings you back "
        "to x. Go on to x - h.",
        entrywise(lambda f, x, d, h: (f(x + d) - f(x)) / (2 * h)),
    ),
    Mistake(
        "all entries move at once",
        "That measures the sum of all the slopes, as `f(x + h)` does. Move one entry at a time.",
        lambda f, x, h: (f(x + h) - f(x - h)) / (2 * h),
        entrywise(lambda f, x, d, h: (f(x + h) - f(x - h)) / (2 * h)),
    ),
    Mistake(
        "earlier entries move too",
        "Each slope includes those before it, as happens when one array of nudges is used again "
        "without being set back to 0.",
        entrywise(never_cleared),
    ),
    Mistake(
        "it works only on a vector",
        "In a matrix, `x[i]` is a row. `for index in np.ndindex(x.shape)` visits each entry.",
        row_by_row(len),
        row_by_row(np.size),
        lambda f, x, h: row_by_row(len)(f, x, h).reshape(len(x), -1)[:, 0],
    ),
    Mistake(
        "the gradient is flat",
        "The slopes are right. Return them in the shape of x.",
        lambda f, x, h: numerical_gradient(f, x, h).ravel(),
    ),
    Mistake(
        "only the first slope is measured",
        "That happens when `return` is inside the loop.",
        entrywise(lambda f, x, d, h: central(f, x, d, h) * (d.argmax() == 0)),
    ),
    Mistake(
        "every slope is 0",
        "Does f see two different points? `up = x` is only a second name for x, so two nudges "
        "cancel, while a nudge to `x.flatten()` never reaches x. And is each slope stored in the "
        "array that you return?",
        lambda f, x, h: np.zeros(x.shape),
    ),
    Mistake(
        "the entry is not put back",
        "Each entry stays at x - h, so later slopes are measured at another point. Restore "
        "it, or work on a fresh copy each time.",
        entrywise(never_restored),
        lambda f, x, h: entrywise(never_restored)(f, x.copy(), h),
    ),
    Mistake(
        "the step is not h",
        "These are central differences with another step. Go to x + h and x - h, with the `h` "
        "that you are given.",
        lambda f, x, h: numerical_gradient(f, x),
        lambda f, x, h: numerical_gradient(f, x, h / 2),
    ),
]


def larger(a: Array, n: Array) -> Array:
    return np.maximum(np.abs(a), np.abs(n))


def over(size: Size, top: Size = lambda a, n: np.abs(a - n)) -> list[Size]:
    """`top(a, n) / size(a, n)`: bare, and with a guard against dividing by 0."""
    return [
        lambda a, n: top(a, n) / size(a, n),
        lambda a, n: np.where(size(a, n) == 0, 0, top(a, n) / size(a, n)),
    ]


def guarded(guard: Size, amount: float) -> Size:
    return lambda a, n: np.abs(a - n) / guard(larger(a, n), np.array(amount))


RELATIVE = [
    Mistake(
        "0 / 0",
        "Two zeros agree perfectly, and ReLU networks are full of them. Return 0 there.",
        over(larger)[0],
    ),
    Mistake(
        "negative numbers go wrong",
        "Gradients can be negative. Take `np.abs` of the difference a - n, and of a and n before "
        "you choose the larger.",
        *over(np.maximum),
        *over(lambda a, n: np.abs(np.maximum(a, n))),
        *over(larger, top=np.subtract),
        *over(larger, top=lambda a, n: np.abs(np.abs(a) - np.abs(n))),
    ),
    Mistake(
        "divided by the sum",
        "Some people do divide by |a| + |n|. Our thresholds are for the larger of the two.",
        *over(lambda a, n: np.abs(a) + np.abs(n)),
        over(lambda a, n: np.maximum(np.abs(a) + np.abs(n), 1e-8))[0],
    ),
    Mistake(
        "not divided by the larger of the two",
        "Divide each entry by whichever of its own |a| and |n| is larger: `np.maximum`.",
        *over(lambda a, n: np.abs(n)),
        *over(lambda a, n: np.abs(a)),
        *over(lambda a, n: np.minimum(np.abs(a), np.abs(n))),
        over(lambda a, n: larger(a, n).max())[0],
        lambda a, n: np.abs(a - n),
    ),
    Mistake(
        "tiny gradients get too small an error",
        "1e-9 against 2e-9 is still 50% off. A guard against 0 / 0 hides that, unless it is far "
        "smaller than they are. Change only the entries where both are exactly 0.",
        *(guarded(np.add, 10.0**-k) for k in range(5, 12)),
        *(guarded(np.maximum, 10.0**-k) for k in range(5, 9)),
    ),
    Mistake(
        "one zero is forgiven",
        "The error is 0 only where both are 0. A gradient of 0 against a slope of 3 is wrong.",
        lambda a, n: np.where((a == 0) | (n == 0), 0, relative_error(a, n)),
    ),
    Mistake(
        "one number for the whole array",
        "Return an error for each entry, so that we can see which are wrong.",
        lambda a, n: relative_error(a, n).max(),
        lambda a, n: relative_error(a, n).mean(),
        lambda a, n: np.linalg.norm(a - n) / max(np.linalg.norm(a), np.linalg.norm(n)),
    ),
    Mistake(
        "an array is used as one number",
        "`max`, `if`, `and` and `np.max` do not work entry by entry. `np.maximum`, `np.where` "
        "and `&` do.",
        over(lambda a, n: max(np.abs(a), np.abs(n)))[0],
        over(lambda a, n: np.max(np.abs(a), np.abs(n)))[0],
    ),
]

SWISH = [
    Mistake(
        "right only where dy is 1",
        "That is all that the check of `y.sum()` tried. What should dx be where dy is 0?",
        silu_with(lambda x, s, dy: dy * s + x * s * (1 - s)),
    ),
    Mistake(
        "half of the product rule",
        "x and s both depend on x, so the slope of their product has two terms.",
        silu_with(lambda x, s, dy: dy * s),
        silu_with(lambda x, s, dy: dy * x * s * (1 - s)),
    ),
    Mistake(
        "dy is applied twice",
        "A term of dx grows with the square of dy, as happens when a dy in front of the brackets "
        "meets another inside them. Every term needs it once.",
        silu_with(lambda x, s, dy: dy * (dy * s + x * s * (1 - s))),
        silu_with(lambda x, s, dy: dy * (s + dy * x * s * (1 - s))),
        silu_with(lambda x, s, dy: dy * dy * (s + x * s * (1 - s))),
    ),
    Mistake(
        "dx is not dy times the whole slope",
        "The chain rule multiplies every term of the slope by dy, once.",
        silu_with(lambda x, s, dy: s + x * s * (1 - s)),
        silu_with(lambda x, s, dy: s + dy * x * s * (1 - s)),
        silu_with(lambda x, s, dy: dy + s + x * s * (1 - s)),
        silu_with(lambda x, s, dy: dy.sum() * (s + x * s * (1 - s))),
    ),
]
