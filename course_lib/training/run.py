"""The record of a training run."""

from dataclasses import dataclass, field
from typing import Literal

from course_lib.data import Dataset
from course_lib.nn import Network
from course_lib.optim import Optimizer

Status = Literal["running", "finished", "stopped", "diverged"]


@dataclass(eq=False)
class History:
    """Measurements taken now and then, in evaluation mode and without the L2 penalty.

    Entry `i` of each list was taken after `step[i]` updates. The training figures come from a
    fixed sample of at most 2,000 examples. `update_ratio` holds, for each weight matrix, the norm
    of the latest update over the norm of the weights (NaN where there was no update to measure).
    """

    step: list[int] = field(default_factory=list)
    train_loss: list[float] = field(default_factory=list)
    train_accuracy: list[float] = field(default_factory=list)
    val_loss: list[float] = field(default_factory=list)
    val_accuracy: list[float] = field(default_factory=list)
    update_ratio: dict[str, list[float]] = field(default_factory=dict)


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
    history: History = field(default_factory=History)
    status: Status = "running"
    reason: str = ""
    kept: int = -1  # which history entry describes `last_net`; early stopping picks an earlier one
    saved_net: Network | None = None  # a copy made when the run ends: read it as `last_net`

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
    def train_accuracy(self) -> float:
        return self.history.train_accuracy[self.kept]

    @property
    def val_loss(self) -> float:
        return self.history.val_loss[self.kept]

    @property
    def val_accuracy(self) -> float:
        return self.history.val_accuracy[self.kept]

    def stop(self, reason: str) -> None:
        """Ask the loop to end before its next update. A run that has ended stays as it is."""
        self.end("stopped", reason)

    def end(self, status: Status, reason: str = "", save_net: bool = True) -> None:
        """Record how the run ended, and the network that it ended with. The first ending stands."""
        if self.status == "running":
            self.status, self.reason = status, reason
            self.saved_net = self.net.copy() if save_net else None

    def __repr__(self) -> str:
        # "~" marks a figure whose last digits differ from one computer to the next.
        if self.status == "diverged":
            return f"Run diverged after ~{self.step} steps: {self.reason}"
        if self.status == "stopped":
            return f"Run stopped after ~{self.step} steps: {self.reason}"
        return (
            f"Run {self.status}, {self.step} steps: training loss ~{self.train_loss:.3f}, "
            f"accuracy ~{self.train_accuracy:.1%}; validation loss ~{self.val_loss:.3f}, "
            f"accuracy ~{self.val_accuracy:.1%}"
        )
