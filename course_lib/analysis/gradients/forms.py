"""The three ways to ask for a gradient check: of a function, a kernel or a network."""

import copy
import inspect
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from course_lib.analysis.gradients.arguments import Arguments, leaves, map_leaves
from course_lib.analysis.gradients.calls import Call, check_call, precision
from course_lib.analysis.gradients.report import Report
from course_lib.analysis.gradients.survey import check_tensors
from course_lib.analysis.objective import NetworkObjective
from course_lib.checks import Array, as_float, require_count
from course_lib.nn import Network
from course_lib.nn.handover import MisshapenGradient, MissingGradient


def gradcheck(f: Callable[[Any], Any], x: Any, grad: Any, seed: int = 0) -> Report:
    """Is `grad` the gradient of the scalar function `f` at `x`?

    `x` is an array, or a list, tuple or dict of arrays. `grad` is laid out like it, or is a
    function that returns that. Both functions are given float64 copies of `x`.
    """
    point = as_one_array(x)

    def gradients(arguments: dict[str, Any]) -> Any:
        claimed = grad(arguments["x"]) if callable(grad) else grad
        stacked = as_one_array(claimed)
        is_alike = isinstance(point, np.ndarray) and getattr(stacked, "shape", None) == point.shape
        return stacked if is_alike else claimed

    call = Call(
        Arguments({"x": point}),
        lambda arguments: scalar(f(arguments["x"])),
        gradients,
        for_constants="leave it out of x",
        seed=seed,
    )
    for each in call.arguments.inputs:  # x holds no settings
        each.needs_gradient |= each.is_numeric and not isinstance(each.value, np.ndarray)
    if not callable(grad):  # what was worked out from a float32 x is no more precise than that
        arrays = (np.asarray(value) for _, value in leaves(point))
        call.eps = max([call.eps, *(precision(a) for a in arrays if a.dtype.kind == "f")])
    return check_call(call)


def gradcheck_kernel(kernel: Callable[..., Any], /, *inputs: Any, **settings: Any) -> Report:
    """Check the gradient of every array of floats in `kernel(*inputs, **settings)`, in float64.

    The kernel returns `(y, backward)` or, if it is a loss, `(value, gradient)`. Every call gets
    fresh copies of its arguments, so a random generator among them repeats its draws.
    """
    if not (inputs or settings):
        raise ValueError("pass the kernel's inputs too, as in gradcheck_kernel(nn.relu, x)")
    signature = inspect.signature(kernel)

    def forward(arguments: dict[str, Any]) -> tuple[Any, Any]:
        bound = inspect.BoundArguments(signature, arguments)  # type: ignore[arg-type]
        function = copy.deepcopy(kernel) if isinstance(kernel, partial) else kernel
        return output_and_rest(function(*bound.args, **bound.kwargs))

    @cache
    def weights(path: tuple[Any, ...], shape: tuple[int, ...]) -> Array:
        """A random dy for one output: all ones would hide bugs."""
        seed = sum(repr(path).encode()) if path else 0
        sizes = np.random.default_rng(seed).uniform(0.5, 1.5, shape)
        return np.asarray(sizes * np.random.default_rng(seed + 1).choice([-1, 1], shape))

    def value(arguments: dict[str, Any]) -> float:
        y, backward = forward(arguments)
        if not callable(backward):
            return scalar(y)
        return sum(float(np.sum(part * weights(path, np.shape(part)))) for path, part in leaves(y))

    def gradients(arguments: dict[str, Any]) -> Any:
        y, backward = forward(arguments)
        if not callable(backward):
            return backward
        return backward(map_leaves(lambda path, part: weights(path, np.shape(part)).copy(), y))

    arguments = Arguments(signature.bind(*inputs, **settings).arguments)
    advice = "bind it with functools.partial or a lambda, and pass only the other inputs"
    return check_call(Call(arguments, value, gradients, for_constants=advice))


def gradcheck_network(
    net: Network, X: ArrayLike, y: ArrayLike, examples: int = 16, seed: int = 0
) -> Report:
    """Check `net.loss_and_grad` tensor by tensor, on the first few `examples` of X and y.

    It works on a float64 copy of the network, with the dropout masks held still.
    """
    require_count("examples", examples)
    if np.shape(X)[:1] != np.shape(y)[:1]:
        raise ValueError(f"expected one label per example, but X is {np.shape(X)}, y {np.shape(y)}")
    X, y = np.asarray(X)[:examples], np.asarray(y)[:examples]
    report = check_network(net, X, y, seed)
    # Where many kinks meet, as they do at weights of zero, there may be no gradient to get right.
    if report.verdict == "bug" and report.having("kink") and check_network(nudged(net), X, y, seed):
        return Report(
            "inconclusive",
            "These parameters sit where many kinks meet, so the loss has no gradient here. "
            "With a little noise added to them, the check passes.",
        )
    if report.verdict == "bug" and report.entries and (fault := loss_fault(net, X, y)):
        return replace(report, cause=fault)
    return report


def loss_fault(net: Network, X: Array, y: Array) -> str:
    """What is wrong with the gradient of the network's loss on its own, if anything."""
    twin = net.copy(np.float64)
    outputs = twin.forward(X, training=True)[0]
    report = gradcheck(
        lambda x: twin.score_outputs(x, y)[0], outputs, twin.score_outputs(outputs.copy(), y)[1]
    )
    fault = f"The loss function's own gradient is wrong, so mend that first. {report.cause}"
    return fault.strip() if report.verdict == "bug" else ""


def nudged(net: Network) -> Network:
    """A copy with a little noise on each parameter, which takes it off any kink."""
    twin = net.copy()
    twin.params = twin.params + np.random.default_rng(0).normal(0, 0.01, twin.params.shape)
    return twin


def check_network(net: Network, X: Array, y: Array, seed: int) -> Report:
    objective = NetworkObjective(net, X, y)
    try:
        with np.errstate(all="ignore"):
            _, grad = objective(objective.start)
    except MissingGradient as error:
        return Report("inconclusive", f"The network cannot be checked or trained. In {error}.")
    except MisshapenGradient as error:
        return Report("bug", f"In {error}.")
    tensors, grads = net.unflatten(objective.start), net.unflatten(grad)
    return check_tensors(
        objective.loss,
        tensors,
        grads,
        seed=seed,
        chained=True,
        batch_size=len(objective.y),
        has_l2=net.l2 > 0,
    )


def output_and_rest(result: Any) -> tuple[Any, Any]:
    """A kernel's output and backward function, or a loss's value and gradients."""
    if isinstance(result, (tuple, list)) and len(result) >= 2 and not callable(result[0]):
        y, *rest = result
        if len(rest) == 1 and callable(rest[0]):
            return y, rest[0]
        if np.size(y) == 1 and not any(map(callable, rest)):
            return y, rest[0] if len(rest) == 1 else rest
    raise TypeError(
        "a kernel must return (y, backward), where backward is a function, "
        "and a loss (value, gradient), where the value is one number"
    )


def as_one_array(values: Any) -> Any:
    """`values` as an array of floats if they make one, and otherwise as they are."""
    with suppress(TypeError, ValueError):
        return as_float(values)
    return values


def scalar(value: Any) -> float:
    if isinstance(value, tuple) or np.size(value) != 1:
        kind = "a tuple" if isinstance(value, tuple) else f"an array of shape {np.shape(value)}"
        raise TypeError(f"f must return one number, not {kind}; for a kernel use gradcheck_kernel")
    return float(as_float(value).item())
