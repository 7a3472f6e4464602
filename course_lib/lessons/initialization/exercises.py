"""The lesson's exercises. Initializers are judged by their statistics, not by their draws."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from course_lib import nn, ui
from course_lib.checks import Array
from course_lib.lessons.initialization import experiments
from course_lib.nn.init import Initializer
from course_lib.ui import Mistake, Verdict
from course_lib.ui.behaviour import Case
from course_lib.ui.limits import Limit

TOLERANCE = 0.03  # on the spread: over six standard errors for the smallest layer


def layer_shapes(rng: np.random.Generator) -> list[Case]:
    """Oblong layers, so that fan-in, fan-out and their mean all differ."""
    return [{"fan_in": 400, "fan_out": 100}, {"fan_in": 150, "fan_out": 600}]


def watch_weights(init: Callable[..., Any], fan_in: int, fan_out: int) -> dict[str, Any]:
    """What any good draw has in common. After one check fails, the later ones mean nothing."""
    rng = np.random.default_rng(0)
    W = np.asarray(ui.returns("W")(init, fan_in=fan_in, fan_out=fan_out, rng=rng)["W"])
    if W.shape != (fan_in, fan_out):
        raise ui.BrokenPromise(
            f"W needs a row for each input and a column for each unit: shape {fan_in, fan_out}, "
            f"not {W.shape}."
        )
    seen: dict[str, Any] = {
        "the columns (units) all differ": len({column.tobytes() for column in W.T}) == fan_out,
        "the rows (inputs) all differ": len({row.tobytes() for row in W}) == fan_in,
    }
    if all(seen.values()):
        likeness = np.abs(np.corrcoef(W.T)[np.triu_indices(fan_out, k=1)]).mean()
        seen["each unit's weights are unrelated to the others'"] = likeness < 0.2  # chance: 0.07
    if all(seen.values()):
        seen["the mean is near 0"] = abs(W.mean()) < 0.05 * W.std()
    if all(seen.values()):
        seen["measured spread of the weights"] = W.std()
    return seen


def watch_uniform(init: Callable[..., Any], fan_in: int, fan_out: int) -> dict[str, Any]:
    """As `watch_weights`, and no tails: uniform numbers stop at √3 spreads from their mean."""
    seen = watch_weights(init, fan_in, fan_out)
    if all(seen.values()):
        W = np.asarray(init(fan_in, fan_out, np.random.default_rng(0)))
        seen["the weights are uniform"] = 1.6 < np.abs(W).max() / W.std() < 1.9
    return seen


def with_spread(formula: Callable[[int, int], float]) -> Initializer:
    """Normal weights whose spread is `formula(fan_in, fan_out)`."""
    return lambda n, m, rng: rng.normal(0, formula(n, m), (n, m))


def with_limit(formula: Callable[[int, int], float]) -> Initializer:
    """Uniform weights between plus and minus `formula(fan_in, fan_out)`."""
    return lambda n, m, rng: formula(n, m) * rng.uniform(-1, 1, (n, m))


NOT_CENTRED = Mistake(
    "the weights are not centred on 0",
    "Weights of one sign add up where they should cancel. `rng.random` draws from 0 to 1; use "
    "`rng.normal` with mean 0, or `rng.uniform` from -a to a.",
    lambda n, m, rng: 0.1 * rng.random((n, m)),
)
ONE_NUMBER = Mistake(
    "every weight is the same number",
    "One random number, copied everywhere, is a constant. Draw an array of shape "
    "`(fan_in, fan_out)`.",
    lambda n, m, rng: np.full((n, m), rng.normal()),
)


def small_random(fan_in: int, fan_out: int, rng: np.random.Generator) -> Array:
    return rng.normal(0, 0.1, size=(fan_in, fan_out))


twins_bug = ui.CodeExercise(
    reference=small_random,
    planted=lambda n, m, rng: np.zeros((n, m)) + rng.normal(0, 0.1, size=(n, 1)),
    observer=watch_weights,
    cases=layer_shapes,
    tolerance=TOLERANCE,
    mistakes=[
        Mistake(
            "one number for each unit",
            "The units differ now, but each gives the same weight to all its inputs, so each "
            "starts by seeing only their sum. Every weight needs a draw of its own.",
            lambda n, m, rng: np.zeros((n, m)) + rng.normal(0, 0.1, size=m),
        ),
        Mistake(
            "the units are still alike",
            "That breaks the symmetry, but the units still share one column of numbers, and "
            "training would have to pull them apart. Give every weight a draw of its own.",
            lambda n, m, rng: rng.normal(0, 0.1, (n, 1)) + rng.normal(0, 0.01, (n, m)),
        ),
        Mistake(
            "a uniform limit used as spread",
            "The units differ now. But numbers between -0.1 and 0.1 have a spread of only 0.058.",
            with_limit(lambda n, m: 0.1),
        ),
        Mistake(
            "the spread is lost",
            "The units differ now. Keep the spread at 0.1.",
            with_spread(lambda n, m: 1),
        ),
        ONE_NUMBER,
        NOT_CENTRED,
    ],
    hints=[
        "Print `small_random(3, 4, np.random.default_rng(0))`. Each column is one unit.",
        "How many numbers does it draw, and how many weights does the layer have?",
    ],
    lesson="The bug drew one column, and broadcasting copied it to every unit. Weights that look "
    "random are not enough: they must differ from unit to unit.",
)


def glorot_uniform(fan_in: int, fan_out: int, rng: np.random.Generator) -> Array:
    limit = np.sqrt(6 / (fan_in + fan_out))  # the variance is limit**2 / 3
    return rng.uniform(-limit, limit, size=(fan_in, fan_out))


uniform_bug = ui.CodeExercise(
    reference=glorot_uniform,
    planted=with_limit(lambda n, m: math.sqrt(2 / (n + m))),
    observer=watch_uniform,
    cases=layer_shapes,
    tolerance=TOLERANCE,
    mistakes=[
        Mistake(
            "the limit is tripled",
            "It is the variance that has to triple, and it goes with the square of the limit. "
            "Put the 3 under the square root.",
            with_limit(lambda n, m: 3 * math.sqrt(2 / (n + m))),
        ),
        Mistake(
            "half the variance",
            "You have corrected for the uniform distribution, but lost the 2 in Glorot's formula.",
            with_limit(lambda n, m: math.sqrt(3 / (n + m))),
        ),
        Mistake(
            "the other Xavier",
            "That is variance 1 / fan_in. Glorot's form uses the fan-out too.",
            with_limit(lambda n, m: math.sqrt(3 / n)),
        ),
        Mistake(
            "a bell curve",
            "The variance is right, and these weights would train. But the bug is still at large: "
            "keep `rng.uniform`, and find the limit that gives this variance.",
            nn.glorot,
        ),
        NOT_CENTRED,
    ],
    hints=[
        "Measure `np.random.default_rng(0).uniform(-1, 1, 100_000).var()`. Is it 1?",
        "Numbers spread evenly from -a to a have variance a² / 3. Solve for a.",
    ],
    lesson="The bug took the limit for the spread. Uniform numbers from -a to a have variance "
    "a² / 3, which is why Glorot's uniform limit has a 6 in it.",
)

relu_init = ui.CodeExercise(
    reference=nn.he,
    observer=watch_weights,
    cases=layer_shapes,
    tolerance=TOLERANCE,
    mistakes=[
        Mistake(
            "nothing makes up for the ReLU",
            "That is Xavier's variance, under which each ReLU layer halves the mean square.",
            nn.xavier,
            nn.glorot,
        ),
        Mistake(
            "the spread is doubled",
            "That makes the variance four times Xavier's. Put the 2 under the square root.",
            with_spread(lambda n, m: 2 / math.sqrt(n)),
        ),
        Mistake(
            "halved where it should be doubled",
            "The ReLU does the halving. The weights have to undo it.",
            with_spread(lambda n, m: math.sqrt(0.5 / n)),
        ),
        Mistake(
            "variance used as spread",
            "`rng.normal` takes the spread, and so does a factor in front of "
            "`rng.standard_normal`. Take the square root of the variance.",
            with_spread(lambda n, m: 2 / n),
            with_spread(lambda n, m: math.sqrt(2) / n),
        ),
        Mistake(
            "it depends on the fan-out",
            "That would hold in square layers. To keep the forward signal in any layer, count "
            "only the terms in each unit's sum: `fan_in`.",
            with_spread(lambda n, m: math.sqrt(2 / m)),
            with_spread(lambda n, m: math.sqrt(4 / (n + m))),
        ),
        Mistake(
            "a uniform limit used as spread",
            "Uniform numbers from -a to a have variance a² / 3, so a must be √3 times the spread.",
            with_limit(lambda n, m: math.sqrt(2 / n)),
        ),
        Mistake(
            "right for one width only",
            "0.063 suits 500 inputs. Work the spread out from `fan_in`.",
            with_spread(lambda n, m: 0.063),
        ),
        ONE_NUMBER,
        NOT_CENTRED,
    ],
    hints=[
        "A layer multiplies the mean square by fan_in × variance × ½. Set that to 1.",
        "Start from `nn.xavier`, above. One number changes.",
    ],
    lesson="Variance 2 / fan_in is He initialization. The 2 pays for the half that ReLU discards.",
)

ALLOWED_DRIFT = 3


def judge_leaky(answer: dict[str, float], seed: int) -> Verdict:
    growth = experiments.leaky_growth(answer["c"], seed)
    reached = f"Layer {experiments.LEAKY_LAYERS} has {growth:.2g} times the spread of layer 1."
    if growth > ALLOWED_DRIFT:
        advice = "This activation discards less than ReLU does. Lower c."
        return Verdict("wrong", f"{reached} {advice}", mistake="the signal grows")
    if growth < 1 / ALLOWED_DRIFT:
        advice = "The weights do not yet make up for what the activation discards. Raise c."
        return Verdict("wrong", f"{reached} {advice}", mistake="the signal fades")
    return Verdict("passed", f"{reached} {leaky_scale.lesson}")


leaky_scale = ui.TargetExercise(
    reference={"c": 1.6},
    judge=judge_leaky,
    limits={"c": Limit("from 0.1 to 10", lambda c: 0.1 <= c <= 10)},
    hints=[
        "A slope of 1 would need c = 1, and a slope of 0 needs c = 2.",
        "Half the values keep their square. The other half have it multiplied by 0.5². What "
        "share of the mean square is left?",
    ],
    lesson="A leaky ReLU of slope a keeps (1 + a²) / 2 of the mean square, so the theory gives "
    "c = 2 / (1 + a²) = 1.6. Xavier (a = 1) and He (a = 0) are the two ends of this formula.",
)
