"""A recipe that can be made ill."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from course_lib import Recipe, Run, data, finish
from course_lib.checks import Array
from course_lib.nn.kernel import Kernel, Output
from course_lib.training import Steps


@dataclass(frozen=True)
class Patient:
    """A recipe, and the faults that no recipe has a setting for. The defaults are healthy."""

    recipe: Recipe
    seed: int = 0  # of the first weights and the batches; the recipe's own chooses the examples
    weight_scale: float = 1.0
    bias: float = 0.0
    broken_backward: str | None = None
    input_scale: float | None = None  # raw inputs are off centre too
    shuffled_labels: bool = False

    def but(self, **changes: Any) -> Patient:
        """The patient with other settings: its own or its recipe's."""
        own = {name: changes.pop(name) for name in self.__dataclass_fields__.keys() & changes}
        return replace(self, recipe=self.recipe.but(**changes), **own)

    @property
    def lr(self) -> float:
        return self.recipe.setting("lr")

    def train_steps(self) -> Steps:
        recipe, dataset = self.recipe.reseeded(self.seed), self.recipe.data
        if scale := self.input_scale:
            dataset = dataset.map(lambda X: (X + 1) * scale)
        if self.shuffled_labels:
            dataset = data.shuffle_labels(dataset, self.seed)
        if bug := self.broken_backward:
            recipe = recipe.but(activation=Sabotaged(recipe.setting("activation"), bug))
        net = recipe.new_network()
        for W in net.weights.values():
            W *= self.weight_scale
        for number in range(1, len(recipe.hidden) + 1):
            net.tensors[f"linear{number}.b"] += self.bias
        return recipe.but(dataset=dataset, eval_every=recipe.steps // 16 or 1).train_steps(net)

    @cached_property
    def run(self) -> Run:
        return finish(self.train_steps())


@dataclass(frozen=True)
class Sabotaged:
    """An activation whose forward pass is right and whose backward pass is not."""

    activation: Kernel
    bug: str

    def __call__(self, x: Array) -> Output:
        y, backward = self.activation(x)
        bugs = {
            "sign": lambda dy: -backward(dy),
            "mask reversed": lambda dy: dy - backward(dy),
            "upstream ignored": lambda dy: backward(np.full_like(dy, 1 / dy.size)),
        }
        return y, bugs[self.bug]
