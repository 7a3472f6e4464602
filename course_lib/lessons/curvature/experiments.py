"""The computations behind the lesson's labs, figures and claims."""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from course_lib import data, nn, optim
from course_lib.analysis import NetworkObjective, curvature
from course_lib.analysis.landscapes import Landscape
from course_lib.checks import Array
from course_lib.optim import second_order
from course_lib.optim.second_order import Objective
from course_lib.training import blas_threads

StepRule = Callable[[Array, Array], Array]

SPECTRUM_STEPS, SPECTRUM_EVERY = 600, 20
NEWTON_STEPS = 12
IMAGES, GRADIENTS = 1000, 200  # the race's training set, and what each runner may ask for
RUNNERS = ("Momentum", "L-BFGS", "L-BFGS, one batch per step")


def spiral_loss(hidden: list[int], zeros: bool = False, seed: int = 0) -> NetworkObjective:
    """The loss of a small tanh network on 150 points of three spirals."""
    points = data.spirals(n=150).train
    net = nn.mlp([2, *hidden, 3], nn.tanh, seed=seed, init=nn.zeros if zeros else nn.he)
    return NetworkObjective(net, points.X, points.y)


def image_loss(dataset: data.Dataset, seed: int = 0) -> NetworkObjective:
    """The loss, with a light L2 penalty, of 32 tanh units on a sample of the images."""
    images = dataset.subset(train=IMAGES, seed=seed).train
    net = nn.mlp([dataset.features, 32, len(dataset.classes)], nn.tanh, l2=1e-3, seed=seed)
    return NetworkObjective(net, images.X, images.y)


def descend(
    objective: Objective, start: Array, optimizer: optim.Optimizer, steps: int
) -> tuple[Array, Array]:
    """Train on the full batch. Return the last point, and the loss before each step."""
    x, losses = start.copy(), np.empty(steps)
    with blas_threads(1):
        for step in range(steps):
            losses[step], grad = objective(x)
            optimizer.step(x, grad)
    return x, losses


def share_of_minima(n: int, draws: int = 20_000, seed: int = 0) -> float:
    """The share of random symmetric n x n matrices whose eigenvalues are all positive."""
    entries = np.random.default_rng(seed).normal(size=(draws, n, n))
    return float(np.mean(np.linalg.eigvalsh(entries + entries.swapaxes(1, 2))[:, 0] > 0))


@dataclass
class Spectra:
    """A run's speed limit on curvature, its losses, and its eigenvalues at each of `steps`."""

    limit: float
    losses: list[float] = field(default_factory=list)
    steps: list[int] = field(default_factory=list)
    eigenvalues: list[Array] = field(default_factory=list)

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


def spectrum_run(lr: float, momentum: float, seed: int = 0) -> Iterator[Spectra]:
    """Full-batch training that stops now and then to find all the Hessian's eigenvalues."""
    objective, optimizer = spiral_loss([8, 8], seed=seed), optim.Momentum(lr, momentum)
    x, record = objective.start.copy(), Spectra(2 * (1 + momentum) / lr)
    for step in range(SPECTRUM_STEPS + 1):
        loss, grad = objective(x)
        record.losses.append(loss)
        if step % SPECTRUM_EVERY == 0:
            yield record  # before the slow part, so that a lab answers at once
            record.steps.append(step)
            record.eigenvalues.append(np.linalg.eigvalsh(curvature.hessian(objective, x)))
        optimizer.step(x, grad)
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


class Batches:
    """Deals out the loss on random batches, and counts the gradients that are asked for."""

    def __init__(self, full: NetworkObjective, size: int, seed: int) -> None:
        self.full, self.size, self.gradients = full, size, 0
        self._rng = np.random.default_rng(seed)

    def draw(self) -> Objective:
        """The loss on one new batch."""
        rows = np.sort(self._rng.choice(len(self.full.y), self.size, replace=False))
        X, y = self.full.X[rows], self.full.y[rows]

        def objective(x: Array) -> tuple[float, Array]:
            self.gradients += 1
            self.full.net.params = x
            return self.full.net.loss_and_grad(X, y)

        return objective

    def __call__(self, x: Array) -> tuple[float, Array]:
        return self.draw()(x)


def momentum_points(batches: Batches, lr: float, momentum: float) -> Iterator[Array]:
    x, optimizer = batches.full.start.copy(), optim.Momentum(lr, momentum)
    while True:
        optimizer.step(x, batches(x)[1])
        yield x


def held_batch_points(batches: Batches) -> Iterator[Array]:
    """L-BFGS that keeps each batch for a whole step, so that it compares like with like."""
    x = batches.full.start
    history: deque[tuple[Array, Array]] = deque(maxlen=10)
    while True:
        objective = batches.draw()
        here = second_order.evaluate(objective, x)
        way = -second_order.divide_by_curvature(here.grad, history)
        if there := second_order.line_search(objective, here, way):
            move, change = there.x - here.x, there.grad - here.grad
            if move @ change > 0:
                history.append((move, change))
            x = there.x
        yield x


@dataclass
class Trace:
    """The loss on all the images, against the gradients used so far."""

    gradients: list[int]
    losses: list[float]
    gave_up: bool = False


def race(
    full: NetworkObjective, batch: int, lr: float, momentum: float, seed: int = 0
) -> Iterator[dict[str, Trace]]:
    """Each of RUNNERS gets the same start and the same number of gradients."""
    dealers = [Batches(full, min(batch, len(full.y)), seed) for _ in RUNNERS]
    runners = [
        momentum_points(dealers[0], lr, momentum),
        (each.x for each in optim.lbfgs(dealers[1], full.start, GRADIENTS)),
        held_batch_points(dealers[2]),
    ]
    first = full.loss(full.start)
    traces = {name: Trace([0], [first]) for name in RUNNERS}
    yield traces
    for allowed in range(4, GRADIENTS + 1, 4):
        for trace, dealer, points in zip(traces.values(), dealers, runners, strict=True):
            x = None
            while dealer.gradients < allowed and not trace.gave_up:
                if (point := next(points, None)) is None:
                    trace.gave_up = True
                else:
                    x, used = point, dealer.gradients
            if x is not None:
                trace.gradients.append(used)
                trace.losses.append(full.loss(x))
        yield traces
