"""One change for each fault. Each tries its change on a copy, and says how that went."""

import copy
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from course_lib import nn, optim
from course_lib.analysis.diagnosis import signs
from course_lib.analysis.diagnosis.anatomy import last_layers
from course_lib.analysis.diagnosis.baseline import plain_net, rows_of, scaler_for
from course_lib.analysis.diagnosis.probes import MAX_STEPS, Probes
from course_lib.analysis.diagnosis.reading import dropouts, scheduled_parts
from course_lib.analysis.diagnosis.standing import Standing
from course_lib.checks import Array
from course_lib.data import Dataset, Split
from course_lib.optim.base import Rule
from course_lib.optim.schedules import Schedule


class Trial(NamedTuple):
    subject: str
    outputs: Array | None  # on the validation split; None if the trial diverged
    discount: float = 0.0  # off its cause's score, if it took a second change to work

    def told(self, standing: Standing) -> str:
        if self.outputs is None:
            return f"{self.subject} diverges."
        task = standing.task
        told = f"{self.subject} scores {task.show(standing.score_of(self.outputs))}"
        if standing.quotes_losses:
            told += f", with loss {task.loss(self.outputs, standing.record.val.y):.2f}"
        return f"{told}."


def standardise(probes: Probes) -> Trial:
    outputs = probes.retrain(data=with_scaled_inputs(probes.data))
    trial = Trial("On standardised inputs the run", outputs)
    return or_both(probes, trial, 0.3) if signs.unscaled_targets(probes.standing.record) else trial


def standardise_targets(probes: Probes) -> Trial:
    outputs = probes.retrain(data=probes.data.with_standardized_targets())
    trial = Trial("On standardised targets the run", outputs)
    return or_both(probes, trial, 0.45) if signs.unscaled_inputs(probes.standing.record) else trial


def or_both(probes: Probes, alone: Trial, discount: float) -> Trial:
    """In a raw table, the inputs and the targets may both have to be scaled before either helps."""
    outputs = probes.retrain(data=with_scaled_inputs(probes.data).with_standardized_targets())
    both = Trial("With inputs and targets both standardised, the run", outputs, discount)
    return best_of(probes, alone, both)


def best_of(probes: Probes, *trials: Trial) -> Trial:
    return max(trials, key=lambda trial: probes.standing.recovery(trial.outputs) - trial.discount)


def with_scaled_inputs(data: Dataset) -> Dataset:
    return data.preprocessed(scaler_for(data.image_shape is not None))


def tame_outliers(probes: Probes) -> Trial:
    """Outliers may have set the targets' scale, so both trials take it from the others."""
    train, net = probes.data.train, probes.run.first_net.copy()
    without = replace(probes.data, train=rows_of(train, probes.sample.usual))
    without = without.with_standardized_targets()
    assert without.target_scaler is not None
    among = replace(without, train=Split(train.X, without.target_scaler.apply(train.y)))
    which = "its own"
    if probes.translator.is_plain:
        net.loss_function, which = nn.huber, "Huber's"
    discount = 0.2 * bool(signs.unscaled_targets(probes.standing.record))
    kept = probes.retrain(net, among)
    return best_of(
        probes,
        Trial(f"On targets scaled by those, with {which} loss, the run", kept, discount),
        Trial("Without the outliers the run", probes.retrain(data=without), discount + 0.05),
    )


def unbend(probes: Probes) -> Trial:
    net = probes.run.first_net.copy()
    for layer in last_layers(net):
        layer.kernel = lambda x: (x, lambda dy: dy)
    return Trial("With nothing after its last weights the run", probes.retrain(net))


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
    *_, rule = optim.parts(optimizer)
    if hasattr(rule, "weight_decay"):
        rule.weight_decay = 0.0
    for layer in dropouts(net):
        layer.keep_prob = 1.0
    return Trial("With no regularisation the run", probes.retrain(net, optimizer=optimizer))


def use_plain_net(probes: Probes) -> Trial:
    data = probes.sample.plain
    net = plain_net(data.features, probes.translator.width, probes.run.first_net.loss_function)
    optimizer = unused(probes.run.first_optimizer, net)
    which = "the same optimizer" if optimizer else "Adam"
    outputs = probes.retrain(net, data, optimizer or optim.Adam())
    return Trial(f"With {which}, a network with two hidden layers of 96", outputs)


def unused(optimizer: optim.Optimizer, net: nn.Network) -> optim.Optimizer | None:
    """One of our optimizers made afresh for `net`, since its state and mask fit only the run's."""
    if isinstance(optimizer, optim.Scheduled | optim.Clipped):
        if (inner := unused(optimizer.optimizer, net)) is None:
            return None
        if isinstance(optimizer, optim.Scheduled):
            return optim.Scheduled(inner, **optimizer.schedules)
        return replace(optimizer, optimizer=inner)
    if isinstance(optimizer, optim.AdamW) and np.ndim(optimizer.mask):
        return replace(optimizer, mask=net.weight_mask)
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
    return best_of(probes, *trials)


def train_longer(probes: Probes) -> Trial:
    optimizer = copy.deepcopy(probes.run.first_optimizer)
    share = probes.steps / MAX_STEPS
    for part in scheduled_parts(optimizer):
        part.schedules = {name: stretched(plan, share) for name, plan in part.schedules.items()}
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
    for name, tensor in fresh.tensors.items():
        if name.endswith(".beta"):  # the bias of a normalising layer
            tensor[...] = 0
    return fresh
