"""The computations behind the lesson's labs, figures and claims."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from course_lib import Recipe, Run, analysis, data, nn
from course_lib.checks import Array
from course_lib.lessons.batchnorm import recipes
from course_lib.nn.kernel import Kernel, Output
from course_lib.nn.model import r_squared, squared_errors
from course_lib.training import Steps
from course_lib.training.recipe import as_recipe


def make_net(recipe: Recipe | data.Dataset, gain: float = 1.0, **changes: Any) -> nn.Network:
    """The changed recipe's network, with the weights of its hidden layers times `gain`."""
    net = as_recipe(recipe, recipes.race).but(**changes).new_network()
    for W in list(net.weights.values())[:-1]:
        W *= gain
    return net


def standardise(x: Array) -> tuple[Array, Array]:
    """The first half of the forward pass: x_hat, and each column's spread s."""
    s = np.sqrt(x.var(axis=0) + 1e-5)
    return (x - x.mean(axis=0)) / s, s


def norm_layers(net: nn.Network) -> list[nn.BatchNorm]:
    return [layer for layer in net.all_layers if isinstance(layer, nn.BatchNorm)]


def race_run(recipe: Recipe, gain: float = 1.0, kernel: Kernel | None = None) -> Steps:
    """`kernel(x, gamma, beta)` takes the place of the library's in training."""
    net = make_net(recipe, gain)
    for layer in norm_layers(net):
        layer.kernel = kernel or layer.kernel
    return recipe.train_steps(net)


def grouped_batchnorm(x: Array, gamma: Array, beta: Array, size: int) -> Output:
    groups = len(x) // size
    # Set the groups side by side, so that each has columns of its own.
    wide = x.reshape(size, -1), np.tile(gamma, groups), np.tile(beta, groups)
    y, wide_backward = nn.batchnorm(*wide)

    def backward(dy: Array) -> tuple[Array, ...]:
        dx, *grads = wide_backward(dy.reshape(y.shape))
        return dx.reshape(x.shape), *(g.reshape(groups, -1).sum(axis=0) for g in grads)

    return y.reshape(x.shape), backward


class GroupedBatchNorm(nn.BatchNorm):
    """Batch norm whose statistics, the running ones too, come from groups of `size` rows."""

    def __init__(self, name: str, units: int, size: int) -> None:
        super().__init__(name, units)
        self.size, self.kernel = size, partial(grouped_batchnorm, size=size)

    def remember(self, x: Array) -> None:
        variances = x.reshape(self.size, -1, x.shape[1]).var(axis=0, ddof=1)  # a row for each group
        self.mean = self.decay * self.mean + (1 - self.decay) * x.mean(axis=0)
        self.variance = self.decay * self.variance + (1 - self.decay) * variances.mean(axis=0)


def in_groups(layer: nn.Layer, size: int) -> nn.Layer:
    """`layer`, with any batch norm in it taking `size` rows at a time."""
    if isinstance(layer, nn.BatchNorm):
        return GroupedBatchNorm(layer.name, len(layer.mean), size)
    layer.parts = [in_groups(part, size) for part in layer.parts]
    return layer


def noise_run(recipe: Recipe, group: int) -> Steps:
    net = recipe.new_network()
    net.layers = [in_groups(layer, group) for layer in net.layers]
    return recipe.train_steps(net)


def score_as_one_batch(net: nn.Network, split: data.Split) -> float:
    """The score in training mode. It uses a copy, to spare the running statistics."""
    outputs, _ = net.copy().forward(split.X, training=True)
    if net.task_for(split.y) == "regression":
        return r_squared(squared_errors(outputs, split.y), split.y)
    return float(np.mean(net.class_scores(outputs).argmax(axis=1) == split.y))


@dataclass
class Modes:
    """A run, with its training-mode score at each measurement and one unit's means at each step."""

    run: Run
    fresh_scores: list[float]
    batch_means: list[float] = field(default_factory=list)
    running_means: list[float] = field(default_factory=list)


def modes_run(recipe: Recipe, decay: float) -> Iterator[Modes]:
    """Follow the unit of the second hidden layer (or the only one) whose mean starts highest."""
    net, probe, val = recipe.new_network(), recipe.new_network(), recipe.data.val
    probe.forward(recipe.data.train.X[:128], training=True)
    unit = norm_layers(probe)[:2][-1].mean.argmax()
    for layer in norm_layers(net):
        layer.decay = decay
    watched, batch_means = norm_layers(net)[:2][-1], []

    def recording(x: Array, gamma: Array, beta: Array) -> Output:
        batch_means.append(float(x[:, unit].mean()))
        return nn.batchnorm(x, gamma, beta)

    first_score, modes = score_as_one_batch(net, val), None
    watched.kernel = recording
    for run in recipe.train_steps(net):
        modes = modes or Modes(run, [first_score])
        modes.batch_means.append(batch_means[-1])
        modes.running_means.append(float(watched.mean[unit]))
        if len(modes.fresh_scores) < len(run.history.step):
            modes.fresh_scores.append(score_as_one_batch(net, val))
        yield modes


def gradient_flow(recipe: Recipe | data.Dataset, batchnorm: bool, gain: float, depth: int) -> Array:
    """The spread of the gradient at each hidden layer, over its spread at the last one."""
    net = make_net(recipe, gain, batchnorm=batchnorm, depth=depth)
    examples = as_recipe(recipe, recipes.race).dataset.train
    stats = analysis.layer_stats(net, examples.X[:128], examples.y[:128])
    return np.array([layer.grad_std for layer in stats]) / stats[-1].grad_std


def in_random_company(value: float, group: int, seed: int = 0) -> Array:
    """What `value` is normalised to in 2,000 groups whose other rows are standard normal."""
    x = np.random.default_rng(seed).standard_normal((group, 2000))
    x[0] = value
    return nn.batchnorm(x, np.ones(2000), np.zeros(2000))[0][0]
