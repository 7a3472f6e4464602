"""Running the trials of a search, here or on an executor."""

import copy
import sys
from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Executor
from contextlib import closing
from functools import partial
from threading import RLock
from typing import Any, Literal

import numpy as np

from course_lib.checks import require_count
from course_lib.data import Dataset, Split
from course_lib.nn import Network, softmax_cross_entropy, squared_error
from course_lib.optim import Optimizer
from course_lib.search.executors import on_executor
from course_lib.search.spaces import Settings, Space, grid_settings, random_settings
from course_lib.search.trials import Results, Trial, failed
from course_lib.training import blas_threads, stop_on_blowup, train_steps
from course_lib.training.driver import progress_bar

Build = Callable[..., tuple[Network, Optimizer]]
BUILDING = RLock()  # `build` may change an object that other threads' trials share


def search(
    build: Build, dataset: Dataset, space: Space, trials: int = 20, steps: int = 200, **options: Any
) -> Results:
    """Try `trials` settings from `space` for `steps` steps each, and rank them on validation data.

    `build(**settings)` returns a network and an optimizer, and each trial trains a copy of them.
    `options` are those of `run_trials`. An interrupt returns the trials that have ended.
    """
    updates = run_trials(build, dataset, space, trials, steps, **options)
    with blas_threads(1), closing(updates):
        results = next(updates)
        try:
            with progress_bar(trials, "trials") as bar:
                for _ in updates:
                    bar.update()
        except KeyboardInterrupt:
            print(f"Interrupted: keeping {len(results.trials)} trials.", file=sys.stderr)
    return results


def coarse_to_fine(
    build: Build,
    dataset: Dataset,
    space: Space,
    rounds: Sequence[tuple[int, int]] = ((20, 100), (10, 500)),
    seed: int = 0,
    **options: Any,
) -> list[Results]:
    """One search for each (trials, steps) in `rounds`, each around the best of the last."""
    done: list[Results] = []
    for number, (trials, steps) in enumerate(rounds):
        done.append(search(build, dataset, space, trials, steps, seed=seed + number, **options))
        if not (done[-1].complete and done[-1].ranked):
            break
        space = done[-1].narrowed()
    return done


def run_trials(
    build: Build,
    dataset: Dataset,
    space: Space,
    trials: int = 20,
    steps: int = 200,
    *,
    method: Literal["random", "grid"] = "random",
    rank_by: Literal["score", "loss"] | None = None,
    batch_size: int = 128,
    seed: int = 0,
    executor: Executor | None = None,
) -> Generator[Results, None, None]:
    """Yield the same growing `Results`: first empty, then after each trial.

    `rank_by` chooses between the validation score (accuracy or R^2) and the validation loss.
    Any `concurrent.futures.Executor` gives the same trials. A process pool must be able to
    import `build`, so define it in a module.
    """
    if method not in ("random", "grid"):
        raise ValueError(f'method must be "random" or "grid", not {method!r}')
    if rank_by not in ("score", "loss", None):
        raise ValueError(f'rank_by must be "score" or "loss", not {rank_by!r}')
    require_count("steps", steps)
    require_count("batch_size", batch_size)
    is_grid = method == "grid"
    plans = grid_settings(space, trials) if is_grid else random_settings(space, trials, seed)
    attempt = partial(run_trial, build, dataset.without_test(), steps, batch_size, seed)

    results = Results(dict(space), trials, rank_by=rank_by)
    yield results
    here = (attempt(*plan) for plan in enumerate(plans))
    with closing(on_executor(executor, attempt, plans) if executor else here) as ended:
        for trial in ended:
            results.trials = sorted([*results.trials, trial], key=lambda each: each.number)
            yield results


def run_trial(
    build: Build,
    dataset: Dataset,
    steps: int,
    batch_size: int,
    seed: int,
    number: int,
    settings: Settings,
) -> Trial:
    """Train `build(**settings)` as trial `number` of a search. An error makes a failed trial.

    Trials with one `seed` see the same batches, so that only their settings set them apart.
    """
    try:
        with BUILDING:  # a copy, since `build` may return the same objects for every trial
            net, optimizer = copy.deepcopy(build(**settings))
        updates = train_steps(
            net, dataset, optimizer, steps=steps, batch_size=batch_size, eval_every=steps, seed=seed
        )
        with blas_threads(1):
            (run,) = deque(stop_on_blowup(updates), maxlen=1)
            mark = loss_mark(run.first_net, dataset.val)
    except Exception as error:
        return failed(number, settings, error)
    if run.status != "finished":
        return Trial(number, settings, run.status, run.step, reason=run.reason, task=run.task)
    return Trial(
        number, settings, run.status, run.step, run.val_score, run.val_loss, "", run.task, mark
    )


def loss_mark(net: Network, val: Split) -> float | None:
    """The loss of some fixed outputs, which tells one loss from another.

    None for the two usual losses, whose aim is what the score measures.
    """
    if net.loss_function in (softmax_cross_entropy, squared_error):
        return None
    X, y = val.X[:64], val.y[:64]
    outputs = np.random.default_rng(0).uniform(0.1, 0.9, net.outputs(X).shape)
    return net.score_outputs(outputs, y)[0]
