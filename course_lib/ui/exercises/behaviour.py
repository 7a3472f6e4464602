"""Watching what a piece of code does, and comparing that with another piece."""

import copy
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np

from course_lib.checks import Array
from course_lib.ui.errors import describe

Inputs = Mapping[str, Any]
Observer = Callable[..., Mapping[str, Any]]
Outcome = dict[str, Array] | Exception


class BrokenPromise(Exception):
    """The code ran, but not in the form that was asked for. The text is for the learner."""


def returns(*names: str) -> Observer:
    """Observe a function that returns these values and leaves its arguments as they were."""

    def observer(function: Callable[..., Any], **case: Any) -> dict[str, Any]:
        before = copy.deepcopy(case)
        result = function(*case.values())
        require_unchanged(before, case)
        if result is None:
            raise BrokenPromise(
                f"It returned None in place of {', '.join(names)}. Is a `return` missing?"
            )
        if len(names) == 1:
            return {names[0]: result}
        is_sequence = isinstance(result, tuple | list) or np.ndim(result) == 1
        if not is_sequence or len(result) != len(names):
            raise BrokenPromise(f"It must return {len(names)} values: {', '.join(names)}.")
        return dict(zip(names, result, strict=True))

    return observer


def forward_and_backward(*gradients: str) -> Observer:
    """Observe a kernel: its output `y`, then these gradients from `backward(dy)`.

    Each case holds the kernel's arguments (arrays by position, the rest by name) and `dy`.
    """

    def observer(kernel: Callable[..., Any], dy: Array, **case: Any) -> dict[str, Any]:
        arrays = {name: value for name, value in case.items() if isinstance(value, np.ndarray)}
        settings = {name: value for name, value in case.items() if name not in arrays}
        y, backward = forward_pass(partial(kernel, **settings), **arrays)
        return {"y": np.copy(y), **returns(*gradients)(backward, dy=dy)}

    return observer


def forward_pass(kernel: Callable[..., Any], **arrays: Array) -> tuple[Any, Callable[..., Any]]:
    """A kernel's output and its backward function, if it returns both in the proper form."""
    seen = returns("y", "backward")(kernel, **arrays)
    if callable(seen["y"]):
        raise BrokenPromise("It returns a function first. The order is `y, backward`.")
    if not callable(seen["backward"]):
        kind = "None" if seen["backward"] is None else f"of type {type(seen['backward']).__name__}"
        raise BrokenPromise(
            f"The second value that it returns is {kind}. It must be the function `backward` "
            "itself, which is called later, once `dy` is known."
        )
    return seen["y"], seen["backward"]


def require_unchanged(before: Inputs, after: Inputs) -> None:
    for name, value in before.items():
        if isinstance(value, np.ndarray) and value.tobytes() != after[name].tobytes():
            raise BrokenPromise(
                f"It changed its argument {name}, which the caller still needs. "
                "Build a new array: -=, *= and methods that work in place write into the old one."
            )


def observe(observer: Observer, code: Any, case: Inputs) -> Outcome:
    """What `code` does on its own copy of `case`: named arrays, or the error that it raises."""
    try:
        seen = observer(code, **copy.deepcopy(dict(case)))
        return {name: numbers(name, value) for name, value in seen.items()}
    except NotImplementedError:
        raise
    except Exception as error:
        return error


def numbers(name: str, value: Any) -> Array:
    if value is ...:
        raise NotImplementedError
    array = np.array(value)
    if array.dtype.kind not in "biuf":
        raise BrokenPromise(f"{name} must be a number or an array, but it is {value!r}.")
    return array


def agree(a: Outcome, b: Outcome, tolerance: float) -> bool:
    if isinstance(a, Exception) or isinstance(b, Exception):
        return type(a) is type(b) and str(a) == str(b)
    return a.keys() == b.keys() and all(close(a[name], b[name], tolerance) for name in a)


def close(a: Array, b: Array, tolerance: float) -> bool:
    """Equal to within `tolerance`, relative to each entry. NaN and infinity count as alike."""
    if a.shape != b.shape:
        return False
    a, b = (np.where(np.isfinite(values), values, np.nan) for values in (a, b))
    floor = 1e-3 * tolerance * np.abs(np.nan_to_num(b)).max(initial=1e-6)
    return bool(np.allclose(a, b, rtol=tolerance, atol=floor, equal_nan=True))


def evidence(case: Inputs, expected: dict[str, Array], actual: Outcome, tolerance: float) -> str:
    """The input, and the first thing that came out wrong."""
    lines = [labelled(f"{name} = ", value) for name, value in case.items()]
    if isinstance(actual, BrokenPromise):  # its text is the verdict's message
        return "\n".join(lines)
    if isinstance(actual, Exception):
        return "\n".join([*lines, "", describe(actual)])
    for name, wanted in expected.items():
        got = actual.get(name, np.array([]))
        if not close(got, wanted, tolerance):
            lines += ["", f"{name}:", labelled("  expected ", wanted), labelled("  yours    ", got)]
            if got.shape != wanted.shape:
                lines.append(f"  (the shape should be {wanted.shape}, not {got.shape})")
            break
    return "\n".join(lines)


def labelled(label: str, value: Any) -> str:
    if not isinstance(value, np.ndarray):
        return f"{label}{value!r}"
    formatter: Any = {"float_kind": "{:.6g}".format}
    text = np.array2string(value, separator=", ", prefix=label, threshold=40, formatter=formatter)
    return label + text
