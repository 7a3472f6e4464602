"""The computations behind the lesson's labs, figures and claims."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from course_lib import Run, data, nn, optim, train
from course_lib.checks import Array
from course_lib.search import LogUniform, Results, Trial, random_settings, run_trial, run_trials

Range = tuple[float, float]

BATCH = 128
TRIAL_STEPS = 100
BUDGET = 3200  # training steps for one search in the lab
LAB_VAL = 1000  # searches measure often, so they use this many validation images
FAINT = 0.05  # the faint pictures are the usual ones times this

MAP_RATES = np.logspace(-5, 0, 21)
MAP_L2S = np.logspace(-6, -2, 3)
REPLAYS = 500

CANDIDATES = 32
SPLITS = 200


def build(
    dataset: data.Dataset,
    lr: float,
    l2: float = 0.0,
    keep_prob: float = 1.0,
    momentum: float = 0.9,
    seed: int = 0,
) -> tuple[nn.Network, optim.Optimizer]:
    """The lesson's network, with one hidden layer of 64 units, and its optimizer."""
    sizes = [dataset.features, 64, len(dataset.classes)]
    return nn.mlp(sizes, l2=l2, keep_prob=keep_prob, seed=seed), optim.Momentum(lr, momentum)


def log_uniform(low: float, high: float, n: int, rng: np.random.Generator) -> Array:
    return 10 ** rng.uniform(np.log10(low), np.log10(high), size=n)


def run_to_end(
    dataset: data.Dataset, steps: int, seed: int = 0, every: int | None = None, **settings: float
) -> Run:
    """One run, with no rule to abandon it. It is measured `every` so many steps."""
    net, optimizer = build(dataset, seed=seed, **settings)
    return train(net, dataset, optimizer, steps=steps, eval_every=every or steps, seed=seed)


def short_trial(dataset: data.Dataset, seed: int = 0, **settings: float) -> Trial:
    """One trial, just as a search would run it."""
    make = partial(build, dataset, seed=seed)
    return run_trial(make, dataset, TRIAL_STEPS, BATCH, seed, 0, settings)


def faint(dataset: data.Dataset) -> data.Dataset:
    """The same pictures with far less contrast: a problem that needs other settings."""
    return dataset.map(lambda X: X * FAINT)


def budget_search(
    dataset: data.Dataset, lr: Range, l2: Range, steps: int, momentum: float = 0.9, seed: int = 0
) -> Iterator[Results]:
    """A random search of as many trials of `steps` steps as the budget pays for."""
    space = {"lr": LogUniform(*lr), "l2": LogUniform(*l2)}
    make = partial(build, dataset, momentum=momentum, seed=seed)
    return run_trials(make, dataset, space, BUDGET // steps, steps, seed=seed)


def typical_accuracy(results: Results) -> float:
    """The median over all trials, where an abandoned one scores 0."""
    return float(np.median([trial.val_accuracy or 0 for trial in results.trials]))


def accuracy_by_length(
    dataset: data.Dataset, rates: Sequence[float], lengths: Sequence[int], seed: int = 0
) -> dict[int, Array]:
    """Every rate's validation accuracy after each length: all multiples of the first."""
    runs = [run_to_end(dataset, max(lengths), seed, lengths[0], lr=lr) for lr in rates]
    scores = [dict(zip(run.history.step, run.history.val_accuracy, strict=True)) for run in runs]
    return {steps: np.array([each.get(steps, np.nan) for each in scores]) for steps in lengths}


@dataclass
class ScoreMap:
    """Measured accuracies, with a row for each of MAP_L2S and a column for each of MAP_RATES."""

    accuracy: Array

    @classmethod
    def measure(cls, dataset: data.Dataset, seed: int = 0) -> "ScoreMap":
        """An abandoned trial scores what guessing would."""
        trials = [[short_trial(dataset, seed, lr=lr, l2=l2) for lr in MAP_RATES] for l2 in MAP_L2S]
        guessing = 1 / len(dataset.classes)
        return cls(np.array([[each.val_accuracy or guessing for each in row] for row in trials]))

    def at(self, lr: Array, l2: Array) -> Array:
        """The accuracy at any settings, interpolated on log scales."""
        rows = [np.interp(np.log(lr), np.log(MAP_RATES), row) for row in self.accuracy]
        shares = [np.interp(np.log(l2), np.log(MAP_L2S), one) for one in np.eye(len(MAP_L2S))]
        return np.sum(np.multiply(rows, shares), axis=0)


@dataclass
class Replay:
    """Searches read off a map. In each array, the last axis runs over one search's trials."""

    lr: Array
    l2: Array
    accuracy: Array

    @property
    def best(self) -> Array:
        return self.accuracy.max(axis=-1)


def replay(scores: ScoreMap, lowest: float, trials: int, seed: int = 0) -> tuple[Replay, Replay]:
    """The grid search, and many random searches, over rates from `lowest` to 1."""

    def read(across: Array, up: Array) -> Replay:
        lr = lowest * (MAP_RATES[-1] / lowest) ** across
        l2 = MAP_L2S[0] * (MAP_L2S[-1] / MAP_L2S[0]) ** up
        return Replay(lr, l2, scores.at(lr, l2))

    side = np.linspace(0, 1, round(trials**0.5))
    grid = np.reshape(np.meshgrid(side, side), (2, -1))
    return read(*grid), read(*np.random.default_rng(seed).random((2, REPLAYS, trials)))


def mark_candidates(dataset: data.Dataset, seed: int = 0) -> Array:
    """Train the trials of a fine search. Entry (i, j) is 1 if net i gets validation image j."""
    space = {"lr": LogUniform(0.03, 0.1), "l2": LogUniform(1e-6, 1e-3)}
    quick, marks = dataset.subset(val=1), []  # the marking below is the only measurement needed
    for number, settings in enumerate(random_settings(space, CANDIDATES, seed)):
        run = run_to_end(quick, TRIAL_STEPS, seed * CANDIDATES + number, None, **settings)
        marks.append(run.net.logits(dataset.val.X).argmax(axis=1) == dataset.val.y)
    return np.array(marks, dtype=np.float32)


def split_scores(marks: Array, images: int, seed: int = 0) -> tuple[Array, Array]:
    """Each candidate's accuracy on `images` of the images, and on all the others.

    Each row is another random split of the images, with the candidates in another order.
    """
    rng, total = np.random.default_rng(seed), marks.shape[1]
    chosen = np.zeros((SPLITS, total), dtype=np.float32)
    for row in chosen:
        row[rng.choice(total, images, replace=False)] = 1
    right = chosen @ marks.T
    order = rng.random(right.shape).argsort(axis=1)
    seen, fresh = right / images, (marks.sum(axis=1) - right) / (total - images)
    return np.take_along_axis(seen, order, axis=1), np.take_along_axis(fresh, order, axis=1)


def winners_scores(seen: Array, fresh: Array) -> tuple[Array, Array]:
    """The mean scores of a winner chosen on `seen`. Entry k - 1 is for the best of k."""
    winners = np.stack([seen[:, : k + 1].argmax(axis=1) for k in range(seen.shape[1])], axis=1)
    rows = np.arange(len(seen))[:, None]
    return seen[rows, winners].mean(axis=0), fresh[rows, winners].mean(axis=0)
