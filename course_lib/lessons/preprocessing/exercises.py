"""The lesson's exercises."""

from collections.abc import Callable
from typing import Any

import numpy as np

from course_lib import data, ui
from course_lib.checks import Array
from course_lib.lessons.preprocessing import experiments, mistakes, signs, split_check
from course_lib.lessons.preprocessing.experiments import ARRIVED, CLOUD_STEPS, Descent
from course_lib.ui import Move
from course_lib.ui.exercises.behaviour import Inputs

TARGET_STEPS = 25
NEAR_LIMIT = 0.9  # of the highest rate that does not diverge
HIGHER = 1.34  # the longest stride on the rate's slider


def past_the_limit(descent: Descent) -> ui.Advice | None:
    why = f"With this momentum, rates above {descent.max_rate:.3g} overshoot more each step."
    return ("it diverged", why, Move("lower", "lr")) if descent.lr > descent.max_rate else None


def what_delays(attempt: ui.Attempt) -> ui.Advice:
    descent = attempt.result
    along, across = (descent.path.points @ np.linalg.eigh(descent.bowl)[1]).T
    late = across[TARGET_STEPS:]
    zigzags = min(late.max(), -late.min()) > ARRIVED / 3
    overshoots = np.max(-np.sign(along[0]) * along) > ARRIVED
    limit = f"the limit for this momentum, {descent.max_rate:.3g}"
    if zigzags and descent.lr > NEAR_LIMIT * descent.max_rate:
        why = f"The rate is so near {limit}, that the zigzag is slow to die down."
        return "still bouncing", why, Move("lower", "lr")
    if overshoots or zigzags:
        why = "The weights swing past the star, or from wall to wall, and are slow to settle."
        return "too much momentum", why, Move("lower", "momentum")
    if HIGHER * descent.lr < NEAR_LIMIT * descent.max_rate:
        return "too slow", "It creeps along the valley.", Move("raise", "lr")
    why = f"It creeps along the valley, and the rate has little room below {limit}."
    return "too slow", why, Move("raise", "momentum")


narrow_valley = ui.TuningExercise(
    reference={"lr": 0.2, "momentum": 0.55},
    trial=lambda lr, momentum, seed: experiments.fit_two_weights(experiments.cloud(), lr, momentum),
    target=lambda descent: descent.arrival is not None and descent.arrival <= TARGET_STEPS,
    reached=lambda descent: f"It took {descent.arrival or f'more than {CLOUD_STEPS}'} steps.",
    advice=what_delays,
    failure=past_the_limit,
    hints=[
        "No rate does it alone. The zigzag cancels from step to step, and the creep adds up.",
        "Momentum raises the limit on the rate, too. Start from a momentum of 0.5.",
    ],
    lesson="Tuning makes a narrow valley bearable. Whitening crossed this one in a single step.",
)


def standardize(X_train: Array, X: Array) -> Array:
    constant = X_train.min(axis=0) == X_train.max(axis=0)
    spread = np.where(constant, 1, X_train.std(axis=0))
    return (X - X_train.mean(axis=0)) / spread


def planted_standardize(X_train: Array, X: Array) -> Array:
    X -= X_train.mean(axis=0)
    X /= X_train.std(axis=0)
    return X


def standardize_cases(rng: np.random.Generator) -> list[Inputs]:
    """Whole numbers, as the task says: as uint8, and then as floats."""
    pairs = [
        ([[10, 100], [30, 200]], [[0, 250]]),
        ([[0, 10], [0, 30]], [[0, 40], [0, 20]]),
        ([[0, 7, 10], [0, 7, 30]], [[5, 7, 40], [0, 4, 20]]),
        ([[0, 255], [0, 255], [0, 255], [1, 255]], [[1, 250]]),
        (rng.integers(256, size=(6, 3)), rng.integers(256, size=(4, 3))),
        (np.eye(400, 2), [[1, 3]]),  # spreads of only 0.05
    ]
    cases = [{"X_train": np.array(a, np.uint8), "X": np.array(b, np.uint8)} for a, b in pairs]
    return [*cases, {name: pixels.astype(float) for name, pixels in cases[2].items()}]


def watch_standardizing(function: Callable[..., Any], X_train: Array, X: Array) -> dict[str, Any]:
    """A change to an argument is noted and not raised, so that it hides no other bug."""
    given = X_train.copy(), X.copy()
    seen = ui.returns("standardised X")(lambda: function(*given))
    return {**seen, "the arguments are unchanged": all(map(np.array_equal, given, (X_train, X)))}


standardize_bug = ui.CodeExercise(
    reference=standardize,
    off_limits=[data.Standardize],
    planted=planted_standardize,
    observer=watch_standardizing,
    cases=standardize_cases,
    tolerance=1e-3,
    mistakes=mistakes.STANDARDIZE,
    signs=signs.of_standardizing,
    hints=[
        "`X - mean` builds a new array of floats. `X -= mean` has to fit them into the old one.",
        "`np.where(std > 0, std, 1)` replaces the zeros.",
    ],
    lesson="Build a new array of floats, and never divide by a spread of zero. With fractions, "
    "find a constant column by its minimum and maximum: rounding can leave it a spread of 1e-17.",
)


def whiten(X_train: Array, X: Array) -> Array:
    variances, directions = np.linalg.eigh(np.cov(X_train, rowvar=False))
    centred = X - X_train.mean(axis=0)
    return centred @ directions / np.sqrt(variances)


def watch_whitening(function: Callable[..., Any], X_train: Array, X: Array) -> dict[str, Any]:
    """Whitened data stays white when it is turned or mirrored, so compare distances."""
    Z = np.asarray(ui.returns("Z")(function, X_train=X_train, X=X)["Z"])
    if Z.shape != X.shape:
        raise ui.BrokenPromise(f"The result should have the shape of X, {X.shape}, not {Z.shape}.")
    # A variance may divide by N, as the lesson does, or by N - 1, as np.cov does.
    if np.allclose(np.var(function(X_train.copy(), X_train.copy()), axis=0), 1, atol=1e-3):
        Z = Z * np.sqrt(1 - 1 / len(X_train))
    return {
        "distances between the result's rows": np.linalg.norm(Z[:, None] - Z, axis=-1),
        "distances of its rows from the origin": np.linalg.norm(Z, axis=1),
    }


def whitening_cases(rng: np.random.Generator) -> list[Inputs]:
    def case(rows: int, features: int) -> Inputs:
        mixed = rng.normal(size=(rows + 5, features)) @ (np.eye(features) + np.tri(features))
        mixed = (mixed + 5 + np.arange(features)).round(1)
        return {"X_train": mixed[:rows], "X": mixed[rows:]}

    return [case(8, 2), case(12, 3)]


whitening = ui.CodeExercise(
    reference=whiten,
    off_limits=[data.Whiten],
    observer=watch_whitening,
    cases=whitening_cases,
    tolerance=1e-3,
    mistakes=mistakes.WHITEN,
    signs=signs.of_whitening,
    hints=[
        "There are three moves, in this order: centre, turn, divide.",
        "`centred @ directions` has one column for each direction.",
    ],
    lesson="Centre, turn, divide: and all three are learned from the training split.",
)


def split_and_mirror(images: Array, n_val: int) -> tuple[Array, Array]:
    train, val = images[:-n_val], images[-n_val:]
    return np.concatenate([train, train[:, :, ::-1]]), val


def planted_split(images: Array, n_val: int) -> tuple[Array, Array]:
    both = np.concatenate([images, images[:, :, ::-1]])
    return both[:-n_val], both[-n_val:]


leak_bug = ui.TargetExercise(
    reference=split_and_mirror,
    planted=planted_split,
    judge=split_check.find_fault,
    hints=[
        "Follow the last picture. Where does it end up, and where does its mirror image?",
        "Split first.",
    ],
    lesson="Every validation picture had its own mirror image in the training split. Split first, "
    "and only then copy, select or fit anything.",
)
