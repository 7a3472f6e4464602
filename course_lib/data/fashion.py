"""The Fashion-MNIST subset that ships with the course (Xiao, Rasul and Vollgraf, 2017)."""

from functools import cache
from pathlib import Path

import numpy as np

from course_lib.checks import Array
from course_lib.data.dataset import Dataset, Split

ARCHIVE = Path(__file__).parent / "bundled" / "fashion_mnist.npz"
CLASSES = (
    "T-shirt",
    "trouser",
    "pullover",
    "dress",
    "coat",
    "sandal",
    "shirt",
    "sneaker",
    "bag",
    "ankle boot",
)


def fashion_mnist(size: int = 28, raw: bool = False) -> Dataset:
    """10,000 training, 4,000 validation and 2,000 test pictures of clothes, one to a row.

    `size` is 28, or 14 for quick experiments. Pixels come as float32, less the training split's
    mean image and divided by its overall standard deviation; `raw=True` keeps them as uint8.
    """
    if size not in (14, 28):
        raise ValueError(f"size must be 14 or 28, but it is {size!r}")
    dataset = stored(size)
    if raw:
        return dataset.map(np.copy)
    mean_image = dataset.train.X.mean(axis=0).astype(np.float32)
    spread = (dataset.train.X - mean_image).std()
    return dataset.map(lambda X: (X - mean_image) / spread)


@cache
def stored(size: int) -> Dataset:
    """The uint8 pictures, read once. Callers get copies."""
    splits = []
    with np.load(ARCHIVE) as archive:
        for name in "train", "val", "test":
            images = archive[f"{name}_images"]
            if size == 14:
                images = halve(images)
            labels = archive[f"{name}_labels"].astype(np.int64)
            splits.append(Split(images.reshape(len(images), -1), labels))
    train, val, test = splits
    return Dataset(train, val, test, CLASSES, image_shape=(size, size))


def halve(images: Array) -> Array:
    """Replace each 2x2 block of pixels by its rounded mean."""
    rows = images[:, ::2].astype(np.uint16) + images[:, 1::2]
    return ((rows[:, :, ::2] + rows[:, :, 1::2] + 2) // 4).astype(np.uint8)
