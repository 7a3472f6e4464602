"""Reading a network's outputs as if it had been trained with the task's plain loss.

Each loss has its own best outputs. Class weights shift the logits, label smoothing shrinks them,
and a quantile loss aims above or below the mean. None of that is a fault. So we find the stretch
and shift that the network's loss would give to a plain model's outputs, and undo them.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from course_lib import nn, optim
from course_lib.analysis.diagnosis.anatomy import ends_linear, needs_logits
from course_lib.analysis.diagnosis.baseline import Baseline, fit_net, plain_net
from course_lib.analysis.diagnosis.linear import fitted_to
from course_lib.analysis.diagnosis.sampling import Sample
from course_lib.checks import Array
from course_lib.data import Dataset, Split

STEPS, DRAWS = 150, 2000
LEAST_STRETCH = 0.05
SHARPNESSES = 2.0 ** np.arange(-2, 6, 0.5)


class Line(NamedTuple):
    """What the loss wants is `stretch * outputs + shift`."""

    stretch: Array
    shift: Array

    def __call__(self, outputs: Array) -> Array:
        return self.stretch * outputs + self.shift

    def undo(self, wanted: Array) -> Array:
        return (wanted - self.shift) / self.stretch


class Translator:
    """Gives standard outputs for `net`, and for any other network with its loss."""

    def __init__(self, net: nn.Network, sample: Sample, baseline: Baseline) -> None:
        self.net, self.sample, self.task, self.baseline = net, sample, sample.task, baseline
        self.is_plain, self.is_log = net.loss_function is self.task.plain_loss, False
        X, y, targets = sample.data.train.X[:8], sample.data.train.y[:8], sample.targets
        self.width = net.outputs(X).shape[1]
        # Such outputs may be a mean and a variance, or probabilities. No line reads those.
        self.is_foreign = not self.is_plain and (
            self.width != self.task.outputs
            if targets
            else not (needs_logits(net, X, y) or ends_linear(net, X))
        )
        self.line = Line(targets.spread, targets.mean) if targets else Line(np.ones(1), np.zeros(1))
        if not (self.is_plain or self.is_foreign):
            self._fit_line(
                min(baseline.rivals, key=lambda each: self.task.loss(each, sample.val.y))
            )

    def __call__(self, net: nn.Network, data: Dataset, X: Array) -> Array:
        """The standard outputs for the rows X, of a network that has been trained on `data`."""
        if self.is_foreign:
            seen = Split(net.outputs(data.train.X[self.sample.usual]), self.sample.train.y)
            return self._calibrated(net.outputs(X), seen)
        if self.is_log:  # an exponential can make one strange row outweigh all the others
            return self.line.undo(np.exp(net.outputs(X))).clip(max=self.sample.train.y.max(axis=0))
        if self.sample.targets:
            return self.line.undo(data.in_original_units(net.outputs(X)))
        return net.logits(X) if self.is_plain else self.line.undo(net.logits(X))

    def keeps_up(self, net: nn.Network) -> bool:
        """Whether, by a loss of its own, it goes nearly as far from guessing as a plain model.

        Some losses are harder to learn from, so the plain network is also trained with this one.
        """
        if self.is_plain or self.is_foreign:
            return False
        val = self.sample.data.val
        guessing = np.zeros_like(self.rival) + self.task.log_shares
        best, worst = (self._loss(self.line(each), val.y)[0] for each in (self.rival, guessing))

        def progress(net: nn.Network, X: Array) -> float:
            return (worst - net.score_outputs(net.outputs(X), val.y)[0]) / max(worst - best, 1e-300)

        ours = progress(net, val.X)
        if not 0.2 < ours < 0.9:
            return ours >= 0.9
        peer = plain_net(self.baseline.train.X.shape[1], self.width, net.loss_function)
        train = Split(self.baseline.train.X, self.sample.data.train.y[self.sample.usual])
        peer = fit_net(peer, train, self.sample.data.classes)
        return ours > 0.85 * progress(peer, self.baseline.val.X) > 0.3

    def _calibrated(self, outputs: Array, seen: Split) -> Array:
        """Fitted to the answers of `seen`, whose X is outputs too. A classifier's answers stay."""
        if not np.isfinite(seen.X).all():
            return np.full((len(outputs), self.task.outputs), np.nan)
        if self.sample.targets:
            return self.task.fit_linear(seen)(outputs)
        return outputs * min(SHARPNESSES, key=lambda each: self.task.loss(each * seen.X, seen.y))

    def _loss(self, outputs: Array, y: Array) -> tuple[float, Array]:
        """The network's loss and its gradient, for logits or for predictions of the targets."""
        if self.is_log:
            rates = np.maximum(outputs, y.mean(axis=0) / 20)
            value, gradient = self.net.score_outputs(np.log(rates), y)
            return value, gradient / rates * (rates == outputs)
        if self.width < self.task.outputs:  # the logit of class 1 alone
            value, gradient = self.net.score_outputs(outputs[:, 1:] - outputs[:, :1], y)
            return value, np.hstack([-gradient, gradient])
        return self.net.score_outputs(outputs, y)

    def _fit_line(self, rival: Array) -> None:
        if self.sample.targets:
            self.rival = outputs = fitted_to(rival, self.sample.val.y)
            y = self.sample.data.val.y
            self.is_log = wants_logarithms(self.net, y)
        else:
            self.rival = tamed(rival)
            outputs, y = with_drawn_labels(self.rival)
        line = best_line(lambda each: self._loss(each, y)[1], outputs, self.line)
        if np.isfinite(line(outputs)).all():
            self.line = line


def wants_logarithms(net: nn.Network, y: Array) -> bool:
    """Whether the loss prefers the targets' logarithms to the targets, as Poisson's does."""
    targets = y.reshape(len(y), -1).astype(float)
    if targets.min() < 0 or not targets.any():
        return False
    logs = np.log(np.maximum(targets, targets.mean() / 100))
    by_logs, by_targets = (net.score_outputs(each, y)[0] for each in (logs, targets))
    return bool(np.isfinite(by_logs) and not by_targets <= by_logs)


def best_line(gradient_of: Callable[[Array], Array], outputs: Array, start: Line) -> Line:
    """Descend from `start`, in steps of its own size. One stretch may serve all the columns."""
    stretches = len(start.stretch)
    moves = np.concatenate([np.ones(stretches), np.zeros(outputs.shape[1])])
    optimizer = optim.Scheduled(optim.Adam(beta2=0.9, eps=1e-30), lr=optim.Cosine(0.15, STEPS))
    for _ in range(STEPS):
        slopes = gradient_of(start(moves[:stretches] * outputs + moves[stretches:]))
        by_stretch = (slopes * outputs).reshape(-1, stretches).sum(axis=0)
        optimizer.step(moves, np.concatenate([by_stretch, slopes.sum(axis=0)]))
        moves[:stretches] = np.maximum(moves[:stretches], LEAST_STRETCH)
    return Line(start.stretch * moves[:stretches], start(moves[stretches:]))


def tamed(logits: Array) -> Array:
    """The same probabilities, near enough, from logits that are centred and not huge."""
    logits = np.maximum(logits - logits.max(axis=1, keepdims=True), -20).astype(float)
    return logits - logits.mean(axis=1, keepdims=True)


def with_drawn_labels(logits: Array) -> tuple[Array, Array]:
    """Rows, and labels drawn with their probabilities: cross-entropy would change nothing."""
    logits = logits[np.sort(np.resize(np.arange(len(logits)), DRAWS))]
    chances = np.arange(DRAWS) * (np.sqrt(5) - 1) / 2 % 1  # evenly spread, so with little luck
    labels = np.sum(nn.softmax(logits).cumsum(axis=1)[:, :-1] < chances[:, None], axis=1)
    return logits, labels
