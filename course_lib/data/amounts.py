"""Numbers with a unit, a sign or marks between their digits, and the code that makes them plain."""

import re
from collections import Counter

from course_lib.data.cells import listed, read_number
from course_lib.data.columns import Column
from course_lib.data.repairs import assign, most_of, other_ways

MONEY = "$£€¥₹₩₽₺₪₫₱₦฿"
CURRENCY = rf"[A-Z]{{0,2}}[{MONEY}]\s?|[A-Z]{{3}}\s|(?:Rs|kr)\.?\s?"
DIGITS = r"[.,]?\d+(?:[.,]\d+|['’\s]\d{3})*"
WORD = r"[^\W\d_]+"
UNIT = rf"[%‰°\"″{MONEY}]|°?{WORD}|(?:[%{MONEY}]|{WORD})?(?:/|\s?per ){WORD}"
AMOUNT = re.compile(
    rf"[-+−(]?(?P<before>{CURRENCY}|')?[-+−(]?(?P<digits>{DIGITS})\s?(?P<after>{UNIT})?\)?"
)
# Also ~5 kg, 5 ft 11 in and 12:30, but no band (18-24, <18, 65+) and no rank (1st).
QUANTITY = re.compile(
    rf"(?!\d+(st|nd|rd|th)\b|.* to )[-+−(~≈\s]*({CURRENCY})?[-+−(]?{DIGITS}(:\d\d)*(\.\d+)?"
    rf"(\s?({UNIT}|['′])\s?\d[\d.:]*){{0,3}}\s?(({UNIT}|['′])\.?( ?[{MONEY}]| (ft|oz))?)?[-)]?"
)
COMMA_THOUSANDS = re.compile(r"([1-9]\d{0,2}(,\d{2,3})*,\d{3}|\d*)(\.\d+)?")
DOT_THOUSANDS = re.compile(r"([1-9]\d{0,2}(\.\d{3})+|\d*)(,\d+)?")

# Units that differ by a power of ten, which can be written in their place: 19 kg is 19e3 g.
MULTIPLES = {"": "", "k": "e3", "K": "e3", "M": "e6", "B": "e9", "bn": "e9"}
METRIC = (
    {"mg": "e-3", "g": "", "kg": "e3"},
    {"mm": "e-3", "cm": "e-2", "m": "", "km": "e3"},
    {"ml": "e-3", "cl": "e-2", "l": "", "mL": "e-3", "L": ""},
)

Readings = dict[str, dict[str, str]]  # a condition, and the replacements to make if it holds


def amounts(column: Column, values: Counter[str]) -> str | None:
    """Amounts that replacing some text turns into numbers of one unit."""
    found = {text: match for text in values if (match := AMOUNT.fullmatch(text))}
    unread = [text for text in found if read_number(text) is None]
    if not unread or not most_of(values, list(found)):
        return None
    others = [text for text in values if text not in found and read_number(text) is None]
    if any(map(is_quantity, others)):
        return None
    marks = dict.fromkeys(sorted(set(re.findall(r"['’\s]", "".join(found)))), "")
    brackets = {"(": "-", ")": ""} if any("(" in text for text in found) else {}
    needing_units = [match for text, match in found.items() if read_number(text) != 0]
    units = unit_readings(needing_units)
    points = point_readings([re.sub(r"['’\s]", "", match["digits"]) for match in found.values()])
    if any(isinstance(cell, float) and cell == cell for cell in column.cells):
        points = {when: changes for when, changes in points.items() if "." not in changes}  # 684.0

    advice = []
    for unit_condition, unit_changes in units.items():
        for point_condition, point_changes in points.items():
            changes = unit_changes | marks | brackets | point_changes
            if all(becomes_number(text, changes) == (text in found) for text in unread + others):
                calls = "".join(f".str.replace({old!r}, {new!r})" for old, new in changes.items())
                conditions = [point_condition, unit_condition, brackets and "brackets mean minus"]
                condition = " and ".join(str(each) for each in conditions if each)
                repair = assign(column, "{}.astype('string')" + calls)
                advice.append(f"{repair} if {condition}" if condition else repair)
    if not advice:
        return None
    return (
        f"{column.holds(unread[0])}, which is not a plain number. Make it one with "
        f"{', or '.join(advice)}. If it is no quantity, {other_ways(column, values)}"
    )


def unit_readings(matches: list[re.Match[str]]) -> Readings:
    """How to take the units off these amounts. There is no way if they cannot be compared."""
    before = {match["before"].strip() for match in matches if match["before"]}
    after = {match["after"] or "" for match in matches}
    currencies, units = before | (after & set(MONEY)), after - set(MONEY)
    if len(currencies) > 1:
        return {}
    money, longest_first = dict.fromkeys(currencies, ""), sorted(units - {""}, key=by_length)
    singular = {re.sub(r"(?<=\w\w)s$", "", unit) for unit in after}  # year and years are one
    if len(singular) == 1 or not longest_first:
        return {"": money | dict.fromkeys(longest_first, "")}
    for powers in MULTIPLES, *METRIC:
        if units <= powers.keys():
            meanings = " and ".join(f"1{unit} is 1{powers[unit]}" for unit in longest_first)
            return {meanings: money | {unit: powers[unit] for unit in longest_first}}
    return {}


def by_length(unit: str) -> tuple[int, str]:
    return -len(unit), unit


def point_readings(numbers: list[str]) -> Readings:
    """What the commas and full stops in these numbers can mean."""
    marks = set("".join(numbers)) & set(",.")
    commas, dots = (
        all(map(thousands.fullmatch, numbers)) for thousands in (COMMA_THOUSANDS, DOT_THOUSANDS)
    )
    point = {",": ""} if "," in marks else {}
    comma = {old: new for old, new in {".": "", ",": "."}.items() if old in marks}
    if commas and dots and "," in marks:
        return {"the comma marks thousands": point, "it is a decimal comma": comma}
    if commas and dots and marks:
        return {"the full stop is a decimal point": point, "the full stop marks thousands": comma}
    if commas or dots:
        return {"": point if commas else comma}
    could_be_thousands = any(re.search(r"[1-9]0*[.,]\d{3}(?!\d)", number) for number in numbers)
    return {} if could_be_thousands else {"": {",": "."}}


def becomes_number(text: str, changes: dict[str, str]) -> bool:
    for old, new in changes.items():
        text = text.replace(old, new)
    return read_number(text) is not None


def is_quantity(text: str) -> bool:
    return len(text) < 40 and bool(QUANTITY.fullmatch(text))


def quantities(column: Column, values: Counter[str]) -> str | None:
    """Quantities that only their owner can bring to one unit."""
    found = [text for text in values if is_quantity(text)]
    if not most_of(values, found):
        return None
    forms = {re.sub(r"\d+", "0", text): text for text in reversed(found)}
    return (
        f"column {column.name!r} holds numbers with units or signs, such as "
        f"{listed(reversed(forms.values()), 4)}, and no one rule is sure to read them all. Decide "
        "what each form means, and write every cell as a plain number in one unit. If they are no "
        f"quantities, {other_ways(column, values)}"
    )
