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
    return max(min(3 * recovery, 1 + recovery), 0.35)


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
OPPOSITES = {"rate too high": "rate too low", "rate too low": "rate too high"}


def examine(probes: Probes) -> list[Cause]:
    """Try the cure for each sign that shows.

    A run that keeps up with the plain models may still be far from its own best. So its visible
    faults and its rate's decay are tried too, and count if the cure clearly beats the run.
    """
    standing, found = probes.standing, {}
    cleared = UNDERFITTING if standing.fits_its_data else set()
    with progress_bar(len(SUSPECTS), "suspects") as bar:
        for name, sign, cure, rank in SUSPECTS:
            is_open = standing.falls_short or rank in (visible, gentle)
            if is_open and name not in {*found, *cleared}:
                if (evidence := sign(standing.record)) is not None:
                    trial = cure(probes)
                    if standing.falls_short or trial.beats(standing):
                        words = f"{evidence} {trial.told(standing)}".strip()
                        found[name] = Cause(name, words, rank(standing.recovery(trial.outputs)))
            bar.update()

    causes: dict[str, Cause] = {}
    for cause in sorted(found.values(), key=lambda cause: -cause.score):
        if cause.score > WORTH_LISTING and OPPOSITES.get(cause.name) not in causes:
            causes[cause.name] = cause
    return list(causes.values())
