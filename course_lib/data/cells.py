"""What one cell holds: a number, text or nothing."""

import re
from numbers import Number
from typing import Any
from unicodedata import normalize

import numpy as np

from course_lib.checks import Array

# What people type where they have no value.
PLACEHOLDER = re.compile(r"\?+|[-–—.*]+|#?n[/.]?a\.?|nan|null|none|missing|unknown", re.IGNORECASE)
SIGNS = str.maketrans("−－．", "--.")  # the true minus sign, and the full-width forms
WHOLE = np.dtype(np.int64)  # how a plain array of whole numbers, such as token ids, is stored


def cells_of(values: Any) -> Array:
    """Any container as an array, with masked cells as None and rows of unequal size refused."""
    if hasattr(values, "toarray"):
        raise TypeError("sparse matrices are not supported; pass X.toarray()")
    if np.ma.is_masked(values):
        return np.where(values.mask, np.array(None), values.data)
    if isinstance(values, list | tuple) and values and np.ndim(values[0]):
        values = [np.asarray(true_colours(example)) for example in values]
        for row, example in enumerate(values):
            if example.shape != values[0].shape:
                raise ValueError(
                    f"row {row} has shape {example.shape}, but row 0 {values[0].shape}"
                )
    return np.asarray(true_colours(values))


def true_colours(example: Any) -> Any:
    """A Pillow picture with a palette holds colour numbers, not colours."""
    has_palette = hasattr(type(example), "getpalette") and example.mode == "P"
    return example.convert("RGB") if has_palette else example


def is_numeric(cells: Array) -> bool:
    return cells.dtype.kind in "biuf"


def all_finite(cells: Array) -> bool:
    """Whether every cell is a finite number. It makes no array as large as `cells`."""
    return is_numeric(cells) and bool(
        np.isfinite([cells.min(initial=0), cells.max(initial=0)]).all()
    )


def storage_type(cells: Array) -> np.dtype:
    """uint8 and float32 save memory, so they are kept. All else becomes float64."""
    return cells.dtype if cells.dtype in (np.uint8, np.float32) else np.dtype(float)


def table_type(cells: Array) -> np.dtype:
    """As `storage_type`, but whole numbers stay whole."""
    return WHOLE if cells.dtype.kind in "iu" and cells.dtype != np.uint8 else storage_type(cells)


def stored_as(numbers: Array, dtype: np.dtype) -> Array:
    """`numbers` in this type, or as floats if it is a type of integers that they do not fit."""
    if dtype.kind == "f" or dtype == numbers.dtype:
        return numbers.astype(dtype, copy=False)
    with np.errstate(invalid="ignore"):
        whole = numbers.astype(dtype)
    if np.array_equal(whole, numbers):
        return whole
    return numbers.astype(np.promote_types(dtype, np.float32))


def text_of(cell: Any) -> str:
    """A cell without surrounding spaces. None and NaN, as NumPy or pandas spells it, become ""."""
    text = normalize("NFC", cell.decode() if isinstance(cell, bytes) else str(cell)).strip()
    if cell is None or text in ("nan", "<NA>", "NaT"):
        return ""
    return text.removesuffix(".0") if isinstance(cell, Number) else text


def read_number(text: str) -> float | None:
    try:
        return None if "_" in text else float(text.translate(SIGNS))
    except ValueError:
        return None


def is_placeholder(text: str) -> bool:
    return not text or bool(PLACEHOLDER.fullmatch(text))


def word_of(text: str) -> str:
    """What spellings of one word share, whatever their case, spacing or full stop."""
    word = " ".join(normalize("NFKC", text).casefold().rstrip(".,;").split())
    return {"y": "yes", "n": "no"}.get(word, word)


def place(source: Any, row: int) -> str:
    """A row by its position from 0, and by its pandas index where that differs."""
    label = source.index[row] if hasattr(source, "iloc") else row
    return f"row {row}" if str(label) == str(row) else f"row {row} (index {label})"


def listed(items: Any, most: int = 8) -> str:
    """The first few items, for a message."""
    items = list(items)
    more = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(repr(item)[:60] for item in items[:most]) + more


def require_something(shape: tuple[int, ...]) -> None:
    if not shape or 0 in shape:
        raise ValueError(f"X must hold one example per row, but its shape is {shape}")
