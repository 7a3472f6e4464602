"""What counts as sound and as sick. None of it asks `diagnose`."""

from dataclasses import replace

import numpy as np
from sklearn.metrics import r2_score
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC, SVR

from course_lib import nn
from course_lib.checks import Array
from course_lib.data import Dataset
from course_lib.training import Run

MARGIN = 0.05  # of balanced validation accuracy, or of R^2
STANDARD_ERRORS = 2


def recalls(y: Array, predicted: Array) -> Array:
    return np.bincount(y, predicted == y) / np.bincount(y)


def predictions(run: Run) -> Array:
    with np.errstate(all="ignore"):
        return run.net.predict(run.dataset.val.X)


def score(run: Run) -> float:
    return score_of(run.dataset, predictions(run))


def score_of(dataset: Dataset, predicted: Array) -> float:
    """Balanced validation accuracy, or R^2."""
    if dataset.classes:
        return float(recalls(dataset.val.y, predicted).mean())
    return r2_score(dataset.val.y, predicted) if np.isfinite(predicted).all() else -np.inf


def baseline(dataset: Dataset) -> float:
    """The score of scikit-learn's support vector machine, with its default settings."""
    train, val = dataset.train, dataset.val
    gamma = 1 / (dataset.features * float(train.X.var()))
    # The default kernel, which is much quicker to compute as one matrix.
    machine = (SVC if dataset.classes else SVR)(kernel="precomputed")
    machine.fit(rbf_kernel(train.X, gamma=gamma), train.y)
    return score_of(dataset, machine.predict(rbf_kernel(val.X, train.X, gamma)))


def is_sound(run: Run, baseline_score: float) -> bool:
    return run.status != "diverged" and baseline_score - score(run) <= MARGIN


def influences(run: Run) -> Array:
    """How far each validation row pulls the score from its mean."""
    y, predicted = run.dataset.val.y, predictions(run)
    if not run.dataset.classes:
        misses = (predicted - y) ** 2 / y.var()
        return (misses.mean() - misses) / len(y)
    counts = np.bincount(y)
    return ((predicted == y) - recalls(y, predicted)[y]) / (counts[y] * len(counts))


def clearly_beats(better: Run, worse: Run) -> bool:
    """By the margin, and by more than the noise of a comparison on the same validation rows."""
    standard_error = np.linalg.norm(influences(better) - influences(worse))
    return score(better) - score(worse) >= max(MARGIN, STANDARD_ERRORS * standard_error)


def falls_behind(run: Run, twin: Run) -> bool:
    return run.status == "diverged" or clearly_beats(twin, run)


def falls_behind_on_true_targets(run: Run, twin: Run) -> bool:
    return falls_behind(replace(run, dataset=twin.dataset), twin)


def recall_collapses(run: Run, twin: Run) -> bool:
    """The twin finds at least half of the rarest class, and the run at most a third as many."""
    rare = np.bincount(run.dataset.train.y).argmin()
    before, after = (recalls(r.dataset.val.y, predictions(r))[rare] for r in (twin, run))
    return before >= 0.5 and after <= before / 3


def memorises(run: Run) -> bool:
    return run.train_score >= 0.85 and run.train_score - run.val_score >= 0.1


def dead_share(run: Run) -> float:
    """The largest share, in any layer, of units that are silent on all the training rows."""
    net, x, shares = run.net, run.dataset.train.X, [0.0]
    for layer in net.layers:
        params = [net.tensors[name] for name in layer.tensors()]
        with np.errstate(all="ignore"):
            x, _ = layer.forward(x, params, training=False)
        if isinstance(layer, nn.Activation):
            shares.append(float(np.mean(~x.reshape(-1, x.shape[-1]).any(axis=0))))
    return max(shares)


def mostly_dead(run: Run) -> bool:
    return dead_share(run) > 0.5


def mostly_alive(run: Run) -> bool:
    return dead_share(run) < 0.5


def stays_finite(run: Run) -> bool:
    return run.status != "diverged"
