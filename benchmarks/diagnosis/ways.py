"""A way of planting a fault, and the kinds of run that a way may ask for."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from types import ModuleType
from typing import Any

from benchmarks.diagnosis import truth
from benchmarks.diagnosis.setups import Setup
from course_lib import nn, optim
from course_lib.training import Run

Change = Callable[[Setup, Any], Setup]  # the second argument is the severity

# Causes whose harm is not a lower score.
HARM = {
    "leak": truth.clearly_beats,
    "rare class": truth.recall_collapses,
    "outliers in the targets": truth.falls_behind_on_true_targets,
}
# What a harmed run must also show, for its cause to be the fair name for what happened.
SIGNS = {
    "overfitting": truth.memorises,
    "dead ReLUs": truth.mostly_dead,
    "model too small": truth.mostly_alive,
    "no decay": truth.stays_finite,
}


@dataclass(frozen=True, eq=False)
class Way:
    cause: str
    plant: Change  # its docstring describes the fault, with {} for the severity
    severities: Sequence[Any]
    needs: Sequence[Callable[[Setup], bool]]
    twin: Change | None  # prepares the unfaulted twin, where an ordinary run would not do

    def fits(self, setup: Setup) -> bool:
        return all(need(setup) for need in self.needs)

    def truth(self, run: Run, twin: Run) -> str:
        if not HARM.get(self.cause, truth.falls_behind)(run, twin):
            return "harmless"
        return "unclear" if self.cause in SIGNS and not SIGNS[self.cause](run) else self.cause


def way(
    cause: str,
    *needs: Callable[[Setup], bool],
    severities: Sequence[Any] = (None,),
    twin: Change | None = None,
) -> Callable[[Change], Way]:
    return lambda plant: Way(cause, plant, severities, needs, twin)


def ways_in(*modules: ModuleType) -> list[Way]:
    return [item for module in modules for item in vars(module).values() if isinstance(item, Way)]


def table(setup: Setup) -> bool:
    return setup.dataset.image_shape is None


def pictures(setup: Setup) -> bool:
    return not table(setup)


def many_classes(setup: Setup) -> bool:
    """More than two, or a regression."""
    return len(setup.dataset.classes) != 2


def dense(setup: Setup) -> bool:
    return not setup.convolutional


def plain(setup: Setup) -> bool:
    """Fully connected, and without batch norm."""
    return dense(setup) and not setup.batchnorm


def no_dropout(setup: Setup) -> bool:
    return setup.keep_prob == 1


def relus(setup: Setup) -> bool:
    return setup.activation is nn.relu


def adaptive(setup: Setup) -> bool:
    return not one_rate(setup)


def one_rate(setup: Setup) -> bool:
    return setup.rule in (optim.SGD, optim.Momentum, optim.Nesterov)


def deepened(setup: Setup, severity: Any) -> Setup:
    """A twin with three to six hidden layers."""
    return replace(setup, hidden=(min(setup.hidden[0], 64),) * int(setup.rng().integers(3, 7)))
