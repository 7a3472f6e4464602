"""The networks of the bug hunt. Reading on gives the answers away."""

from collections.abc import Iterator

import numpy as np

from course_lib import Recipe, Run, nn
from course_lib.checks import Array
from course_lib.lessons.gradcheck.experiments import as_problem, errors_of, slipped_tanh
from course_lib.nn.kernel import Output

NAMES = "ABCDE"
EXAMPLES = 8


def mean_for_sum(x: Array, W: Array, b: Array) -> Output:
    y, backward = nn.linear(x, W, b)
    return y, lambda dy: (*backward(dy)[:2], dy.mean(axis=0))


class ExtraPenalty(nn.Network):
    """The gradient has one l2 * tensor too many, in each tensor whose name has this `ending`."""

    ending: str | None = None

    def loss_and_grad(self, X: Array, y: Array) -> tuple[float, Array]:
        loss, grad = super().loss_and_grad(X, y)
        for name, part in self.unflatten(grad).items():
            if name.rpartition(".")[2] == self.ending:
                part += self.l2 * self.tensors[name]
        return loss, grad


def suspect(name: str, trained: nn.Network, l2: float) -> nn.Network:
    """All five compute the loss of `trained`, with a penalty. They differ in their gradients."""
    net = ExtraPenalty(trained.copy().layers, l2, np.float64, loss=trained.loss_function)
    net.params, net.ending = trained.params, {"C": "b", "E": "W"}.get(name)
    layers = {layer.name: layer for layer in net.all_layers}
    if name == "A":
        layers["activation2"].kernel = slipped_tanh
    if name == "B":
        layers["linear2"].kernel = mean_for_sum
    return net


def examine(recipe: Recipe, name: str, steps: int) -> Iterator[tuple[Run | None, dict[str, Array]]]:
    """Train with correct code and no penalty, then check a suspect, one tensor at a time."""
    trained, run = recipe.but(l2=0, dtype=np.float64).new_network(), None
    errors: dict[str, Array] = {}
    if steps:
        for run in recipe.but(steps=steps).train_steps(trained):
            yield run, errors
    net = suspect(name, trained, recipe.setting("l2"))
    X, y = recipe.data.train.X[:EXAMPLES], recipe.data.train.y[:EXAMPLES]
    for tensor in net.tensors:
        errors[tensor] = errors_of(as_problem(net, X, y, tensor)).ravel()
        yield run, errors
