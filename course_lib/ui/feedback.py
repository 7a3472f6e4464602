"""What an exercise says to the learner. Each message reads well in a notebook and a terminal."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from html import escape
from typing import Any, Literal

from course_lib import markup
from course_lib.ui import theme

Status = Literal["passed", "wrong", "not attempted"]
HEADINGS = {
    "passed": ("Passed", theme.GREEN),
    "wrong": ("Not yet", theme.RED),
    "not attempted": ("Not attempted", theme.GREY),
}


@dataclass(frozen=True, repr=False)
class Verdict:
    """The result of a check. `mistake` names a known wrong version that the answer acts like."""

    status: Status
    message: str
    evidence: str = ""
    mistake: str | None = None

    @property
    def passed(self) -> bool:
        return self.status == "passed"

    def __bool__(self) -> bool:
        return self.passed

    def _heading(self) -> str:
        heading = HEADINGS[self.status][0]
        return f"{heading}: {self.mistake}." if self.mistake else f"{heading}."

    def __repr__(self) -> str:
        return f"{self._heading()} {self.message}\n{self.evidence}".strip()

    def _repr_html_(self) -> str:
        return box(self._heading(), self.message, self.evidence, HEADINGS[self.status][1])


@dataclass(frozen=True, repr=False)
class Note:
    """A hint or a solution."""

    heading: str
    text: str
    code: str = ""

    def __repr__(self) -> str:
        return f"{self.heading} {self.text}\n{self.code}".strip()

    def _repr_html_(self) -> str:
        return box(self.heading, self.text, self.code, theme.BLUE)


def not_one_of(answer: Any, choices: Iterable[str]) -> Verdict:
    return Verdict("wrong", f"{answer!r} is not one of {', '.join(map(repr, choices))}.")


def box(heading: str, text: str, code: str, color: str) -> str:
    """A tinted box. All three texts stay text, except that `backticks` set code."""
    prose = re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(text))
    listing = f'<pre style="margin:8px 0 0;background:none">{escape(code)}</pre>' if code else ""
    return markup.tinted(color, f"<b>{escape(heading)}</b> {prose}{listing}")
