"""Data sets. None of them needs a network connection."""

from course_lib.data.dataset import Dataset, Split
from course_lib.data.fashion import fashion_mnist
from course_lib.data.toy import moons, spirals

__all__ = ["Dataset", "Split", "fashion_mnist", "moons", "spirals"]
