"""The computations behind the lesson's labs, figures and claims."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from course_lib import Run, nn
from course_lib.checks import Array
from course_lib.nn.kernel import Kernel, Output

MASKS = 20  # that the drawn network can wear


def unscaled_dropout(x: Array, *, training: bool = True, **settings: Any) -> Output:
    """Wrong on purpose: units are dropped in training, and neither mode makes up for it."""
    return (nn.plain_dropout if training else nn.dropout)(x, training=training, **settings)


FORMS = {"no rescaling": unscaled_dropout, "plain": nn.plain_dropout, "inverted": nn.dropout}


def received(dropout: Kernel, keep_prob: float, seed: int = 0) -> tuple[Array, float]:
    """The sum of 50 activations that add up to 10: under 4,000 masks, and in evaluation."""
    rng = np.random.default_rng(seed)
    h = rng.random((1, 50), np.float32)
    h *= 10 / h.sum()
    masked, _ = dropout(h.repeat(4000, axis=0), keep_prob=keep_prob, rng=rng, training=True)
    whole, _ = dropout(h, keep_prob=keep_prob, rng=rng, training=False)
    return masked.sum(axis=1), float(whole.sum())


def numbered_mask(number: int, net: nn.Network, keep_prob: float) -> list[Array]:
    """Which units of `net` stay on: one array for each hidden layer."""
    rng = np.random.default_rng(number)
    return [rng.random(len(W)) < keep_prob for W in list(net.weights.values())[1:]]


def thinned(net: nn.Network, mask: Sequence[Array], keep_prob: float) -> nn.Network:
    """The network that `mask` leaves: dropping a unit is zeroing its outgoing weights."""
    twin = net.copy()
    for W, kept in zip(list(twin.weights.values())[1:], mask, strict=True):
        W *= kept[:, None] / keep_prob
    return twin


def thinned_accuracies(run: Run, keep_prob: float) -> list[float]:
    """The validation accuracy of the run's network under each of the numbered masks."""
    net, val = run.net, run.dataset.val
    masks = (numbered_mask(number, net, keep_prob) for number in range(1, MASKS + 1))
    return [thinned(net, mask, keep_prob).evaluate(val.X, val.y)[1] for mask in masks]


def running_votes(net: nn.Network, X: Array, masks: int = 100) -> dict[str, Array]:
    """Class probabilities from the first 1, 2, ... `masks` passes, by what is averaged."""
    logits = np.array([net.forward(X, training=True)[0] for _ in range(masks)])
    probs = np.array([nn.softmax(z) for z in logits])
    counts = np.arange(1, masks + 1)[:, None, None]
    return {
        "probabilities": probs.cumsum(axis=0) / counts,
        "logits": np.array([nn.softmax(z) for z in logits.cumsum(axis=0) / counts]),
    }


def score(probs: Array, labels: Array) -> tuple[float, float]:
    """The cross-entropy and the accuracy of these class probabilities."""
    right = probs[np.arange(len(labels)), labels].clip(1e-30)
    return float(-np.log(right).mean()), float(np.mean(probs.argmax(axis=1) == labels))
