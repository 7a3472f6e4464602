"""The computations behind the lesson's labs, figures and claims."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any

import numpy as np

from course_lib import Recipe, Run, data, nn, optim, training
from course_lib.analysis import layer_stats
from course_lib.checks import Array
from course_lib.lessons.ensembles import recipes
from course_lib.training.recipe import as_recipe

SHORT_STEPS = 100
MEASURE_EVERY = 20
VERSIONS = "latest weights", "average", "uncorrected average"
# Whether each member gets its own initial weights, and its own order of batches.
DIFFERENCES = {
    "start and batches": (True, True),
    "batches only": (False, True),
    "nothing": (False, False),
}

Score = tuple[float, float]  # loss, and accuracy or R^2


def member_steps(recipe: Recipe | data.Dataset | None = None, **changes: Any) -> training.Steps:
    return as_recipe(recipe, recipes.member).but(**changes).train_steps()


def members(recipe: Recipe | data.Dataset, cosine: bool = False) -> list[nn.Network]:
    """Five independent runs on the same examples, with a cosine schedule if asked."""
    recipe = as_recipe(recipe, recipes.member)
    recipe = recipe.but(schedule=optim.Cosine) if cosine else recipe
    return [recipe.reseeded(recipe.seed + i).train().net for i in range(5)]


def accuracy_by_size(nets: Sequence[nn.Network], split: data.Split) -> Array:
    """Entry k - 1 is the accuracy of an ensemble of k, averaged over every choice of k."""
    probs = [net.predict_proba(split.X) for net in nets]

    def accuracy(group: Sequence[Array]) -> float:
        return float(np.mean(np.mean(group, axis=0).argmax(axis=1) == split.y))

    sizes = range(1, len(nets) + 1)
    return np.array([np.mean([accuracy(g) for g in combinations(probs, k)]) for k in sizes])


def disagreement(nets: Sequence[nn.Network], X: Array) -> float:
    """How often two of the networks choose different classes, averaged over all pairs."""
    choices = [net.predict(X) for net in nets]
    return float(np.mean([a != b for a, b in combinations(choices, 2)]))


def rival_runs(recipe: Recipe, count: int, differ: str) -> Iterator[list[Run]]:
    """`count` networks, side by side. `differ` is a key of DIFFERENCES."""
    own_start, own_batches = DIFFERENCES[differ]
    each = [recipe.reseeded(recipe.seed + i) for i in range(count)]
    return training.side_by_side(
        each[i * own_batches].train_steps(each[i * own_start].new_network()) for i in range(count)
    )


def reordered(net: nn.Network, orders: Sequence[Array]) -> nn.Network:
    """A plain MLP's copy, with the units of each hidden layer in the given order."""
    twin = net.copy()
    for number, order in enumerate(orders, start=1):
        W, b = twin.tensors[f"linear{number}.W"], twin.tensors[f"linear{number}.b"]
        W_next = twin.tensors[f"linear{number + 1}.W"]
        W[:], b[:], W_next[:] = W[:, order], b[order], W_next[order]
    return twin


def shuffled_twin(net: nn.Network, seed: int = 0) -> nn.Network:
    """The same function as `net`, with its hidden units in a random order."""
    rng = np.random.default_rng(seed)
    return reordered(net, [rng.permutation(W.shape[1]) for W in list(net.weights.values())[:-1]])


def matched(net: nn.Network, model: nn.Network, X: Array) -> nn.Network:
    """`net`, with each unit moved to the place of a unit of `model` that acts like it on X."""
    orders, y = [], np.zeros(len(X), int)  # the units' inputs do not depend on the labels
    for theirs, ours in zip(layer_stats(model, X, y), layer_stats(net, X, y), strict=True):
        units = ours.inputs.shape[1]
        with np.errstate(all="ignore"):  # a constant unit has no correlation
            likeness = np.nan_to_num(np.corrcoef(theirs.inputs.T, ours.inputs.T)[:units, units:])
        order = np.empty(units, int)
        for _ in range(units):  # pair off the two most alike that are still free
            place, unit = np.unravel_index(likeness.argmax(), likeness.shape)
            order[place] = unit
            likeness[place, :] = likeness[:, unit] = -np.inf
        orders.append(order)
    return reordered(net, orders)


def val_scores(run: Run, params: Array) -> Score:
    """What the run's network would score with other parameters."""
    net = training.with_parameters(run.net, params, run.dataset.train.X[:2000])
    return net.evaluate(run.dataset.val.X, run.dataset.val.y)


@dataclass
class Averaged:
    """A run, and the validation scores of its weights and of their running averages."""

    run: Run
    decay: float
    steps: list[int] = field(default_factory=list)
    scores: dict[str, list[Score]] = field(default_factory=dict)


def averaged_run(
    recipe: Recipe, decay: float, average: Callable[[float], Any] = training.RunningAverage
) -> Iterator[Averaged]:
    """`average(decay)` must have `add(params)` and `params`."""
    corrected, plain, result = average(decay), training.RunningAverage(decay), None
    for run in recipe.train_steps():
        result = result or Averaged(run, decay)
        if run.status != "diverged":
            corrected.add(run.net.params.copy())
            plain.add(run.net.params)
            if run.step % MEASURE_EVERY == 0 or run.status == "finished":
                result.steps.append(run.step)
                versions = run.net.params, corrected.params, plain.total
                for name, params in zip(VERSIONS, versions, strict=True):
                    result.scores.setdefault(name, []).append(val_scores(run, params))
        yield result
