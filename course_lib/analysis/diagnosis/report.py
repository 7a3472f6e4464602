"""The answer of `diagnose`, and how it reads."""

from dataclasses import dataclass
from html import escape
from textwrap import fill

from course_lib import markup
from course_lib.analysis.diagnosis.causes import Fault

TOO_CLOSE = 0.1  # causes whose scores differ by less cannot be told apart


@dataclass(frozen=True)
class Cause:
    """`score` orders the causes. It is not a probability."""

    fault: Fault
    evidence: str
    score: float
    task: str = "classification"

    @property
    def id(self) -> str:
        """The same in every task, however the cause is worded."""
        return self.fault.name.lower()

    @property
    def name(self) -> str:
        return self.fault.about(self.task).name

    @property
    def branch(self) -> str:
        return self.fault.about(self.task).branch

    @property
    def advice(self) -> str:
        return self.fault.about(self.task).advice

    @property
    def lesson(self) -> str:
        return self.fault.about(self.task).lesson


@dataclass(frozen=True, repr=False)
class Diagnosis:
    """`causes` has the likeliest first, and is empty for a healthy run."""

    summary: str
    causes: tuple[Cause, ...] = ()

    @property
    def healthy(self) -> bool:
        return not self.causes

    @property
    def verdict(self) -> str:
        """The first cause's name, or "healthy"."""
        return self.causes[0].name if self.causes else "healthy"

    @property
    def undecided(self) -> tuple[str, ...]:
        """The leading causes, if the evidence cannot tell them apart."""
        close = [c.name for c in self.causes if self.causes[0].score - c.score < TOO_CLOSE]
        return tuple(close) if len(close) > 1 else ()

    def _heading(self) -> str:
        return f"Diagnosis: {' or '.join(self.undecided) or self.verdict}."

    def _opening(self) -> str:
        return self.summary + " The evidence cannot tell these apart." * bool(self.undecided)

    def __repr__(self) -> str:
        parts = [f"{self._heading()} {self._opening()}"] + [
            f"{rank}. {c.name} ({c.branch}). {c.evidence} Next: {c.advice} Lesson: {c.lesson}."
            for rank, c in enumerate(self.causes, start=1)
        ]
        return "\n\n".join(fill(part, 88) for part in parts)

    def _repr_html_(self) -> str:
        items = "".join(
            f"<li><b>{c.name}</b> ({c.branch}). {escape(c.evidence)}<br><i>Next:</i> "
            f'{escape(c.advice)} See <a href="{c.lesson}.ipynb">lesson {c.lesson[:2]}</a>.</li>'
            for c in self.causes
        )
        return markup.tinted(
            markup.GREEN if self.healthy else markup.RED,
            f"<b>{self._heading()}</b> {escape(self._opening())}<ol>{items}</ol>",
        )
