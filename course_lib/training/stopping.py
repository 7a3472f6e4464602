"""Ending a run early. Each takes the loop's steps and passes them on; `finish` runs them."""

import math
from contextlib import closing

import numpy as np

from course_lib.checks import require_count, require_range
from course_lib.nn import Network, softmax_cross_entropy
from course_lib.training.history import training_sample
from course_lib.training.loop import Steps, require_steps
from course_lib.training.run import Run


def stop_on_blowup(updates: Steps, factor: float = 3.0) -> Steps:
    """Give up once a batch loss is more than `factor` times the first.

    Under any loss but the plain cross-entropy, one outlier can do that to a batch. So there the
    loss of the history's training sample must have grown as much.
    """
    require_steps(updates)
    require_range("factor", factor, 1)

    def has_grown(loss: float, first: float) -> bool:
        return not loss <= first + (factor - 1) * abs(first)

    def is_confirmed(run: Run) -> bool:
        if run.net.loss_function is softmax_cross_entropy:
            return True
        sample = training_sample(run.dataset)
        with np.errstate(all="ignore"):
            return has_grown(run.net.evaluate(sample.X, sample.y)[0], run.history.train_loss[0])

    with closing(updates):
        for run in updates:
            if run.losses and has_grown(run.losses[-1], run.losses[0]) and is_confirmed(run):
                run.stop(f"the loss passed {factor:g} times its first value")
            yield run


def early_stopping(updates: Steps, patience: int = 5) -> Steps:
    """Stop after `patience` measurements with no new lowest validation loss.

    However the run ends, the network goes back to its best measured state.
    """
    require_steps(updates)
    require_count("patience", patience)
    best = BestSoFar()
    try:
        for run in updates:
            best.consider(run)
            if len(run.history.step) - 1 - best.index >= patience:
                run.stop("the validation loss stopped falling")
            yield run
    finally:
        updates.close()
        best.restore()


class BestSoFar:
    """A copy of the network at its lowest validation loss, since the first update."""

    def __init__(self) -> None:
        self.index, self.loss = 0, math.inf
        self.run: Run | None = None
        self.net: Network | None = None

    def consider(self, run: Run) -> None:
        self.run, history = run, run.history
        if history.step[-1] == run.step and history.val_loss[-1] < self.loss:
            self.index, self.loss = len(history.step) - 1, history.val_loss[-1]
            self.net = run.last_net.copy()

    def restore(self) -> None:
        if self.run is not None:
            self.consider(self.run)  # closing the loop may have added a last measurement
            if self.net is not None:
                self.run.net.restore(self.net)
                self.run.kept, self.run.saved_net = self.index, self.net
