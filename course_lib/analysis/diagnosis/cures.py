"""One change for each fault. Each tries its change on a copy, and says how that went."""

import copy
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from course_lib import nn, optim
from course_lib.analysis.diagnosis.baseline import plain_net, scaler_for
from course_lib.analysis.diagnosis.probes import MAX_STEPS, Probes
from course_lib.analysis.diagnosis.reading import dropouts, rule_in
from course_lib.analysis.diagnosis.scores import loss
from course_lib.analysis.diagnosis.standing import Standing
from course_lib.checks import Array
from course_lib.optim.base import Rule
from course_lib.optim.schedules import Schedule


class Trial(NamedTuple):
    subject: str
    outputs: Array | None  # on the validation split; None if the trial diverged

    def told(self, standing: Standing) -> str:
        if self.outputs is None:
            return f"{self.subject} diverges."
        value = loss(self.outputs, standing.record.val.y)
        return (
            f"{self.subject} scores {standing.score_of(self.outputs):.0%}, with loss {value:.2f}."
        )


def standardise(probes: Probes) -> Trial:
    scaler = scaler_for(probes.data.image_shape is not None)
    return Trial(
        "On standardised inputs the run", probes.retrain(data=probes.data.preprocessed(scaler))
    )


def start_afresh(probes: Probes) -> Trial:
    outputs = probes.retrain(with_he(probes.run.first_net))
    return Trial("From He's weights and zero biases the run", outputs)


def use_relu(probes: Probes) -> Trial:
    net = with_he(probes.run.first_net)
    for layer in net.all_layers:
        if isinstance(layer, nn.Activation):
            layer.kernel = nn.relu
    return Trial("With ReLU the run", probes.retrain(net))


def drop_penalties(probes: Probes) -> Trial:
    net, optimizer = probes.run.first_net.copy(), copy.deepcopy(probes.run.first_optimizer)
    net.l2 = 0.0
    if hasattr(rule := rule_in(optimizer), "weight_decay"):
        rule.weight_decay = 0.0
    for layer in dropouts(net):
        layer.keep_prob = 1.0
    return Trial("With no regularisation the run", probes.retrain(net, optimizer=optimizer))


def use_plain_net(probes: Probes) -> Trial:
    net = plain_net(probes.data.features, len(probes.standing.record.class_counts))
    optimizer = unused(probes.run.first_optimizer)
    which = "the same optimizer" if optimizer else "Adam"
    outputs = probes.retrain(net, optimizer=optimizer or optim.Adam())
    return Trial(f"With {which}, a network with two hidden layers of 96", outputs)


def unused(optimizer: optim.Optimizer) -> optim.Optimizer | None:
    """One of our optimizers without its state, which may fit only the run's own network."""
    if isinstance(optimizer, optim.Scheduled) and (rule := unused(optimizer.optimizer)):
        return optim.Scheduled(rule, **optimizer.schedules)
    return replace(optimizer) if isinstance(optimizer, Rule) else None


def lower_rate(probes: Probes) -> Trial:
    return best_rate(probes, 0.1)


def raise_rate(probes: Probes) -> Trial:
    return best_rate(probes, 10)


def best_rate(probes: Probes, stride: float) -> Trial:
    """Multiply the rate by `stride` again and again, until it is cured or gets worse."""
    standing, trials, recoveries = probes.standing, [], []
    for factor in (stride**power for power in range(1, 13 if stride < 1 else 7)):
        outputs = probes.retrain(rate_factor=factor)
        trials.append(Trial(f"At {factor:g} times the rate the run", outputs))
        recoveries.append(standing.recovery(outputs))
        is_past_best = recoveries[-1] < max(0, *recoveries) - 0.25
        # A rate that is far too high does badly until it has come down a long way.
        is_still_wild = stride < 1 and (
            outputs is None or (len(trials) < 3 and max(recoveries) < 0.3)
        )
        is_hopeless = stride < 1 and sum(trial.outputs is not None for trial in trials) >= 4
        if recoveries[-1] > 0.95 or ((is_past_best or is_hopeless) and not is_still_wild):
            break
    return trials[int(np.argmax(recoveries))]


def let_rate_fall(probes: Probes) -> Trial:
    steps = max(probes.steps // 4, 1)
    settled = probes.retrain(probes.run.last_net, rate_factor=0.1, steps=steps)
    trials = [Trial(f"After {steps} more steps at a tenth of the rate, the network", settled)]
    if probes.standing.falls_short:
        outputs = probes.retrain(rate_factor=optim.Cosine(1, probes.steps))
        trials.append(Trial("With cosine decay the run", outputs))
    return max(trials, key=lambda trial: probes.standing.recovery(trial.outputs))


def train_longer(probes: Probes) -> Trial:
    optimizer = copy.deepcopy(probes.run.first_optimizer)
    if isinstance(optimizer, optim.Scheduled):
        share = probes.steps / MAX_STEPS
        optimizer.schedules = {
            name: stretched(schedule, share) for name, schedule in optimizer.schedules.items()
        }
    outputs = probes.retrain(optimizer=optimizer, steps=MAX_STEPS)
    return Trial(f"Given {MAX_STEPS} steps, the run", outputs)


def stretched(schedule: Schedule, pace: float) -> Schedule:
    return lambda t: schedule(int(t * pace))


def with_he(net: nn.Network) -> nn.Network:
    """A copy that starts as `nn.mlp` would."""
    fresh, rng = net.copy(), np.random.default_rng(0)
    for name, W in fresh.weights.items():
        W[...] = nn.he(W.size // W.shape[-1], W.shape[-1], rng).reshape(W.shape)
        fresh.tensors.get(name.removesuffix("W") + "b", np.zeros(0))[...] = 0
    W *= 0.1
    return fresh
