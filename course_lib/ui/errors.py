"""Putting an exception from a learner's code into a sentence."""

import traceback
from pathlib import Path

import numpy as np

LIBRARY_FOLDERS = tuple(str(Path(file).parent) for file in (Path(__file__).parent, np.__file__))


def describe(error: BaseException) -> str:
    """The error and, if it came through code outside the library, the last line of that code."""
    if isinstance(error, NotImplementedError):
        return "Waiting for your code: finish the exercise above, then run this cell again."
    text = f"{type(error).__name__}: {error}"
    frames = traceback.extract_tb(error.__traceback__)[1:]
    own = [
        frame for frame in frames if frame.line and not frame.filename.startswith(LIBRARY_FOLDERS)
    ]
    return f"{text}\nin {own[-1].name}, at: {own[-1].line}" if own else text
