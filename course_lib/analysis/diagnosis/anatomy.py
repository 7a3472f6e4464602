"""How a network is built. We find out by trying it, since any layer may be a user's."""

from functools import partial
from itertools import takewhile

import numpy as np

from course_lib import nn
from course_lib.analysis.gradients import gradcheck, gradcheck_network
from course_lib.analysis.gradients.forms import nudged
from course_lib.checks import Array

CHECKED_ROWS = 8


def reads_ids(net: nn.Network, X: Array) -> bool:
    """Whether the first weights are a table of embeddings, to which a fraction means nothing."""
    if not np.array_equal(X[:100], X[:100].round()):
        return False
    rng, rows = np.random.default_rng(0), np.zeros_like(X[:16], float)
    pair = [rows, rng.uniform(0.1, 0.4, rows.shape)]
    for layer in (layer for layer in net.copy().all_layers if not layer.parts):
        params = [rng.normal(size=value.shape) for value in layer.initial.values()]
        try:
            pair = [layer.forward(x, params, False)[0] for x in pair]
        except (IndexError, TypeError, ValueError):  # as when floats are used as an index
            return True
        if any(value.ndim > 1 for value in params):
            return np.array_equal(pair[0], pair[1])
    return False


def last_layers(net: nn.Network) -> list[nn.Layer]:
    """Those that come after the last parameters."""
    return list(takewhile(lambda layer: not layer.initial, reversed(net.all_layers)))


def ends_linear(net: nn.Network, X: Array) -> bool:
    """Whether doubling and negating the last weights does the same to the outputs."""
    twin = net.copy(np.float64)
    if not twin.weights:
        return True
    *_, W = twin.weights.values()
    direction = np.random.default_rng(0).normal(size=W.shape)

    def outputs(scale: float) -> Array:
        W[...] = scale * direction
        if net.task == "regression":
            return twin.outputs(X)
        values = twin.logits(X)
        return values - values.mean(axis=1, keepdims=True)  # a softmax ignores a row's mean

    rest = outputs(0)
    forth, back = outputs(1) - rest, outputs(-2) - rest
    return not np.abs(back + 2 * forth).max() > 1e-4 * np.abs(forth).max() + 1e-9


def needs_logits(net: nn.Network, X: Array, y: Array) -> bool:
    """Whether the outputs are taken as logits: by a loss with a softmax, or as the only one."""
    if net.task == "regression":
        return False
    outputs = np.random.default_rng(0).uniform(0.1, 0.4, net.outputs(X).shape)
    before, after = (net.score_outputs(outputs + shift, y)[0] for shift in (0, 0.5))
    return outputs.shape[1] == 1 or bool(np.isclose(before, after, rtol=1e-4, atol=0))


def backward_fault(net: nn.Network, X: Array, y: Array) -> str:
    check = gradcheck_network(nudged(net), X, y, CHECKED_ROWS)  # zeros would hide a wrong term
    return f"The gradient check fails. {check.cause}".strip() * (check.verdict == "bug")


def loss_fault(nets: list[nn.Network], X: Array, y: Array) -> str:
    """What is wrong with the loss's gradient at the outputs of these networks, if anything.

    One network would not do: before training, all its outputs may be in one branch of the loss.
    """
    X, y = X[: 4 * CHECKED_ROWS], y[: 4 * CHECKED_ROWS]

    def value_of(net: nn.Network, outputs: Array) -> float:
        return net.score_outputs(outputs, y)[0]

    for net in nets:
        outputs = nudged(net).outputs(X).astype(float)
        value, gradient = net.score_outputs(outputs.copy(), y)
        if np.isfinite(value) and np.abs(outputs).max() < 10 * max(1, np.abs(y).max()):
            check = gradcheck(partial(value_of, net), outputs, gradient)
            if check.verdict == "bug":
                fault = "The gradient that the loss returns is not the slope of its value."
                return f"{fault} {check.cause}".strip()
    return ""
