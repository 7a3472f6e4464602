"""Fashion-MNIST (Xiao, Rasul and Vollgraf, 2017): the subset that ships here, or all of it."""

import gzip
import zlib
from functools import cache
from pathlib import Path

import numpy as np

from course_lib.checks import Array
from course_lib.data.dataset import Dataset, Split
from course_lib.data.images import hold_out, ready_to_train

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


def fashion_mnist(size: int = 28, raw: bool = False, path: str | Path | None = None) -> Dataset:
    """10,000 training, 4,000 validation and 2,000 test pictures of clothes, one to a row.

    `size` is 28, or 14 for quick experiments. Pixels come as float32, less the training split's
    mean image and divided by its overall standard deviation; `raw=True` keeps them as uint8.
    With `path`, a folder of the four official files, the splits are 55,000, 5,000 and 10,000.
    """
    if size not in (14, 28):
        raise ValueError(f"size must be 14 or 28, but it is {size!r}")
    if path is None:
        dataset = bundled(size)
    else:
        train, test = (as_split(*official(Path(path), part), size) for part in ("train", "t10k"))
        dataset = Dataset(*hold_out(train, 5000), test, CLASSES, (size, size))
    return dataset.map(np.copy) if raw else ready_to_train(dataset)


@cache
def bundled(size: int) -> Dataset:
    """The uint8 pictures, read once. Callers get copies."""
    with np.load(ARCHIVE) as archive:
        train, val, test = (
            as_split(archive[f"{name}_images"], archive[f"{name}_labels"], size)
            for name in ("train", "val", "test")
        )
    return Dataset(train, val, test, CLASSES, (size, size))


def as_split(images: Array, labels: Array, size: int) -> Split:
    images = halve(images) if size == 14 else images
    return Split(images.reshape(len(images), -1), labels.astype(np.int64))


def official(folder: Path, part: str) -> tuple[Array, Array]:
    """The pictures and labels of the official "train" or "t10k" files."""
    images = read_idx(folder.expanduser() / f"{part}-images-idx3-ubyte", (28, 28))
    return images, read_idx(folder.expanduser() / f"{part}-labels-idx1-ubyte", ())


def read_idx(file: Path, item_shape: tuple[int, ...]) -> Array:
    """An IDX file, gzipped or not: 4 bytes of type, 4 for each axis's length, then the bytes."""
    packed = file.with_name(f"{file.name}.gz")
    if not (file.is_file() or packed.is_file()):
        raise FileNotFoundError(f"{packed} does not exist; see data.download_fashion_mnist()")
    try:
        content = file.read_bytes() if file.is_file() else gzip.decompress(packed.read_bytes())
        items = np.frombuffer(content, np.uint8, offset=8 + 4 * len(item_shape))
        return items.reshape(int.from_bytes(content[4:8]), *item_shape)
    except (gzip.BadGzipFile, EOFError, zlib.error, ValueError) as error:
        raise ValueError(f"{file.name} in {file.parent} is damaged or cut off: {error}") from error


def halve(images: Array) -> Array:
    """Replace each 2x2 block of pixels by its rounded mean."""
    rows = images[:, ::2].astype(np.uint16) + images[:, 1::2]
    return ((rows[:, :, ::2] + rows[:, :, 1::2] + 2) // 4).astype(np.uint8)
