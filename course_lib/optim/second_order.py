"""Methods that use curvature. Each yields its iterates, from the start until it converges.

They need exact losses, so they take `objective(x) -> (loss, gradient)` on the full data.
"""

import math
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from course_lib.checks import Array, require_count, require_finite

Objective = Callable[[Array], tuple[float, Array]]


class Iterate(NamedTuple):
    x: Array
    loss: float
    grad: Array


def newton(
    objective: Objective,
    hessian: Callable[[Array], Array],
    x: ArrayLike,
    steps: int = 100,
) -> Iterator[Iterate]:
    """Newton's method, made safe.

    The plain step, -inverse(H) @ g, heads for any critical point, saddles too.
    Taking each curvature's absolute value makes it head downhill.
    """
    here: Iterate | None = first_iterate(objective, x, steps)
    for _ in range(steps + 1):
        if here is None:
            return
        yield here
        curvatures, axes = np.linalg.eigh(hessian(here.x))
        floor = 1e-8 * np.abs(curvatures).max() or 1.0
        lengths = (axes.T @ here.grad) / np.maximum(np.abs(curvatures), floor)
        here = line_search(objective, here, -axes @ lengths)


def lbfgs(
    objective: Objective, x: ArrayLike, steps: int = 100, memory: int = 10
) -> Iterator[Iterate]:
    """L-BFGS: infer the curvature from how the gradient changed in recent moves."""
    require_count("memory", memory)
    here = first_iterate(objective, x, steps)
    history: deque[tuple[Array, Array]] = deque(maxlen=memory)
    yield here
    for _ in range(steps):
        there = line_search(objective, here, -divide_by_curvature(here.grad, history))
        if there is None:
            return
        move, change = there.x - here.x, there.grad - here.grad
        if move @ change > 0:  # keep only moves along which the loss curves upward
            history.append((move, change))
        here = there
        yield here


def divide_by_curvature(grad: Array, history: Sequence[tuple[Array, Array]]) -> Array:
    """Roughly inverse(H) @ grad, with no matrix: Nocedal's two-loop recursion."""
    if not history:
        return grad / (np.linalg.norm(grad) or 1)
    q, shares = grad.copy(), []
    for move, change in reversed(history):
        shares.append((move @ q) / (move @ change))
        q -= shares[-1] * change
    move, change = history[-1]
    q *= (move @ change) / (change @ change)  # a guess for all other directions
    for (move, change), share in zip(history, reversed(shares), strict=True):
        q += (share - (change @ q) / (move @ change)) * move
    return q


def line_search(objective: Objective, here: Iterate, way: Array) -> Iterate | None:
    """A point along `way` that is lower and less steep (the Wolfe conditions).

    Returns None if no step lowers the loss.
    """
    slope = here.grad @ way
    if not slope < 0:
        return None
    too_short, too_long, length, found = 0.0, math.inf, 1.0, None
    for _ in range(50):
        there = evaluate(objective, here.x + length * way)
        if not there.loss < here.loss + 1e-4 * length * slope:
            too_long = length
        elif there.grad @ way < 0.9 * slope:
            too_short, found = length, there
        else:
            return there
        length = min(2 * length, (too_short + too_long) / 2)
    return found


def evaluate(objective: Objective, x: Array) -> Iterate:
    with np.errstate(all="ignore"):  # a trial step may overflow; it is then too long
        loss, grad = objective(x.copy())
    return Iterate(x, float(loss), np.array(grad, float))


def first_iterate(objective: Objective, x: ArrayLike, steps: int = 0) -> Iterate:
    """The objective at a start that the user gave, checked."""
    require_count("steps", steps, 0)
    point = np.array(x, float)
    if point.ndim != 1 or point.size == 0:
        raise ValueError(f"x must be a flat vector, but its shape is {point.shape}")
    require_finite("x", point)
    start = evaluate(objective, point)
    if start.grad.shape != point.shape:
        raise ValueError(f"the gradient has shape {start.grad.shape}, but x has {point.shape}")
    if not (math.isfinite(start.loss) and np.isfinite(start.grad).all()):
        raise ValueError(f"the loss ({start.loss}) and its gradient must be finite at x")
    return start
