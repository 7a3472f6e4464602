"""What a lab can ask of its recipe."""

from collections.abc import Callable
from typing import NamedTuple

from course_lib.training import Recipe


class UnsuitableRecipe(ValueError):
    """A sound recipe that this lab has no way to show."""


class Need(NamedTuple):
    """A test of a recipe, and the words that finish "This lab needs ..."."""

    words: str
    test: Callable[[Recipe], object]


def hidden_layers(count: int) -> Need:
    words = f"{count} or more hidden layers, as in hidden={[64] * count}"
    return Need(words, lambda recipe: len(recipe.hidden) >= count)


def has_weight_pictures(recipe: Recipe) -> bool:
    first = next(iter(recipe.new_network().weights.values()))
    return bool(recipe.dataset.image_shape) and first.shape[:-1] == (recipe.dataset.features,)


CLASSES = Need("data with classes, not a regression", lambda recipe: recipe.dataset.classes)
PICTURES = Need(
    "pictures, such as data.fashion_mnist(14)", lambda recipe: recipe.dataset.image_shape
)
WEIGHT_PICTURES = Need(f"{PICTURES.words}, and a dense first layer", has_weight_pictures)
PLANE = Need(
    "data with two inputs and with classes, such as data.spirals()",
    lambda recipe: recipe.dataset.features == 2 and recipe.dataset.classes,
)
RATE = Need(
    "an optimizer with a fixed `lr`, such as optim.SGD(lr=0.1)", lambda recipe: recipe.has("lr")
)
MOMENTUM = Need(
    "an optimizer with a momentum, such as optim.Momentum(lr=0.01)",
    lambda recipe: recipe.has("momentum"),
)
