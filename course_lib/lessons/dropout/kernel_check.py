"""Judging a dropout kernel by its statistics, so that any right way to draw a mask passes."""

from functools import partial
from statistics import NormalDist

import numpy as np

from course_lib import ui
from course_lib.checks import Array
from course_lib.nn.kernel import Backward, Kernel
from course_lib.ui.errors import describe
from course_lib.ui.exercises.behaviour import forward_pass

SHAPE = (160, 250)
SLACK = 0.02  # on a share of 40,000 entries: at least eight standard deviations
CLOSE = 1e-4  # leaves room for float32, and for a tiny guard in a divisor

ADVICE = {
    "keep and drop are swapped": "`keep_prob` is the chance that an entry survives. A uniform "
    "random number is below 0.8 with probability 0.8.",
    "the modes are swapped": "It drops entries with `training=False`, and none with "
    "`training=True`.",
    "nothing is dropped": "In training, each entry should become 0 with probability "
    "`1 - keep_prob`, so the mask must hold exact zeros.",
    "all or nothing": "Each call keeps every entry or none, as happens when one random number "
    "decides for the whole of `x`. Each entry needs its own.",
    "the wrong share is kept": "Each entry should survive with probability `keep_prob`. That "
    "takes one comparison of `keep_prob` with a number that is uniform between 0 and 1.",
    "the random numbers are not uniform": "That is the share of a bell curve that lies to one side "
    "of `keep_prob`. `rng.random` gives numbers that are uniform between 0 and 1.",
    "the shapes do not fit": "A mask needs one random number for each entry of `x`: draw it with "
    "the shape `x.shape`.",
    "one mask is shared by all rows": "Every example in the batch loses the same units, as "
    "happens when one row of random numbers is broadcast over them all.",
    "whole examples are dropped": "Each row is kept or lost as a whole. Draw one random number "
    "for each entry of `x`.",
    "the same mask on every call": "The same units would be off for the whole run, as happens "
    "with a generator that is seeded afresh in each call. Draw from the `rng` that you are given.",
    "the output is not finite": "`y` holds NaN or infinity, as comes of dividing by the mask.",
    "no rescaling": "The right share survives, but the output is smaller on average than the "
    "input. Divide the survivors by `keep_prob`.",
    "the wrong scale": "Inverted dropout divides the survivors by `keep_prob`. Plain dropout "
    "leaves them as they are.",
    "dy is left out": "What `backward` returns does not depend on `dy`. The chain rule needs "
    "`dy` times whatever multiplied `x`.",
    "backward uses another mask": "The gradient passes through other entries than the forward "
    "pass kept, as happens when the mask is drawn again, or a later call overwrites it. Draw it "
    "once, keep it in a local variable, and use it in both.",
    "backward ignores the mask": "A dropped entry had no effect on the loss, so its gradient is 0.",
    "backward has the wrong scale": "The right entries get a gradient. It must be multiplied by "
    "the same number as they were in the forward pass, in both modes.",
    "backward does not match forward": "Whatever multiplied an entry of `x` must multiply that "
    "entry of `dy`, and nothing else may.",
    "the mask is read from the values": "Which entries get a gradient depends on their values, "
    "as happens with a test on `x` or `y`. An entry that is zero or negative can still be kept, "
    "and then it has a gradient. Use the mask itself.",
    "dropping in evaluation": "With `training=False` every unit stays on, so that a picture "
    "always gets the same answer.",
    "the wrong scale in evaluation": "Rescale in one mode only. In evaluation, inverted dropout "
    "returns `x` as it is, and plain dropout returns `x * keep_prob`.",
    "backward drops in evaluation": "With `training=False` every entry went forward, so every "
    "entry gets a gradient.",
    "it breaks in evaluation": "It works with `training=True`, but not with `training=False`. "
    "That mode needs `y, backward` too, and cannot use a mask that only training makes.",
}


class Fault(Exception):
    """A mistake, by its name in ADVICE, and the measurement that shows it."""

    def __init__(self, name: str, evidence: str) -> None:
        self.name, self.evidence = name, evidence


def find_fault(kernel: Kernel, seed: int, inverted: bool) -> ui.Verdict | None:
    """The first thing that is wrong with `kernel`, if anything is."""
    rng = np.random.default_rng(seed)
    try:
        for keep_prob in 0.8, 0.25:  # at 0.5, keeping and dropping look alike
            call = partial(kernel, keep_prob=keep_prob, rng=rng)
            x, dy = rng.uniform(1, 2, (2, *SHAPE)) * rng.choice([-1, 1], (2, *SHAPE))
            check_training(call, x, dy, keep_prob, 1 / keep_prob if inverted else 1)
            check_evaluation(call, x, dy, 1 if inverted else keep_prob)
    except Fault as fault:
        return ui.Verdict("wrong", ADVICE[fault.name], fault.evidence, fault.name)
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
    return np.asarray(result) / np.where(given == 0, 1, given)


def check_training(call: Kernel, x: Array, dy: Array, keep_prob: float, scale: float) -> None:
    try:
        factor, backward = forward(call, x, training=True)
    except ValueError as error:
        if "broadcast" not in str(error):
            raise
        raise Fault("the shapes do not fit", describe(error)) from error
    if not np.isfinite(factor).all():
        raise Fault("the output is not finite", f"{np.mean(~np.isfinite(factor)):.0%} of it.")
    kept = factor != 0
    check_mask(call, x, kept, keep_prob)
    # A network calls the kernel again, for its next layer, before it calls this backward.
    if np.array_equal(kept, forward(call, x, training=True)[0] != 0):
        raise Fault("the same mask on every call", "Two calls dropped the very same entries.")
    if not np.allclose(factor[kept], scale, rtol=CLOSE):
        raise Fault(
            "no rescaling" if np.allclose(factor[kept], 1) else "the wrong scale",
            f"With keep_prob={keep_prob}, survivors should be multiplied by {scale:.4g}. "
            f"Yours are multiplied by {factor[kept].mean():.4g}.",
        )
    check_backward(backward, x, dy, factor)
    if not backward_factors(forward(call, np.zeros(SHAPE), training=True)[1], dy).any():
        raise Fault("the mask is read from the values", "With x = 0, no entry got a gradient.")


def check_mask(call: Kernel, x: Array, kept: Array, keep_prob: float) -> None:
    share = kept.mean()
    measured = f"With keep_prob={keep_prob}, {share:.0%} of {kept.size:,} entries survived."
    corner = f"A corner of the mask, one example to a row:\n{kept[:5, :20].astype(int)}"
    if share in (0, 1):
        shares = {np.mean(forward(call, x, training=True)[0] != 0) for _ in range(60)}
        if shares == {0, 1}:
            raise Fault("all or nothing", measured)
        if share == 0:
            raise Fault("the wrong share is kept", measured)
        drops_later = not forward(call, x, training=False)[0].all()
        raise Fault("the modes are swapped" if drops_later else "nothing is dropped", measured)
    if (kept == kept[0]).all():
        raise Fault("one mask is shared by all rows", corner)
    if (kept == kept[:, :1]).all():
        raise Fault("whole examples are dropped", corner)
    if abs(share - (1 - keep_prob)) < SLACK:
        raise Fault("keep and drop are swapped", measured)
    if abs(share - keep_prob) > SLACK:
        below = NormalDist().cdf(keep_prob)
        if min(abs(share - below), abs(share - (1 - below))) < SLACK / 2:
            raise Fault("the random numbers are not uniform", measured)
        raise Fault("the wrong share is kept", measured)


def check_backward(backward: Backward, x: Array, dy: Array, factor: Array) -> None:
    """`backward` must multiply each entry of `dy` by `factor`, as the forward pass did `x`."""
    back = backward_factors(backward, dy)
    if np.allclose(back, factor, rtol=CLOSE):
        return
    kept, passed = factor != 0, back != 0
    if back.any() and np.allclose(back, 2 * backward_factors(backward, 2 * dy)):
        raise Fault("dy is left out", "Doubling dy left the result as it was.")
    if passed.any() and not passed[x < 0].any():
        raise Fault("the mask is read from the values", "No negative entry got a gradient.")
    if kept.all() and 0 < passed.mean() < 1 and passed[dy < 0].any():
        raise Fault("backward drops in evaluation", f"{passed.mean():.0%} got a gradient.")
    if not kept.all():
        leaks = f"{passed[~kept].mean():.0%} of the dropped entries received a gradient."
        if passed.all() and np.isfinite(back).all():
            raise Fault("backward ignores the mask", leaks)
        if passed[~kept].any() and not passed.all() and passed[dy < 0].any():
            raise Fault("backward uses another mask", leaks)
    scaled = np.array_equal(passed, kept) and np.allclose(back[kept], back[kept][0], rtol=CLOSE)
    raise Fault(
        "backward has the wrong scale" if scaled else "backward does not match forward",
        f"Forward multiplied a surviving entry by {factor[kept][0]:.4g}, and backward multiplied "
        f"the first few by {back[kept][:3].round(4)}.",
    )


def check_evaluation(call: Kernel, x: Array, dy: Array, scale: float) -> None:
    try:
        factor, backward = forward(call, x, training=False)
        backward_factors(backward, dy)
    except ui.BrokenPromise as problem:
        raise Fault("it breaks in evaluation", str(problem)) from problem
    except (NameError, TypeError) as error:  # there is no mask, or it is None
        raise Fault("it breaks in evaluation", describe(error)) from error
    if not factor.all():
        share = np.mean(factor == 0)
        raise Fault("dropping in evaluation", f"With training=False, {share:.0%} became zero.")
    if not np.allclose(factor, scale, rtol=CLOSE):
        raise Fault(
            "the wrong scale in evaluation",
            f"With training=False the factor should be {scale:.4g}. Yours is {factor.mean():.4g}.",
        )
    try:
        check_backward(backward, x, dy, factor)
    except Fault as fault:
        raise Fault(fault.name, f"With training=False: {fault.evidence}") from fault
