"""The lesson's exercises."""

from collections.abc import Callable

import numpy as np

from course_lib import Run, data, finish, nn, ui
from course_lib.checks import Array
from course_lib.lessons.dropout import experiments, kernel_check, vote_check
from course_lib.nn.kernel import Kernel, Output
from course_lib.ui import Move, Verdict


def my_dropout(
    x: Array, *, keep_prob: float, rng: np.random.Generator, training: bool = True
) -> Output:
    mask = (rng.random(x.shape) < keep_prob) / keep_prob if training else 1

    def backward(dy: Array) -> Array:
        return dy * mask

    return x * mask, backward


def judge_inverted(kernel: Kernel, seed: int) -> Verdict:
    fault = kernel_check.find_fault(kernel, inverted=True, seed=seed)
    return Verdict("passed", inverted.lesson) if fault is None else fault


inverted = ui.TargetExercise(
    reference=my_dropout,
    off_limits=[nn.dropout],
    judge=judge_inverted,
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


def judge_plain(kernel: Kernel, seed: int) -> Verdict:
    fault = kernel_check.find_fault(kernel, inverted=False, seed=seed)
    return Verdict("passed", plain_bug.lesson) if fault is None else fault


plain_bug = ui.TargetExercise(
    reference=my_plain_dropout,
    off_limits=[nn.plain_dropout],
    planted=planted_plain_dropout,
    judge=judge_plain,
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


def judge_vote(answer: Callable[..., Array], seed: int) -> Verdict:
    fault = vote_check.find_fault(answer, seed)
    return Verdict("passed", sampled_vote.lesson) if fault is None else fault


sampled_vote = ui.TargetExercise(
    reference=vote,
    judge=judge_vote,
    hints=[
        "`logits, _ = net.forward(X, training=True)` draws new masks every time you call it.",
        "Collect `nn.softmax(logits)` from each pass in a list, and take its mean along axis 0.",
    ],
    lesson="This is called Monte Carlo dropout: the one time that you predict in training mode.",
)

WRONG_LABELS, TARGET_ACCURACY = 0.3, 0.725
STRONG_DROPOUT = 0.4  # with a lower keep_prob, few rates reach the target


def judge_settings(answer: dict[str, float], seed: int) -> Verdict:
    few = experiments.few_images(data.fashion_mnist(size=14), WRONG_LABELS, seed)

    def run_with(keep_prob: float) -> Run:
        lr, momentum = answer["lr"], answer["momentum"]
        return finish(experiments.image_run(few, keep_prob, lr, momentum, seed=seed))

    run = run_with(answer["keep_prob"])
    if run.status == "diverged":
        why = f"The loss blew up at step {run.step}."
        return Verdict("wrong", why, "", "it diverged", [Move("lower", "lr")])
    reached = ui.plots.accuracies(run)
    if run.val_accuracy >= TARGET_ACCURACY:
        without = (run if answer["keep_prob"] == 1 else run_with(1)).val_accuracy
        if without >= TARGET_ACCURACY:
            why = (
                "This rate gets there without dropout too: the run ends before it has memorised "
                "the wrong labels, which is early stopping. Can you also do it at a rate of 0.002?"
            )
        else:
            why = f"Without dropout these settings reach {without:.1%}. {wrong_labels.lesson}"
        return Verdict("passed", f"{reached} {why}")
    mistake, why, move = what_holds_back(run, answer["keep_prob"])
    return Verdict("wrong", f"{reached} {why}", "", mistake, [move])


def what_holds_back(run: Run, keep_prob: float) -> tuple[str, str, Move]:
    """The mistake, what shows it, and the move that helps."""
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


wrong_labels = ui.TargetExercise(
    reference={"keep_prob": 0.3, "lr": 0.0015, "momentum": 0.9},
    judge=judge_settings,
    hints=[
        "Leave the rate alone at first, and move keep_prob.",
        "A network that learns every right label and no wrong one has 70% training accuracy.",
    ],
    lesson="The best keep_prob leaves room to learn the pattern, and little for the exceptions.",
)
