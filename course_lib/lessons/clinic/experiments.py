"""Data for the second half of the lesson."""

from dataclasses import replace

import numpy as np

from course_lib import Run, data
from course_lib.checks import Array
from course_lib.lessons.clinic.faults import Setup


def pumps(seed: int = 0, failing: float = 0.1) -> tuple[Array, Array]:
    """A made-up table of pumps: temperature, speed and vibration, and whether each one failed."""
    rng = np.random.default_rng(seed)
    z = rng.normal(size=(round(300 / failing), 3))  # so that 300 of them fail
    strain = z[:, 0] + z[:, 2] + 0.3 * z[:, 1] ** 2 + rng.normal(0, 0.3, len(z))
    X = [70, 1500, 0.02] + z * [5, 100, 0.004]
    return X, np.where(strain > np.quantile(strain, 1 - failing), "failed", "fine")


def lookalikes(dataset: data.Dataset, seed: int = 0) -> dict[str, Run]:
    """Two runs with nothing to learn in any split: shuffled labels, and static for pictures."""
    rng, setup = np.random.default_rng(seed), Setup(seed=seed)
    small = setup.dataset(dataset.without_test())
    train, val = (data.Split(s.X, rng.permutation(s.y)) for s in (small.train, small.val))
    return {
        "shuffled labels": setup.run(replace(small, train=train, val=val)),
        "static": setup.run(small.map(lambda X: rng.standard_normal(X.shape, np.float32))),
    }
