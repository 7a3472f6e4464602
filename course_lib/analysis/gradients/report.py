"""The verdict of a gradient check, and how it reads in a terminal and in a notebook."""

from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from textwrap import fill
from typing import Literal

from course_lib import markup
from course_lib.analysis.gradients.entries import Entry, Status

COLORS = {"ok": markup.GREEN, "bug": markup.RED, "inconclusive": markup.ORANGE}
MARKS: dict[Status, str] = {
    "agrees": "agree",
    "wrong": "wrong",
    "kink": "at a kink",
    "too small": "zero or negligible",
    "unclear": "unclear",
}


@dataclass(frozen=True, repr=False)
class Report:
    """`verdict` is "ok", "bug" or "inconclusive". `cause` is a guess, and may be empty."""

    verdict: Literal["ok", "bug", "inconclusive"]
    reason: str
    cause: str = ""
    entries: Sequence[Entry] = ()
    unchecked: Sequence[str] = ()  # the arrays of floats that were given no gradient

    def __bool__(self) -> bool:
        return self.verdict == "ok"

    def having(self, status: Status) -> list[Entry]:
        return [entry for entry in self.entries if entry.status == status]

    @property
    def worst(self) -> list[Entry]:
        """Up to five entries, the most troubling first."""
        entries = self.having("wrong") or self.having("unclear") or self.having("agrees")
        return sorted(entries, key=lambda entry: -float(f"{entry.relative_error:.2g}"))[:5]

    @property
    def tensors(self) -> dict[str, str]:
        """Each tensor's own verdict."""
        verdicts = {}
        for name, statuses in self._statuses().items():
            unsure = "inconclusive" if "unclear" in statuses else "ok"
            verdicts[name] = "bug" if "wrong" in statuses else unsure
        return verdicts | dict.fromkeys(self.unchecked, "inconclusive")

    def _statuses(self) -> dict[str, list[Status]]:
        statuses: dict[str, list[Status]] = {}
        for entry in self.entries:
            statuses.setdefault(entry.tensor, []).append(entry.status)
        return statuses

    def _tables(self) -> list[list[list[str]]]:
        tables = []
        if len(self.tensors) > 1:
            rows = [["tensor", "verdict", "comparisons"]]
            for name, seen in self._statuses().items():
                counts = (f"{seen.count(s)} {mark}" for s, mark in MARKS.items() if s in seen)
                rows.append([name, self.tensors[name], ", ".join(counts)])
            tables.append(rows + [[name, "inconclusive", "no gradient"] for name in self.unchecked])
        if self.worst and (self.verdict == "bug" or not self.unchecked):
            rows = [
                [
                    "worst entry" if self else "worst entries",
                    "your gradient",
                    "measured",
                    "give or take",
                ]
            ]
            for e in self.worst[: 1 if self else None]:
                rows.append(
                    [e.name, f"{e.claimed:.6g}", f"{e.measured:.6g}", f"{e.uncertainty:.0e}"]
                )
            tables.append(rows)
        return tables

    def __repr__(self) -> str:
        parts = [fill(f"Gradient check: {self.verdict}. {self.reason}", 88)]
        if self.cause:
            parts.append(fill(f"Likely cause: {self.cause}", 88))
        for rows in self._tables():
            widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
            lines = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
            parts.append("\n".join(f"  {line}" for line in lines))
        return "\n\n".join(parts)

    def _repr_html_(self) -> str:
        def row(cells: list[str], tag: str) -> str:
            return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

        cause = f"<br><b>Likely cause:</b> {escape(self.cause)}" if self.cause else ""
        tables = "".join(
            f'<table style="margin:8px 0 0">{row(head, "th")}'
            f"{''.join(row(cells, 'td') for cells in body)}</table>"
            for head, *body in self._tables()
        )
        heading = f"<b>Gradient check: {self.verdict}.</b> {escape(self.reason)}"
        return markup.tinted(COLORS[self.verdict], heading + cause + tables)


def summarise(entries: list[Entry], size: int, cause: str, coarse: bool) -> Report:
    """`size` is the number of entries in all, and `coarse` says that precision was low."""
    found = Report("inconclusive", "", entries=entries)
    wrong, unclear, kinks = found.having("wrong"), found.having("unclear"), found.having("kink")
    singles = sum(entry.index is not None for entry in entries)
    notes = ""
    if kinks:
        notes += (
            f" {'A kink lies' if len(kinks) == 1 else 'Kinks lie'} at or beside {listing(kinks)}, "
            "where any slope between the left and the right one is acceptable."
        )
    small = found.having("too small")
    if zero := [entry for entry in small if abs(entry.measured) <= entry.uncertainty]:
        notes += f" The slope is zero, as far as rounding shows, at {listing(zero)}."
    if faint := [entry for entry in small if entry not in zero]:
        notes += f" Negligible, and too small to verify closely: {listing(faint)}."

    if wrong:
        reason = (
            f"In {len(wrong)} of the {singles} entries compared, the gradient differs from the "
            "measured slope by more than numerical error can explain."
        )
        return Report("bug", reason + notes, cause, entries)
    if unclear or not found.having("agrees"):
        advice = (
            "The precision is low: keep every step of the function and its gradient in float64."
            if coarse
            else "Try a point with larger gradients and, if a large constant is added, drop it."
        )
        reason = (
            f"Nothing is provably wrong, but {listing(unclear or entries)} cannot be judged: the "
            f"slope is zero, too small to verify amid rounding, or blurred by kinks. {advice}"
        )
        return Report("inconclusive", reason + notes, entries=entries)
    scope = (
        f"{singles} of {size:,} entries were compared one by one, and all along random directions"
        if singles < size
        else "Every entry was compared"
    )
    reason = f"{scope}. The gradient matches the measured slopes within their error."
    return Report("ok", reason + notes, entries=entries)


def listing(entries: list[Entry]) -> str:
    names = list(dict.fromkeys(entry.name for entry in entries))
    return ", ".join(names[:4]) + (f" and {len(names) - 4} more" if len(names) > 4 else "")
