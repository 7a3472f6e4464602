"""The lesson's exercises."""

from collections import deque

import numpy as np

from course_lib import data, nn, ui
from course_lib.checks import Array
from course_lib.lessons.activations import experiments
from course_lib.nn.kernel import Output
from course_lib.ui import Mistake, Verdict
from course_lib.ui.behaviour import Case
from course_lib.ui.wrong_kernels import kernel_of, silu_with


def cases(rng: np.random.Generator) -> list[Case]:
    """No input is exactly 0, where either slope of a kink is acceptable."""
    return [
        {"x": np.array([-2.0, 3.0]), "dy": np.array([10.0, 10.0])},
        {"x": np.array([-2.0, -0.5, 0.5, 3.0]), "dy": np.array([1.0, -2.0, -3.0, 4.0])},
        {"x": rng.normal(0, 2, (3, 4)), "dy": rng.normal(size=(3, 4))},
    ]


def relu(x: Array) -> Output:
    y = np.maximum(x, 0)

    def backward(dy: Array) -> Array:
        return dy * (x > 0)

    return y, backward


def ramp(x: Array) -> Array:
    return np.maximum(x, 0)


FORGOT_DY = "`backward` returns the slope alone. The chain rule multiplies it by `dy`."

write_relu = ui.CodeExercise(
    reference=relu,
    observer=ui.forward_and_backward("dx"),
    cases=cases,
    mistakes=[
        Mistake("dy is left out", FORGOT_DY, kernel_of(ramp, lambda x, dy: x > 0)),
        Mistake(
            "the gate looks at dy",
            "The input `x` decides whether the gradient passes. A negative `dy` passes too.",
            kernel_of(ramp, lambda x, dy: ramp(dy)),
            kernel_of(ramp, lambda x, dy: ramp(dy) * (x > 0)),
        ),
        Mistake(
            "the output is used as the slope",
            "Where x is positive the output is x, but the slope is 1.",
            kernel_of(ramp, lambda x, dy: dy * ramp(x)),
        ),
        Mistake(
            "the gate is always open",
            "Where x is negative the slope is 0, so `dx` is 0. (`y >= 0` is true everywhere.)",
            kernel_of(ramp, lambda x, dy: dy),
        ),
        Mistake(
            "np.max for np.maximum",
            "`np.max(x, 0)` finds the largest entry along axis 0. `np.maximum(x, 0)` compares "
            "each entry with 0.",
            kernel_of(lambda x: np.max(x, 0), lambda x, dy: dy * (x > 0)),
        ),
    ],
    hints=[
        "Copy the shape of `square` above. `np.maximum` compares entry by entry; Python's own "
        "`max` and `if` do not work on arrays.",
        "`x > 0` is an array of True and False, which multiply like 1 and 0. That is the slope.",
    ],
    lesson="Going backward, ReLU is a gate: it passes the gradient unchanged, or not at all.",
)


def leaky_relu(x: Array) -> Output:
    y = np.where(x > 0, x, 0.01 * x)

    def backward(dy: Array) -> Array:
        return dy * np.where(x > 0, 1, 0.01)

    return y, backward


def leak(x: Array) -> Array:
    return np.where(x > 0, x, 0.01 * x)


leaky_bug = ui.CodeExercise(
    reference=leaky_relu,
    planted=kernel_of(leak, lambda x, dy: np.where(dy > 0, dy, 0.01 * dy)),
    observer=ui.forward_and_backward("dx"),
    cases=cases,
    mistakes=[
        Mistake(
            "no leak on the way back",
            "That is ReLU's backward, and units could still die. Left of zero the slope is 0.01.",
            kernel_of(leak, lambda x, dy: dy * (x > 0)),
        ),
        Mistake(
            "dy is left out",
            "Multiply by `dy` on both sides of zero: `dx` is always `dy` times the slope.",
            kernel_of(leak, lambda x, dy: np.where(x > 0, 1, 0.01)),
            kernel_of(leak, lambda x, dy: np.where(x > 0, dy, 0.01)),
        ),
        Mistake(
            "the output is used as the slope",
            "Left of zero the output is 0.01 x, but the slope is just 0.01.",
            kernel_of(leak, lambda x, dy: dy * leak(x)),
            kernel_of(leak, lambda x, dy: np.where(x > 0, dy, 0.01 * x * dy)),
            kernel_of(leak, lambda x, dy: np.where(x > 0, dy, 0.01 * x)),
        ),
    ],
    hints=[
        "The forward pass is right. What should the slope at x = -2 depend on?",
        "`backward` can still see `x`. Which array should `np.where` be testing?",
    ],
    lesson="The bug applied the function to the gradient. Backward multiplies the gradient by "
    "the slope, and the slope depends on `x` alone.",
)

TARGET_ACCURACY = 0.6


def judge_setting(answer: dict[str, float], seed: int) -> Verdict:
    race = experiments.race(data.fashion_mnist(14), experiments.CLASSICS, seed=seed, **answer)
    (lanes,) = deque(race, maxlen=1)
    for name, lane in lanes.items():
        if lane.run.status == "diverged":
            advice = f"The {name} network blew up. Lower the rate or the momentum."
            return Verdict("wrong", advice, mistake="too fast")
    scores = ", ".join(f"{name} {lane.accuracy[-1]:.1%}" for name, lane in lanes.items())
    reached = f"Validation accuracy: {scores}."
    if all(lane.accuracy[-1] >= TARGET_ACCURACY for lane in lanes.values()):
        return Verdict("passed", f"{reached} {one_for_all.lesson}")
    dead = lanes["ReLU"].dead[-1]
    if lanes["ReLU"].accuracy[-1] < TARGET_ACCURACY and dead > 15:
        advice = f"{dead} ReLU units died. Lower the rate or the momentum."
        return Verdict("wrong", f"{reached} {advice}", mistake="too fast")
    if lanes["tanh"].accuracy[-1] < TARGET_ACCURACY and lanes["tanh"].saturated > 0.3:
        advice = "The tanh units are saturating. Lower the rate or the momentum."
        return Verdict("wrong", f"{reached} {advice}", mistake="too fast")
    advice = "The sigmoid network needs larger steps. Raise the rate a little at a time."
    return Verdict("wrong", f"{reached} {advice}", mistake="too slow")


one_for_all = ui.TargetExercise(
    reference={"lr": 0.08, "momentum": 0.9},
    judge=judge_setting,
    hints=[
        "Leave the momentum at 0.9. Sigmoid wants a high rate, and ReLU limits how high.",
        "At 0.03 sigmoid is too slow, and at 0.15 ReLU dies. Try the stops in between.",
    ],
    lesson="Few settings suit all three. Activations want different rates, so a race at one "
    "shared rate says as much about the rate as about the activations.",
)


def silu(x: Array) -> Output:
    s, _ = nn.sigmoid(x)

    def backward(dy: Array) -> Array:
        return dy * (s + x * s * (1 - s))

    return x * s, backward


write_silu = ui.CodeExercise(
    reference=silu,
    observer=ui.forward_and_backward("dx"),
    cases=cases,
    mistakes=[
        Mistake("dy is left out", FORGOT_DY, silu_with(lambda x, s, dy: s + x * s * (1 - s))),
        Mistake(
            "half of the product rule",
            "Both factors depend on x, so the slope has two terms: (uv)' = u'v + uv'.",
            silu_with(lambda x, s, dy: dy * s),
            silu_with(lambda x, s, dy: dy * x * s * (1 - s)),
            silu_with(lambda x, s, dy: dy * s * (1 - s)),
        ),
        Mistake(
            "dy multiplies only one term",
            "Put brackets round the whole slope before you multiply by `dy`.",
            silu_with(lambda x, s, dy: dy * s + x * s * (1 - s)),
            silu_with(lambda x, s, dy: s + x * s * (1 - s) * dy),
        ),
        Mistake(
            "a factor of x is missing",
            "The second term of the product rule is x times the sigmoid's slope.",
            silu_with(lambda x, s, dy: dy * (s + s * (1 - s))),
        ),
    ],
    hints=[
        "`s, _ = nn.sigmoid(x)` gives the sigmoid, and its slope is `s * (1 - s)`.",
        "By the product rule, the slope of x * s is 1 * s + x * (the slope of s).",
    ],
    lesson="An output and a backward function are all that a network asks of an activation.",
)
