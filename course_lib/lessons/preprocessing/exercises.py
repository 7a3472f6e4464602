"""The lesson's exercises."""

from collections.abc import Callable
from typing import Any

import numpy as np

from course_lib import data, ui
from course_lib.checks import Array
from course_lib.lessons.preprocessing import experiments
from course_lib.ui import Mistake, Verdict
from course_lib.ui.behaviour import Case

TARGET_STEPS = 25


def judge_valley(answer: dict[str, float], seed: int) -> Verdict:
    descent = experiments.fit_two_weights(experiments.cloud(), **answer)
    if descent.lr > descent.max_rate:
        advice = f"With this momentum, rates above {descent.max_rate:.2g} overshoot more each step."
        return Verdict("wrong", advice, mistake="it diverged")
    steps = descent.arrival
    took = f"It took {steps or f'more than {experiments.CLOUD_STEPS}'} steps."
    if steps is not None and steps <= TARGET_STEPS:
        return Verdict("passed", f"{took} {narrow_valley.lesson}")
    floor = np.linalg.eigvalsh(descent.bowl)[0]
    if descent.lr * floor > (1 - answer["momentum"] ** 0.5) ** 2:  # it swings along the floor
        advice = "The weights shoot past the star and have to come back. Use less momentum."
        return Verdict("wrong", f"{took} {advice}", mistake="too much momentum")
    if descent.lr > 0.92 * descent.max_rate:
        advice = "The rate is so near its limit that the zigzag hardly dies down. Lower it a notch."
        return Verdict("wrong", f"{took} {advice}", mistake="still bouncing")
    advice = "It creeps along the valley. Raise the rate, or add momentum to make room for that."
    return Verdict("wrong", f"{took} {advice}", mistake="too slow")


narrow_valley = ui.TargetExercise(
    reference={"lr": 0.2, "momentum": 0.55},
    judge=judge_valley,
    hints=[
        "No rate does it alone. The zigzag cancels from step to step, and the creep adds up.",
        "Momentum raises the limit on the rate, too. Start from a momentum of 0.5.",
    ],
    lesson="Tuning makes a narrow valley bearable. Whitening crossed this one in a single step.",
)


def standardize(X_train: Array, X: Array) -> Array:
    mean, std = X_train.mean(axis=0), X_train.std(axis=0)
    return (X - mean) / np.where(std > 0, std, 1)


def standardize_in_place(X_train: Array, X: Array) -> Array:
    X -= X_train.mean(axis=0)
    X /= X_train.std(axis=0)
    return X


def standardize_cases(rng: np.random.Generator) -> list[Case]:
    pairs = [
        ([[10, 100], [30, 200]], [[0, 250]]),
        ([[0, 10], [0, 30]], [[0, 40], [0, 20]]),
        ([[0, 10], [0, 30]], [[5, 40], [0, 20]]),
        (rng.integers(256, size=(6, 3)), rng.integers(256, size=(4, 3))),
    ]
    cases = [{"X_train": np.array(a, np.uint8), "X": np.array(b, np.uint8)} for a, b in pairs]
    return [*cases, {"X_train": rng.normal(size=(5, 2)) / 10, "X": rng.normal(size=(3, 2))}]


def scaled(X: Array, mean: Array, std: Array) -> Array:
    return (X - mean) / np.where(std > 0, std, 1)


def with_epsilon(eps: float) -> Callable[[Array, Array], Array]:
    return lambda T, X: (X - T.mean(axis=0)) / (T.std(axis=0) + eps)


def floats_in_place(X_train: Array, X: Array) -> Array:
    X = np.asarray(X, float)  # no copy, if X holds floats already
    X[:] = standardize(X_train, X)
    return X


standardize_bug = ui.CodeExercise(
    reference=standardize,
    off_limits=[data.Standardize],
    planted=standardize_in_place,
    observer=ui.returns("standardised X"),
    cases=standardize_cases,
    mistakes=[
        Mistake(
            "a constant pixel divides by zero",
            "The integers are dealt with. Now, where the spread is 0, divide by 1 instead.",
            with_epsilon(0),
        ),
        Mistake(
            "a tiny divisor",
            "That avoids 0/0. But when a pixel that was constant in training lights up later, it "
            "is divided by almost nothing and becomes enormous. Divide such pixels by 1.",
            *(with_epsilon(10.0**-power) for power in (5, 6, 7, 8, 9, 10, 12)),
        ),
        Mistake(
            "a constant pixel is not simply centred",
            "Mending the result afterwards loses a pixel that was constant in training and lights "
            "up later. Mend the divisor: where the spread is 0, divide by 1.",
            lambda T, X: np.nan_to_num(with_epsilon(0)(T, X)),
            lambda T, X: np.where(T.std(axis=0) > 0, standardize(T, X), 0),
        ),
        Mistake(
            "the statistics come from X",
            "Take both the mean and the spread from `X_train`, whatever `X` is.",
            lambda T, X: standardize(X, X),
            lambda T, X: scaled(X, X.mean(axis=0), T.std(axis=0)),
            lambda T, X: scaled(X, T.mean(axis=0), X.std(axis=0)),
        ),
        Mistake(
            "the spread divides by N - 1",
            "The bugs are gone. But `ddof=1` estimates the spread of data that you have not seen. "
            "For the training split itself to come out with spread 1, divide by N, as `np.std` "
            "does by default.",
            lambda T, X: scaled(X, T.mean(axis=0), T.std(axis=0, ddof=1)),
        ),
        Mistake(
            "the subtraction wraps round",
            "In uint8, 0 - 20 is 236. Turn the pixels into floats, not the mean into integers.",
            lambda T, X: scaled(X, T.mean(axis=0).astype(X.dtype), T.std(axis=0)),
        ),
        Mistake(
            "small spreads are changed too",
            "A spread of 0.1 is a real spread. Replace only those that are 0.",
            lambda T, X: (X - T.mean(axis=0)) / np.maximum(T.std(axis=0), 1),
        ),
        Mistake(
            "the caller's array is overwritten",
            "When `X` holds floats already, you write into it. Build a new array.",
            floats_in_place,
        ),
    ],
    hints=[
        "`X - mean` builds a new array of floats. `X -= mean` has to fit them into the old one.",
        "`np.where(std > 0, std, 1)` replaces the zeros.",
    ],
    lesson="Build a new array of floats, and never divide by a spread of zero.",
)


def principal_directions(X_train: Array) -> tuple[Array, Array]:
    """The variance along each principal direction, and the directions as columns."""
    return np.linalg.eigh(np.cov(X_train, rowvar=False))


def whiten(X_train: Array, X: Array) -> Array:
    variances, directions = np.linalg.eigh(np.cov(X_train, rowvar=False))
    return (X - X_train.mean(axis=0)) @ directions / np.sqrt(variances)


def watch_whitening(function: Callable[..., Any], X_train: Array, X: Array) -> dict[str, Any]:
    """Whitened data stays white when it is turned or mirrored, so compare dot products."""
    Z = np.asarray(ui.returns("Z")(function, X_train=X_train, X=X)["Z"])
    if Z.shape != X.shape:
        raise ui.BrokenPromise(f"The result should have the shape of X, {X.shape}, not {Z.shape}.")
    # A variance may divide by N, as the lesson does, or by N - 1, as np.cov does.
    if np.allclose(np.var(function(X_train.copy(), X_train.copy()), axis=0), 1, atol=1e-3):
        Z = Z * np.sqrt(1 - 1 / len(X_train))
    return {"dot products of the result's rows (so the directions may come in any order)": Z @ Z.T}


def whitening_cases(rng: np.random.Generator) -> list[Case]:
    def case(rows: int, features: int) -> Case:
        mixed = rng.normal(size=(rows + 4, features)) @ (np.eye(features) + np.tri(features)) + 5
        return {"X_train": mixed[:rows].round(1), "X": mixed[rows:].round(1)}

    return [case(8, 2), case(12, 3)]


def whiten_with(rule: Callable[[Array, Array, Array], Array]) -> Callable[[Array, Array], Array]:
    """A whitening function whose last line is `rule(centred, variances, directions)`."""
    return lambda T, X: rule(X - T.mean(axis=0), *principal_directions(T))


whitening = ui.CodeExercise(
    reference=whiten,
    off_limits=[data.Whiten],
    observer=watch_whitening,
    cases=whitening_cases,
    tolerance=1e-3,
    mistakes=[
        Mistake(
            "divided by the variance",
            "The spread is the square root of the variance.",
            whiten_with(lambda X, variances, U: X @ U / variances),
        ),
        Mistake(
            "turned but not scaled",
            "That is PCA. Now divide each column by its spread.",
            whiten_with(lambda X, variances, U: X @ U),
        ),
        Mistake(
            "scaled before turning",
            "The variances belong to the directions, not to the original features. Turn first.",
            whiten_with(lambda X, variances, U: X / np.sqrt(variances) @ U),
        ),
        Mistake(
            "the directions are transposed",
            "`eigh` returns one direction in each column, so multiply by the matrix as it is.",
            whiten_with(lambda X, variances, U: X @ U.T / np.sqrt(variances)),
        ),
        Mistake(
            "not centred",
            "`np.cov` centres its own copy only. Subtract the training mean from `X` first.",
            lambda T, X: whiten(T, X + T.mean(axis=0)),
        ),
        Mistake(
            "centred on the mean of X",
            "The mean must come from `X_train`, like the directions.",
            lambda T, X: whiten(T, X - X.mean(axis=0) + T.mean(axis=0)),
        ),
    ],
    hints=[
        "There are three moves, in this order: centre, turn, divide.",
        "`centred @ directions` has one column for each direction.",
    ],
    lesson="Centre, turn, divide: and all three are learned from the training split.",
)


def split_and_mirror(images: Array, n_val: int) -> tuple[Array, Array]:
    train, val = images[:-n_val], images[-n_val:]
    return np.concatenate([train, train[:, :, ::-1]]), val


def mirrored_too(images: Array) -> Array:
    return np.concatenate([images, images[:, :, ::-1]])


def watch_split(function: Callable[..., Any], images: Array, n_val: int) -> dict[str, Any]:
    """The order within a split does not matter, so sort each."""
    splits = ui.returns("train", "val")(function, images=images, n_val=n_val)
    return {f"{name}, sorted": sorted(np.asarray(part).tolist()) for name, part in splits.items()}


leak_bug = ui.CodeExercise(
    reference=split_and_mirror,
    planted=lambda images, n: (mirrored_too(images)[:-n], mirrored_too(images)[-n:]),
    observer=watch_split,
    cases=lambda rng: [
        {"images": np.array([[[1, 2]], [[3, 4]]]), "n_val": 1},
        {"images": rng.integers(256, size=(5, 2, 3)), "n_val": 2},
    ],
    mistakes=[
        Mistake(
            "validation pictures still have twins in training",
            "Mirror only the pictures that you keep for training.",
            lambda images, n: (np.concatenate([images[:-n], images[:, :, ::-1]]), images[-n:]),
            lambda images, n: (mirrored_too(images)[:-n], images[-n:]),
            lambda images, n: (mirrored_too(images), images[-n:]),
        ),
        Mistake(
            "the validation split is mirrored too",
            "The leak is gone. But validation should hold the pictures as they really come.",
            lambda images, n: (mirrored_too(images[:-n]), mirrored_too(images[-n:])),
        ),
        Mistake(
            "the copies are upside down",
            "Axis 1 is the height, and it is the one that `np.fliplr` reverses. Reverse axis 2.",
            lambda images, n: (np.concatenate([images[:-n], images[:-n, ::-1]]), images[-n:]),
        ),
        Mistake(
            "no mirror images",
            "The leak is gone, and so is the extra data. Add it to the training split.",
            lambda images, n: (images[:-n], images[-n:]),
        ),
    ],
    hints=[
        "Follow the last picture. Where does it end up, and where does its mirror image?",
        "Split first.",
    ],
    lesson="Every validation picture had its own mirror image in the training split. Split first, "
    "and only then copy, select or fit anything.",
)
