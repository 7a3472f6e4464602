"""What there is to know about a run, as plain numbers that any library's run could supply."""

from dataclasses import dataclass
from typing import NamedTuple

from course_lib.checks import Array
from course_lib.data import Split


class Units(NamedTuple):
    """One layer of activations, on a batch of training examples."""

    width: int  # outputs for each example
    off: float  # the share of units that hardly any example switches on
    steepest: float  # the activation's largest slope
    mean: float  # of the outputs
    gradient: float  # its spread


@dataclass(frozen=True)
class Snapshot:
    """The network at one moment. Each weight matrix has a column for each unit."""

    weights: dict[str, Array]
    layers: list[Units]


@dataclass(frozen=True)
class Record:
    """`train` and `val` are samples of the splits, and the outputs are the last network's."""

    train: Split
    val: Split
    class_counts: Array  # in the whole training split
    classes: tuple[str, ...]
    feature_names: tuple[str, ...] | None
    is_pictures: bool

    first: Snapshot
    last: Snapshot
    gradients: dict[str, float]  # the norm of each weight matrix's first gradient
    has_moved: bool  # whether any parameter has changed at all
    ends_linear: bool  # whether the outputs are the last layer's weighted sums, as they are
    gradient_fault: str  # what a gradient check found wrong, if anything

    train_outputs: Array
    val_outputs: Array
    losses: list[float]  # of each batch
    epochs: float
    val_losses: list[float]  # up to the last network's
    update_ratio: float  # of the first layer's earliest measured step; NaN if there is none
    diverged: bool

    rate_falls: bool
    l2: float
    weight_decay: float
    keep_prob: float
