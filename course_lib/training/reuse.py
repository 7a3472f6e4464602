"""Using an optimizer again: what it remembers holds for one network only."""

import copy
from typing import Any

import numpy as np

from course_lib.nn import Network
from course_lib.optim import Optimizer, Scheduled, parts

OWNER = "_trained_params"  # the attribute in which an optimizer keeps its network's flat vector
SPENT = (
    "the schedule ended in an earlier run, and has left the learning rate at 0. "
    "To train on, make a new optim.Scheduled"
)


def claim(optimizer: Optimizer, net: Network) -> None:
    """Tie `optimizer` to `net`, unless it carries state from another network.

    A copy of its network, with the same parameters, counts as the same one.
    """
    states = [attributes(part) for part in parts(optimizer)]
    for state in states:
        owner = state.get(OWNER, net.params)
        if not np.array_equal(owner, net.params, equal_nan=True) and remembers(state):
            raise ValueError(
                "this optimizer has trained another network, and would carry its averages or its "
                "place in a schedule over to this one; make a new optimizer for each network, "
                "and any optimizer inside it too"
            )
    for state in states:
        state[OWNER] = net.params


def unclaimed_copy(optimizer: Optimizer) -> Optimizer:
    """A copy, state included, that any network may use."""
    twin = copy.deepcopy(optimizer)
    for part in parts(twin):
        attributes(part).pop(OWNER, None)
    return twin


def is_spent(optimizer: Optimizer, steps: int) -> bool:
    """Has a schedule already run out, so that the next `steps` steps would all be at rate 0?"""
    return any(
        not any(np.any(part.schedules["lr"](part.t + ahead)) for ahead in range(steps))
        for part in parts(optimizer)
        if isinstance(part, Scheduled) and part.t > 0 and "lr" in part.schedules
    )


def attributes(optimizer: Optimizer) -> dict[str, Any]:
    return getattr(optimizer, "__dict__", {})


def remembers(state: dict[str, Any]) -> bool:
    """State is a count of steps, `t`, or an array. Plain SGD has neither."""
    arrays = (name for name, value in state.items() if isinstance(value, np.ndarray))
    return bool(state.get("t")) or any(name != OWNER for name in arrays)
