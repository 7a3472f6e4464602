"""Making the record of one of this library's runs."""

import math
from typing import Any

import numpy as np

from course_lib import nn
from course_lib.analysis.diagnosis.record import Record, Snapshot, Units
from course_lib.analysis.gradients import gradcheck_network
from course_lib.analysis.gradients.forms import nudged
from course_lib.analysis.layers import layer_stats
from course_lib.checks import Array
from course_lib.data import Dataset
from course_lib.optim import parts
from course_lib.training import Run

MAX_TRAIN, MAX_VAL = 10_000, 3000  # larger splits are sampled
BATCH = 256


def sample_of(dataset: Dataset) -> Dataset:
    whole = dataset.without_test()
    return whole.subset(min(len(whole.train), MAX_TRAIN), MAX_VAL)


def record_of(run: Run, data: Dataset) -> Record:
    """`data` is `sample_of(run.dataset)`."""
    first, last, history = run.first_net, run.last_net, run.history
    X, y = data.train.X[:BATCH], data.train.y[:BATCH]
    gradients = first.unflatten(first.copy().loss_and_grad(X, y)[1])
    check = gradcheck_network(nudged(first), X, y, examples=8)  # zeros would hide a wrong term
    ratios = next(iter(history.update_ratio.values()), [])
    val_outputs = last.logits(data.val.X)
    return Record(
        train=data.train,
        val=data.val,
        class_counts=np.bincount(run.dataset.train.y, minlength=val_outputs.shape[1]),
        classes=data.classes,
        feature_names=data.feature_names,
        is_pictures=data.image_shape is not None,
        first=snapshot(first, X, y),
        last=snapshot(last, X, y),
        gradients={name: float(np.linalg.norm(gradients[name])) for name in first.weights},
        has_moved=not np.array_equal(first.params, last.params),
        ends_linear=ends_linear(first, X),
        gradient_fault=f"The gradient check fails. {check.cause}" * (check.verdict == "bug"),
        train_outputs=last.logits(data.train.X),
        val_outputs=val_outputs,
        losses=run.losses,
        epochs=run.step / run.steps_per_epoch,
        val_losses=[*history.val_loss[: run.kept], run.val_loss],
        update_ratio=next(filter(math.isfinite, ratios), math.nan),
        diverged=run.status == "diverged",
        rate_falls=rate_falls(run),
        l2=first.l2,
        weight_decay=getattr(rule_in(run.first_optimizer), "weight_decay", 0.0),
        keep_prob=min((layer.keep_prob for layer in dropouts(first)), default=1.0),
    )


def snapshot(net: nn.Network, X: Array, y: Array) -> Snapshot:
    layers = []
    for layer in layer_stats(net, X, y):
        is_rectifier = np.all(layer.slopes[layer.inputs > 0] == 1)  # as ReLU and its kin are
        is_on = layer.inputs > 0 if is_rectifier and not layer.saturated else layer.slopes != 0
        off = np.mean(is_on.reshape(-1, is_on.shape[-1]).mean(axis=0) < 0.02)
        width, steepest = layer.outputs[0].size, float(layer.slopes.max())
        layers.append(Units(width, float(off), steepest, layer.mean, layer.grad_std))
    weights = {name: W.reshape(-1, W.shape[-1]).astype(float) for name, W in net.weights.items()}
    return Snapshot(weights, layers)


def ends_linear(net: nn.Network, X: Array) -> bool:
    """Whether doubling and negating the last weights does the same to the outputs."""
    twin = net.copy(np.float64)
    if not twin.weights:
        return True
    *_, W = twin.weights.values()
    direction = np.random.default_rng(0).normal(size=W.shape)

    def outputs(scale: float) -> Array:
        W[...] = scale * direction
        values = twin.logits(X)
        return values - values.mean(axis=1, keepdims=True)  # the loss ignores a row's mean

    rest = outputs(0)
    forth, back = outputs(1) - rest, outputs(-2) - rest
    return not np.abs(back + 2 * forth).max() > 1e-4 * np.abs(forth).max() + 1e-9


def rate_falls(run: Run) -> bool:
    """Whether the run ends at less than half of its highest learning rate."""
    optimizer: Any = run.first_optimizer
    if "lr" not in getattr(optimizer, "schedules", ()):
        return False
    steps = np.linspace(0, max(run.step - 1, 0), 20, dtype=int).tolist()
    rates = [np.mean(optimizer.schedules["lr"](optimizer.t + step)) for step in steps]
    return bool(rates[-1] < max(rates) / 2)


def rule_in(optimizer: Any) -> Any:
    """The update rule itself, inside any schedule."""
    *_, rule = parts(optimizer)
    return rule


def dropouts(net: nn.Network) -> list[nn.Dropout]:
    return [layer for layer in net.all_layers if isinstance(layer, nn.Dropout)]
