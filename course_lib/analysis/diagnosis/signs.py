"""Signs of trouble in the network and its training. Each returns its evidence, or None."""

import math

import numpy as np

from course_lib.analysis.diagnosis.record import Record, Snapshot, Targets
from course_lib.checks import Array

MOSTLY = 0.6  # of a layer's units


def wrong_backward(record: Record) -> str | None:
    """A fault in the loss spoils every layer's gradient, and so hides whether they have any."""
    return None if record.loss_fault else record.gradient_fault or None


def never_moved(record: Record) -> str | None:
    if record.diverged or not record.losses or not any(record.gradients.values()):
        return None
    if not record.has_moved:
        return f"After {len(record.losses):,} steps every parameter still has its first value."
    first, last, gradients = record.first.weights, record.last.weights, record.gradients
    sizes = {name: np.linalg.norm(W) for name, W in first.items()}
    moves = {name: np.linalg.norm(last[name] - W) / sizes[name] for name, W in first.items()}
    # A faint gradient's steps may round to nothing, so only a clear one counts.
    stuck = [name for name in first if moves[name] == 0 and gradients[name] > 1e-4 * sizes[name]]
    if stuck and any(0.01 < move < math.inf for move in moves.values()):
        return f"Other weights moved, but not {', '.join(stuck)}, whose gradient is not zero."
    return None


def activation_before_loss(record: Record) -> str | None:
    """Where the loss takes logits, bent outputs are a bug. Elsewhere they may be meant."""
    return bent_outputs(record) if record.needs_logits else None


def bent_outputs(record: Record) -> str | None:
    if record.ends_linear:
        return None
    low, high = record.val_given.min(), record.val_given.max()
    look = f"They run from {low:z.2g} to {high:z.2g}."
    is_softmax = low >= 0 and np.allclose(record.val_given.sum(axis=1), 1, atol=1e-3)
    if is_softmax and record.task.outputs > 1:
        look = "Each row of them sums to 1, as after a softmax."
    return f"The outputs are bent after the last layer's weights. {look}"


def off_centre_inputs(record: Record) -> str | None:
    """Pixels from 0 to 1 are like this, and usually train well enough."""
    return unscaled_inputs(record, most_offset=1)


def unscaled_inputs(record: Record, most_offset: float = 3) -> str | None:
    if record.has_ids:
        return None
    X = record.train.X[:2000].astype(float)
    means, spreads = X.mean(axis=0), X.std(axis=0)
    offset, spread = (math.sqrt(np.mean(values**2)) for values in (means, spreads))
    varying = spreads[spreads > 0]
    uneven = varying.size > 0 and varying.max() > 8 * np.median(varying)
    uneven |= not record.is_pictures and varying.size > 0 and varying.min() < spread / 30
    if not (uneven or offset > most_offset * spread or not 0.15 < spread < 4):
        return None
    means[np.abs(means) < 1e-5 * spreads] = 0  # all that rounding leaves of a centred column
    return (
        f"The inputs' means run from {plain(means.min())} to {plain(means.max())}, and their "
        f"spreads from {plain(spreads.min())} to {plain(spreads.max())}."
    )


def unscaled_targets(record: Record) -> str | None:
    if (targets := record.targets) is None or record.predicts_logs:
        return None
    is_usual = (targets.whole_spread > 0.2) & (targets.spread < 4) & (abs(targets.mean) < 3)
    if is_usual.all():
        return None
    worst = int(is_usual.argmin())
    return f"{target_name(targets, worst).capitalize()} has {level_of(targets, worst)}."


def outliers(record: Record) -> str | None:
    if (targets := record.targets) is None or record.predicts_logs or not len(targets.outliers):
        return None
    count, distances = len(targets.outliers), abs(targets.outliers - targets.mean) / targets.spread
    row, column = divmod(int(distances.argmax()), len(targets.mean))
    name, farthest = target_name(targets, column), plain(targets.outliers[row, column])
    return (
        f"In {count:,} of {count + len(record.train):,} training examples, {name} is far from the "
        f"others, as far as {farthest}. The others have {level_of(targets, column)}."
    )


def target_name(targets: Targets, column: int) -> str:
    return "the target" if len(targets.mean) == 1 else f"target {column}"


def level_of(targets: Targets, column: int) -> str:
    mean, spread = targets.mean[column], targets.spread[column]
    return f"a mean of {mean * (abs(mean) > 1e-5 * spread):z.4g} and a spread of {plain(spread)}"


def plain(value: float) -> str:
    return f"{float(f'{value:.2g}'):zg}"


def first_weights(record: Record) -> list[Array]:
    """Those that multiply a signal, which a table of embeddings does not."""
    return list(record.first.weights.values())[record.has_ids :]


def hidden_weights(record: Record) -> list[Array]:
    return first_weights(record)[:-1]


def gain(weights: list[Array]) -> float:
    """What these layers multiply a signal by, if ReLUs stand between them. He's give 1."""
    return math.prod(math.sqrt(np.mean(W**2) * len(W) / 2) for W in weights)


def weights_alike(record: Record) -> str | None:
    if any(W.shape[1] > 1 and not np.ptp(W, axis=1).any() for W in hidden_weights(record)):
        return "All the units of a layer began with the same weights, so they stay alike."
    return None


def weights_too_small(record: Record) -> str | None:
    factor = gain(hidden_weights(record))
    return scaled_by(factor) if factor < 0.1 and not weights_alike(record) else None


def weights_too_large(record: Record) -> str | None:
    factor = max(gain(hidden_weights(record)), gain(first_weights(record)))
    return scaled_by(factor) if factor > 6 and not weights_alike(record) else None


def scaled_by(factor: float) -> str:
    return f"The first weights scale the signal by {factor:.3g}, where He's would keep it near 1."


def share_off(snapshot: Snapshot) -> float:
    return max((layer.off for layer in snapshot.layers), default=0)


def born_dead(record: Record) -> str | None:
    if share_off(record.first) <= MOSTLY or weights_alike(record):
        return None
    off = share_off(record.first)
    return f"{off:.0%} of the units in one layer were off for nearly every example from the start."


def died(record: Record) -> str | None:
    before, after = share_off(record.first), share_off(record.last)
    if record.diverged or not after > MOSTLY >= before:
        return None
    return f"In one layer the share of dead units grew from {before:.0%} to {after:.0%}."


def sigmoids(record: Record) -> str | None:
    layers = record.first.layers
    if not layers or not all(0 < layer.steepest <= 0.26 and layer.mean > 0 for layer in layers):
        return None
    if len(layers) == 1:
        is_saturated = abs(layers[0].mean - 0.5) > 0.3
        return (
            f"The sigmoids' outputs average {layers[0].mean:.2f}, not 0.5."
            if is_saturated
            else None
        )
    fade = layers[-1].gradient / (layers[0].gradient or math.inf)
    return f"No slope is above 0.25, and the gradient shrinks {fade:.0f} times on its way back."


def strong_penalty(record: Record) -> str | None:
    return penalties(record, l2=0.01, weight_decay=1, keep_prob=0.49)


def some_penalty(record: Record) -> str | None:
    return penalties(record, l2=0.001, weight_decay=0.1, keep_prob=0.75)


def penalties(record: Record, l2: float, weight_decay: float, keep_prob: float) -> str | None:
    """Whichever of the run's penalties are at least as strong as these."""
    strong = {
        f"the L2 strength is {record.l2:.2g}": record.l2 >= l2,
        f"the weight decay is {record.weight_decay:.2g}": record.weight_decay >= weight_decay,
        f"keep_prob is {record.keep_prob:.2g}": record.keep_prob <= keep_prob,
    }
    found = [words for words, is_strong in strong.items() if is_strong]
    return f"Here {' and '.join(found)}." if found else None


def narrow(record: Record, below: int = 32) -> str | None:
    widths = [layer.width for layer in record.first.layers]
    widths = widths or [W.shape[1] for W in hidden_weights(record)]
    if not widths:
        return "No layer is hidden."
    return f"A hidden layer has only {min(widths)} unit(s)." if min(widths) < below else None


def bottleneck(record: Record) -> str | None:
    return narrow(record, below=6)


def short(record: Record) -> str | None:
    steps = len(record.losses)
    if record.diverged or steps > 300:
        return None
    return f"The run made only {steps} step(s), or {record.epochs:.2g} epoch(s)."


def barely_begun(record: Record) -> str | None:
    return short(record) if len(record.losses) <= 50 or record.epochs <= 2 else None


def constant_rate(record: Record) -> str | None:
    is_long_enough = len(record.losses) > 100  # for the noise of the steps to matter
    if record.diverged or record.rate_falls or not is_long_enough or died(record):
        return None
    return "The rate does not fall."


def deep(record: Record) -> str | None:
    layers = len(hidden_weights(record))
    return f"The network has {layers} hidden layers." if layers > 6 else None


def leap(record: Record) -> str | None:
    if record.diverged:
        return "The loss blew up."
    # Under most losses, an unlucky batch can double the first batch's.
    losses = record.losses if record.has_plain_loss and not record.targets else record.val_losses
    peak = max(losses) / losses[0] if losses and losses[0] > 0 else 1
    return f"The loss rose {peak:.0f}-fold." if peak > 2 else None


def step_size(record: Record) -> str:
    if math.isnan(record.update_ratio):
        return ""
    return f"An early step changed the first layer by {record.update_ratio:.0e} of its size."


def leap_or_step(record: Record) -> str:
    return leap(record) or step_size(record)


def calm_step(record: Record) -> str | None:
    return None if leap(record) else step_size(record)


def overfitting(record: Record, is_harmed: bool) -> str | None:
    """Nearly every network does better in training. It is a fault once it costs something."""
    task, train, val = record.task, record.train, record.val
    fit, score = task.score(record.train_outputs, train.y), task.score(record.val_outputs, val.y)
    last = task.loss(record.val_outputs, val.y)
    blind = task.loss(np.zeros_like(record.train_outputs), train.y)
    is_fitted = task.loss(record.train_outputs, train.y) < min(0.6 * last, blind)
    if not (is_fitted and fit.beats(score, 0.05, 2)):
        return None
    own_lowest, own_last = np.nanmin(record.val_losses), record.val_losses[-1]
    lowest = last * own_lowest / own_last if own_lowest > 0 else last  # in the plain loss's units
    has_turned = last > 1.5 * lowest + 0.1
    is_memorised = fit.value > 0.95 and fit.beats(score, 0.15 if last > 1.25 * lowest else 0.3, 3)
    if not (is_harmed or has_turned or is_memorised):
        return None
    digits = ".2f" if 0.01 <= abs(own_lowest) < 1000 else ".3g"
    return (
        f"It scores {task.show(fit.value)} in training but {task.show(score.value)} in validation. "
        f"The validation loss was at best {own_lowest:{digits}}, and ends at {own_last:{digits}}."
    )


def train_and_val(record: Record) -> str:
    """A remark on a gap that was not shown to do harm."""
    task = record.task
    fit = task.score(record.train_outputs, record.train.y)
    if not fit.beats(task.score(record.val_outputs, record.val.y), 0.1, 2):
        return ""
    return f"In training it scores {task.show(fit.value)}, so more data or regularisation may help."
