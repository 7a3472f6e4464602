"""Faults in the network and its first weights."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from benchmarks.diagnosis import bugs
from benchmarks.diagnosis.setups import Setup
from benchmarks.diagnosis.ways import (
    deepened,
    dense,
    many_classes,
    no_dropout,
    one_rate,
    plain,
    relus,
    way,
)
from course_lib import nn, optim
from course_lib.nn.kernel import Kernel


def with_linear(setup: Setup, kernel: Kernel) -> Setup:
    def edit(net: nn.Network) -> nn.Network:
        for layer in net.layers:
            if layer.name.startswith("linear"):
                layer.kernel = kernel
        return net

    return replace(setup, edit=edit)


def with_last(setup: Setup, kernel: Kernel) -> Setup:
    last = nn.Activation("output", kernel)
    return replace(
        setup, edit=lambda net: nn.Network([*net.layers, last], net.l2, loss=net.loss_function)
    )


def with_tensors(setup: Setup, names: list[str], value: float) -> Setup:
    def edit(net: nn.Network) -> nn.Network:
        for name in names:
            net.tensors[name][:] = value
        return net

    return replace(setup, edit=edit)


def hidden_tensors(setup: Setup, pattern: str) -> list[str]:
    return [pattern.format(number + 1) for number in range(len(setup.hidden))]


def with_tanh(setup: Setup, _: Any) -> Setup:
    return replace(setup, activation=nn.tanh)


@way(
    "wrong backward pass",
    dense,
    relus,
    severities=["relu_without_mask", "relu_with_inverted_mask", "relu_without_chain_rule"],
)
def wrong_relu(setup: Setup, bug: str) -> Setup:
    """{}"""
    return replace(setup, activation=getattr(bugs, bug))


@way(
    "wrong backward pass",
    dense,
    severities=["tanh_with_slope_of_input", "tanh_with_slope_of_sigmoid"],
    twin=with_tanh,
)
def wrong_tanh(setup: Setup, bug: str) -> Setup:
    """{}"""
    return replace(setup, activation=getattr(bugs, bug))


@way(
    "wrong backward pass",
    severities=["linear_with_negated_dx", "linear_with_reshape_for_transpose"],
)
def wrong_linear(setup: Setup, bug: str) -> Setup:
    """{}"""
    return with_linear(setup, getattr(bugs, bug))


@way("wrong backward pass", dense, relus)
def rectified_gradient(setup: Setup, _: None) -> Setup:
    """ReLU applied to the gradient"""
    return replace(setup, activation=bugs.relu_of_gradient)


@way("wrong backward pass")
def averaged_rows(setup: Setup, _: None) -> Setup:
    """the batch is averaged before the weights' gradient is formed"""
    return with_linear(setup, bugs.linear_with_averaged_rows)


@way("model too small", dense, many_classes, no_dropout, severities=[1, 2, 3, 4])
def narrow(setup: Setup, units: int) -> Setup:
    """one hidden layer of {} units"""
    return replace(setup, hidden=(units,))


@way("model too small", dense, many_classes, no_dropout, severities=[1, 2, 3])
def narrow_start(setup: Setup, units: int) -> Setup:
    """a first layer of {} units"""
    return replace(setup, hidden=(units, *setup.hidden))


@way("model too small", dense, many_classes, no_dropout, severities=[1, 2])
def narrow_end(setup: Setup, units: int) -> Setup:
    """a last hidden layer of {} units"""
    return replace(setup, hidden=(*setup.hidden, units))


@way("too much regularisation", severities=[0.1, 0.3, 1, 10])
def strong_l2(setup: Setup, l2: float) -> Setup:
    """an L2 penalty of {}"""
    return replace(setup, l2=l2)


@way("too much regularisation", dense, severities=[0.05, 0.1, 0.2])
def drop_for_keep(setup: Setup, keep_prob: float) -> Setup:
    """a drop rate of {} passed as keep_prob"""
    return replace(setup, keep_prob=keep_prob)


@way("too much regularisation", lambda setup: setup.rule is optim.Adam, severities=[10, 30, 100])
def strong_decay(setup: Setup, strength: float) -> Setup:
    """AdamW with a weight decay of {}"""
    return replace(setup, rule=partial(optim.AdamW, weight_decay=strength))


@way("weights zero", dense)
def all_zero(setup: Setup, _: None) -> Setup:
    """all weights start at zero"""
    return replace(setup, init=nn.zeros)


@way("weights zero", dense, relus)
def hidden_zero(setup: Setup, _: None) -> Setup:
    """the hidden layers' weights start at zero"""
    return with_tensors(setup, hidden_tensors(setup, "linear{}.W"), 0)


@way("weights zero", plain, severities=[0.01, 0.1])
def zero_with_biases(setup: Setup, bias: float) -> Setup:
    """zero weights, and hidden biases of {}"""
    return with_tensors(replace(setup, init=nn.zeros), hidden_tensors(setup, "linear{}.b"), bias)


@way("weights too small", plain, severities=[0.01, 0.001], twin=deepened)
def small_and_deep(setup: Setup, std: float) -> Setup:
    """a deep network with weights of spread {}"""
    return replace(setup, init=nn.normal(std), output_scale=1)


@way("weights too small", plain, one_rate, severities=[1e-3, 1e-4, 1e-5])
def tiny(setup: Setup, std: float) -> Setup:
    """weights of spread {}"""
    return replace(setup, init=nn.normal(std), output_scale=1)


@way("weights too small", plain, twin=deepened)
def variance_for_spread(setup: Setup, _: None) -> Setup:
    """the variance 1 / fan_in used as the spread"""
    return replace(setup, init=lambda m, n, rng: rng.standard_normal((m, n)) / m)


@way("weights too large", dense, severities=[1, 1, 3, 10])
def large(setup: Setup, std: float) -> Setup:
    """weights of spread {}"""
    return replace(setup, init=nn.normal(std), output_scale=1)


@way("weights too large", plain, severities=[0.5, 1], twin=deepened)
def large_and_deep(setup: Setup, std: float) -> Setup:
    """a deep network with weights of spread {}"""
    return replace(setup, init=nn.normal(std), output_scale=1)


@way("weights too large", dense)
def inverted_fan_in(setup: Setup, _: None) -> Setup:
    """a spread of sqrt(fan_in / 2)"""
    return replace(setup, init=lambda m, n, rng: rng.standard_normal((m, n)) * np.sqrt(m / 2))


@way("dead ReLUs", plain, relus, severities=[-2, -3, -5, -10])
def negative_biases(setup: Setup, bias: float) -> Setup:
    """hidden biases start at {}"""
    return with_tensors(setup, hidden_tensors(setup, "linear{}.b"), bias)


@way("dead ReLUs", plain, relus, severities=[-4, -6, -10])
def one_negative_layer(setup: Setup, bias: float) -> Setup:
    """the last hidden layer's biases start at {}"""
    return with_tensors(setup, hidden_tensors(setup, "linear{}.b")[-1:], bias)


@way("dead ReLUs", plain, relus, lambda setup: len(setup.hidden) > 1, severities=[0.75, 1])
def negative_weights(setup: Setup, shift: float) -> Setup:
    """uniform weights less {} instead of a half"""
    return replace(setup, init=lambda m, n, rng: (rng.random((m, n)) - shift) * np.sqrt(12 / m))


@way("dead ReLUs", relus, lambda setup: setup.batchnorm, severities=[-4, -6])
def negative_shift(setup: Setup, beta: float) -> Setup:
    """batch norm's shifts start at {}"""
    return with_tensors(setup, hidden_tensors(setup, "batchnorm{}.beta"), beta)


@way("saturating sigmoids", plain, twin=deepened)
def deep_sigmoids(setup: Setup, _: None) -> Setup:
    """sigmoids throughout a deep network"""
    return replace(setup, activation=nn.sigmoid)


@way("saturating sigmoids", plain, one_rate, lambda setup: len(setup.hidden) > 1)
def sigmoids(setup: Setup, _: None) -> Setup:
    """sigmoids and Xavier weights, without an adaptive rate"""
    return replace(setup, activation=nn.sigmoid, init=nn.xavier)


@way("saturating sigmoids", plain, severities=[3, 5, 8])
def flat_end(setup: Setup, bias: float) -> Setup:
    """sigmoids whose biases start at {}"""
    biases = hidden_tensors(setup, "linear{}.b")
    return with_tensors(replace(setup, activation=nn.sigmoid), biases, bias)


@way("activation before the loss", many_classes)
def softmax_twice(setup: Setup, _: None) -> Setup:
    """softmax on the logits"""
    return with_last(setup, bugs.softmax)


@way("activation before the loss", many_classes, severities=["sigmoid", "relu"])
def activated_logits(setup: Setup, name: str) -> Setup:
    """{} on the logits"""
    return with_last(setup, getattr(nn, name))


@way("activation before the loss", many_classes)
def activated_twice(setup: Setup, _: None) -> Setup:
    """sigmoid and then softmax on the logits"""
    return with_last(setup, bugs.sigmoid_then_softmax)


@way("activation before the loss", many_classes)
def tanh_logits(setup: Setup, _: None) -> Setup:
    """tanh on the logits"""
    return with_last(setup, nn.tanh)
