"""Training one network with many optimizer settings at once."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from course_lib.checks import Array, require_count
from course_lib.data import Dataset
from course_lib.nn import Network, Stack
from course_lib.optim import Optimizer
from course_lib.training.batching import training_batches
from course_lib.training.loop import divergence_limit, require_trainable

MAX_PARAMETERS = 50_000_000  # of all members together; each needs a gradient and optimizer state


@dataclass(eq=False)
class Sweep:
    """`losses[i]` has each member's batch loss before update `i + 1`: infinity once it diverged."""

    stack: Stack
    losses: list[Array]

    @property
    def step(self) -> int:
        return len(self.losses)

    def net(self, *index: int) -> Network:
        """The network at this place in the grid of settings."""
        members = np.arange(len(self.stack.params)).reshape(self.losses[0].shape)
        return self.stack.member(members[index].item())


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
    require_count("steps", steps)
    require_count("batch_size", batch_size)
    shape = grid_shape(settings)
    members = math.prod(shape)
    if members * net.params.size > MAX_PARAMETERS:
        raise ValueError(
            f"{members:,} copies of {net.params.size:,} parameters are more than the "
            f"{MAX_PARAMETERS:,} that a sweep holds; use fewer settings, or search.search"
        )
    columns = {name: np.broadcast_to(v, shape).reshape(-1, 1) for name, v in settings.items()}
    optimizer = rule(**columns)
    require_trainable(net, dataset, optimizer)
    sweep, stream = Sweep(Stack(net, members), []), training_batches(dataset, batch_size, seed)

    def updates() -> Iterator[Sweep]:
        healthy = np.ones(members, bool)
        for _ in range(steps):
            with np.errstate(all="ignore"):  # a member that blows up harms no other
                losses, grad = sweep.stack.loss_and_grad(*next(stream))
                optimizer.step(sweep.stack.params, grad)
            healthy &= losses < divergence_limit((sweep.losses or [losses])[0].max())
            sweep.losses.append(np.where(healthy, losses, np.inf).reshape(shape))
            yield sweep

    return updates()


def grid_shape(settings: Mapping[str, ArrayLike]) -> tuple[int, ...]:
    shapes = {name: np.shape(values) for name, values in settings.items()}
    for name, shape in shapes.items():
        if 0 in shape:
            raise ValueError(f"{name} has no values")
    try:
        return np.broadcast_shapes(*shapes.values())
    except ValueError:
        listed = ", ".join(f"{name} {shape}" for name, shape in shapes.items())
        raise ValueError(
            f"these shapes do not make a grid: {listed}. To try every pair, make one a column, "
            "as in momentum=[[0.5], [0.9]]"
        ) from None
