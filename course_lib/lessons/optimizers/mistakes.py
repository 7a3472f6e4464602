"""Wrong update rules. An answer that behaves like one of these is told so by name."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from course_lib import optim
from course_lib.checks import Array
from course_lib.ui import Mistake

Formula = Callable[..., Any]


class Misapplied:
    """A right rule, whose move reaches x as `land(x, move)`."""

    def __init__(self, rule: Any, land: Formula, **settings: float) -> None:
        self.optimizer, self.land = rule(**settings), land

    def step(self, x: Array, grad: Array) -> None:
        move = np.zeros_like(x)
        self.optimizer.step(move, grad)
        x[...] = self.land(x, move)


class Forgetful:
    def __init__(self, rule: Any, **settings: float) -> None:
        self.fresh = partial(rule, **settings)

    def step(self, x: Array, grad: Array) -> None:
        self.fresh().step(x, grad)


def slips_of_any(rule: Any) -> list[Mistake]:
    return [
        Mistake(
            "x never moves",
            "The array that `step` is given stays as it was. That happens with `x = x - ...`, "
            "which makes a new array, and with returning one. Write into it: `x -= ...`.",
            partial(Misapplied, rule, lambda x, move: x),
        ),
        Mistake(
            "it walks uphill",
            "Each step has the right length and the wrong sign. The gradient points uphill, so it "
            "has to be subtracted exactly once.",
            partial(Misapplied, rule, lambda x, move: x - move),
        ),
        Mistake(
            "x is counted twice or not at all",
            "x should change by the step and nothing else. `x += ...` and `x -= ...` take only "
            "the step, and `x[:] = ...` takes x and the step together.",
            partial(Misapplied, rule, lambda x, move: 2 * x + move),
            partial(Misapplied, rule, lambda x, move: move),
            partial(Misapplied, rule, lambda x, move: -move),
        ),
        Mistake(
            "the state is not kept",
            "Every step acts like the first, as happens when what should be remembered is put in "
            "a local variable and not on `self`.",
            partial(Forgetful, rule),
        ),
        Mistake(
            "the rate has no effect",
            "It steps as if the learning rate were 1. The formula has a factor of `self.lr`.",
            lambda lr, **others: rule(1, **others),
        ),
    ]


@dataclass
class FaultyNesterov:
    """Nesterov momentum with another formula for the velocity, or for the move."""

    lr: float
    momentum: float
    velocity: Formula = lambda mu, old, push: mu * old + push
    move: Formula = lambda mu, old, new: (1 + mu) * new - mu * old
    old: Any = 0.0

    def step(self, x: Array, grad: Array) -> None:
        new = self.velocity(self.momentum, self.old, -self.lr * grad)
        x += self.move(self.momentum, self.old, new)
        self.old = new


def moving_by(*moves: Formula) -> list[Any]:
    return [partial(FaultyNesterov, move=move) for move in moves]


NESTEROV = [
    *slips_of_any(optim.Nesterov),
    Mistake(
        "this is plain momentum",
        "From the second step on, if not before, x moves by the new velocity alone. The formula "
        "comes to that when the old velocity has been overwritten. Save it before the update, and "
        "build the new one with `self.velocity = ...`, since `*=` and `-=` would write into the "
        "saved array too.",
        optim.Momentum,
        # The velocity starts as a number, so writing in place bites from the second step on.
        *moving_by(lambda mu, old, new: new if np.ndim(old) else (1 + mu) * new),
    ),
    Mistake(
        "plain momentum, uphill",
        "x moves against the new velocity. The velocity points downhill already, so it is added, "
        "and the lesson's second formula has a term for the old one too.",
        *moving_by(lambda mu, old, new: -new),
    ),
    Mistake(
        "an array is called like a function",
        "`grad` is an array: it is already the gradient at the look-ahead point. And a product "
        "needs its `*`, even before a bracket.",
        partial(FaultyNesterov, velocity=lambda mu, old, push: push(old)),
    ),
    Mistake(
        "a number is called like a function",
        "A product needs its `*`, even before a bracket.",
        *moving_by(lambda mu, old, new: (1 + mu)(new)),
    ),
    Mistake(
        "the old look-ahead is never taken back",
        "x moves by `1 + momentum` times the new velocity. But x already includes the last "
        "step's coast: subtract `momentum` times the old velocity.",
        *moving_by(lambda mu, old, new: (1 + mu) * new),
    ),
    Mistake(
        "one term has the wrong sign",
        "The old velocity's term is subtracted and the new one's is added. Note that "
        "`x -= a + b` subtracts both.",
        *moving_by(
            lambda mu, old, new: (1 + mu) * new + mu * old,
            lambda mu, old, new: -(1 + mu) * new - mu * old,
        ),
    ),
    Mistake(
        "the move lags a step behind",
        "The first gradient does not move x at all, as happens when x is moved before the "
        "velocity is updated.",
        *moving_by(lambda mu, old, new: old, lambda mu, old, new: (1 + mu) * old),
    ),
    Mistake(
        "old and new velocity are swapped",
        "`1 + momentum` goes with the velocity after its update, and `-momentum` with the one "
        "before.",
        *moving_by(lambda mu, old, new: (1 + mu) * old - mu * new),
    ),
    Mistake(
        "the new velocity has the wrong factor",
        "It counts `(1 + momentum)` times, brackets included: once as the move, and `momentum` "
        "times as the new look-ahead.",
        *moving_by(
            lambda mu, old, new: new - mu * old,
            lambda mu, old, new: new + mu * old,
            lambda mu, old, new: mu * new - mu * old,
            lambda mu, old, new: (1 - mu) * new - mu * old,
            lambda mu, old, new: 1 + mu * new - mu * old,
        ),
    ),
    Mistake(
        "the old velocity has the wrong factor",
        "The look-ahead to take back is `momentum` times the old velocity, not all of it.",
        *moving_by(lambda mu, old, new: (1 + mu) * new - old),
    ),
    Mistake(
        "the velocity is updated wrongly",
        "It should keep `momentum` times its old value, and lose the whole of `lr * grad`.",
        partial(FaultyNesterov, velocity=lambda mu, old, push: old + push),
        partial(FaultyNesterov, velocity=lambda mu, old, push: old + mu * old + push),
        partial(FaultyNesterov, velocity=lambda mu, old, push: mu * (old + push)),
        partial(FaultyNesterov, velocity=lambda mu, old, push: mu * old + (1 - mu) * push),
    ),
    Mistake(
        "a number has no copy method",
        "The velocity starts as the number 0.0. `np.copy(...)` takes numbers as well as arrays.",
        *moving_by(lambda mu, old, new: old.copy()),
    ),
]
