"""Short runs that start again from copies, with one thing changed."""

import copy

from course_lib import nn, optim
from course_lib.analysis.diagnosis.baseline import last
from course_lib.analysis.diagnosis.standing import Standing
from course_lib.checks import Array
from course_lib.data import Dataset
from course_lib.optim.schedules import Schedule
from course_lib.training import Run, train_steps

MAX_STEPS = 600  # of one probe
MAX_BATCH = 256


class Probes:
    """`data` is the sample of the run's data that `standing` scores on."""

    def __init__(self, run: Run, data: Dataset, standing: Standing) -> None:
        self.run, self.data, self.standing = run, data, standing
        self.steps = min(run.step if run.status == "finished" else run.total_steps, MAX_STEPS)

    def retrain(
        self,
        net: nn.Network | None = None,
        data: Dataset | None = None,
        optimizer: optim.Optimizer | None = None,
        rate_factor: float | Schedule = 1,
        steps: int | None = None,
    ) -> Array | None:
        """The validation outputs of a new start with these changes; None if it diverges."""
        optimizer, data = copy.deepcopy(optimizer or self.run.first_optimizer), data or self.data
        updates = train_steps(
            (net or self.run.first_net).copy(),
            data,
            optimizer if rate_factor == 1 else Rescaled(optimizer, rate_factor),
            steps=steps or self.steps,
            batch_size=min(self.run.batch_size, MAX_BATCH),
            eval_every=MAX_STEPS,
            seed=self.run.seed,
        )
        run = last(updates)
        return None if run.status == "diverged" else run.net.logits(data.val.X)


class Rescaled:
    """Any optimizer, with each step multiplied by `factor`: a number or a schedule."""

    def __init__(self, optimizer: optim.Optimizer, factor: float | Schedule) -> None:
        self.optimizer, self.factor, self.t = optimizer, factor, 0

    def step(self, x: Array, grad: Array) -> None:
        moved = x.astype(float)  # in float32 a tiny step would round to nothing
        self.optimizer.step(moved, grad)
        x += (self.factor(self.t) if callable(self.factor) else self.factor) * (moved - x)
        self.t += 1
