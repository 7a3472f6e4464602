"""Judging a vote by its statistics, so that any right way to collect the passes will do."""

import copy
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np

from course_lib import nn, ui
from course_lib.checks import Array
from course_lib.nn.kernel import Output
from course_lib.ui.errors import describe

ROWS, CLASSES = 12, 3
FEW, MANY = 3, 1000  # masks
COPIES = 400  # of each row, to see how much a small vote varies

# Words in the errors that come of mixing up a pair and an array.
PAIR_ERRORS = "inhomogeneous", "with a sequence", "tuple", "values to unpack"

ADVICE = {
    "a pair and an array are mixed up": "`net.forward` returns a pair, the logits and a backward "
    "function. `nn.softmax` takes the logits alone, and returns one array.",
    "wrong shape": "There should be a row for each row of `X`, and a column for each class. "
    "Average whole arrays of probabilities, and over the passes only.",
    "sum for mean": "Each row adds up to the number of masks. Divide by it.",
    "one pass's worth is divided by masks": "Each row adds up to 1 / `masks`, as happens when a "
    "loop overwrites its total or returns early, or when a mean is divided by `masks` again.",
    "the passes and the divisor differ": "All the rows add up to the same number, but not to 1. "
    "Add up exactly `masks` arrays of probabilities, and divide by `masks`.",
    "not probabilities": "Each row should be at least 0 and add up to 1, as the mean of several "
    "results of `nn.softmax(logits)` does. A total starts at 0, and a softmax runs along a row.",
    "evaluation mode": "The result is the whole network's. Masks are drawn only by "
    "`net.forward(X, training=True)`.",
    "only the winners are counted": "Each pass gives its whole vote to one class. The task is to "
    "average the probabilities themselves.",
    "one pass only": "The vote varies as much as one thinned network does, as happens when one "
    "pass is used again and again, or only the last is kept.",
    "the wrong number of passes": "The vote varies more, or less, than a plain mean of `masks` "
    "passes does. Count the passes, and give each the same weight.",
    "the logits are averaged": "The result is the softmax of the mean or the sum of the logits. "
    "Apply softmax to each pass, then average. The lab below shows why it matters.",
    "softmax is applied twice": "The result is what comes of putting probabilities "
    "through softmax again. A mean of probabilities already adds up to 1.",
    "softmax is missing": "The result is the mean or the sum of the logits. `net.forward` gives "
    "scores, and `nn.softmax` turns each pass's scores into probabilities.",
    "another average": "Take the plain mean of `nn.softmax(logits)` over all the passes, each "
    "with the same weight.",
}

WRONG_AVERAGES: list[tuple[str, Callable[[Array], Array]]] = [  # of one picture's logits
    ("softmax is missing", lambda z: z.mean(axis=0)),
    ("softmax is missing", lambda z: z.sum(axis=0)),
    ("the logits are averaged", lambda z: nn.softmax(z.mean(axis=0))),
    ("the logits are averaged", lambda z: nn.softmax(z.sum(axis=0))),
    ("softmax is applied twice", lambda z: nn.softmax(nn.softmax(z).mean(axis=0))),
    ("softmax is applied twice", lambda z: nn.softmax(nn.softmax(z).sum(axis=0))),
    ("softmax is applied twice", lambda z: nn.softmax(nn.softmax(z)).mean(axis=0)),
]


def fault(name: str, evidence: str = "") -> ui.Verdict:
    return ui.Verdict("wrong", ADVICE[name], evidence, name)


def find_fault(vote: Callable[..., Any], seed: int) -> ui.Verdict | None:
    """The first thing that is wrong with `vote(net, X, masks)`, if anything is."""
    # Large logits make the thinned networks disagree, which tells the averages apart.
    net = nn.mlp([2, 8, CLASSES], keep_prob=0.5, output_scale=3, seed=seed)
    X = np.random.default_rng(seed).normal(0, 2, (ROWS, 2))
    copies = np.tile(X, (COPIES, 1))

    def ask(X: Array, masks: int) -> Array:
        return np.asarray(ui.returns("the vote")(vote, net=net, X=X, masks=masks)["the vote"])

    try:
        first = ask(X, FEW)
    except (TypeError, ValueError) as error:
        if any(words in str(error) for words in PAIR_ERRORS):
            return fault("a pair and an array are mixed up", describe(error))
        raise
    votes, passes = watched_vote(vote, net, X)
    if name := known_average(votes, passes):
        return fault(name, f"With masks={FEW}, the first rows are:\n{first[:3].round(3)}")
    if (problem := fault_in_form(first, net.predict_proba(X))) is not None:
        return problem

    logits = net.forward(np.tile(X, (10_000, 1)), training=True)[0].reshape(-1, ROWS, CLASSES)
    one_pass = nn.softmax(logits).var(axis=0).mean()

    def passes_in(votes: Array) -> float:
        """A mean of k passes has 1 / k of the variance of one."""
        return float(one_pass / votes.reshape(COPIES, ROWS, CLASSES).var(axis=0).mean())

    few = ask(copies, FEW)
    if np.allclose(FEW * few, np.round(FEW * few), atol=1e-4):
        return fault("only the winners are counted", f"With masks={FEW}:\n{first[:3].round(3)}")
    many = ask(X, MANY)
    expected = nn.softmax(logits).mean(axis=0)
    errors = np.abs(many - expected).max(axis=1)
    is_off, row = errors.max() > 0.08, errors.argmax()  # five standard errors or more
    worst = f"With masks={MANY}, a row is {many[row].round(2)}, not {expected[row].round(2)}."
    for masks, votes in (FEW, few), (1, ask(copies, 1)), (6, ask(copies, 6)):
        counted = passes_in(votes)
        if not abs(counted / masks - 1) < 0.16:
            name = "the wrong number of passes"
            if abs(counted - 1) < 0.16:
                name = "one pass only"
            elif masks == FEW == len(passes[0]):
                name = "another average"
            measured = f"With masks={masks}, it varies like a vote of {counted:.1f} passes."
            return fault(name, measured)
    return fault("another average", worst) if is_off else None


def fault_in_form(votes: Array, whole_network: Array) -> ui.Verdict | None:
    if votes.shape != (ROWS, CLASSES):
        return fault("wrong shape", f"The shape should be {ROWS, CLASSES}, not {votes.shape}.")
    sums = votes.sum(axis=1)
    measured = f"With masks={FEW}, the first rows add up to {sums[:3].round(3)}."
    if votes.min() < 0 or not np.allclose(sums, sums[0], atol=1e-3):
        return fault("not probabilities", measured)
    if np.isclose(sums[0], FEW, atol=1e-3):
        return fault("sum for mean", measured)
    if np.isclose(sums[0], 1 / FEW, atol=1e-3):
        return fault("one pass's worth is divided by masks", measured)
    if not np.isclose(sums[0], 1, atol=1e-3):
        return fault("the passes and the divisor differ", measured)
    if np.allclose(votes, whole_network, atol=1e-5):
        return fault("evaluation mode")
    return None


def watched_vote(vote: Callable[..., Any], net: nn.Network, X: Array) -> tuple[Array, list[Array]]:
    """A vote of FEW masks, and for each row of X the logits of the passes that were made for it."""
    passes: dict[bytes, list[Array]] = defaultdict(list)

    def recording(X: Array, training: bool = False) -> Output:
        logits, backward = net.forward(X, training)
        if training:
            rows = np.asarray(X, np.float32).reshape(-1, np.shape(X)[-1])
            for row, scores in zip(rows, logits.reshape(-1, CLASSES), strict=True):
                passes[row.tobytes()].append(scores.copy())
        return logits, backward

    watched = copy.copy(net)
    vars(watched)["forward"] = recording
    votes = np.asarray(vote(watched, X.copy(), FEW))
    return votes, [np.array(passes[row.tobytes()]) for row in X.astype(np.float32)]


def known_average(votes: Array, passes: list[Array]) -> str | None:
    """The known wrong way, if any, in which `votes` combines the very passes that it made."""
    if votes.shape != (ROWS, CLASSES) or min(map(len, passes)) < 2:
        return None
    for name, average in WRONG_AVERAGES:
        if np.allclose(votes, [average(logits) for logits in passes], atol=1e-5):
            return name
    return None
