"""What the update rules share: checks on their settings and on each step."""

from dataclasses import dataclass, field, fields
from typing import Any, Protocol

import numpy as np

from course_lib.checks import Array, require_range

Setting = float | Array  # an array of settings broadcasts against x: many runs in one call
FRACTIONS = {"momentum", "decay", "beta1", "beta2"}


class Optimizer(Protocol):
    """Anything with this method can drive a landscape or a network."""

    def step(self, x: Array, grad: Array) -> None:
        """Move `x`, in place, given the gradient at `x`."""


def state(start: float = 0.0) -> Any:
    """A field that the rule updates, and its value before the first step."""
    return field(default=start, init=False, repr=False)


def checked_setting(name: str, value: Setting) -> Setting:
    if name == "mask":
        value = np.asarray(value) * 1.0  # from True and False
    require_range(name, value, 0, 1 if name in FRACTIONS else np.inf)
    if name == "eps" and np.any(np.equal(value, 0)):
        raise ValueError("eps must be above 0: it is what keeps 0 / 0 out of the step")
    # A NumPy float64, as from np.logspace, would turn float32 arithmetic into float64.
    return float(value) if isinstance(value, float) or np.ndim(value) == 0 else np.asarray(value)


@dataclass(eq=False)
class Rule:
    """Base of the library's optimizers."""

    def __post_init__(self) -> None:
        self._shape: tuple[int, ...] | None = None
        for name in (setting.name for setting in fields(self) if setting.init):
            setattr(self, name, checked_setting(name, getattr(self, name)))

    def check(self, x: Array, grad: Array) -> None:
        """Refuse a step that could not update `x` in place, or that would mix up two problems."""
        if not (isinstance(x, np.ndarray) and isinstance(grad, np.ndarray)):
            name, other = ("grad", grad) if isinstance(x, np.ndarray) else ("x", x)
            raise TypeError(f"{name} must be a NumPy array, not {type(other).__name__}")
        if x.dtype.kind != "f":
            raise TypeError(f"x is updated in place, so it must hold floats, not {x.dtype}")
        if grad.shape != x.shape:
            raise ValueError(f"grad must have x's shape {x.shape}, but it has shape {grad.shape}")
        if self._shape is None:
            self._fit_settings(x)
            self._shape = x.shape
        elif self._shape != x.shape:
            raise ValueError(
                f"this optimizer has been stepping an x of shape {self._shape}, not {x.shape}; "
                "make a new optimizer for each network"
            )

    def _fit_settings(self, x: Array) -> None:
        """An array of settings must fit x. It takes x's precision, since float64 is slower."""
        for name in (setting.name for setting in fields(self) if setting.init):
            if isinstance(value := getattr(self, name), np.ndarray):
                sizes = zip(value.shape[::-1], x.shape[::-1], strict=False)
                if value.ndim > x.ndim or any(size not in (1, wanted) for size, wanted in sizes):
                    raise ValueError(
                        f"{name} has shape {value.shape}, which does not fit x's shape {x.shape}"
                    )
                setattr(self, name, value.astype(x.dtype))
