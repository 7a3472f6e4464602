"""Activation functions."""

import numpy as np

from course_lib.checks import Array, require_count, require_range
from course_lib.nn.kernel import Output, kernel


@kernel
def relu(x: Array) -> Output:
    """y = max(x, 0), with slope 1 where x > 0 and 0 elsewhere."""
    y = np.maximum(x, 0)

    def backward(dy: Array) -> Array:
        return dy * (x > 0)

    return y, backward


@kernel
def tanh(x: Array) -> Output:
    """y = tanh(x), with slope 1 - y^2."""
    y = np.tanh(x)

    def backward(dy: Array) -> Array:
        return dy * (1 - y**2)

    return y, backward


@kernel
def sigmoid(x: Array) -> Output:
    """y = 1 / (1 + exp(-x)), with slope y (1 - y)."""
    # For x < 0 this is exp(x) / (1 + exp(x)): the same, and it cannot overflow.
    y = np.exp(np.minimum(x, 0)) / (1 + np.exp(-np.abs(x)))

    def backward(dy: Array) -> Array:
        return dy * y * (1 - y)

    return y, backward


@kernel
def leaky_relu(x: Array, *, slope: float = 0.01) -> Output:
    """y = x where x > 0, and slope * x elsewhere."""
    require_range("slope", slope, 0)
    slopes = (x > 0) + (x <= 0) * x.dtype.type(slope)

    def backward(dy: Array) -> Array:
        return dy * slopes

    return x * slopes, backward


@kernel
def elu(x: Array, *, alpha: float = 1.0) -> Output:
    """y = x where x > 0, and alpha (exp(x) - 1) elsewhere."""
    require_range("alpha", alpha, 0)
    left = np.minimum(x, 0)
    y = np.maximum(x, 0) + alpha * np.expm1(left)

    def backward(dy: Array) -> Array:
        return dy * ((x > 0) + (x <= 0) * (alpha * np.exp(left)))

    return y, backward


@kernel
def maxout(x: Array, *, pieces: int = 2) -> Output:
    """Each output is the largest of `pieces` neighbouring inputs."""
    groups = in_groups(x, pieces)
    winner = groups.argmax(axis=-1, keepdims=True)  # in a tie, the first
    y = np.take_along_axis(groups, winner, axis=-1)[..., 0]

    def backward(dy: Array) -> Array:
        return (dy[..., None] * (np.arange(pieces) == winner)).reshape(x.shape)

    return y, backward


def in_groups(x: Array, pieces: int) -> Array:
    require_count("pieces", pieces)
    if x.ndim == 0 or x.shape[-1] % pieces:
        raise ValueError(f"maxout cannot cut rows of shape {x.shape} into groups of {pieces}")
    return x.reshape(*x.shape[:-1], x.shape[-1] // pieces, pieces)
