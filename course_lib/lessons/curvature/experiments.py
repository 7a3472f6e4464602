"""The computations behind the lesson's labs, figures and claims."""

import math
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import repeat

import numpy as np

from course_lib import Recipe, data, nn, optim
from course_lib.analysis import NetworkObjective, curvature
from course_lib.analysis.landscapes import Landscape, stability_limit
from course_lib.checks import Array
from course_lib.lessons.curvature import recipes
from course_lib.optim import second_order
from course_lib.training import blas_threads, training_loop
from course_lib.training.loop import divergence_limit

StepRule = Callable[[Array, Array], Array]

NEWTON_STEPS = 12


def full_loss(recipe: Recipe) -> NetworkObjective:
    """The loss of the recipe's network on all its training examples."""
    return NetworkObjective(recipe.new_network(), recipe.data.train.X, recipe.data.train.y)


def spiral_loss(hidden: list[int], zeros: bool = False) -> NetworkObjective:
    return full_loss(recipes.spiral().but(hidden=hidden, init=nn.zeros if zeros else nn.he))


def image_loss(dataset: data.Dataset) -> NetworkObjective:
    return full_loss(recipes.pictures(dataset))


def descend(
    full: NetworkObjective, start: Array, optimizer: optim.Optimizer, steps: int
) -> tuple[Array, Array]:
    """Train on the full batch. Return the last point, and the loss before each step."""
    net = full.net.copy()
    net.params = start
    with blas_threads(1):
        losses = list(training_loop(net, optimizer, repeat((full.X, full.y), steps)))
    return net.params, np.array(losses)


def share_of_minima(n: int, draws: int = 20_000, seed: int = 0) -> float:
    """The share of random symmetric n x n matrices whose eigenvalues are all positive."""
    entries = np.random.default_rng(seed).normal(size=(draws, n, n))
    return float(np.mean(np.linalg.eigvalsh(entries + entries.swapaxes(1, 2))[:, 0] > 0))


@dataclass
class Spectra:
    """A run's speed limit on curvature, its losses, and its eigenvalues at each of `steps`."""

    limit: float  # NaN where the optimizer has no known limit
    losses: list[float] = field(default_factory=list)
    steps: list[int] = field(default_factory=list)
    eigenvalues: list[Array] = field(default_factory=list)
    diverged_at: int | None = None

    @property
    def top(self) -> Array:
        return np.array([values[-1] for values in self.eigenvalues])

    @property
    def rises(self) -> int:
        """The number of steps that made the loss go up."""
        return int(np.sum(np.diff(self.losses) > 0))


def count_negative(eigenvalues: Array) -> int:
    """Leaves out zeros that rounding has pushed below zero."""
    return int(np.sum(eigenvalues < -1e-6))


def count_flat(eigenvalues: Array) -> int:
    return int(np.sum(np.abs(eigenvalues) < 0.01 * np.abs(eigenvalues).max()))


def curvature_limit(recipe: Recipe) -> float:
    """The highest curvature on which the recipe's optimizer is stable, if a formula gives it."""
    rule, lr = type(recipe.new_optimizer()), recipe.setting("lr")
    if rule not in (optim.SGD, optim.Momentum, optim.Nesterov) or lr == 0:
        return math.nan
    return stability_limit(lr, recipe.setting("momentum", 0), nesterov=rule is optim.Nesterov)


def spectrum_run(recipe: Recipe) -> Iterator[Spectra]:
    """Full-batch training that stops now and then to find all the Hessian's eigenvalues."""
    full, record = full_loss(recipe), Spectra(curvature_limit(recipe))
    net, x, limit = full.net.copy(), full.start, divergence_limit(recipe.data)
    batches = repeat((full.X, full.y), recipe.steps + 1)
    for step, loss in enumerate(training_loop(net, recipe.new_optimizer(), batches)):
        record.losses.append(loss)  # the loss at x, which the loop has just left
        if not loss < limit(record.losses[0]):
            record.diverged_at = step
            break
        if step % (recipe.eval_every or 20) == 0 or step == recipe.steps:
            yield record  # before the slow part, so that a lab answers at once
            record.steps.append(step)
            record.eigenvalues.append(np.linalg.eigvalsh(curvature.hessian(full, x)))
        x = net.params.copy()
    yield record


def plain_path(landscape: Landscape, start: Array, rule: StepRule) -> Array:
    """The points visited by adding `rule(grad, H)` again and again, until one is far away."""
    points = [start]
    for _ in range(NEWTON_STEPS):
        x = points[-1]
        there = x + rule(landscape.objective(x)[1], curvature.hessian(landscape.objective, x))
        points.append(there)
        if not np.abs(there).max() < 1e6:  # also true of NaN
            break
    return np.array(points)


def safe_path(landscape: Landscape, start: Array) -> Array:
    hessian = partial(curvature.hessian, landscape.objective)
    iterates = optim.newton(landscape.objective, hessian, start, NEWTON_STEPS)
    return np.array([each.x for each in iterates])


def random_batches(full: NetworkObjective, size: int, seed: int) -> Iterator[tuple[Array, Array]]:
    """Each is drawn afresh. In epochs, two large batches in a row would share no example."""
    rng, examples = np.random.default_rng(seed), len(full.y)
    while True:
        rows = np.sort(rng.choice(examples, min(size, examples), replace=False))
        yield full.X[rows], full.y[rows]


@dataclass
class Runner:
    """A network, its batches, and its loss on all the examples against the gradients used."""

    net: nn.Network
    batches: Iterator[tuple[Array, Array]]
    losses: list[float]
    gradients: list[int] = field(default_factory=lambda: [0])
    used: int = 0
    gave_up: bool = False

    def objective(self, x: Array, batch: tuple[Array, Array] | None = None) -> tuple[float, Array]:
        """The loss and gradient on `batch`, or else on a new one."""
        self.used += 1
        self.net.params = x
        return self.net.loss_and_grad(*(batch or next(self.batches)))


def descent_points(runner: Runner, optimizer: optim.Optimizer) -> Iterator[Array]:
    for _ in training_loop(runner.net, optimizer, runner.batches):
        runner.used += 1
        yield runner.net.params


def held_batch_points(runner: Runner) -> Iterator[Array]:
    """L-BFGS that keeps each batch for a whole step, so that it compares like with like."""
    x = runner.net.params.copy()
    history: deque[tuple[Array, Array]] = deque(maxlen=10)
    for batch in runner.batches:
        objective = partial(runner.objective, batch=batch)
        here = second_order.evaluate(objective, x)
        way = -second_order.divide_by_curvature(here.grad, history)
        if there := second_order.line_search(objective, here, way):
            move, change = there.x - here.x, there.grad - here.grad
            if move @ change > 0:
                history.append((move, change))
            x = there.x
        yield x


def race(recipe: Recipe, full: NetworkObjective) -> Iterator[list[Runner]]:
    """The recipe's optimizer and both kinds of L-BFGS, each with `recipe.steps` gradients."""
    first = full.loss(full.start)  # which also puts `full.net` back at the start
    streams = (random_batches(full, recipe.batch_size, recipe.seed) for _ in range(3))
    runners = [Runner(full.net.copy(), batches, [first]) for batches in streams]
    paths = [
        descent_points(runners[0], recipe.new_optimizer()),
        (each.x for each in optim.lbfgs(runners[1].objective, full.start, recipe.steps)),
        held_batch_points(runners[2]),
    ]
    yield runners
    for allowed in *range(4, recipe.steps, 4), recipe.steps:
        for runner, points in zip(runners, paths, strict=True):
            x = None
            while runner.used < allowed and not runner.gave_up:
                if (point := next(points, None)) is None:
                    runner.gave_up = True
                else:
                    x, used = point, runner.used
            if x is not None:
                runner.gradients.append(used)
                runner.losses.append(full.loss(x))
        yield runners
