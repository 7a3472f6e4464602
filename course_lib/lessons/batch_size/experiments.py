"""The computations behind the lesson's labs, figures and claims."""

import math
import timeit
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from course_lib import Run, data, finish, nn, optim, train, train_steps
from course_lib.checks import Array
from course_lib.training import Steps, blas_threads
from course_lib.training.batching import batches_per_epoch
from course_lib.training.history import TRAIN_SAMPLE

Gradient = Callable[[nn.Network, Array, Array], Array]

SMALL_BATCH, RACE_EPOCHS, RACE_LR = 20, 4, 0.1
BASE_BATCH, SWEEP_EPOCHS = 10, 2
SWEEP_SIZES = (10, 20, 50, 100, 200, 500, 1000, 2000, 5000)  # each divides 10,000


def make_net(dataset: data.Dataset, seed: int = 0) -> nn.Network:
    """The lesson's network: one hidden layer of 32 ReLU units."""
    return nn.mlp([dataset.features, 32, len(dataset.classes)], seed=seed)


def updates_in(dataset: data.Dataset, epochs: int, batch_size: int) -> int:
    return epochs * batches_per_epoch(len(dataset.train), batch_size)


def cosine_run(
    dataset: data.Dataset,
    batch_size: int,
    updates: int,
    lr: float,
    momentum: float = 0.0,
    seed: int = 0,
    measurements: int = 1,
) -> Steps:
    """A fresh network, trained with a rate that falls from `lr` to 0 over the run."""
    optimizer = optim.Scheduled(optim.Momentum(lr, momentum), lr=optim.Cosine(lr, updates))
    return train_steps(
        make_net(dataset, seed),
        dataset,
        optimizer,
        steps=updates,
        batch_size=batch_size,
        eval_every=math.ceil(updates / measurements),
        seed=seed,
    )


def blew_up(run: Run) -> bool:
    """Whether a run diverged, or ended well above its first loss with no time left to diverge."""
    return run.status == "diverged" or not run.train_loss < 1.1 * run.history.train_loss[0]


def net_after(dataset: data.Dataset, updates: int, seed: int = 0) -> nn.Network:
    net = make_net(dataset, seed)
    if updates:
        train(net, dataset, optim.SGD(0.1), steps=updates, batch_size=500, seed=seed)
    return net


def example_gradients(dataset: data.Dataset, updates: int, seed: int = 0) -> Array:
    """Two coordinates of each training example's gradient, one example to a row.

    The first lies along the full gradient. The second is at right angles to it, towards the
    gradient of one small batch.
    """
    net, X, y = net_after(dataset, updates, seed), dataset.train.X, dataset.train.y
    with blas_threads(1):
        along = net.loss_and_grad(X, y)[1]
        along /= np.linalg.norm(along)
        across = net.loss_and_grad(X[-SMALL_BATCH:], y[-SMALL_BATCH:])[1]
        across -= (across @ along) * along
        across /= np.linalg.norm(across)
        return np.stack([example_slopes(net, X, y, way) for way in (along, across)], axis=1)


def example_slopes(net: nn.Network, X: Array, y: Array, direction: Array, h: float = 1e-5) -> Array:
    """The slope of each example's loss along `direction`, by central differences."""

    def losses(distance: float) -> Array:
        moved = net.copy(np.float64)
        moved.params = moved.params + distance * direction.astype(float)
        return -np.log(moved.predict_proba(X)[np.arange(len(y)), y])

    return (losses(h) - losses(-h)) / (2 * h)


def batch_means(rows: Array, batch_size: int, batches: int = 200, seed: int = 0) -> Array:
    """The mean row of each of many batches, drawn at random with replacement."""
    chosen = np.random.default_rng(seed).integers(len(rows), size=(batches, batch_size))
    return np.stack([column.take(chosen).mean(axis=1) for column in rows.T], axis=1)


def gradient_noise(grads: Array, full: Array) -> float:
    squared_distances = ((grads - full) ** 2).sum(axis=1)
    return np.sqrt(squared_distances.mean())


def signal_and_noise(
    dataset: data.Dataset, updates: int, sizes: Sequence[int], seed: int = 0
) -> tuple[float, list[float]]:
    """The full gradient's length, and the noise at each batch size, over all parameters."""
    net, X, y = net_after(dataset, updates, seed), dataset.train.X, dataset.train.y
    rng, noise = np.random.default_rng(seed), []
    with blas_threads(1):
        full = net.loss_and_grad(X, y)[1]
        for size in sizes:
            batches = rng.integers(len(y), size=(200, size))
            grads = np.array([net.loss_and_grad(X[rows], y[rows])[1] for rows in batches])
            noise.append(gradient_noise(grads, full))
    return float(np.linalg.norm(full)), noise


def one_at_a_time(net: nn.Network, X: Array, y: Array) -> Array:
    total = np.zeros_like(net.params)
    for i in range(len(y)):
        total += net.loss_and_grad(X[i : i + 1], y[i : i + 1])[1]
    return total / len(y)


def all_at_once(net: nn.Network, X: Array, y: Array) -> Array:
    return net.loss_and_grad(X, y)[1]  # each layer multiplies all rows in one product


def seconds_per_update(gradient: Gradient, dataset: data.Dataset, sizes: Sequence[int]) -> Array:
    """The time for one update at each batch size, on one thread where NumPy allows it.

    Other programs can only add time, so this takes the best of several tries.
    """
    net, optimizer, X, y = make_net(dataset), optim.SGD(1e-3), dataset.train.X, dataset.train.y

    def update(size: int) -> None:
        optimizer.step(net.params, gradient(net, X[:size], y[:size]))

    with blas_threads(1):
        tries = (
            timeit.repeat(partial(update, size), number=1, repeat=max(3, 100 // size))
            for size in sizes
        )
        return np.array([min(seconds) for seconds in tries])


@dataclass(eq=False)
class Trace:
    """A run, with measurements that are evenly spaced on a logarithmic axis."""

    run: Run
    updates: list[int] = field(default_factory=list)
    train_loss: list[float] = field(default_factory=list)
    val_accuracy: list[float] = field(default_factory=list)


def traced(steps: Steps) -> Iterator[Trace]:
    run = next(steps)
    trace, split, val = Trace(run), run.dataset.train, run.dataset.val
    sample = split.sample(TRAIN_SAMPLE) if len(split) > TRAIN_SAMPLE else split
    marks = set(np.geomspace(1, run.total_steps, 30).round())
    while True:
        if run.step in marks and run.status != "diverged":
            trace.updates.append(run.step)
            trace.train_loss.append(run.net.evaluate(sample.X, sample.y)[0])
            trace.val_accuracy.append(run.net.evaluate(val.X, val.y)[1])
        yield trace
        if next(steps, None) is None:
            return


def race_run(
    dataset: data.Dataset,
    batch_size: int,
    equal: str = "epochs",
    lr: float = RACE_LR,
    momentum: float = 0.0,
    seed: int = 0,
) -> Steps:
    """A run that gets as many "epochs", or as many "updates", as the small batch does."""
    like = {"epochs": batch_size, "updates": SMALL_BATCH}[equal]
    updates = updates_in(dataset, RACE_EPOCHS, like)
    return cosine_run(dataset, batch_size, updates, lr, momentum, seed)


def memorise(dataset: data.Dataset, batch_size: int, updates: int, lr: float, seed: int = 0) -> Run:
    """Train on 500 images, few enough to be learned by heart."""
    few = dataset.subset(train=500)
    return finish(cosine_run(few, batch_size, updates, lr, seed=seed, measurements=40))


def sweep(
    dataset: data.Dataset,
    rates: Mapping[str, Callable[[int], float]],
    momentum: float,
    seed: int = 0,
) -> Iterator[dict[str, list[tuple[int, float, float]]]]:
    """Train for equal epochs at each batch size, with each named rule from size to rate.

    Each rule's list grows by (size, rate, final training loss). A blow-up has an infinite loss.
    """
    results: dict[str, list[tuple[int, float, float]]] = {name: [] for name in rates}
    for size in SWEEP_SIZES:
        updates = updates_in(dataset, SWEEP_EPOCHS, size)
        for name, rate in rates.items():
            lr = rate(size)
            for run in cosine_run(dataset, size, updates, lr, momentum, seed):
                if run.status != "running":
                    results[name].append((size, lr, math.inf if blew_up(run) else run.train_loss))
                yield results
