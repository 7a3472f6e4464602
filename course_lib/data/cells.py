"""Reading a table or a stack of pictures as numbers, and naming the cell that is not one."""

import math
from collections.abc import Iterator
from numbers import Number
from typing import Any

import numpy as np

from course_lib.checks import Array

MAX_CATEGORIES = 1000  # each category of a text column becomes a column of its own


def read_features(X: Any) -> tuple[Array, tuple[int, ...] | None]:
    """One flat row per example, and the shape of a picture if the examples are pictures."""
    if hasattr(X, "to_frame"):
        X = X.to_frame()
    if hasattr(X, "columns"):
        require_something(X.shape)
        return np.column_stack(list(frame_columns(X))), None

    cells = cells_of(X)
    require_something(cells.shape)
    if cells.ndim > 4:
        raise ValueError(f"X must be a table or a stack of pictures, not of shape {cells.shape}")
    if cells.ndim == 4 and cells.shape[1] in (1, 3) and cells.shape[3] not in (1, 3, 4):
        cells = np.moveaxis(cells, 1, 3)  # PyTorch puts the channels first
    if cells.ndim == 4 and cells.shape[3] == 1:
        cells = cells[..., 0]
    rows = cells.reshape(len(cells), -1)
    if rows.dtype.kind not in "biuf" or not np.isfinite(rows).all():
        rows = np.column_stack(
            [numbers(column, f"column {j}", X) for j, column in enumerate(rows.T)]
        )
    if rows.dtype not in (np.uint8, np.float32):
        rows = rows.astype(float, copy=False)
    return rows, cells.shape[1:] if cells.ndim > 2 else None


def frame_columns(frame: Any) -> Iterator[Array]:
    for position, name in enumerate(frame.columns):
        if name == "Unnamed: 0":
            raise ValueError(
                "column 'Unnamed: 0' holds row numbers saved with the table, which can give the "
                "labels away; read the file with index_col=0"
            )
        column, title = frame.iloc[:, position], f"column {name!r}"
        cells = cells_of(column)
        if hasattr(column, "cat") and any(read_number(c) is None for c in column.cat.categories):
            yield one_hot(column, title)
        else:
            yield numbers(cells, title, frame)


def one_hot(column: Any, title: str) -> Array:
    codes, count = np.asarray(column.cat.codes), len(column.cat.categories)
    if (codes < 0).any():
        raise ValueError(f"{title} is empty in {place(column, int(codes.argmin()))}")
    if count > MAX_CATEGORIES:
        raise ValueError(f"{title} has {count:,} categories, and the limit is {MAX_CATEGORIES:,}")
    return (codes[:, None] == np.arange(count)).astype(float)


def numbers(cells: Array, title: str, source: Any) -> Array:
    """A column as floats. The first cell that is not a finite number is refused."""
    if cells.dtype.kind in "biuf" and np.isfinite(cells).all():
        return cells.astype(float)
    values = []
    for row, cell in enumerate(cells):
        if is_missing(cell):
            raise ValueError(f"{title} is empty in {place(source, row)}; fill or drop such rows")
        value = read_number(cell)
        if value is None or not math.isfinite(value):
            raise ValueError(
                f"{title} holds {str(cell)[:60]!r} in {place(source, row)}, which is not a finite "
                "number; correct it, drop the column or, in pandas, make it .astype('category')"
            )
        values.append(value)
    return np.array(values)


def cells_of(values: Any) -> Array:
    """Any container as an array, with masked cells as None and rows of unequal size refused."""
    if hasattr(values, "toarray"):
        raise TypeError("sparse matrices are not supported; pass X.toarray()")
    if np.ma.is_masked(values):
        return np.where(values.mask, np.array(None), values.data)
    if isinstance(values, list | tuple) and values and not np.isscalar(values[0]):
        values = [np.asarray(true_colours(example)) for example in values]
        for row, example in enumerate(values):
            if example.shape != values[0].shape:
                raise ValueError(
                    f"row {row} has shape {example.shape}, but row 0 {values[0].shape}"
                )
    return np.asarray(values)


def true_colours(example: Any) -> Any:
    """A Pillow picture with a palette holds colour numbers, not colours."""
    return example.convert("RGB") if getattr(example, "mode", None) == "P" else example


def is_missing(cell: Any) -> bool:
    """None, a blank, or NaN as NumPy or pandas spells it."""
    return cell is None or str(cell).strip() in ("", "nan", "<NA>", "NaT")


def read_number(cell: Any) -> float | None:
    if isinstance(cell, np.timedelta64) or not isinstance(cell, Number | str | np.bool_):
        return None
    try:
        return None if "_" in str(cell) else float(cell)  # type: ignore[arg-type]
    except (TypeError, ValueError):
        return None


def place(source: Any, row: int) -> str:
    """A row by its position from 0, and by its pandas index where that differs."""
    label = source.index[row] if hasattr(source, "iloc") else row
    return f"row {row}" if label == row else f"row {row} (index {label})"


def require_something(shape: tuple[int, ...]) -> None:
    if not shape or 0 in shape:
        raise ValueError(f"X must hold one example per row, but its shape is {shape}")
