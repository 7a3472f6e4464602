"""What an update rule's steps, and what it remembers, show about the slip in it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from course_lib.checks import Array
from course_lib.lessons.optimizers import experiments
from course_lib.ui.exercises.probing import Signs, is_constant, same

GRADIENTS = np.array([[2.0, -0.5], [1.0, -3.0], [4.0, 1.0], [-1.0, 2.0]])  # a row for each step

FORMULAS = {  # by the names in the exercises' cells
    "t": "It counts the steps: add 1 in each call, before it is used.",
    "velocity": "It becomes `momentum` times its old value, less `lr * grad`, once in each step.",
    "m": "It becomes `beta1` times the old `self.m`, plus `(1 - beta1)` times `grad`. Its "
    "corrected value is not stored.",
    "s": "It becomes `beta2` times the old `self.s`, plus `(1 - beta2)` times `grad**2`. Its "
    "corrected value is not stored.",
    "squares": "It becomes `decay` times its old value, plus `(1 - decay)` times `grad**2`.",
}


@dataclass
class Trial:
    """A rule, with its settings in the order in which it takes them."""

    rule: Any
    settings: Mapping[str, float]

    def build(self, **changes: float) -> Any:
        return self.rule(*{**self.settings, **changes}.values())

    def moves(self, gradients: Array = GRADIENTS, start: float = 0, **changes: float) -> Array:
        return experiments.moves(self.build(**changes), gradients, start)

    def memory(self, name: str, steps: int) -> Any:
        experiments.moves(optimizer := self.build(), GRADIENTS[:steps])
        return getattr(optimizer, name, None)


def of_any(yours: Trial, ours: Trial) -> Signs:
    moves = yours.moves()
    if np.isfinite(moves).all() and not same(moves, yours.moves(start=5)):
        yield (
            "the move depends on x",
            "With the same gradients, x should move as far from any start. `x += ...` takes only "
            "the step, and the step is built from `grad`, not from x.",
        )
    if not moves.any():
        yield (
            "x never moves",
            "That happens with `x = x - ...`, which makes a new array. Write into the one that "
            "`step` is given: `x -= ...`.",
        )
    if not same(moves[:, :1], yours.moves(GRADIENTS[:, :1])):
        yield (
            "the parameters affect one another",
            "One parameter moves differently when there is a second. Work entry by entry, with "
            "no mean, sum, norm or count over the array.",
        )
    for name, formula in FORMULAS.items():
        if not (yours.memory(name, 0) == ours.memory(name, 0) == 0):
            continue  # this rule has no such thing, or the answer keeps it in a way of its own
        for steps in 1, 2, 3:
            if not same(mine := yours.memory(name, steps), ours.memory(name, steps)):
                fault = "is updated wrongly" if np.any(mine) else "is never stored"
                yield f"self.{name} {fault}", f"It is wrong after step {steps}. {formula}"
    if not np.isfinite(moves).all():
        yield (
            "the move is not a number",
            "That comes of dividing by 0, or of the root of a negative number. Print each divisor, "
            "and what goes under each root, in the first step.",
        )
    for name, value in yours.settings.items():
        if name != "eps" and same(moves, yours.moves(GRADIENTS, **{name: value / 2})):
            yield f"{name} has no effect", f"The formulas need `self.{name}`."
    if not moves[0].any():
        yield "the move lags a step behind", "Update what is remembered first, and then move x."
    if (moves[0] * GRADIENTS[0] > 0).all():
        yield "it walks uphill", "The first step goes with the gradient. Check the move's signs."
    if not same(moves, 2 * yours.moves(lr=yours.settings["lr"] / 2)):
        yield (
            "the rate is misapplied",
            "Half the rate should give half the move. Every part of the move has exactly one "
            "factor of `lr` in it, counting any that is already in what is remembered.",
        )


def of_nesterov(answer: Any, reference: Any) -> Signs:
    lr, momentum = 0.3, 0.6
    yours, ours = (Trial(rule, {"lr": lr, "momentum": momentum}) for rule in (answer, reference))
    yield from of_any(yours, ours)
    new = np.array([ours.memory("velocity", t + 1) for t in range(len(GRADIENTS))])
    old = np.vstack([0 * new[0], new[:-1]])
    velocities, moves = np.column_stack([old.ravel(), new.ravel()]), yours.moves().ravel()
    factors = np.linalg.lstsq(velocities, moves, rcond=None)[0]
    if same(velocities @ factors, moves) and not same(factors, [-momentum, 1 + momentum]):
        of_old, of_new = factors.round(4) + 0.0
        yield (
            f"the {'old' if same(of_new, 1 + momentum) else 'new'} velocity has the wrong factor",
            f"At a momentum of {momentum}, x moves by {of_old:g} times the old velocity plus "
            f"{of_new:g} times the new. The factors should be `-momentum` and `(1 + momentum)`.",
        )


def of_adaptive(answer: Any, reference: Any, settings: Mapping[str, float]) -> Signs:
    yours, ours = (Trial(rule, settings) for rule in (answer, reference))
    yield from of_any(yours, ours)
    moves, wanted = yours.moves(), ours.moves()
    if not same(moves, -yours.moves(-GRADIENTS)):
        yield (
            "the gradient's sign is mishandled",
            "Opposite gradients should give opposite moves. What stands above the line keeps "
            "the sign, and only squares go under the root.",
        )
    if not same(moves, yours.moves(100 * GRADIENTS)):
        yield (
            "the gradient's size does not cancel",
            "A hundred times the gradient should give the same move. Divide by the root of the "
            "mean square: one root, with `(root + eps)` in brackets.",
        )
    if not same(moves, wanted) and is_constant(moves / wanted):
        yield (
            "a constant factor too many",
            f"Every move is {(moves / wanted)[0, 0]:.4g} times what it should be.",
        )
    if not same(moves, wanted) and "beta1" in settings and all(map(is_constant, moves / wanted)):
        yield (
            "the bias correction is wrong",
            "Each move is off by a factor that depends only on the step's number. Divide `m` "
            "by `(1 - beta1**t)`, and `s` by `(1 - beta2**t)` before the root, with t = 1 in "
            "the first step.",
        )
    if not same(moves, wanted):
        yield (
            "the move is built from the wrong values",
            "Bring every average up to date first, and build the move from the new values, as "
            "the lesson's last formula for this rule does.",
        )
    if not all(
        same(yours.moves(gradients, eps=eps), ours.moves(gradients, eps=eps))
        for gradients, eps in [(GRADIENTS, 0.5), (0 * GRADIENTS, 1e-8)]
    ):
        yield "eps is in the wrong place", "The divisor is the root, plus `self.eps`."
