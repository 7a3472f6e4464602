"""Correct losses, as a user might write them."""

import numpy as np

from course_lib import nn


def focal(logits, labels):
    p, is_label = nn.softmax(logits), np.eye(logits.shape[1])[labels]
    right = np.maximum(np.sum(p * is_label, axis=1, keepdims=True), 1e-30)
    slope = 2 * (1 - right) * right * np.log(right) - (1 - right) ** 2
    return -np.mean((1 - right) ** 2 * np.log(right)), slope * (is_label - p) / len(labels)


def logistic(z, labels):
    y = labels[:, None]
    return np.mean(np.logaddexp(0, z) - y * z), ((1 + np.tanh(z / 2)) / 2 - y) / len(y)


def summed(logits, labels):
    value, gradient = nn.softmax_cross_entropy(logits, labels)
    return value * len(labels), gradient * len(labels)


def hinge(scores, labels):
    is_label = np.eye(scores.shape[1])[labels]
    margins = np.maximum(scores - np.sum(scores * is_label, axis=1)[:, None] + 1 - is_label, 0)
    slopes = (margins > 0) - is_label * np.sum(margins > 0, axis=1, keepdims=True)
    return margins.sum() / len(labels), slopes / len(labels)


def brier(outputs, labels):
    error = outputs - np.eye(outputs.shape[1])[labels]
    return np.mean(error**2), 2 * error / error.size


def log_cosh(outputs, targets):
    error = outputs - targets
    return np.mean(np.logaddexp(error, -error) - np.log(2)), np.tanh(error) / error.size


def quantile(outputs, targets, q=0.9):
    slope = (outputs > targets) - q
    return np.mean(slope * (outputs - targets)), slope / outputs.size


def poisson(log_rates, counts):
    rates = np.exp(log_rates)
    return np.mean(rates - counts * log_rates), (rates - counts) / counts.size


def gaussian(outputs, targets):
    """The outputs are a mean and the logarithm of a variance."""
    error, log_variance = outputs[:, :1] - targets, outputs[:, 1:]
    weighted = error * np.exp(-log_variance)
    gradient = np.hstack([weighted, (1 - error * weighted) / 2])
    return np.mean(error * weighted + log_variance) / 2, gradient / len(targets)
