"""Averaging several networks: their predictions, or their parameters."""

import math
from collections.abc import Sequence
from contextlib import closing
from functools import partial

import numpy as np

from course_lib.checks import Array, require_count, require_finite, require_labels, require_range
from course_lib.nn import BatchNorm, Network
from course_lib.training.loop import Steps

STATISTICS_BATCH = 512


class Ensemble:
    """Several networks that answer with the mean of their probabilities."""

    def __init__(self, nets: Sequence[Network]) -> None:
        self.nets = at_least_one(nets)

    def predict_proba(self, X: Array) -> Array:
        return np.divide(sum(net.predict_proba(X) for net in self.nets), len(self.nets))

    def predict(self, X: Array) -> Array:
        return self.predict_proba(X).argmax(axis=1)

    def evaluate(self, X: Array, y: Array) -> tuple[float, float]:
        """The loss and the accuracy, as `Network.evaluate` gives them."""
        logits = np.array([net.logits(X) for net in self.nets], float)
        require_labels(np.asarray(y), *logits.shape[1:])
        # Logarithms throughout, since a probability can round to 0.
        log_each = logits - np.logaddexp.reduce(logits, axis=2, keepdims=True)
        log_mean = np.logaddexp.reduce(log_each, axis=0) - math.log(len(self.nets))
        loss = -log_mean[np.arange(len(y)), y].mean()
        return float(loss), float(np.mean(log_mean.argmax(axis=1) == y))


class Checkpoints:
    """Keeps a copy of the network in `nets`, once in `every` steps."""

    def __init__(self, every: int) -> None:
        require_count("every", every)
        self.every = every
        self.nets: list[Network] = []

    def watch(self, updates: Steps) -> Steps:
        with closing(updates):
            for run in updates:
                if run.step % self.every == 0 and run.status != "diverged":
                    self.nets.append(run.net.copy())
                yield run


class RunningAverage:
    """A moving average of the parameters along one run, corrected for its start at 0."""

    def __init__(self, decay: float = 0.995) -> None:
        require_range("decay", decay, 0, 1)
        self.decay, self.t = float(decay), 0
        self.total: Array = np.zeros((), np.float32)

    def add(self, params: Array) -> None:
        self.total = self.decay * self.total + (1 - self.decay) * params
        self.t += 1

    @property
    def params(self) -> Array:
        if self.t == 0:
            raise ValueError("nothing has been averaged yet")
        return self.total / (1 - self.decay**self.t)

    def watch(self, updates: Steps) -> Steps:
        with closing(updates):
            for run in updates:
                if run.status != "diverged":
                    self.add(run.net.params)
                yield run


def average_parameters(nets: Sequence[Network], X: Array | None = None) -> Network:
    """One network with the mean parameters. This only works along one run.

    Networks with batch norm need training inputs X: see `with_parameters`.
    """
    nets = at_least_one(nets)
    if len({tuple((name, t.shape) for name, t in net.tensors.items()) for net in nets}) > 1:
        raise ValueError("only networks with the same layers and sizes can be averaged")
    return with_parameters(nets[0], np.mean([net.params for net in nets], axis=0), X)


def with_parameters(net: Network, params: Array, X: Array | None = None) -> Network:
    """A copy of `net` with other parameters.

    Batch norm's statistics belong to the old ones, so they are measured afresh
    on the training inputs X.
    """
    twin = net.copy()
    twin.params = params
    if any(isinstance(layer, BatchNorm) for layer in twin.layers):
        if X is None:
            raise ValueError("this network has batch norm, so pass its training inputs as X")
        measure_statistics(twin, np.asarray(X))
    return twin


def measure_statistics(net: Network, X: Array) -> None:
    """Set each batch norm's statistics to their plain mean over batches of X, without dropout."""
    require_finite("X", X)
    order = np.random.default_rng(0).permutation(len(X))  # X may be sorted by class
    for seen, rows in enumerate(np.array_split(order, len(X) // STATISTICS_BATCH + 1)):
        x = X[rows].astype(net.params.dtype)
        for layer in net.layers:
            params = [net.tensors[f"{layer.name}.{name}"] for name in layer.initial]
            if isinstance(layer, BatchNorm):
                report = partial(layer.remember, decay=seen / (seen + 1))
                x, _ = layer.kernel(x, *params, report=report)
            else:
                x, _ = layer.forward(x, params, training=False)


def at_least_one(nets: Sequence[Network]) -> list[Network]:
    if not (nets := list(nets)):
        raise ValueError("there are no networks to average")
    return nets
