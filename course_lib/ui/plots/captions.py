"""Sentences about runs. A score is an accuracy or, in a regression, R²."""

from collections.abc import Callable, Mapping

from course_lib.data import Dataset
from course_lib.training import Run


def score_name(dataset: Dataset) -> str:
    return "accuracy" if dataset.classes else "R²"


def score_text(dataset: Dataset, score: float) -> str:
    return f"{score:.1%}" if dataset.classes else f"{score:z.2f}"


def val_score(run: Run) -> str:
    return score_text(run.dataset, run.val_score)


def scores(run: Run) -> str:
    name, train = score_name(run.dataset).capitalize(), score_text(run.dataset, run.train_score)
    return f"{name}: training {train}, validation {val_score(run)}."


def accuracies(run: Run) -> str:
    return f"Accuracy: training {run.train_accuracy:.1%}, validation {run.val_accuracy:.1%}."


def final_losses(run: Run) -> str:
    return f"The losses end at {run.train_loss:.2f} (training), {run.val_loss:.3f} (validation)."


def last_measured(*runs: Run) -> str:
    """Words to follow a step number, if the runs' losses and accuracies are older than that."""
    older = [
        run.history.step[-1]
        for run in runs
        if run.status != "diverged" and run.history.step[-1] < run.step
    ]
    return f" (last measured at step {min(older)})" if older else ""


def progress(run: Run, quotes_history: bool = True) -> str:
    """A caption's first words: how far the run is, or how it ended.

    A run's losses and accuracies are measured only now and then, so this gives their step too.
    Pass `quotes_history=False` if the rest of the caption does not use them.
    """
    if run.status == "diverged":
        return (
            f"Diverged at step {run.step}: each update overshot further than the last, until the "
            "loss blew up. Nothing is broken; lower the learning rate and it trains again."
        )
    measured = last_measured(run) if quotes_history else ""
    if run.status == "stopped":
        return f"Stopped at step {run.step}{measured}: {run.reason}."
    return f"Step {run.step} of {run.total_steps}{measured}."


def caption(run: Run, *sentences: str) -> str:
    """How far the run is, and then `sentences`, unless it has diverged."""
    shown = () if run.status == "diverged" else sentences
    return " ".join(filter(None, [progress(run), *shown]))


def race_caption(
    runs: Mapping[str, Run], heading: str = "", figures: Callable[[Run], str] = val_score
) -> str:
    """How far several runs are, and the `figures` of each: by default, its validation score."""
    leader = max(runs.values(), key=lambda run: run.step)
    lost = [name for name, run in runs.items() if run.status == "diverged"]
    listed = ", ".join(
        f"{name} {'diverged' if name in lost else figures(run)}" for name, run in runs.items()
    )
    heading = heading or f"Validation {score_name(leader.dataset)}"
    step = f"Step {leader.step} of {leader.total_steps}{last_measured(*runs.values())}"
    text = f"{step}. {heading}: {listed}."
    if lost:
        which = " and ".join(f"“{name}”" for name in lost)
        text += f" The loss blew up for {which}: there, a lower learning rate is the usual cure."
    return text
