"""Reading labels as class numbers."""

import re
from collections import Counter
from typing import Any

import numpy as np

from course_lib.checks import Array
from course_lib.data.cells import (
    cells_of,
    is_numeric,
    is_placeholder,
    listed,
    place,
    read_number,
    word_of,
)
from course_lib.data.columns import Column

LETTERS_IN_BOTH_CASES = 10  # with this many, the classes are an alphabet
MOST_SLIPS, WELL_USED = 3, 10  # so few labels used once, beside classes this large, are slips
FEW_CLASSES = 20  # up to this many whole numbers are taken for classes, however they are spread
AS_REGRESSION = 'To predict a quantity, pass `task="regression"` to from_arrays'


def label_column(y: Any) -> Column:
    cells = cells_of(y)
    if cells.ndim == 2 and cells.shape[1] == 1:
        y = y.iloc[:, 0] if hasattr(y, "iloc") else cells[:, 0]
    elif cells.ndim != 1:
        raise ValueError(
            f"y must hold one label per example, but its shape is {cells.shape}; "
            f"if its rows are one-hot, use `y = np.argmax(y, axis=1)`. {AS_REGRESSION}"
        )
    return Column(getattr(y, "name", None), y)


def labelled_rows(labels: Column, drop: bool) -> Array:
    """Which rows have a label. Unless the others may be dropped, they are refused."""
    blanks = [text for text in labels.counts if is_placeholder(text)]
    if any(read_number(text) is None for text in labels.counts.keys() - blanks):
        blanks = [text for text in blanks if not could_be_a_class(text, labels)]
    elif len(labels.counts) == 2:
        blanks = [text for text in blanks if text != "-"]
    if len(blanks) == len(labels.counts):
        raise ValueError("every label in y is missing")
    slips = slips_in(labels, blanks)
    if slips and not drop:
        raise ValueError(
            f"the label {slips[0]!r} occurs only once, in "
            f"{place(labels.source, labels.texts.index(slips[0]))}, so it looks like a slip or a "
            'row of totals. Correct it, or leave out such rows with `unlabelled="drop"`'
        )
    if blanks and not drop:
        held = f", which holds {blanks[0]!r}" if blanks[0] else ""
        raise ValueError(
            f"the label is missing in {place(labels.source, labels.texts.index(blanks[0]))}{held}. "
            f"To leave out such rows ({sum(labels.counts[text] for text in blanks):,} in all), "
            'pass `unlabelled="drop"`. If they are a class, give it a name; read_csv takes '
            "'None' and 'NA' for empty cells unless it is told keep_default_na=False"
        )
    unusable = {*blanks, *slips}
    return np.array([text not in unusable for text in labels.texts], bool)


def slips_in(labels: Column, blanks: list[str]) -> list[str]:
    """Words that occur once, where every other class is well used."""
    counts: Counter[str] = Counter()
    for text in labels.counts.keys() - blanks:
        counts[word_of(text)] += labels.counts[text]
    once = [t for t in labels.counts if counts[word_of(t)] == 1 and read_number(t) is None]
    others = [count for count in counts.values() if count > 1]
    return once if len(once) <= MOST_SLIPS and len(others) > 1 and min(others) >= WELL_USED else []


def could_be_a_class(text: str, labels: Column) -> bool:
    """Among other words, "none" is a word like them, and "-" is the opposite of "+"."""
    is_sign = text.startswith("-") and "+" in labels.counts
    return is_sign or text == "Na" or text.lower() in ("none", "missing", "unknown")


def read_labels(labels: Column, rows: Array) -> tuple[Array, tuple[str, ...]]:
    """The class number of each of these rows, and the names of the classes."""
    texts = [labels.texts[row] for row in rows]
    distinct = list(dict.fromkeys(texts))
    if any(read_number(text) is None for text in distinct):
        names = {text: text for text in distinct}
        classes = sorted(names)
        require_classes(classes, len(texts))
        require_one_spelling(labels, distinct)
    else:
        names = {text: whole(text, labels) for text in distinct}
        classes = sorted(set(names.values()), key=int)
        require_classes(classes, len(texts))
        require_one_padding(names)
        if is_numeric(labels.cells) and str(labels.dtype) != "category":
            require_no_quantity(Counter(int(names[text]) for text in texts))
    index = {name: number for number, name in enumerate(classes)}
    return np.array([index[names[text]] for text in texts]), tuple(classes)


def whole(text: str, labels: Column) -> str:
    """One name for 1, 1.0 and "1"."""
    if text.isdecimal():
        return str(int(text))
    number = read_number(text)
    if number is None or not number.is_integer():
        where = place(labels.source, labels.texts.index(text))
        raise ValueError(
            f"y looks like a continuous target: {where} holds {text}. "
            f"{AS_REGRESSION}. To classify, sort the values into classes first"
        )
    return str(int(number))


def require_one_spelling(labels: Column, names: list[str]) -> None:
    words = [word for word, count in Counter(map(word_of, names)).items() if count > 1]
    is_alphabet = len(words) >= LETTERS_IN_BOTH_CASES and all(len(name) == 1 for name in names)
    if words and not is_alphabet:
        alike = [name for name in names if word_of(name) == words[0]]
        merge = f"[{labels.respellings(words)!r}.get(label, label) for label in np.ravel(y)]"
        raise look_alike(alike, merge)


def require_one_padding(names: dict[str, str]) -> None:
    """With and without a leading zero, one number may be two codes."""
    for padded in filter(re.compile(r"0\d").match, names):
        alike = [text for text, name in names.items() if name == names[padded]]
        if len(alike) > 1:
            raise look_alike(alike, "np.ravel(y).astype(float)")


def look_alike(alike: list[str], merge: str) -> ValueError:
    return ValueError(
        f"the labels {alike[0]!r} and {alike[1]!r} look like one class. If they are, use "
        f"`y = {merge}`. If they really differ, number the classes with "
        "`y = np.unique(np.ravel(y).astype(str), return_inverse=True)[1]`"
    )


def require_classes(classes: list[str], examples: int) -> None:
    if len(classes) < 2:
        raise ValueError(f"there must be at least two classes, but y has only {classes}")
    if len(classes) > max(10, examples / 3):
        raise ValueError(
            f"y has {len(classes)} different values in {examples} rows ({listed(classes, 3)}), so "
            "it looks like a continuous target or an identifier, not a set of classes"
            + (f". {AS_REGRESSION}" if all(read_number(c) is not None for c in classes) else "")
        )


def require_no_quantity(counts: Counter[int]) -> None:
    """Many classes are numbered from 0 or 1, or are all in use. A quantity thins out instead."""
    low, high = min(counts), max(counts)
    numbered = low in (0, 1) and len(counts) >= 0.8 * high
    scarce = sum(count <= 2 for count in counts.values())
    if len(counts) > FEW_CLASSES and not numbered and scarce >= len(counts) / 10:
        raise ValueError(
            f"y looks like a continuous target: it has {len(counts)} different numbers from {low} "
            f"to {high}, and {scarce} of them occur only once or twice. {AS_REGRESSION}. If they "
            "are classes, say so with `y = pd.Categorical(np.ravel(y))`"
        )
