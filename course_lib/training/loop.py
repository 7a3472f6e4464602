"""The one training loop, and the generator that keeps a run's record as it goes."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable, Generator, Iterable, Iterator
from typing import Any

import numpy as np

from course_lib.checks import Array, require_count
from course_lib.data import Dataset
from course_lib.nn import Network, Stack
from course_lib.optim import Optimizer
from course_lib.training.batching import batches_per_epoch, training_batches
from course_lib.training.history import training_sample
from course_lib.training.readiness import require_trainable
from course_lib.training.reuse import SPENT, claim, is_spent, unclaimed_copy
from course_lib.training.run import Run

Steps = Generator[Run, None, None]

DIVERGED_FACTOR = 1e4  # a loss this many times the first one counts as infinite


def training_loop(
    net: Network | Stack,
    optimizer: Optimizer,
    batches: Iterable[tuple[Array, Array]],
    has_blown_up: Callable[[Any], bool] = lambda loss: False,
) -> Iterator[Any]:
    """Make one update for each batch, and yield its loss."""
    for X, y in batches:
        with np.errstate(all="ignore"):  # an overflow shows in the loss
            loss, grad = net.loss_and_grad(X, y)
            if has_blown_up(loss):
                return
            optimizer.step(net.params, grad)
        yield loss


def train_steps(
    net: Network,
    dataset: Dataset,
    optimizer: Optimizer,
    *,
    epochs: int | None = None,
    steps: int | None = None,
    batch_size: int = 128,
    eval_every: int | None = None,
    seed: int = 0,
) -> Steps:
    """Train `net` in place, yielding the same growing `Run` after each update.

    Give the length in `epochs` (5 if neither is given) or in `steps`. The history gains an entry
    at the start, every `eval_every` steps (by default, each epoch) and at the end. To end early,
    call `run.stop(reason)` or leave the loop. A run that blows up ends with status "diverged".
    """
    require_trainable(net, dataset, optimizer)
    require_count("batch_size", batch_size)
    per_epoch = batches_per_epoch(len(dataset.train), batch_size)
    if steps is None:
        epochs = 5 if epochs is None else epochs
        require_count("epochs", epochs)
        steps = epochs * per_epoch
    elif epochs is not None:
        raise ValueError("give the run's length in epochs or in steps, not both")
    require_count("steps", steps)
    eval_every = per_epoch if eval_every is None else eval_every
    require_count("eval_every", eval_every)
    start = net.copy(), unclaimed_copy(optimizer)
    return recorded(
        Run(net, dataset, optimizer, batch_size, seed, per_epoch, steps, *start), eval_every
    )


def recorded(run: Run, eval_every: int) -> Steps:
    """Take the loop's losses into `run`, measure it now and then, and note how it ends."""

    def has_blown_up(loss: float) -> bool:
        return not abs(loss) < (limit(run.losses[0]) if run.losses else math.inf)

    limit = divergence_limit(run.dataset)
    claim(run.optimizer, run.net)
    batches = training_batches(run.dataset, run.batch_size, run.seed)
    losses = training_loop(run.net, run.optimizer, batches, has_blown_up)
    sample = training_sample(run.dataset)
    run.measure(sample=sample)
    try:
        if is_spent(run.optimizer, run.total_steps):
            run.stop(SPENT)
            yield run
        while run.status == "running":
            is_last = run.step + 1 == run.total_steps
            is_measured = is_last or (run.step + 1) % eval_every == 0
            before = run.net.params.copy() if is_measured else None
            if (loss := next(losses, None)) is not None:
                run.losses.append(loss)
                if is_measured:
                    run.measure(before, sample)
            if loss is None or (is_last and has_blown_up(run.train_loss)):
                run.end("diverged", "the loss blew up")
            elif is_last:
                run.end("finished")
            yield run
    finally:
        if not sys.is_finalizing():  # when Python exits, it is too late to copy the network
            run.stop("it was interrupted")


def require_steps(updates: Steps) -> None:
    if isinstance(updates, Run):
        raise TypeError("this takes a run's steps as they come: use train_steps, not train")


def divergence_limit(dataset: Dataset) -> Callable[[float], float]:
    """A function from a run's first loss to the loss that counts as infinite.

    A batch that merely holds a regression's most extreme target stays below it.
    """
    y = dataset.train.y
    extreme = max(abs(float(y.min())), abs(float(y.max()))) if dataset.task == "regression" else 0
    return lambda first: max(DIVERGED_FACTOR * max(abs(first), 1), 100 * extreme * extreme)
