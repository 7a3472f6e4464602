"""The exercises' solutions, and the buggy code that two of them start from."""

import numpy as np

from course_lib.checks import Array


def small_random(fan_in: int, fan_out: int, rng: np.random.Generator) -> Array:
    return rng.normal(0, 0.1, size=(fan_in, fan_out))


def planted_small_random(fan_in: int, fan_out: int, rng: np.random.Generator) -> Array:
    W = np.zeros((fan_in, fan_out))
    W += rng.normal(0, 0.1, size=(fan_in, 1))
    return W


def glorot_uniform(fan_in: int, fan_out: int, rng: np.random.Generator) -> Array:
    limit = np.sqrt(6 / (fan_in + fan_out))  # the variance is limit**2 / 3
    return rng.uniform(-limit, limit, size=(fan_in, fan_out))


def planted_glorot_uniform(fan_in: int, fan_out: int, rng: np.random.Generator) -> Array:
    limit = np.sqrt(2 / (fan_in + fan_out))
    return rng.uniform(-limit, limit, size=(fan_in, fan_out))


def relu_init(fan_in: int, fan_out: int, rng: np.random.Generator) -> Array:
    return rng.normal(0, np.sqrt(2 / fan_in), size=(fan_in, fan_out))
