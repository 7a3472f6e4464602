"""A lab that trains a recipe, with controls that start from it."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from course_lib.data import Dataset
from course_lib.training import Recipe
from course_lib.training.recipe import as_recipe
from course_lib.ui.labs.canvas import Update
from course_lib.ui.labs.controls import (
    Choice,
    Control,
    LogSlider,
    Slider,
    momentum_slider,
    rate_slider,
)
from course_lib.ui.labs.lab import Lab
from course_lib.ui.labs.needs import Need, UnsuitableRecipe


def lab_recipe(
    given: Recipe | Dataset | None,
    usual: Callable[[Dataset | None], Recipe],
    *needs: Need,
    **changes: Any,
) -> Recipe:
    """`as_recipe`, with those of `changes` that are not None. It has to meet all of `needs`."""
    recipe = as_recipe(given, usual)
    if changes := {name: value for name, value in changes.items() if value is not None}:
        recipe = recipe.but(**changes)
    require_met(needs, recipe)
    return recipe


def require_met(needs: Iterable[Need], recipe: Recipe) -> None:
    for need in needs:
        if not need.test(recipe):
            raise UnsuitableRecipe(f"This lab needs {need.words}. It was given {recipe}")


class RecipeLab(Lab):
    """A `Lab` whose controls change a recipe. `compute(recipe, ...)` gets the changed one.

    A control that `compute` or `picture` names as a parameter goes to that function, as in any
    lab. Every other is a setting for `Recipe.but`: it starts at the recipe's value, and is left
    out if the recipe has no use for it. Sliders for `lr` and `momentum` come last, unless
    `controls` has its own, or None, under those names. A recipe that fails one of `needs` is
    refused.
    """

    def __init__(
        self,
        title: str,
        recipe: Recipe,
        controls: Mapping[str, Control | None],
        picture: Callable[..., Update],
        compute: Callable[..., Any] = Recipe.train_steps,
        *,
        needs: Iterable[Need] = (),
        **options: Any,
    ) -> None:
        require_met(needs, recipe)
        self.recipe = recipe
        asked = list(inspect.signature(compute).parameters)[1:]
        own = {*asked, *inspect.signature(picture).parameters}
        usual = {"lr": rate_slider(0.01), "momentum": momentum_slider()}
        offered = {**controls, **{n: slider for n, slider in usual.items() if n not in controls}}
        fitted = {
            name: control if name in own else fit(control, name, recipe)
            for name, control in offered.items()
            if control is not None
        }
        kept = {name: control for name, control in fitted.items() if control is not None}

        def compute_changed(**values: Any) -> Any:
            moved = {n: v for n, v in values.items() if n not in own and v != kept[n].default}
            return compute(recipe.but(**moved), **{n: values[n] for n in asked if n in values})

        super().__init__(title, kept, compute_changed, picture, **options)


def fit(control: Control, name: str, recipe: Recipe) -> Control | None:
    """`control`, starting at the recipe's value of `name`. None if moving it would do nothing."""
    if not recipe.has(name):
        return None
    value = recipe.setting(name, control.default)
    if name == "train_size":
        return sizes_up_to(control, len(recipe.dataset.train), len(recipe.data.train))
    if name == "batch_size":
        examples = len(recipe.data.train)
        return sizes_up_to(control, examples, min(value, examples))
    return starting_at(control, value)


def sizes_up_to(control: Control, most: int, size: int) -> Slider | None:
    sizes = {min(each, most) for each in control.values}
    return Slider(control.label, sizes, size) if sizes != {size} else None


def starting_at(control: Control, value: Any) -> Control:
    """A control like this one that starts at `value`, with its range widened to hold that."""
    if isinstance(control, LogSlider):
        low, *_, high = (stop for stop in control.values if stop > 0)
        low, high = value / 10 if 0 < value < low else low, value * 10 if value > high else high
        return LogSlider(control.label, low, high, value, zero=0 in (value, *control.values))
    if isinstance(control, Slider):
        return Slider(control.label, control.values, value)
    entries = dict(zip(control.texts, control.values, strict=True))
    if value not in control.values:
        entries = {"the recipe's": value, **entries}
    return Choice(control.label, entries, next(text for text in entries if entries[text] == value))
