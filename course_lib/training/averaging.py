"""Averaging several networks: their predictions, or their parameters."""

import math
from collections.abc import Sequence
from contextlib import closing
from functools import partial

import numpy as np

from course_lib.checks import Array, require_count, require_finite, require_range
from course_lib.nn import BatchNorm, Model, Network, log_softmax
from course_lib.nn.kernel import Kernel, Output
from course_lib.training.loop import Steps, require_steps

STATISTICS_BATCH = 512


class Ensemble(Model):
    """Several networks that answer with the mean of their probabilities, or of their numbers.

    It predicts and is evaluated as a network is, under the first network's loss.
    """

    def __init__(self, nets: Sequence[Network]) -> None:
        self.nets = at_least_one(nets)
        if len({net.task for net in self.nets} - {None}) > 1:
            raise ValueError("a classifier and a regression cannot be in one ensemble")
        self.loss_function = self.nets[0].loss_function

    @property
    def task(self) -> str | None:  # type: ignore[override]
        return self.nets[0].task

    def block_outputs(self, block: Array) -> Array:
        outputs = [net.block_outputs(block) for net in self.nets]
        if len(shapes := {each.shape[1:] for each in outputs}) > 1:
            raise ValueError(f"an ensemble's networks need the same outputs, but have {shapes}")
        if self.task == "regression":
            return np.mean(outputs, axis=0)
        # Logarithms throughout, since a probability can round to 0.
        log_p = [log_softmax(self.class_scores(each).astype(float)) for each in outputs]
        log_mean = np.logaddexp.reduce(log_p, axis=0) - math.log(len(log_p))
        return log_mean if log_mean.shape == outputs[0].shape else np.diff(log_mean)


class Checkpoints:
    """Keeps a copy of the network in `nets`, once in `every` steps."""

    def __init__(self, every: int) -> None:
        require_count("every", every)
        self.every = every
        self.nets: list[Network] = []

    def watch(self, updates: Steps) -> Steps:
        require_steps(updates)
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
        require_steps(updates)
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
    if any(isinstance(layer, BatchNorm) for layer in twin.all_layers):
        if X is None:
            raise ValueError("this network has batch norm, so pass its training inputs as X")
        measure_statistics(twin, np.asarray(X))
    return twin


def measure_statistics(net: Network, X: Array) -> None:
    """Set each batch norm's statistics to their plain mean over batches of X, without dropout."""
    require_finite("X", X)
    order = np.random.default_rng(0).permutation(len(X))  # X may be sorted by class
    twin = net.copy()
    norms = [layer for layer in twin.all_layers if isinstance(layer, BatchNorm)]
    for layer in twin.all_layers:
        if not (layer.parts or layer in norms):  # only batch norm acts as in training
            vars(layer)["forward"] = partial(evaluating, layer.forward)
    for seen, rows in enumerate(np.array_split(order, len(X) // STATISTICS_BATCH + 1)):
        for layer in norms:
            layer.decay = seen / (seen + 1)
        twin.forward(X[rows], training=True)
    net.statistics = twin.statistics


def evaluating(forward: Kernel, x: Array, params: Sequence[Array], training: bool) -> Output:
    return forward(x, params, training=False)


def at_least_one(nets: Sequence[Network]) -> list[Network]:
    if not (nets := list(nets)):
        raise ValueError("there are no networks to average")
    return nets
