"""Data for the second half of the lesson."""

import numpy as np

from course_lib import Run, data
from course_lib.checks import Array
from course_lib.lessons.clinic.faults import Setup


def pumps(seed: int = 0) -> tuple[Array, Array]:
    """A made-up table of pumps: temperature, speed and vibration, and whether each one failed."""
    rng = np.random.default_rng(seed)
    z = rng.normal(size=(3000, 3))
    strain = z[:, 0] + z[:, 2] + 0.3 * z[:, 1] ** 2 + rng.normal(0, 0.3, len(z))
    X = [70, 1500, 0.02] + z * [5, 100, 0.004]
    return X, np.where(strain > np.quantile(strain, 0.9), "failed", "fine")


def lookalikes(dataset: data.Dataset, seed: int = 0) -> dict[str, Run]:
    """Two runs with nothing to learn: one has shuffled labels, the other static for pictures."""
    rng = np.random.default_rng(seed)
    static = dataset.map(lambda X: rng.standard_normal(X.shape, np.float32))
    return {
        "shuffled labels": Setup(shuffled_labels=True, seed=seed).run(dataset),
        "static": Setup(seed=seed).run(static),
    }
