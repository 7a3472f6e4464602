"""The faults and the treatments. Code names a member, and learners read and type its `words`."""

from collections.abc import Callable
from enum import Enum

from course_lib import nn, optim
from course_lib.lessons.clinic.charts import Chart
from course_lib.lessons.clinic.patients import Patient


class Treatment(Enum):
    NOTHING = "nothing", lambda p: p
    COSINE_DECAY = "cosine decay", lambda p: p.but(schedule=optim.Cosine)
    FRESH_WEIGHTS = "fresh He weights", lambda p: p.but(weight_scale=1.0)
    ZERO_BIASES = "zero biases", lambda p: p.but(bias=0.0)
    RELU_UNITS = "ReLU units", lambda p: p.but(activation=nn.relu)
    STANDARDISE = "standardise", lambda p: p.but(input_scale=None)
    NO_PENALTY = "no penalty", lambda p: p.but(l2=0.0)
    WIDER_LAYERS = "wider layers", lambda p: p.but(hidden=[n + 64 for n in p.recipe.hidden])
    MORE_DATA = "more data", lambda p: p.but(train_size=len(p.recipe.data.train) + 5000)
    RELOAD_LABELS = "reload labels", lambda p: p.but(shuffled_labels=False)
    LIBRARY_BACKWARD = "library's backward", lambda p: p.but(broken_backward=None)

    def __init__(self, words: str, apply: Callable[[Patient], Patient]) -> None:
        self.words, self.apply = words, apply


RATE = None  # the one cure that is no treatment: another learning rate


class Fault(Enum):
    """Each has the id that `diagnose` uses, the chart that tells, and its cure."""

    # Case numbers depend on this order.
    HIGH_RATE = "rate too high", Chart.LOSS_CURVES, RATE
    LOW_RATE = "rate too low", Chart.UPDATE_RATIOS, RATE
    NO_DECAY = "no decay", Chart.UPDATE_RATIOS, Treatment.COSINE_DECAY
    ZERO_WEIGHTS = "weights zero", Chart.HISTOGRAMS, Treatment.FRESH_WEIGHTS
    SMALL_WEIGHTS = "weights too small", Chart.HISTOGRAMS, Treatment.FRESH_WEIGHTS
    LARGE_WEIGHTS = "weights too large", Chart.HISTOGRAMS, Treatment.FRESH_WEIGHTS
    DEAD_UNITS = "dead ReLUs", Chart.DEAD_UNITS, Treatment.ZERO_BIASES
    SATURATION = "saturating sigmoids", Chart.HISTOGRAMS, Treatment.RELU_UNITS
    UNSCALED_INPUTS = "unscaled inputs", Chart.DATA, Treatment.STANDARDISE
    STRONG_PENALTY = "too much regularisation", Chart.FIRST_LOSS, Treatment.NO_PENALTY
    SMALL_MODEL = "model too small", Chart.DEAD_UNITS, Treatment.WIDER_LAYERS
    OVERFITTING = "overfitting", Chart.LOSS_CURVES, Treatment.MORE_DATA
    OUT_OF_STEP = "labels out of step", Chart.DATA, Treatment.RELOAD_LABELS
    WRONG_BACKWARD = "wrong backward pass", Chart.GRADIENT_CHECK, Treatment.LIBRARY_BACKWARD
    HEALTHY = "healthy", Chart.LOSS_CURVES, Treatment.NOTHING

    def __init__(self, words: str, chart: Chart, cure: Treatment | None) -> None:
        self.words, self.chart, self.cure = words, chart, cure


SIGNS = {  # what each fault's chart shows
    Fault.HIGH_RATE: "The start is sound, and then the loss leaps or blows up in a few steps.",
    Fault.LOW_RATE: "The hidden layers are far below 1e-3 from the start, in a sound net.",
    Fault.NO_DECAY: "The ratios stay high to the last step.",
    Fault.ZERO_WEIGHTS: "Every unit's input is exactly 0.",
    Fault.SMALL_WEIGHTS: "The inputs are centred on 0, and their spread shrinks at each layer.",
    Fault.LARGE_WEIGHTS: "The spread grows at every layer.",
    Fault.DEAD_UNITS: "Wide layers are dead before the first step.",
    Fault.SATURATION: "Outputs lie around 0.5, and the gradient fades on its way back.",
    Fault.UNSCALED_INPUTS: "The inputs' mean and spread are far from 0 and 1.",
    Fault.STRONG_PENALTY: "The penalty is many times the cross-entropy.",
    Fault.SMALL_MODEL: "The layers have only one or two units, dead or alive.",
    Fault.OVERFITTING: "Training accuracy is at 100%, far above validation.",
    Fault.OUT_OF_STEP: "The pictures do not match their labels.",
    Fault.WRONG_BACKWARD: "The verdict is 'bug'.",
    Fault.HEALTHY: "Both accuracies are near 80% or above, with no wide gap.",
}
BUGS = "sign", "mask reversed", "upstream ignored"


def between(low: float, high: float, severity: float) -> float:
    """From `low` at severity 0 to `high` at 1, on a log scale."""
    return low * (high / low) ** severity


PLANT: dict[Fault, Callable[[Patient, float], Patient]] = {  # at a severity k, from 0 to 1
    Fault.HIGH_RATE: lambda p, k: p.but(lr=p.lr * between(40, 300, k)),
    Fault.LOW_RATE: lambda p, k: p.but(lr=p.lr / between(60, 1000, k)),
    Fault.NO_DECAY: lambda p, k: p.but(schedule=None),
    Fault.ZERO_WEIGHTS: lambda p, k: p.but(weight_scale=0),
    Fault.SMALL_WEIGHTS: lambda p, k: p.but(weight_scale=between(0.1, 0.01, k)),
    Fault.LARGE_WEIGHTS: lambda p, k: p.but(weight_scale=between(5, 20, k)),
    Fault.DEAD_UNITS: lambda p, k: p.but(bias=-between(6, 12, k)),
    Fault.SATURATION: lambda p, k: p.but(activation=nn.sigmoid),
    Fault.UNSCALED_INPUTS: lambda p, k: p.but(input_scale=between(20, 100, k)),
    Fault.STRONG_PENALTY: lambda p, k: p.but(l2=between(0.15, 1, k)),
    Fault.SMALL_MODEL: lambda p, k: p.but(width=1 + round(1 - k)),
    Fault.OVERFITTING: lambda p, k: p.but(train_size=round(between(200, 60, k))),
    Fault.OUT_OF_STEP: lambda p, k: p.but(shuffled_labels=True),
    Fault.WRONG_BACKWARD: lambda p, k: p.but(broken_backward=BUGS[int(k * 2.999)]),
    Fault.HEALTHY: lambda p, k: p,
}
