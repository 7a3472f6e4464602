"""The record of a training run."""

from dataclasses import dataclass, field
from typing import Literal

from course_lib.checks import Array
from course_lib.data import Dataset, Split
from course_lib.nn import Network
from course_lib.optim import Optimizer
from course_lib.training.history import History, training_sample
from course_lib.training.scores import score_of, score_text

Status = Literal["running", "finished", "stopped", "diverged"]


@dataclass(eq=False)
class Run:
    """What was trained, and how it went. `losses[i]` is the batch loss before update `i + 1`."""

    net: Network
    dataset: Dataset
    optimizer: Optimizer
    batch_size: int
    seed: int
    steps_per_epoch: int
    total_steps: int
    first_net: Network  # copies from before the first step, so that the run can be tried again
    first_optimizer: Optimizer
    losses: list[float] = field(default_factory=list)
    status: Status = "running"
    reason: str = ""
    kept: int = -1  # which history entry describes `last_net`; early stopping picks an earlier one
    saved_net: Network | None = None  # a copy made when the run ends: read it as `last_net`

    def __post_init__(self) -> None:
        self.task = self.net.task or self.dataset.task
        self._history = History(self.task)

    @property
    def history(self) -> History:
        """An ended run's last entry is taken when it is first read, so a dropped run is cheap."""
        if self.status != "running":
            self.measure()
        return self._history

    def measure(self, before: Array | None = None, sample: Split | None = None) -> None:
        """Add the present state to the history, once. `before` is the parameters one update ago.

        `sample` is `training_sample(dataset)`, if that is at hand.
        """
        if self._history.step[-1:] != [self.step]:
            sample = sample or training_sample(self.dataset)
            self._history.add(self.step, self.last_net, sample, self.dataset.val, before)

    @property
    def last_net(self) -> Network:
        """The network as this run left it, whatever has happened to `net` since.

        While the run is still going, this is `net` itself.
        """
        return self.saved_net or self.net

    @property
    def step(self) -> int:
        """The number of updates made so far."""
        return len(self.losses)

    @property
    def train_loss(self) -> float:
        return self.history.train_loss[self.kept]

    @property
    def train_score(self) -> float:
        return self.history.train_score[self.kept]

    @property
    def val_loss(self) -> float:
        return self.history.val_loss[self.kept]

    @property
    def val_score(self) -> float:
        return self.history.val_score[self.kept]

    train_accuracy = score_of("classification", "train_score")
    val_accuracy = score_of("classification", "val_score")
    train_r2 = score_of("regression", "train_score")
    val_r2 = score_of("regression", "val_score")

    def stop(self, reason: str) -> None:
        """Ask the loop to end before its next update. A run that has ended stays as it is."""
        self.end("stopped", reason)

    def end(self, status: Status, reason: str = "") -> None:
        """Record how the run ended, and the network that it ended with. The first ending stands."""
        if self.status == "running":
            self.status, self.reason = status, reason
            self.saved_net = self.net.copy()

    def __repr__(self) -> str:
        # "~" marks a figure whose last digits differ from one computer to the next.
        if self.status == "diverged":
            return f"Run diverged after ~{self.step} steps: {self.reason}"
        if self.status == "stopped":
            return f"Run stopped after ~{self.step} steps: {self.reason}"
        return (
            f"Run {self.status}, {self.step} steps: training loss ~{self.train_loss:.3f}, "
            f"{score_text(self.task, self.train_score, '~')}; "
            f"validation loss ~{self.val_loss:.3f}, {score_text(self.task, self.val_score, '~')}"
        )
