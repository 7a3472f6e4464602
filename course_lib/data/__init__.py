"""Data sets. None of them needs a network connection."""

from course_lib.data.augment import flip, scale, shift
from course_lib.data.cifar import cifar10
from course_lib.data.dataset import Dataset, Split, shuffle_labels
from course_lib.data.downloads import download_cifar10, download_fashion_mnist
from course_lib.data.fashion import fashion_mnist
from course_lib.data.own import from_arrays
from course_lib.data.penguins import PENGUINS_CSV
from course_lib.data.preprocessing import (
    PCA,
    Center,
    CenterChannels,
    Standardize,
    StandardizePixels,
    Whiten,
)
from course_lib.data.toy import moons, spirals

__all__ = [
    "Center",
    "CenterChannels",
    "Dataset",
    "PCA",
    "PENGUINS_CSV",
    "Split",
    "Standardize",
    "StandardizePixels",
    "Whiten",
    "cifar10",
    "download_cifar10",
    "download_fashion_mnist",
    "fashion_mnist",
    "flip",
    "from_arrays",
    "moons",
    "scale",
    "shift",
    "shuffle_labels",
    "spirals",
]
