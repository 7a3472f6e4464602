"""Running the loop to its end: one BLAS thread, a progress bar, and interrupts."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, closing
from functools import cache
from itertools import zip_longest
from typing import Any

from threadpoolctl import ThreadpoolController

from course_lib.checks import require_count
from course_lib.data import Dataset
from course_lib.nn import Network
from course_lib.optim import Optimizer
from course_lib.training.loop import Steps, require_steps, train_steps
from course_lib.training.run import Run

QUIET_SECONDS = 3  # shorter runs show no progress bar


def train(
    net: Network,
    dataset: Dataset,
    optimizer: Optimizer,
    epochs: int | None = None,
    batch_size: int = 128,
    seed: int = 0,
    *,
    steps: int | None = None,
    eval_every: int | None = None,
    threads: int = 1,
) -> Run:
    """Train `net` in place and return the record. See `train_steps` and `finish`."""
    updates = train_steps(
        net,
        dataset,
        optimizer,
        epochs=epochs,
        steps=steps,
        batch_size=batch_size,
        eval_every=eval_every,
        seed=seed,
    )
    return finish(updates, threads)


def finish(updates: Steps, threads: int = 1) -> Run:
    """Run `updates` to the end. An interrupt returns the run so far, with status "stopped"."""
    require_steps(updates)
    with blas_threads(threads), closing(updates):
        run = next(updates)
        try:
            with progress_bar(run.total_steps, "steps", done=run.step) as bar:
                for _ in updates:
                    bar.update()
        except KeyboardInterrupt:
            run.stop("it was interrupted")
            print(f"Interrupted: keeping the first {run.step} steps.", file=sys.stderr)
    return run


def progress_bar(total: int, unit: str, done: int = 0) -> Any:
    from tqdm import tqdm  # imported late, to keep `import course_lib` quick

    return tqdm(total=total, initial=done, delay=QUIET_SECONDS, unit=f" {unit}")


def side_by_side(several: Iterable[Steps]) -> Iterator[list[Run]]:
    """Advance several runs one update at a time, until the last of them has ended."""
    runs: list[Run] = []
    for updated in zip_longest(*several):
        runs = runs or list(updated)
        yield runs


def blas_threads(threads: int = 1) -> AbstractContextManager[Any]:
    """Limit matrix products to `threads` threads inside a `with` block.

    More gain little on small networks, and several notebooks that each take every core
    slow one another many times over. Apple's Accelerate, which NumPy uses on recent Macs, cannot
    be limited from here: it obeys only VECLIB_MAXIMUM_THREADS, set before Python starts.
    """
    require_count("threads", threads)
    return thread_pools().limit(limits=threads, user_api="blas")


@cache
def thread_pools() -> ThreadpoolController:
    return ThreadpoolController()
