"""What a search found."""

import math
from dataclasses import dataclass, field

from course_lib.search.spaces import LogUniform, Settings, Space, Uniform
from course_lib.training.scores import score_of, score_text

EDGE = 0.1  # the outer tenth of a range, at either end, is its edge


@dataclass(frozen=True)
class Trial:
    """One short run. `status` is "finished", "stopped" (its loss tripled), "diverged" or "failed".

    Only a finished trial has scores.
    """

    number: int
    settings: Settings
    status: str
    steps: int = 0
    val_score: float | None = None
    val_loss: float | None = None
    reason: str = ""
    task: str = "classification"
    loss_mark: float | None = field(default=None, repr=False)  # equal where the losses are

    val_accuracy = score_of("classification", "val_score")
    val_r2 = score_of("regression", "val_score")


def failed(number: int, settings: Settings, error: Exception) -> Trial:
    return Trial(number, settings, "failed", reason=f"{type(error).__name__}: {error}")


@dataclass(repr=False)
class Results:
    """The trials that have ended, in the order in which they were drawn."""

    space: Space
    planned: int
    trials: list[Trial] = field(default_factory=list)
    rank_by: str | None = None

    @property
    def complete(self) -> bool:
        return len(self.trials) == self.planned

    @property
    def criterion(self) -> str:
        """`rank_by`, or else "loss" where all trials share a special loss or have no score."""
        finished = [trial for trial in self.trials if trial.status == "finished"]
        if any(math.isnan(trial.val_score or 0) for trial in finished):
            return "loss"
        marks = {trial.loss_mark for trial in finished}
        return self.rank_by or ("loss" if len(marks) == 1 and None not in marks else "score")

    @property
    def ranked(self) -> list[Trial]:
        """The finished trials, best first by `criterion`. A tie goes to the lower loss."""
        by_score = self.criterion == "score"
        finished = (trial for trial in self.trials if trial.status == "finished")
        return sorted(finished, key=lambda t: (-(t.val_score or 0) if by_score else 0, t.val_loss))

    @property
    def best(self) -> Trial:
        if not self.ranked:
            why = "".join(f"; the first {each.status}: {each.reason}" for each in self.trials[:1])
            raise ValueError(f"no trial has finished{why}")
        return self.ranked[0]

    @property
    def edges(self) -> dict[str, str]:
        """The settings in which the best trial lies at the "low" or "high" edge of its range."""
        found = {}
        for name, value in self.best.settings.items() if self.ranked else ():
            position = self.space[name].position(value)
            if not EDGE < position < 1 - EDGE:
                found[name] = "low" if position < 0.5 else "high"
        return found

    @property
    def notices(self) -> list[str]:
        notices = [
            f"The best {name} lies at the {side} edge of its range: a better one may lie beyond."
            for name, side in self.edges.items()
        ]
        if failed := [trial for trial in self.trials if trial.status == "failed"]:
            notices.append(f"{len(failed)} trial(s) failed, the first with {failed[0].reason}")
        if not self.complete:
            notices.append(f"Only {len(self.trials)} of {self.planned} trials have ended.")
        return notices

    def narrowed(self, keep: int = 3) -> dict[str, Uniform]:
        """A space around the best `keep` trials, with a margin.

        Where the best lies at the edge of a log range, the new range reaches past that edge. A
        uniform range never grows, since its ends are often hard limits such as 0 and 1.
        """
        leaders, space = [self.best, *self.ranked[1:keep]], {}
        for name, old in self.space.items():
            positions = [old.position(trial.settings[name]) for trial in leaders]
            low, high = max(min(positions) - EDGE, 0), min(max(positions) + EDGE, 1)
            if isinstance(old, LogUniform):
                low -= 2 * EDGE * (self.edges.get(name) == "low")
                high += 2 * EDGE * (self.edges.get(name) == "high")
            space[name] = type(old)(old.at(low), old.at(high))
        return space

    def __repr__(self) -> str:
        lines = [f"Search of {self.planned} trials. {len(self.ranked)} finished."]
        ranges = (f"{name} {each.low:.3g} to {each.high:.3g}" for name, each in self.space.items())
        lines.append(f"Ranges: {', '.join(ranges)}")
        for trial in self.ranked[:5]:
            settings = "  ".join(f"{name} {value:<8.3g}" for name, value in trial.settings.items())
            score, by_score = trial.val_score or 0, self.criterion == "score"
            result = score_text(trial.task, score) if by_score else f"loss {trial.val_loss:.4g}"
            lines.append(f"  {settings}  validation {result}")
        return "\n".join([*lines, *self.notices])
