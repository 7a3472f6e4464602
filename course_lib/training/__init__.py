"""The training loop, its record, and what consumes it."""

from course_lib.training.driver import blas_threads, finish, side_by_side, train
from course_lib.training.loop import Steps, train_steps
from course_lib.training.run import History, Run

__all__ = [
    "History",
    "Run",
    "Steps",
    "blas_threads",
    "finish",
    "side_by_side",
    "train",
    "train_steps",
]
