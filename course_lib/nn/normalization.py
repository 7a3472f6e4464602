"""Batch normalization (Ioffe and Szegedy, 2015) and layer normalization (Ba et al., 2016)."""

from collections.abc import Sequence

import numpy as np

from course_lib.checks import Array, as_float
from course_lib.nn.columns import column_mean, column_sum, row_shape
from course_lib.nn.kernel import Output, kernel
from course_lib.nn.layers import Layer

EPS = 1e-5


@kernel
def batchnorm(x: Array, gamma: Array, beta: Array) -> Output:
    """y = gamma * x_hat + beta, where x_hat = (x - mean) / sqrt(var + EPS).

    Each column uses its own mean and variance over this batch.
    """
    require_batch(x, gamma, beta)
    centred = x - column_mean(x)
    var = column_mean(centred**2)
    s = np.sqrt(var + EPS)
    x_hat = centred / s

    def backward(dy: Array) -> tuple[Array, Array, Array]:
        g = dy * gamma  # the gradient of x_hat
        dx = (g - column_mean(g) - x_hat * column_mean(g * x_hat)) / s
        return dx, column_sum(dy * x_hat), column_sum(dy)  # dx, dgamma, dbeta

    return gamma * x_hat + beta, backward


@kernel
def layernorm(x: Array, gamma: Array, beta: Array) -> Output:
    """y = gamma * x_hat + beta, where x_hat = (x - mean) / sqrt(var + EPS).

    Each example uses its own mean and variance, over the last axis.
    """
    require_units(x, gamma, beta)
    mean = x.mean(axis=-1, keepdims=True)
    var = x.var(axis=-1, keepdims=True)
    s = np.sqrt(var + EPS)
    x_hat = (x - mean) / s

    def backward(dy: Array) -> tuple[Array, Array, Array]:
        g = dy * gamma  # the gradient of x_hat
        shift = g.mean(axis=-1, keepdims=True)
        stretch = (g * x_hat).mean(axis=-1, keepdims=True)
        dx = (g - shift - x_hat * stretch) / s
        return dx, sum_like(gamma, dy * x_hat), sum_like(beta, dy)

    return gamma * x_hat + beta, backward


class BatchNorm(Layer):
    """Batch statistics in training, and their running averages in evaluation.

    The running averages are not parameters. Each training step keeps a share
    `decay` of them, and nothing else changes them.
    """

    statistics = ("mean", "variance")

    def __init__(self, name: str, units: int, decay: float = 0.9) -> None:
        super().__init__(name, batchnorm, gamma=np.ones(units), beta=np.zeros(units))
        self.decay = decay
        self.mean, self.variance = np.zeros(units), np.ones(units)

    def forward(self, x: Array, params: Sequence[Array], training: bool) -> Output:
        if training:
            output = self.kernel(x, *params)
            self.remember(x)
            return output
        gamma, beta = params
        s = np.sqrt(self.variance + EPS).astype(gamma.dtype)
        x_hat = (x.astype(gamma.dtype, copy=False) - self.mean.astype(gamma.dtype)) / s

        def backward(dy: Array) -> tuple[Array, Array, Array]:
            return dy * gamma / s, column_sum(dy * x_hat), column_sum(dy)

        return gamma * x_hat + beta, backward

    def remember(self, x: Array) -> None:
        """Move the running averages towards this batch's mean and unbiased variance."""
        x, n = as_float(x), x.shape[-2]
        mean = column_mean(x)
        variance = column_sum((x - mean) ** 2) / (n - 1)
        self.mean = self.decay * self.mean + (1 - self.decay) * mean
        self.variance = self.decay * self.variance + (1 - self.decay) * variance


class LayerNorm(Layer):
    """`layernorm` over `units` features. It acts the same in training and in evaluation."""

    def __init__(self, name: str, units: int) -> None:
        super().__init__(name, layernorm, gamma=np.ones(units), beta=np.zeros(units))


def sum_like(param: Array, values: Array) -> Array:
    """Sum `values` over each axis along which `param` was repeated to match them."""
    padded = (1,) * (values.ndim - param.ndim) + param.shape
    repeated = tuple(axis for axis, size in enumerate(padded) if size == 1)
    return values.sum(axis=repeated).reshape(param.shape)


def require_batch(x: Array, gamma: Array, beta: Array) -> None:
    if x.ndim < 2 or not gamma.shape == beta.shape == row_shape(x):
        raise ValueError(
            "batchnorm needs x of shape (rows, units), and gamma and beta of shape (units,), "
            f"but got x {x.shape}, gamma {gamma.shape} and beta {beta.shape}"
        )
    if x.shape[-2] < 2:
        raise ValueError(
            "batchnorm needs at least 2 rows in a training batch: one row has no spread. "
            "Use a larger batch_size or, to predict, net.predict"
        )


def require_units(x: Array, gamma: Array, beta: Array) -> None:
    if x.ndim < 1 or gamma.shape != beta.shape or gamma.shape not in (x.shape[-1:], row_shape(x)):
        raise ValueError(
            "layernorm needs x of shape (..., units), and gamma and beta of shape (units,), "
            f"but got x {x.shape}, gamma {gamma.shape} and beta {beta.shape}"
        )
