"""Residual connections (He et al., 2016): y = x + scale * branch(x)."""

from collections.abc import Sequence

from course_lib.checks import Array
from course_lib.nn.kernel import Output
from course_lib.nn.layers import Layer


def residual(name: str, branch: Sequence[Layer], scale: float = 0.1) -> list[Layer]:
    """`branch` with a shortcut around it. A small `scale` starts it near doing nothing."""
    fork = Fork(f"{name}_fork")
    return [fork, *branch, Join(f"{name}_join", fork, scale)]


def identity(x: Array) -> Output:
    return x, lambda dy: dy


class Fork(Layer):
    """Where the shortcut leaves. It carries x forward and, later, a gradient back."""

    def __init__(self, name: str) -> None:
        super().__init__(name, identity)
        self.shortcut: dict[str, Array] = {}

    def forward(self, x: Array, params: Sequence[Array], training: bool) -> Output:
        self.shortcut = shortcut = {"x": x}
        return x, lambda dy: dy + shortcut["dy"]


class Join(Layer):
    """Where the shortcut comes back."""

    def __init__(self, name: str, fork: Fork, scale: float) -> None:
        super().__init__(name, identity)
        self.fork, self.scale = fork, float(scale)

    def forward(self, x: Array, params: Sequence[Array], training: bool) -> Output:
        shortcut, self.fork.shortcut = self.fork.shortcut, {}
        if shortcut["x"].shape != x.shape:
            raise ValueError(f"{self.name}: a branch must keep its input's shape")

        def backward(dy: Array) -> Array:
            shortcut["dy"] = dy
            return self.scale * dy

        return shortcut["x"] + self.scale * x, backward
