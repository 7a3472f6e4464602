"""Why a column of text is neither numbers nor categories, and the pandas code that repairs it."""

import re
from collections import Counter
from datetime import timedelta

from course_lib.data.cells import is_placeholder, listed, read_number, word_of
from course_lib.data.columns import Column

MOST_UNASKED = 100  # categories in a column that pandas does not mark as categorical
MOST_CATEGORIES = 1000  # each becomes a column of its own

MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
DAY_AND_MONTH = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d\d|\d{4})(?![.\d])")
DATE = re.compile(
    rf"{DAY_AND_MONTH.pattern}|(19|20)\d\d[-/](0?[1-9]|1[012])\b|\d{{4}}[-/.]\d\d?[-/.]\d"
    rf"|(\d\d?[- ])?{MONTH}[- ](\d\d?,?[- ])?\d{{4}}|\d\d?-{MONTH}-\d\d",
    re.IGNORECASE,
)
AMOUNT = re.compile(
    r"[-+−]?(?P<before>[A-Z]{0,2}[$£€¥₹]\s?|[A-Z]{3}\s|')?[-+−]?"
    r"(?P<digits>[.,]?\d+([.,]\d+|['’\s]\d{3})*)(?P<after>\s?([%$£€¥₹]|°?[^\W\d_]+(/[^\W\d_]+)?|°))?"
)
COMMA_THOUSANDS = re.compile(r"[1-9]\d{0,2}(,\d{2,3})*,\d{3}(\.\d+)?")
DOT_THOUSANDS = re.compile(r"[1-9]\d{0,2}(\.\d{3})+(,\d+)?")


def objection(column: Column) -> str | None:
    """Why the texts of this column should not become categories, if they should not."""
    values = filled(column)
    if column.declared_categories:
        return too_varied(column, values, MOST_CATEGORIES)
    return (
        unsplit(column, values)
        or in_disguise(column)
        or strays(column, values)
        or too_varied(column, values, min(MOST_UNASKED, max(2, values.total() // 3)))
        or misspelt(column, values)
    )


def in_disguise(column: Column) -> str | None:
    """How to make plain numbers of a column that is mostly dates or amounts."""
    return dates(column, filled(column)) or amounts(column, filled(column))


def filled(column: Column) -> Counter[str]:
    return Counter({text: n for text, n in column.counts.items() if not is_placeholder(text)})


def unsplit(column: Column, values: Counter[str]) -> str | None:
    """Whole lines of a file, whose separator was not the one expected."""
    for separator in ";\t|":
        if all(separator in text for text in [str(column.name), *values]):
            return (
                f"column {str(column.name)[:60]!r} seems to hold several columns. "
                f"Read the file with `sep={separator!r}`"
            )
    return None


def dates(column: Column, values: Counter[str]) -> str | None:
    if column.cells.dtype.kind == "m" or any(isinstance(c, timedelta) for c in column.cells):
        seconds = assign(column, "pd.to_timedelta({}).dt.total_seconds()")
        return f"column {column.name!r} holds lengths of time. Make them numbers with {seconds}"
    found = [text for text in values if DATE.match(text)]
    if not most_of(values, found):
        return None

    def days(order: str = "") -> str:
        parsed = f"pd.to_datetime({{}}.astype('string'), format='mixed', utc=True{order}"
        counted = ".map(pd.Timestamp.to_julian_date, na_action='ignore')"
        return assign(column, f"{parsed}, errors='coerce'){counted}")

    pairs = [(int(m[1]), int(m[3])) for text in found if (m := DAY_AND_MONTH.match(text))]
    day_first = days(", dayfirst=True")
    if any(first > 12 for first, _ in pairs):
        advice = day_first
    elif pairs and all(second <= 12 for _, second in pairs):
        advice = f"{day_first} if the day comes first, or {days()} if the month does"
    else:
        advice = days()
    return f"{column.holds(found[0])}, a date. Count it in days with {advice}, or {drop(column)}"


def amounts(column: Column, values: Counter[str]) -> str | None:
    """Numbers written with a unit, a decimal comma or a mark between the thousands."""
    found = {text: match for text in values if (match := AMOUNT.fullmatch(text))}
    unread = [text for text in found if read_number(text) is None]
    units = {
        ((match["before"] or "").strip(), (match["after"] or "").strip())
        for text, match in found.items()
        if read_number(text) != 0  # zero needs no unit
    }
    if any(before for before, _ in units):
        units.discard(("", ""))  # nor does a price among prices
    if not unread or not most_of(values, list(found)) or len(units) > 1:
        return None

    marks = [*filter(None, units.pop()), *sorted(set(re.findall(r"['’\s]", "".join(found))))]
    advice = []
    for meaning, commas in comma_readings([match["digits"] for match in found.values()]).items():
        changes = dict.fromkeys(marks, "") | commas
        if all(read_number(changed(text, changes)) is not None for text in unread):
            calls = "".join(f".str.replace({old!r}, {new!r})" for old, new in changes.items())
            advice.append(assign(column, "{}.astype('string')" + calls) + meaning)
    start = f"{column.holds(unread[0])}, which is not a plain number. Make it one with "
    return start + ", or ".join(advice) if advice else None


def comma_readings(numbers: list[str]) -> dict[str, dict[str, str]]:
    """What the commas in these numbers can mean, and the replacements for each meaning."""
    commas, dots = ([number for number in numbers if mark in number] for mark in ",.")
    thousands, decimals = {",": ""}, {",": "."}
    if not commas:
        return {"": {}}
    if not all(map(COMMA_THOUSANDS.fullmatch, commas)):
        dotted = dots and all(map(DOT_THOUSANDS.fullmatch, dots))
        return {"": {".": ""} | decimals if dotted else decimals}
    if dots or any(number.count(",") > 1 for number in commas):
        return {"": thousands}
    return {" if the comma marks thousands": thousands, " if it is a decimal comma": decimals}


def changed(text: str, changes: dict[str, str]) -> str:
    for old, new in changes.items():
        text = text.replace(old, new)
    return text


def strays(column: Column, values: Counter[str]) -> str | None:
    """Some text among numbers."""
    odd = [text for text in values if read_number(text) is None]
    if not odd or most_of(values, odd):
        return None
    count = sum(values[text] for text in odd)
    advice = f"{column.holds(odd[0])}, among numbers. Correct such cells ({count:,} in all)"
    if len(values) <= 10:
        return f"{advice}, or {keep_as_categories(column)}"
    if count > values.total() / 10:
        return f"{advice}, or {drop(column)}"
    emptied = assign(column, "pd.to_numeric({}, errors='coerce')")
    return f'{advice}, or empty them with {emptied} and pass empty="fill"'


def too_varied(column: Column, values: Counter[str], most: int) -> str | None:
    if len(values) <= most:
        return None
    start = (
        f"column {column.name!r} has {len(values):,} different texts in {len(column.cells):,} "
        f"rows, such as {listed(values, 2)}"
    )
    if len(values) <= min(MOST_CATEGORIES, values.total() // 3):
        return f"{start}. Either {drop(column)}, or {keep_as_categories(column)}"
    return f"{start}. Names, identifiers and free text are not categories, so {drop(column)}"


def misspelt(column: Column, values: Counter[str]) -> str | None:
    words = [word for word, count in Counter(map(word_of, values)).items() if count > 1]
    if not words:
        return None
    alike = [text for text in values if word_of(text) == words[0]]
    repair = assign(column, f"{{}}.replace({column.respellings(words)!r})")
    return (
        f"column {column.name!r} holds {listed(alike)}, which look like one category. Spell them "
        f"alike with {repair}. If they really differ, {keep_as_categories(column)}"
    )


def most_of(values: Counter[str], texts: list[str]) -> bool:
    return 2 * sum(values[text] for text in texts) > values.total()


def keep_as_categories(column: Column) -> str:
    return "make each value a category with " + assign(column, "{}.astype('category')")


def drop(column: Column) -> str:
    return "drop the column with " + code(column, f"X = X.drop(columns=[{column.name!r}])")


def assign(column: Column, formula: str) -> str:
    """Code that sets the column to `formula`, whose first {} stands for the column."""
    target = f"X[{column.name!r}]"
    return code(column, f"{target} = {formula.replace('{}', target, 1)}")


def code(column: Column, line: str) -> str:
    return f"`{line}`" if hasattr(column.source, "iloc") else f"`X = pd.DataFrame(X); {line}`"
