"""The computations behind the lesson's labs, figures and claims."""

import inspect
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np

from course_lib import Recipe, optim
from course_lib.analysis import landscapes
from course_lib.analysis.landscapes import Landscape
from course_lib.checks import Array
from course_lib.lessons.optimizers import recipes
from course_lib.training import Sweep, sweep_steps

RuleMaker = Callable[..., optim.Optimizer]  # an optimizer class, or a function that makes one

MAP_CELLS = 64
MAP_STEPS = 100
MAP_RATES = (1e-3, 1.0)
BLOWN_UP = 100  # no stable run on a ravine's map ends with this many times its first loss
SPIRALS = {"loose spirals": 1.0, "tight spirals": 1.5}  # how many turns each arm makes
SOLVED = 0.1  # a network has learned the spirals once its loss is below this
SWEEP_RATES = (0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0)
GRID_WINDOW = 20  # a network's loss on the map is its mean over this many batches
GRID_CURVATURE = 2.0  # across the ravine that stands beside the network's map


def settings_of(rule: RuleMaker) -> set[str]:
    return set(inspect.signature(rule).parameters)


def is_adaptive(rule: RuleMaker) -> bool:
    """Rules that divide by the gradient's size all have an `eps`."""
    return "eps" in settings_of(rule)


def build(
    rule: RuleMaker, lr: float = 0.01, adaptive_lr: float = 0.01, momentum: float = 0.9
) -> optim.Optimizer:
    """Make an optimizer from a lab's sliders. Adam's beta1 is its momentum."""
    memory = dict.fromkeys(settings_of(rule) & {"momentum", "beta1"}, momentum)
    return rule(lr=adaptive_lr if is_adaptive(rule) else lr, **memory)


def stability_limit(rule: RuleMaker, momentum: Any, curvature: float) -> Any:
    """The learning rate above which Momentum or Nesterov diverges on a quadratic."""
    return landscapes.stability_limit(curvature, momentum, nesterov=rule is optim.Nesterov)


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


def loss_map(rule: RuleMaker, steepness: float) -> Array:
    """The final loss on a ravine for every cell of the map: 4,096 runs of one optimizer object."""
    optimizer, shape = rule(*map_axes()), (MAP_CELLS, MAP_CELLS)
    return final_losses(landscapes.ravine(steepness), optimizer, shape, MAP_STEPS)


def final_losses(ravine: Landscape, optimizer: optim.Optimizer, shape: tuple, steps: int) -> Array:
    """The last loss of a grid of runs, or infinity for those that have blown up."""
    losses = landscapes.final_losses(ravine, optimizer, shape, steps)
    return np.where(losses > BLOWN_UP * ravine.loss(*ravine.start), np.inf, losses)


class OneStep(NamedTuple):
    """A moment of a momentum run, and the two pushes that could come next."""

    trail: Array  # the points so far; the last is where we stand
    coast: Array  # momentum * velocity
    push_here: Array  # -lr * gradient where we stand
    push_ahead: Array  # -lr * gradient at the end of the coast


def one_step(landscape: Landscape, lr: float, momentum: float, step: int) -> OneStep:
    optimizer = optim.Momentum(lr, momentum)
    trail = landscapes.descend(landscape, optimizer, step).points
    here, coast = trail[-1], momentum * optimizer.velocity
    pushes = (-lr * np.array(landscape.grad(*point)) for point in (here, here + coast))
    return OneStep(trail, coast, *pushes)


def moves(optimizer: optim.Optimizer, gradients: Array, start: float = 0) -> Array:
    """The move in each step, when an optimizer is fed these rows of gradients."""
    x = np.full(gradients.shape[1], float(start))
    path = [x.copy()]
    for gradient in gradients:
        optimizer.step(x, gradient.copy())
        path.append(x.copy())
    return np.diff(path, axis=0)


def step_sizes(optimizer: optim.Optimizer, gradients: Sequence[float] | Array) -> Array:
    """How far one parameter moves at each step, when it is fed these gradients."""
    return np.abs(moves(optimizer, np.array(gradients, float)[:, None])[:, 0])


def courses(recipe: Recipe) -> dict[str, Recipe]:
    """A race as it is, and on harder data."""
    tight = recipes.spirals(SPIRALS["tight spirals"], recipe.seed)
    return {"the recipe's data": recipe, "tight spirals": recipe.but(dataset=tight)}


def rate_sweep(rule: RuleMaker, race: Recipe | float) -> Array:
    """The final training loss at each of SWEEP_RATES; infinity where the run diverged.

    A number stands for the lesson's race, on spirals with that many turns.
    """
    recipe = race if isinstance(race, Recipe) else recipes.race(recipes.spirals(race))
    runs = (
        recipe.but(optimizer=rule(lr=lr), eval_every=recipe.steps).train() for lr in SWEEP_RATES
    )
    return np.array([np.inf if run.status == "diverged" else run.train_loss for run in runs])


def optimizer_at(recipe: Recipe, lr: Array, momentum: Array) -> optim.Optimizer:
    return recipe.but(lr=lr, momentum=momentum).new_optimizer()


def network_grid(recipe: Recipe, rates: Array, momenta: Array) -> Iterator[Sweep]:
    """One network for each rate and momentum, all from the same weights and batches."""
    net, rule = recipe.new_network(), partial(optimizer_at, recipe)
    plan = {name: recipe.setting(name) for name in ("steps", "batch_size", "seed")}
    return sweep_steps(net, recipe.data, rule, lr=rates, momentum=momenta, **plan)


def recent_loss(sweep: Sweep) -> Array:
    return np.mean(sweep.losses[-GRID_WINDOW:], axis=0)


def ravine_grid(recipe: Recipe, rates: Array, momenta: Array) -> Array:
    """The share of its first loss that each setting leaves, on the ravine made gentler."""
    ravine, scale = landscapes.ravine(50), GRID_CURVATURE / 50
    gentle = replace(ravine, grad=lambda *x: tuple(scale * np.array(ravine.grad(*x))))
    optimizer, shape = optimizer_at(recipe, rates, momenta), (momenta.size, rates.size)
    return final_losses(gentle, optimizer, shape, recipe.steps) / ravine.loss(*ravine.start)
