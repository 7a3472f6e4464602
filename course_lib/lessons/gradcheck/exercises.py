"""The lesson's exercises."""

from collections.abc import Callable
from typing import Any

import numpy as np

from course_lib import ui
from course_lib.checks import Array
from course_lib.lessons.gradcheck import mistakes, signs
from course_lib.lessons.gradcheck.experiments import Function, numerical_gradient, relative_error
from course_lib.nn.kernel import Output

FUNCTIONS: dict[str, Function] = {
    "sum(x**3)": lambda x: np.sum(x**3),
    "sum(x)**3": lambda x: np.sum(x) ** 3,
}


def watch_gradient(gradient: Callable[..., Any], f: str, x: Array, h: float) -> dict[str, Any]:
    """The case names its function in words, so that the feedback can print it."""

    def function(point: Array) -> float:
        if np.shape(point) != x.shape:
            raise ui.BrokenPromise(
                f"f takes the whole array, in the shape of x, {x.shape}, with one entry nudged. "
                f"It got shape {np.shape(point)}."
            )
        return FUNCTIONS[f](np.asarray(point))

    before = x.copy()
    result = ui.returns("gradient")(lambda: gradient(function, x, h))
    # Nudging x in place is fine if it is put back, and that may leave some rounding.
    return {**result, "x is left as it was": np.allclose(x, before, rtol=0, atol=1e-12)}


central = ui.CodeExercise(
    reference=numerical_gradient,
    observer=watch_gradient,
    cases=lambda rng: [
        {"f": "sum(x**3)", "x": np.array([2.0]), "h": 0.1},
        {"f": "sum(x**3)", "x": np.array([1.0, -2.0]), "h": 0.5},
        {"f": "sum(x)**3", "x": rng.uniform(0.5, 1.5, (2, 3)), "h": 0.01},
        {"f": "sum(x**3)", "x": rng.normal(size=(2, 2, 3)), "h": 0.2},
    ],
    mistakes=mistakes.CENTRAL,
    signs=signs.central,
    on_shapes="The result needs one slope for each entry of x, in x's shape. "
    "`np.ndindex(x.shape)` visits every entry, however many axes there are.",
    hints=[
        "`for index in np.ndindex(x.shape)` visits every entry, whatever the shape.",
        "Make an array of zeros with h at `index`. Add it to x for one call, and subtract it for "
        "the other.",
    ],
    lesson="Two calls of f for every entry: far too slow to train with, and hard to get wrong.",
)


relative = ui.CodeExercise(
    reference=relative_error,
    observer=ui.returns("error"),
    tolerance=1e-3,  # lets a guard of 1e-12 through
    cases=lambda rng: [
        {"a": np.array([4.0]), "n": np.array([5.0])},
        {"a": np.array([-4.0, 2.0, 0.0, 5.0]), "n": np.array([-1.0, -2.0, 3.0, 0.0])},
        {"a": np.array([0.0, 1.0]), "n": np.array([0.0, 2.0])},
        {"a": np.array([1e-9]), "n": np.array([2e-9])},
        {"a": rng.normal(size=(2, 3)), "n": rng.normal(size=(2, 3))},
    ],
    mistakes=mistakes.RELATIVE,
    signs=signs.relative,
    on_shapes="Each entry has an error of its own. Work entry by entry, with no sum, norm or "
    "`max` over the array.",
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
    signs={
        "activation1": "A fault in activation1 would spoil linear1, and nothing after it.",
        "activation2": "A fault in activation2 would spoil all of linear1 and linear2, even with "
        "the penalty off, and leave linear3 sound.",
        "one bias": "A fault in one bias would spoil that tensor alone.",
        "penalty on weights": "A wrong penalty on the weights would spoil every W and no b, and "
        "only with the penalty on.",
        "penalty on biases": "A penalty on the biases would spoil every b and no W, and only with "
        "the penalty on.",
        "nothing": "An innocent network would pass at every setting, with the penalty on as well.",
    },
    variable="faults",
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


def planted_swish(x: Array) -> Output:
    s = 1 / (1 + np.exp(-x))
    y = x * s

    def backward(dy: Array) -> Array:
        return dy * s + x * s * (1 - s)

    return y, backward


swish_bug = ui.CodeExercise(
    reference=swish,
    planted=planted_swish,
    observer=ui.forward_and_backward("dx"),
    cases=lambda rng: [
        {"x": np.array([1.0]), "dy": np.array([2.0])},
        {"x": rng.normal(size=(2, 3)), "dy": rng.normal(size=(2, 3))},
    ],
    mistakes=mistakes.SWISH,
    signs=signs.swish,
    on_shapes="y and dx both have the shape of x. Work entry by entry, with no sum and no `@`.",
    hints=[
        "The slope is right, since the check with dy = 1 passes. What else does backward do?",
        "If dy is 0, dx has to be 0. Is it?",
    ],
    lesson="A pair of brackets was missing, so only the first term was multiplied by dy. Checking "
    "`y.sum()` makes every dy equal to 1, which hides that. Check with a random dy.",
)
