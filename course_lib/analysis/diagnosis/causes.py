"""The faults that `diagnose` knows, and the words for each."""

from enum import Enum
from typing import NamedTuple


class About(NamedTuple):
    name: str
    branch: str  # of the decision tree
    advice: str
    lesson: str


def bug(name: str, advice: str, lesson: str) -> About:
    return About(name, "bug", advice, lesson)


def optimisation(name: str, advice: str, lesson: str) -> About:
    return About(name, "optimisation", advice, lesson)


def model_bias(name: str, advice: str, lesson: str) -> About:
    return About(name, "model bias", advice, lesson)


class Fault(Enum):
    """A member's name is its id, and its value has the words."""

    WRONG_BACKWARD = bug(
        "wrong backward pass", "Run gradcheck_kernel on each kernel that you wrote.", "07_gradcheck"
    )
    WRONG_LOSS_GRADIENT = bug(
        "wrong loss gradient",
        "Correct the gradient that your loss returns. gradcheck_network(net, X, y) tests it.",
        "07_gradcheck",
    )
    OUT_OF_STEP = bug(
        "labels out of step",
        "Look at some examples beside their labels; check every shuffle.",
        "04_babysitting",
    )
    NEVER_MOVED = bug(
        "weights never moved",
        "An optimizer's step must change x in place, as x -= lr * grad does, at a rate above 0.",
        "05_optimizers",
    )
    BENT_OUTPUTS = bug(
        "activation before the loss",
        "End the network with a linear layer: the loss takes raw scores, not probabilities.",
        "04_babysitting",
    )
    LEAK = bug(
        "leak",
        "Unless that column is known before the label is, drop it and train again.",
        "02_preprocessing",
    )
    SPLITS_DIFFER = About(
        "splits differ",
        "mismatch",
        "Prepare every split with the same steps, fitted on the training split. If they come from "
        "different sources, train on examples like those that you will meet.",
        "13_overfitting",
    )
    RARE_CLASS = About(
        "rare class",
        "rare class",
        "Train on .balanced() of your data set, which repeats the rare examples. Or give them more "
        "weight with loss=functools.partial(nn.cross_entropy, class_weights=[...]), such as one "
        "over each class's count. Or collect more.",
        "15_clinic",
    )
    OUTLIERS = About(
        "outliers in the targets",
        "data",
        "If the outliers are mistakes, drop their rows before you standardise the targets. If not, "
        "scale the targets by the others' mean and spread, and train with loss=nn.huber.",
        "02_preprocessing",
    )
    NO_SIGNAL = model_bias(
        "uninformative inputs",
        "Find features that say more about the label, or more data.",
        "13_overfitting",
    )
    LITTLE_DATA = About(
        "too little data",
        "overfitting",
        "Collect more examples, for validation too.",
        "13_overfitting",
    )
    SMALL_MODEL = model_bias(
        "model too small", "Use wider or more hidden layers.", "13_overfitting"
    )
    STRONG_PENALTY = model_bias(
        "too much regularisation",
        "Weaken L2 or weight decay, or raise keep_prob.",
        "04_babysitting",
    )
    UNSCALED_INPUTS = optimisation(
        "unscaled inputs", "Train on dataset.preprocessed(data.Standardize()).", "02_preprocessing"
    )
    UNSCALED_TARGETS = optimisation(
        "unscaled targets",
        "Train on dataset.with_standardized_targets(), whose in_original_units takes predictions "
        "back.",
        "02_preprocessing",
    )
    ZERO_WEIGHTS = optimisation(
        "weights zero", "Start from random weights: init=nn.he.", "03_initialization"
    )
    SMALL_WEIGHTS = optimisation("weights too small", "Start from init=nn.he.", "03_initialization")
    LARGE_WEIGHTS = optimisation("weights too large", "Start from init=nn.he.", "03_initialization")
    DEAD_UNITS = optimisation(
        "dead ReLUs",
        "Start the biases at 0, lower the rate, or use nn.leaky_relu.",
        "01_activations",
    )
    SATURATION = optimisation(
        "saturating sigmoids", "Use nn.relu, with init=nn.he.", "01_activations"
    )
    HIGH_RATE = optimisation("rate too high", "Lower the learning rate.", "04_babysitting")
    LOW_RATE = optimisation("rate too low", "Raise the learning rate.", "04_babysitting")
    NO_DECAY = optimisation("no decay", "Let the rate fall, as with optim.Cosine.", "10_schedules")
    FEW_STEPS = optimisation("too few steps", "Train for longer.", "04_babysitting")
    HARD_TO_OPTIMISE = optimisation(
        "hard to optimise",
        "Start from a shallower network, or add batch norm or residual=True.",
        "13_overfitting",
    )
    OVERFITTING = About(
        "overfitting",
        "overfitting",
        "Add data or augmentation, stop early, or regularise.",
        "13_overfitting",
    )

    def about(self, task: str) -> About:
        return self.value._replace(**IN_A_REGRESSION.get(self, {}) if task == "regression" else {})


IN_A_REGRESSION = {
    Fault.OUT_OF_STEP: {
        "name": "targets out of step",
        "advice": "Look at some examples beside their targets; check every shuffle.",
    },
    Fault.BENT_OUTPUTS: {
        "advice": "End the network with a linear layer, which can give any value."
    },
    Fault.LEAK: {
        "advice": "Unless that column is known before the target is, drop it and train again."
    },
    Fault.NO_SIGNAL: {"advice": "Find features that say more about the target, or more data."},
}
CAUSES = {fault.value.name: fault.value for fault in Fault}  # to look up a name that a user gives
