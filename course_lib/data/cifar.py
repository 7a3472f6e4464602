"""CIFAR-10 (Krizhevsky, 2009), from the files that its authors publish."""

import io
import pickle
import tarfile
import zlib
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from course_lib.checks import Array
from course_lib.data.dataset import Dataset, Split
from course_lib.data.images import hold_out, ready_to_train

CLASSES = ("airplane", "automobile", "bird", "cat", "deer", "dog", "frog", "horse", "ship", "truck")
BATCHES = [*(f"data_batch_{number}" for number in range(1, 6)), "test_batch"]
NAMES = [*BATCHES, *(f"{batch}.bin" for batch in BATCHES)]
PIXELS = 3 * 32 * 32
MAX_BATCH_BYTES = 100_000_000  # the real ones have 31 million


def cifar10(path: str | Path, raw: bool = False) -> Dataset:
    """Read the binary or the Python version, as a .tar.gz archive or unpacked in a folder.

    Rows are flattened (32, 32, 3) pictures. A fifth of the training pictures, at most 5,000,
    become the validation split. Pixels are scaled as in `fashion_mnist`, unless `raw=True`.
    """
    path = Path(path).expanduser()
    if not path.exists():
        raise FileNotFoundError(f"{path} does not exist; data.download_cifar10() fetches CIFAR-10")
    files = read_folder(path) if path.is_dir() else read_archive(path)
    batches = []
    for batch in BATCHES:
        name = f"{batch}.bin" if f"{batch}.bin" in files else batch
        if name not in files:
            raise FileNotFoundError(f"{path} holds neither {batch}.bin nor {batch}")
        batches.append(parse(name, files.pop(name)))
    *parts, test = batches
    whole = Split(np.concatenate([p.X for p in parts]), np.concatenate([p.y for p in parts]))
    dataset = Dataset(*hold_out(whole, 5000), test, CLASSES, (32, 32, 3))
    return dataset if raw else ready_to_train(dataset)


def read_folder(folder: Path) -> dict[str, bytes]:
    files = {}
    for name in NAMES:
        for file in [*folder.glob(name), *sorted(folder.glob(f"cifar-10-batches-*/{name}"))][:1]:
            require_size(name, file.stat().st_size)
            files[name] = file.read_bytes()
    return files


def read_archive(path: Path) -> dict[str, bytes]:
    """Nothing is unpacked to disk."""
    files = {}
    try:
        with tarfile.open(path) as archive:
            for member in archive:
                name = PurePosixPath(member.name).name
                require_size(name, member.size)
                if name in NAMES and member.isfile() and (file := archive.extractfile(member)):
                    files[name] = file.read()
    except (tarfile.TarError, EOFError, zlib.error) as error:
        raise ValueError(f"{path} is not a complete .tar.gz archive of CIFAR-10") from error
    return files


def require_size(name: str, size: int) -> None:
    if size > MAX_BATCH_BYTES:
        raise ValueError(f"{name} has {size:,} bytes, far more than a CIFAR-10 batch")


def parse(name: str, content: bytes) -> Split:
    try:
        pixels, labels = parse_binary(content) if name.endswith(".bin") else parse_pickle(content)
        if len(labels) == 0 or not np.isin(labels, range(10)).all():
            raise ValueError("it must hold labels from 0 to 9")
        pictures = np.moveaxis(pixels.reshape(len(labels), 3, 32, 32), 1, 3)
    except (
        pickle.UnpicklingError,
        EOFError,
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
    ) as error:
        raise ValueError(f"{name} is not a CIFAR-10 batch: {error}") from error
    return Split(pictures.reshape(len(labels), PIXELS), labels.astype(np.int64))


def parse_binary(content: bytes) -> tuple[Array, Array]:
    if len(content) % (1 + PIXELS):
        raise ValueError("it ends in the middle of a picture, so it may have been cut off")
    records = np.frombuffer(content, np.uint8).reshape(-1, 1 + PIXELS)
    return records[:, 1:], records[:, 0]


def parse_pickle(content: bytes) -> tuple[Array, Array]:
    loaded = InertUnpickler(io.BytesIO(content), encoding="latin1").load()
    batch = {key.decode() if isinstance(key, bytes) else key: loaded[key] for key in loaded}
    return np.frombuffer(batch["data"].payload, np.uint8), np.array(batch["labels"])


class Inert:
    """Stands in for whatever a pickle wants to build, and keeps only the longest run of bytes."""

    payload = b""

    def __init__(self, *parts: Any) -> None:
        self.__setstate__(parts)

    def __setstate__(self, parts: Any) -> None:
        for part in parts:
            part = (
                part.encode("latin1") if isinstance(part, str) else getattr(part, "payload", part)
            )
            if isinstance(part, bytes | bytearray) and len(part) > len(self.payload):
                self.payload = bytes(part)


class InertUnpickler(pickle.Unpickler):
    """A pickle can call any function that it names. This one imports nothing, not even NumPy."""

    def find_class(self, module: str, name: str) -> Any:
        if name not in ("_reconstruct", "_frombuffer", "ndarray", "dtype", "encode"):
            raise pickle.UnpicklingError(f"it asks to run {module}.{name}, which was refused")
        return type(name, (Inert,), {})
