"""Update rules. Each is a dataclass whose `step(x, grad)` moves `x` in place."""

from course_lib.optim.adaptive import AdaGrad, Adam, LeeAdaGrad, LeeRMSProp, RMSProp
from course_lib.optim.base import Optimizer
from course_lib.optim.descent import SGD, Momentum, Nesterov

__all__ = [
    "SGD",
    "AdaGrad",
    "Adam",
    "LeeAdaGrad",
    "LeeRMSProp",
    "Momentum",
    "Nesterov",
    "Optimizer",
    "RMSProp",
]
