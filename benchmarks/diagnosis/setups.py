"""All that goes into one run, and the untuned settings that people copy from tutorials."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from benchmarks.diagnosis.sources import Source
from course_lib import data, nn, optim, train
from course_lib.data import Dataset
from course_lib.nn.init import Initializer
from course_lib.nn.kernel import Kernel
from course_lib.nn.loss_inputs import Loss
from course_lib.training import Run

T = TypeVar("T")
Decay = Callable[[float, int], Callable[[int], float]]  # (rate, steps) -> schedule

ADAM, MOMENTUM = (optim.Adam, 0.001), (optim.Momentum, 0.01)
OPTIMIZERS = [ADAM, ADAM, ADAM, MOMENTUM, MOMENTUM, (optim.RMSProp, 0.001), (optim.SGD, 0.1)]
HIDDEN = [(32,), (64,), (100,), (128,), (32, 16), (64, 32), (64, 64), (128, 64), (64, 64, 64)]


def cosine(lr: float, steps: int) -> optim.Cosine:
    return optim.Cosine(lr, steps)


def halving(lr: float, steps: int) -> optim.StepDecay:
    return optim.StepDecay(lr, every=max(steps // 4, 1))


@dataclass(frozen=True, eq=False)
class Setup:
    name: str
    raw: Dataset  # the same rows as `dataset`, before scaling
    dataset: Dataset
    seed: int
    rule: Callable[..., optim.Optimizer]
    lr: float
    decay: Decay | None
    steps: int
    batch_size: int
    hidden: tuple[int, ...]  # units, or a convolutional network's channels
    convolutional: bool = False
    activation: Kernel = nn.relu
    batchnorm: bool = False
    keep_prob: float = 1.0
    l2: float = 0.0
    init: Initializer = nn.he
    output_scale: float = 0.1
    loss: Loss | None = None  # by default, the usual one for the task
    edit: Callable[[nn.Network], nn.Network] | None = None  # applied before training

    def network(self) -> nn.Network:
        classes = self.dataset.outputs
        loss = self.loss or (nn.softmax_cross_entropy if self.dataset.classes else nn.squared_error)
        if self.convolutional:
            net = nn.cnn(self.dataset.image_shape, classes, self.hidden, self.seed, l2=self.l2)
        else:
            net = nn.mlp(
                [self.dataset.features, *self.hidden, classes],
                self.activation,
                self.batchnorm,
                self.keep_prob,
                self.seed,
                init=self.init,
                output_scale=self.output_scale,
                l2=self.l2,
                loss=loss,
            )
        return self.edit(net) if self.edit else net

    def optimizer(self) -> optim.Optimizer:
        rule = self.rule(lr=self.lr)
        return optim.Scheduled(rule, lr=self.decay(self.lr, self.steps)) if self.decay else rule

    def train(self) -> Run:
        net, optimizer = self.network(), self.optimizer()
        return train(
            net, self.dataset, optimizer, None, self.batch_size, self.seed, steps=self.steps
        )

    def rng(self) -> np.random.Generator:
        return np.random.default_rng([self.seed, 1])

    @property
    def steps_per_epoch(self) -> int:
        return math.ceil(len(self.dataset.train) / self.batch_size)

    def __str__(self) -> str:
        words = [
            f"{self.name} ({len(self.dataset.train)} + {len(self.dataset.val)} rows)",
            f"{'cnn' if self.convolutional else 'mlp'} {self.hidden} {self.activation.__name__}",
            self.batchnorm and "batch norm",
            self.keep_prob < 1 and f"keep_prob {self.keep_prob:g}",
            self.l2 and f"l2 {self.l2:g}",
            f"{type(self.rule(lr=self.lr)).__name__} {self.lr:g}",
            self.decay and self.decay.__name__,
            f"{self.steps} steps of {self.batch_size}",
        ]
        return ", ".join(word for word in words if word)


def pick(rng: np.random.Generator, options: Sequence[T]) -> T:
    return options[rng.integers(len(options))]


def ordinary(source: Source, rng: np.random.Generator) -> Setup:
    """A fresh split with scaled inputs, and settings drawn without a look at any result."""
    raw = source.split(rng)
    if source.image_shape is None:
        dataset = raw.preprocessed(data.Standardize())
    elif rng.random() < 0.3:
        dataset = raw.map(lambda X: X / raw.train.X.max())
    else:
        dataset = raw.preprocessed(data.StandardizePixels())

    is_small = len(raw.train) < 1000
    epochs = pick(rng, [30, 50, 80] if is_small else [10, 15, 20])
    batch_size = pick(rng, [16, 32, 32, 64] if is_small else [32, 64, 64, 128])
    if source.image_shape and raw.features < 200 and rng.random() < 0.2:
        epochs, model = min(epochs, 10), {"hidden": (8, 16), "convolutional": True}
    else:
        model = {
            "hidden": pick(rng, HIDDEN),
            "activation": pick(rng, [nn.relu] * 6 + [nn.tanh, nn.leaky_relu]),
            "batchnorm": rng.random() < 0.2,
            "keep_prob": pick(rng, [1.0] * 6 + [0.8, 0.5]),
            "l2": pick(rng, [0.0, 0.0, 0.0, 1e-4]),
        }
    seed, (rule, lr) = int(rng.integers(2**31)), pick(rng, OPTIMIZERS)
    decay = pick(rng, [None] * 6 + [cosine, halving])
    steps = epochs * math.ceil(len(raw.train) / batch_size)
    return Setup(source.name, raw, dataset, seed, rule, lr, decay, steps, batch_size, **model)
