"""One training step of the same network in each library. Each function returns the step."""

from dataclasses import dataclass
from itertools import pairwise

import jax
import jax.numpy as jnp
import numpy as np
import optax
import torch
from sklearn.neural_network import MLPClassifier

from benchmarks.timing import Step
from course_lib import nn, optim
from course_lib.checks import Array

RATE = 1e-4
KEEP_PROB = 0.8
OUR_RULES = {"SGD": optim.SGD, "momentum": optim.Momentum, "Adam": optim.Adam}


@dataclass
class Case:
    sizes: list[int]
    batch: int
    rule: str
    regularised: bool = False  # batch norm and dropout in each hidden layer
    regression: bool = False  # the squared error, in place of the cross-entropy

    def examples(self, rows: int) -> tuple[Array, Array]:
        rng = np.random.default_rng(0)
        X = rng.standard_normal((rows, self.sizes[0]), np.float32)
        if self.regression:
            return X, rng.standard_normal((rows, self.sizes[-1]), np.float32)
        return X, rng.permutation(rows) % self.sizes[-1]

    def net(self) -> nn.Network:
        keep_prob = KEEP_PROB if self.regularised else 1
        loss = nn.squared_error if self.regression else nn.softmax_cross_entropy
        return nn.mlp(self.sizes, batchnorm=self.regularised, keep_prob=keep_prob, loss=loss)

    def __str__(self) -> str:
        extras = " with batch norm and dropout" * self.regularised
        return f"{'-'.join(map(str, self.sizes))}{extras}, {self.batch}, {self.rule}"


def our_step(net: nn.Network | nn.Stack, optimizer: optim.Optimizer, X: Array, y: Array) -> Step:
    return lambda: optimizer.step(net.params, net.loss_and_grad(X, y)[1])


def ours(case: Case) -> Step:
    return our_step(case.net(), OUR_RULES[case.rule](RATE), *case.examples(case.batch))


def torch_step(model: torch.nn.Module, rule: str, X: Array, y: Array, lr: float = RATE) -> Step:
    if rule == "Adam":
        optimizer = torch.optim.Adam(model.parameters(), lr)
    else:
        optimizer = torch.optim.SGD(model.parameters(), lr, 0.9 if rule == "momentum" else 0)
    inputs, labels = torch.from_numpy(X), torch.from_numpy(y)
    losses = torch.nn.functional
    loss = losses.mse_loss if y.dtype.kind == "f" else losses.cross_entropy

    def step() -> None:
        optimizer.zero_grad()
        loss(model(inputs), labels).backward()
        optimizer.step()

    return step


def pytorch(case: Case, lr: float = RATE) -> Step:
    model = torch.nn.Sequential()
    for fan_in, units in pairwise(case.sizes[:-1]):
        model.append(torch.nn.Linear(fan_in, units))
        if case.regularised:
            model.append(torch.nn.BatchNorm1d(units))
        model.append(torch.nn.ReLU())
        if case.regularised:
            model.append(torch.nn.Dropout(1 - KEEP_PROB))
    model.append(torch.nn.Linear(*case.sizes[-2:]))
    return torch_step(model, case.rule, *case.examples(case.batch), lr)


def jax_jit(case: Case) -> Step:
    """The whole step compiled as one function. Compiling is not timed."""
    X, y = map(jnp.asarray, case.examples(case.batch))
    params = {name: jnp.asarray(tensor) for name, tensor in case.net().tensors.items()}
    rules = {"SGD": optax.sgd(RATE), "momentum": optax.sgd(RATE, 0.9), "Adam": optax.adam(RATE)}
    rule, last = rules[case.rule], len(case.sizes) - 1

    def loss(params: dict, key: jax.Array, x: jax.Array) -> jax.Array:
        for i in range(1, last):
            x = x @ params[f"linear{i}.W"] + params[f"linear{i}.b"]
            if case.regularised:
                x = (x - x.mean(0)) / jnp.sqrt(x.var(0) + 1e-5)
                x = x * params[f"batchnorm{i}.gamma"] + params[f"batchnorm{i}.beta"]
                x *= jax.random.bernoulli(jax.random.fold_in(key, i), KEEP_PROB, x.shape)
                x /= KEEP_PROB
            x = jax.nn.relu(x)
        logits = x @ params[f"linear{last}.W"] + params[f"linear{last}.b"]
        return optax.softmax_cross_entropy_with_integer_labels(logits, y).mean()

    def update(state: tuple, x: jax.Array) -> tuple:
        params, memory, key = state
        key, mask_key = jax.random.split(key) if case.regularised else (key, key)
        moves, memory = rule.update(jax.grad(loss)(params, mask_key, x), memory)
        return optax.apply_updates(params, moves), memory, key

    compiled = jax.jit(update, donate_argnums=0)
    state = compiled((params, rule.init(params), jax.random.PRNGKey(0)), X)

    def step() -> None:
        nonlocal state
        state = jax.block_until_ready(compiled(state, X))

    return step


def scikit_learn(case: Case, batches: int) -> Step:
    """`batches` steps in one call, so that its checks on the data count for little."""
    X, y = case.examples(case.batch * batches)
    model = MLPClassifier(
        case.sizes[1:-1],
        solver="adam" if case.rule == "Adam" else "sgd",
        momentum=0.9 if case.rule == "momentum" else 0.0,
        nesterovs_momentum=False,
        learning_rate_init=RATE,
        batch_size=case.batch,
        alpha=0,
        shuffle=False,
    ).partial_fit(X, y, classes=range(case.sizes[-1]))
    return lambda: model.partial_fit(X, y)


def bare_products(case: Case) -> Step:
    """Only the matrix products that a step needs."""
    rng, weights = np.random.default_rng(0), list(case.net().weights.values())
    signals = [rng.standard_normal((case.batch, size), np.float32) for size in case.sizes]

    def step() -> None:
        for i, W in enumerate(weights):
            np.matmul(signals[i], W)
            np.matmul(signals[i].T, signals[i + 1])
            if i:
                np.matmul(signals[i + 1], W.T)

    return step
