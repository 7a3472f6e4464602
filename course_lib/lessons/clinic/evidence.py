"""The measurements that can be ordered for a run, and what each fault does to them."""

from copy import deepcopy
from functools import cached_property
from typing import NamedTuple

from course_lib import Run, train
from course_lib.analysis import LayerStats, gradcheck_network, layer_stats
from course_lib.analysis.gradients.report import Report
from course_lib.lessons.clinic.names import Chart, Fault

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
    """Which piece of evidence tells, and a sentence on what it shows."""

    evidence: Chart
    template: str

    @property
    def sentence(self) -> str:
        return self.template.format(chart=self.evidence)


SIGNS = {
    Fault.LABELS_OUT_OF_STEP: Sign(
        Chart.DATA, "With this fault, `{chart}` shows pictures that do not match their labels."
    ),
    Fault.UNSCALED_INPUTS: Sign(
        Chart.DATA,
        "With this fault, `{chart}` shows inputs whose mean and spread are far from 0 and 1.",
    ),
    Fault.WRONG_BACKWARD_PASS: Sign(
        Chart.GRADIENT_CHECK, "With this fault, `{chart}` shows the verdict 'bug'."
    ),
    Fault.TOO_MUCH_REGULARISATION: Sign(
        Chart.FIRST_LOSS, "With this fault, `{chart}` shows a penalty many times the cross-entropy."
    ),
    Fault.WEIGHTS_ZERO: Sign(
        Chart.LAYER_HISTOGRAMS,
        "With this fault, `{chart}` shows inputs of exactly 0 to every unit.",
    ),
    Fault.WEIGHTS_TOO_SMALL: Sign(
        Chart.LAYER_HISTOGRAMS,
        "With this fault, `{chart}` shows inputs centred on 0, whose spread shrinks "
        "at every layer.",
    ),
    Fault.WEIGHTS_TOO_LARGE: Sign(
        Chart.LAYER_HISTOGRAMS,
        "With this fault, `{chart}` shows a spread that grows at every layer.",
    ),
    Fault.SATURATING_SIGMOIDS: Sign(
        Chart.LAYER_HISTOGRAMS,
        "With this fault, `{chart}` shows outputs around 0.5, and a gradient that fades "
        "on its way back.",
    ),
    Fault.DEAD_RELUS: Sign(
        Chart.DEAD_UNITS,
        "With this fault, `{chart}` shows wide layers that are dead before the first step.",
    ),
    Fault.MODEL_TOO_SMALL: Sign(
        Chart.DEAD_UNITS,
        "With this fault, `{chart}` shows layers with only one or two units, dead or alive.",
    ),
    Fault.RATE_TOO_HIGH: Sign(
        Chart.LOSS_CURVES,
        "With this fault, `{chart}` shows a sound start, then a loss that leaps or blows up "
        "within a few steps.",
    ),
    Fault.RATE_TOO_LOW: Sign(
        Chart.UPDATE_RATIOS,
        "With this fault, `{chart}` shows hidden layers far below 1e-3 from the start, "
        "in a sound net.",
    ),
    Fault.NO_DECAY: Sign(
        Chart.UPDATE_RATIOS,
        "With this fault, `{chart}` shows ratios that stay high to the last step.",
    ),
    Fault.OVERFITTING: Sign(
        Chart.LOSS_CURVES,
        "With this fault, `{chart}` shows training accuracy at 100%, far above validation.",
    ),
    Fault.HEALTHY: Sign(
        Chart.LOSS_CURVES,
        "In a healthy run, `{chart}` shows both accuracies near 80% or above, and no wide gap.",
    ),
}
