"""Activation functions."""

import numpy as np

from course_lib.checks import Array
from course_lib.nn.kernel import Output, kernel


@kernel
def relu(x: Array) -> Output:
    """y = max(x, 0), with slope 1 where x > 0 and 0 elsewhere."""
    y = np.maximum(x, np.zeros_like(x))  # faster than np.maximum(x, 0)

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
