"""Dropout (Srivastava et al., 2014). `keep_prob` is the chance that a unit stays on."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from course_lib.checks import Array
from course_lib.nn.kernel import Kernel, Output, kernel
from course_lib.nn.layers import Layer


@kernel
def dropout(
    x: Array, *, keep_prob: float, rng: np.random.Generator, training: bool = True
) -> Output:
    """Inverted dropout: survivors grow by 1 / keep_prob. Evaluation does nothing."""
    require_probability(keep_prob)
    mask = random_mask(x, keep_prob, rng) / keep_prob if training else 1

    def backward(dy: Array) -> Array:
        return dy * mask

    return x * mask, backward


@kernel
def plain_dropout(
    x: Array, *, keep_prob: float, rng: np.random.Generator, training: bool = True
) -> Output:
    """The original form: survivors are unchanged, and evaluation scales down."""
    require_probability(keep_prob)
    mask = random_mask(x, keep_prob, rng) if training else keep_prob

    def backward(dy: Array) -> Array:
        return dy * mask

    return x * mask, backward


def random_mask(x: Array, keep_prob: float, rng: np.random.Generator) -> Array:
    """Ones and zeros like x. Each entry is 1 with probability keep_prob."""
    return (rng.random(x.shape, np.float32) < keep_prob).astype(x.dtype)


def require_probability(keep_prob: float) -> None:
    if not 0 < keep_prob <= 1:
        raise ValueError(
            "keep_prob is the chance of keeping a unit, so it must be above 0 and at most 1, "
            f"but it is {keep_prob}"
        )


class Dropout(Layer):
    """Draws a new mask in every training step. `kernel` is called like `dropout`."""

    def __init__(
        self, name: str, keep_prob: float, rng: np.random.Generator, kernel: Kernel = dropout
    ) -> None:
        super().__init__(name, kernel)
        require_probability(keep_prob)
        self.keep_prob, self.rng = float(keep_prob), rng

    def forward(self, x: Array, params: Sequence[Array], training: bool) -> Output:
        return self.kernel(x, keep_prob=self.keep_prob, rng=self.rng, training=training)

    def settings(self) -> dict[str, object] | None:
        if self.kernel is dropout:
            return None  # it does nothing in evaluation, so a network may load with or without it
        return {**(super().settings() or {}), "keep_prob": self.keep_prob}
