"""What the library's losses do to their inputs first, so that each can read like its formula."""

from collections.abc import Callable
from functools import partial, wraps
from typing import Any

import numpy as np

from course_lib.checks import Array, as_float, require_labels, require_targets

# loss(outputs, targets) gives its value, and the gradient of that with respect to the outputs.
Loss = Callable[..., tuple[Any, Array]]


def classification_loss(formula: Loss) -> Loss:
    """The formula gets logits of shape (rows, classes), and a valid label for each row."""

    @wraps(formula)
    def loss(logits: Any = None, labels: Any = None, **settings: Any) -> tuple[Any, Array]:
        require_called(formula, logits, labels)
        logits, labels = as_float(logits), np.asarray(labels)
        if logits.ndim < 2:
            raise ValueError(
                f"logits must have shape (rows, classes), but got shape {logits.shape}"
            )
        require_labels(labels, *logits.shape[-2:])
        return applied(formula, logits, labels, settings)

    vars(loss)["task"] = "classification"
    return loss


def regression_loss(formula: Loss) -> Loss:
    """The formula gets outputs and targets of one shape, (rows, columns), so none broadcast."""

    @wraps(formula)
    def loss(outputs: Any = None, targets: Any = None, **settings: Any) -> tuple[Any, Array]:
        require_called(formula, outputs, targets)
        given, targets = as_float(outputs), as_float(targets)
        outputs = given if given.ndim > 1 else given.reshape(-1, 1)
        require_targets(targets, *outputs.shape[-2:])
        shape = outputs.shape[-2:] + (1,) * (outputs.ndim - 2)
        value, gradient = applied(
            formula, outputs, targets.astype(outputs.dtype, copy=False).reshape(shape), settings
        )
        return value, gradient.reshape(given.shape)

    vars(loss)["task"] = "regression"
    return loss


def require_called(formula: Loss, outputs: Any, targets: Any) -> None:
    if outputs is None or targets is None:
        name = f"nn.{formula.__name__}"
        raise TypeError(
            f"{name} needs outputs and targets. Give a network the function itself, loss={name}, "
            f"or bind its settings with functools.partial({name}, ...)"
        )


def applied(formula: Loss, outputs: Array, targets: Array, settings: Any) -> tuple[Any, Array]:
    """A stack of networks has a leading axis. Moved to the end, it needs no word in a formula."""
    if outputs.ndim == 2:
        value, gradient = formula(by_column(outputs), targets, **settings)
        return float(value), gradient
    members_last = np.moveaxis(outputs, (-2, -1), (0, 1)).copy()
    values, gradient = formula(members_last, targets, **settings)
    return values, np.moveaxis(gradient, (0, 1), (-2, -1)).copy()


def by_column(x: Array) -> Array:
    """The same values, stored column by column: NumPy is slow to sum many short rows."""
    return x.mT.copy().mT if x.ndim > 1 else x


def unbound(function: Callable[..., Any]) -> Callable[..., Any]:
    """The function itself, if `functools.partial` has bound some of its settings."""
    return function.func if isinstance(function, partial) else function
