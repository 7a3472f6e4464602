"""The computations behind the lesson's labs, figures and claims."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from course_lib import data, nn, optim, train, train_steps
from course_lib.checks import Array
from course_lib.nn.kernel import Kernel, Output
from course_lib.training import Steps

IMAGES = 1000  # to train on, and again to validate on
STEPS = 800
UNITS = 12  # in each hidden layer of the drawn network
MASKS = 20  # that the drawn network can wear


def few_images(dataset: data.Dataset, wrong_labels: float = 0.0, seed: int = 0) -> data.Dataset:
    """Few enough images to memorise, with this share of the training labels made wrong."""
    few = dataset.subset(min(IMAGES, len(dataset.train)), IMAGES, seed)
    return few.with_label_noise(wrong_labels, seed)


def image_run(
    few: data.Dataset,
    keep_prob: float,
    lr: float = 0.002,
    momentum: float = 0.9,
    dropout: Kernel = nn.dropout,
    seed: int = 0,
) -> Steps:
    """Two hidden layers of 128 units, trained by Adam. `momentum` is Adam's beta1."""
    sizes = [few.features, 128, 128, len(few.classes)]
    net = nn.mlp(sizes, keep_prob=keep_prob, dropout=dropout, seed=seed)
    return train_steps(net, few, optim.Adam(lr, momentum), steps=STEPS, eval_every=20, seed=seed)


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


@cache
def moons(seed: int = 0) -> data.Dataset:
    return data.moons(200, seed=seed)


@cache
def small_net(keep_prob: float, seed: int = 0) -> nn.Network:
    """A network small enough to draw, trained on the moons."""
    net = nn.mlp([2, UNITS, UNITS, 2], keep_prob=keep_prob, seed=seed)
    return train(net, moons(seed), optim.Adam(0.01), steps=400, eval_every=400, seed=seed).net


def numbered_mask(number: int, keep_prob: float) -> Array:
    """Which units of the drawn network stay on: one row for each hidden layer."""
    return np.random.default_rng(number).random((2, UNITS)) < keep_prob


def thinned(net: nn.Network, mask: Array, keep_prob: float) -> nn.Network:
    """The network that `mask` leaves: dropping a unit is zeroing its outgoing weights."""
    twin = net.copy()
    for W, kept in zip(list(twin.weights.values())[1:], mask, strict=True):
        W *= kept[:, None] / keep_prob
    return twin


@cache
def thinned_accuracies(trained_with: float, keep_prob: float, seed: int = 0) -> Sequence[float]:
    """The validation accuracy of a small network under each of the numbered masks."""
    net, val = small_net(trained_with, seed), moons(seed).val
    masks = (numbered_mask(number, keep_prob) for number in range(1, MASKS + 1))
    return tuple(thinned(net, mask, keep_prob).evaluate(val.X, val.y)[1] for mask in masks)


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
