"""A network's file: a NumPy .npz archive of its tensors and statistics, with no pickle.

Beside them, the entry "about" holds JSON: the format's version, the task and the layers.
"""

import json
import os
import secrets
import shutil
from collections.abc import Mapping
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np

from course_lib.checks import Array

VERSION = 1


def write(path: Path, arrays: Mapping[str, Array], layers: list[str], task: str | None) -> None:
    """Write a new file beside `path`, and only then put it in its place."""
    for name, array in arrays.items():
        if array.dtype.kind not in "biuf":
            raise TypeError(f"only numbers can be saved, but {name} holds {array.dtype} values")
    path = path.resolve()  # a link goes on pointing at the file
    if path.is_dir() or not path.parent.is_dir():
        problem = "it is a folder" if path.is_dir() else f"there is no folder {path.parent}"
        raise OSError(f"cannot save to {path}: {problem}")
    about = json.dumps({"version": VERSION, "task": task, "layers": layers})
    entries: dict[str, Any] = {"about": about, **arrays}
    draft = path.with_name(f".saving-{secrets.token_hex(8)}")
    try:
        with draft.open("xb") as file:
            np.savez(file, **entries)
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def read(
    path: Path, like: Mapping[str, Array], layers: list[str], task: str | None
) -> tuple[dict[str, Array], str | None]:
    """The arrays and task in the file, once it is known to be whole and to fit these."""
    about, arrays = contents(path)
    if about["version"] != VERSION:
        raise ValueError(
            f"{path} has format version {about['version']}, and this course_lib reads version "
            f"{VERSION}; upgrade it"
        )
    for saved, ours in (about["layers"], layers), (shapes(arrays), shapes(like)):
        for there, here in zip_longest(saved, ours, fillvalue="nothing more"):
            if there != here:
                raise ValueError(
                    f"{path} is from another architecture: it has {there} where this network has "
                    f"{here}. Build the network as it was saved"
                )
    if task and about["task"] and about["task"] != task:
        raise ValueError(
            f"{path} is from a network for {about['task']}, and this one's loss is for {task}. "
            "Build the network with the loss that it was saved with"
        )
    return arrays, task or about["task"]


def shapes(arrays: Mapping[str, Array]) -> list[str]:
    return [f"{name} of shape {arrays[name].shape}" for name in sorted(arrays)]


def contents(path: Path) -> tuple[dict[str, Any], dict[str, Array]]:
    with path.open("rb") as file:
        try:
            with np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
                damaged = archive.zip and archive.zip.testzip()
                arrays = dict(archive)
            about = json.loads(arrays.pop("about").item())
            is_whole = not damaged and (about["version"] != VERSION or is_sound(about, arrays))
        except Exception as error:  # damage can upset the zip, array and JSON readers in many ways
            raise ValueError(f"{path} is damaged, or was not written by net.save") from error
    if not is_whole:
        raise ValueError(f"{path} is damaged, or was not written by net.save")
    return about, arrays


def is_sound(about: dict[str, Any], arrays: Mapping[str, Array]) -> bool:
    return (
        isinstance(about["layers"], list)
        and about["task"] in (None, "classification", "regression")
        and all(array.dtype.kind in "biuf" for array in arrays.values())
    )
