"""Why might a run fall short? Each function looks for one kind of sign, and tries its cure."""

import copy
import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from course_lib import nn, optim
from course_lib.analysis.diagnosis.probes import MAX_STEPS, Probes
from course_lib.analysis.diagnosis.report import Cause
from course_lib.analysis.layers import LayerStats, layer_stats
from course_lib.checks import Array

Causes = Iterator[Cause]
CURED = 0.5  # a probe that makes up this share of the shortfall confirms a sign


def tried(probes: Probes, name: str, sign: str, cure: str, score: float) -> Cause:
    """A cause known only by its cure ranks by how much the cure helps."""
    return Cause(name, f"{sign} {cure} scores {score:.0%}.".strip(), probes.recovery(score))


def seen(probes: Probes, name: str, sign: str, cure: str, score: float) -> Cause:
    """A visible fault ranks first if its cure works, since a new rate can mask many faults."""
    cause = tried(probes, name, sign, cure, score)
    return replace(cause, score=1 + cause.score if cause.score > CURED else 0.45)


def inputs(probes: Probes) -> Causes:
    X = probes.data.train.X[:2000].astype(float)
    means, spreads = X.mean(axis=0), X.std(axis=0)
    offset, spread = (math.sqrt(np.mean(values**2)) for values in (means, spreads))
    varying = spreads[spreads > 0]
    uneven = varying.size > 0 and varying.max() > 8 * np.median(varying)
    uneven |= probes.data.image_shape is None and varying.size > 0 and varying.min() < spread / 30
    if uneven or offset > 1.5 * spread or not 0.2 < spread < 4:
        sign = (
            f"The inputs' means are typically {offset:.3g} from 0, and their spreads run from "
            f"{spreads.min():.3g} to {spreads.max():.3g}."
        )
        score = probes.retrain(data=probes.standardised)
        yield seen(probes, "unscaled inputs", sign, "On standardised inputs the run", score)


def start(probes: Probes) -> Causes:
    """Faults that were there before the first step."""
    net = probes.run.first_net
    hidden = list(net.weights.values())[:-1]
    if not hidden:
        return
    stats = stats_of(probes, net)
    gain = math.prod(math.sqrt(np.mean(W.astype(float) ** 2) * fan_in(W) / 2) for W in hidden)
    weights = f"The first weights scale the signal by {gain:.3g}, where He's would keep it near 1."
    afresh = "From He's weights the run"
    if any(W.shape[-1] > 1 and np.ptp(W, axis=-1).max() == 0 for W in hidden):
        sign = "All the units of a layer began with the same weights, so they stay alike."
        yield seen(probes, "weights zero", sign, afresh, probes.retrain(with_he(net)))
    elif gain < 0.1:
        yield seen(probes, "weights too small", weights, afresh, probes.retrain(with_he(net)))
    elif gain > 8:
        yield seen(probes, "weights too large", weights, afresh, probes.retrain(with_he(net)))
    elif (dead := max((layer.dead for layer in stats), default=0)) > 0.6:
        sign = f"{dead:.0%} of the units in one layer were off for every example from the start."
        score = probes.retrain(with_he(net))
        yield seen(probes, "dead ReLUs", sign, "With fresh weights and zero biases the run", score)

    if len(stats) > 1 and all(layer.slopes.max() <= 0.26 and layer.mean > 0.2 for layer in stats):
        fade = stats[-1].grad_std / (stats[0].grad_std or math.inf)
        sign = f"No slope is above 0.25, and the gradient shrinks {fade:.0f} times on its way back."
        cured = with_he(net)
        for layer in cured.layers:
            if isinstance(layer, nn.Activation):
                layer.kernel = nn.relu
        yield seen(probes, "saturating sigmoids", sign, "With ReLU the run", probes.retrain(cured))


def regularisation(probes: Probes) -> Causes:
    net, optimizer = probes.run.first_net.copy(), copy.deepcopy(probes.run.first_optimizer)
    rule: Any = getattr(optimizer, "optimizer", optimizer)  # look inside a Scheduled
    signs = []
    if net.l2 >= 0.003:
        signs.append(f"the L2 strength is {net.l2:.2g}")
        net.l2 = 0.0
    if getattr(rule, "weight_decay", 0) >= 0.3:
        signs.append(f"the weight decay is {rule.weight_decay:.2g}")
        rule.weight_decay = 0.0
    dropouts = [layer for layer in net.layers if isinstance(layer, nn.Dropout)]
    if (keep_prob := min((layer.keep_prob for layer in dropouts), default=1)) < 0.75:
        signs.append(f"keep_prob is {keep_prob:.2g}")
        for layer in dropouts:
            layer.keep_prob = 1.0
    if signs:
        sign, score = f"Here {' and '.join(signs)}.", probes.retrain(net, optimizer=optimizer)
        yield seen(probes, "too much regularisation", sign, "Without that the run", score)


def rate(probes: Probes) -> Causes:
    run = probes.run
    first_layer = next(iter(run.history.update_ratio.values()), [])
    ratio = next((ratio for ratio in first_layer if math.isfinite(ratio)), None)
    peak = max(run.losses, default=1) / (run.losses[0] if run.losses and run.losses[0] else 1)
    sign = (
        ""
        if ratio is None
        else f"An early step changed the first layer by {ratio:.0e} of its size."
    )
    if run.status == "diverged" or peak > 2:
        sign = (
            "The loss blew up." if run.status == "diverged" else f"The loss rose {peak:.0f}-fold."
        )

    factor, score = best_factor(probes, 0.1)
    cure = f"At {factor:g} times the rate the run"
    yield tried(probes, "rate too high", sign, cure, score)
    if run.status == "diverged":
        return
    if peak < 2:
        factor, score = best_factor(probes, 10)
        yield tried(probes, "rate too low", sign, f"At {factor:g} times the rate the run", score)


def decay(probes: Probes) -> Causes:
    run = probes.run
    if run.status == "diverged" or "lr" in getattr(run.optimizer, "schedules", ()):
        return
    steps = max(probes.steps // 4, 1)
    scores = {
        f"After {steps} more steps at a tenth of the rate, the network": probes.retrain(
            run.net, optimizer=run.optimizer, rate_factor=0.1, steps=steps
        ),
        "With cosine decay the run": probes.retrain(rate_factor=optim.Cosine(1, probes.steps)),
    }
    cure = max(scores, key=scores.__getitem__)
    cause = tried(probes, "no decay", "The rate never falls.", cure, scores[cure])
    # If settling down is enough, the high rate did no lasting harm, and decay is the better cure.
    yield replace(cause, score=cause.score + 0.4 * (cause.score > CURED))


def length(probes: Probes) -> Causes:
    if probes.steps < MAX_STEPS / 3:
        score = probes.retrain(steps=MAX_STEPS)
        cause = tried(probes, "too few steps", "", f"Given {MAX_STEPS} steps, the run", score)
        yield replace(cause, score=min(cause.score, 0.9))


def best_factor(probes: Probes, stride: float) -> tuple[float, float]:
    """Multiply the rate by `stride` again and again, until it is cured or gets worse."""
    scores: dict[float, float] = {}
    for power in range(1, 7):
        score = scores[stride**power] = probes.retrain(rate_factor=stride**power)
        if (
            probes.recovery(score) > 0.95
            or score < max(probes.score, *scores.values()) - probes.margin
        ):
            break
    return max(scores.items(), key=lambda pair: pair[1])


def deaths(probes: Probes) -> Causes:
    """Units that die on the way are a symptom, so this ranks below whatever killed them."""
    if probes.run.status != "diverged":
        before, after = (
            max((layer.dead for layer in stats_of(probes, net)), default=0)
            for net in (probes.run.first_net, probes.run.net)
        )
        if after > 0.6 >= before:
            sign = f"In one layer the share of dead units grew from {before:.0%} to {after:.0%}."
            yield Cause("dead ReLUs", sign, 0.4)


def capacity(probes: Probes) -> Causes:
    net = probes.run.first_net
    widths = [W.shape[-1] for W in net.weights.values()][:-1]
    cure = "With the same optimizer, two hidden layers of 96"
    if min(widths, default=0) < 32:
        sign = (
            f"A hidden layer has only {min(widths)} unit(s)." if widths else "No layer is hidden."
        )
        cause = tried(probes, "model too small", sign, cure, probes.retrain(probes.plain_net()))
        yield replace(cause, score=min(cause.score, 0.85))
    if len(widths) > 6:
        sign = f"The network has {len(widths)} hidden layers."
        cause = tried(probes, "hard to optimise", sign, cure, probes.retrain(probes.plain_net()))
        yield replace(cause, score=min(cause.score, 0.7))


SUSPECTS = inputs, start, regularisation, rate, decay, length, deaths, capacity


def stats_of(probes: Probes, net: nn.Network) -> list[LayerStats]:
    return layer_stats(net, probes.data.train.X[:256], probes.data.train.y[:256])


def fan_in(W: Array) -> int:
    return W.size // W.shape[-1]


def with_he(net: nn.Network) -> nn.Network:
    """A copy that starts as `nn.mlp` would."""
    fresh, rng = net.copy(), np.random.default_rng(0)
    for name, W in fresh.weights.items():
        W[...] = nn.he(fan_in(W), W.shape[-1], rng).reshape(W.shape)
        fresh.tensors.get(name.removesuffix("W") + "b", np.zeros(0))[...] = 0
    W *= 0.1
    return fresh
