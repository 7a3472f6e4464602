"""The computations behind the lesson's labs, figures and claims."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from course_lib import Recipe, Run, data, optim, train
from course_lib.analysis import landscapes
from course_lib.checks import Array
from course_lib.lessons.schedules import recipes
from course_lib.optim.schedules import Schedule
from course_lib.training.recipe import as_recipe, setting_in

OwnSchedule = Callable[[int, float, int], float]  # (t, peak, total) -> rate

SHAPES = ("constant", "step", "exponential", "1/t", "cosine")

RAVINE = replace(landscapes.ravine(steepness=10), xlim=(-5, 5))  # room to bounce
RAVINE_NOISE = 4.0
RAVINE_SCALE = 25  # the designer's ravine takes the network's rates divided by this
TAIL = 100  # a noisy path is judged by its last steps
TRIALS = 6  # of the warm-up


def fit(
    recipe: Recipe | data.Dataset, optimizer: optim.Optimizer | None = None, **changes: Any
) -> Run:
    """Train a variation of the recipe. To save time, it is measured only ten times."""
    recipe = as_recipe(recipe, recipes.base)
    changes |= {"optimizer": optimizer or recipe.optimizer}
    return recipe.but(eval_every=math.ceil(recipe.steps / 10), **changes).train()


def loss_after_a_cut(run: Run, lr: float) -> float:
    """The training loss that 100 more steps at this rate would reach."""
    net, rule = run.last_net.copy(), optim.Momentum(lr)
    more = train(net, run.dataset, rule, steps=100, batch_size=run.batch_size, seed=run.seed + 1)
    return more.train_loss


def watch_gradient(recipe: Recipe | data.Dataset, schedule: Schedule) -> Array:
    """For a run of twice the length: steps, and the whole training split's loss and |gradient|."""
    recipe = as_recipe(recipe, recipes.base)
    steps, examples, rows = 2 * recipe.steps, recipe.data.train, []
    longer = recipe.but(steps=steps, eval_every=steps, schedule=lambda lr, steps: schedule)
    for run in longer.train_steps():
        if run.step == 1 or run.step % math.ceil(steps / 40) == 0:
            loss, grad = run.net.loss_and_grad(examples.X, examples.y)
            rows.append((run.step, loss, np.linalg.norm(grad)))
    return np.array(rows).T


def design(
    shape: str | OwnSchedule, peak: float, total: int, final: float = 0.01, warmup: int = 0
) -> Schedule:
    """Climb to `peak` in `warmup` steps, then fall to `final` times it by step `total`."""
    steps = total - warmup
    if callable(shape):
        return optim.WarmUp(lambda t: shape(t, peak, steps), warmup)
    decays: dict[str, Schedule | float] = {
        "constant": peak,
        "step": optim.StepDecay(peak, math.ceil(steps / 3), math.sqrt(final)),  # two cuts
        "exponential": optim.ExponentialDecay(peak, -math.log(final) / steps),
        "1/t": optim.InverseDecay(peak, (1 / final - 1) / steps),
        "cosine": optim.Cosine(peak, steps, end=final * peak),
    }
    if shape not in decays:
        raise ValueError(f"shape must be a function or one of {SHAPES}, but it is {shape!r}")
    return optim.WarmUp(decays[shape], warmup)


@dataclass(eq=False)
class Noisy(optim.Wrapper):
    """An optimizer that is handed each gradient with an error of spread `noise` added."""

    noise: float
    seed: int = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        self._rng = np.random.default_rng(self.seed)

    def step(self, x: Array, grad: Array) -> None:
        error = self.noise * self._rng.standard_normal(grad.shape)
        self.optimizer.step(x, grad + error.astype(grad.dtype))


def ravine_path(recipe: Recipe, schedule: Schedule) -> landscapes.Path:
    """The designer's ravine, descended with the recipe's momentum under its network's schedule."""
    rule = optim.Momentum(momentum=recipe.setting("momentum", 0))
    optimizer = optim.Scheduled(rule, lr=lambda t: schedule(t) / RAVINE_SCALE)
    return landscapes.descend(RAVINE, Noisy(optimizer, RAVINE_NOISE, recipe.seed), recipe.steps)


def warmed_up(recipe: Recipe, warmup: int) -> Recipe:
    """The recipe with a warm-up, after which its own schedule has the steps that are left."""
    then = recipe.schedule or (lambda lr, steps: lambda t: lr)
    return recipe.but(schedule=lambda lr, steps: optim.WarmUp(then(lr, steps - warmup), warmup))


def pass_mark(dataset: data.Dataset) -> float:
    """A run fails if its validation accuracy ends less than halfway from guessing to perfect."""
    return (1 / len(dataset.classes) + 1) / 2


def failed(run: Run) -> bool:
    is_poor = run.status == "finished" and run.val_score < pass_mark(run.dataset)
    return is_poor or run.status == "diverged"


def overshot(run: Run) -> bool:
    """Whether the loss ever jumped, by more than one batch differs from another."""
    losses = np.array(run.losses)
    return run.status == "diverged" or bool(np.any(losses > np.minimum.accumulate(losses) + 0.5))


def warmup_trials(recipe: Recipe, warmup: int) -> Iterator[tuple[list[Run], list[Run]]]:
    """The runs so far without warm-up and with it, one of each for each of TRIALS seeds."""
    cold: list[Run] = []
    warm: list[Run] = []
    for trial in range(TRIALS):
        for runs, steps in (cold, 0), (warm, warmup):
            for run in warmed_up(recipe.reseeded(recipe.seed + trial), steps).train_steps():
                runs[trial:] = [run]
                yield cold, warm


def momentum_plans(top: float, climb: int) -> dict[str, Schedule]:
    """Three fixed momenta, and one that rises from 0.5 to `top` in `climb` steps."""
    return {
        "μ = 0.5": lambda t: 0.5,
        "μ = 0.9": lambda t: 0.9,
        "top throughout": lambda t: top,
        "raised": optim.WarmUp(top, climb, start=0.5),
    }


def with_momentum(recipe: Recipe, plan: Schedule) -> Recipe:
    """The recipe with its momentum on a schedule."""
    _, name = setting_in(recipe.optimizer, "momentum")
    return recipe.but(optimizer=optim.Scheduled(recipe.optimizer, **{name: plan}))


def left_after_decay(decoupled: bool, noise: Array, seed: int = 0) -> Array:
    """What remains of weights that start at 1 and get gradients of pure noise, for each spread.

    Adam runs for 2,000 steps at a rate of 0.002, with an L2 penalty or a decoupled decay of 0.1.
    """
    strength, x = 0.1, np.ones((100, len(noise)))
    optimizer = optim.AdamW(0.002, weight_decay=strength) if decoupled else optim.Adam(0.002)
    rng = np.random.default_rng(seed)
    for _ in range(2000):
        grad = noise * rng.standard_normal(x.shape)
        optimizer.step(x, grad if decoupled else grad + strength * x)
    return x.mean(axis=0)
