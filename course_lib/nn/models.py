"""Ready-made networks."""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise

import numpy as np
from numpy.typing import DTypeLike

from course_lib.checks import require_count, require_range
from course_lib.nn import nesting
from course_lib.nn.activations import relu
from course_lib.nn.convolution import conv2d, max_pool, reshape
from course_lib.nn.dense import linear
from course_lib.nn.init import Initializer, he
from course_lib.nn.kernel import Kernel
from course_lib.nn.layers import Activation, Layer
from course_lib.nn.loss_inputs import Loss
from course_lib.nn.losses import softmax_cross_entropy
from course_lib.nn.masks import Dropout
from course_lib.nn.masks import dropout as inverted_dropout
from course_lib.nn.network import Network
from course_lib.nn.normalization import BatchNorm


def mlp(
    sizes: Sequence[int],
    activation: Kernel = relu,
    batchnorm: bool = False,
    keep_prob: float = 1.0,
    seed: int = 0,
    *,
    loss: Loss = softmax_cross_entropy,
    init: Initializer = he,
    output_scale: float = 0.1,
    l2: float = 0.0,
    residual: bool = False,
    dropout: Kernel = inverted_dropout,
    dtype: DTypeLike = np.float32,
) -> Network:
    """A fully connected network; `sizes` is [inputs, hidden units..., outputs].

    Each hidden layer is: linear, batch norm (if asked for), `activation`, then `dropout` (if
    `keep_prob` is below 1). Weights come from `init` and biases start at zero. The last layer's
    weights are then multiplied by `output_scale`, so that an untrained network has no opinion yet.
    With `residual`, each hidden layer after the first that keeps its width gets a shortcut.
    """
    if np.ndim(sizes) != 1 or len(sizes) < 2:
        raise ValueError(f"sizes must list at least the inputs and the outputs, but it is {sizes}")
    for size in sizes[:-1]:
        require_count("each of sizes", size)
    require_count("the last of sizes (dataset.outputs)", sizes[-1])
    require_range("output_scale", output_scale, 0)
    if not callable(activation):
        raise TypeError(f"activation must be a kernel such as nn.relu, but it is {activation!r}")
    if not callable(dropout):
        raise TypeError(
            f"dropout is the kernel to use, not {dropout!r}. To switch it on, pass keep_prob=, "
            "the share of the units to keep"
        )

    rng = np.random.default_rng(seed)
    mask_rng = rng.spawn(1)[0]  # its own stream, so that dropout leaves the weights as they are

    def dense(number: int, fan_in: int, fan_out: int, scale: float = 1) -> Layer:
        W = init(fan_in, fan_out, rng)
        if np.shape(W) != (fan_in, fan_out):
            raise ValueError(f"init must return shape {fan_in, fan_out}, not {np.shape(W)}")
        product = partial(linear, need_dx=number > 1)
        return Layer(f"linear{number}", product, W=W * scale, b=np.zeros(fan_out))

    layers, pieces = [], inputs_per_output(activation)
    for number, (fan_in, units) in enumerate(pairwise(sizes[:-1]), start=1):
        block = [dense(number, fan_in, units * pieces)]
        if batchnorm:
            block.append(BatchNorm(f"batchnorm{number}", units * pieces))
        block.append(Activation(f"activation{number}", activation))
        if keep_prob != 1:
            block.append(Dropout(f"dropout{number}", keep_prob, mask_rng, dropout))
        if residual and number > 1 and fan_in == units:
            block = nesting.residual(f"residual{number}", block)
        layers += block
    layers.append(dense(len(sizes) - 1, sizes[-2], sizes[-1], output_scale))
    return Network(layers, l2, dtype, loss=loss)


def cnn(
    image_shape: Sequence[int],
    classes: int,
    channels: Sequence[int] = (8, 16),
    seed: int = 0,
    *,
    loss: Loss = softmax_cross_entropy,
    l2: float = 0.0,
    dtype: DTypeLike = np.float32,
) -> Network:
    """For each of `channels`: a 3x3 convolution, 2x2 max pooling and ReLU. Then a linear layer.

    `image_shape` is (height, width) or (height, width, colours). Examples may come as flat rows.
    """
    if image_shape is None or len(image_shape) not in (2, 3):
        raise ValueError(f"image_shape must be (height, width[, colours]), not {image_shape}")
    height, width, depth = (*image_shape, 1)[:3]
    for size in (*image_shape, classes, *channels):
        require_count("each size", size)
    if min(height, width) < 2 ** len(channels):
        raise ValueError(f"pictures of {height}x{width} cannot be halved {len(channels)} times")

    rng = np.random.default_rng(seed)
    layers = [Layer("pictures", partial(reshape, shape=(height, width, depth)))]
    for number, filters in enumerate(channels, start=1):
        W = he(9 * depth, filters, rng).reshape(3, 3, depth, filters)
        convolve = partial(conv2d, need_dx=number > 1)
        layers += [
            Layer(f"conv{number}", convolve, W=W, b=np.zeros(filters)),
            Layer(f"pool{number}", max_pool),  # before ReLU: the same result for less work
            Activation(f"activation{number}", relu),
        ]
        height, width, depth = height // 2, width // 2, filters
    features = height * width * depth
    layers += [
        Layer("rows", partial(reshape, shape=(features,))),
        Layer("linear", linear, W=0.1 * he(features, classes, rng), b=np.zeros(classes)),
    ]
    return Network(layers, l2, dtype, loss=loss)


def inputs_per_output(activation: Kernel) -> int:
    """1 for most activations. Maxout needs several inputs for each unit, so try it and see."""
    width = 840  # any number of pieces up to 8 divides it
    result = activation(np.ones((2, width), np.float32))
    if not (isinstance(result, tuple) and len(result) == 2 and callable(result[1])):
        raise TypeError("an activation must return its output and its backward function")
    return width // result[0].shape[1]
