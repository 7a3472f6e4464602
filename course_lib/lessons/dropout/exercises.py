"""The lesson's exercises."""

from collections.abc import Callable

import numpy as np

from course_lib import Run, data, finish, nn, ui
from course_lib.checks import Array
from course_lib.lessons.dropout import experiments
from course_lib.lessons.dropout.kernel_check import find_fault
from course_lib.nn.kernel import Kernel, Output
from course_lib.ui import Verdict


def my_dropout(
    x: Array, *, keep_prob: float, rng: np.random.Generator, training: bool = True
) -> Output:
    mask = (rng.random(x.shape) < keep_prob) / keep_prob if training else 1
    return x * mask, lambda dy: dy * mask


def judge_inverted(kernel: Kernel, seed: int) -> Verdict:
    fault = find_fault(kernel, inverted=True, seed=seed)
    return Verdict("passed", inverted.lesson) if fault is None else fault


inverted = ui.TargetExercise(
    reference=my_dropout,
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
    return x * mask, lambda dy: dy * mask


def judge_plain(kernel: Kernel, seed: int) -> Verdict:
    fault = find_fault(kernel, inverted=False, seed=seed)
    if fault is None:
        return Verdict("passed", plain_bug.lesson)
    if fault.mistake == "one mask is shared by all rows":
        advice = "The bug is still there. Try it on `np.ones((5, 10))`, and look at the result."
        return Verdict("not attempted", advice)
    return fault


plain_bug = ui.TargetExercise(
    reference=my_plain_dropout,
    judge=judge_plain,
    hints=[
        "The scaling is right for plain dropout. How many random numbers does one call draw?",
        "A mask of shape `(units,)` is broadcast over the rows of `x`.",
    ],
    lesson="One mask was shared by all rows. Each step then trains one thinned network, where it "
    "could train one for each example, and the masks' noise does not average out over the batch.",
)


def vote(net: nn.Network, X: Array, masks: int) -> Array:
    passes = [net.forward(X, training=True)[0] for _ in range(masks)]
    return np.mean([nn.softmax(logits) for logits in passes], axis=0)


def judge_vote(answer: Callable[..., Array], seed: int) -> Verdict:
    # Large logits make the thinned networks disagree, which tells the averages apart.
    net = nn.mlp([2, 8, 3], keep_prob=0.5, output_scale=3, seed=seed)
    X = np.random.default_rng(seed).normal(0, 2, (12, 2))
    many, again, one, two = (answer(net, X.copy(), masks) for masks in (2000, 2000, 1, 2))
    if np.shape(many) != (12, 3):
        advice = f"For 12 rows and 3 classes the shape should be (12, 3), not {np.shape(many)}."
        return Verdict("wrong", f"{advice} Average over the passes only.", mistake="wrong shape")

    def wrong(mistake: str, advice: str) -> Verdict:
        return Verdict("wrong", advice, mistake=mistake)

    if np.allclose(np.sum(many, axis=1), 2000, rtol=1e-3):
        return wrong("sum for mean", "Divide by the number of masks.")
    if not all(np.allclose(np.sum(p, axis=1), 1, atol=1e-3) for p in (many, one, two)):
        advice = "Each row should sum to 1: the mean of `masks` results of `nn.softmax(logits)`."
        return wrong("not probabilities", advice)
    if np.allclose(one, net.predict_proba(X), atol=1e-5):
        advice = "Every pass used the whole network. Call `net.forward(X, training=True)`."
        return wrong("evaluation mode", advice)
    if np.abs(many - again).mean() > 0.04:  # chance alone gives about 0.01
        advice = "Two votes of 2,000 masks should nearly agree. Make a new pass for each mask."
        return wrong("one pass only", advice)
    logits, _ = net.forward(np.tile(X, (10_000, 1)), training=True)
    if np.allclose(many, nn.softmax(logits).reshape(-1, 12, 3).mean(axis=0), atol=0.06):
        return Verdict("passed", sampled_vote.lesson)
    if np.abs(many - net.predict_proba(X)).mean() < 0.04:
        advice = "Apply softmax to each pass, then average. The lab below shows why it matters."
        return wrong("the logits are averaged", advice)
    return wrong("another average", "Take the plain mean of `nn.softmax(logits)` over the passes.")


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


def judge_settings(answer: dict[str, float], seed: int) -> Verdict:
    few = experiments.few_images(data.fashion_mnist(size=14), WRONG_LABELS, seed)

    def run_with(keep_prob: float) -> Run:
        lr, momentum = answer["lr"], answer["momentum"]
        return finish(experiments.image_run(few, keep_prob, lr, momentum, seed=seed))

    run = run_with(answer["keep_prob"])
    if run.status == "diverged":
        return Verdict("wrong", "Lower the learning rate.", mistake="it diverged")
    reached = ui.plots.accuracies(run)
    if run.val_accuracy >= TARGET_ACCURACY:
        without = run_with(1).val_accuracy
        if without >= TARGET_ACCURACY:
            why = (
                "This rate gets there without dropout too: the run ends before it has memorised "
                "the wrong labels, which is early stopping. Can you also do it at a rate of 0.002?"
            )
        else:
            why = f"Without dropout these settings reach {without:.1%}. {wrong_labels.lesson}"
        return Verdict("passed", f"{reached} {why}")
    if run.train_accuracy > 1 - WRONG_LABELS:
        advice = "Only 70% of the labels are right, so it has learned wrong ones. Lower keep_prob."
        return Verdict("wrong", f"{reached} {advice}", mistake="overfitting")
    advice = (
        "It has not even learned all the right labels. Raise keep_prob if it is very low, or "
        "bring the rate nearer to 0.002 and the momentum nearer to 0.9."
    )
    return Verdict("wrong", f"{reached} {advice}", mistake="underfitting")


wrong_labels = ui.TargetExercise(
    reference={"keep_prob": 0.3, "lr": 0.0015, "momentum": 0.9},
    judge=judge_settings,
    hints=[
        "Leave the rate alone at first, and move keep_prob.",
        "A network that learns every right label and no wrong one has 70% training accuracy.",
    ],
    lesson="The best keep_prob leaves room to learn the pattern, and little for the exceptions.",
)
