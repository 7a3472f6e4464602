"""The decision tree: is there a bug? Is the training fit poor? If not, is there overfitting?"""

import numpy as np

from course_lib.analysis.diagnosis.probes import Probes
from course_lib.analysis.diagnosis.report import Cause, Diagnosis
from course_lib.analysis.diagnosis.suspects import SUSPECTS
from course_lib.analysis.gradients import gradcheck_network
from course_lib.training import Run, blas_threads
from course_lib.training.driver import progress_bar

WORTH_LISTING = 0.3


def diagnose(run: Run) -> Diagnosis:
    """Rank the likely reasons why `run` did not train well, or call it healthy.

    It compares the run with a plain network on the same data, and tries cures in short runs on
    copies. The run and its network stay as they are, and the test split is never read.
    """
    if not isinstance(run, Run):
        raise TypeError(f"diagnose needs the Run that train returns, not {type(run).__name__}")
    with blas_threads(1), np.errstate(all="ignore"):
        probes = Probes(run)
        ours = "diverged" if run.status == "diverged" else f"scores {probes.score:.0%}"
        summary = (
            f"The run {ours}, and a plain two-layer network scores {probes.bar:.0%} "
            "(validation accuracy, each class counting alike)."
        )
        causes = wrong_backward(probes) or nothing_to_learn(probes)
        if not causes:
            causes = overfitting(probes)
            if probes.falls_short:
                causes += shortfall(probes, explained=bool(causes))
    return Diagnosis(summary, tuple(sorted(causes, key=lambda cause: -cause.score)))


def wrong_backward(probes: Probes) -> list[Cause]:
    train = probes.data.train
    report = gradcheck_network(probes.run.first_net, train.X, train.y, examples=8)
    evidence = f"The gradient check fails. {report.cause}".strip()
    return [Cause("wrong backward pass", evidence, 3)] if report.verdict == "bug" else []


def nothing_to_learn(probes: Probes) -> list[Cause]:
    shares = np.bincount(probes.data.val.y) / len(probes.data.val)
    guessing = -float(shares[shares > 0] @ np.log(shares[shares > 0]))
    best = np.nanmin([probes.reference.val_loss, *probes.run.history.val_loss])
    chance = 1 / np.count_nonzero(shares)
    if best < 0.93 * guessing or max(probes.score, probes.bar) > chance + (1 - chance) / 4:
        return []
    evidence = (
        f"No network gets its validation loss clearly below {guessing:.2f}, which is what "
        "knowing only how common each class is would give."
    )
    return [Cause("labels out of step", evidence, 3), Cause("uninformative inputs", evidence, 3)]


def overfitting(probes: Probes) -> list[Cause]:
    run = probes.run
    if run.status == "diverged":
        return []
    lowest, gap = np.nanmin(run.history.val_loss), run.train_accuracy - run.val_accuracy
    luck = np.sqrt(run.val_accuracy * (1 - run.val_accuracy) / len(run.dataset.val))
    has_risen = run.val_loss > 1.15 * lowest + 0.03
    fits_well = run.train_accuracy > probes.reference.val_accuracy
    is_wide = gap > max(0.05, 2.5 * luck) and run.train_loss < 0.5 * run.val_loss
    if not (fits_well and is_wide and (has_risen or probes.falls_short or gap > 0.1)):
        return []
    evidence = (
        f"Accuracy is {run.train_accuracy:.0%} in training but {run.val_accuracy:.0%} in "
        f"validation. The validation loss was at best {lowest:.2f}, and ends at {run.val_loss:.2f}."
    )
    return [Cause("overfitting", evidence, 1.45)]


def shortfall(probes: Probes, explained: bool) -> list[Cause]:
    """The causes whose signs show or whose cures help. If none does, say so."""
    found: list[Cause] = []
    with progress_bar(len(SUSPECTS), "suspects") as bar:
        for suspect in SUSPECTS:
            found += [cause for cause in suspect(probes) if cause.score > WORTH_LISTING]
            bar.update()
    if found or explained:
        return found
    evidence = "No single change that was tried helps much, so there may be several faults."
    return [Cause("hard to optimise", evidence, 0), Cause("model too small", evidence, 0)]
