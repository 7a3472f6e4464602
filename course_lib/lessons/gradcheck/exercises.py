"""The lesson's exercises."""

from collections.abc import Callable
from typing import Any

import numpy as np

from course_lib import ui
from course_lib.checks import Array
from course_lib.lessons.gradcheck.experiments import Function, numerical_gradient, relative_error
from course_lib.nn.kernel import Output
from course_lib.ui import Mistake
from course_lib.ui.wrong_kernels import silu_with


def watch_gradient(gradient: Callable[..., Any], f: str, x: Array, h: float) -> dict[str, Any]:
    """The case names its function in words, so that the feedback can print it."""
    function = {"sum(x**3)": lambda x: np.sum(x**3), "sum(x)**3": lambda x: np.sum(x) ** 3}[f]
    before = x.copy()
    result = ui.returns("gradient")(lambda: gradient(function, x, h))
    # Nudging x in place is fine if it is put back, and that may leave some rounding.
    return {**result, "x is left as it was": np.allclose(x, before, rtol=0, atol=1e-12)}


def entrywise(formula: Callable[[Function, Array, Array, float], float]) -> Callable[..., Array]:
    """A numerical gradient that gets each entry from `formula(f, x, nudge, h)`."""

    def gradient(f: Function, x: Array, h: float) -> Array:
        nudges = h * np.eye(x.size).reshape(-1, *x.shape)
        return np.reshape([formula(f, x, nudge, h) for nudge in nudges], x.shape)

    return gradient


def never_restored(f: Function, x: Array, nudge: Array, h: float) -> float:
    up = f(x + nudge)
    x -= nudge
    return (up - f(x)) / (2 * h)


def row_by_row(f: Function, x: Array, h: float) -> Array:
    grad = np.zeros(x.shape)
    for i in range(len(x)):
        nudge = np.zeros(x.shape)
        nudge[i] = h
        grad[i] = (f(x + nudge) - f(x - nudge)) / (2 * h)
    return grad


central = ui.CodeExercise(
    reference=numerical_gradient,
    observer=watch_gradient,
    cases=lambda rng: [
        {"f": "sum(x**3)", "x": np.array([2.0]), "h": 0.1},
        {"f": "sum(x**3)", "x": np.array([1.0, -2.0]), "h": 0.5},
        {"f": "sum(x)**3", "x": rng.uniform(0.5, 1.5, (2, 3)), "h": 0.01},
    ],
    mistakes=[
        Mistake(
            "a forward difference",
            "Step to both sides: compare f at x + h with f at x - h.",
            entrywise(lambda f, x, d, h: (f(x + d) - f(x)) / h),
        ),
        Mistake(
            "divided by h",
            "The two points are 2h apart.",
            entrywise(lambda f, x, d, h: (f(x + d) - f(x - d)) / h),
        ),
        Mistake(
            "multiplied by h",
            "`/ 2 * h` divides by 2 and then multiplies by h. Write `/ (2 * h)`.",
            entrywise(lambda f, x, d, h: (f(x + d) - f(x - d)) / 2 * h),
        ),
        Mistake(
            "the second point is x itself",
            "After adding h, subtracting h only brings you back to x. Go on to x - h.",
            entrywise(lambda f, x, d, h: (f(x + d) - f(x)) / (2 * h)),
        ),
        Mistake(
            "all entries move at once",
            "`x + h` moves every entry, which measures the sum of all the slopes. Move one entry "
            "at a time.",
            lambda f, x, h: (f(x + h) - f(x - h)) / (2 * h),
            entrywise(lambda f, x, d, h: (f(x + h) - f(x - h)) / (2 * h)),
        ),
        Mistake(
            "a whole row moves at once",
            "In a matrix, `x[i]` is a row. `for index in np.ndindex(x.shape)` visits each entry.",
            row_by_row,
        ),
        Mistake(
            "every slope is 0",
            "Does f see two different points? `up = x` is only a second name for x, so two nudges "
            "cancel: use `x.copy()`. And is each slope stored in the array that you return?",
            lambda f, x, h: np.zeros(x.shape),
        ),
        Mistake(
            "the entry is not put back",
            "Each entry stays at x - h, so later slopes are measured at another point. Restore "
            "it, or work on a copy.",
            entrywise(never_restored),
            lambda f, x, h: entrywise(never_restored)(f, x.copy(), h),
        ),
        Mistake(
            "h is ignored",
            "Use the `h` that you are given.",
            lambda f, x, h: numerical_gradient(f, x),
        ),
    ],
    hints=[
        "`for index in np.ndindex(x.shape)` visits every entry, whatever the shape.",
        "Make an array of zeros with h at `index`. Add it to x for one call, and subtract it for "
        "the other.",
    ],
    lesson="Two calls of f for every entry: far too slow to train with, and hard to get wrong.",
)


def over(size: Callable[[Array, Array], Array], top: Function = np.abs) -> list[Any]:
    """`top(a - n) / size(a, n)`, without and with a guard against 0 / 0."""
    return [
        lambda a, n: top(a - n) / size(a, n),
        lambda a, n: top(a - n) / np.where(size(a, n) == 0, 1, size(a, n)),
    ]


def larger(a: Array, n: Array) -> Array:
    return np.maximum(np.abs(a), np.abs(n))


relative = ui.CodeExercise(
    reference=relative_error,
    observer=ui.returns("error"),
    cases=lambda rng: [
        {"a": np.array([4.0]), "n": np.array([5.0])},
        {"a": np.array([-4.0, 2.0, 0.0]), "n": np.array([-1.0, -2.0, 3.0])},
        {"a": np.array([0.0, 1.0]), "n": np.array([0.0, 2.0])},
        {"a": np.array([1e-9]), "n": np.array([2e-9])},
        {"a": rng.normal(size=(2, 3)), "n": rng.normal(size=(2, 3))},
    ],
    mistakes=[
        Mistake(
            "0 / 0",
            "Two zeros agree perfectly, and ReLU networks are full of them. Return 0 there.",
            over(larger)[0],
        ),
        Mistake(
            "an absolute value is missing",
            "Gradients can be negative. Take `np.abs` of the difference, and of a and n before "
            "you choose the larger.",
            *over(np.maximum),
            *over(larger, top=np.positive),
        ),
        Mistake(
            "divided by the sum",
            "Some people do divide by |a| + |n|. Our thresholds are for the larger of the two.",
            *over(lambda a, n: np.abs(a) + np.abs(n)),
            *over(lambda a, n: np.maximum(np.abs(a) + np.abs(n), 1e-8)),
        ),
        Mistake(
            "the guard is too large",
            "Your guard against 0 / 0 also shrinks the error of small gradients: 1e-9 against "
            "2e-9 is still 50% off. Change only the entries where both are exactly 0.",
            *(lambda a, n, g=10.0**-k: np.abs(a - n) / (larger(a, n) + g) for k in range(5, 13)),
            *(
                lambda a, n, g=10.0**-k: np.abs(a - n) / np.maximum(larger(a, n), g)
                for k in range(5, 9)
            ),
        ),
        Mistake(
            "one number for the whole array",
            "Return an error for each entry, so that we can see which are wrong.",
            lambda a, n: relative_error(a, n).max(),
        ),
    ],
    hints=[
        "`np.maximum` compares two arrays entry by entry; `np.max` does not.",
        "Where the denominator is 0 the numerator is 0 too, so `np.where` can put 1 in its place.",
    ],
    lesson="The error is 0 for a perfect match, 1 where one side is 0, and 2 for a flipped sign.",
)

hunt = ui.ChoiceExercise(
    reference={
        "A": "activation2",
        "B": "one bias",
        "C": "penalty on biases",
        "D": "nothing",
        "E": "penalty on weights",
    },
    choices=(
        "activation1",
        "activation2",
        "one bias",
        "penalty on weights",
        "penalty on biases",
        "nothing",
    ),
    clues={
        "A": "Gradients flow backward. Which is the last layer that is wrong, and what comes "
        "after it?",
        "B": "Count the tensors that are wrong. Does the error spread to earlier layers?",
        "C": "Biases start at 0, and any multiple of 0 is 0. Use a penalty and a burn-in together.",
        "D": "Try it with a penalty and a burn-in together. Does any dot pass 1e-4?",
        "E": "Turn the penalty on. Which kind of tensor goes wrong?",
    },
    thing="suspect",
    mispicked="misjudged",
    lesson="A has the wrong slope in its second tanh. B takes a mean where linear2.b needs a sum. "
    "C penalises the biases in its gradient but not in its loss. D is innocent. E differentiates "
    "the penalty as 2λW.",
)


def swish(x: Array) -> Output:
    s = 1 / (1 + np.exp(-x))
    y = x * s

    def backward(dy: Array) -> Array:
        return dy * (s + x * s * (1 - s))

    return y, backward


swish_bug = ui.CodeExercise(
    reference=swish,
    planted=silu_with(lambda x, s, dy: dy * s + x * s * (1 - s)),
    observer=ui.forward_and_backward("dx"),
    cases=lambda rng: [
        {"x": np.array([1.0]), "dy": np.array([2.0])},
        {"x": rng.normal(size=(2, 3)), "dy": rng.normal(size=(2, 3))},
    ],
    mistakes=[
        Mistake(
            "half of the product rule",
            "x and s both depend on x, so the slope of their product has two terms.",
            silu_with(lambda x, s, dy: dy * s),
            silu_with(lambda x, s, dy: dy * x * s * (1 - s)),
        ),
        Mistake(
            "dy does not reach every term",
            "The chain rule multiplies the whole slope by dy.",
            silu_with(lambda x, s, dy: s + x * s * (1 - s)),
            silu_with(lambda x, s, dy: s + dy * x * s * (1 - s)),
        ),
    ],
    hints=[
        "The slope is right, since the check with dy = 1 passes. What else does backward do?",
        "If dy is 0, dx has to be 0. Is it?",
    ],
    lesson="A pair of brackets was missing, so only the first term was multiplied by dy. Checking "
    "`y.sum()` makes every dy equal to 1, which hides that. Check with a random dy.",
)
