"""A lab's controls. Each offers a list of round values, so that a lesson can name any of them."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

ROUND_NUMBERS = (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8)  # ten to a decade, about evenly spaced


class Control:
    """A label, the values on offer by the text that shows them, and the value to start from."""

    def __init__(self, label: str, options: Mapping[str, Any], default: Any) -> None:
        if len(options) < 2:
            raise ValueError(f"the control {label!r} needs at least two different values")
        self.label, self.options = label, dict(options)
        self.default = self.value(default)

    @property
    def values(self) -> list[Any]:
        return list(self.options.values())

    def value(self, wanted: Any) -> Any:
        """The value on offer that equals `wanted`, or that reads as it on screen."""
        is_text = isinstance(wanted, str) and wanted in self.options
        return self.options[wanted if is_text else self.text(wanted)]

    def text(self, value: Any) -> str:
        """How `value` reads on screen."""
        for text, option in self.options.items():
            if option == value:
                return text
        raise ValueError(f"{self.label} cannot be {value!r}; it offers {', '.join(self.options)}")


class Choice(Control):
    """A menu: `Choice("shape", ["ring", "moon"])`, or with a dict from names to values."""

    def __init__(
        self, label: str, options: Mapping[str, Any] | Iterable[Any], default: Any = None
    ) -> None:
        if not isinstance(options, Mapping):
            options = {str(option): option for option in options}
        if default is None:
            default = next(iter(options.values()), None)
        super().__init__(label, options, default)


class Slider(Control):
    """A slider over numbers: `Slider("layers", range(1, 9), 3)`."""

    def __init__(self, label: str, values: Iterable[float], default: float) -> None:
        numbers = sorted(tidy(value) for value in [*values, default])
        super().__init__(label, {readable(number): number for number in numbers}, tidy(default))


class LogSlider(Slider):
    """A slider from `low` to `high` on a log scale. `zero=True` adds 0 at the left end."""

    def __init__(
        self, label: str, low: float, high: float, default: float, zero: bool = False
    ) -> None:
        if not 0 < low < high < math.inf:
            raise ValueError(f"{label}: a log slider needs 0 < low < high, not {low} and {high}")
        if not (low <= default <= high or (zero and default == 0)):
            raise ValueError(f"{label}: the default {default} is outside {low} to {high}")
        powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)))
        stops = [number * 10.0**power for power in powers for number in ROUND_NUMBERS]
        inside = [float(stop) for stop in [low, *stops, high] if low <= stop <= high]
        super().__init__(label, [0.0, *inside] if zero else inside, float(default))


def rate_slider(default: float, low: float = 1e-4, high: float = 10.0) -> LogSlider:
    return LogSlider("learning rate", low, high, default)


def momentum_slider(default: float = 0.9) -> Slider:
    return Slider("momentum", [*np.arange(0, 0.9, 0.05), 0.9, 0.93, 0.95, 0.97, 0.99], default)


def tidy(value: float) -> float:
    """A plain Python number without rounding dust: 0.30000000000000004 becomes 0.3."""
    return int(value) if isinstance(value, int | np.integer) else float(f"{value:.6g}")


def readable(value: float) -> str:
    return f"{value:,}" if isinstance(value, int) else f"{value:g}".replace("e-0", "e-")
