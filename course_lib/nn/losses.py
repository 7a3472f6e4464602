"""Losses. Each returns its value and its gradient, since nothing comes after a loss."""

from typing import Any

import numpy as np

from course_lib.checks import Array, as_float, require_labels, require_range


def softmax(logits: Array) -> Array:
    """p = exp(z) / sum(exp(z)) along each row."""
    logits = by_class(as_float(logits))
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)


def softmax_cross_entropy(logits: Array, labels: Array) -> tuple[Any, Array]:
    """loss = mean over the batch of -ln p[label], where p = softmax(logits)."""
    logits, labels = checked_batch(logits, labels)
    n = len(labels)
    right = ..., np.arange(n), labels  # an index: each row's entry for its own label

    # Less each row's largest logit, p is the same and exp cannot overflow.
    shifted = logits - logits.max(axis=-1, keepdims=True)
    odds = np.exp(shifted)
    total = odds.sum(axis=-1)
    loss = (np.log(total) - shifted[right]).sum(axis=-1) / n

    dlogits = odds / total[..., None]  # this is p
    dlogits[right] -= 1
    return plain(loss), dlogits / n


def l2(W: Array, strength: float) -> tuple[float, Array]:
    """penalty = strength / 2 * sum(W^2), whose gradient is strength * W."""
    require_range("the L2 strength", strength, 0)
    W, strength = as_float(W), float(strength)
    return strength / 2 * float(np.vdot(W, W)), strength * W


def checked_batch(logits: Array, labels: Array) -> tuple[Array, Array]:
    logits, labels = as_float(logits), np.asarray(labels)
    if logits.ndim < 2:
        raise ValueError(f"logits must have shape (rows, classes), but got shape {logits.shape}")
    require_labels(labels, *logits.shape[-2:])
    return by_class(logits), labels


def by_class(logits: Array) -> Array:
    """The same values, stored class by class: NumPy is slow to sum many short rows."""
    return logits.mT.copy().mT if logits.ndim > 1 else logits


def plain(loss: Array) -> float | Array:
    """A Python float. Only a stack of networks has an array of losses, one for each member."""
    return loss if loss.ndim else float(loss)
