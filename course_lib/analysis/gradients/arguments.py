"""A function's arguments as a flat list, however they are nested, and fresh copies of them."""

import copy
from collections.abc import Callable, Mapping
from dataclasses import dataclass, is_dataclass
from numbers import Real
from types import SimpleNamespace
from typing import Any

import numpy as np

from course_lib.checks import Array, as_float

Path = tuple[Any, ...]  # the keys and indices that lead to one value in a nest of containers


@dataclass(eq=False)
class Input:
    """One array or setting. An array of floats `needs_gradient`; any number may be given one."""

    path: Path
    value: Any
    needs_gradient: bool = False

    @property
    def name(self) -> str:
        first, *rest = self.path
        return first + "".join(f".{key}" if isinstance(key, str) else f"[{key}]" for key in rest)

    @property
    def is_numeric(self) -> bool:
        is_array = isinstance(self.value, np.ndarray) and self.value.dtype.kind in "biuf"
        return is_array or holds_numbers(self.value)

    @property
    def is_float(self) -> bool:
        return self.is_numeric and np.asarray(self.value).dtype.kind == "f"

    def floats(self) -> Array:
        return np.array(self.value, float)


class Arguments:
    """`inputs` lists all that is in `named`, with its arrays of floats raised to float64."""

    def __init__(self, named: dict[str, Any]) -> None:
        self._named = named
        self.inputs = [as_input(path, value) for path, value in leaves(named)]

    def fresh(self, changed: Mapping[Input, Array]) -> dict[str, Any]:
        """The arguments in their own containers, all copied, with some inputs changed."""
        values = (
            like(each.value, changed[each]) if each in changed else copy.deepcopy(each.value)
            for each in self.inputs
        )
        return map_leaves(lambda path, old: next(values), self._named)


def as_input(path: Path, value: Any) -> Input:
    """Lone numbers and tuples of them, such as a rate or some axes, stay as they are."""
    is_list = isinstance(value, list) and holds_numbers(value)
    if not (is_list or hasattr(value, "__array__")) or isinstance(value, np.generic):
        return Input(path, value)
    array = np.asarray(value)
    if array.dtype.kind in "fc":
        return Input(path, as_float(array).astype(float), needs_gradient=True)
    return Input(path, array)


def like(old: Any, new: Array) -> Any:
    return np.float64(new) if isinstance(old, Real) else new.copy()


def holds_numbers(value: Any) -> bool:
    """Is this a number, or lists and tuples of numbers that make one array?"""
    if isinstance(value, (list, tuple)):
        return all(map(holds_numbers, value)) and len(set(map(np.shape, value))) == 1
    return isinstance(value, Real) and not isinstance(value, bool)


def leaves(nest: Any) -> list[tuple[Path, Any]]:
    found: list[tuple[Path, Any]] = []
    map_leaves(lambda path, value: found.append((path, value)), nest)
    return found


def map_leaves(change: Callable[[Path, Any], Any], nest: Any, path: Path = ()) -> Any:
    """The same nest of containers, with `change(path, value)` in place of each value."""

    def changed(items: Mapping[Any, Any]) -> dict[Any, Any]:
        return {key: map_leaves(change, item, (*path, key)) for key, item in items.items()}

    if isinstance(nest, Mapping):
        return changed(nest)
    if isinstance(nest, tuple) and hasattr(nest, "_asdict"):
        return type(nest)(**changed(nest._asdict()))
    if isinstance(nest, (list, tuple)) and not holds_numbers(nest):
        return type(nest)(changed(dict(enumerate(nest))).values())
    if isinstance(nest, SimpleNamespace) or is_dataclass(type(nest)):
        twin = copy.copy(nest)
        names = getattr(nest, "__dataclass_fields__", None) or vars(nest)
        for name, value in changed({name: getattr(nest, name) for name in names}).items():
            object.__setattr__(twin, name, value)  # a dataclass may be frozen
        return twin
    return change(path, nest)
