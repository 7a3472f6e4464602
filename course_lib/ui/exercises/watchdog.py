"""Ending a learner's code that would never end."""

import ctypes
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager


class Endless(BaseException):
    """Not an Exception, so that an `except Exception` inside the loop cannot swallow it."""


@contextmanager
def processor_limit(seconds: float) -> Iterator[None]:
    """Raise Endless inside the block once it has computed for `seconds`.

    Time spent waiting for a busy computer does not count. Unlike an alarm signal, this works on
    Windows and off the main thread.
    """
    thread, deadline = ctypes.c_ulong(threading.get_ident()), time.process_time() + seconds
    done = threading.Event()

    def watch() -> None:
        while not done.wait(0.1):
            if time.process_time() > deadline:
                ctypes.pythonapi.PyThreadState_SetAsyncExc(thread, ctypes.py_object(Endless))

    watchdog = threading.Thread(target=watch, daemon=True)
    watchdog.start()
    try:
        yield
    finally:
        done.set()
        watchdog.join()
