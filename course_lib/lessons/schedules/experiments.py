"""The computations behind the lesson's labs, figures and claims."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from course_lib import Run, data, finish, nn, optim, train, train_steps
from course_lib.analysis import landscapes
from course_lib.checks import Array
from course_lib.optim.schedules import Schedule
from course_lib.training import Steps

OwnSchedule = Callable[[int, float, int], float]  # (t, peak, total) -> rate

STEPS = 1000
BATCH = 64
LAB_VAL = 2000  # runs measure often, so they use this many validation images
SHAPES = ("constant", "step", "exponential", "1/t", "cosine")
SWEEP_RATES = (0.003, 0.01, 0.03, 0.06, 0.1, 0.15, 0.2)

RAVINE = replace(landscapes.ravine(steepness=10), xlim=(-5, 5))  # room to bounce
RAVINE_NOISE = 4.0
RAVINE_SCALE = 25  # the designer's ravine takes the network's rates divided by this
TAIL = 100  # a noisy path is judged by its last steps

DEEP_STEPS = 250
FAILED = 0.5  # a deep run that ends below this validation accuracy has failed


def make_net(dataset: data.Dataset, seed: int = 0, l2: float = 0.0) -> nn.Network:
    """The lesson's network: one hidden layer of 64 ReLU units."""
    return nn.mlp([dataset.features, 64, len(dataset.classes)], l2=l2, seed=seed)


def live_run(
    dataset: data.Dataset,
    optimizer: optim.Optimizer,
    seed: int = 0,
    l2: float = 0.0,
    eval_every: int = 25,
) -> Steps:
    net = make_net(dataset, seed, l2)
    dataset = replace(dataset, val=first_rows(dataset.val, LAB_VAL))
    return train_steps(
        net, dataset, optimizer, steps=STEPS, batch_size=BATCH, eval_every=eval_every, seed=seed
    )


def first_rows(split: data.Split, rows: int) -> data.Split:
    return data.Split(split.X[:rows], split.y[:rows])


def fit(dataset: data.Dataset, optimizer: optim.Optimizer, seed: int = 0, l2: float = 0.0) -> Run:
    """Train the lesson's network for 1,000 steps, measuring it every 100."""
    return finish(live_run(dataset, optimizer, seed, l2, eval_every=100))


def loss_after_a_cut(run: Run, lr: float) -> float:
    """The training loss that 100 more steps at this rate would reach."""
    net, optimizer = run.last_net.copy(), optim.Momentum(lr)
    more = train(net, run.dataset, optimizer, steps=100, batch_size=BATCH, seed=run.seed + 1)
    return more.train_loss


def watch_gradient(
    dataset: data.Dataset, schedule: Schedule, seed: int = 0
) -> tuple[Array, Array, Array]:
    """Steps, and at each the loss and the gradient's length on the whole training split."""
    net, optimizer = make_net(dataset, seed), optim.Scheduled(optim.Momentum(), lr=schedule)
    rows = []
    for run in train_steps(
        net, dataset, optimizer, steps=2000, batch_size=BATCH, eval_every=2000, seed=seed
    ):
        if run.step == 1 or run.step % 50 == 0:
            loss, grad = net.loss_and_grad(dataset.train.X, dataset.train.y)
            rows.append((run.step, loss, np.linalg.norm(grad)))
    steps, losses, lengths = np.array(rows).T
    return steps, losses, lengths


def design(
    shape: str | OwnSchedule, peak: float, final: float = 0.01, warmup: int = 0, total: int = STEPS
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


def with_momentum(schedule: Schedule, momentum: float = 0.9) -> optim.Scheduled:
    return optim.Scheduled(optim.Momentum(momentum=momentum), lr=schedule)


@dataclass
class Noisy:
    """An optimizer that is handed each gradient with an error of spread `noise` added."""

    optimizer: optim.Optimizer
    noise: float
    seed: int = 0

    def __post_init__(self) -> None:
        self._rng = np.random.default_rng(self.seed)

    def step(self, x: Array, grad: Array) -> None:
        self.optimizer.step(x, grad + self.noise * self._rng.standard_normal(grad.shape))


def ravine_path(schedule: Schedule, momentum: float = 0.9, seed: int = 0) -> landscapes.Path:
    """The designer's ravine, descended under a schedule meant for the network."""
    optimizer = with_momentum(lambda t: schedule(t) / RAVINE_SCALE, momentum)
    return landscapes.descend(RAVINE, Noisy(optimizer, RAVINE_NOISE, seed), STEPS)


def deep_run(
    dataset: data.Dataset, lr: float, warmup: int, momentum: float = 0.9, seed: int = 0
) -> Steps:
    """Six hidden layers of 64 units under cosine decay, after `warmup` steps of warm-up."""
    net = nn.mlp([dataset.features, *[64] * 6, len(dataset.classes)], seed=seed)
    schedule = optim.WarmUp(optim.Cosine(lr, DEEP_STEPS - warmup), warmup)
    dataset = replace(dataset, val=first_rows(dataset.val, LAB_VAL // 2))
    optimizer = with_momentum(schedule, momentum)
    return train_steps(net, dataset, optimizer, steps=DEEP_STEPS, eval_every=DEEP_STEPS, seed=seed)


def failed(run: Run) -> bool:
    return run.status == "diverged" or (run.status == "finished" and run.val_accuracy < FAILED)


def overshot(run: Run) -> bool:
    """Whether the loss ever jumped, by more than one batch differs from another."""
    losses = np.array(run.losses)
    return run.status == "diverged" or bool(np.any(losses > np.minimum.accumulate(losses) + 0.5))


def warmup_trials(
    dataset: data.Dataset, lr: float, warmup: int, momentum: float, seeds: range
) -> Iterator[tuple[list[Run], list[Run]]]:
    """The runs so far without warm-up and with it, one of each for every seed."""
    cold: list[Run] = []
    warm: list[Run] = []
    for seed in seeds:
        for runs, steps in (cold, 0), (warm, warmup):
            for run in deep_run(dataset, lr, steps, momentum, seed):
                if run not in runs:
                    runs.append(run)
                yield cold, warm


def momentum_plans(top: float = 0.99, climb: int = 500) -> dict[str, Schedule]:
    """Three fixed momenta, and one that rises from 0.5 to `top` in `climb` steps."""
    return {
        "μ = 0.5": lambda t: 0.5,
        "μ = 0.9": lambda t: 0.9,
        "top throughout": lambda t: top,
        "raised": optim.WarmUp(top, climb, start=0.5),
    }


def momentum_optimizer(lr: float, plan: Schedule) -> optim.Scheduled:
    return optim.Scheduled(optim.Momentum(), lr=optim.Cosine(lr, STEPS), momentum=plan)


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
