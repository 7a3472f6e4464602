"""A table in any form, taken apart into its columns."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from course_lib.checks import Array
from course_lib.data.cells import cells_of, listed, place, text_of, word_of


@dataclass(eq=False)
class Column:
    """`source` is the column as it was given. A column with no name of its own has its number."""

    name: Hashable
    source: Any

    @cached_property
    def cells(self) -> Array:
        return cells_of(self.source)

    @cached_property
    def texts(self) -> list[str]:
        return [text_of(cell) for cell in self.cells]

    @cached_property
    def counts(self) -> Counter[str]:
        """How often each text occurs, in order of first appearance."""
        return Counter(self.texts)

    @property
    def declared_categories(self) -> list[str]:
        """The categories of a pandas categorical column. Any other has none."""
        declared = self.source.cat.categories if str(self.dtype) == "category" else ()
        return list(dict.fromkeys(map(text_of, declared)))

    @property
    def dtype(self) -> Any:
        return getattr(self.source, "dtype", self.cells.dtype)

    def holds(self, text: str) -> str:
        """The start of a message about the first cell with this text."""
        what = f"holds {text[:60]!r}" if text else "is empty"
        return f"column {self.name!r} {what} in {place(self.source, self.texts.index(text))}"

    def respellings(self, words: Iterable[str]) -> dict[Any, Any]:
        """The cells that spell one of these words in a rarer way, and its commonest spelling."""
        cell_of = dict(zip(self.texts, self.cells.tolist(), strict=True))
        usual = {word_of(text): text for text, _ in reversed(self.counts.most_common())}
        wanted = {word: usual[word] for word in words}
        return {
            cell: cell_of[wanted[word_of(text)]]
            for cell, text in dict(zip(self.cells.tolist(), self.texts, strict=True)).items()
            if wanted.get(word_of(text), text) != text
        }


def has_names(X: Any) -> bool:
    """Whether X is a data frame, a Series, a dict, a structured array or a list of named rows."""
    if isinstance(X, list | tuple) and X and not hasattr(X, "_asdict"):
        X = X[0]
    fields = isinstance(X, np.ndarray | np.void) and X.dtype.names
    return bool(fields) or any(hasattr(X, sign) for sign in ("columns", "keys", "_asdict"))


def columns_of(X: Any) -> list[Column]:
    """The columns of a table. A Series or a flat array is one column, and a dict may be one row."""
    if not has_names(X):
        cells = cells_of(X)
        if cells.ndim not in (1, 2):
            raise ValueError(f"X must be a table of rows and columns, not of shape {cells.shape}")
        return [Column(j, column) for j, column in enumerate(np.atleast_2d(cells.T))]
    if hasattr(X, "to_frame"):
        X = X.to_frame()
    columns = [
        Column(name.item() if isinstance(name, np.generic) else name, values)
        for name, values in named_parts(X)
    ]
    for column in columns:
        if column.cells.ndim != 1 or len(column.cells) != len(columns[0].cells):
            raise ValueError(
                f"column {column.name!r} must hold one value for each of the "
                f"{len(columns[0].cells)} rows, but its shape is {column.cells.shape}"
            )
    return columns


def named_parts(X: Any) -> Iterable[tuple[Any, Any]]:
    if hasattr(X, "iloc"):
        return X.items()
    if hasattr(X, "columns"):
        return ((name, X[name]) for name in X.columns)
    if isinstance(X, np.ndarray | np.void):
        return ((name, np.atleast_1d(X[name])) for name in X.dtype.names or ())
    if isinstance(X, Mapping) and any(np.ndim(values) for values in X.values()):
        return X.items()
    one_row = isinstance(X, Mapping) or hasattr(X, "_asdict")
    records = [record_of(row) for row in ([X] if one_row else X)]
    for row, record in enumerate(records):
        if odd := record.keys() ^ records[0].keys():
            raise ValueError(f"only one of rows 0 and {row} has {listed(sorted(odd, key=str))}")
    return ((name, [record[name] for record in records]) for name in records[0])


def record_of(row: Any) -> dict[Any, Any]:
    if isinstance(row, np.void):
        return {name: row[name] for name in row.dtype.names or ()}
    return row._asdict() if hasattr(row, "_asdict") else dict(row)
