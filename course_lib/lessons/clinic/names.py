"""The clinic's faults, treatments and evidence.

Code refers to a member. Its value is the words that learners read and type, written only here.
"""

from enum import StrEnum, unique


@unique
class Fault(StrEnum):
    RATE_TOO_HIGH = "rate too high"
    RATE_TOO_LOW = "rate too low"
    NO_DECAY = "no decay"
    WEIGHTS_ZERO = "weights zero"
    WEIGHTS_TOO_SMALL = "weights too small"
    WEIGHTS_TOO_LARGE = "weights too large"
    DEAD_RELUS = "dead ReLUs"
    SATURATING_SIGMOIDS = "saturating sigmoids"
    UNSCALED_INPUTS = "unscaled inputs"
    TOO_MUCH_REGULARISATION = "too much regularisation"
    MODEL_TOO_SMALL = "model too small"
    OVERFITTING = "overfitting"
    LABELS_OUT_OF_STEP = "labels out of step"
    WRONG_BACKWARD_PASS = "wrong backward pass"
    HEALTHY = "healthy"


@unique
class Treatment(StrEnum):
    NOTHING = "nothing"
    COSINE_DECAY = "cosine decay"
    FRESH_WEIGHTS = "fresh He weights"
    ZERO_BIASES = "zero biases"
    RELU_UNITS = "ReLU units"
    STANDARDISE = "standardise"
    NO_PENALTY = "no penalty"
    WIDER_LAYERS = "wider layers"
    MORE_DATA = "more data"
    RELOAD_LABELS = "reload labels"
    LIBRARY_BACKWARD = "library's backward"


@unique
class Chart(StrEnum):
    LOSS_CURVES = "loss curves"
    DATA = "data"
    FIRST_LOSS = "first loss"
    OVERFIT_TWENTY = "overfit 20"
    LAYER_HISTOGRAMS = "layer histograms"
    DEAD_UNITS = "dead units"
    UPDATE_RATIOS = "update ratios"
    GRADIENT_CHECK = "gradient check"
