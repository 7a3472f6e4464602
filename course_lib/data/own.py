"""Turning your own arrays, lists, pictures or pandas objects into a `Dataset`."""

import math
from typing import Any
from unicodedata import normalize

import numpy as np

from course_lib.checks import Array, require_range
from course_lib.data.cells import cells_of, is_missing, place, read_features, read_number
from course_lib.data.dataset import Dataset, Split, stratified


def from_arrays(X: Any, y: Any, val: float = 0.2, test: float = 0.1, seed: int = 0) -> Dataset:
    """Split examples X and their labels y into training, validation and test, class by class.

    X is a table of numbers, or pictures of one size. A pandas categorical column of text becomes
    one 0/1 column per category. Values are not rescaled: see `Dataset.preprocessed`.
    Labels may be any text or whole numbers; `classes` lists them in sorted order.
    """
    require_range("val", val, 0, 1)
    require_range("test", test, 0, 1 - val)
    require_matching(X, y)
    rows, image_shape = read_features(X)
    labels, classes = read_labels(y)
    if len(rows) != len(labels):
        raise ValueError(f"X has {len(rows)} rows, but y has {len(labels)} labels")
    train, *held_out = stratified(Split(rows, labels), [val, test], seed)
    if not len(held_out[0]):
        raise ValueError(f"val={val} of {len(rows)} examples leaves none for validation")
    names = None if image_shape else names_of(X, rows.shape[1])
    return Dataset(train, held_out[0], held_out[1], classes, image_shape, feature_names=names)


def names_of(X: Any, width: int) -> tuple[str, ...]:
    X = X.to_frame() if hasattr(X, "to_frame") else X
    if not hasattr(X, "columns"):
        return tuple(f"column {j}" for j in range(width))
    names = []
    for name, column in X.items():
        title = name if isinstance(name, str) else f"column {name}"
        if hasattr(column, "cat") and any(read_number(c) is None for c in column.cat.categories):
            names += [f"{title}={category}" for category in column.cat.categories]
        else:
            names.append(title)
    return tuple(names)


def require_matching(X: Any, y: Any) -> None:
    """Catch what pandas objects know and arrays would lose: column names and row order."""
    for name in getattr(y, "columns", [getattr(y, "name", None)]):
        if isinstance(name, str) and name in getattr(X, "columns", ()):
            raise ValueError(f"the labels, {name!r}, are also a column of X; drop it from X")
    both_pandas = hasattr(X, "iloc") and hasattr(y, "iloc")
    if both_pandas and not X.index.equals(y.index) and set(X.index) == set(y.index):
        raise ValueError("X and y have their rows in different orders; pass y.loc[X.index]")


def read_labels(y: Any) -> tuple[Array, tuple[str, ...]]:
    """Each label's class number, and the names of the classes."""
    cells = cells_of(y)
    if cells.ndim == 2 and cells.shape[1] == 1:
        cells = cells[:, 0]
    if cells.ndim != 1:
        raise ValueError(
            f"y must hold one label per example, but its shape is {cells.shape}; "
            "if its rows are one-hot, pass y.argmax(axis=1)"
        )
    for row, cell in enumerate(cells):
        if is_missing(cell):
            raise ValueError(f"the label is missing in {place(y, row)}")

    spellings = [text_of(cell) for cell in cells]
    numbers = {text: read_number(text) for text in dict.fromkeys(spellings)}
    if None in numbers.values():
        require_one_spelling(list(numbers))
        names = {text: text for text in numbers}
        classes = sorted(names)
    else:
        names = {text: whole(text, y, spellings) for text in numbers}
        classes = sorted(set(names.values()), key=int)
    require_classes(classes, len(cells))
    index = {name: number for number, name in enumerate(classes)}
    return np.array([index[names[text]] for text in spellings]), tuple(classes)


def text_of(cell: Any) -> str:
    return normalize("NFC", cell.decode() if isinstance(cell, bytes) else str(cell)).strip()


def whole(text: str, y: Any, spellings: list[str]) -> str:
    """One name for 1, 1.0 and "1"."""
    if text.isdecimal():
        return str(int(text))
    if not math.isfinite(float(text)) or not float(text).is_integer():
        raise ValueError(
            f"y looks like a continuous target: {place(y, spellings.index(text))} holds {text}. "
            "These networks classify, so sort the values into classes first"
        )
    return str(int(float(text)))


def require_one_spelling(names: list[str]) -> None:
    """Single letters may differ by case on purpose. Words rarely do."""
    seen: dict[str, str] = {}
    for name in names:
        word = " ".join(normalize("NFKC", name).casefold().rstrip(".,;").split())
        if len(name) > 1 and (other := seen.setdefault(word, name)) != name:
            raise ValueError(
                f"the labels {other!r} and {name!r} look like one class; spell them alike, "
                "or number the classes if they really differ"
            )


def require_classes(classes: list[str], examples: int) -> None:
    if len(classes) < 2:
        raise ValueError(f"there must be at least two classes, but y has only {classes}")
    if len(classes) > max(10, examples / 3):
        raise ValueError(
            f"y has {len(classes)} different values in {examples} rows, so it looks like a "
            "continuous target or an identifier, not a set of classes"
        )
