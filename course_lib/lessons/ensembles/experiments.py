"""The computations behind the lesson's labs, figures and claims."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any

import numpy as np

from course_lib import Run, data, finish, nn, optim, train_steps, training
from course_lib.checks import Array

STEPS = 600
SHORT_STEPS = 100
RATE = 0.1
SPIRAL_STEPS = 300
MEASURE_EVERY = 20
# Whether each member gets its own initial weights, and its own order of batches.
DIFFERENCES = {
    "start and batches": (True, True),
    "batches only": (False, True),
    "nothing": (False, False),
}

Score = tuple[float, float]  # loss and accuracy


def member_steps(
    dataset: data.Dataset,
    seed: int = 0,
    *,
    lr: float = RATE,
    momentum: float = 0.9,
    cosine: bool = False,
    steps: int = STEPS,
    eval_every: int | None = None,
    **options: Any,
) -> training.Steps:
    """The lesson's run: two hidden layers of 64 units. `options` go to `nn.mlp`."""
    net = nn.mlp([dataset.features, 64, 64, len(dataset.classes)], seed=seed, **options)
    optimizer: optim.Optimizer = optim.Momentum(lr, momentum)
    if cosine:
        optimizer = optim.Scheduled(optimizer, lr=optim.Cosine(lr, steps))
    every = eval_every or steps
    return train_steps(net, dataset, optimizer, steps=steps, eval_every=every, seed=seed)


def members(dataset: data.Dataset, cosine: bool = False, seed: int = 0) -> list[nn.Network]:
    """Five independent runs."""
    return [finish(member_steps(dataset, 5 * seed + i, cosine=cosine)).net for i in range(5)]


def accuracy_by_size(nets: Sequence[nn.Network], split: data.Split) -> Array:
    """Entry k - 1 is the accuracy of an ensemble of k, averaged over every choice of k."""
    probs = [net.predict_proba(split.X) for net in nets]

    def accuracy(group: Sequence[Array]) -> float:
        return float(np.mean(np.mean(group, axis=0).argmax(axis=1) == split.y))

    sizes = range(1, len(nets) + 1)
    return np.array([np.mean([accuracy(g) for g in combinations(probs, k)]) for k in sizes])


def disagreement(nets: Sequence[nn.Network], X: Array) -> float:
    """How often two of the networks choose different classes, averaged over all pairs."""
    choices = [net.predict(X) for net in nets]
    return float(np.mean([a != b for a, b in combinations(choices, 2)]))


def spirals() -> data.Dataset:
    return data.spirals(noise=0.12).subset(train=150)


def spiral_runs(
    dataset: data.Dataset, count: int, differ: str, lr: float, momentum: float, seed: int = 0
) -> Iterator[list[Run]]:
    """`count` small networks, side by side. `differ` is a key of DIFFERENCES."""
    own_start, own_batches = DIFFERENCES[differ]
    return training.side_by_side(
        train_steps(
            nn.mlp([2, 32, 32, len(dataset.classes)], seed=10 * seed + i * own_start),
            dataset,
            optim.Momentum(lr, momentum),
            steps=SPIRAL_STEPS,
            batch_size=16,
            eval_every=SPIRAL_STEPS,
            seed=10 * seed + i * own_batches,
        )
        for i in range(count)
    )


def last_checkpoints(updates: training.Steps, every: int = 50) -> list[nn.Network]:
    """Finish a run and return its last five checkpoints, oldest first."""
    saved = training.Checkpoints(every)
    finish(saved.watch(updates))
    return saved.nets[-5:]


def reordered(net: nn.Network, orders: Sequence[Array]) -> nn.Network:
    """A plain MLP's copy, with the units of each hidden layer in the given order."""
    twin = net.copy()
    for number, order in enumerate(orders, start=1):
        W, b = twin.tensors[f"linear{number}.W"], twin.tensors[f"linear{number}.b"]
        W_next = twin.tensors[f"linear{number + 1}.W"]
        W[:], b[:], W_next[:] = W[:, order], b[order], W_next[order]
    return twin


def shuffled_twin(net: nn.Network, seed: int = 0) -> nn.Network:
    """The same function as `net`, with its hidden units in a random order."""
    rng = np.random.default_rng(seed)
    return reordered(net, [rng.permutation(W.shape[1]) for W in list(net.weights.values())[:-1]])


def hidden_inputs(net: nn.Network, X: Array) -> Iterator[Array]:
    """What each hidden layer of a plain ReLU MLP holds before its activation."""
    for number in range(1, len(net.weights)):
        z = X @ net.tensors[f"linear{number}.W"] + net.tensors[f"linear{number}.b"]
        yield z
        X = np.maximum(z, 0)


def matched(net: nn.Network, model: nn.Network, X: Array) -> nn.Network:
    """`net`, with each unit moved to the place of a unit of `model` that acts like it on X."""
    orders = []
    for theirs, ours in zip(hidden_inputs(model, X), hidden_inputs(net, X), strict=True):
        units = ours.shape[1]
        with np.errstate(all="ignore"):  # a constant unit has no correlation
            likeness = np.nan_to_num(np.corrcoef(theirs.T, ours.T)[:units, units:])
        order = np.empty(units, int)
        for _ in range(units):  # pair off the two most alike that are still free
            place, unit = np.unravel_index(likeness.argmax(), likeness.shape)
            order[place] = unit
            likeness[place, :] = likeness[:, unit] = -np.inf
        orders.append(order)
    return reordered(net, orders)


@dataclass
class Averaged:
    """A run, and the validation scores of its weights and of their running averages."""

    run: Run
    decay: float
    steps: list[int] = field(default_factory=list)
    scores: dict[str, list[Score]] = field(default_factory=dict)


def averaged_run(
    dataset: data.Dataset,
    decay: float,
    average: Callable[[float], Any] = training.RunningAverage,
    seed: int = 0,
    **settings: Any,
) -> Iterator[Averaged]:
    """`average(decay)` must have `add(params)` and `params`. `settings` go to `member_steps`."""
    corrected, plain, result = average(decay), training.RunningAverage(decay), None
    for run in member_steps(dataset, seed, **settings):
        result = result or Averaged(run, decay)
        if run.status != "diverged":
            corrected.add(run.net.params.copy())
            plain.add(run.net.params)
            if run.step % MEASURE_EVERY == 0 or run.status == "finished":
                result.steps.append(run.step)
                for name, params in {
                    "latest weights": run.net.params,
                    "average": corrected.params,
                    "uncorrected average": plain.total,
                }.items():
                    net = training.with_parameters(run.net, params)
                    score = net.evaluate(dataset.val.X, dataset.val.y)
                    result.scores.setdefault(name, []).append(score)
        yield result
