"""The computations behind the lesson's labs, figures and claims."""

import math
import timeit
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial

import numpy as np

from course_lib import Recipe, Run, data, nn, optim
from course_lib.checks import Array
from course_lib.lessons.batch_size import recipes
from course_lib.training import Steps, blas_threads
from course_lib.training.batching import batches_per_epoch
from course_lib.training.history import training_sample
from course_lib.training.recipe import as_recipe

Gradient = Callable[[nn.Network, Array, Array], Array]
Rows = list[tuple[int, float, float]]  # each run's batch size, rate and final loss


def make_net(recipe: Recipe | data.Dataset, updates: int = 0) -> nn.Network:
    """The recipe's network after some `updates`, at a fixed rate and on batches of 500."""
    recipe = as_recipe(recipe, recipes.small)
    if not updates:
        return recipe.new_network()
    return recipe.but(steps=updates, batch_size=500, schedule=None, eval_every=updates).train().net


def epochs_in(recipe: Recipe) -> float:
    return recipe.steps / batches_per_epoch(len(recipe.data.train), recipe.batch_size)


def equal_epochs(recipe: Recipe, batch_size: int) -> Recipe:
    """The recipe with another batch size and as many epochs. It is measured only at its ends."""
    steps = max(1, round(epochs_in(recipe) * batches_per_epoch(len(recipe.data.train), batch_size)))
    return recipe.but(batch_size=batch_size, steps=steps, eval_every=steps)


def final_loss(run: Run) -> float:
    """The training loss, or infinity if the run diverged or ended well above its first loss."""
    is_sound = run.status != "diverged" and run.train_loss < 1.1 * run.history.train_loss[0]
    return run.train_loss if is_sound else math.inf


def example_gradients(recipe: Recipe | data.Dataset, updates: int) -> Array:
    """Two coordinates of each training example's gradient, one example to a row.

    The first lies along the full gradient. The second is at right angles to it, towards the
    gradient of one small batch.
    """
    examples = as_recipe(recipe, recipes.small).data.train
    net, X, y = make_net(recipe, updates), examples.X, examples.y
    with blas_threads(1):
        along = net.loss_and_grad(X, y)[1]
        along /= np.linalg.norm(along)
        across = net.loss_and_grad(X[-20:], y[-20:])[1]
        across -= (across @ along) * along
        across /= np.linalg.norm(across)
        return np.stack([example_slopes(net, X, y, way) for way in (along, across)], axis=1)


def example_slopes(net: nn.Network, X: Array, y: Array, direction: Array, h: float = 1e-5) -> Array:
    """The slope of each example's loss along `direction`, by the chain rule through its outputs."""

    def outputs(distance: float) -> Array:
        moved = net.copy(np.float64)
        moved.params = moved.params + distance * direction.astype(float)
        return moved.outputs(X)

    ahead, behind = outputs(h), outputs(-h)
    _, doutputs = net.score_outputs((ahead + behind) / 2, y)  # of the mean loss, hence len(y)
    return len(y) * (doutputs * (ahead - behind) / (2 * h)).sum(axis=1)


def batch_means(rows: Array, batch_size: int, batches: int = 200, seed: int = 0) -> Array:
    """The mean row of each of many batches, drawn at random with replacement."""
    chosen = np.random.default_rng(seed).integers(len(rows), size=(batches, batch_size))
    return np.stack([column.take(chosen).mean(axis=1) for column in rows.T], axis=1)


def gradient_noise(grads: Array, full: Array) -> float:
    squared_distances = ((grads - full) ** 2).sum(axis=1)
    return np.sqrt(squared_distances.mean())


def signal_and_noise(
    recipe: Recipe | data.Dataset, updates: int, sizes: Sequence[int]
) -> tuple[float, list[float]]:
    """The full gradient's length, and the noise at each batch size, over all parameters."""
    recipe = as_recipe(recipe, recipes.small)
    net, X, y = make_net(recipe, updates), recipe.data.train.X, recipe.data.train.y
    rng, noise = np.random.default_rng(recipe.seed), []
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


def seconds_per_update(
    gradient: Gradient, recipe: Recipe | data.Dataset, sizes: Sequence[int]
) -> Array:
    """The time for one update at each batch size, on one thread where NumPy allows it.

    Other programs can only add time, so this takes the best of several tries.
    """
    examples = as_recipe(recipe, recipes.small).dataset.train
    net, optimizer, X, y = make_net(recipe), optim.SGD(1e-3), examples.X, examples.y

    def update(size: int) -> None:
        optimizer.step(net.params, gradient(net, X[:size], y[:size]))

    with blas_threads(1):
        tries = (
            timeit.repeat(partial(update, size), number=1, repeat=max(3, 100 // size))
            for size in sizes
        )
        return np.array([min(seconds) for seconds in tries])


def traced(recipe: Recipe) -> Steps:
    """A run whose measurements are evenly spaced on a logarithmic axis."""
    marks, sample = set(np.geomspace(1, recipe.steps, 30).round()), training_sample(recipe.data)
    for run in recipe.but(eval_every=recipe.steps).train_steps():
        if run.step in marks:
            run.measure(sample=sample)
        yield run


def memorise(recipe: Recipe | data.Dataset, batch_size: int, updates: int, lr: float) -> Run:
    """Train on 500 images, few enough to be learned by heart."""
    few = as_recipe(recipe, recipes.small).but(train_size=500, eval_every=math.ceil(updates / 40))
    return few.but(batch_size=batch_size, steps=updates, lr=lr).train()


def sweep_sizes(recipe: Recipe) -> list[int]:
    """The recipe's batch size and multiples of it, as far as its data and its steps allow."""
    most = min(max(1, len(recipe.data.train) // recipe.batch_size), recipe.steps)
    return [k * recipe.batch_size for k in (1, 2, 5, 10, 20, 50, 100, 200, 500) if k <= most]


def sweep(recipe: Recipe, rates: Mapping[str, Callable[[int], float]]) -> Iterator[dict[str, Rows]]:
    """Train for equal epochs at each batch size, with each named rule from size to rate.

    Each rule's list grows by (size, rate, final training loss). A blow-up has an infinite loss.
    """
    results: dict[str, Rows] = {name: [] for name in rates}
    for size in sweep_sizes(recipe):
        for name, rate in rates.items():
            lr = rate(size)
            for run in equal_epochs(recipe, size).but(lr=lr).train_steps():
                if run.status != "running":
                    results[name].append((size, lr, final_loss(run)))
                yield results
