"""Judges of the lesson's code exercises, which say what is wrong with a result."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from course_lib import ui
from course_lib.checks import Array
from course_lib.ui import Verdict
from course_lib.ui.errors import describe
from course_lib.ui.exercises.behaviour import labelled
from course_lib.ui.exercises.probing import Signs, recipe, same

KINDS = ("not critical", "saddle", "minimum", "maximum", "undecided")

# What commonly lies behind a wrong name, by the right kind and the name that was given. Later
# trials have causes of their own, so these are for the ones in EXPLAINED.
EXPLAINED = "a plain critical point is misnamed", "the undecided case is missed"
CAUSES = {
    ("undecided", "saddle"): "A zero is taken for the opposite sign, as happens with "
    "`values < 1e-8` for `values < -1e-8`, or when all that is left over is called a saddle.",
    ("undecided", "minimum"): "A zero is taken for positive, or passed over, as with `>= 0`.",
    ("undecided", "maximum"): "A zero is taken for negative, or passed over, as with `<= 0`, or "
    "with `values < 1e-8` for `values < -1e-8`.",
    ("minimum", "maximum"): "Positive curvature bends up, like a bowl.",
    ("maximum", "minimum"): "Negative eigenvalues are taken for positive, as happens when the "
    "names are swapped, or with `values.all() > 0` for `(values > 0).all()`.",
    ("saddle", "minimum"): "One positive eigenvalue is not enough: a minimum needs `.all()`.",
    ("saddle", "maximum"): "One negative eigenvalue is not enough: a maximum needs `.all()`.",
    ("maximum", "undecided"): "A negative eigenvalue is taken for zero, as happens when it is "
    "compared with 1e-8 without `np.abs`.",
    ("minimum", "not critical"): "There is a slope only if the gradient's norm reaches 1e-8.",
}

Point = tuple[Any, Any, str]  # a gradient, a Hessian and the kind of point


def with_eigenvalues(values: list[float], rng: np.random.Generator) -> Array:
    """A symmetric matrix with these eigenvalues and random eigenvectors."""
    axes, _ = np.linalg.qr(rng.normal(size=(len(values), len(values))))
    H = axes * values @ axes.T
    return (H + H.T) / 2


def level(kind: str, *spectra: list[float]) -> list[Point]:
    """Critical points whose Hessians are diagonal, with these eigenvalues."""
    return [(np.zeros(len(values)), np.diag(values), kind) for values in spectra]


def sloping(*grads: list[float]) -> list[Point]:
    hessians = map(np.diag, ([2, 1], [2, -1], [-2, -1], [2, 0]))
    return [(grad, H, "not critical") for H in hessians for grad in grads]


def kind_trials(rng: np.random.Generator) -> Iterator[tuple[str, str, list[Point]]]:
    """A mistake, its advice and points that show it. Each trial adds one difficulty."""
    yield (
        "a plain critical point is misnamed",
        "The gradient is zero, so the signs decide: all positive is a minimum, all negative a "
        "maximum, and some of each a saddle.",
        level("minimum", [2, 1]) + level("maximum", [-2, -1]) + level("saddle", [2, -1], [-2, 1]),
    )
    yield (
        "a slope is missed",
        "On a slope there is a way down, whatever the curvature. Test the gradient first.",
        sloping([1, 2]),
    )
    yield (
        "some slopes slip through",
        "A gradient's entries can be zero, be negative or cancel, and one that is not zero makes "
        "a slope. Test the gradient's norm.",
        sloping([1, 0], [0, 1], [-1, -2], [1, -1]),
    )
    yield (
        "the undecided case is missed",
        "A zero eigenvalue has no sign, and along it the ground may still fall or rise. With "
        "zeros and at most one sign, the Hessian cannot tell.",
        level("undecided", [2, 0], [-2, 0], [0, 0]),
    )
    yield (
        "it fails with more than two parameters",
        "Every eigenvalue counts, however many there are. Their sum or product is not enough.",
        level("saddle", [2, 1, -1], [-2, -1, 1], [1, 2, -1, -2])
        + level("minimum", [3, 1, 2])
        + level("maximum", [-3, -1, -2]),
    )
    yield (
        "a zero hides a saddle",
        "One way up and one way down make a saddle, whatever the other directions do.",
        level("saddle", [2, 0, -1]),
    )
    yield (
        "it fails when H is not diagonal",
        "The diagonal holds the curvatures along the axes only, and the way down may lie between "
        "them. The signs that count are those of `np.linalg.eigvalsh(H)`.",
        [
            (np.zeros(2), [[1, 3], [3, 1]], "saddle"),
            (np.zeros(2), [[2, -1], [-1, 2]], "minimum"),
            (np.zeros(4), with_eigenvalues([-3, -1, -2, -5], rng), "maximum"),
        ],
    )
    yield (
        "rounding decides",
        "A computed zero is seldom exactly 0. In the gradient and among the eigenvalues, count "
        "anything between -1e-8 and 1e-8 as zero.",
        [
            *level("undecided", [2, 1e-15], [2, -1e-15], [-2, 2e-9], [-2, -2e-9]),
            ([1e-15, -2e-9], np.diag([2, 1]), "minimum"),
        ],
    )
    yield (
        "a small number is taken for zero",
        "Only what is smaller in size than 1e-8 counts as zero, whether it is a slope or an "
        "eigenvalue.",
        level("minimum", [2, 1.8e-8]) + level("maximum", [-2, -1.8e-8]) + sloping([1.8e-8, 0]),
    )


def kind_flaw(function: Callable[..., Any], seed: int) -> Verdict | None:
    for mistake, advice, points in kind_trials(np.random.default_rng(seed)):
        for *arrays, kind in points:
            grad, H = (np.array(each, float) for each in arrays)
            given = f"{labelled('grad = ', grad)}\n{labelled('H = ', H)}\n\n"
            try:
                got = ui.returns("kind")(function, grad=grad, H=H)["kind"]
            except ValueError as error:
                if "truth value" not in str(error):
                    raise
                advice = "`if` needs one truth value. Reduce an array with `.any()` or `.all()`."
                return Verdict("wrong", advice, given + describe(error), "an array as a condition")
            if not isinstance(got, str) or got not in KINDS:
                raise ui.BrokenPromise(f"It returned {got!r}, which is not one of {KINDS}.")
            if got != kind:
                if mistake in EXPLAINED:
                    advice = f"{advice} {CAUSES.get((kind, got), '')}".strip()
                return Verdict("wrong", advice, f"{given}expected {kind}\nyours    {got}", mistake)
    return None


def direction_flaw(function: Callable[..., Any], seed: int) -> Verdict | None:
    """An eigenvector's sign is arbitrary, so look at its length and at what H does to it."""
    rng = np.random.default_rng(seed)
    spectra: list[list[float]] = [[-2, 0.5, 4], [-5, -1, 0.2, 2, 3], [1, 2, 3, 4]]
    for H in [*(with_eigenvalues(values, rng) for values in spectra), np.diag([2.0, 3, -1])]:
        u = ui.returns("u")(function, H=H)["u"]
        if np.array(u, object).shape != (len(H),):
            raise ui.BrokenPromise(f"Return one vector, of shape {(len(H),)}. It returned {u!r}.")
        u, values = np.real_if_close(u), np.linalg.eigvalsh(H)
        length = np.linalg.norm(u)
        c = u @ H @ u / length**2
        if not np.linalg.norm(H @ u - c * u) < 1e-3 * length:
            mistake = "it is not an eigenvector"
            advice = f"`H @ u` is no multiple of your `u`. {origin(u, H)}"
        elif abs(c - values[0]) > 1e-3:
            mistake = "it is another eigenvector"
            advice = (
                f"Its eigenvalue is {c:.3g}, and the lowest, sign included, is {values[0]:.3g}. "
                "`eigh` sorts from lowest to highest; `eig` keeps no particular order."
            )
            if abs(abs(c) - np.abs(values).min()) < 1e-3:
                advice += " Yours is the nearest to zero, which is what `np.abs` would pick."
        elif abs(length - 1) > 1e-4:
            mistake = "its length is not 1"
            advice = f"It points the right way here, but its length is {length:.3g}."
        else:
            continue
        shown = [labelled("H = ", H), labelled("u = ", u), labelled("H @ u = ", H @ u)]
        return Verdict("wrong", advice, "\n".join(shown), mistake)
    return None


def origin(u: Array, H: Array) -> str:
    """Where a vector that is no eigenvector of H seems to come from."""
    values, vectors = np.linalg.eigh(H)

    def is_among(rows: Array) -> bool:
        sizes = np.sort(np.abs(u)) / np.linalg.norm(u)
        return any(same(sizes, np.sort(np.abs(row)) / np.linalg.norm(row)) for row in rows)

    if is_among(vectors):
        return "It is a row of the matrix of eigenvectors, and they do not lie along its rows."
    if is_among(values[None]):
        return "It holds the eigenvalues. `eigh` returns those first, and the eigenvectors second."
    if is_among(H):
        return "It is a row or column of H itself. Take it from what `eigh` returns."
    if is_among(vectors.T):
        return "It has an eigenvector's entries, but their signs or their order have changed."
    return "How does `eigh` lay out what it returns?"


def step_flaws(step: Callable[..., Any]) -> Signs:
    """See what a wrong Newton step is made of."""
    rng = np.random.default_rng(0)
    grad, H = rng.normal(size=4), with_eigenvalues([0.5, 1, 2, 4], rng)
    got, newton = step(grad, H), np.linalg.solve(H, -grad)
    if (amounts := recipe(got, newton, grad, np.ones(4))) is not None:
        if amounts[1:].any():
            yield (
                "something is added to the move",
                "The result holds the gradient or a constant, as happens when it stands in for x. "
                "Return only the v that solves H v = -g. The caller adds it to x.",
            )
        if not same(amounts[0], 1):
            yield (
                "the step is rescaled",
                f"On one bowl it is {amounts[0]:.3g} times Newton's. The v that solves H v = -g "
                "needs no learning rate, no 1/2 and no change of length.",
            )
        yield (
            "it fails where the curvature is negative",
            "It is right on a bowl. The plain step solves H v = -g with H as it is, even uphill.",
        )
    if same(step(grad, np.diag([0.5, 1, 2, 4])), -grad / [0.5, 1, 2, 4]):
        yield (
            "it is right only when H is diagonal",
            "That happens when the other entries are ignored or altered, or when eigenvectors are "
            "taken by rows. Solve with all of H, as it is.",
        )
    if (amounts := recipe(-grad, H @ got, np.asarray(got))) is not None and amounts.all():
        yield "H is damped", "Something is added to its diagonal. Solve with H as it is."
    if recipe(got, H @ grad, H @ H @ grad) is not None:
        yield "multiplied by the curvature", "The step should undo H. Solve H v = -g for v."
