"""Data for the second half of the lesson."""

from dataclasses import replace

import numpy as np

from course_lib import Recipe, Run, data
from course_lib.lessons.clinic.patients import Patient
from course_lib.lessons.clinic.recipes import healthy, pumps
from course_lib.training.recipe import as_recipe

__all__ = ["lookalikes", "pumps"]


def lookalikes(recipe: Recipe | data.Dataset, seed: int = 0) -> dict[str, Run]:
    """Two runs with nothing to learn in any split: shuffled labels, and static for pictures."""
    rng, recipe = np.random.default_rng(seed), as_recipe(recipe, healthy).reseeded(seed)
    small = recipe.data.without_test()
    train, val = (data.Split(s.X, rng.permutation(s.y)) for s in (small.train, small.val))
    static = small.map(lambda X: rng.standard_normal(X.shape, np.float32))
    versions = {"shuffled labels": replace(small, train=train, val=val), "static": static}
    return {name: Patient(recipe.but(dataset=each), seed).run for name, each in versions.items()}
