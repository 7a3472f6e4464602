"""Kernels and optimizers as people mistype them."""

from dataclasses import dataclass

import numpy as np

from course_lib import nn
from course_lib.checks import Array
from course_lib.nn.kernel import Output
from course_lib.optim import SGD, Adam


def relu_without_mask(x: Array) -> Output:
    return np.maximum(x, 0), lambda dy: dy


def relu_with_inverted_mask(x: Array) -> Output:
    return np.maximum(x, 0), lambda dy: dy * (x < 0)


def relu_without_chain_rule(x: Array) -> Output:
    return np.maximum(x, 0), lambda dy: (x > 0).astype(dy.dtype)


def relu_of_gradient(x: Array) -> Output:
    return np.maximum(x, 0), lambda dy: np.maximum(dy, 0)


def tanh_with_slope_of_input(x: Array) -> Output:
    return np.tanh(x), lambda dy: dy * (1 - x**2)


def tanh_with_slope_of_sigmoid(x: Array) -> Output:
    y = np.tanh(x)
    return y, lambda dy: dy * y * (1 - y)


def linear_with_negated_dx(x: Array, W: Array, b: Array) -> Output:
    return x @ W + b, lambda dy: (-dy @ W.T, x.T @ dy, dy.sum(axis=0))


def linear_with_reshape_for_transpose(x: Array, W: Array, b: Array) -> Output:
    return x @ W + b, lambda dy: (dy @ W.T, x.reshape(x.shape[::-1]) @ dy, dy.sum(axis=0))


def linear_with_averaged_rows(x: Array, W: Array, b: Array) -> Output:
    def backward(dy: Array) -> tuple[Array, Array, Array]:
        return dy @ W.T, np.outer(x.mean(axis=0), dy.sum(axis=0)), dy.sum(axis=0)

    return x @ W + b, backward


def softmax(x: Array) -> Output:
    """A correct kernel: the fault is to put it before a loss that applies softmax itself."""
    y = nn.softmax(x)
    return y, lambda dy: y * (dy - (dy * y).sum(axis=-1, keepdims=True))


def sigmoid_then_softmax(x: Array) -> Output:
    squashed, first = nn.sigmoid(x)
    y, second = softmax(squashed)
    return y, lambda dy: first(second(dy))


@dataclass(eq=False)
class RebindingSGD(SGD):
    def step(self, x: Array, grad: Array) -> None:
        x = x - self.lr * grad


@dataclass(eq=False)
class CopyingMomentum(SGD):
    velocity: Array | float = 0.0

    def step(self, x: Array, grad: Array) -> None:
        weights = x.copy()
        self.velocity = 0.9 * self.velocity - self.lr * grad
        weights += self.velocity


@dataclass(eq=False)
class ClearingAdam(Adam):
    def step(self, x: Array, grad: Array) -> None:
        grad[:] = 0
        super().step(x, grad)
