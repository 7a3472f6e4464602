"""Layers that are made of layers."""

from collections.abc import Sequence

from course_lib.checks import Array
from course_lib.nn.handover import checked_gradients, checked_output
from course_lib.nn.kernel import Output
from course_lib.nn.layers import Layer
from course_lib.nn.structure import require_layers


def chain(layers: Sequence[Layer], x: Array, params: Sequence[Array], training: bool) -> Output:
    """Run the layers in turn, each with its share of `params`.

    Like a kernel's, the backward function returns dx and then the gradient of each parameter.
    """
    tape, used = [], 0
    for layer in layers:
        own = params[used : used + len(layer.initial)]
        dx_shape = x.shape if used else None  # dx is a must once there are parameters before it
        x, layer_backward = checked_output(layer, layer.forward(x, own, training))
        tape.append((layer, layer_backward, dx_shape, own))
        used += len(own)

    def backward(dy: Array) -> list[Array]:
        grads: list[Array] = []
        for layer, layer_backward, dx_shape, own in reversed(tape):
            dy, *layer_grads = checked_gradients(layer, layer_backward(dy), dx_shape, own)
            grads = layer_grads + grads
            if dy is None:  # the layers that are left have no parameters
                break
        return [dy, *grads]

    return x, backward


class Sequential(Layer):
    """Several layers, one after another, as one. Their tensors keep their own names."""

    def __init__(self, name: str, layers: Sequence[Layer]) -> None:
        require_layers(layers)
        self.name, self.parts = name, list(layers)
        self.initial = {key: value for part in layers for key, value in part.tensors().items()}

    def forward(self, x: Array, params: Sequence[Array], training: bool) -> Output:
        return chain(self.parts, x, params, training)

    def tensors(self) -> dict[str, Array]:
        return self.initial

    def settings(self) -> dict[str, object] | None:
        return {}

    def __repr__(self) -> str:
        inside = "".join(f"\n{part}" for part in self.parts).replace("\n", "\n  ")
        return f"{self.name}:{inside}"


class Residual(Sequential):
    """y = x + scale * branch(x), where the branch is `layers` in turn (He et al., 2016).

    A small `scale` starts it near doing nothing.
    """

    def __init__(self, name: str, layers: Sequence[Layer], scale: float = 0.1) -> None:
        super().__init__(name, layers)
        self.scale = float(scale)

    def forward(self, x: Array, params: Sequence[Array], training: bool) -> Output:
        branch, branch_backward = super().forward(x, params, training)
        if branch.shape != x.shape:
            raise ValueError(
                f"{self.name}: a branch must keep its input's shape, {x.shape}, "
                f"but it gives {branch.shape}"
            )

        def backward(dy: Array) -> list[Array | None]:
            dx, *grads = branch_backward(self.scale * dy)
            return [None if dx is None else dy + dx, *grads]

        return x + self.scale * branch, backward

    def settings(self) -> dict[str, object] | None:
        return {"scale": self.scale}


def residual(name: str, branch: Sequence[Layer], scale: float = 0.1) -> list[Layer]:
    """A list of layers to use in place of the list `branch`: it, with a shortcut around it."""
    return [Residual(name, branch, scale)]
