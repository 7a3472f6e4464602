"""The measurements that can be ordered for a run, and what each fault does to them."""

from copy import deepcopy
from functools import cached_property
from typing import NamedTuple

from course_lib import Run, train
from course_lib.analysis import LayerStats, gradcheck_network, layer_stats
from course_lib.analysis.gradients.report import Report

SAMPLE = 500
TINY_STEPS = 150


class Evidence:
    """Each measurement is made when it is first asked for."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self.X, self.y = run.dataset.train.X[:SAMPLE], run.dataset.train.y[:SAMPLE]

    @cached_property
    def first_loss(self) -> tuple[float, float]:
        """The cross-entropy and the L2 penalty before any step."""
        net = self.run.first_net
        penalty = sum(float((W**2).sum()) for W in net.weights.values()) * net.l2 / 2
        return net.evaluate(self.X, self.y)[0], penalty

    @cached_property
    def twenty(self) -> Run:
        """The run again on 20 examples, with the penalty off."""
        net, dataset = self.run.first_net.copy(), self.run.dataset
        net.l2 = 0.0
        tiny = dataset.subset(20, 20)
        optimizer = deepcopy(self.run.first_optimizer)
        return train(net, tiny, optimizer, steps=TINY_STEPS, eval_every=5)

    @cached_property
    def layers_before(self) -> list[LayerStats]:
        return layer_stats(self.run.first_net, self.X, self.y)

    @cached_property
    def layers_after(self) -> list[LayerStats]:
        """Empty if the run diverged, since its last weights mean nothing."""
        return [] if self.run.status == "diverged" else layer_stats(self.run.net, self.X, self.y)

    @cached_property
    def gradient_check(self) -> Report:
        return gradcheck_network(self.run.first_net, self.X, self.y, examples=8)


class Sign(NamedTuple):
    """Which piece of evidence tells, and what it shows."""

    evidence: str
    shows: str


SIGNS = {
    "labels out of step": Sign("data", "pictures that do not match their labels"),
    "unscaled inputs": Sign("data", "inputs whose mean and spread are far from 0 and 1"),
    "wrong backward pass": Sign("gradient check", "the verdict 'bug'"),
    "too much regularisation": Sign("first loss", "a penalty many times the cross-entropy"),
    "weights zero": Sign("layer histograms", "inputs of exactly 0 to every unit"),
    "weights too small": Sign(
        "layer histograms", "inputs centred on 0, whose spread shrinks at every layer"
    ),
    "weights too large": Sign("layer histograms", "a spread that grows at every layer"),
    "saturating sigmoids": Sign(
        "layer histograms", "outputs around 0.5, and a gradient that fades on its way back"
    ),
    "dead ReLUs": Sign("dead units", "wide layers that are dead before the first step"),
    "model too small": Sign("dead units", "layers with only one or two units, dead or alive"),
    "rate too high": Sign(
        "loss curves", "a sound start, then a loss that leaps or blows up within a few steps"
    ),
    "rate too low": Sign(
        "update ratios", "hidden layers far below 1e-3 from the start, in a sound net"
    ),
    "no decay": Sign("update ratios", "ratios that stay high to the last step"),
    "overfitting": Sign("loss curves", "training accuracy at 100%, far above validation"),
    "healthy": Sign("loss curves", "both accuracies near 80% or above, and no wide gap"),
}
