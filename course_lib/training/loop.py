"""The one training loop."""

from __future__ import annotations

import math
import sys
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import numpy as np

from course_lib.checks import Array, as_float, require_count, require_finite, require_labels
from course_lib.data import Dataset, Split
from course_lib.nn import Network
from course_lib.optim import Optimizer
from course_lib.training.batching import batches_per_epoch, training_batches
from course_lib.training.reuse import SPENT, claim, is_spent, unclaimed_copy
from course_lib.training.run import Run

Steps = Generator[Run, None, None]

DIVERGED_FACTOR = 1e4  # a loss this many times the first one counts as infinite
TRAIN_SAMPLE = 2000  # the training figures in a history come from this many examples
DISCARDING = ContextVar("discarding", default=False)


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
    return loop(
        Run(net, dataset, optimizer, batch_size, seed, per_epoch, steps, *start), eval_every
    )


def loop(run: Run, eval_every: int) -> Steps:
    net, train = run.net, run.dataset.train
    claim(run.optimizer, net)
    sample = train.sample(TRAIN_SAMPLE) if len(train) > TRAIN_SAMPLE else train
    stream = training_batches(run.dataset, run.batch_size, run.seed)
    measure(run, sample)
    try:
        if is_spent(run.optimizer, run.total_steps):
            run.stop(SPENT)
            yield run
        while run.status == "running":
            is_last = run.step + 1 == run.total_steps
            is_measured = is_last or (run.step + 1) % eval_every == 0
            before = net.params.copy() if is_measured else None

            with np.errstate(all="ignore"):  # overflow is reported once, as divergence
                loss, grad = net.loss_and_grad(*next(stream))
                if not mark_if_diverged(run, loss):
                    run.optimizer.step(net.params, grad)
                    run.losses.append(loss)

            if is_measured and run.status == "running":
                measure(run, sample, before)
                if is_last and not mark_if_diverged(run, run.train_loss):
                    run.end("finished")
            yield run
    finally:
        is_wanted = not (DISCARDING.get() or sys.is_finalizing())
        run.end("stopped", "it was interrupted", save_net=is_wanted)
        if is_wanted:
            measure(run, sample)


@contextmanager
def discarding_runs() -> Iterator[None]:
    """A run that is dropped in this block will not be read, so it skips its last records."""
    token = DISCARDING.set(True)
    try:
        yield
    finally:
        DISCARDING.reset(token)


def divergence_limit(first_loss: float) -> float:
    return DIVERGED_FACTOR * max(first_loss, 1)


def mark_if_diverged(run: Run, loss: float) -> bool:
    limit = divergence_limit(run.losses[0]) if run.losses else math.inf
    if not loss < limit:  # also true of NaN
        run.end("diverged", "the loss blew up")
    return run.status == "diverged"


def measure(run: Run, sample: Split, before: Array | None = None) -> None:
    """Add the present state to the history, once. `before` is the parameters one update ago."""
    net, val, history = run.last_net, run.dataset.val, run.history
    if history.step[-1:] == [run.step]:
        return
    with np.errstate(all="ignore"):
        train_loss, train_accuracy = net.evaluate(sample.X, sample.y)
        val_loss, val_accuracy = net.evaluate(val.X, val.y)
        ratios = dict.fromkeys(net.weights, math.nan)
        if before is not None:
            old = net.unflatten(before)
            for name, W in net.weights.items():
                ratios[name] = float(np.linalg.norm(W - old[name]) / np.linalg.norm(old[name]))
    history.step.append(run.step)
    history.train_loss.append(train_loss)
    history.train_accuracy.append(train_accuracy)
    history.val_loss.append(val_loss)
    history.val_accuracy.append(val_accuracy)
    for name, ratio in ratios.items():
        history.update_ratio.setdefault(name, []).append(ratio)


def require_trainable(net: Network, dataset: Dataset, optimizer: Optimizer) -> None:
    """Find what would fail in mid-run now, before any weight has changed."""
    if not isinstance(dataset, Dataset):
        raise TypeError(f"dataset must be a data.Dataset, not {type(dataset).__name__}")
    if isinstance(optimizer, type) or not hasattr(optimizer, "step"):
        raise TypeError(
            f"optimizer must be an object such as optim.SGD(lr=0.1), but it is {optimizer!r}"
        )
    for name, split in ("train", dataset.train), ("val", dataset.val):
        if len(split) == 0:
            raise ValueError(f"the {name} split is empty")
        require_finite(f"{name}.X", split.X if split.X.dtype.kind in "iuf" else as_float(split.X))
        with np.errstate(all="ignore"):
            outputs = net.logits(split.X[:1]).shape[1]
        require_labels(split.y, len(split.X), outputs)
