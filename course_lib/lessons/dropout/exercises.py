"""The lesson's exercises."""

from functools import partial

import numpy as np

from course_lib import nn, ui
from course_lib.checks import Array
from course_lib.lessons.dropout import kernel_check, recipes, vote_check
from course_lib.nn.kernel import Output
from course_lib.ui import Move


def my_dropout(
    x: Array, *, keep_prob: float, rng: np.random.Generator, training: bool = True
) -> Output:
    mask = (rng.random(x.shape) < keep_prob) / keep_prob if training else 1

    def backward(dy: Array) -> Array:
        return dy * mask

    return x * mask, backward


inverted = ui.TargetExercise(
    reference=my_dropout,
    off_limits=[nn.dropout],
    judge=partial(kernel_check.find_fault, inverted=True),
    hints=[
        "`rng.random(x.shape) < 0.8` is True in about 80% of its entries, and True counts as 1.",
        "Build one array that holds 0 or `1 / keep_prob`. Forward and backward both multiply by "
        "it. What single number can take its place when `training` is False?",
    ],
    lesson="One mask, drawn once, serves both directions. In evaluation there is nothing to do.",
)


def my_plain_dropout(
    x: Array, *, keep_prob: float, rng: np.random.Generator, training: bool = True
) -> Output:
    mask = rng.random(x.shape) < keep_prob if training else keep_prob

    def backward(dy: Array) -> Array:
        return dy * mask

    return x * mask, backward


def planted_plain_dropout(
    x: Array, *, keep_prob: float, rng: np.random.Generator, training: bool = True
) -> Output:
    units = x.shape[1]
    mask = rng.random(units) < keep_prob if training else keep_prob

    def backward(dy: Array) -> Array:
        return dy * mask

    return x * mask, backward


plain_bug = ui.TargetExercise(
    reference=my_plain_dropout,
    off_limits=[nn.plain_dropout],
    planted=planted_plain_dropout,
    judge=partial(kernel_check.find_fault, inverted=False),
    hints=[
        "The scaling is right for plain dropout. How many random numbers does one call draw?",
        "A mask of shape `(units,)` is broadcast over the rows of `x`.",
    ],
    lesson="One mask was shared by all rows. Each step then trains one thinned network, where it "
    "could train one for each example, and the masks' noise does not average out over the batch.",
)


def vote(net: nn.Network, X: Array, masks: int) -> Array:
    probabilities = []
    for _ in range(masks):
        logits, _backward = net.forward(X, training=True)
        probabilities.append(nn.softmax(logits))
    return np.mean(probabilities, axis=0)


sampled_vote = ui.TargetExercise(
    reference=vote,
    judge=vote_check.find_fault,
    hints=[
        "`logits, _ = net.forward(X, training=True)` draws new masks every time you call it.",
        "Collect `nn.softmax(logits)` from each pass in a list, and take its mean along axis 0.",
    ],
    lesson="This is called Monte Carlo dropout: the one time that you predict in training mode.",
)

WRONG_LABELS, TARGET_ACCURACY = 0.3, 0.725
STRONG_DROPOUT = 0.4  # with a lower keep_prob, few rates reach the target


def which_way(attempt: ui.Attempt) -> str:
    """Whether it was dropout or a low rate that reached the target."""
    without = attempt.result if attempt["keep_prob"] == 1 else attempt.again(keep_prob=1)
    if (accuracy := without.val_accuracy) < TARGET_ACCURACY:
        return f"Without dropout these settings reach {accuracy:.1%}. {wrong_labels.lesson}"
    return (
        "This rate gets there without dropout too: the run ends before it has memorised "
        "the wrong labels, which is early stopping. Can you also do it at a rate of 0.002?"
    )


def what_holds_back(attempt: ui.Attempt) -> ui.Advice:
    run, keep_prob = attempt.result, attempt["keep_prob"]
    rises = np.mean(np.diff(run.history.train_loss) > 0)
    if rises > 0.2:
        why = f"The training loss rose in {rises:.0%} of its measurements: the steps are too rough."
        return "the rate is too high", why, Move("lower", "lr")
    if run.train_accuracy > 1 - WRONG_LABELS:
        why = "Only 70% of the training labels are right, so it has learned wrong ones."
        move = Move("lower", "keep_prob" if keep_prob > STRONG_DROPOUT else "lr")
        return "overfitting", why, move
    if (best := max(run.history.val_accuracy)) >= TARGET_ACCURACY:
        why = f"It had {best:.1%} on the way, and then went on too far."
        return "past its best", why, Move("lower", "lr")
    why = "It has not even learned all the right labels."
    if keep_prob < STRONG_DROPOUT:
        why += f" Only {keep_prob:.0%} of the units work on each example."
        return "underfitting", why, Move("raise", "keep_prob")
    return "underfitting", f"{why} Its training loss is still falling.", Move("raise", "lr")


wrong_labels: ui.TuningExercise = ui.TuningExercise(
    reference={"keep_prob": 0.3, "lr": 0.0015, "momentum": 0.9},
    trial=lambda **settings: recipes.base().but(wrong_labels=WRONG_LABELS, **settings).train(),
    target=lambda run: run.val_accuracy >= TARGET_ACCURACY,
    reached=ui.plots.scores,
    advice=what_holds_back,
    remark=which_way,
    hints=[
        "Leave the rate alone at first, and move keep_prob.",
        "A network that learns every right label and no wrong one has 70% training accuracy.",
    ],
    lesson="The best keep_prob leaves room to learn the pattern, and little for the exceptions.",
)
