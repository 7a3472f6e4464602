"""Numbered patients, the treatments on offer, and what counts as a cure."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from course_lib import Run, data, nn
from course_lib.checks import require_count
from course_lib.lessons.clinic.evidence import SIGNS
from course_lib.lessons.clinic.faults import FAULTS, Setup, noisy
from course_lib.lessons.clinic.names import Fault, Treatment
from course_lib.ui import Move, Verdict

RATE = "rate"  # the one change that is no treatment: another learning rate
ROUND = [
    *FAULTS,
    Fault.HEALTHY,
    Fault.HEALTHY,
]  # cases 0 to 15 hold each of these, and so do 16 to 31 ...
SLACK = 0.03  # a cured run may end this far below the same run without the fault
SHALLOW = Fault.NO_DECAY, Fault.MODEL_TOO_SMALL
# Small batches would give Fault.NO_DECAY away if these did not have them now and then.
DECOYS = (
    Fault.HEALTHY,
    Fault.LABELS_OUT_OF_STEP,
    Fault.WRONG_BACKWARD_PASS,
    Fault.WEIGHTS_ZERO,
    Fault.DEAD_RELUS,
)

TREATMENTS: dict[Treatment, Callable[[Setup], Setup]] = {
    Treatment.NOTHING: lambda s: s,
    Treatment.COSINE_DECAY: lambda s: replace(s, decay=True),
    Treatment.FRESH_WEIGHTS: lambda s: replace(s, weight_scale=1.0),
    Treatment.ZERO_BIASES: lambda s: replace(s, bias=0.0),
    Treatment.RELU_UNITS: lambda s: replace(s, activation=nn.relu),
    Treatment.STANDARDISE: lambda s: replace(s, input_scale=1.0, input_offset=0.0),
    Treatment.NO_PENALTY: lambda s: replace(s, l2=0.0),
    Treatment.WIDER_LAYERS: lambda s: replace(s, hidden=tuple(width + 64 for width in s.hidden)),
    Treatment.MORE_DATA: lambda s: replace(s, examples=s.examples + 5000),
    Treatment.RELOAD_LABELS: lambda s: replace(s, shuffled_labels=False),
    Treatment.LIBRARY_BACKWARD: lambda s: replace(s, broken_backward=None),
}
CURES: dict[Fault, str] = {
    Fault.RATE_TOO_HIGH: RATE,
    Fault.RATE_TOO_LOW: RATE,
    Fault.NO_DECAY: Treatment.COSINE_DECAY,
    Fault.WEIGHTS_ZERO: Treatment.FRESH_WEIGHTS,
    Fault.WEIGHTS_TOO_SMALL: Treatment.FRESH_WEIGHTS,
    Fault.WEIGHTS_TOO_LARGE: Treatment.FRESH_WEIGHTS,
    Fault.DEAD_RELUS: Treatment.ZERO_BIASES,
    Fault.SATURATING_SIGMOIDS: Treatment.RELU_UNITS,
    Fault.UNSCALED_INPUTS: Treatment.STANDARDISE,
    Fault.TOO_MUCH_REGULARISATION: Treatment.NO_PENALTY,
    Fault.MODEL_TOO_SMALL: Treatment.WIDER_LAYERS,
    Fault.OVERFITTING: Treatment.MORE_DATA,
    Fault.LABELS_OUT_OF_STEP: Treatment.RELOAD_LABELS,
    Fault.WRONG_BACKWARD_PASS: Treatment.LIBRARY_BACKWARD,
    Fault.HEALTHY: Treatment.NOTHING,
}


@dataclass(frozen=True)
class Secret:
    """What the learner has to find out. `twin` is `setup` without the fault."""

    fault: Fault = field(repr=False)
    setup: Setup = field(repr=False)
    twin: Setup = field(repr=False)


def deal(number: int) -> Secret:
    """The fault, its severity and the network all follow from the case number."""
    batch, place = divmod(number, len(ROUND))
    fault = ROUND[np.random.default_rng([0, batch]).permutation(len(ROUND))[place]]
    rng = np.random.default_rng([1, number])
    severity, width = rng.random(), int(rng.choice([48, 56, 64, 72, 80]))
    decoy = fault in DECOYS and rng.random() < 0.3
    depth = 2 if decoy or fault in SHALLOW else int(rng.integers(2, 6))
    twin = Setup(hidden=(width,) * depth, l2=float(rng.choice([0, 1e-4])), seed=number)
    if decoy:
        twin = replace(noisy(twin, severity), lr=twin.lr / 4)
    if fault == Fault.HEALTHY:
        return Secret(fault, twin, twin)
    twin = FAULTS[fault].host(twin, severity)
    return Secret(fault, FAULTS[fault].plant(twin, severity), twin)


def score(run: Run) -> float:
    """The validation accuracy, or 0 for a run that diverged."""
    return 0.0 if run.status == "diverged" else run.val_accuracy


def slowed_throughout(recovered: bool) -> Verdict:
    """The verdict on a lower rate, for a run whose rate never falls."""
    if not recovered:
        return Verdict(
            "wrong", "Not cured: one rate has to suit both the first steps and the last."
        )
    return Verdict(
        "passed",
        "Cured, with one change. Only the later steps needed the lower rate, so cosine decay "
        "cures it too, and keeps the quick start.",
    )


class Case:
    """A training run on `dataset` that may have one hidden fault."""

    def __init__(self, number: int, dataset: data.Dataset) -> None:
        require_count("the case number", number, 0)
        self.number, self.source = number, dataset.without_test()
        self.secret = deal(int(number))

    @cached_property
    def run(self) -> Run:
        """The run as it came in."""
        return self.secret.setup.run(self.source)

    @cached_property
    def target(self) -> float:
        """The validation accuracy that a cure has to reach."""
        return score(self.secret.twin.run(self.source)) - SLACK

    def treated(self, treatments: Sequence[Treatment], rate_times: float = 1) -> Setup:
        setup = self.secret.setup
        for treatment in treatments:
            setup = TREATMENTS[treatment](setup)
        return replace(setup, lr=setup.lr * rate_times)

    def outcome(self, treatments: Sequence[Treatment], rate_times: float, run: Run) -> Verdict:
        """Whether `run`, which had these changes, is a cure, and why. It never names the fault."""
        changes = {*treatments, *([RATE] if rate_times != 1 else [])} - {Treatment.NOTHING}
        fault, recovered = self.secret.fault, score(run) >= self.target
        if len(changes) > 1:
            why = "Change one thing at a time, or you cannot know which change mattered."
            return Verdict("wrong", why)
        if fault == Fault.HEALTHY and changes:
            why = "Not a cure. Compare it with the untreated run: what was wrong?"
            return Verdict("wrong", why)
        if fault == Fault.HEALTHY:
            return Verdict("passed", "Fit to leave: this run needs no treatment.")
        if not changes and recovered:
            return Verdict("wrong", "Untreated, it reaches the target, but has a fault.")
        if not changes:
            return Verdict("wrong", "Untreated, it falls short.")
        if changes == {CURES[fault]} and recovered:
            return Verdict("passed", "Cured, with one change.")
        if changes == {CURES[fault]} == {RATE}:
            return self._wrong_dose(rate_times)
        if changes == {CURES[fault]}:
            why = "Not cured: that treats the fault, but on this data it is not enough."
            return Verdict("wrong", why)
        if fault == Fault.NO_DECAY and rate_times < 1:
            return slowed_throughout(recovered)
        if recovered:
            why = (
                "Not cured: that reaches the target, but does nothing about the cause of what the "
                f"evidence '{SIGNS[fault].evidence}' shows."
            )
        elif score(run) > max(score(self.run), 1 / len(self.source.classes)) + SLACK:
            why = "Better, but not cured: a painkiller, which leaves the fault in place."
        else:
            why = "Not cured: the wrong treatment."
        return Verdict("wrong", why)

    def _wrong_dose(self, rate_times: float) -> Verdict:
        needed = self.secret.twin.lr / self.secret.setup.lr
        if (rate_times > 1) != (needed > 1):
            move = Move("set", "rate_times", 10 if needed > 1 else 0.1)
            return Verdict("wrong", "Not cured: that moves the rate the wrong way.", moves=[move])
        if rate_times < needed:
            why = "Not cured: the right treatment at the wrong dose, which leaves the rate too low."
            return Verdict("wrong", why, moves=[Move("raise", "rate_times")])
        why = "Not cured: the right treatment at the wrong dose, which leaves the rate too high."
        return Verdict("wrong", why, moves=[Move("lower", "rate_times")])

    def __repr__(self) -> str:
        return f"Case {self.number}: one hidden fault, or none"
