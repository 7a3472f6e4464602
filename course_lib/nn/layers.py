"""Layers: a kernel with a name and the parameters that it starts from, and chains of them."""

from collections.abc import Sequence

from course_lib.checks import Array
from course_lib.nn.kernel import Kernel, Output


class Layer:
    """Calls `kernel(x, *params)`. A layer that acts differently in training overrides `forward`.

    `initial` gives the parameters' names and first values, in the order that the kernel takes
    them. The network that the layer joins holds their current values.
    """

    statistics: tuple[str, ...] = ()  # attributes that training changes, other than parameters

    def __init__(self, name: str, kernel: Kernel, **initial: Array) -> None:
        self.name = name
        self.kernel = kernel
        self.initial = initial

    def forward(self, x: Array, params: Sequence[Array], training: bool) -> Output:
        return self.kernel(x, *params)

    def __repr__(self) -> str:
        shapes = ", ".join(f"{name} {value.shape}" for name, value in self.initial.items())
        return f"{self.name}({shapes})"


class Activation(Layer):
    """A layer without parameters that bends its input. `layer_stats` reports on these."""


def chain(
    layers: Sequence[Layer], tensors: Sequence[Sequence[Array]], x: Array, training: bool
) -> Output:
    """Run each layer with its own tensors. Backward lists the gradient of every tensor."""
    tape = []
    for layer, params in zip(layers, tensors, strict=True):
        x, layer_backward = layer.forward(x, params, training)
        tape.append((layer_backward, params))

    def backward(dy: Array) -> list[Array]:
        grads: list[Array] = []
        for layer_backward, params in reversed(tape):
            if params:
                dy, *layer_grads = layer_backward(dy)
                grads = layer_grads + grads
            else:
                dy = layer_backward(dy)
        return grads

    return x, backward
