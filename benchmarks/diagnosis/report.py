"""Diagnosing the cases, and the table of results."""

import statistics
import time
from collections import Counter
from typing import NamedTuple

from benchmarks.diagnosis.parts import CAUSES, Case
from course_lib import diagnose

LEFT_OUT = ("harmless", "unclear")


class Result(NamedTuple):
    description: str
    truth: str
    verdict: str = ""
    text: str = ""
    seconds: float = 0.0

    @property
    def is_miss(self) -> bool:
        return self.truth in ("healthy", *CAUSES) and self.verdict != self.truth


def examine(case: Case) -> Result:
    if case.truth in LEFT_OUT:
        return Result(case.description, case.truth)
    start = time.perf_counter()
    try:
        diagnosis = diagnose(case.run)
    except Exception as error:  # a miss like any other, which must not cost the whole table
        verdict, text = f"raised {type(error).__name__}", str(error)
    else:
        verdict, text = diagnosis.verdict, str(diagnosis)
    return Result(case.description, case.truth, verdict, text, time.perf_counter() - start)


def tally(results: list[Result]) -> str:
    counts = Counter(result.verdict for result in results)
    return ", ".join(f"{verdict} ({count})" for verdict, count in counts.most_common())


def share(count: int, total: int) -> str:
    return f"{count} of {total} ({count / total:.0%})" if total else "no runs"


def summary(results: list[Result]) -> str:
    def having(*truths: str) -> list[Result]:
        return [result for result in results if result.truth in truths]

    lines = ["| Cause | Runs | Named first | Named instead |", "|---|---|---|---|"]
    for cause in (*CAUSES, "healthy"):
        if runs := having(cause):
            missed = [result for result in runs if result.is_miss]
            lines.append(f"| {cause} | {len(runs)} | {len(runs) - len(missed)} | {tally(missed)} |")

    sick, sound, unsound = having(*CAUSES), having("healthy"), having("unsound")
    right = sum(not result.is_miss for result in sick)
    passed = sum(result.verdict == "healthy" for result in sick)
    undecided = sum(result.verdict == "undecided" for result in sick)
    alarms = sum(result.is_miss for result in sound)
    lines += [
        "",
        f"- First cause right, among sick runs: {share(right, len(sick))}",
        f"- Sick runs called healthy: {share(passed, len(sick))}; undecided: {undecided}",
        f"- Sound runs not called healthy, undecided included: {share(alarms, len(sound))}",
        f"- Runs without a fault that trail the baseline: {len(unsound)}; "
        f"verdicts: {tally(unsound) or 'none'}",
        f"- Faults left out: {len(having('harmless'))} harmless, "
        f"{len(having('unclear'))} whose harm does not fit their name",
    ]
    if seconds := [result.seconds for result in sick + sound + unsound]:
        median, worst = statistics.median(seconds), max(seconds)
        lines.append(f"- Seconds per diagnosis: median {median:.2f}, worst {worst:.2f}")
    return "\n".join(lines)
