"""Wrong versions of RMSProp and Adam."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from course_lib import optim
from course_lib.checks import Array
from course_lib.lessons.optimizers.mistakes import Formula, slips_of_any
from course_lib.ui import Mistake


def moving_average(keep: float, old: Any, new: Array) -> Array:
    return keep * old + (1 - keep) * new


@dataclass
class FaultyAdam:
    """Adam with other formulas for some of its parts. Without the first average, it is RMSProp."""

    lr: float
    beta1: float
    beta2: float
    eps: float
    square: Formula = np.square
    average_m: Formula = moving_average
    average_s: Formula = moving_average
    biases: Formula = lambda b1, b2, t: (1 - b1**t, 1 - b2**t)
    direction: Formula = lambda m, s, eps, grad: m / (np.sqrt(s) + eps)
    stores_corrected: bool = False
    m: Any = 0.0
    s: Any = 0.0
    t: int = 0

    def step(self, x: Array, grad: Array) -> None:
        self.t += 1
        self.m = self.average_m(self.beta1, self.m, grad)
        self.s = self.average_s(self.beta2, self.s, self.square(grad))
        m_bias, s_bias = self.biases(self.beta1, self.beta2, self.t)
        m_hat, s_hat = self.m / m_bias, self.s / s_bias
        if self.stores_corrected:
            self.m, self.s = m_hat, s_hat
        x -= self.lr * self.direction(m_hat, s_hat, self.eps, grad)


def adam(**parts: Any) -> Any:
    return partial(FaultyAdam, **parts)


def rmsprop(**parts: Any) -> Any:
    parts = {"biases": uncorrected, **parts}
    return lambda lr, decay, eps: FaultyAdam(lr, 0, decay, eps, **parts)


def mixed_up(shares: Formula) -> Any:
    """Adam whose averages keep `shares(beta1, beta2)`, while its corrections are right."""

    def build(lr: float, beta1: float, beta2: float, eps: float) -> FaultyAdam:
        rule = adam(biases=lambda b1, b2, t: (1 - beta1**t, 1 - beta2**t))
        return rule(lr, *shares(beta1, beta2), eps)

    return build


def uncorrected(b1: float, b2: float, t: int) -> tuple[float, float]:
    return 1, 1


def eps_inside(m: Array, s: Array, eps: float, grad: Array) -> Array:
    return m / np.sqrt(s + eps)


def no_eps(m: Array, s: Array, eps: float, grad: Array) -> Array:
    return m / np.sqrt(s)


def running_sum(keep: float, old: Any, new: Array) -> Array:
    return keep * old + new


def swapped_shares(keep: float, old: Any, new: Array) -> Array:
    return moving_average(1 - keep, old, new)


def added_to_itself(keep: float, old: Any, new: Array) -> Array:
    return old + moving_average(keep, old, new)


def no_memory(keep: float, old: Any, new: Array) -> Array:
    return (1 - keep) * new


def slips_of_adaptive(rule: Formula) -> list[Mistake]:
    def eps_added_last(lr: float, **others: float) -> Any:
        return rule(direction=lambda m, s, eps, grad: m / np.sqrt(s) + eps / lr)(lr, **others)

    return [
        Mistake(
            "the gradient is not squared",
            "The average under the root should be of `grad**2`.",
            rule(square=lambda grad: grad),
            rule(square=np.abs),
            rule(square=lambda grad: 2 * grad),
        ),
        Mistake("^ is not a power", "Python writes a power as `**`.", rule(square=lambda g: g ^ 2)),
        Mistake(
            "no square root",
            "It divides by the mean square itself. Divide by its root.",
            rule(direction=lambda m, s, eps, grad: m / (s + eps)),
        ),
        Mistake(
            "eps is inside the root",
            "There it acts like the root of eps, which is far larger. Add it after `np.sqrt`.",
            rule(direction=eps_inside),
        ),
        Mistake(
            "eps does not guard the divisor",
            "A gradient of 0 gives 0 / 0. Add `eps` to the root, with brackets round the sum.",
            rule(direction=no_eps),
            rule(direction=lambda m, s, eps, grad: m / np.sqrt(s) + eps),
            eps_added_last,
        ),
        Mistake(
            "the eps that was given is not added",
            "It goes wrong for an unusual `eps`. The divisor is the root plus `self.eps`.",
            rule(direction=lambda m, s, eps, grad: m / (np.sqrt(s) + 1e-8)),
            rule(direction=lambda m, s, eps, grad: m / np.maximum(np.sqrt(s), eps)),
        ),
    ]


RMSPROP = [
    *slips_of_any(optim.RMSProp),
    Mistake(
        "parameters still share a divisor",
        "One parameter's gradient still changes the step of another. Where do they get mixed?",
        rmsprop(square=lambda grad: np.mean(grad**2)),
        rmsprop(square=lambda grad: np.mean(grad**2, axis=0)),
        rmsprop(square=lambda grad: np.mean(grad**2, axis=-1, keepdims=True)),
        rmsprop(square=lambda grad: np.sum(grad**2)),
        rmsprop(square=lambda grad: np.max(grad**2)),
        rmsprop(square=lambda grad: np.mean(grad) ** 2),
        rmsprop(square=lambda grad: np.mean(grad**2), direction=eps_inside),
        rmsprop(square=lambda grad: np.mean(grad**2), average_s=swapped_shares),
        rmsprop(square=lambda grad: np.mean(grad**2), average_s=lambda keep, old, new: old + new),
    ),
    Mistake(
        "this is AdaGrad",
        "Old squares must fade by the factor `decay`, and new ones enter with weight `1 - decay`.",
        lambda lr, decay, eps: optim.AdaGrad(lr, eps),
    ),
    Mistake(
        "the moving average has the wrong shares",
        "It should keep `decay` times its old value, and add `1 - decay` times the new square.",
        rmsprop(average_s=running_sum),
        rmsprop(average_s=swapped_shares),
        rmsprop(average_s=added_to_itself),
        rmsprop(average_s=lambda keep, old, new: new),
    ),
    Mistake(
        "the first step is evened out",
        "That is a sound variant, but the lesson's RMSProp starts its average at 0 and does not "
        "correct for it.",
        optim.LeeRMSProp,
        rmsprop(biases=lambda b1, b2, t: (1, 1 - b2**t)),
    ),
    *slips_of_adaptive(rmsprop),
]

ADAM = [
    *slips_of_any(optim.Adam),
    Mistake(
        "no bias correction",
        "The step uses both averages as they are, and at first they are too small. Divide each "
        "by `1 - beta**t`, and step with the results.",
        adam(biases=uncorrected),
        adam(biases=uncorrected, direction=eps_inside),
        adam(biases=uncorrected, direction=no_eps),
    ),
    Mistake(
        "only one average is corrected",
        "The step needs both `m` and `s` corrected, each with its own beta.",
        adam(biases=lambda b1, b2, t: (1 - b1**t, 1)),
        adam(biases=lambda b1, b2, t: (1, 1 - b2**t)),
    ),
    Mistake(
        "the first step is not a number",
        "That happens when t is still 0, since the correction then divides by `1 - beta**0`, "
        "which is 0. Count the step before you use t.",
        adam(biases=lambda b1, b2, t: (1 - b1 ** (t - 1), 1 - b2 ** (t - 1))),
    ),
    Mistake(
        "t starts from 2",
        "t must be 1 during the first step. Start it at 0, and add 1 once, before you use it.",
        adam(biases=lambda b1, b2, t: (1 - b1 ** (t + 1), 1 - b2 ** (t + 1))),
    ),
    Mistake(
        "the correction never fades",
        "Every step is corrected as if it were the first. `self.t` has to grow by 1 each time, "
        "and be the exponent of each beta.",
        adam(biases=lambda b1, b2, t: (1 - b1, 1 - b2)),
    ),
    Mistake(
        "a correction has the other beta",
        "`m` is corrected with `beta1`, and `s` with `beta2`.",
        adam(biases=lambda b1, b2, t: (1 - b1**t, 1 - b1**t)),
        adam(biases=lambda b1, b2, t: (1 - b2**t, 1 - b2**t)),
        adam(biases=lambda b1, b2, t: (1 - b2**t, 1 - b1**t)),
    ),
    Mistake(
        "the correction has the wrong form",
        "Divide by `(1 - beta**t)`, in which only beta is raised to the power t, with `**`.",
        adam(biases=lambda b1, b2, t: ((1 - b1) ** t, (1 - b2) ** t)),
        adam(biases=lambda b1, b2, t: (1 - b1 * t, 1 - b2 * t)),
        adam(biases=lambda b1, b2, t: (1 - b1 ^ t, 1 - b2 ^ t)),
        adam(biases=lambda b1, b2, t: (1 / (1 - b1**t), 1 / (1 - b2**t))),
    ),
    Mistake(
        "the corrected averages are stored",
        "Each step's correction is carried into the next. Keep the plain averages on `self`, and "
        "put the corrected ones in local variables.",
        adam(stores_corrected=True),
        adam(stores_corrected=True, direction=eps_inside),
    ),
    Mistake(
        "the averages are not kept",
        "Earlier gradients leave no trace, as happens when the new `m` and `s` are put in local "
        "variables and not on `self`.",
        adam(average_m=no_memory, average_s=no_memory),
    ),
    Mistake(
        "a moving average has the wrong shares",
        "Each should keep `beta` times its old value, and add `1 - beta` times the new one.",
        adam(average_m=running_sum),
        adam(average_s=running_sum),
        *(adam(average_m=a, average_s=a) for a in (running_sum, swapped_shares, added_to_itself)),
    ),
    Mistake(
        "an average has the other beta",
        "`m` keeps a share `beta1` of itself, and `s` a share `beta2`.",
        mixed_up(lambda beta1, beta2: (beta1, beta1)),
        mixed_up(lambda beta1, beta2: (beta2, beta2)),
        mixed_up(lambda beta1, beta2: (beta2, beta1)),
    ),
    Mistake(
        "the step follows the raw gradient",
        "That is RMSProp. Adam's step follows the corrected average of the gradients.",
        adam(direction=lambda m, s, eps, grad: grad / (np.sqrt(s) + eps)),
    ),
    Mistake(
        "parameters share a divisor",
        "Each parameter needs the average of its own squares, entry by entry.",
        adam(square=lambda grad: np.mean(grad**2)),
        adam(square=lambda grad: np.sum(grad**2)),
    ),
    *slips_of_adaptive(adam),
]
