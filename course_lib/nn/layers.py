"""Layers: a kernel with a name and the parameters that it starts from."""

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
