"""The computations behind the lesson's labs, figures and claims."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from course_lib import Recipe, Run, nn
from course_lib.analysis.layers import spread
from course_lib.checks import Array
from course_lib.nn.init import Initializer
from course_lib.nn.kernel import Kernel
from course_lib.training import Steps

STACK_LAYERS, STACK_WIDTH, STACK_ROWS = 10, 500, 64
GAINS = (0.25, 0.5, 0.7, 1, 1.4, 2, 4)
LEAKY_SLOPE, LEAKY_LAYERS, LEAKY_WIDTH = 0.5, 30, 400


def scaled(init: Initializer, gain: float) -> Initializer:
    """`init`, with every weight multiplied by `gain`."""
    return lambda fan_in, fan_out, rng: gain * init(fan_in, fan_out, rng)


def twins_run(recipe: Recipe, constant: float, noise: float) -> Steps:
    """A run in which every weight starts at `constant`, plus normal `noise`."""

    def init(fan_in: int, fan_out: int, rng: np.random.Generator) -> Array:
        return constant + nn.normal(noise)(fan_in, fan_out, rng)

    return recipe.but(init=init).train_steps()


def distinct_units(W: Array) -> int:
    """The number of columns that differ from all earlier ones by over 1% of the largest weight."""
    gaps = np.abs(W[:, :, None] - W[:, None, :]).max(axis=0)
    is_copy = np.tril(gaps <= 0.01 * np.abs(W).max(), k=-1).any(axis=1)
    return int(np.sum(~is_copy))


@dataclass
class SquareLayers:
    """Square layers without biases, random inputs, and a random gradient for the last output."""

    weights: Sequence[Array]
    inputs: Array
    gradient: Array


def draw_stack(
    init: Initializer, seed: int = 0, layers: int = STACK_LAYERS, width: int = STACK_WIDTH
) -> SquareLayers:
    rng = np.random.default_rng(seed)
    weights = [np.asarray(init(width, width, rng), np.float32) for _ in range(layers)]
    if weights[0].shape != (width, width):
        raise ValueError(f"init must return shape {width, width}, not {weights[0].shape}")
    inputs, gradient = rng.standard_normal((2, STACK_ROWS, width), np.float32)
    return SquareLayers(weights, inputs, gradient)


@dataclass
class Signals:
    """By layer number: the activations, and the gradient that arrives at them."""

    outputs: dict[int, Array] = field(default_factory=dict)
    grads: dict[int, Array] = field(default_factory=dict)


def propagate(stack: SquareLayers, activation: Kernel, scale: float) -> Iterator[Signals]:
    """Go forward and then back with the weights times `scale`, yielding after each layer."""
    signals, x, tape = Signals(), stack.inputs, []
    for number, W in enumerate(stack.weights, start=1):
        x, backward = activation(scale * (x @ W))  # cheaper than scaling W
        tape.append((number, W, backward))
        signals.outputs[number] = x
        yield signals
    dy = stack.gradient
    for number, W, backward in reversed(tape):
        signals.grads[number] = dy
        yield signals
        dy = scale * (backward(dy) @ W.T)


def leaky_growth(c: float, seed: int = 0) -> float:
    """The last layer's spread over the first's, in a leaky stack of weight variance c / fan_in."""
    stack = draw_stack(nn.xavier, seed, LEAKY_LAYERS, LEAKY_WIDTH)
    *_, signals = propagate(stack, partial(nn.leaky_relu, slope=LEAKY_SLOPE), float(c) ** 0.5)
    return spread(signals.outputs[LEAKY_LAYERS]) / spread(signals.outputs[1])


def gain_scan(recipe: Recipe) -> Iterator[dict[float, Run]]:
    """Train from each multiple of the recipe's `init` in turn, yielding the runs so far."""
    runs: dict[float, Run] = {}
    for gain in GAINS:
        for run in recipe.but(init=scaled(recipe.setting("init"), gain)).train_steps():
            runs[gain] = run
            yield runs
