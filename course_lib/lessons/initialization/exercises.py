"""The lesson's exercises. In the formulas for a spread, n is the fan-in and m the fan-out."""

from math import sqrt

import numpy as np

from course_lib import nn, ui
from course_lib.checks import Array
from course_lib.lessons.initialization import relu_solution
from course_lib.lessons.initialization.experiments import LEAKY_LAYERS, leaky_growth
from course_lib.lessons.initialization.weight_check import WeightCheck
from course_lib.ui import Mistake, Move
from course_lib.ui.exercises.limits import Limit

UNIFORM = 1 / sqrt(3)  # the spread of uniform numbers from -1 to 1
LIMIT_AS_SPREAD = (
    "The spread is 0.58 of what it should be, as happens when it is used as the limit of a "
    "uniform draw. Uniform numbers from -a to a have variance a² / 3."
)


def small_random(fan_in: int, fan_out: int, rng: np.random.Generator) -> Array:
    return rng.normal(0, 0.1, size=(fan_in, fan_out))


def planted_small_random(fan_in: int, fan_out: int, rng: np.random.Generator) -> Array:
    W = np.zeros((fan_in, fan_out))
    W += rng.normal(0, 0.1, size=(fan_in, 1))
    return W


check_twins = WeightCheck(
    spread=lambda n, m: 0.1,
    mistakes=[
        Mistake("a uniform limit used as spread", LIMIT_AS_SPREAD, lambda n, m: 0.1 * UNIFORM),
        Mistake(
            "spread and variance are mixed up",
            "The spread is the square or the root of 0.1. It should be 0.1 itself, and "
            "`rng.normal` takes the spread as it is.",
            lambda n, m: 0.1**2,
            lambda n, m: sqrt(0.1),
        ),
    ],
)

twins_bug = ui.TargetExercise(
    reference=small_random,
    off_limits=[nn.normal],
    planted=planted_small_random,
    judge=check_twins,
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


def planted_glorot_uniform(fan_in: int, fan_out: int, rng: np.random.Generator) -> Array:
    limit = np.sqrt(2 / (fan_in + fan_out))
    return rng.uniform(-limit, limit, size=(fan_in, fan_out))


def glorot_spread(n: int, m: int) -> float:
    return sqrt(2 / (n + m))


check_uniform = WeightCheck(
    spread=glorot_spread,
    uniform=True,
    mistakes=[
        Mistake(
            "a third of the variance",
            "The weights are uniform, but their variance is a third of what was asked for. Is a "
            "uniform number typically as far from 0 as its limit is?",
            lambda n, m: glorot_spread(n, m) / sqrt(3),
        ),
        Mistake(
            "three times the variance",
            "That happens when the limit is tripled. It is the variance that has to triple, and "
            "it goes with the square of the limit.",
            lambda n, m: glorot_spread(n, m) * sqrt(3),
        ),
        Mistake(
            "a ninth of the variance",
            "That happens when the correction for a uniform draw goes the wrong way. Its "
            "variance is a² / 3, so the limit a has to grow.",
            lambda n, m: glorot_spread(n, m) / 3,
        ),
        Mistake(
            "half the variance",
            "The variance is 1 / (fan_in + fan_out). Glorot's formula has a 2 on top.",
            lambda n, m: glorot_spread(n, m) / sqrt(2),
        ),
        Mistake(
            "the wrong factor for a uniform draw",
            "The variance depends on the fans as it should, but is off by a constant factor. "
            "Numbers from -a to a have variance a² / 3, or (the whole width)² / 12.",
            lambda n, m: glorot_spread(n, m) * 2 * UNIFORM,
            lambda n, m: glorot_spread(n, m) * sqrt(2) * UNIFORM,
            lambda n, m: glorot_spread(n, m) * sqrt(2),
            lambda n, m: glorot_spread(n, m) * 2,
            lambda n, m: glorot_spread(n, m) / 2,
        ),
        Mistake(
            "a square root is missing",
            "The spread falls as 1 / (fan_in + fan_out). It is the variance that should.",
            lambda n, m: UNIFORM * 6 / (n + m),
            lambda n, m: UNIFORM * 2 / (n + m),
            lambda n, m: UNIFORM * sqrt(6) / (n + m),
            lambda n, m: 2 / (n + m),
        ),
        Mistake(
            "the fan-out is left out",
            "The variance depends on the fan-in alone. Glorot's form uses the sum of both fans.",
            lambda n, m: sqrt(1 / n),
            lambda n, m: sqrt(2 / n),
            lambda n, m: UNIFORM * sqrt(2 / n),
        ),
    ],
)

uniform_bug = ui.TargetExercise(
    reference=glorot_uniform,
    planted=planted_glorot_uniform,
    judge=check_uniform,
    hints=[
        "Measure `np.random.default_rng(0).uniform(-1, 1, 100_000).var()`. Is it 1?",
        "Numbers spread evenly from -a to a have variance a² / 3. Solve for a.",
    ],
    lesson="The bug took the limit for the spread. Uniform numbers from -a to a have variance "
    "a² / 3, which is why Glorot's uniform limit has a 6 in it.",
)

check_relu = WeightCheck(
    spread=lambda n, m: sqrt(2 / n),
    mistakes=[
        Mistake(
            "nothing makes up for the ReLU",
            "That is Xavier's variance, under which a square ReLU layer halves the mean square.",
            lambda n, m: sqrt(1 / n),
            glorot_spread,
        ),
        Mistake(
            "the spread is doubled",
            "The spread is twice Xavier's, which makes the variance four times as large. It is "
            "the variance that has to double.",
            lambda n, m: 2 / sqrt(n),
        ),
        Mistake(
            "halved where it should be doubled",
            "These weights are smaller than Xavier's. The ReLU does the halving, and the weights "
            "have to undo it.",
            lambda n, m: sqrt(0.5 / n),
            lambda n, m: 0.5 / sqrt(n),
        ),
        Mistake(
            "variance used as spread",
            "The spread falls as 1 / fan_in, but it is the variance that should. `rng.normal` "
            "takes the spread, and so does a factor in front of a draw: take the square root.",
            lambda n, m: 2 / n,
            lambda n, m: 1 / n,
            lambda n, m: sqrt(2) / n,
        ),
        Mistake(
            "the spread grows with the fan-in",
            "More terms in each sum call for smaller weights. The fan-in belongs under the line.",
            lambda n, m: sqrt(n / 2),
            lambda n, m: sqrt(2 * n),
        ),
        Mistake(
            "it depends on the fan-out",
            "That would hold in square layers. To keep the forward signal in any layer, count "
            "only the terms in each unit's sum: `fan_in`.",
            lambda n, m: sqrt(2 / m),
            lambda n, m: sqrt(4 / (n + m)),
        ),
        Mistake(
            "a uniform limit used as spread", LIMIT_AS_SPREAD, lambda n, m: UNIFORM * sqrt(2 / n)
        ),
    ],
)


relu_init = ui.TargetExercise(
    reference=relu_solution.relu_init,
    off_limits=[nn.he],
    judge=check_relu,
    hints=[
        "A layer multiplies the mean square by fan_in × variance × ½. Set that to 1.",
        "Start from `nn.xavier`, above. One number changes.",
    ],
    lesson="Variance 2 / fan_in is He initialization. The 2 pays for the half that ReLU discards.",
)

ALLOWED_DRIFT = 3


def leaky_advice(attempt: ui.Attempt) -> ui.Advice:
    what = "make up for what the activation discards."
    if attempt.result > 1:
        return "the signal grows", f"The weights more than {what}", Move("lower", "c")
    return "the signal fades", f"The weights do not yet {what}", Move("raise", "c")


leaky_scale = ui.TuningExercise(
    reference={"c": 1.6},
    trial=leaky_growth,
    target=lambda growth: 1 / ALLOWED_DRIFT <= growth <= ALLOWED_DRIFT,
    reached=lambda growth: f"Layer {LEAKY_LAYERS} has {growth:.2g} times the spread of layer 1.",
    advice=leaky_advice,
    limits={"c": Limit("from 0.1 to 10", lambda c: 0.1 <= c <= 10)},
    hints=[
        "A slope of 1 would need c = 1, and a slope of 0 needs c = 2.",
        "Half the values keep their square. The other half have it multiplied by 0.5². What "
        "share of the mean square is left?",
    ],
    lesson="A leaky ReLU of slope a keeps (1 + a²) / 2 of the mean square, so the theory gives "
    "c = 2 / (1 + a²) = 1.6. Xavier (a = 1) and He (a = 0) are the two ends of this formula.",
)
