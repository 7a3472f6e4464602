"""Reading what a layer's backward function or a loss hands over, and naming it if it is amiss."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from course_lib.checks import Array
from course_lib.nn.loss_inputs import Loss, unbound

if TYPE_CHECKING:
    from course_lib.nn.layers import Layer

Shape = tuple[int, ...]


class MissingGradient(ValueError):
    """A backward function does not give one gradient for its input and each parameter."""


class MisshapenGradient(ValueError):
    """A gradient is not shaped like the array that it belongs to."""


def checked_output(layer: Layer, returned: Any) -> Any:
    if not (isinstance(returned, (tuple, list)) and len(returned) == 2 and callable(returned[1])):
        raise TypeError(f"layer {layer.name}: its kernel must return (y, backward)")
    return returned


def checked_gradients(
    layer: Layer, returned: Any, x_shape: Shape | None, params: Sequence[Array]
) -> Sequence[Any]:
    """dx, then each parameter's gradient. `x_shape` is None where nothing needs dx."""
    if not params and type(returned) is np.ndarray and returned.shape == x_shape:
        return [returned]  # the usual case of an activation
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


def checked_loss(loss: Loss, outputs: Array, targets: Array) -> tuple[float, Array]:
    """The value and gradient of a user's own loss."""
    returned = loss(outputs, targets)
    name = f"the loss {getattr(unbound(loss), '__name__', type(loss).__name__)}"
    if not isinstance(returned, (tuple, list)) or len(returned) != 2 or callable(returned[1]):
        raise MissingGradient(
            f"{name}: it must return (value, gradient), where the gradient is an array like the "
            "outputs"
        )
    value, gradient = map(np.asarray, returned)
    if gradient.shape != outputs.shape and outputs.shape != (*gradient.shape, 1):
        raise MisshapenGradient(
            f"{name}: the gradient must have the outputs' shape, {outputs.shape}, but it has shape "
            f"{gradient.shape}. The targets that it was given have shape {targets.shape}"
        )
    if value.size != 1:
        raise ValueError(
            f"{name}: the value must be one number, the mean over the batch, "
            f"but it has shape {value.shape}"
        )
    return float(value.item()), gradient.astype(outputs.dtype, copy=False).reshape(outputs.shape)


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
