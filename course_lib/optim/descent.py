"""Rules that use one learning rate for all parameters."""

from dataclasses import dataclass

from course_lib.checks import Array
from course_lib.optim.base import Rule, Setting, state


@dataclass(eq=False)
class SGD(Rule):
    """x <- x - lr * grad"""

    lr: Setting = 0.01

    def step(self, x: Array, grad: Array) -> None:
        self.check(x, grad)
        x -= self.lr * grad


@dataclass(eq=False)
class Momentum(Rule):
    """v <- momentum * v - lr * grad, then x <- x + v (Polyak, 1964)."""

    lr: Setting = 0.01
    momentum: Setting = 0.9
    velocity: Array = state(0.0)

    def step(self, x: Array, grad: Array) -> None:
        self.check(x, grad)
        self.velocity = self.momentum * self.velocity - self.lr * grad
        x += self.velocity


@dataclass(eq=False)
class Nesterov(Rule):
    """Momentum with the gradient taken where the velocity is about to carry us.

    The stored x is that look-ahead point (Sutskever et al., 2013; Bengio et al., 2013).
    """

    lr: Setting = 0.01
    momentum: Setting = 0.9
    velocity: Array = state(0.0)

    def step(self, x: Array, grad: Array) -> None:
        self.check(x, grad)
        previous = self.velocity
        self.velocity = self.momentum * previous - self.lr * grad
        x += (1 + self.momentum) * self.velocity - self.momentum * previous
