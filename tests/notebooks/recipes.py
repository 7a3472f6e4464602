"""Comparing recipes, and changing those of a lesson as a curious learner would."""

import ast
import os
from contextlib import contextmanager
from dataclasses import fields
from functools import cache

import numpy as np

from course_lib import Recipe, data, optim
from tests.lessons.cells import run


def names_in(code):
    return {node.id for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Name)}


def differences(a, b):
    """The names of the settings in which two recipes differ."""

    def value(recipe, name):
        setting = getattr(recipe, name)
        return repr(sorted(setting.items()) if name == "options" else setting)

    found = [f.name for f in fields(Recipe) if value(a, f.name) != value(b, f.name)]
    return found + ["the examples"] * (not same_data(a.dataset, b.dataset))


def same_data(a, b):
    splits = (a.train, b.train), (a.val, b.val)
    return repr((a.classes, a.image_shape, a.augmentations)) == repr(
        (b.classes, b.image_shape, b.augmentations)
    ) and all(np.array_equal(s.X, t.X) and np.array_equal(s.y, t.y) for s, t in splits)


@cache
def table(task):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(600, 5))
    y = X @ rng.normal(size=5) + 0.3 * rng.normal(size=600)
    return data.from_arrays(X, y if task == "regression" else np.digitize(y, [-1, 1]), task=task)


@cache
def colour_pictures():
    grey = data.fashion_mnist(14).val
    small = grey.X.reshape(-1, 14, 14)[:, 3:11, 3:11]
    return data.from_arrays(np.stack([small, small / 2, small[:, ::-1]], -1), grey.y)


def larger_and_shorter(recipe):
    hidden = [width + 8 for width in [*recipe.hidden, *recipe.hidden[-1:]]]
    return recipe.but(hidden=hidden, steps=recipe.steps // 2, optimizer=optim.Adam(0.001))


def bare_regression(recipe):
    clipped = optim.Clipped(optim.SGD(0.02), max_norm=1.0)
    return recipe.but(dataset=table("regression"), wrong_labels=0.0, hidden=[], optimizer=clipped)


# RECIPES=all adds these, and moves every control of each changed lab.
SINGLE_CHANGES = {
    "one layer": lambda recipe: recipe.but(hidden=[10]),
    "no layers": lambda recipe: recipe.but(hidden=[]),
    "deep": lambda recipe: recipe.but(hidden=[24] * 9),
    "small batches": lambda recipe: recipe.but(batch_size=16),
    "SGD": lambda recipe: recipe.but(optimizer=optim.SGD(0.05)),
    "clipped": lambda recipe: recipe.but(optimizer=optim.Clipped(optim.Momentum(), max_norm=1.0)),
    "batch norm": lambda recipe: recipe.but(batchnorm=True),
    "table": lambda recipe: recipe.but(dataset=table("classification")),
    "colour": lambda recipe: recipe.but(dataset=colour_pictures()),
    "regression": lambda recipe: recipe.but(dataset=table("regression"), wrong_labels=0.0),
}
THOROUGH = os.environ.get("RECIPES") == "all"
CHANGES = {"bare regression": bare_regression, **(SINGLE_CHANGES if THOROUGH else {})}


def briefly(change):
    return lambda recipe: change(recipe).but(steps=max(recipe.steps // 8, 60))


@contextmanager
def lab_after(change, code, lesson):
    """The lab that a cell makes once each of the lesson's recipes has been changed."""
    before, made = dict(lesson.namespace), len(lesson.labs)
    try:
        lesson.namespace.update({name: change(each) for name, each in lesson.recipes.items()})
        run(code, lesson.namespace)
        yield lesson.labs[-1][0]
    finally:
        lesson.namespace.update(before)
        del lesson.labs[made:]


def step_limits(lab):
    axes = lab._canvas.figure.axes
    return [ax.get_xlim()[1] for ax in axes if ax.get_xlabel() in ("step", "updates")]
