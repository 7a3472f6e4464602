"""Why a column of text is neither numbers nor categories."""

from collections import Counter

from course_lib.data.amounts import amounts, quantities
from course_lib.data.cells import is_placeholder, listed, read_number, word_of
from course_lib.data.columns import Column
from course_lib.data.repairs import (
    MOST_CATEGORIES,
    assign,
    could_be_categories,
    drop,
    keep_as_categories,
    most_of,
)
from course_lib.data.times import dates, lengths_of_time, written_times

MOST_UNASKED = 100  # categories in a column that pandas does not mark as categorical


def objection(column: Column) -> str | None:
    """Why the texts of this column should not become categories, if they should not."""
    values = Counter({text: n for text, n in column.counts.items() if not is_placeholder(text)})
    if column.declared_categories:
        return too_varied(column, values, MOST_CATEGORIES)
    return (
        unsplit(column, values)
        or lengths_of_time(column)
        or dates(column, values)
        or amounts(column, values)
        or written_times(column, values)
        or strays(column, values)
        or quantities(column, values)
        or too_varied(column, values, min(MOST_UNASKED, max(2, values.total() // 3)))
        or misspelt(column, values)
    )


def unsplit(column: Column, values: Counter[str]) -> str | None:
    """Whole lines of a file, whose separator was not the one expected."""
    for separator in ";\t|":
        if all(separator in text for text in [str(column.name), *values]):
            return (
                f"column {str(column.name)[:60]!r} seems to hold several columns. "
                f"Read the file with `sep={separator!r}`"
            )
    return None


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
    if could_be_categories(values):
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
