"""A whole experiment as one small value: data, network, optimizer and length."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from types import MappingProxyType
from typing import Any

from course_lib import nn, optim
from course_lib.checks import require_count
from course_lib.data import Dataset
from course_lib.data.images import shape_of
from course_lib.optim.schedules import Schedule
from course_lib.optim.wrappers import change_setting, holder_of, is_scheduled, require_optimizer
from course_lib.training.driver import finish
from course_lib.training.loop import Steps, train_steps
from course_lib.training.reuse import unclaimed_copy
from course_lib.training.run import Run

OTHER_NAMES = {"momentum": "beta1"}  # what Adam calls it
DATA_SETTINGS = {"dataset", "train_size", "val_size", "wrong_labels", "seed"}


@dataclass(frozen=True, init=False, repr=False, eq=False)
class Recipe:
    """Everything that decides how a run goes. It never changes: `but` makes variations.

    Each run gets a new network, `network([inputs, *hidden, outputs], seed=seed, **options)`, and
    a copy of `optimizer`. So `batchnorm=True`, `l2=0.01` and the like go to `nn.mlp`.
    With `network=nn.cnn`, `hidden` lists the channels.
    `schedule(lr, steps)`, such as `optim.Cosine`, makes the learning rate's schedule.
    `train_size` and `val_size` take at most that many examples, which `seed` chooses, and
    `wrong_labels` is the share of the training labels to make wrong. A regression's `loss` is
    `nn.squared_error`, unless another is given.
    """

    dataset: Dataset
    hidden: Sequence[int]
    optimizer: optim.Optimizer
    steps: int
    options: Mapping[str, Any]
    batch_size: int = 128
    schedule: Callable[[float, int], Schedule] | None = None
    train_size: int | None = None
    val_size: int | None = None
    wrong_labels: float = 0.0
    eval_every: int | None = None
    seed: int = 0
    network: Callable[..., nn.Network] = staticmethod(nn.mlp)

    def __init__(
        self,
        dataset: Dataset,
        hidden: Sequence[int],
        optimizer: optim.Optimizer,
        steps: int,
        **settings: Any,
    ) -> None:
        require_ingredients(dataset, hidden, optimizer, steps)
        own = {name: settings.pop(name) for name in OWN_SETTINGS if name in settings}
        vars(self).update(own, dataset=dataset, hidden=tuple(hidden), steps=steps)
        vars(self).update(optimizer=unclaimed_copy(optimizer), options=MappingProxyType(settings))
        if self.schedule is not None and not self.has("lr"):
            raise ValueError(
                f"a recipe's schedule starts from a fixed `lr`, and {optimizer} has none"
            )
        if self.schedule is not None and not takes_two(self.schedule):
            raise TypeError(
                "a recipe's schedule is a function of (lr, steps), such as optim.Cosine itself, "
                f"not {self.schedule!r}"
            )
        for name in settings:
            if setting_in(optimizer, name) and not is_free(optimizer, name):
                raise ValueError(
                    f"{name} follows a schedule in {optimizer}. Give the recipe another optimizer, "
                    "or a plain one and `schedule=`"
                )
            if not takes(self.network, name):
                raise TypeError(
                    f"{name!r} is not a setting of the recipe or of its network. An optimizer's "
                    f"settings go inside it, and this one is {optimizer}"
                )

    def but(self, **changes: Any) -> Recipe:
        """This recipe with other settings: its own, its optimizer's or its network's.

        For example: recipe.but(hidden=[256], lr=0.1, keep_prob=0.8). `width` sets every hidden
        layer's width, and `depth` cuts `hidden` short or repeats its last layer.
        """
        if "width" in changes or "depth" in changes:
            shape = changes.pop("width", None), changes.pop("depth", None)
            changes["hidden"] = reshaped(changes.get("hidden", self.hidden), *shape)
        optimizer = changes.pop("optimizer", self.optimizer)
        if tuned := [n for n in changes if n not in OWN_SETTINGS and is_free(optimizer, n)]:
            optimizer = unclaimed_copy(optimizer)
            for name in tuned:
                _, own_name = setting_in(optimizer, name)
                change_setting(optimizer, own_name, changes.pop(name))
        other = Recipe(**{**self._given(), **changes, "optimizer": optimizer})
        if not DATA_SETTINGS & changes.keys():
            vars(other)["data"] = self.data  # shared, to spare time and memory
        return other

    def reseeded(self, seed: int) -> Recipe:
        """The same examples, with other first weights and another order of batches."""
        chosen = {"dataset": self.data, "train_size": None, "val_size": None, "wrong_labels": 0.0}
        return self.but(**chosen, seed=seed)

    def has(self, name: str) -> bool:
        """Whether `but` can change this setting, to any effect."""
        if name in ("width", "depth"):
            return bool(self.hidden)
        if name == "wrong_labels":
            return bool(self.dataset.classes)
        if name in ("lr", "momentum"):
            return is_free(self.optimizer, name)
        return bool(
            name in OWN_SETTINGS or is_free(self.optimizer, name) or takes(self.network, name)
        )

    def setting(self, name: str, default: Any = None) -> Any:
        """The present value of anything that `but` can change, or else `default`."""
        if name in OWN_SETTINGS:
            return getattr(self, name)
        if found := setting_in(self.optimizer, name):
            return getattr(*found)
        if name in ("width", "depth"):
            return max(self.hidden, default=default) if name == "width" else len(self.hidden)
        usual = inspect.signature(self.network).parameters.get(name)
        if usual is not None and usual.default is not usual.empty:
            default = usual.default
        return self.options.get(name, default)

    @cached_property
    def data(self) -> Dataset:
        """The part of `dataset` that the run uses."""
        size = None if self.train_size is None else min(self.train_size, len(self.dataset.train))
        data = self.dataset.subset(size, self.val_size, self.seed)
        return data.with_label_noise(self.wrong_labels, self.seed) if self.wrong_labels else data

    def new_network(self) -> nn.Network:
        data, options = self.dataset, {"seed": self.seed, **self.options}
        if data.task == "regression":
            options.setdefault("loss", nn.squared_error)
        if self.network is nn.cnn:
            return nn.cnn(shape_of(data), data.outputs, self.hidden, **options)
        return self.network([data.features, *self.hidden, data.outputs], **options)

    def new_optimizer(self) -> optim.Optimizer:
        optimizer = unclaimed_copy(self.optimizer)
        if self.schedule is None:
            return optimizer
        return optim.Scheduled(optimizer, lr=self.schedule(self.setting("lr"), self.steps))

    def train_steps(self, net: nn.Network | None = None) -> Steps:
        """The steps of a new run, of a new network unless `net` is given."""
        return train_steps(
            net or self.new_network(),
            self.data,
            self.new_optimizer(),
            steps=self.steps,
            batch_size=self.batch_size,
            eval_every=self.eval_every,
            seed=self.seed,
        )

    def train(self, net: nn.Network | None = None) -> Run:
        """A new run, to its end."""
        return finish(self.train_steps(net))

    def _given(self) -> dict[str, Any]:
        own = {name: vars(self)[name] for name in OWN_SETTINGS if name in vars(self)}
        return {**own, **self.options}

    def __repr__(self) -> str:
        def shown(value: Any) -> str:
            return getattr(value, "__name__", None) or repr(value)

        return f"Recipe({', '.join(f'{k}={shown(v)}' for k, v in self._given().items())})"


OWN_SETTINGS = [field.name for field in fields(Recipe) if field.name != "options"]


def as_recipe(given: Recipe | Dataset | None, usual: Callable[[Dataset | None], Recipe]) -> Recipe:
    """`given`, where a data set alone stands for the `usual` recipe on that data."""
    if not isinstance(given, Recipe | Dataset | None):
        raise TypeError(f"this takes a Recipe or a data set, not {type(given).__name__}")
    return given if isinstance(given, Recipe) else usual(given)


def is_free(optimizer: optim.Optimizer, name: str) -> bool:
    """Whether the optimizer has this setting, with no schedule to overwrite it."""
    found = setting_in(optimizer, name)
    return bool(found) and not is_scheduled(optimizer, found[1])


def setting_in(optimizer: optim.Optimizer, name: str) -> Any:
    """The part of `optimizer` that has this setting and its name there; None if none has."""
    names = name, OTHER_NAMES.get(name, name)
    found = ((part, each) for each in names if (part := holder_of(optimizer, each)) is not None)
    return next(found, None)


def reshaped(hidden: Sequence[int], width: int | None, depth: int | None) -> list[int]:
    widths = list(hidden)
    if depth is not None:
        require_count("depth", depth, 0)
        if depth and not (widths or width):
            raise ValueError("this recipe has no hidden layer to repeat: give a width as well")
        widths = [*widths, *(widths[-1:] or [0]) * depth][:depth]
    return widths if width is None else [width] * len(widths)


def takes_two(function: Any) -> bool:
    try:
        inspect.signature(function).bind(0.1, 1)
    except TypeError:
        return False
    return True


def takes(function: Callable[..., Any], name: str) -> bool:
    parameters = inspect.signature(function).parameters
    return name in parameters or any(p.kind is p.VAR_KEYWORD for p in parameters.values())


def require_ingredients(dataset: Any, hidden: Any, optimizer: Any, steps: Any) -> None:
    if not isinstance(dataset, Dataset):
        raise TypeError(f"a recipe begins with a data.Dataset, not {type(dataset).__name__}")
    if not isinstance(hidden, list | tuple):
        raise TypeError(f"hidden lists each hidden layer's width, as in [64, 64], not {hidden!r}")
    for width in hidden:
        require_count("each width in hidden", width)
    require_optimizer(optimizer)
    require_count("steps", steps)
