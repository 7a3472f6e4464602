"""The lesson's exercises."""

from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np

from course_lib import ui
from course_lib.checks import Array
from course_lib.lessons.curvature import experiments
from course_lib.ui import Mistake, Verdict
from course_lib.ui.behaviour import Case

KINDS = ("not critical", "saddle", "minimum", "maximum", "undecided")


def with_eigenvalues(values: list[float], rng: np.random.Generator) -> Array:
    """A symmetric matrix with these eigenvalues and random eigenvectors."""
    axes, _ = np.linalg.qr(rng.normal(size=(len(values), len(values))))
    H = axes * values @ axes.T
    return (H + H.T) / 2


def kind_of_point(grad: Array, H: Array) -> str:
    if np.linalg.norm(grad) > 1e-8:
        return "not critical"
    values = np.linalg.eigvalsh(H)
    up, down = values > 1e-8, values < -1e-8
    if up.any() and down.any():
        return "saddle"
    if up.all():
        return "minimum"
    return "maximum" if down.all() else "undecided"


def watch_kind(function: Callable[..., Any], grad: Array, H: Array) -> dict[str, bool]:
    kind = ui.returns("kind")(function, grad=grad, H=H)["kind"]
    if not isinstance(kind, str) or kind not in KINDS:
        raise ui.BrokenPromise(f"It returned {kind!r}, which is not one of {KINDS}.")
    return {f"it answers {each!r}": kind == each for each in KINDS}


def kind_cases(rng: np.random.Generator) -> list[Case]:
    diagonals: list[list[float]] = [[2, 1], [-2, -1], [2, -1], [2, 0], [-2, 0], [0, 0], [2, 0, -1]]
    diagonals += [[2, 1e-15], [2, -1e-15]]
    hessians = [np.diag(np.array(values, float)) for values in diagonals]
    hessians += [np.array([[1.0, 3], [3, 1]]), with_eigenvalues([-3, -1, -2, -5], rng)]
    slopes = [[1.0, 0], [-1.0, 0], [1.0, -1], [1e-15, 0]]
    return [
        *({"grad": np.zeros(len(H)), "H": H} for H in hessians),
        *({"grad": np.array(grad), "H": hessians[0]} for grad in slopes),
    ]


def exact_signs(grad: Array, H: Array) -> str:
    return kind_of_point(grad, np.diag(np.sign(np.linalg.eigvalsh(H))))


def no_zeros(grad: Array, H: Array) -> str:
    kind = kind_of_point(grad, H)
    return "saddle" if kind == "undecided" else kind


def zero_has_a_sign(grad: Array, H: Array, zero: str) -> str:
    """An undecided point is named after its other eigenvalues, or `zero` if it has none."""
    kind = kind_of_point(grad, H)
    if kind != "undecided":
        return kind
    total = np.trace(H)
    return zero if total == 0 else "minimum" if total > 0 else "maximum"


def zero_first(grad: Array, H: Array) -> str:
    kind = kind_of_point(grad, H)
    has_zero = np.abs(np.linalg.eigvalsh(H)).min() <= 1e-8
    return "undecided" if kind == "saddle" and has_zero else kind


kinds = ui.CodeExercise(
    reference=kind_of_point,
    observer=watch_kind,
    cases=kind_cases,
    mistakes=[
        Mistake(
            "the gradient is ignored",
            "On a slope there is a way down, whatever the curvature. Test the gradient first.",
            lambda grad, H: kind_of_point(0 * grad, H),
        ),
        Mistake(
            "negative slopes slip through",
            "A gradient's entries can be negative, or cancel. Test its norm.",
            lambda grad, H: kind_of_point(np.maximum(grad, 0), H),
            lambda grad, H: kind_of_point(grad.sum(keepdims=True), H),
        ),
        Mistake(
            "the diagonal is taken for the eigenvalues",
            "The diagonal holds the curvatures along the axes only. The way down may lie between "
            "them. Use `np.linalg.eigvalsh`.",
            lambda grad, H: kind_of_point(grad, np.diag(np.diag(H))),
        ),
        Mistake(
            "rounding decides",
            "A computed zero comes out as 1e-15 or -1e-15. Compare with 1e-8 and -1e-8, not 0.",
            exact_signs,
            lambda grad, H: exact_signs(np.sign(grad), H),
            lambda grad, H: kind_of_point(np.sign(grad), H),
        ),
        Mistake(
            "the undecided case is missing",
            "A saddle needs a positive and a negative eigenvalue. With zeros and at most one "
            "sign, the Hessian cannot tell.",
            no_zeros,
        ),
        Mistake(
            "a zero counts as a sign",
            "Along a zero eigenvalue the ground may still fall or rise. A minimum needs every "
            "eigenvalue above 1e-8, and a maximum every one below -1e-8.",
            lambda grad, H: zero_has_a_sign(grad, H, "minimum"),
            lambda grad, H: zero_has_a_sign(grad, H, "maximum"),
            lambda grad, H: zero_has_a_sign(grad, H, "undecided"),
        ),
        Mistake(
            "a zero hides a saddle",
            "One way up and one way down make a saddle, whatever the other directions do. Test "
            "for that before you look for zeros.",
            zero_first,
        ),
    ],
    hints=[
        "Go down the table in order, and return at the first row that fits.",
        "Make two arrays, `values > 1e-8` and `values < -1e-8`, and use `.any()` and `.all()`.",
    ],
    lesson="First the gradient, then the signs of the eigenvalues. A zero has no sign.",
)


def way_down(H: Array) -> Array:
    _, vectors = np.linalg.eigh(H)
    return vectors[:, 0]


def watch_direction(function: Callable[..., Any], H: Array) -> dict[str, Any]:
    """An eigenvector's sign is arbitrary, so look at its length and its curvature."""
    u = np.asarray(ui.returns("u")(function, H=H)["u"])
    if u.shape != (len(H),):
        raise ui.BrokenPromise(f"Return a vector of shape {(len(H),)}, not {u.shape}.")
    u = np.real_if_close(u)
    return {"curvature along it": u @ H @ u / (u @ u), "length": np.linalg.norm(u)}


escape_bug = ui.CodeExercise(
    reference=way_down,
    planted=lambda H: np.linalg.eigh(H)[1][0],
    observer=watch_direction,
    cases=lambda rng: [
        {"H": np.diag([2.0, 3, -1])},
        {"H": with_eigenvalues([-2, 0.5, 1, 4], rng)},
        {"H": with_eigenvalues([-3, -1, 0.2, 2, 5], rng)},
    ],
    mistakes=[
        Mistake(
            "the steepest way up",
            "`eigh` sorts from lowest to highest, so the most negative eigenvalue comes first.",
            lambda H: np.linalg.eigh(H)[1][:, -1],
        ),
        Mistake(
            "still a row",
            "The position was right. What does a row of `vectors` hold, and what a column?",
            lambda H: np.linalg.eigh(H)[1][-1],
        ),
        Mistake(
            "the eigenvalues are not sorted",
            "`eig` returns them in no particular order. `eigh` puts the lowest first.",
            lambda H: np.linalg.eig(H)[1][:, 0],
        ),
        Mistake(
            "the flattest direction",
            "You want the most negative eigenvalue, not the one nearest to zero.",
            lambda H: np.linalg.eigh(H)[1][:, np.abs(np.linalg.eigvalsh(H)).argmin()],
        ),
    ],
    hints=[
        "Try `np.linalg.eigh(np.diag([2.0, 3, -1]))`. The answer should be (0, 0, 1). Find it.",
        "NumPy puts each eigenvector in a column.",
    ],
    lesson="The eigenvectors are the columns. A row has length 1 too, so the bug looks plausible.",
)

TARGET_LOSS = 0.03


def judge_limit(answer: dict[str, float], seed: int) -> Verdict:
    run = deque(experiments.spectrum_run(**answer, seed=seed), maxlen=1)[0]
    reached = (
        f"The loss ends at {run.losses[-1]:.3f}. The top eigenvalue peaks at {run.top.max():.3g}, "
        f"and your limit is {run.limit:.3g}."
    )
    if run.top.max() >= run.limit:
        advice = "Lower the rate. If that is too slow, what else buys speed?"
        return Verdict("wrong", f"{reached} {advice}", mistake="over the limit")
    if run.losses[-1] <= TARGET_LOSS:
        return Verdict("passed", f"{reached} {under_the_limit.lesson}")
    if answer["momentum"] > 0.95 and run.rises:
        advice = "With this much momentum the swings die slowly. Try 0.9."
        return Verdict("wrong", f"{reached} {advice}", mistake="still swinging")
    advice = "That is safe, but too slow. Raise the rate or the momentum."
    return Verdict("wrong", f"{reached} {advice}", mistake="too slow")


under_the_limit = ui.TargetExercise(
    reference={"lr": 0.15, "momentum": 0.9},
    judge=judge_limit,
    hints=[
        "The limit is 2(1 + momentum) / lr. Along flat directions, the speed is "
        "lr / (1 - momentum).",
        "Choose a high momentum, and then a rate well below the lab's default.",
    ],
    lesson="Momentum speeds up the many flat directions, and raises the limit for the steep few.",
)


def newton_step(grad: Array, H: Array) -> Array:
    return -np.linalg.solve(H, grad)


def downhill_step(grad: Array, H: Array) -> Array:
    values, vectors = np.linalg.eigh(H)
    return -vectors @ (vectors.T @ grad / np.abs(values))


newton = ui.CodeExercise(
    reference=newton_step,
    observer=ui.returns("step"),
    cases=lambda rng: [
        {"grad": np.array([1.0, 2]), "H": np.diag([2.0, 8])},
        {"grad": np.array([1.0, 2]), "H": np.array([[2.0, 1], [1, 3]])},
        {"grad": rng.normal(size=4), "H": with_eigenvalues([-2, 0.5, 1, 4], rng)},
    ],
    mistakes=[
        Mistake(
            "the minus sign is missing",
            "The step is added to x, so it must solve H v = -g.",
            lambda grad, H: -newton_step(grad, H),
        ),
        Mistake(
            "multiplied by the curvature",
            "A steep direction needs a short step. Solve H v = -g for v.",
            lambda grad, H: -H @ grad,
        ),
        Mistake(
            "entry by entry",
            "`/` and `*` work entry by entry, and give a matrix here. Use `np.linalg.solve`.",
            lambda grad, H: -grad / H,
            lambda grad, H: -np.linalg.inv(H) * grad,
        ),
        Mistake(
            "only the diagonal",
            "That is a rate for each parameter, which fails on a turned ravine. Use all of H.",
            lambda grad, H: -grad / np.diag(H),
        ),
        Mistake(
            "already made safe",
            "Absolute values are a good repair, and they come next. First write the plain step.",
            downhill_step,
        ),
    ],
    hints=["`np.linalg.solve(A, b)` returns the v for which `A @ v` equals `b`."],
    lesson="One linear system, and no learning rate. Now see where it leads.",
)
