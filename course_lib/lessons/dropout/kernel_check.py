"""Judging a dropout kernel by its statistics, so that any right way to draw a mask passes."""

from functools import partial

import numpy as np

from course_lib import ui
from course_lib.checks import Array
from course_lib.nn.kernel import Backward, Kernel
from course_lib.ui.behaviour import forward_pass

SHAPE = (200, 200)
SLACK = 0.02  # on a share of 40,000 entries: at least eight standard deviations

ADVICE = {
    "keep and drop are swapped": "`keep_prob` is the chance that an entry survives. A uniform "
    "random number is below 0.8 with probability 0.8.",
    "nothing is dropped": "In training, each entry should become 0 with probability "
    "`1 - keep_prob`.",
    "the wrong share is kept": "Compare `keep_prob` with numbers that are uniform between 0 and "
    "1. `rng.random` gives those; `rng.normal` does not.",
    "one mask is shared by all rows": "Every example in the batch loses the same units. Draw one "
    "random number for each entry of `x`.",
    "whole examples are dropped": "Each row is kept or lost as a whole. Draw one random number "
    "for each entry of `x`.",
    "the same mask on every call": "The same units would be off for the whole run. Draw a new "
    "mask from the `rng` that you are given, without seeding one of your own.",
    "no rescaling": "The right share survives, but the output is now smaller on average than "
    "the input. Divide the survivors by `keep_prob`.",
    "the wrong scale": "Inverted dropout divides the survivors by `keep_prob`. Plain dropout "
    "leaves them as they are.",
    "a new mask in backward": "The gradient must pass through the units that were on in the "
    "forward pass. Draw the mask once, keep it in a local variable, and use it in both.",
    "backward ignores the mask": "A dropped entry had no effect on the loss, so its gradient is 0.",
    "backward does not match forward": "Whatever multiplied an entry of `x` must multiply that "
    "entry of `dy`: the same mask and the same scale, in both modes.",
    "the mask is read from the values": "An entry that is zero or negative can still be kept, and "
    "then it has a gradient. Use the mask itself, not a test on `x` or `y`.",
    "dropping in evaluation": "With `training=False` every unit stays on, so that a picture "
    "always gets the same answer.",
    "the wrong scale in evaluation": "Rescale in one mode only. In evaluation, inverted dropout "
    "returns `x` as it is, and plain dropout returns `x * keep_prob`.",
}


class Fault(Exception):
    """A mistake, by its name in ADVICE, and the measurement that shows it."""

    def __init__(self, name: str, evidence: str) -> None:
        self.verdict = ui.Verdict("wrong", ADVICE[name], evidence, name)


def find_fault(kernel: Kernel, inverted: bool, seed: int) -> ui.Verdict | None:
    """The first thing that is wrong with `kernel`, if anything is."""
    rng = np.random.default_rng(seed)
    try:
        for keep_prob in 0.8, 0.3:  # at 0.5, keeping and dropping look alike
            call = partial(kernel, keep_prob=keep_prob, rng=rng)
            x = rng.uniform(1, 2, SHAPE) * rng.choice([-1, 1], SHAPE)
            dy = rng.uniform(1, 2, SHAPE)
            check_training(call, x, dy, keep_prob, 1 / keep_prob if inverted else 1)
            check_evaluation(call, x, dy, 1 if inverted else keep_prob)
    except Fault as fault:
        return fault.verdict
    except ui.BrokenPromise as problem:
        return ui.Verdict("wrong", str(problem))
    return None


def forward(call: Kernel, x: Array, training: bool) -> tuple[Array, Backward]:
    """What each entry of `x` was multiplied by, and the backward function."""
    y, backward = forward_pass(partial(call, training=training), x=x)
    return factors("y", y, x), backward


def backward_factors(backward: Backward, dy: Array) -> Array:
    return factors("backward(dy)", ui.returns("dx")(backward, dy=dy)["dx"], dy)


def factors(name: str, result: Array, given: Array) -> Array:
    if np.shape(result) != given.shape:
        raise ui.BrokenPromise(f"`{name}` must have shape {given.shape}, not {np.shape(result)}.")
    return result / np.where(given == 0, 1, given)


def check_training(call: Kernel, x: Array, dy: Array, keep_prob: float, scale: float) -> None:
    factor, backward = forward(call, x, training=True)
    kept = factor != 0
    check_mask(kept, keep_prob)
    # A network calls the kernel again, for its next layer, before it calls this backward.
    if np.array_equal(kept, forward(call, x, training=True)[0] != 0):
        raise Fault("the same mask on every call", "Two calls dropped the very same entries.")
    if not np.allclose(factor[kept], scale, rtol=1e-5):
        raise Fault(
            "no rescaling" if np.allclose(factor[kept], 1) else "the wrong scale",
            f"With keep_prob={keep_prob}, survivors should be multiplied by {scale:.4g}. "
            f"Yours are multiplied by {factor[kept].mean():.4g}.",
        )

    back = backward_factors(backward, dy)
    if not np.allclose(back, factor, rtol=1e-5):
        leaks = np.mean(back[~kept] != 0)
        if leaks:
            name = "backward ignores the mask" if leaks == 1 else "a new mask in backward"
            raise Fault(name, f"{leaks:.0%} of the dropped entries received a gradient.")
        if not back[x < 0].any() and back.any():
            raise Fault("the mask is read from the values", "No negative entry got a gradient.")
        raise Fault(
            "backward does not match forward",
            f"Survivors: forward multiplies by {scale:.4g}, backward by {back[kept].mean():.4g}.",
        )
    if not backward_factors(forward(call, np.zeros(SHAPE), training=True)[1], dy).any():
        raise Fault("the mask is read from the values", "With x = 0, no entry got a gradient.")


def check_mask(kept: Array, keep_prob: float) -> None:
    share = kept.mean()
    measured = f"With keep_prob={keep_prob}, {share:.0%} of {kept.size:,} entries survived."
    corner = f"A corner of the mask, one example to a row:\n{kept[:5, :20].astype(int)}"
    if share == 1:
        raise Fault("nothing is dropped", measured)
    if share and (kept == kept[0]).all():
        raise Fault("one mask is shared by all rows", corner)
    if share and (kept == kept[:, :1]).all():
        raise Fault("whole examples are dropped", corner)
    if abs(share - (1 - keep_prob)) < SLACK:
        raise Fault("keep and drop are swapped", measured)
    if abs(share - keep_prob) > SLACK:
        raise Fault("the wrong share is kept", measured)


def check_evaluation(call: Kernel, x: Array, dy: Array, scale: float) -> None:
    factor, backward = forward(call, x, training=False)
    if not factor.all():
        share = np.mean(factor == 0)
        raise Fault("dropping in evaluation", f"With training=False, {share:.0%} became zero.")
    wanted = f"With training=False the factor should be {scale:.4g}."
    if not np.allclose(factor, scale, rtol=1e-5):
        raise Fault("the wrong scale in evaluation", f"{wanted} Yours is {factor.mean():.4g}.")
    if not np.allclose(backward_factors(backward, dy), scale, rtol=1e-5):
        raise Fault("backward does not match forward", f"{wanted} In backward it is not.")
