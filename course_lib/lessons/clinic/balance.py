"""The exercise on balanced accuracy."""

from collections.abc import Callable
from typing import Any

import numpy as np

from course_lib import ui
from course_lib.checks import Array
from course_lib.ui import Mistake


def balanced_accuracy(predicted: Array, labels: Array) -> np.floating:
    right = predicted == labels
    return np.mean([right[labels == c].mean() for c in np.unique(labels)])


def planted(predicted: Array, labels: Array) -> np.floating:
    right = predicted == labels
    return np.mean([right[predicted == c].mean() for c in np.unique(predicted)])


def prediction_cases(rng: np.random.Generator) -> list[dict[str, Any]]:
    labels = np.repeat([0, 1, 2, 3], [13, 7, 5, 3])
    predicted = np.repeat([0, 1, 3, 1, 0, 2, 1, 3, 0], [10, 2, 1, 4, 3, 1, 4, 2, 1])
    order = rng.permutation(len(labels))
    return [
        {"predicted": np.array([0, 0, 0, 0]), "labels": np.array([0, 0, 0, 1])},
        {"predicted": np.array([0, 0, 1, 1]), "labels": np.array([0, 0, 0, 1])},
        {"predicted": predicted[order], "labels": labels[order]},
        {"predicted": np.where(rng.random(28) < 0.4, 1, labels), "labels": labels},
    ]


def version(
    share: Callable[[int, Array, Array], Any] = lambda hits, said, truly: hits / truly.sum(),
    only_predicted: bool = False,
    combine: Callable[[Array], Any] = np.mean,
) -> Callable[[Array, Array], Any]:
    """Balanced accuracy, with another share, other classes or another way to combine them."""

    def score(predicted: Array, labels: Array) -> Any:
        classes = np.unique(predicted if only_predicted else labels)
        masks = [(predicted == c, labels == c) for c in classes]
        return combine(np.array([share(np.sum(s & t), s, t) for s, t in masks]))

    return score


def of_predictions(hits: int, said: Array, truly: Array) -> Any:
    return hits / said.sum()


MISTAKES = [
    Mistake(
        "it scores the predictions, not the examples",
        "For each answer that the network gave, it finds the share that were right. So a class "
        "that the network ignores costs only as much as it is common. Whose share should it be?",
        version(of_predictions, only_predicted=True),
    ),
    Mistake(
        "plain accuracy",
        "Every example counts alike here, so the common class decides. Score each class on "
        "its own, and then average the scores with equal weights.",
        lambda p, y: np.mean(p == y),
    ),
    Mistake(
        "a class that is never predicted is left out",
        "That is the class that should score 0. Take the classes from `labels`.",
        version(only_predicted=True),
    ),
    Mistake(
        "examples are grouped by their prediction",
        "Each share is out of the examples that were predicted to be of a class, and there may be "
        "none. It should be out of those whose label is that class.",
        version(of_predictions),
        version(of_predictions, combine=lambda shares: np.nan_to_num(shares).mean()),
    ),
    Mistake(
        "each share is out of all the examples",
        "A rare class can then never score well. Divide a class's right answers by the number of "
        "examples of that class.",
        version(lambda hits, said, truly: hits / len(truly)),
        version(lambda hits, said, truly: hits / len(truly), only_predicted=True),
    ),
    Mistake(
        "other classes' examples count towards each class",
        "Each class is scored on all the examples, as happens with `(predicted == c) == "
        "(labels == c)`. Score it only on those whose label is that class.",
        version(lambda hits, said, truly: np.mean(said == truly)),
    ),
    Mistake(
        "counts in place of shares",
        "It averages the number right in each class. Divide each by the size of its class first.",
        version(lambda hits, said, truly: hits),
    ),
    Mistake(
        "the shares are added up",
        "Their sum can pass 1. Divide it by the number of classes.",
        version(combine=np.sum),
    ),
    Mistake(
        "one share for each class",
        "Return their average, which is one number.",
        version(combine=np.array),
    ),
    Mistake(
        "a percentage",
        "It is 100 times too large. Return a number from 0 to 1.",
        version(combine=lambda shares: 100 * shares.mean()),
    ),
    Mistake(
        "it scores the wrong answers",
        "This is 1 less the balanced accuracy. Count the examples whose prediction is their label.",
        version(combine=lambda shares: 1 - shares.mean()),
    ),
    Mistake(
        "only one class is scored",
        "That happens when a loop returns in its first round, or overwrites its result in each. "
        "Collect a share for every class, and then average them.",
        version(combine=lambda shares: shares[0]),
        version(combine=lambda shares: shares[-1]),
    ),
    Mistake(
        "some classes are left out",
        "It misses the last class, or all but classes 0 and 1. `np.unique(labels)` has them all.",
        version(combine=lambda shares: shares[:-1].mean()),
        version(combine=lambda shares: shares[:2].mean()),
    ),
]

balanced = ui.CodeExercise(
    reference=balanced_accuracy,
    planted=planted,
    observer=ui.returns("score"),
    cases=prediction_cases,
    mistakes=MISTAKES,
    hints=[
        "Work out by hand what it returns for a network that always answers 0.",
        "It asks how many of the alarms were real. It should ask how many failures were caught.",
    ],
    lesson="The bug grouped examples by what was predicted, so an ignored class went unscored. "
    "Grouped by their labels, a network that always gives one of C answers scores 1/C.",
)
