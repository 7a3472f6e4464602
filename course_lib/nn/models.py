"""Ready-made networks."""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise

import numpy as np
from numpy.typing import DTypeLike

from course_lib.checks import require_count, require_range
from course_lib.nn.activations import relu
from course_lib.nn.init import Initializer, he
from course_lib.nn.kernel import Kernel
from course_lib.nn.layers import Layer
from course_lib.nn.linear import linear
from course_lib.nn.network import Network


def mlp(
    sizes: Sequence[int],
    activation: Kernel = relu,
    *,
    init: Initializer = he,
    output_scale: float = 0.1,
    l2: float = 0.0,
    seed: int = 0,
    dtype: DTypeLike = np.float32,
) -> Network:
    """A fully connected classifier; `sizes` is [inputs, hidden units..., classes].

    Weights come from `init` and biases start at zero. The last layer's weights are then
    multiplied by `output_scale`, so that an untrained network has no opinion yet.
    """
    if np.ndim(sizes) != 1 or len(sizes) < 2:
        raise ValueError(f"sizes must list at least the inputs and the classes, but it is {sizes}")
    for size in sizes:
        require_count("each of sizes", size)
    require_range("output_scale", output_scale, 0)
    if not callable(activation):
        raise TypeError(f"activation must be a kernel such as nn.relu, but it is {activation!r}")

    rng = np.random.default_rng(seed)
    layers = []
    for number, (fan_in, fan_out) in enumerate(pairwise(sizes), start=1):
        is_last = number == len(sizes) - 1
        W = init(fan_in, fan_out, rng) * (output_scale if is_last else 1)
        product = partial(linear, need_dx=number > 1)
        layers.append(Layer(f"linear{number}", product, W=W, b=np.zeros(fan_out)))
        if not is_last:
            layers.append(Layer(f"activation{number}", activation))
    return Network(layers, l2, dtype)
