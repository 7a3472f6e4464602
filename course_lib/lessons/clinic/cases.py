"""Numbered patients, and what counts as a cure."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from course_lib import Recipe, Run, data, nn, ui
from course_lib.checks import require_count
from course_lib.lessons.clinic import charts, recipes
from course_lib.lessons.clinic.faults import PLANT, RATE, Fault, Treatment, between
from course_lib.lessons.clinic.patients import Patient
from course_lib.ui import Move, Verdict, needs

ROUND = [*Fault, Fault.HEALTHY]  # cases 0 to 15 hold each of these, and so do 16 to 31 ...
SLACK = 0.03  # a cured run may end this far below the same run without the fault
SHALLOW = Fault.NO_DECAY, Fault.SMALL_MODEL
# These faults need so many layers to bite.
DEPTHS = {Fault.SMALL_WEIGHTS: 4, Fault.LARGE_WEIGHTS: 4, Fault.SATURATION: 5}
# Small batches would give Fault.NO_DECAY away if these, and the healthy, never had them.
DECOYS = Fault.OUT_OF_STEP, Fault.WRONG_BACKWARD, Fault.ZERO_WEIGHTS, Fault.DEAD_UNITS
DECAYING = needs.Need("nn.mlp and a schedule", lambda r: r.network is nn.mlp and r.schedule)
NEEDS = needs.CLASSES, needs.PICTURES, needs.hidden_layers(1), DECAYING


@dataclass(frozen=True)
class Secret:
    """What the learner has to find out. `twin` is `sick` without the fault."""

    fault: Fault = field(repr=False)
    sick: Patient = field(repr=False)
    twin: Patient = field(repr=False)


def deal(number: int, healthy: Recipe) -> Secret:
    """The fault, its severity and the network's size all follow from the case number."""
    batch, place = divmod(number, len(ROUND))
    fault = ROUND[np.random.default_rng([0, batch]).permutation(len(ROUND))[place]]
    rng = np.random.default_rng([1, number])
    severity, eighths = rng.random(), int(rng.integers(6, 11))
    decoy = fault in (*DECOYS, Fault.HEALTHY) and rng.random() < 0.3
    depth = len(healthy.hidden) + (0 if decoy or fault in SHALLOW else int(rng.integers(4)))
    hidden = [width * eighths // 8 or 1 for width in healthy.hidden]
    l2 = healthy.setting("l2") + float(rng.choice([0, 1e-4]))
    twin = Patient(healthy.but(hidden=hidden, depth=DEPTHS.get(fault, depth), l2=l2), number)
    if decoy or fault == Fault.NO_DECAY:  # small batches are fine, as long as the rate comes down
        noisy = twin.but(batch_size=round(between(12, 8, severity)), steps=healthy.steps * 5 // 2)
        twin = noisy.but(lr=twin.lr / 4) if decoy else noisy
    return Secret(fault, PLANT[fault](twin, severity), twin)


def score(run: Run) -> float:
    """The validation accuracy, or 0 for a run that diverged."""
    return 0.0 if run.status == "diverged" else run.val_score


class Case:
    """A run of the `healthy` recipe, at a size of its own, that may have one hidden fault."""

    def __init__(self, number: int, healthy: Recipe | data.Dataset | None = None) -> None:
        require_count("the case number", number, 0)
        healthy = ui.lab_recipe(healthy, recipes.healthy, *NEEDS)
        self.number = number
        self.secret = deal(int(number), healthy.but(dataset=healthy.dataset.without_test()))

    @property
    def run(self) -> Run:
        """The run as it came in."""
        return self.secret.sick.run

    @property
    def target(self) -> float:
        """The validation accuracy that a cure has to reach."""
        return score(self.secret.twin.run) - SLACK

    def treated(self, treatments: Sequence[Treatment], rate_times: float = 1) -> Patient:
        patient = self.secret.sick
        for treatment in treatments:
            patient = treatment.apply(patient)
        return patient.but(lr=patient.lr * rate_times)

    def ending(self, run: Run) -> str:
        return f"{charts.ending(run)} The target is {self.target:.1%}."

    def outcome(self, treatments: Sequence[Treatment], rate_times: float, run: Run) -> Verdict:
        """Whether `run`, which had these changes, is a cure, and why. It never names the fault."""
        changes = {*treatments, *([RATE] if rate_times != 1 else [])} - {Treatment.NOTHING}
        fault, recovered = self.secret.fault, score(run) >= self.target
        if len(changes) > 1:
            why = "Change one thing at a time, or you cannot know which change mattered."
        elif fault == Fault.HEALTHY and changes:
            why = "Not a cure. Compare it with the untreated run: what was wrong?"
        elif fault == Fault.HEALTHY:
            return Verdict("passed", "Fit to leave: this run needs no treatment.")
        elif not changes and recovered:
            why = "Untreated, it reaches the target, but has a fault."
        elif not changes:
            why = "Untreated, it falls short."
        elif changes == {fault.cure} and recovered:
            return Verdict("passed", "Cured, with one change.")
        elif changes == {fault.cure} == {RATE}:
            return self._wrong_dose(rate_times)
        elif changes == {fault.cure}:
            why = "Not cured: that treats the fault, but on this data it is not enough."
        elif fault == Fault.NO_DECAY and rate_times < 1 and recovered:
            return Verdict(
                "passed",
                "Cured, with one change. Only the later steps needed the lower rate, so cosine "
                "decay cures it too, and keeps the quick start.",
            )
        elif fault == Fault.NO_DECAY and rate_times < 1:
            why = "Not cured: one rate has to suit both the first steps and the last."
        elif recovered:
            why = (
                "Not cured: that reaches the target, but does nothing about the cause of what the "
                f"evidence '{fault.chart.words}' shows."
            )
        elif score(run) > max(score(self.run), 1 / len(run.dataset.classes)) + SLACK:
            why = "Better, but not cured: a painkiller, which leaves the fault in place."
        else:
            why = "Not cured: the wrong treatment."
        return Verdict("wrong", why)

    def _wrong_dose(self, rate_times: float) -> Verdict:
        needed = self.secret.twin.lr / self.secret.sick.lr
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
