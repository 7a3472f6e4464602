"""Layers: a kernel with a name and the parameters that it starts from, and chains of them."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from course_lib.checks import Array
from course_lib.nn.handover import checked_gradients
from course_lib.nn.kernel import Kernel, Output


class Layer:
    """Calls `kernel(x, *params)`. A layer that acts differently in training overrides `forward`.

    `initial` gives the parameters' names and first values, in the order that the kernel takes
    them. The network that the layer joins holds their current values.
    """

    statistics: tuple[str, ...] = ()  # attributes that training changes, other than parameters

    def __init__(self, name: str, kernel: Kernel, **initial: ArrayLike) -> None:
        self.name = name
        self.kernel = kernel
        self.initial = {key: np.asarray(value) for key, value in initial.items()}

    def forward(self, x: Array, params: Sequence[Array], training: bool) -> Output:
        return self.kernel(x, *params)

    def random_streams(self) -> list[np.random.BitGenerator]:
        """The generators that the layer holds, itself or in a `partial` of its kernel."""
        held = list(vars(self).values())
        if isinstance(self.kernel, partial):
            held += [*self.kernel.args, *self.kernel.keywords.values()]
        return [each.bit_generator for each in held if isinstance(each, np.random.Generator)]

    def __repr__(self) -> str:
        shapes = ", ".join(f"{name} {value.shape}" for name, value in self.initial.items())
        return f"{self.name}({shapes})"


class Activation(Layer):
    """A layer without parameters that bends its input. `layer_stats` reports on these."""


def chain(
    layers: Sequence[Layer], tensors: Sequence[Sequence[Array]], x: Array, training: bool
) -> Output:
    """Run each layer with its own tensors. Backward lists the gradient of every tensor."""
    tape, needs_dx = [], False  # a layer's dx matters once there are parameters before it
    for layer, params in zip(layers, tensors, strict=True):
        dx_shape = x.shape if needs_dx else None
        x, layer_backward = layer.forward(x, params, training)
        tape.append((layer, layer_backward, dx_shape, params))
        needs_dx = needs_dx or bool(params)

    def backward(dy: Array) -> list[Array]:
        grads: list[Array] = []
        for layer, layer_backward, dx_shape, params in reversed(tape):
            dy, *layer_grads = checked_gradients(layer, layer_backward(dy), dx_shape, params)
            grads = layer_grads + grads
            if dy is None:  # the layers that are left have no parameters
                break
        return grads

    return x, backward
