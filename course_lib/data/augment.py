"""Augmentations: functions of (images, rng) that change each picture at random.

Pictures have shape (rows, height, width), with or without a last axis of channels. Where a
picture moves away from the border, its edge pixels are repeated.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from course_lib.checks import Array, as_float, require_count, require_range

Augmentation = Callable[[Array, "np.random.Generator"], Array]


def flip(images: Array, rng: np.random.Generator, vertical: bool = False) -> Array:
    """Mirror about half of the pictures, left to right or top to bottom."""
    flipped = checked_batch(images).copy()
    chosen = rng.random(len(images)) < 0.5
    flipped[chosen] = np.flip(flipped[chosen], axis=1 if vertical else 2)
    return flipped


def shift(images: Array, rng: np.random.Generator, pixels: int = 1) -> Array:
    """Move each picture by up to `pixels` whole pixels, each way."""
    require_count("pixels", pixels, 0)
    count, height, width = checked_batch(images).shape[:3]
    down, right = rng.integers(-pixels, pixels + 1, (2, count, 1, 1))
    rows = (np.arange(height)[:, None] - down).clip(0, height - 1)
    columns = (np.arange(width) - right).clip(0, width - 1)
    return images[np.arange(count)[:, None, None], rows, columns]


def scale(images: Array, rng: np.random.Generator, most: float = 0.1) -> Array:
    """Zoom each picture about its centre, by a factor within `most` of 1."""
    require_range("most", most, 0, 1)
    images = as_float(checked_batch(images))
    zoom = rng.uniform(1 - most, 1 + most, (len(images), 1))
    down, across = (zoom_matrices(n, zoom, images.dtype) for n in images.shape[1:3])
    planes = np.moveaxis(images.reshape(*images.shape[:3], -1), 3, 0)
    return np.moveaxis(down @ planes @ across.swapaxes(1, 2), 0, 3).reshape(images.shape)


def zoom_matrices(pixels: int, zoom: Array, dtype: np.dtype) -> Array:
    """For each zoom, the weights that blend a line of old pixels into the new ones."""
    places, centre = np.arange(pixels, dtype=dtype), (pixels - 1) / 2
    sources = (centre + (places - centre) / zoom).clip(0, pixels - 1).astype(dtype)
    return (1 - np.abs(sources[..., None] - places)).clip(0)


def checked_batch(images: Array) -> Array:
    if np.ndim(images) not in (3, 4):
        raise ValueError(
            f"expected pictures of shape (rows, height, width[, channels]), not {np.shape(images)}"
        )
    return images
