"""The lesson's exercises."""

import math
from collections.abc import Iterable

import numpy as np

from course_lib import Run, finish, ui
from course_lib.checks import Array
from course_lib.lessons.overfitting import experiments, judges, recipes
from course_lib.ui import Move, Verdict
from course_lib.ui.exercises.feedback import look_up, not_one_of

OTHER_NAMES = {"optimization failure": "optimization", "bias": "model bias"}


mysteries = ui.ChoiceExercise(
    reference={"A": "optimization", "B": "overfitting", "C": "model bias"},
    variable="diagnosis",
    other_names=OTHER_NAMES,
    choices=("model bias", "optimization", "overfitting", "mismatch"),
    clues={
        "A": "Compare its training loss with the linear model's, on the same examples.",
        "B": "Start at the top of the tree. Is its training loss low? Its validation pictures "
        "come from the same source as its training pictures.",
        "C": "Its training loss is high. Does the linear model do any better on the same examples?",
    },
    signs={
        "model bias": "Model bias needs a high training loss that a simpler model cannot beat.",
        "optimization": "An optimization failure needs a high training loss that a simpler model "
        "beats.",
        "overfitting": "Overfitting needs a low training loss, far below the validation loss.",
        "mismatch": "Mismatch needs a low training loss, and splits of different kinds.",
    },
    lesson="A had 24 plain layers, and a linear model beats it on its own training split. B "
    "learned 20 pictures by heart. C saw each picture as four grey blocks: it needs more features, "
    "and more layers would hardly help.",
)


def cutout(images: Array, rng: np.random.Generator, size: int = 4) -> Array:
    result = images.copy()
    height, width = images.shape[1:3]
    for picture in result:
        top, left = rng.integers(height - size + 1), rng.integers(width - size + 1)
        picture[top : top + size, left : left + size] = 0
    return result


own_augmentation = ui.TargetExercise(
    reference=cutout,
    judge=judges.cutout,
    hints=[
        "Copy the batch and loop over the copy. Writing into a picture writes into the copy.",
        "Draw `top` and `left` inside the loop, then set one slice of the picture to 0.",
    ],
    lesson="An augmentation draws afresh for each picture and each call, and leaves the stored "
    "pictures alone.",
)

Looks = Iterable[tuple[float, Array]]


def best_weights(looks: Looks, patience: int) -> Array:
    best_loss, waited = np.inf, 0
    for val_loss, params in looks:
        if val_loss < best_loss:
            best_loss, best = val_loss, params.copy()
            waited = 0
        else:
            waited += 1
            if waited == patience:
                break
    return best


def planted_best_weights(looks: Looks, patience: int) -> Array:
    best_loss, waited = np.inf, 0
    for val_loss, params in looks:
        if val_loss < best_loss:
            best_loss, best = val_loss, params
        else:
            waited += 1
            if waited == patience:
                break
    return best


stopping_bugs = ui.TargetExercise(
    reference=best_weights,
    planted=planted_best_weights,
    judge=judges.stopping,
    hints=[
        "Run `a = np.zeros(1); b = a; a += 1; print(b)`.",
        "Follow `waited` through the losses 0.9, 1.0, 0.7, 0.8, 0.5 with a patience of 2.",
    ],
    lesson="Keep a copy of the best weights, and start counting again at each new best. Neither "
    "bug raises an error: they only hand you a worse network.",
)

TARGET_LOSS = 0.95


def cures_trial(network: str, augmentation: str, lr: float, seed: int) -> Run | Verdict:
    changes = {"none": None, **experiments.AUGMENTATIONS}
    if (name := look_up(network, experiments.NETWORKS)) is None:
        return not_one_of(network, experiments.NETWORKS)
    if (change := look_up(augmentation, changes)) is None:
        return not_one_of(augmentation, changes)
    recipe = recipes.pictures()
    moved = experiments.off_centre(recipe.dataset)
    recipe = recipe.but(dataset=moved, lr=lr, seed=seed, eval_every=recipe.steps)
    return finish(experiments.picture_run(recipe, name, changes[change]))


def cures_advice(attempt: ui.Attempt) -> ui.Advice:
    mistake, why, move = rate_finding(attempt.result)
    if not look_up(attempt["augmentation"], ["shifts"]):
        choice = "These pictures vary in position, and nothing here imitates that."
        remedy = Move("set", "augmentation", "shifts")
    elif not look_up(attempt["network"], ["CNN"]):
        choice = "A dense network cannot use in one place what it learned in another."
        remedy = Move("set", "network", "CNN")
    else:
        return mistake, why, move
    if attempt.result.train_loss > TARGET_LOSS:
        return mistake, f"{why} {choice}", move, remedy
    return "a cure is missing", choice, remedy


def rate_finding(run: Run) -> tuple[str, str, Move]:
    """What a run's losses say about its rate: a name, the reason and the move."""
    if run.train_loss < run.val_loss / 2:
        why = "It has gone on to fit accidents. Getting less far would act like stopping early."
        return "overfitting", why, Move("lower", "lr")
    guessing = math.log(len(run.dataset.classes))
    if (peak := max(run.losses)) > 1.25 * guessing:
        why = f"On the way, a batch's loss rose to {peak:.3g}. Guessing scores {guessing:.2f}."
        return "the steps overshoot", why, Move("lower", "lr")
    return "not fitted", "The training loss is still high when the run ends.", Move("raise", "lr")


combine_cures = ui.TuningExercise(
    reference={"network": "CNN", "augmentation": "shifts", "lr": 0.005},
    trial=cures_trial,
    target=lambda run: run.val_loss <= TARGET_LOSS,
    reached=ui.plots.final_losses,
    advice=cures_advice,
    hints=[
        "The pictures vary in position. One network and one augmentation know about that.",
        "If the validation loss stops falling long before the training loss, lower the rate.",
    ],
    lesson="The lowest validation loss does not come with the lowest training loss.",
)
