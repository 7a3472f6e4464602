"""The lesson's exercises."""

import numpy as np

from course_lib import ui
from course_lib.checks import Array
from course_lib.lessons.curvature import experiments, judges, recipes
from course_lib.ui import Mistake, Move


def kind_of_point(grad: Array, H: Array) -> str:
    if np.linalg.norm(grad) >= 1e-8:
        return "not critical"
    values = np.linalg.eigvalsh(H)
    up, down = values >= 1e-8, values <= -1e-8
    if up.any() and down.any():
        return "saddle"
    if up.all():
        return "minimum"
    return "maximum" if down.all() else "undecided"


kinds = ui.TargetExercise(
    reference=kind_of_point,
    judge=judges.kind_flaw,
    hints=[
        "Go down the table in order, and return at the first row that fits.",
        "Make two arrays, `values >= 1e-8` and `values <= -1e-8`, and use `.any()` and `.all()`.",
    ],
    lesson="First the gradient, then the signs of the eigenvalues. A zero has no sign.",
)


def way_down(H: Array) -> Array:
    _values, vectors = np.linalg.eigh(H)
    return vectors[:, 0]


def planted_way_down(H: Array) -> Array:
    _values, vectors = np.linalg.eigh(H)
    return vectors[0]


escape_bug = ui.TargetExercise(
    reference=way_down,
    planted=planted_way_down,
    judge=judges.direction_flaw,
    hints=[
        "Try `np.linalg.eigh(np.diag([2.0, 3, -1]))`. The answer should be (0, 0, 1). Find it.",
        "NumPy puts each eigenvector in a column.",
    ],
    lesson="The eigenvectors are the columns. A row has length 1 too, so the bug looks plausible.",
)


def run_to_the_limit(**settings: float) -> experiments.Spectra:
    for run in experiments.spectrum_run(recipes.spiral().but(**settings)):
        if over_the_limit(run):
            break
    return run


def over_the_limit(run: experiments.Spectra) -> ui.Advice | None:
    if not run.steps or (run.top[-1] < run.limit and run.diverged_at is None):
        return None
    top = f"At step {run.steps[-1]} the top eigenvalue is {run.top[-1]:.3g}"
    return "over the limit", f"{top}, and your limit is {run.limit:.3g}.", Move("lower", "lr")


def limit_advice(attempt: ui.Attempt) -> ui.Advice:
    losses = attempt.result.losses
    if losses[-1] > 1.1 * min(losses):
        why = f"The loss was down to {min(losses):.3f} on the way, and has swung up again."
        return "still swinging", why, Move("lower", "momentum")
    if attempt["momentum"] < 0.9:
        why = "Momentum buys speed and lifts the limit, where a higher rate would lower it."
        return "too slow", why, Move("raise", "momentum")
    return "too slow", "There is room under the limit for longer steps.", Move("raise", "lr")


under_the_limit = ui.TuningExercise(
    reference={"lr": 0.15, "momentum": 0.9},
    trial=run_to_the_limit,
    failure=over_the_limit,
    target=lambda run: run.losses[-1] <= 0.03,
    reached=lambda run: (
        f"The loss ends at {run.losses[-1]:.3f}. The top eigenvalue peaks at {run.top.max():.3g}, "
        f"under your limit of {run.limit:.3g}."
    ),
    advice=limit_advice,
    hints=[
        "The limit is 2(1 + momentum) / lr. Along flat directions, the speed is "
        "lr / (1 - momentum).",
        "Choose a high momentum, and then a rate well below the lab's default.",
    ],
    lesson="Momentum speeds up the many flat directions, and raises the limit for the steep few.",
)


def newton_step(grad: Array, H: Array) -> Array:
    return np.linalg.solve(H, -grad)


def downhill_step(grad: Array, H: Array) -> Array:
    values, vectors = np.linalg.eigh(H)
    return -vectors @ (vectors.T @ grad / np.abs(values))


def either_sign(*steps: experiments.StepRule) -> list[experiments.StepRule]:
    """Each of these rules, with and without its minus sign."""

    def flipped(step: experiments.StepRule) -> experiments.StepRule:
        return lambda grad, H: step(-grad, H)

    return [*steps, *map(flipped, steps)]


newton = ui.CodeExercise(
    reference=newton_step,
    observer=ui.returns("step"),
    cases=lambda rng: [
        {"grad": np.array([1.0, 2]), "H": np.diag([2.0, 8])},
        {"grad": np.array([1.0, 2]), "H": np.array([[2.0, 1], [1, 3]])},
        {"grad": 5 * rng.normal(size=4), "H": judges.with_eigenvalues([-2, 0.5, 1, 4], rng)},
    ],
    mistakes=[
        Mistake(
            "the sign is wrong",
            "It is the opposite of Newton's step. The step is added to x, so it solves H v = -g.",
            lambda grad, H: -newton_step(grad, H),
        ),
        Mistake(
            "multiplied by the curvature",
            "It is longest where the ground is steepest, and should be shortest there. Solve "
            "H v = -g for v.",
            *either_sign(lambda grad, H: -H @ grad),
        ),
        Mistake(
            "the curvature is ignored",
            "The step does not depend on H. Solve H v = -g for v.",
            *either_sign(lambda grad, H: -grad),
        ),
        Mistake(
            "entry by entry",
            "This is what comes of `/`, `*` or `**` on a matrix: they work entry by entry. "
            "`np.linalg.solve` undoes the product with H as a whole.",
            *either_sign(
                lambda grad, H: -grad / H,
                lambda grad, H: -np.linalg.inv(H) * grad,
                lambda grad, H: -H * grad,
                lambda grad, H: -(1 / H) @ grad,
            ),
        ),
        Mistake(
            "one rate for each parameter",
            "Each entry of the gradient is divided by one number, which fails on a turned ravine. "
            "Solve with all of H.",
            *either_sign(
                lambda grad, H: -grad / np.diag(H),
                lambda grad, H: -grad / np.linalg.eigvalsh(H),
            ),
        ),
        Mistake(
            "a vector where the matrix belongs",
            "NumPy was given a vector in place of a matrix, as happens when the arguments of "
            "`np.linalg.solve(A, b)` are swapped. The matrix comes first.",
            lambda grad, H: np.linalg.solve(-grad, H),
        ),
        Mistake(
            "already made safe",
            "It leads downhill even where the curvature is negative. That is a good repair, and "
            "it comes next. First write the plain step.",
            downhill_step,
        ),
    ],
    signs=judges.step_flaws,
    on_shapes="The move has one entry for each parameter, as grad has. That goes wrong with `*` "
    "or `/` on H, which work entry by entry: use `np.linalg.solve`.",
    hints=["`np.linalg.solve(A, b)` returns the v for which `A @ v` equals `b`."],
    lesson="One linear system, and no learning rate. Now see where it leads.",
)
