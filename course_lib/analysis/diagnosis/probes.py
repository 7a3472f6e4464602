"""Short runs that start again from copies, with one thing changed."""

import copy
from dataclasses import dataclass, field

from course_lib import nn, optim
from course_lib.analysis.diagnosis.baseline import last
from course_lib.analysis.diagnosis.standing import Standing
from course_lib.analysis.diagnosis.translation import Translator
from course_lib.checks import Array
from course_lib.data import Dataset
from course_lib.optim.schedules import Schedule
from course_lib.training import Run, train_steps

MAX_STEPS = 600  # of one probe
MAX_BATCH = 256


class Probes:
    """They train on the sample of the run's data that `standing` scores on."""

    def __init__(self, run: Run, translator: Translator, standing: Standing) -> None:
        self.run, self.translator, self.standing = run, translator, standing
        self.sample, self.data = translator.sample, translator.sample.data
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
        return None if run.status == "diverged" else self.translator(run.net, data, data.val.X)


@dataclass(eq=False)
class Rescaled(optim.Wrapper):
    """Any optimizer, with each step multiplied by `factor`: a number or a schedule."""

    factor: float | Schedule = 1.0
    t: int = field(default=0, init=False)

    def step(self, x: Array, grad: Array) -> None:
        moved = x.astype(float)  # in float32 a tiny step would round to nothing
        self.optimizer.step(moved, grad)
        x += (self.factor(self.t) if callable(self.factor) else self.factor) * (moved - x)
        self.t += 1
