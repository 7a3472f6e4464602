"""Reading what a layer's backward function hands over, and naming the layer if it is amiss."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from course_lib.checks import Array

if TYPE_CHECKING:
    from course_lib.nn.layers import Layer

Shape = tuple[int, ...]


class MissingGradient(ValueError):
    """A backward function does not give one gradient for its input and each parameter."""


class MisshapenGradient(ValueError):
    """A gradient is not shaped like the array that it belongs to."""


def checked_gradients(
    layer: Layer, returned: Any, x_shape: Shape | None, params: Sequence[Array]
) -> Sequence[Any]:
    """dx, then each parameter's gradient. `x_shape` is None where nothing needs dx."""
    if isinstance(returned, dict):
        returned = in_order(returned, list(layer.initial))
    grads = returned if isinstance(returned, (tuple, list)) else [returned]
    if len(grads) != 1 + len(params):
        expected = ", ".join(f"d{name}" for name in ["x", *layer.initial])
        raise MissingGradient(
            f"layer {layer.name}: backward must return {expected}, "
            f"but it returns {len(grads)} value{'s' * (len(grads) != 1)}"
        )
    if x_shape is not None and getattr(grads[0], "shape", None) != x_shape:
        require_fit(layer, "x", x_shape, grads[0], fits=False)
    for name, param, grad in zip(layer.initial, params, grads[1:], strict=True):
        if getattr(grad, "shape", None) != param.shape:
            # Axes of length 1 make no difference in the flat gradient.
            fits = np.squeeze(grad).shape == param.squeeze().shape
            require_fit(layer, name, param.shape, grad, fits)
    return grads


def require_fit(layer: Layer, name: str, shape: Shape, grad: Any, fits: bool) -> None:
    if grad is None:
        raise MissingGradient(f"layer {layer.name}: backward gives no gradient for {name}")
    if not fits:
        raise MisshapenGradient(
            f"layer {layer.name}: the gradient of {name} must be an array of shape {shape}, "
            f"but backward gives shape {np.shape(grad)}"
        )


def in_order(grads: dict[str, Any], names: list[str]) -> list[Any]:
    """A dict of gradients as a list. The entry that names no parameter is dx."""
    rest = dict(grads)
    found = [
        rest.pop(next((key for key in gradient_names(name) if key in rest), name), None)
        for name in names
    ]
    return [*(rest.values() or [None]), *found]


def gradient_names(name: str) -> list[str]:
    """The keys under which a dict may hold the gradient of `name`."""
    return [name, f"d{name}", f"d_{name}", f"grad_{name}", f"{name}_grad"]
