"""Pairing each sign with its cure, and ranking the causes by what the cures achieve."""

from collections.abc import Callable
from typing import NamedTuple

from course_lib.analysis.diagnosis import cures, signs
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
    name: str
    sign: Callable[[Record], str | None]
    cure: Callable[[Probes], Trial]
    rank: Callable[[float], float]


SUSPECTS = [
    Suspect("unscaled inputs", signs.unscaled_inputs, cures.standardise, visible),
    Suspect("unscaled inputs", signs.off_centre_inputs, cures.standardise, commonplace),
    Suspect("weights zero", signs.weights_alike, cures.start_afresh, visible),
    Suspect("weights too small", signs.weights_too_small, cures.start_afresh, visible),
    Suspect("weights too large", signs.weights_too_large, cures.start_afresh, visible),
    Suspect("dead ReLUs", signs.born_dead, cures.start_afresh, visible),
    Suspect("saturating sigmoids", signs.sigmoids, cures.use_relu, visible),
    Suspect("too much regularisation", signs.strong_penalty, cures.drop_penalties, visible),
    Suspect("too much regularisation", signs.some_penalty, cures.drop_penalties, commonplace),
    Suspect("model too small", signs.bottleneck, cures.use_plain_net, visible),
    Suspect("model too small", signs.narrow, cures.use_plain_net, commonplace),
    Suspect("too few steps", signs.barely_begun, cures.train_longer, visible),
    Suspect("too few steps", signs.short, cures.train_longer, commonplace),
    Suspect("no decay", signs.constant_rate, cures.let_rate_fall, gentle),
    Suspect("rate too high", signs.leap_or_step, cures.lower_rate, hidden),
    Suspect("rate too low", signs.calm_step, cures.raise_rate, hidden),
    Suspect("hard to optimise", signs.deep, cures.use_plain_net, commonplace),
]
UNDERFITTING = {"rate too low", "too few steps", "model too small"}
OPPOSITES = {"rate too high", "rate too low"}


def examine(probes: Probes) -> list[Cause]:
    """The causes whose signs show and whose cures help. Of two opposites, only the likelier."""
    found: dict[str, Cause] = {}
    with progress_bar(len(SUSPECTS), "suspects") as bar:
        for suspect in SUSPECTS:
            if suspect.name not in found and (cause := try_out(suspect, probes)):
                found[cause.name] = cause
            bar.update()
    if found.keys() >= OPPOSITES:
        del found[min(sorted(OPPOSITES), key=lambda name: found[name].score)]
    return [cause for cause in found.values() if cause.score > WORTH_LISTING]


def try_out(suspect: Suspect, probes: Probes) -> Cause | None:
    """A run that keeps up with the plain models may still be far from its own best.

    So its visible faults and its rate's decay are tried too, and count if the cure beats the run.
    """
    standing = probes.standing
    if not (standing.falls_short or suspect.rank in (visible, gentle)):
        return None
    if suspect.name in UNDERFITTING and standing.fits_its_data:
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
    score = suspect.rank(standing.recovery(outputs))
    return Cause(suspect.name, f"{evidence} {trial.told(standing)}".strip(), score)
