"""Putting an exception from a learner's code into a sentence."""

import sysconfig
import traceback
from pathlib import Path

# This package, the installed ones, and Python's own.
LIBRARY_FOLDERS = str(Path(__file__).parent.parent), *map(sysconfig.get_path, ("purelib", "stdlib"))

# NumPy's words for a beginner's slip, and what we say in their place.
PLAINER = {
    "truth value of an array with more than one element": "Python's `if`, `and`, `or`, `max` and "
    "`min` need one True or False, but comparing an array gives one for each entry. To work entry "
    "by entry, use `np.where(x > 0, a, b)`, `np.maximum(x, 0)`, `&` and `|`. To ask about the "
    "whole array, use `.any()` or `.all()`.",
    "arrays can be converted to Python scalars": "An array was given where one number is needed. "
    "`float` and the functions of `math` take one number; `np.exp`, `np.sqrt` and the like work "
    "on every entry.",
}


def describe(error: BaseException) -> str:
    """The error and, if it came through code outside the library, the last line of that code."""
    if isinstance(error, NotImplementedError):
        return "Waiting for your code: finish the exercise above, then run this cell again."
    plainer = (advice for words, advice in PLAINER.items() if words in str(error))
    text = f"{type(error).__name__}: {next(plainer, error)}"
    return f"{text}\n{last_own_line(error)}".strip()


def last_own_line(error: BaseException) -> str:
    frames = traceback.extract_tb(error.__traceback__)[1:]
    own = [
        frame for frame in frames if frame.line and not frame.filename.startswith(LIBRARY_FOLDERS)
    ]
    return f"in {own[-1].name}, at: {own[-1].line}" if own else ""
