"""A lab's controls. Each offers a list of round values, so that a lesson can name any of them."""

import math
import operator
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

ROUND_NUMBERS = (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8)  # ten to a decade, about evenly spaced


class Control:
    """A label, entries of the form (text, value), and the value to start from.

    An entry is known by its position, so two may read alike or hold equal values.
    """

    def __init__(self, label: str, entries: Sequence[tuple[str, Any]], default: Any) -> None:
        if len(entries) < 2:
            raise ValueError(f"the control {label!r} needs at least two different values")
        self.label = label
        self.texts = [text for text, _ in entries]
        self.values = [value for _, value in entries]
        self.start = 0 if default is None else self.position(default)

    @property
    def default(self) -> Any:
        return self.values[self.start]

    def position(self, wanted: Any) -> int:
        """The one entry that reads as `wanted` on screen, or else the first that holds it."""
        if isinstance(wanted, str) and self.texts.count(wanted) == 1:
            return self.texts.index(wanted)
        for matches in operator.is_, operator.eq:
            for position, value in enumerate(self.values):
                if matches(value, wanted):
                    return position
        if isinstance(wanted, str) and wanted in self.texts:
            raise ValueError(f"{self.label} has several entries named {wanted!r}; give the value")
        raise ValueError(f"{self.label} cannot be {wanted!r}; it offers {', '.join(self.texts)}")


class Choice(Control):
    """A menu: `Choice("shape", ["ring", "moon"])`, or with a dict from names to values."""

    def __init__(
        self, label: str, options: Mapping[str, Any] | Iterable[Any], default: Any = None
    ) -> None:
        if isinstance(options, Mapping):
            entries = list(options.items())
        else:
            listed = [(str(option), option) for option in options]
            entries = [entry for i, entry in enumerate(listed) if entry not in listed[:i]]
        super().__init__(label, entries, default)


class Slider(Control):
    """A slider over numbers: `Slider("layers", range(1, 9), 3)`."""

    def __init__(self, label: str, values: Iterable[float], default: float) -> None:
        numbers = sorted({tidy(value) for value in [default, *values]})
        super().__init__(label, [(readable(number), number) for number in numbers], tidy(default))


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
