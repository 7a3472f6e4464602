"""The lesson's exercises."""

import math
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from course_lib import data, finish, ui
from course_lib.checks import Array
from course_lib.lessons.overfitting import experiments
from course_lib.ui import Mistake, Verdict
from course_lib.ui.behaviour import Case
from course_lib.ui.feedback import not_one_of

mysteries = ui.ChoiceExercise(
    reference={"A": "optimization", "B": "overfitting", "C": "model bias"},
    choices=("model bias", "optimization", "overfitting"),
    clues={
        "A": "Compare its training loss with the linear model's, on the same examples.",
        "B": "Start at the top of the tree. Is its training loss low?",
        "C": "Its training loss is high. Does the linear model do any better on the same examples?",
    },
    lesson="A had 24 plain layers, and a linear model beats it on its own training set. B learned "
    "20 pictures by heart. C saw each picture as four grey blocks: it needs more features, and "
    "more layers would hardly help.",
)


def cutout(images: Array, rng: np.random.Generator, size: int = 4) -> Array:
    result = images.copy()
    height, width = images.shape[1:3]
    for picture in result:
        top, left = rng.integers(height - size + 1), rng.integers(width - size + 1)
        picture[top : top + size, left : left + size] = 0
    return result


def watch_cutout(cut: Callable[..., Any], shape: tuple[int, int], size: int) -> dict[str, Any]:
    """Any way of drawing the places will do, so look at what must be true of all of them."""
    rng = np.random.default_rng(0)
    images = rng.uniform(1, 2, (400, *shape))
    first, second = (
        np.asarray(ui.returns("images")(cut, images=images, rng=rng, size=size)["images"])
        for _ in range(2)
    )
    if first.shape != images.shape:
        raise ui.BrokenPromise(f"Pictures of shape {images.shape} came back as {first.shape}.")
    holes = first == 0
    rows, columns = holes.any(axis=2).sum(axis=1), holes.any(axis=1).sum(axis=1)
    square = (rows == size) & (columns == size) & (holes.sum(axis=(1, 2)) == size**2)
    return {
        "each picture has one whole square of zeros": square.all(),
        "the other pixels are as they were": np.allclose(first[~holes], images[~holes]),
        "the place differs from picture to picture": (holes != holes[0]).any(),
        "the place differs from call to call": (first != second).any(),
        "every row is sometimes covered": holes.any(axis=(0, 2)).all(),
        "every column is sometimes covered": holes.any(axis=(0, 1)).all(),
    }


def misplaced(corner: Callable[..., Any]) -> Callable[..., Array]:
    """Cutout with `corner(rng, room, size, count)` drawing the top left corners."""

    def cut(images: Array, rng: np.random.Generator, size: int) -> Array:
        result, room = images.copy(), np.array(images.shape[1:3]) - size
        for picture, (top, left) in zip(result, corner(rng, room, size, len(images)), strict=True):
            picture[top : top + size, left : left + size] = 0
        return result

    return cut


own_augmentation = ui.CodeExercise(
    reference=cutout,
    observer=watch_cutout,
    cases=lambda rng: [{"shape": (14, 14), "size": 4}, {"shape": (8, 11), "size": 3}],
    mistakes=[
        Mistake(
            "one place for the whole batch",
            "Every picture loses the same square. Draw a new place for each picture.",
            misplaced(lambda rng, room, size, n: [rng.integers(room + 1)] * n),
        ),
        Mistake(
            "the last row and column are never covered",
            "`rng.integers(n)` stops at n - 1. The top of the square can be anything from 0 to "
            "height - size, both included.",
            misplaced(lambda rng, room, size, n: rng.integers(room, size=(n, 2))),
        ),
        Mistake(
            "the square runs off the edge",
            "A slice that passes the edge is silently cut short. Leave room for the whole square.",
            misplaced(lambda rng, room, size, n: rng.integers(room + size, size=(n, 2))),
        ),
        Mistake(
            "the same places every time",
            "Each epoch should bring new squares. Draw from the `rng` that you are given.",
            lambda images, rng, size: cutout(images, np.random.default_rng(1), size),
        ),
    ],
    hints=[
        "Copy the batch and loop over the copy. Writing into a picture writes into the copy.",
        "Draw `top` and `left` inside the loop, then set one slice of the picture to 0.",
    ],
    lesson="An augmentation draws afresh for each picture and each call, and leaves the stored "
    "pictures alone.",
)

Looks = Iterable[tuple[float, Array]]


def best_weights(looks: Looks, patience: int) -> Array:
    best_loss, waited = math.inf, 0
    for val_loss, params in looks:
        if val_loss < best_loss:
            best_loss, best, waited = val_loss, params.copy(), 0
        else:
            waited += 1
            if waited == patience:
                break
    return best


def faulty(copies: bool, resets: bool) -> Callable[[Looks, int], Array]:
    def stop(looks: Looks, patience: int) -> Array:
        best_loss, waited = math.inf, 0
        for val_loss, params in looks:
            if val_loss < best_loss:
                best_loss, best = val_loss, params.copy() if copies else params
                waited = 0 if resets else waited
            elif (waited := waited + 1) == patience:
                break
        return best

    return stop


def watch_stopping(
    stop: Callable[..., Any], val_losses: list[float], patience: int
) -> dict[str, Any]:
    """Play a run whose one parameter counts the measurements, in place as an optimizer would."""
    params = np.zeros(1)

    def looks() -> Iterator[tuple[float, Array]]:
        for loss in val_losses:
            params[:] += 1
            yield loss, params

    kept = ui.returns("kept")(lambda: stop(looks(), patience))["kept"]
    return {"the weights are those of measurement": kept, "measurements made": params}


def stopping_cases(rng: np.random.Generator) -> list[Case]:
    return [
        {"val_losses": [0.9, 0.5, 0.7, 0.8, 0.9], "patience": 2},
        {"val_losses": [0.9, 1.0, 0.7, 0.8, 0.5, 0.6, 0.7, 0.8], "patience": 2},
        {"val_losses": [0.9, 0.8, 0.7], "patience": 1},
        {"val_losses": rng.permutation(12).tolist(), "patience": 3},
    ]


stopping_bugs = ui.CodeExercise(
    reference=best_weights,
    planted=faulty(copies=False, resets=False),
    observer=watch_stopping,
    cases=stopping_cases,
    mistakes=[
        Mistake(
            "it returns the last weights",
            "It stops at the right time now. But `best` is only another name for the array that "
            "the optimizer keeps changing. (`params[:]` is a view of it, too.)",
            faulty(copies=False, resets=True),
        ),
        Mistake(
            "it stops too soon",
            "The weights are safe now. But patience counts bad measurements in a row: what should "
            "a new best do to the count?",
            faulty(copies=True, resets=False),
        ),
    ],
    hints=[
        "Run `a = np.zeros(1); b = a; a += 1; print(b)`.",
        "Follow `waited` through the losses 0.9, 1.0, 0.7, 0.8, 0.5 with a patience of 2.",
    ],
    lesson="Keep a copy of the best weights, and start counting again at each new best. Neither "
    "bug raises an error: they only hand you a worse network.",
)

TARGET_LOSS = 0.95


def judge_cures(answer: dict[str, Any], seed: int) -> Verdict:
    menus: dict[str, Any] = {
        "network": experiments.NETWORKS,
        "augmentation": {"none": None, **experiments.AUGMENTATIONS},
    }
    for name, menu in menus.items():
        if answer[name] not in list(menu):
            return not_one_of(answer[name], menu)
    clothes = experiments.standardised(data.fashion_mnist(14, raw=True))
    few = experiments.few_pictures(experiments.off_centre(clothes), seed=seed)
    change = menus["augmentation"][answer["augmentation"]]
    run = finish(experiments.picture_run(few, answer["network"], change, answer["lr"], seed=seed))
    if run.status == "diverged":
        return Verdict("wrong", "Lower the learning rate.", mistake="it diverged")
    reached = ui.plots.final_losses(run)
    if run.val_loss <= TARGET_LOSS:
        return Verdict("passed", f"{reached} {combine_cures.lesson}")
    if run.train_loss > 0.75:
        advice = "The training loss is high, so deal with that first: try another rate."
        return Verdict("wrong", f"{reached} {advice}", mistake="not fitted")
    if answer["augmentation"] != "shifts":
        advice = "Which augmentation imitates the way these pictures really vary?"
    elif answer["network"] != "CNN":
        advice = "Which network can use in one place what it learned in another?"
    elif answer["lr"] < combine_cures.reference["lr"]:
        advice = "Good choices, but the run ends before it has learned enough. Raise the rate."
        return Verdict("wrong", f"{reached} {advice}", mistake="not fitted")
    else:
        advice = "Good choices. A lower rate gets less far in 1,000 steps, like stopping early."
    return Verdict("wrong", f"{reached} {advice}", mistake="overfitting")


combine_cures = ui.TargetExercise(
    reference={"network": "CNN", "augmentation": "shifts", "lr": 0.005},
    judge=judge_cures,
    hints=[
        "The pictures vary in position. One network and one augmentation know about that.",
        "If the validation loss stops falling long before the training loss, lower the rate.",
    ],
    lesson="The lowest validation loss does not come with the lowest training loss.",
)
