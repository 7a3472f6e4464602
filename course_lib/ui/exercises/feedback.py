"""What an exercise says to the learner. Each message reads well in a notebook and a terminal."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html import escape
from typing import Any, Literal, NamedTuple

from course_lib import markup
from course_lib.ui import theme

Status = Literal["passed", "wrong", "not attempted"]
HEADINGS = {
    "passed": ("Passed", theme.GREEN),
    "wrong": ("Not yet", theme.RED),
    "not attempted": ("Waiting for your answer", theme.GREY),
}


class Move(NamedTuple):
    """What to do next to one setting: "raise" it, "lower" it, or "set" it to `value`."""

    verb: Literal["raise", "lower", "set"]
    setting: str
    value: Any = None

    def __str__(self) -> str:
        target = f" to `{self.value!r}`" if self.verb == "set" else ""
        return f"{self.verb} `{self.setting}`{target}"


@dataclass(frozen=True, repr=False)
class Verdict:
    """The result of a check. `mistake` names a known wrong version that the answer acts like.

    Advice on settings goes in `moves` and not in `message`, so that a test can follow it.
    """

    status: Status
    message: str
    evidence: str = ""
    mistake: str | None = None
    moves: Sequence[Move] = ()

    @property
    def passed(self) -> bool:
        return self.status == "passed"

    def __bool__(self) -> bool:
        return self.passed

    def _heading(self) -> str:
        heading = HEADINGS[self.status][0]
        return f"{heading}: {self.mistake}." if self.mistake else f"{heading}."

    def _text(self) -> str:
        moves = f"Next: {' and '.join(map(str, self.moves))}." if self.moves else ""
        return f"{self.message} {moves}".strip()

    def __repr__(self) -> str:
        return f"{self._heading()} {self._text()}\n{self.evidence}".strip()

    def _repr_html_(self) -> str:
        return box(self._heading(), self._text(), self.evidence, HEADINGS[self.status][1])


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


def look_up(answer: Any, choices: Iterable[str]) -> str | None:
    """The choice that `answer` names, whatever its capitals, spaces, hyphens and -ize or -ise."""

    def plain(words: Any) -> str:
        return re.sub(r"[\W_]", "", str(words).casefold()).replace("iz", "is")

    return {plain(choice): choice for choice in choices}.get(plain(answer))


def not_one_of(answer: Any, choices: Iterable[str]) -> Verdict:
    return Verdict("wrong", f"{answer!r} is not one of {', '.join(map(repr, choices))}.")


def box(heading: str, text: str, code: str, color: str) -> str:
    """A tinted box. All three texts stay text, except that `backticks` set code."""
    prose = re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(text))
    listing = f'<pre style="margin:8px 0 0;background:none">{escape(code)}</pre>' if code else ""
    return markup.tinted(color, f"<b>{escape(heading)}</b> {prose}{listing}")
