"""The library behind the course: networks, optimizers, data and the training loop."""

from course_lib import data, nn, optim, search
from course_lib.analysis import diagnose, gradcheck, gradcheck_kernel, gradcheck_network
from course_lib.training import Recipe, Run, finish, train, train_steps

__all__ = [
    "Recipe",
    "Run",
    "data",
    "diagnose",
    "finish",
    "gradcheck",
    "gradcheck_kernel",
    "gradcheck_network",
    "nn",
    "optim",
    "search",
    "train",
    "train_steps",
]
