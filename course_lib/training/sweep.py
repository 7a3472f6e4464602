"""Training one network with many optimizer settings at once."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from itertools import islice

import numpy as np
from numpy.typing import ArrayLike

from course_lib.checks import Array, require_count
from course_lib.data import Dataset
from course_lib.nn import Network, Stack
from course_lib.optim import Clipped, Optimizer, parts
from course_lib.training.batching import training_batches
from course_lib.training.loop import divergence_limit, training_loop
from course_lib.training.readiness import require_trainable

MAX_PARAMETERS = 50_000_000  # of all members together; each needs a gradient and optimizer state


@dataclass(eq=False)
class Sweep:
    """A grid of networks in training. `settings` gives each cell's values, by name.

    `losses[i]` is the grid of batch losses before update `i + 1`: infinity once a cell diverged.
    """

    stack: Stack
    shape: tuple[int, ...]
    settings: dict[str, Array]
    losses: list[Array] = field(default_factory=list)

    @property
    def step(self) -> int:
        return len(self.losses)

    def net(self, *place: int) -> Network:
        """The network in one cell: give an index for each axis of the grid."""
        try:
            return self.stack.member(int(np.ravel_multi_index(place, self.shape)))
        except (TypeError, ValueError):
            raise ValueError(
                f"the grid has shape {self.shape}, so give one index from 0 for each of its "
                f"{len(self.shape)} axes, as separate arguments; got {place}"
            ) from None

    def evaluate(self, X: Array, y: Array) -> tuple[Array, Array]:
        """Grids of `Network.evaluate`'s loss and score. A diverged cell gets the worst of each.

        That is an infinite loss, with an accuracy of 0 or an R^2 of minus infinity.
        """
        worst = -np.inf if self.stack.member(0).task == "regression" else 0.0
        losses, scores = np.full(self.shape, np.inf), np.full(self.shape, worst)
        for place in map(tuple, np.argwhere(np.isfinite(self.losses[-1]))):
            with np.errstate(all="ignore"):
                loss, score = self.net(*place).evaluate(X, y)
            if math.isfinite(loss):
                losses[place], scores[place] = loss, score
        return losses, scores

    def __repr__(self) -> str:
        return f"Sweep of {' and '.join(self.settings)}, shape {self.shape}, {self.step} steps"


def sweep_steps(
    net: Network,
    dataset: Dataset,
    rule: Callable[..., Optimizer],
    *,
    steps: int,
    batch_size: int = 128,
    seed: int = 0,
    **settings: ArrayLike,
) -> Iterator[Sweep]:
    """Train a copy of `net` for each entry of `settings`, and yield the sweep after each update.

    The settings, such as `lr=` and `momentum=`, broadcast against each other to make the grid.
    Each copy sees the batches that `train` would give it. `net` itself is left as it is.
    """
    if not callable(rule):
        raise TypeError(f"rule must be a class such as optim.Adam, not an optimizer: got {rule!r}")
    require_count("steps", steps)
    require_count("batch_size", batch_size)
    if "mask" in settings:  # it has an entry for each parameter, not for each cell of the grid
        rule = partial(rule, mask=settings.pop("mask"))
    shape = grid_shape(settings)
    members = math.prod(shape)
    if members * net.params.size > MAX_PARAMETERS:
        raise ValueError(
            f"{members:,} copies of {net.params.size:,} parameters are more than the "
            f"{MAX_PARAMETERS:,} that a sweep holds; use fewer settings, or search.search"
        )
    grids = {name: np.broadcast_to(values, shape) for name, values in settings.items()}
    optimizer = rule(**{name: grid.reshape(-1, 1) for name, grid in grids.items()})
    for part in parts(optimizer):
        if isinstance(part, Clipped):
            part.axis = -1  # each member's gradient has a length of its own
    net = net.copy()
    require_trainable(net, dataset, optimizer)
    sweep = Sweep(Stack(net, members), shape, grids)
    batches = islice(training_batches(dataset, batch_size, seed), steps)

    def updates() -> Iterator[Sweep]:
        healthy, limit = np.ones(members, bool), divergence_limit(dataset)
        for losses in training_loop(sweep.stack, optimizer, batches):
            # A member that blows up harms no other, so the loop goes on.
            healthy &= abs(losses) < limit((sweep.losses or [losses])[0].max())
            sweep.losses.append(np.where(healthy, losses, np.inf).reshape(shape))
            yield sweep

    return updates()


def grid_shape(settings: Mapping[str, ArrayLike]) -> tuple[int, ...]:
    shapes = {name: np.shape(values) for name, values in settings.items()}
    for name, shape in shapes.items():
        if 0 in shape:
            raise ValueError(f"{name} has no values")
    try:
        return np.broadcast_shapes((1,), *shapes.values())
    except ValueError:
        listed = ", ".join(f"{name} {shape}" for name, shape in shapes.items())
        raise ValueError(
            f"these shapes do not make a grid: {listed}. To try every pair, make one a column, "
            "as in momentum=[[0.5], [0.9]]"
        ) from None
