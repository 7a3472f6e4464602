"""The computations behind the lesson's labs, figures and claims."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from course_lib import Recipe, Run, data, nn
from course_lib.checks import Array
from course_lib.lessons.gradcheck import recipes
from course_lib.nn.kernel import Output
from course_lib.training.recipe import as_recipe

Function = Callable[[Array], Any]

STEPS = np.logspace(-13, 0, 131)
POINTS = np.linspace(0.5, 1.4, 101)
CURVES: dict[str, tuple[Function, Function]] = {  # each function, and its exact slope
    "sin(x)": (np.sin, np.cos),
    "sin(100 x)": (lambda x: np.sin(100 * x), lambda x: 100 * np.cos(100 * x)),
    "10,000 + sin(x)": (lambda x: 10_000 + np.sin(x), np.cos),
    "x²": (np.square, lambda x: 2 * x),
}


def numerical_gradient(f: Function, x: Array, h: float = 1e-5) -> Array:
    grad = np.zeros(x.shape)
    for index in np.ndindex(x.shape):
        nudge = np.zeros(x.shape)
        nudge[index] = h
        grad[index] = (f(x + nudge) - f(x - nudge)) / (2 * h)
    return grad


def relative_error(a: Array, n: Array) -> Array:
    size = np.maximum(np.abs(a), np.abs(n))
    return np.abs(a - n) / np.where(size == 0, 1, size)


def within_tolerance(a: Array, n: Array) -> Array:
    """The test of `torch.autograd.gradcheck`, with its default tolerances."""
    return np.abs(a - n) <= 1e-5 + 1e-3 * np.abs(n)


def slope_error(curve: str, formula: str, dtype: str, h: Any) -> Array:
    """The median relative error over POINTS, for each h. All arithmetic is done in `dtype`."""
    f, slope = CURVES[curve]
    x, h = POINTS.astype(dtype), np.asarray(h, dtype)[..., None]
    measured = (f(x + h) - f(x)) / h if formula == "forward" else (f(x + h) - f(x - h)) / (2 * h)
    return np.median(relative_error(slope(x.astype(float)), measured), axis=-1)


def slipped_tanh(x: Array) -> Output:
    """tanh, with 1 - |y| for its slope where 1 - y^2 belongs."""
    y = np.tanh(x)
    return y, lambda dy: dy * (1 - np.abs(y))


def twins(recipe: Recipe | data.Dataset) -> dict[str, Run]:
    """Two runs of tanh networks that differ only in its backward function."""
    recipe, kernels = as_recipe(recipe, recipes.base), {"A": nn.tanh, "B": slipped_tanh}
    return {name: recipe.but(activation=kernel).train() for name, kernel in kernels.items()}


class Problem(NamedTuple):
    """A function, a point, and the gradient that is claimed there."""

    f: Function
    x: Array
    grad: Array


def as_problem(net: nn.Network, X: Array, y: Array, tensor: str | None = None) -> Problem:
    """The loss of a float64 copy of `net`, as a function of one tensor or of all parameters."""
    twin = net.copy(np.float64)
    grad = twin.loss_and_grad(X, y)[1]
    part = twin.tensors[tensor] if tensor else twin.params

    def f(values: Array) -> float:
        part[...] = values
        return twin.loss(X, y)

    return Problem(f, part.copy(), twin.unflatten(grad)[tensor] if tensor else grad)


def errors_of(problem: Problem, h: float = 1e-5) -> Array:
    return relative_error(problem.grad, numerical_gradient(problem.f, problem.x, h))


def toy_batch(seed: int) -> tuple[Array, Array]:
    rng = np.random.default_rng(seed)
    return rng.normal(size=(8, 3)), rng.integers(3, size=8)


def deep_net(seed: int, l2: float = 0.0) -> nn.Network:
    """Eight layers whose weights are so small that little gradient reaches the first."""
    return nn.mlp([3] * 9, nn.tanh, init=nn.normal(0.05), output_scale=1, l2=l2, seed=seed)


def shifted_logits(seed: int) -> Problem:
    """x holds a 3 x 3 weight matrix, then for each example a number added to all its logits."""
    X, y = toy_batch(seed)

    def loss(x: Array) -> tuple[float, Array]:
        return nn.softmax_cross_entropy(X @ x[:9].reshape(3, 3) + x[9:, None], y)

    x = np.random.default_rng(seed).normal(size=9 + len(X))
    dlogits = loss(x)[1]
    return Problem(lambda x: loss(x)[0], x, np.append(X.T @ dlogits, dlogits.sum(axis=1)))


def hard_cases(seed: int = 0) -> dict[str, Problem]:
    """Six problems, each with its correct gradient."""
    batch, corner = toy_batch(seed), np.array([-1.0, 0.0, 1.0])
    f, x, grad = as_problem(nn.mlp([3, 4, 3], nn.tanh, output_scale=1, seed=seed), *batch)
    return {
        "ordinary net": Problem(f, x, grad),
        "kink": Problem(lambda x: nn.relu(x)[0].sum(), corner, nn.relu(corner)[1](np.ones(3))),
        "true zero": shifted_logits(seed),
        "deep, small weights": as_problem(deep_net(seed), *batch),
        "huge constant": Problem(lambda x: 1e10 + f(x), x, grad),
        "tiny loss": Problem(lambda x: 1e-6 * f(x), x, 1e-6 * grad),
    }


def penalty_only_error(l2: float, seed: int = 0) -> float:
    """The worst error in a deep net's first weights, if their gradient omits the data term."""
    f, W, _ = as_problem(deep_net(seed, l2), *toy_batch(seed), "linear1.W")
    return float(errors_of(Problem(f, W, l2 * W)).max())


def kinks_in_reach(recipe: Recipe | data.Dataset, examples: int, h: float = 1e-5) -> int:
    """How many first-layer ReLU inputs lie within h of 0, so that a bias's stencil spans a kink."""
    recipe = as_recipe(recipe, recipes.base).but(dtype=np.float64)
    tensors = recipe.new_network().tensors
    inputs = recipe.data.train.X[:examples] @ tensors["linear1.W"] + tensors["linear1.b"]
    return int(np.sum(np.abs(inputs) < h))
