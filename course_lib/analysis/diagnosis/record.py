"""What there is to know about a run, as plain numbers that any library's run could supply."""

from dataclasses import dataclass
from typing import NamedTuple

from course_lib.analysis.diagnosis.tasks import Task
from course_lib.checks import Array
from course_lib.data import Split


class Units(NamedTuple):
    """One hidden layer of activations, on a batch of training examples."""

    width: int  # outputs for each example
    off: float  # the share of units that hardly any example switches on
    steepest: float  # the activation's largest slope
    mean: float  # of the outputs
    gradient: float  # its spread


class Targets(NamedTuple):
    """A regression's training targets, as the network was given them. Each has a column."""

    mean: Array  # without the outliers
    spread: Array  # without the outliers
    whole_spread: Array
    outliers: Array  # a row for each


@dataclass(frozen=True)
class Snapshot:
    """The network at one moment. Each weight matrix has a column for each unit."""

    weights: dict[str, Array]
    layers: list[Units]


@dataclass(frozen=True)
class Record:
    """`train` and `val` are samples of the splits, and the outputs are the last network's.

    Both are in the form that `tasks` describes, whatever the run's own loss and units.
    """

    task: Task
    train: Split
    val: Split
    targets: Targets | None  # None in a classification
    classes: tuple[str, ...]
    feature_names: tuple[str, ...] | None
    is_pictures: bool
    has_ids: bool  # whether the network looks its inputs up. If so, X here counts them

    first: Snapshot
    last: Snapshot
    gradients: dict[str, float]  # the norm of each weight matrix's first gradient
    has_moved: bool  # whether any parameter has changed at all
    ends_linear: bool  # whether the outputs are the last layer's weighted sums, as they are
    needs_logits: bool  # whether the loss would misread any others
    gradient_fault: str  # what a gradient check found wrong, if anything
    loss_fault: str  # the same, for the loss by itself

    train_outputs: Array
    val_outputs: Array
    train_given: Array  # the outputs as the network gives them, with a column for each class
    val_given: Array
    has_plain_loss: bool  # whether it was trained with the task's
    predicts_logs: bool  # whether that loss takes the logarithms of a regression's predictions
    keeps_up: bool  # whether, by another loss, it is known to be as good as a plain model
    losses: list[float]  # of each batch, by the run's own loss, as `val_losses` are
    epochs: float
    val_losses: list[float]  # up to the last network's
    update_ratio: float  # of the first layer's earliest measured step; NaN if there is none
    diverged: bool

    rate_falls: bool
    l2: float
    weight_decay: float
    keep_prob: float
