"""Questions for a wrong answer that acts like no known mistake."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from course_lib import ui
from course_lib.checks import Array
from course_lib.ui.exercises.probing import Signs, listed, same


def two_losses(losses: Callable[..., Any]) -> Signs:
    """Begin with members that agree and examples that are alike, and then let each differ."""

    def given(chances: Any) -> Array:
        """The losses if 3 members give these chances to the right class of 4 examples."""
        right, labels = np.broadcast_to(chances, (3, 4))[..., None], np.array([1, 0, 4, 1])
        return np.array(losses(np.where(np.eye(5)[labels], right, (1 - right) / 4), labels))

    by_example, by_member = np.array([0.3, 0.5, 0.6, 0.9]), np.array([[0.5], [0.9], [0.3]])
    for which, name in enumerate(["the members' loss", "the ensemble's loss"]):

        def ignored(chances: Array, which: int = which) -> bool:
            nudges = 0.05 * np.eye(chances.size).reshape(-1, *chances.shape)
            return any(given(chances + nudge)[which] == given(chances)[which] for nudge in nudges)

        if ignored(by_example):
            yield (
                f"{name} leaves out some examples",
                "That happens when a loop overwrites its total or ends early, or when the index "
                "does not pair every example with its own label.",
            )
        if ignored(by_member):
            yield (
                f"{name} leaves out some members",
                "That happens when a loop overwrites its total or ends early, or with a maximum, "
                "a median or a vote in place of the mean.",
            )
        low, high = (given(chance)[which] / -np.log(chance) for chance in (0.3, 0.6))
        if same(low, high) and not same(low, 1):
            yield (
                f"{name} is divided by the wrong number",
                f"With 3 members, 4 examples and 5 classes, it is {low:.3g} times what it should "
                "be. A mean divides by the number of terms that it adds, once.",
            )
        if not same([low, high], 1):
            yield (
                f"{name} is not -log of the right class's probability",
                f"When every member gives every right class 0.6, it is {given(0.6)[which]:.3g} "
                f"and should be {-np.log(0.6):.3g}. Pick with `[:, np.arange(len(labels)), "
                "labels]`, and let only a mean over the members come before the logarithm.",
            )
        if not same(given(by_example)[which], -np.log(by_example).mean()):
            yield (
                f"{name} pools the examples wrongly",
                "Take the logarithm for each example, and the mean over them afterwards.",
            )
        wanted = -np.log(by_member).mean(), -np.log(by_member.mean())
        if not same(given(by_member)[which], wanted[which]):
            yield (
                f"{name} pools the members wrongly",
                "The members' loss averages their logarithms. The ensemble's takes the logarithm "
                "of their plain mean probability.",
            )


def in_place(params_by_step: Array) -> Iterator[tuple[int, Array]]:
    """Each row of `params_by_step` in turn, written into one array, as an optimizer would."""
    params = np.zeros(params_by_step.shape[1])
    for step, row in enumerate(params_by_step, start=1):
        params[:] = row
        yield step, params
        if not np.array_equal(params, row):
            raise ui.BrokenPromise("It changed `params`, which the run is still training.")


def checkpoints(mean: Callable[..., Any]) -> Signs:
    shares = np.asarray(mean(in_place(np.eye(7)), 2))  # each step's weights mark that step
    due, others = shares[1::2], shares[::2]
    seen = f"With `every` = 2, steps 1 to 7 get the shares {listed(shares)}."
    if others[-1] and not others[:-1].any():
        yield (
            "the last weights get in",
            f"{seen} Step 7 is no checkpoint. It gets in when something saved goes on changing "
            "with `params`, or when `params` is added after the loop.",
        )
    if others.any():
        yield "the wrong steps count", f"{seen} Save only at the multiples of `every`."
    if not due.all():
        yield "some checkpoints are left out", f"{seen} Steps 2, 4 and 6 should all count."
    if not same(due, due[0]):
        yield (
            "the checkpoints do not count alike",
            f"{seen} That happens when the mean so far is averaged with each new one.",
        )
    if not same(due, 1 / 3):
        yield "divided by the wrong number", f"{seen} Divide by the number of checkpoints."


def average(make: Callable[[float], Any]) -> Signs:
    decay, running = 0.8, make(0.8)
    for _, params in in_place(np.eye(4)):  # so the average lists the steps' shares
        running.add(params)
    shares = np.asarray(running.params)
    seen = f"At a decay of {decay}, four steps get the shares {listed(shares)}."
    if not np.isfinite(shares).all():
        yield "it divides by 0", "That happens if t stays at 0, where `1 - decay**t` is 0."
    still = make(decay)
    still.add(np.zeros(2))
    if np.any(still.params):
        yield (
            "something is added to the average",
            "The average of zeros is not 0, as happens when the total starts elsewhere, or when "
            "the brackets of `total / (1 - decay**t)` or `(1 - decay) * params` are missing.",
        )
    if not shares.any():
        yield "nothing is kept", "The average stays at 0. Store the new total in `self.total`."
    if not shares[:-1].any():
        yield (
            "only the latest weights count",
            f"{seen} That happens when the old total is left out of the new one, or when it is "
            "`params` itself, which goes on changing.",
        )
    kept = shares[:-1] / shares[1:]
    if not same(kept, kept[0]):
        yield (
            "the steps do not fade evenly",
            f"{seen} Each should be `decay` times the next. Start the total at 0, update it in the "
            "same way at every step, and correct only what `params` returns.",
        )
    if not same(kept, decay):
        yield (
            "the old total keeps the wrong share",
            f"{seen} Each step multiplies the total by {kept[0]:.3g}, and not by `self.decay`.",
        )
    if not same(shares.sum(), 1):
        yield (
            "the shares do not add up to 1",
            f"{seen} They fade as they should. Give the new weights `1 - decay`, and after t calls "
            "to `add` divide the total by `(1 - decay**t)`.",
        )
