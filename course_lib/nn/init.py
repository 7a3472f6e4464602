"""Initializers: functions of (fan_in, fan_out, rng) that return a layer's first weights."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from course_lib.checks import Array

Initializer = Callable[[int, int, "np.random.Generator"], Array]


def he(fan_in: int, fan_out: int, rng: np.random.Generator) -> Array:
    """Normal weights of variance 2 / fan_in, made for ReLU (He et al., 2015)."""
    return rng.standard_normal((fan_in, fan_out)) * np.sqrt(2 / fan_in)
