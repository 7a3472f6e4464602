"""Dates, times of day and lengths of time in a column, and the code that makes numbers of them."""

import re
from collections import Counter
from datetime import timedelta

from course_lib.data.columns import Column
from course_lib.data.repairs import assign, most_of, other_ways

MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
THREE_NUMBERS = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d\d|\d{4})(?![.\d])")
DATE = re.compile(
    rf"{THREE_NUMBERS.pattern}|(19|20)\d\d[-/](0?[1-9]|1[012])\b|\d{{4}}[-/.]\d\d?[-/.]\d"
    rf"|(\d\d?[- ])?{MONTH}[- ](\d\d?,?[- ])?\d{{4}}|\d\d?-{MONTH}-\d\d",
    re.IGNORECASE,
)
# pandas reads month/day/year. Its `dayfirst` would also swap 2020-01-03, so the text is reordered.
REORDER = r".str.replace(r'^\s*(\d\d?)[-/.](\d\d?)[-/.](\d+)', r'{}', regex=True)"
ORDERS = {"day": REORDER.format(r"\2/\1/\3"), "month": "", "year": REORDER.format(r"\2/\3/\1")}

SECONDS = "pd.to_timedelta({}.astype('string').str.strip(), errors='coerce').dt.total_seconds()"
TIMES = {  # how a time is written: what it is counted in, and the formula
    r"(\d+ days?,? )?\d+:[0-5]\d:[0-5]\d(\.\d+)?": ("seconds", SECONDS),
    r"(\d+ ?(days?|hours?|hr|h|minutes?|min|m|seconds?|sec|s) ?)+": ("seconds", SECONDS),
    r"\d+:[0-5]\d": (
        "the unit after the colon",
        SECONDS.replace(".strip()", ".strip() + ':00'") + " / 60",
    ),
    r"(0?[1-9]|1[012])(:[0-5]\d){1,2} ?([ap]m|[AP]M)": (
        "seconds since midnight",
        "pd.to_datetime({}.astype('string'), format='mixed', errors='coerce')"
        ".pipe(lambda time: time - time.dt.normalize()).dt.total_seconds()",
    ),
}


def dates(column: Column, values: Counter[str]) -> str | None:
    found = [text for text in values if DATE.match(text)]
    if not most_of(values, found):
        return None
    start, otherwise = f"{column.holds(found[0])}, a date", other_ways(column, values)
    if odd := [text for text in values if re.search(r"\d", text) and not DATE.match(text)]:
        return f"{start}, but also {odd[0][:60]!r}. Write every date as 2020-01-31, or {otherwise}"

    unclear = [match for text in found if (match := THREE_NUMBERS.match(text))]
    orders = possible_orders(unclear) if unclear else ["month"]
    if not orders:
        return (
            f"{start}, but no one order of day and month fits every row, so the column is "
            f"ambiguous. Write every date as 2020-01-31, or {otherwise}"
        )
    # Dates with another separator may come from another source, so they settle nothing.
    kinds = ([m for m in unclear if m[2] == mark] for mark in {m[2] for m in unclear})
    ambiguous = any(len(possible_orders(kind)) > 1 for kind in kinds)
    advice = ", or ".join(
        in_days(column, order) + (f" if the {order} comes first" if ambiguous else "")
        for order in orders
    )
    if ambiguous:
        start += ". The order of day and month is ambiguous"
    if any(not re.search(r"\d{4}", text) for text in found):
        start += ". The century is ambiguous: write out any year over 50 years from today"
    return f"{start}. Count it in days with {advice}, or {otherwise}"


def possible_orders(matches: list[re.Match[str]]) -> list[str]:
    """What can come first in all of these dates, each of which is three numbers."""
    first, second, third = (max(int(match[group]) for match in matches) for group in (1, 3, 4))
    fits = {
        "day": first <= 31 and second <= 12,
        "month": first <= 12 and second <= 31,
        "year": second <= 12 and third <= 31,
    }
    return [order for order in ORDERS if fits[order]]


def in_days(column: Column, order: str) -> str:
    return assign(
        column,
        f"pd.to_datetime({{}}.astype('string'){ORDERS[order]}, format='mixed', utc=True, "
        "errors='coerce').map(pd.Timestamp.to_julian_date, na_action='ignore')",
    )


def lengths_of_time(column: Column) -> str | None:
    if column.cells.dtype.kind != "m" and not any(isinstance(c, timedelta) for c in column.cells):
        return None
    seconds = assign(column, "pd.to_timedelta({}).dt.total_seconds()")
    return f"column {column.name!r} holds lengths of time. Make them numbers with {seconds}"


def written_times(column: Column, values: Counter[str]) -> str | None:
    """Times that are all written one way. Beside 1:02:03, 12:30 could be hours or minutes."""
    found = [text for text in values if re.search(r"\d", text)]
    for pattern, (unit, formula) in TIMES.items():
        if most_of(values, found) and all(re.fullmatch(pattern, text) for text in found):
            return (
                f"{column.holds(found[0])}, a time. Count it in {unit} with "
                f"{assign(column, formula)}, or {other_ways(column, values)}"
            )
    return None
