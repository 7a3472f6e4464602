"""Turning your own arrays, lists, pictures or pandas objects into a `Dataset`."""

from typing import Any, Literal

import numpy as np

from course_lib.checks import Array, require_range
from course_lib.data import repairs
from course_lib.data.cells import WHOLE, all_finite, cells_of, require_something, table_type
from course_lib.data.columns import Column, columns_of, has_names
from course_lib.data.dataset import Dataset, Split
from course_lib.data.labels import label_column, labelled_rows, read_labels
from course_lib.data.layout import Pictures
from course_lib.data.pairing import require_no_copied_target, require_no_copy, require_same_rows
from course_lib.data.preparation import Preparation
from course_lib.data.splitting import fair_parts
from course_lib.data.tables import Table, empty_cell, encoding_of, float_type, gaps_in, values_in
from course_lib.data.targets import Targets

Answers = tuple[Array, Array, tuple[str, ...]]  # the numbers of the rows to keep, their y, classes


def from_arrays(
    X: Any,
    y: Any,
    val: float = 0.2,
    test: float = 0.1,
    seed: int = 0,
    *,
    task: Literal["classification", "regression"] = "classification",
    empty: Literal["refuse", "fill", "drop"] = "refuse",
    unlabelled: Literal["refuse", "drop"] = "refuse",
) -> Dataset:
    """Split examples X and their labels y into training, validation and test, class by class.

    X is a table, or pictures of one size. A column of text becomes one 0/1 column per category.
    Values are not rescaled: see `Dataset.preprocessed`. New rows go through `Dataset.prepare`.
    Labels may be any text or whole numbers; `classes` lists them in sorted order.

    With `task="regression"`, y is one or several columns of numbers, which stay in their units.
    Each split then covers the range of the first.

    `empty="fill"` gives an empty cell the training split's median, or a category of its own.
    `empty="drop"` leaves out rows with an empty cell, and `unlabelled="drop"` those with no label.
    """
    require_range("val", val, 0, 1)
    require_range("test", test, 0, 1 - val)
    require_choice("task", task, "classification", "regression")
    require_choice("empty", empty, "refuse", "fill", "drop")
    require_choice("unlabelled", unlabelled, "refuse", "drop")
    examples = examples_in(X, empty)
    answers_for = targets_for if task == "regression" else classes_for
    rows, answers, classes = answers_for(X, examples, y, drop=unlabelled == "drop")

    # Row numbers are split first, so that what fills a gap can come from the training rows alone.
    parts = fair_parts(answers, [val, test], seed)
    if not len(parts[1]):
        raise ValueError(f"val={val} of {len(rows)} examples leaves none for validation")
    read, encoded = examples.encoded(rows, training=rows[parts[0]])
    train, validation, held_out = (Split(encoded[part], answers[part]) for part in parts)
    return Dataset(
        train,
        validation,
        held_out,
        classes,
        image_shape=read.shape if isinstance(read, Pictures) else None,
        feature_names=read.feature_names if isinstance(read, Table) else None,
        preparation=Preparation(read),
    )


class PictureRows:
    """A stack of pictures on its way into a data set."""

    def __init__(self, stack: Array) -> None:
        self.stack, self.count = stack, len(stack)

    def usable(self, labelled: Array) -> Array:
        return np.flatnonzero(labelled)

    def encoded(self, rows: Array, training: Array) -> tuple[Pictures, Array]:
        read = Pictures.like(self.stack)
        return read, read(self.stack if len(rows) == self.count else self.stack[rows])


class TableRows:
    """A table on its way into a data set."""

    def __init__(self, X: Any, empty: str) -> None:
        self.X, self.empty, self.columns = X, empty, columns_of(X)
        self.count = len(self.columns[0].cells) if self.columns else 0
        require_something((self.count, len(self.columns)))
        self.plain = not has_names(X) and all_finite(X)  # then no column needs a look of its own
        self.values = [c.cells if self.plain else values_in(c) for c in self.columns]

    def usable(self, labelled: Array) -> Array:
        """The numbers of the rows to keep."""
        keep = labelled.copy()
        for column, values in zip(self.columns, self.values, strict=True):
            if self.plain or not (gaps := gaps_in(values) & labelled).any():
                continue
            if np.array_equal(gaps, labelled):
                raise ValueError(f"column {column.name!r} is empty, so {repairs.drop(column)}")
            if self.empty == "refuse":
                advice = empty_cell(column, column.texts[gaps.argmax()])
                raise ValueError(f'{advice}. To leave out their rows, pass `empty="drop"`')
            if self.empty == "drop":
                keep &= ~gaps
        if labelled.any() and not keep.any():
            raise ValueError('every row has an empty cell, so pass `empty="fill"`')
        return np.flatnonzero(keep)

    def encoded(self, rows: Array, training: Array) -> tuple[Table, Array]:
        """The reader for tables like this one, and these rows as numbers."""
        if self.plain and self.empty != "fill":
            table = self.X.reshape(self.count, -1)
            read = Table.of_numbers(table)
            return read, read(table if len(rows) == self.count else table[rows])
        pairs = list(zip(self.columns, self.values, strict=True))
        fill_from = training if self.empty == "fill" else None
        encodings = tuple(encoding_of(column, values, rows, fill_from) for column, values in pairs)
        whole = self.plain and table_type(self.X) == WHOLE
        read = Table(encodings, WHOLE if whole else float_type(self.columns), has_names(self.X))
        return read, read.encode([Column(column.name, values[rows]) for column, values in pairs])


def examples_in(X: Any, empty: str) -> PictureRows | TableRows:
    if has_names(X):
        return TableRows(X, empty)
    cells = cells_of(X)
    require_something(cells.shape)
    return PictureRows(cells) if cells.ndim > 2 else TableRows(cells, empty)


def classes_for(X: Any, examples: PictureRows | TableRows, y: Any, drop: bool) -> Answers:
    labels = label_column(y)
    require_same_rows(X, examples.count, labels)
    rows = examples.usable(labelled_rows(labels, drop))
    numbers, classes = read_labels(labels, rows)
    if isinstance(examples, TableRows):
        require_no_copy(examples.columns, examples.values, labels, rows, numbers)
    return rows, numbers, classes


def targets_for(X: Any, examples: PictureRows | TableRows, y: Any, drop: bool) -> Answers:
    targets = Targets(y)
    require_same_rows(X, examples.count, targets.columns[0], "targets")
    rows = examples.usable(targets.known_rows(drop))
    if isinstance(examples, TableRows):
        for target, values in zip(targets.columns, targets.values[rows].T, strict=True):
            require_no_copied_target(examples.columns, examples.values, target, rows, values)
    return rows, targets.of(rows), ()


def require_choice(name: str, value: str, *choices: str) -> None:
    if value not in choices:
        raise ValueError(f"{name} must be one of {choices}, but it is {value!r}")
