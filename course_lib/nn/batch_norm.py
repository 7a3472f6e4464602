"""Batch normalization (Ioffe and Szegedy, 2015)."""

from collections.abc import Callable, Sequence

import numpy as np

from course_lib.checks import Array
from course_lib.nn.columns import column_mean, column_rms, column_sum, row_shape
from course_lib.nn.kernel import Output, kernel
from course_lib.nn.layers import Layer

EPS = 1e-5
Report = Callable[[Array, Array, int], None]


@kernel
def batchnorm(
    x: Array,
    gamma: Array,
    beta: Array,
    *,
    report: Report | None = None,
) -> Output:
    """y = gamma * x_hat + beta, where x_hat = (x - mean) / sqrt(variance + EPS).

    Each column uses its own mean and variance over this batch.
    """
    require_batch(x, gamma, beta)
    n = x.shape[-2]  # the number of rows
    mean = column_mean(x)
    centred = x - mean
    std = column_rms(centred)
    divisor = np.hypot(std, EPS**0.5)  # sqrt(std^2 + EPS)
    x_hat = centred / divisor
    if report:
        report(mean, std, n)

    def backward(dy: Array) -> tuple[Array, Array, Array]:
        shift, stretch = column_mean(dy), column_mean(dy * x_hat)
        dx = (dy - shift - x_hat * stretch) * (gamma / divisor)
        return dx, n * stretch, n * shift  # dx, dgamma, dbeta

    return gamma * x_hat + beta, backward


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
            return self.kernel(x, *params, report=self.remember)
        gamma, beta = params
        divisor = np.sqrt(self.variance + EPS).astype(x.dtype)
        x_hat = (x - self.mean.astype(x.dtype)) / divisor

        def backward(dy: Array) -> tuple[Array, Array, Array]:
            return dy * gamma / divisor, column_sum(dy * x_hat), column_sum(dy)

        return gamma * x_hat + beta, backward

    def remember(self, mean: Array, std: Array, n: int, decay: float | None = None) -> None:
        decay = self.decay if decay is None else decay
        variance = np.square(std, dtype=float) * n / (n - 1)  # unbiased
        self.mean = decay * self.mean + (1 - decay) * mean
        self.variance = decay * self.variance + (1 - decay) * variance
