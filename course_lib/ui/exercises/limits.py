"""The numbers that a tuning exercise accepts for each setting."""

import math
from collections.abc import Callable
from numbers import Real
from typing import Any, NamedTuple


class Limit(NamedTuple):
    """A test of a number, and the words that finish "Give lr as a number ..."."""

    words: str
    test: Callable[[Any], bool]

    def allows(self, value: Any) -> bool:
        return isinstance(value, Real) and math.isfinite(value) and self.test(value)


POSITIVE = Limit("above 0", lambda value: value > 0)
BELOW_ONE = Limit("that is at least 0 and below 1", lambda value: 0 <= value < 1)
UP_TO_ONE = Limit("above 0 and up to 1", lambda value: 0 < value <= 1)

USUAL_LIMITS = {
    "lr": POSITIVE,
    "momentum": BELOW_ONE,
    "decay": BELOW_ONE,
    "keep_prob": UP_TO_ONE,
    "l2": Limit("that is at least 0", lambda value: value >= 0),
}
