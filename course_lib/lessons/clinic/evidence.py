"""The measurements that can be ordered for a run."""

from copy import deepcopy
from functools import cached_property

from course_lib import Run, train
from course_lib.analysis import LayerStats, gradcheck_network, layer_stats
from course_lib.analysis.gradients.report import Report
from course_lib.lessons.clinic.patients import Patient

SAMPLE = 500
TINY_STEPS = 150


class Evidence:
    """Each measurement is made when it is first asked for."""

    def __init__(self, patient: Patient) -> None:
        self.recipe, self.run = patient.recipe, patient.run
        self.X, self.y = self.run.dataset.train.X[:SAMPLE], self.run.dataset.train.y[:SAMPLE]

    @cached_property
    def first_loss(self) -> tuple[float, float]:
        """The cross-entropy and the L2 penalty before any step."""
        net = self.run.first_net
        penalty = sum(float((W**2).sum()) for W in net.weights.values()) * net.l2 / 2
        return net.evaluate(self.X, self.y)[0], penalty

    @cached_property
    def twenty(self) -> Run:
        """The run again on 20 examples, with the penalty off."""
        net, optimizer = self.run.first_net.copy(), deepcopy(self.run.first_optimizer)
        net.l2 = 0.0
        tiny = self.run.dataset.subset(20, 20)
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
