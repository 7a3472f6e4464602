"""Which gradient belongs to which input: by name where there is one, else by order and shape."""

from collections.abc import Iterator
from itertools import combinations, islice, permutations, takewhile
from typing import Any, NamedTuple

import numpy as np

from course_lib.analysis.gradients.arguments import Input, Path, leaves
from course_lib.checks import Array, as_float
from course_lib.nn.handover import gradient_names

MOST_TRIED = 5040  # ways to deal the gradients out: every order of seven
MOST_KEPT = 6

Gradient = tuple[Path, Array | None]


class Pairing(NamedTuple):
    grads: dict[Input, Array]  # in the order in which they were returned
    in_order: bool

    @property
    def misfits(self) -> int:
        return sum(not fits(each, grad) for each, grad in self.grads.items())

    @property
    def checkable(self) -> int:
        return sum(each.is_float for each in self.grads)


def pairings(inputs: list[Input], returned: Any) -> list[Pairing]:
    """The likeliest reading of `returned`, then others whose shapes fit as well or better.

    There is none if it holds more gradients than there are inputs.
    """
    grads = [(path, None if g is None else as_float(g).copy()) for path, g in leaves(returned)]
    found = list(deals(inputs, grads))
    if len(parts := list(unstacked(inputs, grads))) > len(grads):
        found += [each for each in deals(inputs, parts) if not each.misfits]
    if not found:
        return []

    def doubt(pairing: Pairing) -> tuple[int, int]:
        left_out = sum(each.needs_gradient and each not in pairing.grads for each in inputs)
        return pairing.misfits, left_out

    first, *others = sorted(
        found, key=lambda each: (not each.in_order, doubt(each), -each.checkable)
    )
    rivals = (each for each in others if not each.misfits and doubt(each) <= doubt(first))
    return [first, *islice(rivals, MOST_KEPT - 1)]


def deals(inputs: list[Input], grads: list[Gradient]) -> Iterator[Pairing]:
    named: dict[Input, Array | None] = {}
    rest = []
    for path, grad in grads:
        if (owner := named_by(path, inputs)) and owner not in named:
            named[owner] = grad
        else:
            rest.append(grad)
    free = [each for each in inputs if each not in named]
    while rest and rest[-1] is None:  # only a None that holds a place matters
        rest.pop()
    if len(rest) > len(free):
        rest = [grad for grad in rest if grad is not None]
    for in_order, ways in (True, combinations), (False, permutations):
        for owners in islice(ways(free, len(rest)), MOST_TRIED):
            pairs = [*zip(owners, rest, strict=True), *named.items()]
            if in_order or list(owners) != sorted(owners, key=free.index):
                yield Pairing({each: grad for each, grad in pairs if grad is not None}, in_order)


def named_by(path: Path, inputs: list[Input]) -> Input | None:
    """The one input whose own keys end most like these, as ("params", "W") does like "dW"."""

    def is_same(keys: tuple[Any, Any]) -> bool:
        given, own = (str(key).lower() for key in keys)
        return given in gradient_names(own)

    def likeness(each: Input) -> int:
        shared = list(takewhile(is_same, zip(path[::-1], each.path[::-1], strict=False)))
        return len(shared) if any(isinstance(key, str) for key, _ in shared) else 0

    best = max(map(likeness, inputs), default=0)
    owners = [each for each in inputs if likeness(each) == best]
    return owners[0] if best and len(owners) == 1 else None


def unstacked(inputs: list[Input], grads: list[Gradient]) -> Iterator[Gradient]:
    """An array that fits no input may be the gradients of several, stacked."""
    for path, grad in grads:
        if grad is None or grad.ndim == 0 or any(fits(each, grad) for each in inputs):
            yield path, grad
        else:
            yield from (((*path, i), np.asarray(part)) for i, part in enumerate(grad))


def fits(each: Input, grad: Array) -> bool:
    """A single number fits in any shape."""
    if not each.is_numeric:
        return each.value is None  # an absent bias, say, whose gradient is computed all the same
    return grad.shape == np.shape(each.value) or grad.size == np.size(each.value) == 1
