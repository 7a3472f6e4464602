"""Update rules. Each is a dataclass whose `step(x, grad)` moves `x` in place."""

from course_lib.optim.adaptive import AdaGrad, Adam, AdamW, LeeAdaGrad, LeeRMSProp, RMSProp
from course_lib.optim.base import Optimizer
from course_lib.optim.descent import SGD, Momentum, Nesterov
from course_lib.optim.schedules import (
    Cosine,
    ExponentialDecay,
    InverseDecay,
    StepDecay,
    WarmUp,
)
from course_lib.optim.second_order import lbfgs, newton
from course_lib.optim.wrappers import Clipped, Scheduled, Wrapper, parts

__all__ = [
    "AdaGrad",
    "Adam",
    "AdamW",
    "Clipped",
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
    "Wrapper",
    "lbfgs",
    "newton",
    "parts",
]
