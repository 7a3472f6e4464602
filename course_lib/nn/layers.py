"""Layers: a kernel with a name and the parameters that it starts from."""

from __future__ import annotations

import inspect
from collections.abc import Collection, Sequence
from functools import partial
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from course_lib.checks import Array
from course_lib.nn.kernel import Kernel, Output


class Layer:
    """Calls `kernel(x, *params)`. A layer that acts differently in training overrides `forward`.

    `initial` gives the parameters' names and first values. The kernel gets them by its own names
    for them or, if those differ, in the order given. The network holds their current values.
    """

    statistics: tuple[str, ...] = ()  # attributes that training changes, other than parameters
    parts: Sequence[Layer] = ()  # the layers inside this one

    def __init__(self, name: str, kernel: Kernel, **initial: ArrayLike) -> None:
        self.name = name
        self.kernel = kernel
        self.initial = {key: np.asarray(initial[key]) for key in in_kernel_order(kernel, initial)}

    def forward(self, x: Array, params: Sequence[Array], training: bool) -> Output:
        return self.kernel(x, *params)

    def tensors(self) -> dict[str, Array]:
        """`initial`, under the names that a network gives its tensors, such as "linear1.W"."""
        return {f"{self.name}.{name}": value for name, value in self.initial.items()}

    def random_streams(self) -> list[np.random.BitGenerator]:
        """The generators that the layer holds, itself or in a `partial` of its kernel."""
        held = list(vars(self).values())
        if isinstance(kernel := getattr(self, "kernel", None), partial):
            held += [*kernel.args, *kernel.keywords.values()]
        return [each.bit_generator for each in held if isinstance(each, np.random.Generator)]

    def settings(self) -> dict[str, object] | None:
        """What a network must share with this layer, besides its name and shapes, to load its file.

        That is the kernel's name, and its plain settings. None leaves the layer out.
        """
        if not callable(self.kernel):  # a subclass that does all in its own `forward`
            return {}
        function = getattr(self.kernel, "func", self.kernel)
        settings = inspect.signature(self.kernel).parameters  # a partial's are among the defaults
        plain = {
            name: float(value) if isinstance(value, Real) else np.asarray(value).tolist()
            for name in sorted(settings.keys() - {"need_dx", "training"})
            if isinstance(value := settings[name].default, Real | str | tuple)
        }
        name = getattr(function, "__name__", type(function).__name__)
        if name == "<lambda>":  # it has no name, so go by those that it uses
            name = f"lambda of {' '.join(function.__code__.co_names)}"
        return {"kernel": name, **plain}

    def __repr__(self) -> str:
        shapes = ", ".join(f"{name} {value.shape}" for name, value in self.initial.items())
        return f"{self.name}({shapes})"


class Activation(Layer):
    """A layer without parameters that bends its input. `layer_stats` reports on these."""


def in_kernel_order(kernel: Kernel, names: Collection[str]) -> list[str]:
    if len(names) < 2 or not callable(kernel):
        return list(names)
    after_x = list(inspect.signature(kernel).parameters)[1 : len(names) + 1]
    return after_x if set(after_x) == set(names) else list(names)
