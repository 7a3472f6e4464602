"""Right and wrong gradients that trouble gradient checkers. The benchmark uses them too."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from course_lib import nn


class Case(NamedTuple):
    name: str
    right: bool
    f: Callable
    x: np.ndarray
    grad: np.ndarray
    decidable: bool  # whether float64 differences can settle it; if not, "inconclusive" will do


def network(rng, sizes, rows=8, **options):
    """A network's loss as a function of its flat parameters, with its gradient."""
    net = nn.mlp(sizes, **{"dtype": float, "seed": int(rng.integers(1000))} | options)
    X, y = rng.normal(size=(rows, sizes[0])), rng.integers(sizes[-1], size=rows)

    def f(params):
        net.params = params
        return net.loss(X, y)

    return f, net.params.copy(), net.loss_and_grad(X, y)[1]


def summed(kernel, x):
    x = np.array(x, float)
    y, backward = kernel(x)
    return lambda x: kernel(x)[0].sum(), x, backward(np.ones_like(y))


def problems(rng):
    """name: (f, x, the right gradient), and False after it where rounding may hide the truth."""
    v, w = rng.uniform(0.5, 2, 6), rng.normal(size=6)
    v32, many = v.astype(np.float32), rng.uniform(0.5, 1.5, 3000)
    masks = np.random.default_rng(0)

    def sines(x):
        return np.sin(x).sum()

    def partly_float32(x):
        return float(sines(x.astype(np.float32))) + 0.1 * x @ x

    return {
        "smooth": (sines, v, np.cos(v)),
        "3,000 entries": (lambda x: np.sum(x**3), many, 3 * many**2),
        "a tanh network": network(rng, [4, 6, 3], activation=nn.tanh, l2=0.01),
        "a ReLU network": network(rng, [10, 30, 30, 3]),
        "ReLU at its kink": summed(nn.relu, [-1, 0, 1]),
        "ReLU beside its kink": summed(nn.relu, [-1e-7, 3e-9, 1, -2]),
        "abs at zero": (lambda x: np.abs(x).sum(), np.array([0.0, 2, -3]), np.array([0.0, 1, -1])),
        "a tie in maxout": summed(nn.maxout, [[1, 1, 2, 3]]),
        "a bias before batch norm": network(rng, [4, 5, 3], activation=nn.tanh, batchnorm=True),
        "8 layers of weights 0.05": (*network(rng, [6] * 8 + [3], init=nn.normal(0.05)), False),
        "saturated sigmoids": summed(nn.sigmoid, [-40, 0.3, 25, 40]),
        "a constant of 1e8": (lambda x: 1e8 + sines(x), v, np.cos(v), False),
        "a constant of 1e15": (lambda x: 1e15 + sines(x), v, np.cos(v), False),
        "a constant that cancels": (lambda x: (1e9 + sines(x)) - 1e9, v, np.cos(v), False),
        "a loss of 1e-12": (lambda x: 1e-12 * sines(x), v, 1e-12 * np.cos(v)),
        "a loss of 1e12": (lambda x: 1e12 * sines(x), v, 1e12 * np.cos(v)),
        "inputs of 1e-9": (lambda x: np.log(x).sum(), v * 1e-9, 1e9 / v),
        "inputs of 1e12": (lambda x: x @ x, v * 1e12, 2e12 * v),
        "sines of 1e6": (sines, v * 1e6, np.cos(v * 1e6)),
        "inputs of 1e-20, slopes of 1": (lambda x: np.exp(x).sum(), v * 1e-20, np.ones(6)),
        "mixed scales": (lambda x: np.log(x).sum(), 10 ** (4 * w), 10 ** (-4 * w)),
        "a fast wave": (lambda x: sines(1e5 * x), v, 1e5 * np.cos(1e5 * v)),
        "float32 input": (sines, v32, np.cos(v32)),
        "a float32 network": (*network(rng, [4, 8, 3], dtype=np.float32), False),
        "partly float32": (partly_float32, v, np.cos(v) + 0.2 * v, False),
        "random": (lambda x: x @ (masks.random(6) < 0.5), v, np.array([1.0, 0, 1, 0, 0, 1]), False),
    }


def one_percent_off(grad):
    """One entry, of the median size among the large ones, is 1% too big."""
    large = np.flatnonzero(np.abs(grad) >= 0.1 * np.abs(grad).max())
    spoiled = grad.copy()
    spoiled.flat[large[np.argsort(np.abs(grad.flat[large]))[len(large) // 2]]] *= 1.01
    return spoiled


def cases(seed=0):
    """Each problem with its right gradient, with twice that, and with one entry 1% off."""
    found = []
    for name, (f, x, grad, *rest) in problems(np.random.default_rng(seed)).items():
        decidable = rest != [False]
        found.append(Case(name, True, f, x, grad, decidable))
        found.append(Case(f"{name}, doubled", False, f, x, 2 * grad, decidable))
        found.append(Case(f"{name}, 1% off", False, f, x, one_percent_off(grad), decidable))
    return found
