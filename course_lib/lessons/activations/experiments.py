"""The computations behind the lesson's labs, figures and claims."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np

from course_lib import Run, analysis, data, finish, nn, optim, train_steps
from course_lib.checks import Array
from course_lib.nn.kernel import Kernel, Output
from course_lib.training import Steps, blas_threads, side_by_side

HIDDEN = (48, 48, 48, 48)
SPIRAL_STEPS = 500
RACE_STEPS = 400
PROBE_EVERY = 40  # steps between two looks inside a racing network
PROBE_IMAGES = 250
RACE_VAL = 500  # the race measures often, so it uses this many validation images
CLASSICS: dict[str, Kernel] = {"sigmoid": nn.sigmoid, "tanh": nn.tanh, "ReLU": nn.relu}


def identity(x: Array) -> Output:
    """No activation at all: y = x, with slope 1."""
    return x, lambda dy: dy


def make_net(dataset: data.Dataset, activation: Kernel, seed: int = 0) -> nn.Network:
    """The lesson's network: four hidden layers of 48 units."""
    return nn.mlp([dataset.features, *HIDDEN, len(dataset.classes)], activation, seed=seed)


def spiral_run(
    spirals: data.Dataset, activation: Kernel, units: int, lr: float, momentum: float, seed: int = 0
) -> Steps:
    net = nn.mlp([2, units, units, len(spirals.classes)], activation, seed=seed)
    optimizer = optim.Momentum(lr, momentum)
    return train_steps(net, spirals, optimizer, steps=SPIRAL_STEPS, eval_every=10, seed=seed)


def race_run(
    dataset: data.Dataset, activation: Kernel, lr: float, momentum: float = 0.9, seed: int = 0
) -> Steps:
    """One contestant. Its history has only the two ends, since the race takes its own measures."""
    net, optimizer = make_net(dataset, activation, seed), optim.Momentum(lr, momentum)
    return train_steps(
        net, dataset, optimizer, steps=RACE_STEPS, batch_size=64, eval_every=RACE_STEPS, seed=seed
    )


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
    accuracy: list[float] = field(default_factory=list)
    dead: list[int] = field(default_factory=list)
    saturated: float = 0.0

    def measure(self) -> None:
        run, val = self.run, self.run.dataset.val
        if run.status == "diverged" or self.steps[-1:] == [run.step]:
            return
        with np.errstate(all="ignore"):
            dead, self.saturated = look_inside(run)
            self.accuracy.append(run.net.evaluate(val.X, val.y)[1])
        self.steps.append(run.step)
        self.dead.append(dead)


def race(
    dataset: data.Dataset,
    activations: Mapping[str, Kernel],
    lr: float,
    momentum: float = 0.9,
    seed: int = 0,
) -> Iterator[dict[str, Lane]]:
    """Train one network for each activation, all on the same batches."""
    lanes: dict[str, Lane] = {}
    dataset = dataset.subset(val=RACE_VAL)
    several = [race_run(dataset, kernel, lr, momentum, seed) for kernel in activations.values()]
    for step, runs in enumerate(side_by_side(several), start=1):
        lanes = lanes or {name: Lane(run) for name, run in zip(activations, runs, strict=True)}
        if step == 1 or step % PROBE_EVERY == 0:
            for lane in lanes.values():
                lane.measure()
        yield lanes


def dead_after_training(dataset: data.Dataset, lr: float, seed: int = 0) -> tuple[int, float]:
    """The dead units and the validation accuracy that the race's ReLU network ends with."""
    run = finish(race_run(dataset, nn.relu, lr, seed=seed))
    with blas_threads(1):
        return look_inside(run)[0], run.val_accuracy


def knocked_out(dataset: data.Dataset, activation: Kernel, seed: int = 0) -> nn.Network:
    """A network whose first layer has biases of -10, which puts its units far left of the bend."""
    net = make_net(dataset, activation, seed)
    net.tensors["linear1.b"][:] = -10
    return net


def weight_gradient(dataset: data.Dataset, activation: Kernel, images: int, seed: int = 0) -> Array:
    """The gradient of an untrained network's second weight matrix, on a batch of `images`."""
    X, y = dataset.train.X[:images], dataset.train.y[:images]
    return analysis.layer_stats(make_net(dataset, activation, seed), X, y)[1].weight_grad


def steps_to_fit(dataset: data.Dataset, activation: Kernel, lr: float, seed: int = 0) -> float:
    """Steps without momentum until the loss on 1,000 images is 0.25; infinity if 2,000 fail."""
    few, net = dataset.subset(train=1000, val=10), make_net(dataset, activation, seed)
    with blas_threads(1):
        for run in train_steps(
            net, few, optim.SGD(lr), steps=2000, batch_size=64, eval_every=2000, seed=seed
        ):
            epoch = run.losses[-run.steps_per_epoch :]
            if sum(epoch) <= 0.25 * len(epoch):
                return run.step
    return np.inf
