"""How each column of a table becomes numbers, for the training rows and for new ones."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from course_lib.checks import Array
from course_lib.data import repairs
from course_lib.data.cells import (
    WHOLE,
    all_finite,
    cells_of,
    is_numeric,
    is_placeholder,
    listed,
    read_number,
    stored_as,
    table_type,
)
from course_lib.data.columns import Column, columns_of, has_names
from course_lib.data.objections import objection

TRUTH = {"true": 1.0, "false": 0.0}
# New rows get no repair of their own: one worked out from them could read them in another way.
SAME_REPAIR = (
    "The new rows need any repair that the training table had: run the same code on them, "
    "with their name in place of the table's"
)


@dataclass(frozen=True)
class Numbers:
    """A column of numbers. `fill` stands in for an empty cell, which is refused without it."""

    name: Hashable
    fill: float | None = None

    @property
    def feature_names(self) -> list[str]:
        return [title(self.name)]

    def encode(self, column: Column) -> Array:
        values = numbers_in(column)
        if (infinite := np.isinf(values)).any():
            raise ValueError(f"{not_finite(column, infinite)}. {SAME_REPAIR}")
        if not (gaps := np.isnan(values)).any():
            return values[:, None]
        if self.fill is None:
            raise empty_cell(column, column.texts[gaps.argmax()])
        return np.where(gaps, self.fill, values)[:, None]


@dataclass(frozen=True)
class Categories:
    """A column of text, which becomes one 0/1 column for each category. "" is the empty one."""

    name: Hashable
    categories: tuple[str, ...]
    fill: str | None = None

    @property
    def feature_names(self) -> list[str]:
        return [f"{title(self.name)}={category or '(empty)'}" for category in self.categories]

    def encode(self, column: Column) -> Array:
        codes = {category: code for code, category in enumerate(self.categories)}
        for text in [text for text in column.counts if text not in codes]:
            if not is_placeholder(text):
                raise ValueError(
                    f"{column.holds(text)}, a category that the data set does not have. "
                    f"It has {listed(self.categories)}. {SAME_REPAIR}"
                )
            if self.fill is None:
                raise empty_cell(column, text)
            codes[text] = codes[self.fill]
        chosen = np.array([codes[text] for text in column.texts], int)
        return chosen[:, None] == np.arange(len(self.categories))


@dataclass(frozen=True)
class Table:
    """Reads tables like one that it has seen. Columns go by name where both tables have names."""

    encodings: tuple[Numbers | Categories, ...]
    dtype: np.dtype
    named: bool

    @classmethod
    def of_numbers(cls, rows: Array) -> Table:
        return cls(tuple(map(Numbers, range(rows.shape[1]))), table_type(rows), named=False)

    @classmethod
    def of_frame(cls, X: Any) -> Table:
        """The reader of a table that has names, and no empty cells."""
        columns = columns_of(X)
        rows = np.arange(len(columns[0].cells) if columns else 0)
        encodings = tuple(encoding_of(column, values_in(column), rows) for column in columns)
        return cls(encodings, float_type(columns), named=True)

    @property
    def feature_names(self) -> tuple[str, ...]:
        return tuple(name for encoding in self.encodings for name in encoding.feature_names)

    def __call__(self, X: Any) -> Array:
        """One row of numbers for each row of X, which may also be a single row."""
        try:
            return self._read(X)
        except ValueError as error:
            raise ValueError(f"in the new rows, {error}") from None

    def _read(self, X: Any) -> Array:
        width = len(self.encodings)
        if has_names(X):
            return self.encode(self._matched(self._named_columns(X)))
        cells = np.atleast_1d(cells_of(X))
        if cells.ndim == 1:
            cells = cells[:, None] if width == 1 else cells[None]
        if cells.shape[1:] != (width,):
            raise ValueError(
                f"each row must hold {width} values, for the columns "
                f"{listed(encoding.name for encoding in self.encodings)}, "
                f"but they have shape {cells.shape[1:]}. Pass raw rows, without any column that "
                "was dropped from the training table"
            )
        if all_finite(cells) and all(isinstance(each, Numbers) for each in self.encodings):
            return stored_as(cells, self.dtype)
        names = (encoding.name for encoding in self.encodings)
        return self.encode([Column(*pair) for pair in zip(names, cells.T, strict=True)])

    def encode(self, columns: Sequence[Column]) -> Array:
        """The numbers for these columns, which are in the order of `encodings`."""
        parts = [each.encode(column) for each, column in zip(self.encodings, columns, strict=True)]
        rows = np.concatenate(parts, axis=1, dtype=np.promote_types(self.dtype, np.float32))
        return stored_as(rows, WHOLE) if self.dtype == WHOLE else rows

    def _named_columns(self, X: Any) -> list[Column]:
        """A Series is one row, unless the table has only one column and this is it."""
        names = [encoding.name for encoding in self.encodings]
        if not (hasattr(X, "iloc") and X.ndim == 1) or (len(names) == 1 and [*X.index] != names):
            return columns_of(X)
        return [Column(name, [cell]) for name, cell in X.items()]

    def _matched(self, columns: list[Column]) -> list[Column]:
        wanted = [str(encoding.name) for encoding in self.encodings]
        given = [str(column.name) for column in columns]
        no_names_to_match = not self.named and set(given) != set(wanted)
        if given == wanted or (no_names_to_match and len(given) == len(wanted)):
            return columns
        if no_names_to_match:
            raise ValueError(
                f"there are {len(given)} columns, but the data set was made from {len(wanted)}. "
                "Drop any column that was dropped from the training table"
            )
        faults = {
            "missing": [name for name in wanted if name not in given],
            "unknown": [name for name in given if name not in wanted],
            "duplicate": [name for name, n in (Counter(given) | Counter(wanted)).items() if n > 1],
        }
        if found := [f"{fault} {listed(names)}" for fault, names in faults.items() if names]:
            advice = SAME_REPAIR
            if faults["unknown"] and len(found) == 1:
                extra = [column.name for column in columns if str(column.name) not in wanted]
                advice = "The training table had no such column, so drop it from the new rows"
                if hasattr(columns[0].source, "iloc"):
                    advice += f" with `new_rows = new_rows.drop(columns={extra!r})`"
            raise ValueError(f"the columns are not the data set's: {'; '.join(found)}. {advice}")
        return [columns[given.index(name)] for name in wanted]


def values_in(column: Column) -> Array:
    """Floats, with NaN for an empty cell, if the column is numbers. Otherwise its texts."""
    if column.name == "Unnamed: 0":
        raise ValueError(
            "column 'Unnamed: 0' holds row numbers saved with the table, which can give the "
            f"labels away. Read the file with index_col=0, or {repairs.drop(column)}"
        )
    if is_numeric(column.cells):
        return finite_numbers_in(column)
    words = [text for text in column.counts if not is_placeholder(text)]
    all_numbers = all(number_of(text) is not None for text in words)
    if all_numbers and (words or not any(column.counts)):
        return finite_numbers_in(column)
    if reason := objection(column):
        raise ValueError(reason)
    return np.array(column.texts, object)


def gaps_in(values: Array) -> Array:
    return np.isnan(values) if is_numeric(values) else values == ""


def encoding_of(
    column: Column, values: Array, rows: Array, fill_from: Array | None = None
) -> Numbers | Categories:
    """The encoding that suits these rows. What fills a gap depends on `fill_from` alone."""
    if is_numeric(values):
        if fill_from is None:
            return Numbers(column.name)
        known = values[fill_from][~np.isnan(values[fill_from])]
        if not len(known):
            raise ValueError(
                f"column {column.name!r} is empty in every training row, so {repairs.drop(column)}"
            )
        return Numbers(column.name, float(np.median(known.astype(float))))
    used = set(values[rows]) - {""}
    categories = tuple(text for text in column.declared_categories or sorted(used) if text in used)
    if fill_from is None:
        return Categories(column.name, categories)
    counts = Counter(values[fill_from])
    if "" in counts:
        return Categories(column.name, (*categories, ""), "")
    return Categories(column.name, categories, max(categories, key=counts.__getitem__))


def numbers_in(column: Column) -> Array:
    """The column's numbers, with NaN for an empty cell. Anything else is refused."""
    values = column.cells
    if not is_numeric(values):
        numbers = {text: number_of(text) for text in column.counts}
        for text, number in numbers.items():
            if number is None:
                raise ValueError(f"{column.holds(text)}, not a plain number. {SAME_REPAIR}")
        values = np.array([numbers[text] for text in column.texts], float)
    return values


def finite_numbers_in(column: Column) -> Array:
    values = numbers_in(column)
    if (infinite := np.isinf(values)).any():
        emptied = repairs.assign(column, "pd.to_numeric({}).replace([np.inf, -np.inf], np.nan)")
        raise ValueError(
            f"{not_finite(column, infinite)}. "
            f'Correct it, or empty such cells with {emptied} and pass empty="fill"'
        )
    return values


def not_finite(column: Column, infinite: Array) -> str:
    return f"{column.holds(column.texts[infinite.argmax()])}, which is not a finite number"


def number_of(text: str) -> float | None:
    return np.nan if is_placeholder(text) else TRUTH.get(text.lower(), read_number(text))


def empty_cell(column: Column, text: str) -> ValueError:
    return ValueError(
        f"{column.holds(text)}{', which stands for an empty cell' if text else ''}. "
        'To fill such cells from the training split, pass `empty="fill"` to from_arrays'
    )


def float_type(columns: Sequence[Column]) -> np.dtype:
    single = all(column.cells.dtype == np.float32 for column in columns)
    return np.dtype(np.float32 if single else float)


def title(name: Hashable) -> str:
    return name if isinstance(name, str) else f"column {name}"
