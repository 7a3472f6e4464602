"""Judging a split by tracing where each picture came from, so that their order does not matter."""

from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np

from course_lib import ui
from course_lib.checks import Array

Origins = Counter[tuple[int, str]]  # how often a split holds each (picture's number, view)

VIEWS = {"as given": (), "mirrored": (2,), "upside down": (1,), "turned round": (1, 2)}

ADVICE = {
    "the pictures change shape": "Each split should have shape (pictures, height, width). "
    "`np.concatenate` along axis 0 adds pictures; `np.stack` or another axis does not.",
    "the pictures are altered": "Some are neither a given picture nor a flipped one, as happens "
    "with `+`, which adds arrays up. `np.concatenate` joins them.",
    "the splits are swapped": "The validation pictures come first. Return `train, val`.",
    "validation pictures still have twins in training": "The network would be tested on pictures "
    "that it has trained on, as they are or mirrored.",
    "the wrong pictures are held out": "`val` should be the last `n_val` pictures, "
    "`images[-n_val:]`.",
    "the validation split is mirrored too": "The leak is gone. But validation should hold the "
    "pictures as they really come, once each.",
    "the copies are upside down": "Axis 1 is the height, and it is the one that `np.fliplr` "
    "reverses. A mirror reverses axis 2, and no other.",
    "no mirror images": "The leak is gone, but `train` holds no mirror images. They come from "
    "reversing axis 2, the width.",
    "only mirror images": "`train` has lost the pictures as they were given. It needs both.",
    "training pictures are missing or repeated": "`train` should hold every picture that is not "
    "in `val` twice: once as it is, and once mirrored.",
}


def find_fault(split: Callable[..., Any], seed: int) -> ui.Verdict | None:
    """The first thing that is wrong with `split(images, n_val)`, if anything is."""
    rng = np.random.default_rng(seed)
    for count, n_val in (5, 2), (4, 1), (7, 4):
        images = rng.permutation(count * 6).reshape(count, 2, 3)  # no two pixels are alike
        returned = ui.returns("train", "val")(split, images=images, n_val=n_val)
        parts = {name: np.asarray(part) for name, part in returned.items()}
        lines = [f"images has shape {images.shape}, and n_val = {n_val}"]
        if any(part.size and part.shape[1:] != images.shape[1:] for part in parts.values()):
            mistake: str | None = "the pictures change shape"
            lines += [f"{name} has shape {part.shape}" for name, part in parts.items()]
        else:
            train, val = (origins(part, images) for part in parts.values())
            mistake = misplaced(train, val, count, n_val)
            lines += [f"train: {listed(train)}", f"val:   {listed(val)}"]
        if mistake:
            return ui.Verdict("wrong", ADVICE[mistake], "\n".join(lines), mistake)
    return None


def origins(part: Array, images: Array) -> Origins:
    known = {
        tuple(picture.flat): (number, view)
        for view, axes in VIEWS.items()
        for number, picture in enumerate(np.flip(images, axes))
    }
    return Counter(known.get(tuple(picture.flat), (-1, "unknown")) for picture in part)


def listed(part: Origins) -> str:
    views: dict[str, list[int]] = {}
    for number, view in sorted(part.elements()):
        views.setdefault(view, []).append(number)
    unknown = views.pop("unknown", [])
    groups = [f"pictures {numbers} {view}" for view, numbers in views.items()]
    return ", ".join(groups + [f"{len(unknown)} others"] * bool(unknown)) or "nothing"


def misplaced(train: Origins, val: Origins, count: int, n_val: int) -> str | None:
    kept, held_out = range(count - n_val), range(count - n_val, count)
    right_train = Counter((number, view) for number in kept for view in ("as given", "mirrored"))
    right_val = Counter((number, "as given") for number in held_out)
    in_train, in_val = ({number for number, _ in part} for part in (train, val))
    views = {view for _, view in train}
    faults = {
        "the pictures are altered": -1 in in_train | in_val,
        "the splits are swapped": (val, train) == (right_train, right_val),
        "validation pictures still have twins in training": bool(in_train & in_val),
        "the wrong pictures are held out": in_val != set(held_out) or val.total() > len(val),
        "the validation split is mirrored too": any(view != "as given" for _, view in val),
        "the copies are upside down": bool(views & {"upside down", "turned round"}),
        "no mirror images": views == {"as given"},
        "only mirror images": views == {"mirrored"},
        "training pictures are missing or repeated": train != right_train,
    }
    return next((name for name, is_there in faults.items() if is_there), None)
