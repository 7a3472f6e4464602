"""The computations behind the lesson's labs, figures and claims."""

from collections.abc import Callable
from typing import Any, NamedTuple

from course_lib import Run, data, nn, optim, train, train_steps
from course_lib.data import shuffle_labels
from course_lib.training import Steps

StopRule = Callable[[list[float]], bool]

DASHBOARD_STEPS = 2000
GAP_STEPS = 1500
LAB_VAL = 1000  # labs measure often, so they use this many validation images


def make_net(dataset: data.Dataset, seed: int = 0, **options: Any) -> nn.Network:
    """The lesson's network: two hidden layers of 128 ReLU units."""
    return nn.mlp([dataset.features, 128, 128, len(dataset.classes)], seed=seed, **options)


class Setup(NamedTuple):
    """The arguments of `train`."""

    net: nn.Network
    dataset: data.Dataset
    optimizer: optim.Optimizer


def mystery(name: str, dataset: data.Dataset, seed: int = 0) -> Setup:
    """A fresh copy of broken set-up "A", "B" or "C". Reading on gives the answer away."""
    if name not in ("A", "B", "C"):
        raise ValueError(f'the mysteries are "A", "B" and "C", not {name!r}')
    return Setup(
        make_net(dataset, seed, l2=1.0 if name == "C" else 0.0),
        shuffle_labels(dataset, seed) if name == "A" else dataset,
        optim.Momentum(lr=1e-7 if name == "B" else 0.03),
    )


def overfit_twenty(setup: Setup, seed: int = 0) -> Run:
    """Train on 20 examples, all in one batch, with the penalty off."""
    setup.net.l2 = 0.0
    tiny = setup.dataset.subset(train=20, seed=seed)
    return train(setup.net, tiny, setup.optimizer, steps=200, eval_every=10, seed=seed)


def dashboard_run(
    dataset: data.Dataset,
    lr: float,
    momentum: float,
    l2: float = 0.0,
    should_stop: StopRule | None = None,
    seed: int = 0,
) -> Steps:
    net, optimizer = make_net(dataset, seed, l2=l2), optim.Momentum(lr, momentum)
    for run in train_steps(
        net, dataset, optimizer, steps=DASHBOARD_STEPS, eval_every=40, seed=seed
    ):
        if should_stop and run.losses and should_stop(list(run.losses)):
            run.stop("your rule gave up on it")
        yield run


def gap_run(
    dataset: data.Dataset,
    images: int,
    lr: float,
    momentum: float,
    l2: float,
    seed: int = 0,
    eval_every: int = 25,
) -> Steps:
    """One hidden layer of 64 units, trained on a few images."""
    net = nn.mlp([dataset.features, 64, len(dataset.classes)], l2=l2, seed=seed)
    few = dataset.subset(train=images, val=LAB_VAL, seed=seed)
    optimizer = optim.Momentum(lr, momentum)
    return train_steps(net, few, optimizer, steps=GAP_STEPS, eval_every=eval_every, seed=seed)
