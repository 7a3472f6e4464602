"""A training set-up, and the faults that can be planted in it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from course_lib import Run, data, finish, nn, optim, train_steps
from course_lib.checks import Array
from course_lib.lessons.clinic.names import Fault
from course_lib.nn.kernel import Kernel, Output
from course_lib.training import Steps


@dataclass(frozen=True)
class Setup:
    """Everything that decides a run, apart from the data set. The defaults are healthy."""

    hidden: tuple[int, ...] = (64, 64)
    activation: Kernel = nn.relu
    weight_scale: float = 1.0  # relative to He's
    bias: float = 0.0
    broken_backward: str | None = None
    rule: Callable[..., optim.Optimizer] = optim.Momentum
    lr: float = 0.03
    decay: bool = True
    l2: float = 0.0
    keep_prob: float = 1.0
    batchnorm: bool = False
    examples: int = 4000
    input_scale: float = 1.0
    input_offset: float = 0.0
    shuffled_labels: bool = False
    batch_size: int = 64
    steps: int = 400
    seed: int = 0

    def dataset(self, source: data.Dataset) -> data.Dataset:
        dataset = source.subset(train=min(self.examples, len(source.train)), val=1000)
        if (self.input_scale, self.input_offset) != (1, 0):
            dataset = dataset.map(lambda X: (X + self.input_offset) * self.input_scale)
        if self.shuffled_labels:
            dataset = data.shuffle_labels(dataset, self.seed)
        return dataset

    def net(self, dataset: data.Dataset) -> nn.Network:
        activation = self.activation
        if self.broken_backward:
            activation = Sabotaged(activation, self.broken_backward)
        sizes = [dataset.features, *self.hidden, len(dataset.classes)]
        net = nn.mlp(sizes, activation, self.batchnorm, self.keep_prob, self.seed, l2=self.l2)
        for W in net.weights.values():
            W *= self.weight_scale
        for number in range(1, len(self.hidden) + 1):
            net.tensors[f"linear{number}.b"] += self.bias
        return net

    def optimizer(self) -> optim.Optimizer:
        rule = self.rule(lr=self.lr)
        return optim.Scheduled(rule, lr=optim.Cosine(self.lr, self.steps)) if self.decay else rule

    def updates(self, source: data.Dataset) -> Steps:
        dataset = self.dataset(source)
        return train_steps(
            self.net(dataset),
            dataset,
            self.optimizer(),
            steps=self.steps,
            batch_size=self.batch_size,
            eval_every=self.steps // 16,
            seed=self.seed,
        )

    def run(self, source: data.Dataset) -> Run:
        return finish(self.updates(source))


@dataclass(frozen=True)
class Sabotaged:
    """An activation whose forward pass is right and whose backward pass is not."""

    activation: Kernel
    bug: str

    def __call__(self, x: Array) -> Output:
        y, backward = self.activation(x)
        bugs = {
            "sign": lambda dy: -backward(dy),
            "mask reversed": lambda dy: dy - backward(dy),
            "upstream ignored": lambda dy: backward(np.full_like(dy, 1 / dy.size)),
        }
        return y, bugs[self.bug]


BUGS = "sign", "mask reversed", "upstream ignored"


def between(low: float, high: float, severity: float) -> float:
    """From `low` at severity 0 to `high` at 1, on a log scale."""
    return low * (high / low) ** severity


def deep(setup: Setup, layers: int) -> Setup:
    return replace(setup, hidden=setup.hidden[:1] * layers)


def noisy(setup: Setup, severity: float) -> Setup:
    """Small batches at a brisk rate: fine, as long as the rate comes down in the end."""
    return replace(setup, batch_size=round(between(12, 8, severity)), steps=setup.steps * 5 // 2)


def unchanged(setup: Setup, severity: float) -> Setup:
    return setup


@dataclass(frozen=True)
class Planting:
    """`host` makes a healthy set-up in which the fault can bite, and `plant` puts it in.

    Both take a severity from 0 to 1.
    """

    plant: Callable[[Setup, float], Setup]
    host: Callable[[Setup, float], Setup] = unchanged


FAULTS = {
    Fault.RATE_TOO_HIGH: Planting(lambda s, k: replace(s, lr=s.lr * between(40, 300, k))),
    Fault.RATE_TOO_LOW: Planting(lambda s, k: replace(s, lr=s.lr / between(60, 1000, k))),
    Fault.NO_DECAY: Planting(lambda s, k: replace(s, decay=False), noisy),
    Fault.WEIGHTS_ZERO: Planting(lambda s, k: replace(s, weight_scale=0)),
    Fault.WEIGHTS_TOO_SMALL: Planting(
        lambda s, k: replace(s, weight_scale=between(0.1, 0.01, k)), lambda s, k: deep(s, 4)
    ),
    Fault.WEIGHTS_TOO_LARGE: Planting(
        lambda s, k: replace(s, weight_scale=between(5, 20, k)), lambda s, k: deep(s, 4)
    ),
    Fault.DEAD_RELUS: Planting(lambda s, k: replace(s, bias=-between(6, 12, k))),
    Fault.SATURATING_SIGMOIDS: Planting(
        lambda s, k: replace(s, activation=nn.sigmoid), lambda s, k: deep(s, 5)
    ),
    Fault.UNSCALED_INPUTS: Planting(
        lambda s, k: replace(s, input_scale=between(20, 100, k), input_offset=1.0)
    ),
    Fault.TOO_MUCH_REGULARISATION: Planting(lambda s, k: replace(s, l2=between(0.15, 1, k))),
    Fault.MODEL_TOO_SMALL: Planting(
        lambda s, k: replace(s, hidden=(1 + round(1 - k),) * len(s.hidden))
    ),
    Fault.OVERFITTING: Planting(lambda s, k: replace(s, examples=round(between(200, 60, k)))),
    Fault.LABELS_OUT_OF_STEP: Planting(lambda s, k: replace(s, shuffled_labels=True)),
    Fault.WRONG_BACKWARD_PASS: Planting(
        lambda s, k: replace(s, broken_backward=BUGS[int(k * 2.999)])
    ),
}
