"""The three ways to ask for a gradient check: of a function, a kernel or a network."""

import copy
import inspect
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from course_lib.analysis.gradients.report import Report
from course_lib.analysis.gradients.survey import check_tensors
from course_lib.analysis.objective import NetworkObjective
from course_lib.checks import Array, as_float, require_count
from course_lib.nn import Network


def gradcheck(
    f: Callable[[Array], Any], x: ArrayLike, grad: ArrayLike | Callable[[Array], Any], seed: int = 0
) -> Report:
    """Is `grad` the gradient of the scalar function `f` at `x`?

    `grad` is an array shaped like `x`, or a function that returns one. Both functions are given
    float64 copies of `x`, whatever its own type.
    """
    point = as_float(x)
    claimed = as_float(grad(point.astype(float)) if callable(grad) else grad).copy()
    # An array that was worked out from a float32 x is no more precise than float32.
    eps = precision(claimed) if callable(grad) else max(precision(claimed), precision(point))

    def value(flat: Array) -> float:
        return scalar(f(flat.reshape(point.shape)))

    return check_tensors(value, {"x": point.astype(float)}, {"x": claimed}, eps, seed)


def gradcheck_kernel(kernel: Callable[..., Any], *inputs: Any, **settings: Any) -> Report:
    """Check each gradient that `kernel(*inputs, **settings)` gives, in float64.

    The kernel returns `(y, backward)` or, if it is a loss, `(value, gradient)`. Every call gets
    fresh copies of its arguments, so a random generator among them repeats its draws.
    """
    if not inputs:
        raise ValueError("pass the kernel's inputs too, as in gradcheck_kernel(nn.relu, x)")

    def call(*leading: Array) -> tuple[Any, Any]:
        result = kernel(*leading, *copy.deepcopy(inputs[len(leading) :]), **copy.deepcopy(settings))
        if not isinstance(result, tuple) or len(result) != 2:
            raise TypeError("a kernel must return (y, backward), and a loss (value, gradient)")
        return result

    def gradients(*leading: Array) -> tuple[Array, list[Any]]:
        y, backward = call(*(array.copy() for array in leading))
        if not callable(backward):
            return np.ones(()), [backward]
        dy = np.random.default_rng(0).uniform(0.5, 1.5, np.shape(y))  # all ones would hide bugs
        dy *= np.random.default_rng(1).choice([-1, 1], np.shape(y))
        result = backward(dy.copy())
        return dy, list(result) if isinstance(result, tuple) else [result]

    count = len(gradients(as_float(inputs[0]).astype(float))[1])
    if count > len(inputs):
        return Report("bug", f"backward returns {count} gradients for {len(inputs)} input(s).")
    arrays = [as_float(value).astype(float) for value in inputs[:count]]
    dy, results = gradients(*arrays)
    names = parameter_names(kernel, count)
    given = [i for i, result in enumerate(results) if result is not None]
    if not given:
        return Report("bug", "backward returns None. Is a `return` missing?")
    ends = np.cumsum([arrays[i].size for i in given])

    def value(flat: Array) -> float:
        moved = [array.copy() for array in arrays]
        for i, piece in zip(given, np.split(flat, ends[:-1]), strict=True):
            moved[i] = piece.reshape(arrays[i].shape)
        return float(np.sum(call(*moved)[0] * dy))

    grads = {names[i]: as_float(results[i]).copy() for i in given}
    eps = max(map(precision, grads.values()))
    return check_tensors(value, {names[i]: arrays[i] for i in given}, grads, eps)


def gradcheck_network(
    net: Network, X: ArrayLike, y: ArrayLike, examples: int = 16, seed: int = 0
) -> Report:
    """Check `net.loss_and_grad` tensor by tensor, on the first few `examples` of X and y.

    It works on a float64 copy of the network, with the dropout masks held still.
    """
    require_count("examples", examples)
    if np.shape(X)[:1] != np.shape(y):
        raise ValueError(f"expected one label per example, but X is {np.shape(X)}, y {np.shape(y)}")
    objective = NetworkObjective(net, np.asarray(X)[:examples], np.asarray(y)[:examples])
    with np.errstate(all="ignore"):
        _, grad = objective(objective.start)
    tensors, grads = net.unflatten(objective.start), net.unflatten(grad)
    return check_tensors(
        objective.loss, tensors, grads, seed=seed, chained=True, batch_size=len(objective.y)
    )


def precision(array: Array) -> float:
    return float(max(np.finfo(array.dtype).eps, np.finfo(float).eps))


def scalar(value: Any) -> float:
    if isinstance(value, tuple) or np.size(value) != 1:
        kind = "a tuple" if isinstance(value, tuple) else f"an array of shape {np.shape(value)}"
        raise TypeError(f"f must return one number, not {kind}; for a kernel use gradcheck_kernel")
    return float(as_float(value).item())


def parameter_names(function: Callable[..., Any], count: int) -> list[str]:
    parameters = inspect.signature(function).parameters.values()
    names = [p.name for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
    return [names[i] if i < len(names) else f"input {i + 1}" for i in range(count)]
