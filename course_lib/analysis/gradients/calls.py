"""Checking the gradients of any call, with a verdict that covers all of its inputs."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from course_lib.analysis.gradients.arguments import Arguments, Input, leaves
from course_lib.analysis.gradients.pairing import Pairing, fits, pairings
from course_lib.analysis.gradients.report import Report
from course_lib.analysis.gradients.slopes import EPS
from course_lib.analysis.gradients.survey import check_tensors
from course_lib.checks import Array


@dataclass
class Call:
    """`value` gives one number and `gradients` its claimed gradients. Both take the arguments.

    `for_constants` tells the user how to keep an input out of the check.
    """

    arguments: Arguments
    value: Callable[[dict[str, Any]], float]
    gradients: Callable[[dict[str, Any]], Any]
    for_constants: str
    eps: float = EPS
    seed: int = 0

    def value_with(self, changed: Mapping[Input, Array]) -> float:
        return self.value(self.arguments.fresh(changed))

    def gradients_with(self, changed: Mapping[Input, Array]) -> Any:
        return self.gradients(self.arguments.fresh(changed))


def check_call(call: Call) -> Report:
    inputs, returned = call.arguments.inputs, first_gradients(call)
    if not (readings := pairings(inputs, returned)):
        count = sum(grad is not None for _, grad in leaves(returned))
        return Report(
            "inconclusive",
            f"There are {count} gradients, but the inputs are only {names(inputs)}. "
            "Pass every input that has a gradient, and return nothing but gradients.",
        )
    offered = {each: grad for reading in readings[::-1] for each, grad in reading.grads.items()}
    if meant := [each for each, grad in offered.items() if is_meant_as_float(call, each, grad)]:
        for each in meant:
            make_float(each)
        readings = pairings(inputs, call.gradients_with({}))

    first, *rivals = readings
    report = check_pairing(call, first)
    if report.verdict == "bug":
        for rival in (each for each in rivals if each.checkable >= first.checkable):
            other = check_pairing(call, rival)
            if other.verdict == "ok":
                return reread(call, first, report, rival, other, returned)
    return with_coverage(call, first, report)


def first_gradients(call: Call) -> Any:
    """Whole numbers are passed as they are, unless the function can only work with floats."""
    try:
        return call.gradients_with({})
    except Exception:
        whole = [e for e in call.arguments.inputs if e.is_numeric and not e.needs_gradient]
        arrays = [each for each in whole if np.ndim(each.value)]
        for cast in [[each] for each in arrays] + [arrays] * (len(arrays) > 1):
            with suppress(Exception):
                returned = call.gradients_with({each: each.floats() for each in cast})
                for each in cast:
                    make_float(each)
                return returned
        raise


def make_float(each: Input) -> None:
    each.value = each.floats() if np.ndim(each.value) else float(each.value)


def is_meant_as_float(call: Call, each: Input, grad: Array) -> bool:
    """Is a whole input with a gradient a point, like [1, 2, 3] for ReLU, and not an index?"""
    if each.is_float or not each.is_numeric:
        return False
    nudged = np.asarray(each.floats() + np.copysign(0.25, each.floats()))
    try:
        with np.errstate(all="ignore"):
            moves = call.value_with({each: nudged}) != call.value_with({})
    except Exception:  # it has to be whole
        return False
    return moves or bool(grad.any())


def check_pairing(call: Call, pairing: Pairing) -> Report:
    given = [each for each in call.arguments.inputs if each.is_float and each in pairing.grads]
    if not given:
        return Report("inconclusive", "Nothing could be compared. Is a `return` missing?")
    tensors = {each.name: each.floats() for each in given}
    grads = {}
    for each in given:
        grad = pairing.grads[each]
        grads[each.name] = grad.reshape(np.shape(each.value)) if fits(each, grad) else grad
    ends = np.cumsum([tensor.size for tensor in tensors.values()])[:-1]

    def value(flat: Array) -> float:
        pieces = zip(given, np.split(flat, ends), tensors.values(), strict=True)
        return call.value_with({each: piece.reshape(old.shape) for each, piece, old in pieces})

    eps = max(call.eps, *map(precision, grads.values()))
    return check_tensors(value, tensors, grads, eps, call.seed)


def with_coverage(call: Call, pairing: Pairing, report: Report) -> Report:
    """Name what was not checked. No verdict is "ok" while an array of floats is among that."""
    left = [e for e in call.arguments.inputs if not (e.is_float and e in pairing.grads)]
    if missing := [each for each in left if each.needs_gradient]:
        lack = f"There is no gradient for {names(missing)}."
        advice = f"Return one or, for a constant such as a target or a mask, {call.for_constants}."
        reason = f"{lack} {advice} The rest is right." if report else f"{report.reason} {lack}"
        return replace(
            report,
            verdict="inconclusive" if report else report.verdict,
            reason=reason,
            unchecked=[each.name for each in missing],
        )
    fixed = [e for e in left if e.is_float or isinstance(e.value, np.ndarray)]
    if fixed and report:
        note = f"Held fixed, as settings or whole numbers: {names(fixed)}."
        return replace(report, reason=f"{report.reason} {note}")
    return report


def reread(
    call: Call, first: Pairing, wrong: Report, rival: Pairing, right: Report, returned: Any
) -> Report:
    """The verdict on gradients that are wrong as `first` reads them, and right as `rival` does."""
    read_as, meant_as = names(list(first.grads)), names(list(rival.grads))
    if rival.in_order:
        report = with_coverage(call, rival, right)
        doubt = f"What is returned is wrong for {read_as}, but would be right for {meant_as}."
        reason = f"{doubt} Suppose that {meant_as} is meant. {report.reason}"
        cause = wrong.cause and f"Suppose that {read_as} is meant. {wrong.cause}"
        return report if report else replace(report, reason=reason, cause=cause)
    expected = [each for each in call.arguments.inputs if each in rival.grads]
    cause = f"The gradients are those of {meant_as}. Return them in this order: {names(expected)}."
    paths = [each.path[1:] for each in expected] + [path for path, _ in leaves(returned)]
    if first.misfits or any(isinstance(key, str) for path in paths for key in path):
        return Report("inconclusive", cause)  # the shapes or keys show that no order was meant
    return replace(wrong, cause=cause)  # a network would use them the wrong way round, quietly


def names(inputs: list[Input]) -> str:
    return ", ".join(each.name for each in inputs)


def precision(array: Array) -> float:
    return float(max(np.finfo(array.dtype).eps, EPS))
