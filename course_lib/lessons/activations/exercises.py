"""The lesson's exercises."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from course_lib import nn, ui
from course_lib.checks import Array
from course_lib.lessons.activations import experiments, mistakes, recipes, signs
from course_lib.lessons.activations.experiments import CLASSICS, Lane
from course_lib.nn.kernel import Kernel, Output
from course_lib.ui import Move
from course_lib.ui.exercises.behaviour import Inputs, forward_pass


def cases(rng: np.random.Generator) -> list[Inputs]:
    return [
        {"x": np.array([-2.0, 3.0]), "dy": np.array([10.0, 10.0])},
        {"x": np.array([-2.0, -0.5, 0.5, 3.0]), "dy": np.array([1.0, -2.0, -3.0, 4.0])},
        {"x": np.array([-0.002, 0.0, 0.002, 8.0]), "dy": np.array([2.0, 2.0, 2.0, 2.0])},
        {"x": rng.normal(0, 2, (3, 4)), "dy": rng.normal(size=(3, 4))},
    ]


def watch_kink(kernel: Kernel, x: Array, dy: Array) -> dict[str, Any]:
    """Use `kernel` as a network does. At the kink, any slope from 0 to 1 counts as 0."""
    y, backward = forward_pass(kernel, x=x)
    y = np.copy(y)
    kernel(np.roll(x, 1))  # the next layer, which runs before this one's backward
    dx = np.asarray(ui.returns("dx")(backward, dy=dy)["dx"])
    if dx.shape == x.shape and dx.dtype.kind in "biuf":
        dx = np.where((x == 0) & (dx / dy >= 0) & (dx / dy <= 1), 0, dx)
    return {"y": y, "dx": dx}


def relu(x: Array) -> Output:
    y = np.maximum(x, 0)

    def backward(dy: Array) -> Array:
        return dy * (x > 0)

    return y, backward


write_relu = ui.CodeExercise(
    reference=relu,
    off_limits=[nn.relu],
    observer=watch_kink,
    cases=cases,
    mistakes=mistakes.RELU,
    signs=partial(signs.of_ramp, leak=0),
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
        return np.where(x > 0, dy, 0.01 * dy)

    return y, backward


def planted_leaky_relu(x: Array) -> Output:
    y = np.where(x > 0, x, 0.01 * x)

    def backward(dy: Array) -> Array:
        return np.where(dy > 0, dy, 0.01 * dy)

    return y, backward


leaky_bug = ui.CodeExercise(
    reference=leaky_relu,
    off_limits=[nn.leaky_relu],
    planted=planted_leaky_relu,
    observer=watch_kink,
    cases=cases,
    mistakes=mistakes.LEAKY_RELU,
    signs=partial(signs.of_ramp, leak=0.01),
    hints=[
        "The forward pass is right. What should the slope at x = -2 depend on?",
        "`backward` can still see `x`. Which array should `np.where` be testing?",
    ],
    lesson="The bug applied the function to the gradient. Backward multiplies the gradient by "
    "the slope, and the slope depends on `x` alone.",
)

TARGET_ACCURACY = 0.6
USUAL_MOMENTUM = 0.9  # the range of rates that suit all three is widest near here
HIGHER = 1.4  # a little more than one stop on the rate's slider


def finished_race(activations: Mapping[str, Kernel] = CLASSICS, **settings: Any) -> dict[str, Lane]:
    *_, lanes = experiments.race(recipes.race().but(**settings), activations)
    return lanes


def on_target(lane: Lane) -> bool:
    return lane.run.status != "diverged" and lane.score[-1] >= TARGET_ACCURACY


def final_scores(lanes: Mapping[str, Lane]) -> str:
    scores = ", ".join(
        f"{name} diverged" if lane.run.status == "diverged" else f"{name} {lane.score[-1]:.1%}"
        for name, lane in lanes.items()
    )
    return f"Validation accuracy: {scores}."


def overshooting(lanes: Mapping[str, Lane]) -> str | None:
    """What shows that steps too large made a network miss the target, if anything does."""
    for name, lane in lanes.items():
        if lane.run.status == "diverged":
            return f"The {name} network blew up."
        if not on_target(lane):
            if lane.dead[-1] > 15:
                return f"{lane.dead[-1]} {name} units died."
            if lane.saturated > 0.3:
                return f"{lane.saturated:.0%} of the {name} outputs are saturated."
            if max(lane.run.losses) > 2 * lane.run.losses[0]:
                return f"The {name} network's loss shot up to {max(lane.run.losses):.2g}."
    return None


def race_advice(attempt: ui.Attempt) -> ui.Advice:
    unusual, higher = attempt["momentum"] != USUAL_MOMENTUM, HIGHER * attempt["lr"]
    to_usual = Move("raise" if attempt["momentum"] < USUAL_MOMENTUM else "lower", "momentum")
    if why := overshooting(attempt.result):
        sigmoid = attempt.result["sigmoid"]
        if unusual and not on_target(sigmoid) and not overshooting({"sigmoid": sigmoid}):
            why += " Yet with this momentum the sigmoid falls short even at this rate."
            return "too fast", why, Move("lower", "lr"), to_usual
        return "too fast", why, Move("lower", "lr")
    why = "The slowest network needs larger steps."
    if unusual and overshooting(attempt.again(activations={"ReLU": nn.relu}, lr=higher)):
        why += f" But with this momentum, ReLU already fails at a rate of {higher:.2g}."
        return "too slow", why, to_usual
    return "too slow", why, Move("raise", "lr")


one_for_all = ui.TuningExercise(
    reference={"lr": 0.08, "momentum": 0.9},
    trial=finished_race,
    target=lambda lanes: all(map(on_target, lanes.values())),
    reached=final_scores,
    advice=race_advice,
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
    tolerance=1e-3,  # where the slope crosses 0, float32 keeps few of its digits
    mistakes=mistakes.SILU,
    signs=signs.of_silu,
    hints=[
        "`s, _ = nn.sigmoid(x)` gives the sigmoid, and its slope is `s * (1 - s)`.",
        "By the product rule, the slope of x * s is 1 * s + x * (the slope of s).",
    ],
    lesson="An output and a backward function are all that a network asks of an activation.",
)
