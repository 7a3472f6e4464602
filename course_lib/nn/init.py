"""Initializers: functions of (fan_in, fan_out, rng) that return a layer's first weights."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from course_lib.checks import Array, require_range

Initializer = Callable[[int, int, "np.random.Generator"], Array]


def zeros(fan_in: int, fan_out: int, rng: np.random.Generator) -> Array:
    """All zero: every unit of a layer stays a copy of the others."""
    return np.zeros((fan_in, fan_out))


def normal(std: float) -> Initializer:
    """An initializer with one fixed spread, whatever the layer's size."""
    require_range("std", std, 0)
    return lambda fan_in, fan_out, rng: rng.standard_normal((fan_in, fan_out)) * std


def xavier(fan_in: int, fan_out: int, rng: np.random.Generator) -> Array:
    """Variance 1 / fan_in: Xavier initialization as CS231n gives it."""
    return rng.standard_normal((fan_in, fan_out)) * np.sqrt(1 / fan_in)


def glorot(fan_in: int, fan_out: int, rng: np.random.Generator) -> Array:
    """Variance 2 / (fan_in + fan_out): Xavier as in Glorot and Bengio (2010)."""
    return rng.standard_normal((fan_in, fan_out)) * np.sqrt(2 / (fan_in + fan_out))


def he(fan_in: int, fan_out: int, rng: np.random.Generator) -> Array:
    """Normal weights of variance 2 / fan_in, made for ReLU (He et al., 2015)."""
    return rng.standard_normal((fan_in, fan_out)) * np.sqrt(2 / fan_in)
