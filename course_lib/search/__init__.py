"""Hyperparameter search: random or on a grid, coarse to fine, on any executor."""

from course_lib.search.running import coarse_to_fine, run_trial, run_trials, search
from course_lib.search.spaces import LogUniform, Uniform, grid_settings, random_settings
from course_lib.search.trials import Results, Trial

__all__ = [
    "LogUniform",
    "Results",
    "Trial",
    "Uniform",
    "coarse_to_fine",
    "grid_settings",
    "random_settings",
    "run_trial",
    "run_trials",
    "search",
]
