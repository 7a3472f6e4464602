"""The computations behind the lesson's labs, figures and claims."""

import inspect
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from course_lib import Run, data, nn, optim, train, train_steps
from course_lib.analysis import landscapes
from course_lib.checks import Array
from course_lib.training import Sweep, side_by_side, sweep_steps

Rule = Callable[..., optim.Optimizer]  # an optimizer class, or a function that makes one

MAP_CELLS = 64
MAP_STEPS = 100
MAP_RATES = (1e-3, 1.0)
BLOWN_UP = 100  # no stable run on a ravine's map ends with this many times its first loss
RACE_STEPS = 600
RACE_PLAN: dict[str, Any] = {"steps": RACE_STEPS, "batch_size": 60, "eval_every": 30}
SPIRALS = {"loose spirals": 1.0, "tight spirals": 1.5}  # how many turns each arm makes
SOLVED = 0.1  # a network has learned the spirals once its loss is below this
SWEEP_RATES = (0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0)
GRID_STEPS = 300
GRID_TURNS = 0.75
GRID_WINDOW = 20  # a network's loss on the map is its mean over this many batches
GRID_CURVATURE = 2.0  # across the ravine that stands beside the network's map


def settings_of(rule: Rule) -> set[str]:
    return set(inspect.signature(rule).parameters)


def is_adaptive(rule: Rule) -> bool:
    """Rules that divide by the gradient's size all have an `eps`."""
    return "eps" in settings_of(rule)


def build(
    rule: Rule, lr: float = 0.01, adaptive_lr: float = 0.01, momentum: float = 0.9
) -> optim.Optimizer:
    """Make an optimizer from a lab's sliders. Adam's beta1 is its momentum."""
    memory = dict.fromkeys(settings_of(rule) & {"momentum", "beta1"}, momentum)
    return rule(lr=adaptive_lr if is_adaptive(rule) else lr, **memory)


def stability_limit(rule: Rule, momentum: Any, curvature: float) -> Any:
    """The learning rate above which Momentum or Nesterov diverges on a quadratic."""
    limit = 2 * (1 + momentum) / curvature
    return limit / (1 + 2 * momentum) if rule is optim.Nesterov else limit


def side_of_limit(lr: float, limit: float) -> Literal["below", "at", "above"]:
    if math.isclose(lr, limit):
        return "at"
    return "below" if lr < limit else "above"


def best_momentum(condition_number: float) -> float:
    return ((condition_number**0.5 - 1) / (condition_number**0.5 + 1)) ** 2


def map_axes() -> tuple[Array, Array]:
    """The learning rate of each column of the map, and the momentum of each row."""
    centres = (np.arange(MAP_CELLS) + 0.5) / MAP_CELLS
    low, high = MAP_RATES
    return low * (high / low) ** centres, centres[::-1, None]


def loss_map(rule: Rule, steepness: float) -> Array:
    """The final loss on a ravine for every cell of the map: 4,096 runs of one optimizer object."""
    rates, momenta = map_axes()
    ravine, shape = landscapes.ravine(steepness), (MAP_CELLS, MAP_CELLS)
    return landscapes.final_losses(ravine, rule(lr=rates, momentum=momenta), shape, MAP_STEPS)


def blown_up(steepness: float) -> float:
    """A loss that no stable run on the map ends above."""
    ravine = landscapes.ravine(steepness)
    return BLOWN_UP * float(ravine.loss(*ravine.start))


class OneStep(NamedTuple):
    """A moment of a momentum run, and the two pushes that could come next."""

    trail: Array  # the points so far; the last is where we stand
    coast: Array  # momentum * velocity
    push_here: Array  # -lr * gradient where we stand
    push_ahead: Array  # -lr * gradient at the end of the coast


def one_step(landscape: landscapes.Landscape, lr: float, momentum: float, step: int) -> OneStep:
    optimizer = optim.Momentum(lr, momentum)
    trail = landscapes.descend(landscape, optimizer, step).points
    here, coast = trail[-1], momentum * optimizer.velocity
    pushes = (-lr * np.array(landscape.grad(*point)) for point in (here, here + coast))
    return OneStep(trail, coast, *pushes)


def step_sizes(optimizer: optim.Optimizer, gradients: Sequence[float] | Array) -> Array:
    """How far one parameter moves at each step, when it is fed these gradients."""
    x, visited = np.zeros(1), [0.0]
    for gradient in gradients:
        optimizer.step(x, np.array([gradient], float))
        visited.append(x[0])
    return np.abs(np.diff(visited))


def spiral_data(turns: float, seed: int = 0) -> data.Dataset:
    return data.spirals(turns=turns, noise=0.05, seed=seed)


def spiral_net(seed: int = 0) -> nn.Network:
    return nn.mlp([2, 32, 32, 3], seed=seed)


def race(optimizers: Sequence[optim.Optimizer], turns: float, seed: int = 0) -> Iterator[list[Run]]:
    """Train one network per optimizer, from the same weights and on the same batches."""
    dataset = spiral_data(turns, seed)
    return side_by_side(
        train_steps(spiral_net(seed), dataset, optimizer, seed=seed, **RACE_PLAN)
        for optimizer in optimizers
    )


def rate_sweep(rule: Rule, turns: float, seed: int = 0) -> Array:
    """The race's final training loss at each of SWEEP_RATES; infinity where it diverged."""
    dataset, plan = spiral_data(turns, seed), RACE_PLAN | {"eval_every": RACE_STEPS}
    runs = [train(spiral_net(seed), dataset, rule(lr=lr), seed=seed, **plan) for lr in SWEEP_RATES]
    return np.array([np.inf if run.status == "diverged" else run.train_loss for run in runs])


def network_grid(
    rule: Rule, rates: Array, momenta: Array, batch_size: int, seed: int = 0
) -> Iterator[Sweep]:
    """One small network for each rate and momentum, all from the same weights and batches."""
    net, dataset = nn.mlp([2, 16, 16, 3], seed=seed), spiral_data(GRID_TURNS, seed)
    plan: dict[str, Any] = {"steps": GRID_STEPS, "batch_size": batch_size, "seed": seed}
    return sweep_steps(net, dataset, rule, lr=rates, momentum=momenta, **plan)


def recent_loss(sweep: Sweep) -> Array:
    return np.mean(sweep.losses[-GRID_WINDOW:], axis=0)


def ravine_grid(rule: Rule, rates: Array, momenta: Array) -> Array:
    """The share of its first loss that each setting leaves, on the ravine made gentler.

    Dividing a loss by some number is the same, to these rules, as dividing the rate by it.
    """
    steepness = 50
    ravine, optimizer = (
        landscapes.ravine(steepness),
        rule(rates * GRID_CURVATURE / steepness, momenta),
    )
    shape = np.broadcast_shapes(rates.shape, momenta.shape)
    return landscapes.final_losses(ravine, optimizer, shape, GRID_STEPS) / ravine.loss(
        *ravine.start
    )
