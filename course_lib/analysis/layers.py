"""What goes on inside a network, one activation layer at a time."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from course_lib.checks import Array, as_float, require_finite
from course_lib.nn import Activation, Layer, Network
from course_lib.nn.handover import checked_gradients
from course_lib.nn.kernel import Kernel, Output

FLAT = 0.05  # a slope below this share of the activation's steepest counts as saturated


@dataclass(eq=False, repr=False)
class LayerStats:
    """One activation layer on one batch. The arrays have a row per example."""

    name: str
    activation: Kernel
    inputs: Array
    outputs: Array
    slopes: Array  # of the activation, at `inputs`
    grads: Array  # of the loss, with respect to `inputs`
    weight_grad: Array  # of the loss, with respect to the weights that feed this layer

    @property
    def mean(self) -> float:
        return float(self.outputs.mean(dtype=float))

    @cached_property
    def std(self) -> float:
        return spread(self.outputs)

    @cached_property
    def grad_std(self) -> float:
        return spread(self.grads)

    @cached_property
    def weight_grad_std(self) -> float:
        return spread(self.weight_grad)

    @property
    def dead(self) -> float:
        """The share of units with slope 0 on every example, which no gradient can reach."""
        return float(np.mean(~self.slopes.reshape(-1, self.slopes.shape[-1]).any(axis=0)))

    @property
    def saturated(self) -> float:
        """The share of values on a flat end of an S-shaped activation; 0 for other shapes."""
        probe = np.linspace(-30, 30, 120)[None]
        y, backward = self.activation(probe)
        slopes = np.abs(backward(np.ones_like(y)))[0]
        if y.shape != probe.shape or max(slopes[0], slopes[-1]) >= FLAT * slopes.max():
            return 0.0
        return float(np.mean(np.abs(self.slopes) < FLAT * slopes.max()))

    def __repr__(self) -> str:
        return (
            f"{self.name}: mean ~{self.mean:.2g}, std ~{self.std:.2g}, gradient std "
            f"~{self.grad_std:.2g}, dead ~{self.dead:.0%}, saturated ~{self.saturated:.0%}"
        )


def layer_stats(net: Network, X: Array, y: Array) -> list[LayerStats]:
    """Statistics of each activation layer in a training-mode pass. `net` stays as it is."""
    require_finite("X", as_float(X))
    twin = net.copy()
    recorders = [Recorder(layer) for layer in twin.all_layers if not layer.parts]
    stats, weight_grad = [], np.zeros(1)
    with np.errstate(all="ignore"):  # exploding signals are among the things to be shown
        outputs, backward = twin.forward(X, training=True)
        grads = twin.unflatten(backward(twin.score_outputs(outputs, y)[1]))
        for seen in recorders:
            layer = seen.layer
            weight_grad = grads.get(f"{layer.name}.W", weight_grad)
            if isinstance(layer, Activation):
                slopes = seen.dx_in(seen.backward(np.ones_like(seen.y)))
                stats.append(
                    LayerStats(
                        layer.name, layer.kernel, seen.x, seen.y, slopes, seen.dx, weight_grad
                    )
                )
    for seen in recorders:
        del seen.layer.forward  # with no loop of references, the arrays are freed at once
    return stats


class Recorder:
    """Stands in for a layer's `forward`, and keeps what passes through it."""

    def __init__(self, layer: Layer) -> None:
        self.layer, self.forward = layer, layer.forward
        vars(layer)["forward"] = self

    def __call__(self, x: Array, params: Sequence[Array], training: bool) -> Output:
        self.x, self.params = x, params
        self.y, self.backward = self.forward(x, params, training)

        def backward(dy: Array) -> Any:
            returned = self.backward(dy)
            self.dx = self.dx_in(returned)
            return returned

        return self.y, backward

    def dx_in(self, returned: Any) -> Array:
        return checked_gradients(self.layer, returned, None, self.params)[0]


def spread(values: Array) -> float:
    """The standard deviation in float64, where squares of float32 extremes still fit."""
    with np.errstate(all="ignore"):
        return float(values.std(dtype=float))
