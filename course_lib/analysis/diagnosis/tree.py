"""The decision tree. Is there a bug? Do the splits match? Does the run fall short, or overfit?"""

from dataclasses import replace

import numpy as np

from course_lib.analysis.diagnosis import class_signs, data_signs, signs
from course_lib.analysis.diagnosis.baseline import Baseline
from course_lib.analysis.diagnosis.causes import Fault
from course_lib.analysis.diagnosis.leaks import leak
from course_lib.analysis.diagnosis.probes import Probes
from course_lib.analysis.diagnosis.reading import record_of
from course_lib.analysis.diagnosis.record import Record
from course_lib.analysis.diagnosis.report import Cause, Diagnosis
from course_lib.analysis.diagnosis.sampling import Sample
from course_lib.analysis.diagnosis.standing import Standing
from course_lib.analysis.diagnosis.suspects import examine
from course_lib.analysis.diagnosis.translation import Translator
from course_lib.training import Run, blas_threads

# Scores of causes that no cure is tried for. A visible fault that its cure mends has 1.6 to 2.3.
CERTAIN, LIKELY, POSSIBLE, SYMPTOM = 3.0, 1.45, 0.6, 0.4
NO_SIGNAL = Fault.OUT_OF_STEP, Fault.NO_SIGNAL


def diagnose(run: Run) -> Diagnosis:
    """Rank the likely reasons why `run` did not train well, or call it healthy.

    It compares the run with plain models on the same data, and tries cures in short runs on
    copies. The run and its network stay as they are, and the test split is never read.
    """
    if not isinstance(run, Run):
        raise TypeError(f"diagnose needs the Run that train returns, not {type(run).__name__}")
    with blas_threads(1), np.errstate(all="ignore"):
        sample = Sample(run)
        is_pictures = sample.plain.image_shape is not None
        baseline = Baseline(sample.train, sample.val, sample.task, is_pictures)
        translator = Translator(run.first_net, sample, baseline)
        record = record_of(run, sample, translator)
        standing = Standing(record, baseline)
        causes = bugs(record) or unusable_data(record, baseline)
        if not causes:
            causes = examine(Probes(run, translator, standing)) + uncured(standing)
            causes = causes or unexplained(standing)
        summary = f"{standing} {'' if causes else signs.train_and_val(record)}".strip()
    causes = [replace(cause, task=record.task.name) for cause in causes]
    return Diagnosis(summary, tuple(sorted(causes, key=lambda cause: -cause.score)))


def bugs(record: Record) -> list[Cause]:
    """Faults in the code, which make every other measurement meaningless."""
    found = {
        Fault.WRONG_LOSS_GRADIENT: record.loss_fault,
        Fault.WRONG_BACKWARD: signs.wrong_backward(record),
        Fault.NEVER_MOVED: signs.never_moved(record),
        Fault.BENT_OUTPUTS: signs.activation_before_loss(record),
    }
    named = [(fault, evidence) for fault, evidence in found.items() if evidence]
    return [Cause(fault, words, CERTAIN - rank / 4) for rank, (fault, words) in enumerate(named)]


def unusable_data(record: Record, baseline: Baseline) -> list[Cause]:
    """Faults after which no validation score, and so no cure, can be trusted."""
    if evidence := data_signs.labels_out_of_step(record, baseline):
        return [Cause(Fault.OUT_OF_STEP, evidence, CERTAIN)]
    if evidence := data_signs.no_signal(record, baseline):
        return [Cause(fault, evidence, CERTAIN) for fault in NO_SIGNAL]
    if evidence := data_signs.splits_differ(record, baseline):
        return [Cause(Fault.SPLITS_DIFFER, evidence, CERTAIN)]
    return []


def uncured(standing: Standing) -> list[Cause]:
    """Causes that are known by their signs alone."""
    record, baseline, causes = standing.record, standing.baseline, []
    if found := leak(record, baseline):
        is_inflated = standing.score > found.honest_score + 0.01
        causes.append(Cause(Fault.LEAK, found.evidence, CERTAIN if is_inflated else POSSIBLE))
    if record.diverged:
        return causes
    causes += rarity(standing)
    outfits = standing.fit > min(standing.bar + 0.03, 0.99)
    # A few large errors make R^2 so uncertain that a wide lag may not count as being behind.
    lags = bool(record.targets) and not record.keeps_up and standing.bar > standing.score + 0.1
    trails = standing.is_behind or lags
    is_harmed = (trails and outfits) or data_signs.more_data_helps(record, baseline)
    if evidence := signs.overfitting(record, is_harmed):
        causes.append(Cause(Fault.OVERFITTING, evidence, LIKELY - 0.11))
        if evidence := data_signs.labels_in_doubt(record, baseline):
            causes.append(Cause(Fault.OUT_OF_STEP, evidence, LIKELY - 0.12))
    if standing.falls_short and (evidence := signs.died(record)):
        causes.append(Cause(Fault.DEAD_UNITS, evidence, SYMPTOM))
    return causes


def rarity(standing: Standing) -> list[Cause]:
    """A missed rare class ranks high if its rarity is all that is wrong."""
    record = standing.record
    if (rare := class_signs.rare_class(record)) is None:
        return []
    label, evidence = rare
    count = record.task.counts[label]
    is_very_rare = standing.allows_for_rarity or count < 0.2 * record.task.counts.max()
    if (
        (is_very_rare and standing.ranks_well)
        or count < data_signs.ENOUGH
        or class_signs.others_keep_up(record, standing.baseline, label)
    ):
        return [Cause(Fault.RARE_CLASS, evidence, LIKELY)]
    is_a_symptom = standing.falls_short and not is_very_rare
    return [] if is_a_symptom else [Cause(Fault.RARE_CLASS, evidence, POSSIBLE)]


def unexplained(standing: Standing) -> list[Cause]:
    """With no cause found, a run that does badly is still not healthy. Say that we cannot tell."""
    record = standing.record
    if standing.falls_short:
        evidence = "No single change that was tried helps much, so there may be several faults."
        return [Cause(fault, evidence, 0) for fault in (Fault.HARD_TO_OPTIMISE, Fault.SMALL_MODEL)]
    if ignored := class_signs.ignored_classes(record):
        evidence = class_signs.missed_class(record, ignored[0])
    elif standing.only_guesses:
        evidence = "The run is not clearly better than guessing."
    else:
        return []
    evidence += " A plain model is not clearly better than the run."
    return [Cause(fault, evidence, 0) for fault in (Fault.NO_SIGNAL, Fault.LITTLE_DATA)]
