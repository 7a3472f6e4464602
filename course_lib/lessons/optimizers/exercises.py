"""The lesson's exercises."""

from typing import Any

import numpy as np

from course_lib import optim, ui
from course_lib.analysis import landscapes
from course_lib.checks import Array
from course_lib.lessons.optimizers import experiments, mistakes
from course_lib.ui.behaviour import Case


def visits(rule: Any, settings: dict[str, float], x: Array, gradients: Array) -> dict[str, Array]:
    """Where `rule(**settings)` puts x, as it is fed one gradient after another."""
    optimizer, seen = rule(**settings), {}
    for number, gradient in enumerate(gradients, start=1):
        given = gradient.copy()
        optimizer.step(x, given)
        if not np.array_equal(given, gradient):
            raise ui.BrokenPromise("`step` changed grad, which the caller still needs.")
        seen[f"x after step {number}"] = x.copy()
    return seen


def cases_for(rng: np.random.Generator, usual: dict[str, float], other: dict[str, float]) -> list:
    """From one parameter and one step up to a matrix, with zero and changing gradients."""

    def case(settings: dict[str, float], gradients: Any) -> Case:
        gradients = np.array(gradients, float)
        return {"settings": settings, "x": np.zeros(gradients.shape[1:]), "gradients": gradients}

    cases = [
        case(usual, [[1]]),
        case(usual, [[1], [1]]),
        case(usual, [[1, -4]]),
        case(usual, [[2, 0], [-1, 0], [3, 1]]),
        case(other, rng.normal(size=(6, 2, 3)).round(2)),
    ]
    if "eps" in usual:  # only a tiny gradient shows on which side of the root eps stands
        cases.append(case(usual | {"eps": 1e-12}, [[1e-6]]))
    return [*cases, {**cases[1], "x": np.array([5.0])}]


nesterov = ui.CodeExercise(
    reference=optim.Nesterov,
    observer=visits,
    cases=lambda rng: cases_for(rng, {"lr": 0.1, "momentum": 0.9}, {"lr": 0.3, "momentum": 0.5}),
    mistakes=mistakes.NESTEROV,
    hints=[
        "The move needs the velocity both before and after its update, so keep both at hand.",
        "`previous = self.velocity` makes a second name, not a copy. That is safe only if the "
        "next line builds a new array (`self.velocity = ...`) and does not write into the old one. "
        "`np.copy` would also do, and works on the starting 0.0 too.",
    ],
    lesson="The old velocity has to survive the update. With `*=` and `-=` it would not, and "
    "the rule would turn into plain momentum without any error.",
)

rmsprop_bug = ui.CodeExercise(
    reference=optim.RMSProp,
    planted=mistakes.SharedRMSProp,
    observer=visits,
    cases=lambda rng: cases_for(
        rng, {"lr": 0.1, "decay": 0.99, "eps": 1e-8}, {"lr": 0.3, "decay": 0.7, "eps": 1e-8}
    ),
    mistakes=mistakes.RMSPROP,
    hints=[
        "It is right for one parameter and wrong for two. What do two parameters share here?",
        "Print `self.squares` after a step. What shape should it have?",
    ],
    lesson="The bug was `np.mean`. It pooled all the squares, so every parameter got the same "
    "divisor: that is SGD with a changing rate. Each parameter needs its own average.",
)

adam = ui.CodeExercise(
    reference=optim.Adam,
    observer=visits,
    cases=lambda rng: cases_for(
        rng,
        {"lr": 0.1, "beta1": 0.9, "beta2": 0.999, "eps": 1e-8},
        {"lr": 0.3, "beta1": 0.6, "beta2": 0.8, "eps": 1e-8},
    ),
    mistakes=mistakes.ADAM,
    hints=[
        "Count the step first, so that `self.t` is 1 during the first call.",
        "Store the two plain averages in `self.m` and `self.s`. The corrected ones are local "
        "variables, used for this step and then forgotten.",
        "Test it on paper: whatever the first gradient is, the first step has length `lr`.",
    ],
    lesson="With both corrections, the first step has length `lr` however large the gradient.",
)

TARGET_STEEPNESS, TARGET_LOSS = 400, 1e-3


def judge_tuning(answer: dict[str, float], seed: int) -> ui.Verdict:
    ravine, momentum = landscapes.ravine(TARGET_STEEPNESS), answer["momentum"]
    path = landscapes.descend(ravine, optim.Momentum(answer["lr"], momentum), experiments.MAP_STEPS)
    limit = experiments.stability_limit(optim.Momentum, momentum, TARGET_STEEPNESS)
    if answer["lr"] >= limit:
        advice = f"At this momentum the rate must stay below {limit:.3g}."
        return ui.Verdict("wrong", advice, mistake="past the stability limit")
    reached = f"The loss ends at {path.losses[-1]:.2g}."
    if path.losses[-1] < TARGET_LOSS:
        return ui.Verdict("passed", f"{reached} {tuning.lesson}")
    along, across = path.points[-5:].T
    if TARGET_STEEPNESS * np.mean(across**2) > np.mean(along**2):
        advice = f"{reached} It is still swinging from wall to wall: lower the momentum a little."
        return ui.Verdict("wrong", advice, mistake="still swinging")
    advice = (
        f"{reached} It is still creeping along the floor. Raise the rate towards its limit "
        f"({limit:.3g}) or, if it is there already, raise the momentum."
    )
    return ui.Verdict("wrong", advice, mistake="too slow along the floor")


tuning = ui.TargetExercise(
    reference={"lr": 0.008, "momentum": 0.85},
    judge=judge_tuning,
    hints=[
        "Set the map's steepness to 400, and look for the lightest cells.",
        "The best momentum is about ((√400 - 1) / (√400 + 1))² = 0.82. Go a little above it, and "
        "a little below the stability limit for that momentum.",
    ],
    lesson="The best settings lie close to the edge of divergence, with just enough momentum "
    "to keep moving along the floor.",
)
