"""The exercise that tries a learner's settings, and says what to change if they fall short."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from course_lib.training import Recipe, Run
from course_lib.ui.exercises.exercise import TargetExercise
from course_lib.ui.exercises.feedback import Move, Verdict

Advice = tuple[str, str, *tuple[Move, ...]]  # the mistake's name, why we say so, and what to do
Trial = Callable[..., Any]  # takes the settings and `seed`, all by name


def trial_of(recipe: Callable[[], Recipe]) -> Trial:
    """A trial that trains this recipe with the settings. It is measured only at its ends."""

    def trial(**settings: Any) -> Run:
        changed = recipe().but(**settings)
        return changed.but(eval_every=changed.steps).train()

    return trial


def divergence(result: Any) -> Advice | None:
    if isinstance(result, Run) and result.status == "diverged":
        return "it diverged", f"The loss blew up at step {result.step}.", Move("lower", "lr")
    return None


@dataclass(frozen=True)
class Attempt:
    """A learner's settings, and what the trial made of them. `attempt["lr"]` is a setting."""

    settings: Mapping[str, Any]
    seed: int
    result: Any
    trial: Trial

    def __getitem__(self, name: str) -> Any:
        return self.settings[name]

    def again(self, **changes: Any) -> Any:
        """The result with some settings changed, so that advice can rest on evidence."""
        return self.trial(**{**self.settings, **changes}, seed=self.seed)


@dataclass(kw_only=True, eq=False)
class TuningExercise(TargetExercise):
    """Find settings for which `target(result)` is true, where `trial` gives the result.

    A result in which `failure` finds a fault gets that advice alone. Any other is put into words
    by `reached`, followed by `advice` if it falls short. If it passes, the lesson follows, or
    else the `remark`, where there is one. A trial refuses settings by returning a Verdict.
    """

    trial: Trial
    target: Callable[[Any], bool]
    reached: Callable[[Any], str]
    advice: Callable[[Attempt], Advice]
    failure: Callable[[Any], Advice | None] = divergence
    remark: Callable[[Attempt], str | None] = lambda attempt: None
    judge: Callable[[Any, int], Verdict | None] = field(init=False, repr=False)

    def __post_init__(self) -> None:
        self.judge = self._try

    def _try(self, settings: Mapping[str, Any], seed: int) -> Verdict:
        result = self.trial(**settings, seed=seed)
        if isinstance(result, Verdict):
            return result
        if fault := self.failure(result):
            return falls_short(fault)
        attempt, reached = Attempt(settings, seed, result, self.trial), self.reached(result)
        if self.target(result):
            return Verdict("passed", f"{reached} {self.remark(attempt) or self.lesson}")
        return falls_short(self.advice(attempt), reached)


def falls_short(advice: Advice, reached: str = "") -> Verdict:
    mistake, why, *moves = advice
    return Verdict("wrong", f"{reached} {why}".strip(), mistake=mistake, moves=moves)
