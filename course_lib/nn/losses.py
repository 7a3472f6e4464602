"""Losses. Each returns its value and its gradient, since nothing comes after a loss."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from course_lib.checks import Array, as_float, require_range
from course_lib.nn.loss_inputs import by_column, classification_loss, regression_loss


def softmax(logits: Array) -> Array:
    """p = exp(z) / sum(exp(z)) along each row."""
    z = by_column(as_float(logits))
    exp_z = np.exp(z - z.max(axis=-1, keepdims=True))  # the same p, and exp cannot overflow
    return exp_z / exp_z.sum(axis=-1, keepdims=True)


def log_softmax(logits: Array) -> Array:
    """ln p along each row, which stays finite where p rounds to 0."""
    z = logits - logits.max(axis=1, keepdims=True)  # the same p; exp cannot overflow
    return z - np.log(np.exp(z).sum(axis=1, keepdims=True))


@classification_loss
def softmax_cross_entropy(logits: Array, labels: Array) -> tuple[Any, Array]:
    """loss = mean over the batch of -ln p[label], where p = softmax(logits)."""
    n = len(labels)
    log_p = log_softmax(logits)
    loss = -log_p[np.arange(n), labels].sum(axis=0) / n

    dlogits = np.exp(log_p)  # p, less 1 at each example's own label
    dlogits[np.arange(n), labels] -= 1
    return loss, dlogits / n


@classification_loss
def cross_entropy(
    logits: Array,
    labels: Array,
    *,
    class_weights: ArrayLike | None = None,
    label_smoothing: float = 0.0,
) -> tuple[Any, Array]:
    """loss = -sum(w * y * ln p) / sum(w[labels]), as in PyTorch.

    w is each class's weight. y is 1 at an example's label and 0 elsewhere, until
    `label_smoothing` deals that share of it out evenly to all the classes.
    """
    _, classes = logits.shape
    require_range("label_smoothing", label_smoothing, 0, 1)
    w = checked_weights(class_weights, classes)
    y = (1 - label_smoothing) * (labels[:, None] == np.arange(classes)) + label_smoothing / classes
    shares = (w * y / w[labels].sum()).astype(logits.dtype)
    log_p = log_softmax(logits)
    return -np.sum(shares * log_p), np.exp(log_p) * shares.sum(axis=1, keepdims=True) - shares


@regression_loss
def squared_error(outputs: Array, targets: Array) -> tuple[Any, Array]:
    """loss = mean of (output - target)^2."""
    error, n = outputs - targets, targets.size
    return (error**2).sum(axis=(0, 1)) / n, 2 * error / n


@regression_loss
def huber(outputs: Array, targets: Array, *, delta: float = 1.0) -> tuple[Any, Array]:
    """loss = mean of error^2 / 2, continued as a straight line beyond +-delta (Huber, 1964).

    No example's slope is steeper than `delta`, so an outlier pulls no harder than that.
    """
    delta = checked_delta(delta)
    error, n = outputs - targets, targets.size
    slope = error.clip(-delta, delta)
    return (slope * (error - slope / 2)).sum(axis=(0, 1)) / n, slope / n


# These take a stack of networks in one call, and can be averaged a block of rows at a time.
PLAIN_MEANS = softmax_cross_entropy, squared_error, huber


def l2(W: Array, strength: float) -> tuple[float, Array]:
    """penalty = strength / 2 * sum(W^2), whose gradient is strength * W."""
    require_range("the L2 strength", strength, 0)
    W, strength = as_float(W), float(strength)
    return strength / 2 * float(np.vdot(W, W)), strength * W


def checked_weights(class_weights: ArrayLike | None, classes: int) -> Array:
    w = np.ones(classes) if class_weights is None else np.asarray(class_weights)
    if w.shape != (classes,):
        raise ValueError(
            f"class_weights must list one number for each of the {classes} classes, in the order "
            f"of dataset.classes, but it is {class_weights!r}"
        )
    require_range("each of class_weights", w, 0)
    if not w.all():
        raise ValueError("each of class_weights must be above 0, or a batch may weigh nothing")
    return w


def checked_delta(delta: float) -> float:
    require_range("delta", delta, 0)
    if delta == 0:
        raise ValueError("delta must be above 0, or every slope is 0")
    return float(delta)
