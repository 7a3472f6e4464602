"""Optimizers that wrap another, and change what it is given. They stack in any order."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from course_lib.checks import Array, require_range
from course_lib.optim.base import Optimizer, checked_setting
from course_lib.optim.schedules import Schedule


@dataclass(eq=False)
class Wrapper:
    """The base of every wrapper. Its `step` calls that of `optimizer`."""

    optimizer: Optimizer

    def __post_init__(self) -> None:
        require_optimizer(self.optimizer)

    def step(self, x: Array, grad: Array) -> None:
        self.optimizer.step(x, grad)


@dataclass(eq=False)
class Clipped(Wrapper):
    """Shorten any gradient that is longer than `max_norm` (Pascanu et al., 2013).

    Its direction stays. Where each row of x is a run of its own, pass `axis=-1`; a sweep does so.
    """

    max_norm: float | Array = 1.0
    axis: int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if np.any(np.equal(self.max_norm, 0)):
            raise ValueError("max_norm must be above 0, or no step would move anything")
        require_range("max_norm", np.minimum(self.max_norm, 1), 0)  # infinity clips nothing

    def step(self, x: Array, grad: Array) -> None:
        squares = np.square(grad, dtype=float)  # in float32, a huge gradient's would overflow
        norm = np.sqrt(squares.sum(axis=self.axis, keepdims=True))
        excess = np.maximum(norm / self.max_norm, 1)
        self.optimizer.step(x, grad / excess.astype(x.dtype))


class Scheduled(Wrapper):
    """An optimizer whose settings follow schedules.

    For example: Scheduled(Momentum(), lr=Cosine(0.1, steps=1000)).
    """

    def __init__(self, optimizer: Optimizer, **schedules: Schedule) -> None:
        super().__init__(optimizer)
        require_schedules(optimizer, schedules)
        self.schedules, self.t = schedules, 0

    def step(self, x: Array, grad: Array) -> None:
        for name, schedule in self.schedules.items():
            change_setting(self.optimizer, name, schedule(self.t))
        self.optimizer.step(x, grad)
        self.t += 1

    def __repr__(self) -> str:
        plans = "".join(f", {name}={plan}" for name, plan in self.schedules.items())
        return f"Scheduled({self.optimizer}{plans})"


def parts(optimizer: Optimizer) -> Iterator[Optimizer]:
    """The optimizer and those that it wraps, each of which is the `optimizer` of the last."""
    yield optimizer
    if inner := getattr(optimizer, "optimizer", None):
        yield from parts(inner)


def holder_of(optimizer: Optimizer, name: str) -> Optimizer | None:
    """The outermost of its parts that has this setting."""
    return next((part for part in parts(optimizer) if hasattr(part, name)), None)


def is_scheduled(optimizer: Optimizer, name: str) -> bool:
    return any(name in getattr(part, "schedules", ()) for part in parts(optimizer))


def change_setting(optimizer: Optimizer, name: str, value: Any) -> None:
    setattr(holder_of(optimizer, name), name, checked_setting(name, value))


def require_optimizer(optimizer: Any) -> None:
    if isinstance(optimizer, type):
        raise TypeError(
            f"optimizer must be an object such as {optimizer.__name__}(), not its class"
        )
    if not hasattr(optimizer, "step"):
        raise TypeError(
            f"optimizer must be an object such as optim.SGD(lr=0.1), but it is {optimizer!r}"
        )


def require_schedules(optimizer: Optimizer, schedules: dict[str, Schedule]) -> None:
    *_, rule = parts(optimizer)
    for name, schedule in schedules.items():
        if holder_of(optimizer, name) is None:
            raise ValueError(f"{type(rule).__name__} has no setting named {name!r}")
        if not callable(schedule):
            raise TypeError(f"{name} must be a function of the step, but it is {schedule!r}")
        if is_scheduled(optimizer, name):
            raise ValueError(
                f"{name} has a schedule already, which would overrule this one; "
                "wrap the optimizer that is inside it"
            )
