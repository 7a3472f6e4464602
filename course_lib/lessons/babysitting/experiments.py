"""The computations behind the lesson's labs, figures and claims."""

from collections.abc import Callable
from typing import NamedTuple

from course_lib import Recipe, Run, data, nn, optim, train
from course_lib.data import shuffle_labels
from course_lib.lessons.babysitting import recipes
from course_lib.training import Steps
from course_lib.training.recipe import as_recipe

StopRule = Callable[[list[float]], bool]


class Setup(NamedTuple):
    """The arguments of `train`."""

    net: nn.Network
    dataset: data.Dataset
    optimizer: optim.Optimizer


def mystery(name: str, recipe: Recipe | data.Dataset, seed: int = 0) -> Setup:
    """A fresh copy of broken set-up "A", "B" or "C". Reading on gives the answer away."""
    if name not in ("A", "B", "C"):
        raise ValueError(f'the mysteries are "A", "B" and "C", not {name!r}')
    recipe = as_recipe(recipe, recipes.base)
    return Setup(
        recipe.but(l2=1.0 if name == "C" else 0.0, seed=seed).new_network(),
        shuffle_labels(recipe.dataset, seed) if name == "A" else recipe.dataset,
        optim.Momentum(lr=1e-7 if name == "B" else 0.03),
    )


def overfit_twenty(setup: Setup, seed: int = 0) -> Run:
    """Train on 20 examples, all in one batch, with the penalty off."""
    setup.net.l2 = 0.0
    tiny = setup.dataset.subset(train=20, seed=seed)
    return train(setup.net, tiny, setup.optimizer, steps=200, eval_every=10, seed=seed)


def watched(recipe: Recipe, should_stop: StopRule | None) -> Steps:
    """The steps of a run that ends as soon as `should_stop(losses)` says so."""
    for run in recipe.train_steps():
        if should_stop and run.losses and should_stop(list(run.losses)):
            run.stop("your rule gave up on it")
        yield run
