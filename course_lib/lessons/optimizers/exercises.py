"""The lesson's exercises."""

import inspect
import re
from typing import Any, NamedTuple

import numpy as np

from course_lib import optim, ui
from course_lib.analysis import landscapes
from course_lib.checks import Array
from course_lib.lessons.optimizers import adaptive_mistakes, experiments, mistakes, signs
from course_lib.ui import Move
from course_lib.ui.exercises.behaviour import Inputs

UNUSUAL_RMSPROP = {"lr": 0.3, "decay": 0.7, "eps": 1e-8}
USUAL_ADAM = {"lr": 0.1, "beta1": 0.9, "beta2": 0.999, "eps": 1e-8}
UNUSUAL_ADAM = {"lr": 0.3, "beta1": 0.6, "beta2": 0.8, "eps": 1e-8}


def visits(rule: Any, settings: dict[str, float], x: Array, gradients: Array) -> dict[str, Array]:
    """Where `rule(**settings)` puts x, as it is fed one gradient after another."""
    optimizer, seen = build(rule, settings), {}
    for number, gradient in enumerate(gradients, start=1):
        given = gradient.copy()
        take_step(optimizer, x, given)
        if not np.array_equal(given, gradient):
            raise ui.BrokenPromise("`step` changed grad, which the caller still needs.")
        seen[f"x after step {number}"] = x.copy()
    return seen


def build(rule: Any, settings: dict[str, float]) -> Any:
    """Give the settings by name, or in order to a class that has other names for them."""
    try:
        inspect.signature(rule).bind(**settings)
    except TypeError:
        return rule(*settings.values())
    return rule(**settings)


def take_step(optimizer: Any, x: Array, grad: Array) -> None:
    try:
        optimizer.step(x, grad)
    except NameError as error:
        for name in re.findall(r"'(\w+)'", str(error)):
            if hasattr(optimizer, name):
                advice = f"`{name}` has no value inside `step`. The stored one is `self.{name}`."
                raise ui.BrokenPromise(advice) from error
        raise


def cases_for(rng: np.random.Generator, usual: dict[str, float], other: dict[str, float]) -> list:
    """From one parameter and one step up to a matrix, with zero and changing gradients."""

    def case(settings: dict[str, float], gradients: Any) -> Inputs:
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
        # With beta2 at 0, the quicker form in Adam's paper treats a large eps as ours does.
        cases.append(case(other | {"eps": 0.5} | ({"beta2": 0} if "beta2" in other else {}), [[2]]))
    return [*cases, {**cases[1], "x": np.array([5.0])}]


class MyNesterov:
    def __init__(self, lr: float, momentum: float = 0.9) -> None:
        self.lr, self.momentum = lr, momentum
        self.velocity: Any = 0.0

    def step(self, x: Array, grad: Array) -> None:
        old = self.velocity
        self.velocity = self.momentum * old - self.lr * grad  # a new array, so `old` survives
        x += -self.momentum * old + (1 + self.momentum) * self.velocity


nesterov = ui.CodeExercise(
    reference=MyNesterov,
    off_limits=[optim.Nesterov],
    observer=visits,
    cases=lambda rng: cases_for(rng, {"lr": 0.1, "momentum": 0.9}, {"lr": 0.3, "momentum": 0.5}),
    mistakes=mistakes.NESTEROV,
    signs=lambda answer: signs.of_nesterov(answer, MyNesterov),
    hints=[
        "The move needs the velocity both before and after its update, so keep both at hand.",
        "`previous = self.velocity` makes a second name, not a copy. That is safe only if the "
        "next line builds a new array (`self.velocity = ...`) and does not write into the old one. "
        "`np.copy` would also do, and works on the starting 0.0 too.",
    ],
    lesson="Here x is the look-ahead point, so each gradient is measured where the coast ends. "
    "That lets the rule brake one step earlier than plain momentum.",
)


class MyRMSProp:
    def __init__(self, lr: float, decay: float = 0.99, eps: float = 1e-8) -> None:
        self.lr, self.decay, self.eps = lr, decay, eps
        self.squares: Any = 0.0

    def step(self, x: Array, grad: Array) -> None:
        self.squares = self.decay * self.squares + (1 - self.decay) * grad**2
        x -= self.lr * grad / (np.sqrt(self.squares) + self.eps)


class PlantedRMSProp:
    def __init__(self, lr: float, decay: float = 0.99, eps: float = 1e-8) -> None:
        self.lr, self.decay, self.eps = lr, decay, eps
        self.squares: Any = 0.0

    def step(self, x: Array, grad: Array) -> None:
        mean_square = np.mean(grad**2)
        self.squares = self.decay * self.squares + (1 - self.decay) * mean_square
        x -= self.lr * grad / (np.sqrt(self.squares) + self.eps)


rmsprop_bug = ui.CodeExercise(
    reference=MyRMSProp,
    off_limits=[optim.RMSProp],
    planted=PlantedRMSProp,
    observer=visits,
    cases=lambda rng: cases_for(rng, {"lr": 0.1, "decay": 0.99, "eps": 1e-8}, UNUSUAL_RMSPROP),
    mistakes=adaptive_mistakes.RMSPROP,
    signs=lambda answer: signs.of_adaptive(answer, MyRMSProp, UNUSUAL_RMSPROP),
    hints=[
        "It is right for one parameter and wrong for two. What do two parameters share here?",
        "Print `self.squares` after a step. What shape should it have?",
    ],
    lesson="The bug was `np.mean`. It pooled all the squares, so every parameter got the same "
    "divisor: that is SGD with a changing rate. Each parameter needs its own average.",
)


class MyAdam:
    def __init__(
        self, lr: float, beta1: float = 0.9, beta2: float = 0.999, eps: float = 1e-8
    ) -> None:
        self.lr, self.beta1, self.beta2, self.eps = lr, beta1, beta2, eps
        self.m: Any = 0.0
        self.s: Any = 0.0
        self.t = 0

    def step(self, x: Array, grad: Array) -> None:
        self.t += 1
        self.m = self.beta1 * self.m + (1 - self.beta1) * grad
        self.s = self.beta2 * self.s + (1 - self.beta2) * grad**2
        m_hat = self.m / (1 - self.beta1**self.t)
        s_hat = self.s / (1 - self.beta2**self.t)
        x -= self.lr * m_hat / (np.sqrt(s_hat) + self.eps)


adam = ui.CodeExercise(
    reference=MyAdam,
    off_limits=[optim.Adam],
    observer=visits,
    cases=lambda rng: cases_for(rng, USUAL_ADAM, UNUSUAL_ADAM),
    mistakes=adaptive_mistakes.ADAM,
    signs=lambda answer: signs.of_adaptive(answer, MyAdam, UNUSUAL_ADAM),
    hints=[
        "Count the step first, so that `self.t` is 1 during the first call.",
        "Store the two plain averages in `self.m` and `self.s`. The corrected ones are local "
        "variables, used for this step and then forgotten.",
        "Test it on paper: whatever the first gradient is, the first step has length `lr`.",
    ],
    lesson="With both corrections, the first step has length `lr` however large the gradient.",
)

TARGET_STEEPNESS, TARGET_LOSS = 400, 1e-3
THE_LIMIT = "{:.4g}, the limit at this momentum"


class Descent(NamedTuple):
    path: landscapes.Path
    lr: float
    limit: float


def descend(lr: float, momentum: float, seed: int) -> Descent:
    ravine, optimizer = landscapes.ravine(TARGET_STEEPNESS), optim.Momentum(lr, momentum)
    path = landscapes.descend(ravine, optimizer, experiments.MAP_STEPS)
    return Descent(path, lr, landscapes.stability_limit(TARGET_STEEPNESS, momentum))


def past_the_limit(run: Descent) -> ui.Advice | None:
    if experiments.side_of_limit(run.lr, run.limit) != "above":
        return None
    why = f"The rate is above {THE_LIMIT.format(run.limit)}, so the swings across the ravine grow."
    return "past the stability limit", why, Move("lower", "lr")


def tuning_advice(attempt: ui.Attempt) -> ui.Advice:
    path, lr, limit = attempt.result
    the_limit = THE_LIMIT.format(limit)
    needs_momentum = attempt["momentum"] < experiments.best_momentum(TARGET_STEEPNESS)
    along, across = path.points[-20:].T
    swings = TARGET_STEEPNESS * np.mean(across**2) > np.mean(along**2)
    if swings and lr > 0.95 * limit:
        why = f"The rate is at or just under {the_limit}, so the swings last."
        cure = Move("raise", "momentum") if needs_momentum else Move("lower", "lr")
        return "at the stability limit", why, cure
    if swings or np.any(path.points[:, 0] > 0):  # from wall to wall, or to and fro past the star
        why = "It is still swinging, and swings shrink by only √momentum a step."
        return "still swinging", why, Move("lower", "momentum")
    why = f"It is still creeping along the floor, at a rate below {the_limit}."
    moves = [Move("raise", "lr")] if lr < 0.7 * limit or not needs_momentum else []
    if needs_momentum:
        moves.append(Move("raise", "momentum"))
    return "too slow along the floor", why, *moves


tuning = ui.TuningExercise(
    reference={"lr": 0.008, "momentum": 0.85},
    trial=descend,
    failure=past_the_limit,
    target=lambda run: run.path.losses[-1] < TARGET_LOSS,
    reached=lambda run: f"The loss ends at {run.path.losses[-1]:.2g}.",
    advice=tuning_advice,
    hints=[
        "Set the map's steepness to 400, and look for the lightest cells.",
        "The best momentum is about ((√400 - 1) / (√400 + 1))² = 0.82. Go a little above it, and "
        "a little below the stability limit for that momentum.",
    ],
    lesson="The best settings lie close to the edge of divergence, with just enough momentum "
    "to keep moving along the floor.",
)
