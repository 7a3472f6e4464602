"""The computations behind the lesson's labs, figures and claims."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np

from course_lib import Recipe, Run, analysis, data, nn, optim, ui
from course_lib.checks import Array
from course_lib.lessons.activations import recipes
from course_lib.nn.kernel import Kernel, Output
from course_lib.training import blas_threads, side_by_side
from course_lib.training.recipe import as_recipe

PROBE_IMAGES = 250
CLASSICS: dict[str, Kernel] = {"sigmoid": nn.sigmoid, "tanh": nn.tanh, "ReLU": nn.relu}


def identity(x: Array) -> Output:
    """No activation at all: y = x, with slope 1."""
    return x, lambda dy: dy


def look_inside(run: Run) -> tuple[int, float]:
    """The number of dead units, and the share of saturated values, on some training images."""
    train = run.dataset.train
    layers = analysis.layer_stats(run.net, train.X[:PROBE_IMAGES], train.y[:PROBE_IMAGES])
    # A maxout unit has several inputs, and is alive if any of them has a slope.
    alive = [layer.slopes.reshape(*layer.outputs.shape, -1).any(axis=(0, 2)) for layer in layers]
    saturated = np.mean([layer.saturated for layer in layers])
    return int(np.sum(~np.concatenate(alive))), float(saturated)


@dataclass
class Lane:
    """A run in the race, and what was measured at each of `steps`."""

    run: Run
    steps: list[int] = field(default_factory=list)
    score: list[float] = field(default_factory=list)
    dead: list[int] = field(default_factory=list)
    saturated: float = 0.0

    def measure(self) -> None:
        run, val = self.run, self.run.dataset.val
        if run.status == "diverged" or self.steps[-1:] == [run.step]:
            return
        with np.errstate(all="ignore"):
            dead, self.saturated = look_inside(run)
            self.score.append(run.net.evaluate(val.X, val.y)[1])
        self.steps.append(run.step)
        self.dead.append(dead)


def race(recipe: Recipe, activations: Mapping[str, Kernel]) -> Iterator[dict[str, Lane]]:
    """Train one network for each activation, all on the same batches."""
    lanes: dict[str, Lane] = {}
    quiet = recipe.but(eval_every=recipe.steps)  # the lanes take their own measures
    several = [quiet.but(activation=kernel).train_steps() for kernel in activations.values()]
    for step, runs in enumerate(side_by_side(several), start=1):
        lanes = lanes or {name: Lane(run) for name, run in zip(activations, runs, strict=True)}
        if step in (1, recipe.steps) or step % (recipe.eval_every or runs[0].steps_per_epoch) == 0:
            for lane in lanes.values():
                lane.measure()
        yield lanes


def dead_after_training(recipe: Recipe | data.Dataset, lr: float) -> tuple[int, float]:
    """The dead units and the validation score that the race's ReLU network ends with."""
    recipe = as_recipe(recipe, recipes.race)
    run = recipe.but(activation=nn.relu, lr=lr, eval_every=recipe.steps).train()
    with blas_threads(1):
        return look_inside(run)[0], run.val_score


def with_activation(recipe: Recipe | data.Dataset, activation: Kernel) -> Recipe:
    return ui.lab_recipe(recipe, recipes.base, ui.needs.hidden_layers(1), activation=activation)


def knocked_out(recipe: Recipe | data.Dataset, activation: Kernel) -> nn.Network:
    """A network whose first layer has biases of -10, which puts its units far left of the bend."""
    net = with_activation(recipe, activation).new_network()
    net.tensors["linear1.b"][:] = -10
    return net


def weight_gradient(recipe: Recipe | data.Dataset, activation: Kernel, images: int) -> Array:
    """The gradient of an untrained network's second weight matrix, on a batch of `images`."""
    recipe = with_activation(recipe, activation)
    net, train = recipe.new_network(), recipe.data.train
    return net.unflatten(net.loss_and_grad(train.X[:images], train.y[:images])[1])["linear2.W"]


def steps_to_fit(recipe: Recipe | data.Dataset, activation: Kernel, lr: float) -> float:
    """Steps without momentum until the loss on 1,000 images is 0.25; infinity if 2,000 fail."""
    few = with_activation(recipe, activation).but(train_size=1000, val_size=10, batch_size=64)
    with blas_threads(1):
        for run in few.but(optimizer=optim.SGD(lr), steps=2000, eval_every=2000).train_steps():
            epoch = run.losses[-run.steps_per_epoch :]
            if sum(epoch) <= 0.25 * len(epoch):
                return run.step
    return np.inf
