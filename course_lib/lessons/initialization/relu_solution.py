"""The solution of the exercise `relu_init`, which has the same name as its function."""

import numpy as np

from course_lib.checks import Array


def relu_init(fan_in: int, fan_out: int, rng: np.random.Generator) -> Array:
    return rng.normal(0, np.sqrt(2 / fan_in), size=(fan_in, fan_out))
