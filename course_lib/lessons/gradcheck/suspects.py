"""The networks of the bug hunt. Reading on gives the answers away."""

from collections.abc import Iterator

import numpy as np

from course_lib import Run, data, nn, optim, train_steps
from course_lib.checks import Array
from course_lib.lessons.gradcheck.experiments import as_problem, errors_of, slipped_tanh
from course_lib.nn.kernel import Output

NAMES = "ABCDE"
EXAMPLES = 8


def mean_for_sum(x: Array, W: Array, b: Array) -> Output:
    y, backward = nn.linear(x, W, b)
    return y, lambda dy: (*backward(dy)[:2], dy.mean(axis=0))


class PenalisedBiases(nn.Network):
    """The gradient has a penalty on the biases too, which the loss has not."""

    def loss_and_grad(self, X: Array, y: Array) -> tuple[float, Array]:
        loss, grad = super().loss_and_grad(X, y)
        for name, part in self.unflatten(grad).items():
            if name not in self.weights:
                part += self.l2 * self.tensors[name]
        return loss, grad


class DoubledPenalty(nn.Network):
    """The gradient of the penalty is 2 * l2 * W."""

    def loss_and_grad(self, X: Array, y: Array) -> tuple[float, Array]:
        loss, grad = super().loss_and_grad(X, y)
        for name, W in self.weights.items():
            self.unflatten(grad)[name] += self.l2 * W
        return loss, grad


def innocent(seed: int = 0) -> nn.Network:
    return nn.mlp([2, 4, 4, 2], nn.tanh, output_scale=1, seed=seed, dtype=np.float64)


def suspect(name: str, params: Array, l2: float) -> nn.Network:
    """All five compute the same loss from `params`. They differ in their gradients."""
    layers = {layer.name: layer for layer in innocent().layers}
    if name == "A":
        layers["activation2"].kernel = slipped_tanh
    if name == "B":
        layers["linear2"].kernel = mean_for_sum
    kind = {"C": PenalisedBiases, "E": DoubledPenalty}.get(name, nn.Network)
    net = kind(list(layers.values()), l2, np.float64)
    net.params = params
    return net


def examine(
    name: str, l2: float, burn_in: int, lr: float, seed: int = 0
) -> Iterator[tuple[Run | None, dict[str, Array]]]:
    """Train with correct code and no penalty, then check a suspect, one tensor at a time."""
    moons, trained, run = data.moons(seed=seed), innocent(seed), None
    errors: dict[str, Array] = {}
    if burn_in:
        for run in train_steps(trained, moons, optim.SGD(lr), steps=burn_in, seed=seed):
            yield run, errors
    net = suspect(name, trained.params, l2)
    X, y = moons.train.X[:EXAMPLES], moons.train.y[:EXAMPLES]
    for tensor in net.tensors:
        errors[tensor] = errors_of(as_problem(net, X, y, tensor)).ravel()
        yield run, errors
