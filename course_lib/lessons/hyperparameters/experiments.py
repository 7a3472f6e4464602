"""The computations behind the lesson's labs, figures and claims."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from course_lib import Recipe, data, nn, optim
from course_lib.checks import Array
from course_lib.lessons.hyperparameters import recipes
from course_lib.search import LogUniform, Results, random_settings, run_trial, run_trials
from course_lib.training.recipe import as_recipe

Range = tuple[float, float]

BUDGET = 32  # a search in the lab may take as many steps as this many runs of its recipe
FAINT = 0.05  # the faint pictures are the usual ones times this

MAP_RATES = np.logspace(-5, 0, 21)
MAP_L2S = np.logspace(-6, -2, 3)
REPLAYS = 500

CANDIDATES = 32
SPLITS = 200


def build(recipe: Recipe, **settings: float) -> tuple[nn.Network, optim.Optimizer]:
    changed = recipe.but(**settings)
    return changed.new_network(), changed.new_optimizer()


def log_uniform(low: float, high: float, n: int, rng: np.random.Generator) -> Array:
    return 10 ** rng.uniform(np.log10(low), np.log10(high), size=n)


def trial_score(recipe: Recipe, **settings: float) -> float:
    """The accuracy of one trial, run just as a search would run it. If abandoned, it scores 0."""
    plan = recipe.data, recipe.steps, recipe.batch_size, recipe.seed
    return run_trial(partial(build, recipe), *plan, 0, settings).val_score or 0


def faint(dataset: data.Dataset) -> data.Dataset:
    """The same pictures with far less contrast: a problem that needs other settings."""
    return dataset.map(lambda X: X * FAINT)


def random_search(recipe: Recipe, lr: Range, l2: Range, trials: int = BUDGET) -> Iterator[Results]:
    plan = recipe.data, {"lr": LogUniform(*lr), "l2": LogUniform(*l2)}, trials, recipe.steps
    return run_trials(partial(build, recipe), *plan, batch_size=recipe.batch_size, seed=recipe.seed)


def typical_accuracy(results: Results) -> float:
    """The median over all trials, where an abandoned one scores 0."""
    return float(np.median([trial.val_score or 0 for trial in results.trials]))


def accuracy_by_length(
    recipe: Recipe | data.Dataset, rates: Sequence[float], lengths: Sequence[int]
) -> dict[int, Array]:
    """Every rate's validation accuracy after each length: all multiples of the first."""
    long = as_recipe(recipe, recipes.short).but(steps=max(lengths), val_size=None)
    histories = [long.but(lr=lr, eval_every=lengths[0]).train().history for lr in rates]
    scores = [dict(zip(each.step, each.val_score, strict=True)) for each in histories]
    return {steps: np.array([each.get(steps, np.nan) for each in scores]) for steps in lengths}


def score_map(recipe: Recipe) -> Array:
    """Accuracies, of shape (MAP_L2S, MAP_RATES). An abandoned trial scores what guessing would."""
    scores = np.array([[trial_score(recipe, lr=lr, l2=l2) for lr in MAP_RATES] for l2 in MAP_L2S])
    return np.where(scores > 0, scores, 1 / len(recipe.dataset.classes))


def read_map(scores: Array, lr: Array, l2: Array) -> Array:
    """The accuracy at any settings, interpolated on log scales."""
    rows = [np.interp(np.log(lr), np.log(MAP_RATES), row) for row in scores]
    shares = [np.interp(np.log(l2), np.log(MAP_L2S), one) for one in np.eye(len(MAP_L2S))]
    return np.sum(np.multiply(rows, shares), axis=0)


class Replay(NamedTuple):
    """Searches read off a map. In each array, the last axis runs over one search's trials."""

    lr: Array
    l2: Array
    accuracy: Array
    best: Array  # of each search


def replay(scores: Array, lowest: float, trials: int, seed: int = 0) -> tuple[Replay, Replay]:
    """The grid search, and many random searches, over rates from `lowest` to 1."""

    def read(across: Array, up: Array) -> Replay:
        lr = lowest * (MAP_RATES[-1] / lowest) ** across
        l2 = MAP_L2S[0] * (MAP_L2S[-1] / MAP_L2S[0]) ** up
        accuracy = read_map(scores, lr, l2)
        return Replay(lr, l2, accuracy, accuracy.max(axis=-1))

    side = np.linspace(0, 1, round(trials**0.5))
    grid = np.reshape(np.meshgrid(side, side), (2, -1))
    return read(*grid), read(*np.random.default_rng(seed).random((2, REPLAYS, trials)))


def mark_candidates(recipe: Recipe) -> Array:
    """Train a fine search near the recipe's rate. Entry (i, j) is 1 if net i gets picture j."""
    lr, val = recipe.setting("lr"), recipe.dataset.val
    space = {"lr": LogUniform(lr, lr / 0.3), "l2": LogUniform(1e-6, 1e-3)}
    quick, marks = recipe.but(val_size=1, eval_every=recipe.steps), []  # only the marks matter
    for number, settings in enumerate(random_settings(space, CANDIDATES, recipe.seed)):
        run = quick.reseeded(recipe.seed * CANDIDATES + number).but(**settings).train()
        marks.append(run.net.logits(val.X).argmax(axis=1) == val.y)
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
