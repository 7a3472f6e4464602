"""Making the record of one of this library's runs."""

import math

import numpy as np

from course_lib import nn, optim
from course_lib.analysis.diagnosis import anatomy
from course_lib.analysis.diagnosis.record import Record, Snapshot, Units
from course_lib.analysis.diagnosis.sampling import Sample
from course_lib.analysis.diagnosis.translation import Translator
from course_lib.analysis.layers import layer_stats
from course_lib.checks import Array
from course_lib.training import Run

BATCH = 256


def record_of(run: Run, sample: Sample, translator: Translator) -> Record:
    first, last, history, data = run.first_net, run.last_net, run.history, sample.data
    X, y = data.train.X[:BATCH], data.train.y[:BATCH]
    gradients = first.unflatten(first.copy().loss_and_grad(X, y)[1])
    ratios = next(iter(history.update_ratio.values()), [])
    inputs = data.train.X[sample.usual], data.val.X
    outputs = [translator(last, data, rows) for rows in inputs]
    as_given = last.outputs if sample.targets else last.logits
    are_the_same = translator.is_plain and not sample.targets
    given = outputs if are_the_same else [as_given(rows) for rows in inputs]
    *_, rule = optim.parts(run.first_optimizer)
    return Record(
        task=sample.task,
        train=sample.train,
        val=sample.val,
        targets=sample.targets,
        classes=data.classes,
        feature_names=sample.plain.feature_names,
        is_pictures=sample.plain.image_shape is not None,
        has_ids=sample.has_ids,
        first=snapshot(first, X, y),
        last=snapshot(last, X, y),
        gradients={name: float(np.linalg.norm(gradients[name])) for name in first.weights},
        has_moved=not np.array_equal(first.params, last.params),
        ends_linear=anatomy.ends_linear(first, X),
        needs_logits=anatomy.needs_logits(first, X, y),
        gradient_fault=anatomy.backward_fault(first, X, y),
        loss_fault="" if translator.is_plain else anatomy.loss_fault([first, last], X, y),
        train_outputs=outputs[0],
        val_outputs=outputs[1],
        train_given=given[0],
        val_given=given[1],
        has_plain_loss=translator.is_plain,
        predicts_logs=translator.is_log,
        keeps_up=run.status != "diverged" and translator.keeps_up(last),
        losses=run.losses,
        epochs=run.step / run.steps_per_epoch,
        val_losses=[*history.val_loss[: run.kept], run.val_loss],
        update_ratio=next(filter(math.isfinite, ratios), math.nan),
        diverged=run.status == "diverged",
        rate_falls=rate_falls(run),
        l2=first.l2,
        weight_decay=float(np.max(getattr(rule, "weight_decay", 0.0))),
        keep_prob=min((layer.keep_prob for layer in dropouts(first)), default=1.0),
    )


def snapshot(net: nn.Network, X: Array, y: Array) -> Snapshot:
    layers, not_hidden = [], {layer.name for layer in anatomy.last_layers(net)}
    for layer in (each for each in layer_stats(net, X, y) if each.name not in not_hidden):
        is_rectifier = np.all(layer.slopes[layer.inputs > 0] == 1)  # as ReLU and its kin are
        is_on = layer.inputs > 0 if is_rectifier and not layer.saturated else layer.slopes != 0
        off = np.mean(is_on.reshape(-1, is_on.shape[-1]).mean(axis=0) < 0.02)
        width, steepest = layer.outputs[0].size, float(layer.slopes.max())
        layers.append(Units(width, float(off), steepest, layer.mean, layer.grad_std))
    weights = {name: W.reshape(-1, W.shape[-1]).astype(float) for name, W in net.weights.items()}
    return Snapshot(weights, layers)


def rate_falls(run: Run) -> bool:
    """Whether the run ends at less than half of its highest learning rate."""
    steps = np.linspace(0, max(run.step - 1, 0), 20, dtype=int).tolist()
    for part in scheduled_parts(run.first_optimizer):
        if "lr" in part.schedules:
            rates = [np.mean(part.schedules["lr"](part.t + step)) for step in steps]
            return bool(rates[-1] < max(rates) / 2)
    return False


def scheduled_parts(optimizer: optim.Optimizer) -> list[optim.Scheduled]:
    return [part for part in optim.parts(optimizer) if isinstance(part, optim.Scheduled)]


def dropouts(net: nn.Network) -> list[nn.Dropout]:
    return [layer for layer in net.all_layers if isinstance(layer, nn.Dropout)]
