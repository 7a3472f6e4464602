"""A network that was saved in format version 1 loads. Never edit or rewrite its file."""

from functools import partial
from pathlib import Path

import numpy as np
import pytest

from course_lib import nn

FILE = Path(__file__).parent / "version_1" / "network.npz"
X = np.linspace(-2, 2, 3 * 36).reshape(3, 36) ** 3
EXPECTED = [0.9404, 1.05962, 0.90119, -0.48183, 0.85027, 0.89013]


def of_every_layer():
    rng = np.random.default_rng(0)
    kernels = [nn.relu, nn.tanh, nn.sigmoid, nn.leaky_relu, partial(nn.elu, alpha=2)]
    bends = [nn.Activation(f"bend{i}", kernel) for i, kernel in enumerate(kernels)]
    layers = [
        *nn.cnn((6, 6), 4, (2,)).layers,
        nn.Residual("block", [nn.BatchNorm("batch", 4), nn.Sequential("bends", bends)], 0.5),
        nn.Dropout("inverted", 0.9, rng),
        nn.Dropout("plain", 0.9, rng, nn.plain_dropout),
        nn.LayerNorm("layer", 4),
        nn.Activation("maxout", nn.maxout),
    ]
    return nn.Network(layers)


def test_it_gives_the_outputs_that_it_gave_when_saved():
    outputs = of_every_layer().load(FILE).outputs(X)
    assert outputs.ravel().tolist() == pytest.approx(EXPECTED, abs=1e-4)
