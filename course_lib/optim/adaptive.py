"""Rules that give each parameter its own step size."""

from dataclasses import dataclass, field

import numpy as np

from course_lib.checks import Array
from course_lib.optim.base import Rule, Setting, state


@dataclass(eq=False)
class AdaGrad(Rule):
    """Divide by the root of the sum of squared gradients (Duchi et al., 2011)."""

    lr: Setting = 0.01
    eps: Setting = 1e-8
    squares: Array = state(0.0)

    def step(self, x: Array, grad: Array) -> None:
        self.check(x, grad)
        self.squares += grad**2
        x -= self.lr * grad / (np.sqrt(self.squares) + self.eps)


@dataclass(eq=False)
class LeeAdaGrad(Rule):
    """AdaGrad as in Hung-yi Lee's lecture: the mean of the squares, so steps do not decay."""

    lr: Setting = 0.01
    eps: Setting = 1e-8
    squares: Array = state(0.0)
    t: int = state(0)

    def step(self, x: Array, grad: Array) -> None:
        self.check(x, grad)
        self.t += 1
        self.squares += grad**2
        x -= self.lr * grad / (np.sqrt(self.squares / self.t) + self.eps)


@dataclass(eq=False)
class RMSProp(Rule):
    """Divide by the root of a moving mean square (Tieleman and Hinton, 2012)."""

    lr: Setting = 0.001
    decay: Setting = 0.99
    eps: Setting = 1e-8
    squares: Array = state(0.0)

    def step(self, x: Array, grad: Array) -> None:
        self.check(x, grad)
        self.squares = self.decay * self.squares + (1 - self.decay) * grad**2
        x -= self.lr * grad / (np.sqrt(self.squares) + self.eps)


@dataclass(eq=False)
class LeeRMSProp(RMSProp):
    """RMSProp as in Hung-yi Lee's lecture: the average starts at the first squared gradient."""

    t: int = state(0)

    def step(self, x: Array, grad: Array) -> None:
        self.check(x, grad)
        if self.t == 0:
            self.squares = grad**2
        self.t += 1
        super().step(x, grad)


@dataclass(eq=False)
class Adam(Rule):
    """Unbiased moving averages of grad and its square (Kingma and Ba, 2015)."""

    lr: Setting = 0.001
    beta1: Setting = 0.9
    beta2: Setting = 0.999
    eps: Setting = 1e-8
    m: Array = state(0.0)
    s: Array = state(0.0)
    t: int = state(0)

    def step(self, x: Array, grad: Array) -> None:
        self.check(x, grad)
        self.t += 1
        self.m = self.beta1 * self.m + (1 - self.beta1) * grad
        self.s = self.beta2 * self.s + (1 - self.beta2) * grad**2
        m_hat = self.m / (1 - self.beta1**self.t)
        s_hat = self.s / (1 - self.beta2**self.t)
        x -= self.lr * m_hat / (np.sqrt(s_hat) + self.eps)


@dataclass(eq=False)
class AdamW(Adam):
    """Adam with decoupled weight decay (Loshchilov and Hutter, 2019).

    An L2 penalty's gradient would be divided by sqrt(s_hat) like any other.
    Here every parameter shrinks by the same share, unless `mask` is 0 for it:
    `mask=net.weight_mask` decays the weight matrices alone.
    """

    weight_decay: Setting = 0.01
    mask: Setting = field(default=1.0, repr=False)

    def step(self, x: Array, grad: Array) -> None:
        self.check(x, grad)
        x *= 1 - self.lr * self.weight_decay * self.mask
        super().step(x, grad)
