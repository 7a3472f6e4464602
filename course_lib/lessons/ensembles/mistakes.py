"""Known ways to get the lesson's exercises wrong."""

from collections.abc import Callable, Iterable
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from course_lib import nn
from course_lib.checks import Array
from course_lib.ui import Mistake

Loss = Callable[[Array, Array], Any]  # of probabilities of shape (M, N, C), and labels


def surprise(probs: Array, labels: Array) -> Array:
    """Each member's loss on each example."""
    return -np.log(probs[:, np.arange(len(labels)), labels])


def mean_loss(probs: Array, labels: Array) -> float:
    return surprise(probs, labels).mean()


def losses_by(
    members: Loss = mean_loss,
    ensemble: Loss = mean_loss,
    pool: Callable[[Array], Array] = lambda probs: probs.mean(axis=0),
) -> Loss:
    """`two_losses`, with these two losses and an ensemble that answers `pool(probs)`."""
    return lambda probs, labels: (members(probs, labels), ensemble(pool(probs)[None], labels))


def in_either(*slips: Loss) -> list[Loss]:
    """`two_losses` with each slip in both of its numbers, in the first and in the second."""
    pairs = [[(slip, slip), (slip, mean_loss), (mean_loss, slip)] for slip in slips]
    return [losses_by(*pair) for pair in chain(*pairs)]


TWO_LOSSES = [
    Mistake(
        "the logarithm comes before the mean",
        "Both numbers are the members' loss. For the ensemble, average the probabilities over the "
        "members first, and take the logarithm afterwards.",
        lambda p, y: (mean_loss(p, y),) * 2,
    ),
    Mistake(
        "the mean comes before the logarithm",
        "Both numbers are the ensemble's loss. For the members, take the logarithm of each one's "
        "own probabilities, and average afterwards.",
        lambda p, y: (losses_by()(p, y)[1],) * 2,
    ),
    Mistake(
        "the two are swapped",
        "Return the members' loss first and the ensemble's second.",
        lambda p, y: losses_by()(p, y)[::-1],
    ),
    Mistake(
        "sum for mean",
        "The ensemble's loss is that of the sum of the members' probabilities. They must add up "
        "to 1, so divide by the number of members.",
        losses_by(pool=lambda p: p.sum(axis=0)),
    ),
    Mistake(
        "the members are not averaged",
        "The first result is each member's loss, or their sum. It should be their mean.",
        losses_by(members=lambda p, y: surprise(p, y).mean(axis=1)),
        losses_by(members=lambda p, y: surprise(p, y).mean(axis=1).sum()),
    ),
    Mistake(
        "averaged over the examples",
        "The ensemble's loss is what comes of averaging over the examples before the logarithm. "
        "Only the members, along axis 0, are averaged before it.",
        lambda p, y: (mean_loss(p, y), -np.log(np.exp(-surprise(p, y)).mean(axis=1)).mean()),
        lambda p, y: (mean_loss(p, y), -np.log(np.exp(-surprise(p, y)).mean())),
    ),
    Mistake(
        "the examples are not averaged",
        "A loss is one number, the mean over the examples. Here there is a sum over them, or a "
        "value for each.",
        *in_either(
            lambda p, y: surprise(p, y).mean(axis=0).sum(),
            lambda p, y: surprise(p, y).mean(axis=0),
        ),
        losses_by(lambda p, y: surprise(p, y).sum(), lambda p, y: surprise(p, y).sum()),
    ),
    Mistake(
        "every example is paired with every label",
        "That happens with an index such as `[:, :, labels]`, which gives shape (M, N, N). To take "
        "one class for each example, index the examples too, with `np.arange(len(labels))`.",
        *in_either(lambda p, y: -np.log(p[:, :, y]).mean()),
    ),
    Mistake(
        "the labels are ignored",
        "A loss here does not depend on the labels. Cross-entropy takes the logarithm of the "
        "probability of the right class, and of no other.",
        *in_either(
            lambda p, y: -np.log(p).mean(),
            lambda p, y: -np.log(p.max(axis=2)).mean(),
            lambda p, y: -(p * np.log(p)).sum(axis=2).mean(),
        ),
    ),
    Mistake(
        "divided by the number of classes",
        "That happens when a product with one-hot labels is averaged over the classes too. Sum "
        "over the classes, and average over the rest.",
        *in_either(lambda p, y: mean_loss(p, y) / p.shape[2]),
    ),
    Mistake(
        "softmax applied twice",
        "This is the loss after a softmax, which `nn.softmax_cross_entropy` also applies. These "
        "are probabilities already, and so is their mean.",
        *in_either(lambda p, y: mean_loss(nn.softmax(p), y)),
    ),
    Mistake(
        "the sign is wrong",
        "The logarithm of a probability is negative, and a loss should be positive.",
        *in_either(lambda p, y: -mean_loss(p, y)),
    ),
    Mistake(
        "not the natural logarithm",
        "The result is that of another base, or of no logarithm. Cross-entropy uses `np.log`.",
        *in_either(
            lambda p, y: mean_loss(p, y) / np.log(2),
            lambda p, y: mean_loss(p, y) / np.log(10),
            lambda p, y: -np.exp(-surprise(p, y)).mean(),
        ),
    ),
]


def saving(
    snapshots: Iterable[tuple[int, Array]],
    every: int,
    keep: Callable[[Array], Any] = np.copy,
    is_due: Callable[[int, int], bool] = lambda step, every: step % every == 0,
    combine: Callable[[list[Array]], Any] = lambda saved: np.mean(saved, axis=0),
) -> Any:
    """`checkpoint_mean`, with any of its three parts replaced."""
    return combine([keep(params) for step, params in snapshots if is_due(step, every)])


CHECKPOINT_MEAN = [
    Mistake(
        "it returns the last weights",
        "The result is the final network's weights, as happens when everything saved goes on "
        "changing with `params`. What does `np.shares_memory` say of an entry and `params`?",
        partial(saving, keep=np.asarray),
    ),
    Mistake(
        "the wrong steps count",
        "The mean is over other steps than the checkpoints, which are the multiples of `every`.",
        partial(saving, is_due=lambda step, every: True),
        partial(saving, is_due=lambda step, every: step % every != 0),
        partial(saving, is_due=lambda step, every: step % every == 1),
        partial(saving, is_due=lambda step, every: (step - 1) % every == 0),
        partial(saving, is_due=lambda step, every: (step + 1) % every == 0),
    ),
    Mistake(
        "one checkpoint only",
        "The result is a single checkpoint, as happens when each replaces the one before, or when "
        "the `return` is inside the loop.",
        partial(saving, combine=lambda saved: saved[0]),
        partial(saving, combine=lambda saved: saved[-1]),
    ),
    Mistake(
        "averaged over the parameters",
        "Each parameter needs its own mean over the checkpoints, which lie along axis 0.",
        *(
            partial(saving, keep=keep, combine=partial(np.mean, axis=axis))
            for keep in (np.copy, np.asarray)
            for axis in (None, 1)
        ),
    ),
    Mistake(
        "sum for mean",
        "The result is the sum of the checkpoints. Divide by their number.",
        partial(saving, combine=partial(np.sum, axis=0)),
    ),
    Mistake(
        "a method is saved in place of an array",
        "That happens when its brackets are missing: `params.copy()` makes the copy.",
        partial(saving, keep=lambda params: params.copy),
    ),
]

Update = Callable[[Any, Array, float, int], Any]  # of the total, the parameters, the decay and t
Divisor = Callable[[float, int], float]  # of the decay and t


def averaging(
    update: Update = lambda a, x, decay, t: decay * a + (1 - decay) * x,
    divisor: Divisor = lambda decay, t: 1 - decay**t,
) -> type:
    """The class `Average`, with either of its two formulas replaced."""

    class Average:
        def __init__(self, decay: float) -> None:
            self.decay, self.t, self.total = decay, 0, 0.0

        def add(self, params: Array) -> None:
            self.t += 1
            self.total = update(self.total, params, self.decay, self.t)

        @property
        def params(self) -> Any:
            return np.divide(self.total, divisor(self.decay, self.t))

    return Average


def corrected_or_not(*updates: Update) -> list[type]:
    return [*map(averaging, updates), *(averaging(each, lambda decay, t: 1) for each in updates)]


def swapped(a: Any, x: Array, decay: float, t: int) -> Array:
    return (1 - decay) * a + decay * x


AVERAGE = [
    Mistake(
        "no correction",
        "The result is the bare total, which starts at 0 and so is too small. Divide it by "
        "`1 - decay**t`.",
        averaging(divisor=lambda decay, t: 1),
    ),
    Mistake(
        "the count is off by one",
        "The correction is that of a neighbouring step. `t` is the number of calls to `add` so "
        "far: 1 after the first.",
        averaging(divisor=lambda decay, t: 1 - decay ** (t + 1)),
        averaging(divisor=lambda decay, t: 1 - decay ** (t - 1)),
    ),
    Mistake(
        "the correction never changes",
        "It acts as if the divisor were the same at every step, as happens when `self.t` stays put "
        "or goes unused. Give the new weights the share `1 - decay`, and after `t` calls to `add` "
        "divide the total by `1 - decay**t`.",
        averaging(divisor=lambda decay, t: 0),
        averaging(divisor=lambda decay, t: 1 - decay),
    ),
    Mistake(
        "the wrong correction",
        "The total is scaled by the wrong number. Divide it by `(1 - decay**t)`, where the power "
        "applies to `decay` alone.",
        averaging(divisor=lambda decay, t: (1 - decay) ** t),
        averaging(divisor=lambda decay, t: decay**t),
        averaging(divisor=lambda decay, t: 1 - decay * t),
        averaging(divisor=lambda decay, t: 1 / (1 - decay**t)),
        averaging(divisor=lambda decay, t: t),
    ),
    Mistake(
        "the shares are swapped",
        "`decay` is the share of the old total that stays. The new weights get `1 - decay`.",
        *corrected_or_not(swapped),
        averaging(swapped, lambda decay, t: 1 - (1 - decay) ** t),
    ),
    Mistake(
        "the old total is counted twice",
        "It is kept whole as well as with the share `decay`, as happens with `+=` in place of `=`.",
        *corrected_or_not(lambda a, x, decay, t: a + decay * a + (1 - decay) * x),
    ),
    Mistake(
        "the two shares do not add up to 1",
        "In each step the old total keeps the share `decay`, and the new weights get `1 - decay`.",
        *corrected_or_not(
            lambda a, x, decay, t: a + (1 - decay) * x,
            lambda a, x, decay, t: (1 - decay) * x,
        ),
        averaging(lambda a, x, decay, t: decay * a + x),
    ),
    Mistake(
        "every step counts alike",
        "That is the plain mean. A running average shrinks the old total by `decay` at each step.",
        averaging(lambda a, x, decay, t: a + x, lambda decay, t: t),
    ),
    Mistake(
        "the correction is stored",
        "Earlier steps are corrected again and again, as happens when the corrected value is "
        "written back into the total. Divide only what `params` returns.",
        *corrected_or_not(lambda a, x, decay, t: (decay * a + (1 - decay) * x) / (1 - decay**t)),
    ),
    Mistake(
        "started at the first weights",
        "That is a real alternative, but it leaves the first, nearly untrained weights with a "
        "large share. Here, start at 0 and correct.",
        *corrected_or_not(lambda a, x, decay, t: decay * a + (1 - decay) * x if t > 1 else +x),
    ),
]
