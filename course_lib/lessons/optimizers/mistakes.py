"""Wrong update rules. An answer that behaves like one of these is told so by name."""

from functools import partial
from typing import Any

import numpy as np

from course_lib import optim
from course_lib.checks import Array
from course_lib.ui import Mistake


class Rebinding:
    def __init__(self, **settings: float) -> None:
        self.lr = settings["lr"]

    def step(self, x: Array, grad: Array) -> None:
        x = x - self.lr * grad


class Uphill:
    def __init__(self, rule: Any, **settings: float) -> None:
        self.optimizer = rule(**settings)

    def step(self, x: Array, grad: Array) -> None:
        self.optimizer.step(x, -grad)


class Forgetful:
    def __init__(self, rule: Any, **settings: float) -> None:
        self.fresh = partial(rule, **settings)

    def step(self, x: Array, grad: Array) -> None:
        self.fresh().step(x, grad)


def slips_of_any(rule: Any) -> list[Mistake]:
    return [
        Mistake(
            "x never moves",
            "`x = x - ...` makes a new array that the caller never sees, and so does returning "
            "one. Write into the array that you were given, with `x -= ...` or `x += ...`.",
            Rebinding,
        ),
        Mistake(
            "it walks uphill",
            "The gradient points uphill, so it has to be subtracted exactly once.",
            partial(Uphill, rule),
        ),
        Mistake(
            "the state is not kept",
            "Every step acts like the first. Store what you update on `self`.",
            partial(Forgetful, rule),
        ),
    ]


class AliasedNesterov(optim.Nesterov):
    """The velocity starts as a number, so the aliasing bites from the second step on."""

    def step(self, x: Array, grad: Array) -> None:
        previous = self.velocity
        self.velocity *= self.momentum
        self.velocity -= self.lr * grad
        x += (1 + self.momentum) * self.velocity - self.momentum * previous


class HalfNesterov(optim.Nesterov):
    def step(self, x: Array, grad: Array) -> None:
        self.velocity = self.momentum * self.velocity - self.lr * grad
        x += (1 + self.momentum) * self.velocity


NESTEROV = [
    *slips_of_any(optim.Nesterov),
    Mistake(
        "velocity aliased",
        "This is plain momentum: your old and new velocity are two names for the same thing. "
        "Save the old one before the update, and since `*=` and `-=` would write into that same "
        "array, build the new one with `self.velocity = ...`.",
        AliasedNesterov,
        optim.Momentum,
    ),
    Mistake(
        "the old look-ahead is never taken back",
        "x already includes the last step's coast. Subtract `momentum` times the old velocity.",
        HalfNesterov,
    ),
]


class SharedRMSProp(optim.RMSProp):
    def pool(self, grad: Array) -> Any:
        return np.mean(grad**2)

    def step(self, x: Array, grad: Array) -> None:
        self.squares = self.decay * self.squares + (1 - self.decay) * self.pool(grad)
        x -= self.lr * grad / (np.sqrt(self.squares) + self.eps)


class SummedRMSProp(SharedRMSProp):
    def pool(self, grad: Array) -> Any:
        return np.sum(grad**2)


RMSPROP = [
    *slips_of_any(optim.RMSProp),
    Mistake(
        "still one number",
        "A sum is still one number for all parameters. Do they need pooling at all?",
        SummedRMSProp,
    ),
    Mistake(
        "this is AdaGrad",
        "Old squares must fade by the factor `decay`, and new ones enter with weight `1 - decay`.",
        lambda lr, decay, eps: optim.AdaGrad(lr, eps),
    ),
]


class FaultyAdam(optim.Adam):
    """Adam with one thing wrong; `fault` says which."""

    def __init__(self, fault: str, **settings: Any) -> None:
        super().__init__(**settings)
        self.fault = fault

    def step(self, x: Array, grad: Array) -> None:
        fault = self.fault
        self.t += 1
        t = {"t from 0": self.t - 1, "t from 2": self.t + 1, "t stuck at 1": 1}.get(fault, self.t)
        self.m = self.beta1 * self.m + (1 - self.beta1) * grad
        self.s = self.beta2 * self.s + (1 - self.beta2) * (
            grad if fault == "no square" else grad**2
        )
        m_hat = self.m if fault in ("uncorrected", "s only") else self.m / (1 - self.beta1**t)
        s_hat = self.s if fault in ("uncorrected", "m only") else self.s / (1 - self.beta2**t)
        if fault == "stored":
            self.m, self.s = m_hat, s_hat
        divisors = {
            "eps inside": np.sqrt(abs(s_hat) + self.eps),
            "no eps": np.sqrt(abs(s_hat)),
            "no root": s_hat + self.eps,
        }
        x -= self.lr * m_hat / divisors.get(fault, np.sqrt(s_hat) + self.eps)


def faulty_adam(name: str, advice: str, *faults: str) -> Mistake:
    return Mistake(name, advice, *(partial(FaultyAdam, fault) for fault in faults))


ADAM = [
    *slips_of_any(optim.Adam),
    faulty_adam(
        "no bias correction",
        "Both averages start at zero and are too small at first. Divide each by `1 - beta**t`.",
        "uncorrected",
    ),
    faulty_adam(
        "only one average is corrected",
        "Both `m` and `s` start at zero, so each needs its correction, with its own beta.",
        "m only",
        "s only",
    ),
    faulty_adam(
        "t starts from 0",
        "With t = 0 the correction divides by `1 - beta**0`, which is 0. Count the step before "
        "you use t.",
        "t from 0",
    ),
    faulty_adam(
        "t starts from 2",
        "t must be 1 during the first step. Start it at 0, and add 1 once, before you use it.",
        "t from 2",
    ),
    faulty_adam(
        "the correction never fades",
        "Every step is corrected as if it were the first. Add 1 to `self.t` each time, and "
        "use it as the exponent.",
        "t stuck at 1",
    ),
    faulty_adam(
        "the corrected averages are stored",
        "The correction is applied again at every step. Keep the plain averages on `self`, and "
        "put the corrected ones in local variables.",
        "stored",
    ),
    faulty_adam("the gradient is not squared", "`s` averages `grad**2`.", "no square"),
    faulty_adam("no square root", "`s` is a mean square: divide by its root.", "no root"),
    faulty_adam(
        "eps is inside the root",
        "There it acts like the root of eps, which is far larger. Add it after `np.sqrt`.",
        "eps inside",
    ),
    faulty_adam("no eps", "A gradient of 0 gives 0 / 0. Add `eps` to the divisor.", "no eps"),
]
