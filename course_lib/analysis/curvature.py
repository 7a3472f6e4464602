"""Second derivatives, from differences of the gradient.

Each function takes `objective(x) -> (loss, gradient)`, which should work in float64: a
`NetworkObjective`, a landscape's `objective`, or your own.
"""

from collections import deque
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from course_lib.checks import Array, require_count
from course_lib.optim.second_order import Objective, evaluate, first_iterate
from course_lib.training import blas_threads

MAX_DENSE = 3000  # the most parameters for which a whole Hessian is built
STEP = 1e-7  # of the differences, relative to the size of x

Kind = Literal["minimum", "maximum", "saddle", "undecided", "not critical"]


class Eigenpair(NamedTuple):
    """A curvature and its direction. Some true eigenvalue lies within `error` of `value`."""

    value: float
    vector: Array
    error: float


class CriticalPoint(NamedTuple):
    kind: Kind
    eigenvalues: Array
    gradient_norm: float


def curvature_at(
    objective: Objective, x: ArrayLike, step: float = STEP
) -> Callable[[Array], Array]:
    """The function v -> H @ v, where H is the Hessian at x. H is never formed."""
    here = first_iterate(objective, x)
    reach = step * max(1, np.abs(here.x).max())

    def product(v: Array) -> Array:
        h = reach / (np.linalg.norm(v) or 1)
        ahead = (evaluate(objective, here.x + h * v).grad - here.grad) / h
        behind = (here.grad - evaluate(objective, here.x - h * v).grad) / h
        if np.linalg.norm(ahead - behind) <= 0.01 * np.linalg.norm(ahead):
            return (ahead + behind) / 2
        # One side crossed a ReLU's kink, where the gradient jumps. Trust the other.
        return min(ahead, behind, key=lambda side: float(side @ side))

    return product


def hessian_vector_product(objective: Objective, x: ArrayLike, v: ArrayLike) -> Array:
    if np.shape(v) != np.shape(x):
        raise ValueError(f"v must have x's shape {np.shape(x)}, but it has shape {np.shape(v)}")
    return curvature_at(objective, x)(np.asarray(v, float))


def hessian(objective: Objective, x: ArrayLike, step: float = STEP) -> Array:
    """The matrix of all second derivatives, for at most MAX_DENSE parameters."""
    n = np.size(x)
    if n > MAX_DENSE:
        raise ValueError(
            f"the Hessian of {n:,} parameters would need {8 * n**2 / 1e9:,.2f} GB, and the limit "
            f"is {MAX_DENSE:,} parameters; use extreme_eigenvalues or hessian_vector_product"
        )
    product = curvature_at(objective, x, step)
    with blas_threads(1):
        columns = np.array([product(unit) for unit in np.eye(n)])
    return (columns + columns.T) / 2


def lanczos(
    objective: Objective, x: ArrayLike, steps: int = 60, seed: int = 0
) -> Iterator[tuple[Eigenpair, Eigenpair]]:
    """Ever better estimates of the lowest and highest curvature, one for each product H @ v."""
    require_count("steps", steps)
    product, n = curvature_at(objective, x), np.size(x)
    steps = min(steps, n)
    basis, small = np.empty((steps, n)), np.zeros((steps, steps))
    rest = np.random.default_rng(seed).standard_normal(n)
    for k in range(1, steps + 1):
        basis[k - 1] = rest / np.linalg.norm(rest)
        rest = product(basis[k - 1])
        small[k - 1, :k] = basis[:k] @ rest  # H as seen from within the basis
        for _ in range(2):  # twice, or rounding lets old directions creep back
            rest = rest - (basis[:k] @ rest) @ basis[:k]
        values, vectors = np.linalg.eigh(small[:k, :k])
        errors = np.linalg.norm(rest) * np.abs(vectors[-1])
        lowest, highest = (
            Eigenpair(float(values[i]), vectors[:, i] @ basis[:k], float(errors[i]))
            for i in (0, -1)
        )
        yield lowest, highest
        if max(lowest.error, highest.error) <= 1e-6 * np.abs(values).max():
            return


def extreme_eigenvalues(
    objective: Objective, x: ArrayLike, steps: int = 60, seed: int = 0
) -> tuple[Eigenpair, Eigenpair]:
    """The lowest and the highest curvature, for a network of any size."""
    with blas_threads(1):
        return deque(lanczos(objective, x, steps, seed), maxlen=1)[0]


def classify(objective: Objective, x: ArrayLike, tolerance: float = 1e-6) -> CriticalPoint:
    """What kind of point x is. A slope or a curvature below `tolerance` counts as zero.

    The tolerance is relative to the largest curvature, so the loss's units do not matter.
    """
    H = hessian(objective, x)
    here, eigenvalues = first_iterate(objective, x), np.linalg.eigvalsh(H)
    largest, slope = np.abs(eigenvalues).max(), float(np.linalg.norm(here.grad))
    blur = np.linalg.norm(H - hessian(objective, x, 2 * STEP))  # the differences' own error
    zero = tolerance * largest + 3 * blur
    rises, falls = eigenvalues > zero, eigenvalues < -zero
    kind: Kind
    if slope > tolerance * largest * max(1, np.abs(here.x).max()):
        kind = "not critical"
    elif rises.any() and falls.any():
        kind = "saddle"
    else:
        kind = "minimum" if rises.all() else "maximum" if falls.all() else "undecided"
    return CriticalPoint(kind, eigenvalues, slope)


def escape(objective: Objective, x: ArrayLike) -> Array:
    """A lower point, found along the direction in which the loss curves down the most."""
    here = first_iterate(objective, x)
    lowest, highest = extreme_eigenvalues(objective, x)
    if lowest.value < -1e-6 * abs(highest.value):
        lengths = [sign * 0.5**halvings for halvings in range(20) for sign in (1, -1)]
        tried = (evaluate(objective, here.x + length * lowest.vector) for length in lengths)
        if lower := [point for point in tried if point.loss < here.loss]:
            return min(lower, key=lambda point: point.loss).x
    raise ValueError(f"there is no way down by curvature: the lowest is {lowest.value:.3g}")
