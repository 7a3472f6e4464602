"""The training loop, its record, and what consumes it."""

from course_lib.training.averaging import (
    Checkpoints,
    Ensemble,
    RunningAverage,
    average_parameters,
    with_parameters,
)
from course_lib.training.driver import blas_threads, finish, side_by_side, train
from course_lib.training.history import History
from course_lib.training.loop import Steps, train_steps, training_loop
from course_lib.training.recipe import Recipe
from course_lib.training.run import Run
from course_lib.training.stopping import early_stopping, stop_on_blowup
from course_lib.training.sweep import Sweep, sweep_steps

__all__ = [
    "Checkpoints",
    "Ensemble",
    "History",
    "Recipe",
    "Run",
    "RunningAverage",
    "Steps",
    "Sweep",
    "average_parameters",
    "blas_threads",
    "early_stopping",
    "finish",
    "side_by_side",
    "stop_on_blowup",
    "sweep_steps",
    "train",
    "train_steps",
    "training_loop",
    "with_parameters",
]
