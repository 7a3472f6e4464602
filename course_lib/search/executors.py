"""Handing trials to an executor: sending the data, and outliving a broken process pool."""

import operator
import warnings
from collections import deque
from collections.abc import Callable, Generator
from concurrent.futures import (
    FIRST_COMPLETED,
    Executor,
    Future,
    ProcessPoolExecutor,
    as_completed,
    wait,
)
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack, nullcontext, suppress
from typing import Any

from course_lib.search.spaces import Settings
from course_lib.search.trials import Trial, failed

Attempt = Callable[[int, Settings], Trial]
Trials = Generator[Trial, None, None]

DIED = "its process died. It may have run out of memory, or been unable to import build"


def on_executor(executor: Executor, attempt: Attempt, plans: list[Settings]) -> Trials:
    waiting, futures = dict(enumerate(plans)), {}
    shared, is_pool = sent_once(executor, attempt), isinstance(executor, ProcessPoolExecutor)
    try:
        with suppress(BrokenProcessPool) if is_pool else nullcontext():
            for number, settings in waiting.items():
                futures[executor.submit(operator.call, shared, number, settings)] = number
        for future in as_completed(futures):
            if not (is_pool and has_died(future)):
                number = futures[future]
                yield outcome(future, number, waiting.pop(number))
    finally:
        for future in futures:
            future.cancel()
    if waiting:
        yield from in_separate_processes(executor, attempt, waiting)


def sent_once(executor: Any, attempt: Attempt) -> Any:
    """On Dask, a handle to `attempt` and the data in it. Any other executor takes it as it is."""
    if not type(executor).__module__.startswith("distributed."):
        return attempt
    # Scattered data would be lost with its workers. As a task, the scheduler can deliver it again.
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        return executor._client.submit(operator.itemgetter(0), [attempt], pure=False)


def in_separate_processes(broken: Any, attempt: Attempt, plans: dict[int, Settings]) -> Trials:
    """Finish the work of a broken process pool, which cannot say whose worker died.

    As many trials run at once as before, but each in a pool of one, which no other can break.
    """

    def new_pool() -> ProcessPoolExecutor:
        return ProcessPoolExecutor(1, broken._mp_context, broken._initializer, broken._initargs)

    waiting, idle = deque(plans), list[ProcessPoolExecutor]()
    busy: dict[Future[Trial], tuple[int, ProcessPoolExecutor]] = {}
    with ExitStack() as pools:
        while waiting or busy:
            while waiting and len(busy) < broken._max_workers:
                pool = idle.pop() if idle else pools.enter_context(new_pool())
                number = waiting.popleft()
                busy[pool.submit(attempt, number, plans[number])] = number, pool
            for future in wait(busy, return_when=FIRST_COMPLETED).done:
                number, pool = busy.pop(future)
                if has_died(future):
                    yield failed(number, plans[number], BrokenProcessPool(DIED))
                else:
                    idle.append(pool)
                    yield outcome(future, number, plans[number])


def has_died(future: Future[Trial]) -> bool:
    return not future.cancelled() and isinstance(future.exception(), BrokenProcessPool)


def outcome(future: Future[Trial], number: int, settings: Settings) -> Trial:
    try:
        return future.result()
    except Exception as error:  # the trial could not be sent, or Dask gave up on it
        return failed(number, settings, error)
