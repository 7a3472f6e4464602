"""Pairing each sign with its cure, and ranking the causes by what the cures achieve."""

from collections.abc import Callable
from typing import NamedTuple

from course_lib.analysis.diagnosis import cures, signs
from course_lib.analysis.diagnosis.causes import Fault
from course_lib.analysis.diagnosis.cures import Trial
from course_lib.analysis.diagnosis.probes import Probes
from course_lib.analysis.diagnosis.record import Record
from course_lib.analysis.diagnosis.report import Cause
from course_lib.training.driver import progress_bar

CURED = 0.5  # a probe that makes up this share of the shortfall confirms a sign
WORTH_LISTING = 0.3


def visible(recovery: float) -> float:
    """A fault that can be seen ranks first if its cure works, since a new rate masks many."""
    return max(min(4 * recovery, 1.1 + recovery), 0.35)


def hidden(recovery: float) -> float:
    """A fault known only by its cure ranks by how much the cure helps."""
    return recovery


def commonplace(recovery: float) -> float:
    """A sign that many healthy runs show ranks below a change of rate that does as well."""
    return min(recovery, 0.8)


def gentle(recovery: float) -> float:
    """If settling down is enough, the high rate did no lasting harm: decay is the better cure."""
    return recovery + 0.4 * (recovery > CURED)


class Suspect(NamedTuple):
    fault: Fault
    sign: Callable[[Record], str | None]
    cure: Callable[[Probes], Trial]
    rank: Callable[[float], float]


SUSPECTS = [
    Suspect(Fault.UNSCALED_INPUTS, signs.unscaled_inputs, cures.standardise, visible),
    Suspect(Fault.UNSCALED_INPUTS, signs.off_centre_inputs, cures.standardise, commonplace),
    Suspect(Fault.UNSCALED_TARGETS, signs.unscaled_targets, cures.standardise_targets, visible),
    Suspect(Fault.OUTLIERS, signs.outliers, cures.tame_outliers, visible),
    Suspect(Fault.BENT_OUTPUTS, signs.bent_outputs, cures.unbend, visible),
    Suspect(Fault.ZERO_WEIGHTS, signs.weights_alike, cures.start_afresh, visible),
    Suspect(Fault.SMALL_WEIGHTS, signs.weights_too_small, cures.start_afresh, visible),
    Suspect(Fault.LARGE_WEIGHTS, signs.weights_too_large, cures.start_afresh, visible),
    Suspect(Fault.DEAD_UNITS, signs.born_dead, cures.start_afresh, visible),
    Suspect(Fault.SATURATION, signs.sigmoids, cures.use_relu, visible),
    Suspect(Fault.STRONG_PENALTY, signs.strong_penalty, cures.drop_penalties, visible),
    Suspect(Fault.STRONG_PENALTY, signs.some_penalty, cures.drop_penalties, commonplace),
    Suspect(Fault.SMALL_MODEL, signs.bottleneck, cures.use_plain_net, visible),
    Suspect(Fault.SMALL_MODEL, signs.narrow, cures.use_plain_net, commonplace),
    Suspect(Fault.FEW_STEPS, signs.barely_begun, cures.train_longer, visible),
    Suspect(Fault.FEW_STEPS, signs.short, cures.train_longer, commonplace),
    Suspect(Fault.NO_DECAY, signs.constant_rate, cures.let_rate_fall, gentle),
    Suspect(Fault.HIGH_RATE, signs.leap_or_step, cures.lower_rate, hidden),
    Suspect(Fault.LOW_RATE, signs.calm_step, cures.raise_rate, hidden),
    Suspect(Fault.HARD_TO_OPTIMISE, signs.deep, cures.use_plain_net, commonplace),
]
UNDERFITTING = {Fault.LOW_RATE, Fault.FEW_STEPS, Fault.SMALL_MODEL}
OPPOSITES = Fault.HIGH_RATE, Fault.LOW_RATE


def examine(probes: Probes) -> list[Cause]:
    """The causes whose signs show and whose cures help. Of two opposites, only the likelier."""
    found: dict[Fault, Cause] = {}
    with progress_bar(len(SUSPECTS), "suspects") as bar:
        for suspect in SUSPECTS:
            if suspect.fault not in found and (cause := try_out(suspect, probes)):
                found[cause.fault] = cause
            bar.update()
    if found.keys() >= {*OPPOSITES}:
        del found[min(OPPOSITES, key=lambda fault: found[fault].score)]
    return [cause for cause in found.values() if cause.score > WORTH_LISTING]


def try_out(suspect: Suspect, probes: Probes) -> Cause | None:
    """A run that keeps up with the plain models may still be far from its own best.

    So its visible faults and its rate's decay are tried too, and count if the cure beats the run.
    """
    standing = probes.standing
    if not (standing.falls_short or suspect.rank in (visible, gentle)):
        return None
    if suspect.fault in UNDERFITTING and standing.fits_its_data:
        return None
    if (evidence := suspect.sign(standing.record)) is None:
        return None
    trial = suspect.cure(probes)
    outputs, leeway = trial.outputs, (1, 0.03) if suspect.rank is visible else ()
    helps = outputs is not None and (
        standing.is_beaten_by(outputs, *leeway) or standing.is_surer(outputs)
    )
    if not (standing.falls_short or helps):
        return None
    score = suspect.rank(standing.recovery(outputs)) - trial.discount
    return Cause(suspect.fault, f"{evidence} {trial.told(standing)}".strip(), score)
