"""Update rules. Each is a dataclass whose `step(x, grad)` moves `x` in place."""

from course_lib.optim.adaptive import AdaGrad, Adam, AdamW, LeeAdaGrad, LeeRMSProp, RMSProp
from course_lib.optim.base import Optimizer
from course_lib.optim.descent import SGD, Momentum, Nesterov
from course_lib.optim.schedules import (
    Cosine,
    ExponentialDecay,
    InverseDecay,
    Scheduled,
    StepDecay,
    WarmUp,
)
from course_lib.optim.second_order import lbfgs, newton

__all__ = [
    "AdaGrad",
    "Adam",
    "AdamW",
    "Cosine",
    "ExponentialDecay",
    "InverseDecay",
    "LeeAdaGrad",
    "LeeRMSProp",
    "Momentum",
    "Nesterov",
    "Optimizer",
    "RMSProp",
    "SGD",
    "Scheduled",
    "StepDecay",
    "WarmUp",
    "lbfgs",
    "newton",
]
