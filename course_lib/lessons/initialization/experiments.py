"""The computations behind the lesson's labs, figures and claims."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from course_lib import Run, data, nn, optim, train_steps
from course_lib.analysis.layers import spread
from course_lib.checks import Array
from course_lib.nn.init import Initializer
from course_lib.nn.kernel import Kernel
from course_lib.training import Steps

LAB_VAL = 1000  # labs use this many validation images
TWIN_UNITS, TWIN_STEPS = 8, 600
STACK_LAYERS, STACK_WIDTH, STACK_ROWS = 10, 500, 64
DEEP_WIDTH, DEEP_STEPS = 64, 400
GAINS = (0.25, 0.5, 0.7, 1, 1.4, 2, 4)
LEAKY_SLOPE, LEAKY_LAYERS, LEAKY_WIDTH = 0.5, 30, 400


def scaled(init: Initializer, gain: float) -> Initializer:
    """`init`, with every weight multiplied by `gain`."""
    return lambda fan_in, fan_out, rng: gain * init(fan_in, fan_out, rng)


def twins_run(
    dataset: data.Dataset, constant: float, noise: float, lr: float, momentum: float, seed: int = 0
) -> Steps:
    """Train one small ReLU layer. Every weight starts at `constant`, plus normal `noise`."""

    def init(fan_in: int, fan_out: int, rng: np.random.Generator) -> Array:
        return constant + nn.normal(noise)(fan_in, fan_out, rng)

    # In float32, a processor that rounds two columns differently could break the symmetry.
    sizes = [dataset.features, TWIN_UNITS, len(dataset.classes)]
    net = nn.mlp(sizes, init=init, output_scale=1, seed=seed, dtype=np.float64)
    optimizer = optim.Momentum(lr, momentum)
    return train_steps(net, dataset, optimizer, steps=TWIN_STEPS, eval_every=20, seed=seed)


def distinct_units(W: Array) -> int:
    """The number of columns that differ from all earlier ones by over 1% of the largest weight."""
    gaps = np.abs(W[:, :, None] - W[:, None, :]).max(axis=0)
    is_copy = np.tril(gaps <= 0.01 * np.abs(W).max(), k=-1).any(axis=1)
    return int(np.sum(~is_copy))


@dataclass
class Stack:
    """Square layers without biases, random inputs, and a random gradient for the last output."""

    weights: Sequence[Array]
    inputs: Array
    gradient: Array


def draw_stack(
    init: Initializer, seed: int = 0, layers: int = STACK_LAYERS, width: int = STACK_WIDTH
) -> Stack:
    rng = np.random.default_rng(seed)
    weights = [np.asarray(init(width, width, rng), np.float32) for _ in range(layers)]
    if weights[0].shape != (width, width):
        raise ValueError(f"init must return shape {width, width}, not {weights[0].shape}")
    inputs, gradient = rng.standard_normal((2, STACK_ROWS, width), np.float32)
    return Stack(weights, inputs, gradient)


@dataclass
class Signals:
    """By layer number: the activations, and the gradient that arrives at them."""

    outputs: dict[int, Array] = field(default_factory=dict)
    grads: dict[int, Array] = field(default_factory=dict)


def propagate(stack: Stack, activation: Kernel, scale: float) -> Iterator[Signals]:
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


def deep_run(
    dataset: data.Dataset,
    init: Initializer,
    depth: int = 10,
    lr: float = 0.005,
    momentum: float = 0.9,
    seed: int = 0,
) -> Steps:
    """Train `depth` hidden ReLU layers."""
    sizes = [dataset.features, *[DEEP_WIDTH] * depth, len(dataset.classes)]
    return train_steps(
        nn.mlp(sizes, init=init, seed=seed),
        dataset,
        optim.Momentum(lr, momentum),
        steps=DEEP_STEPS,
        batch_size=64,
        eval_every=DEEP_STEPS,
        seed=seed,
    )


def gain_scan(
    dataset: data.Dataset, init: Initializer, depth: int, lr: float, momentum: float, seed: int = 0
) -> Iterator[dict[float, Run]]:
    """Train the same network from each multiple of `init` in turn, yielding the runs so far."""
    runs: dict[float, Run] = {}
    for gain in GAINS:
        for run in deep_run(dataset, scaled(init, gain), depth, lr, momentum, seed):
            runs[gain] = run
            yield runs
