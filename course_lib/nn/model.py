"""Predicting and scoring, for anything that has outputs and a loss."""

from typing import Any

import numpy as np

from course_lib.blocks import ROWS_AT_ONCE, blocks, map_blocks
from course_lib.checks import Array, as_float, require_finite, require_label_shape, require_targets
from course_lib.nn.handover import checked_loss
from course_lib.nn.loss_inputs import Loss, unbound
from course_lib.nn.losses import PLAIN_MEANS, softmax


class Model:
    """The base of `Network` and `Ensemble`. All this is in evaluation mode, on any number of rows.

    `task` is "classification" or "regression". With a loss of your own, it is None until the
    first training data settles it.
    """

    loss_function: Loss
    task: str | None

    def block_outputs(self, block: Array) -> Array:
        """The outputs for a few rows."""
        raise NotImplementedError

    def outputs(self, X: Array) -> Array:
        """What the last layer gives for each row of X."""
        return self._for_blocks(lambda outputs: outputs, X)

    def logits(self, X: Array) -> Array:
        """The score of each class for each row of X."""
        return self._for_blocks(self.class_scores, X)

    def predict_proba(self, X: Array) -> Array:
        """The probability of each class for each row of X."""
        return self._for_blocks(lambda outputs: softmax(self.class_scores(outputs)), X)

    def predict(self, X: Array) -> Array:
        """For each row of X, its most probable class or, in a regression, its value or values."""
        return self._for_blocks(self._answers, X)

    def evaluate(self, X: Array, y: Array) -> tuple[float, float]:
        """The loss without L2, and the score: the accuracy or, in a regression, R^2."""
        X, y = as_examples(X), np.asarray(y)
        is_regression = self.task_for(y) == "regression"
        if is_regression:
            require_targets(y, len(X))
        else:
            require_label_shape(y, len(X))
        rows = ROWS_AT_ONCE if unbound(self.loss_function) in PLAIN_MEANS else max(len(X), 1)
        total, errors = 0.0, np.zeros(())
        for block, wanted in zip(blocks(X, rows), blocks(y, rows), strict=True):
            outputs = map_blocks(lambda part: self._checked_outputs(part, X), block)
            if is_regression:
                errors = errors + squared_errors(outputs, wanted)
            else:
                errors = errors + np.count_nonzero(self.class_scores(outputs).argmax(1) != wanted)
            total += len(wanted) * self.score_outputs(outputs, wanted)[0]
        score = r_squared(errors, y) if is_regression else (len(y) - errors) / len(y)
        return total / len(y), float(score)

    def score_outputs(self, outputs: Array, y: Array) -> tuple[float, Array]:
        """The loss of these outputs, and its gradient with respect to them."""
        y = np.asarray(y)
        if hasattr(unbound(self.loss_function), "task"):  # ours check for themselves
            return self.loss_function(outputs, y)
        if self.task_for(y) == "regression":  # as a matrix, so that `outputs - targets` is right
            require_targets(y, len(outputs))
            y = y.astype(outputs.dtype).reshape(len(y), -1)
        return checked_loss(self.loss_function, outputs, y)

    def task_for(self, y: Array) -> str:
        """The task or, if that is not settled, the one that these labels or targets suggest."""
        return self.task or ("regression" if y.dtype.kind == "f" else "classification")

    def class_scores(self, outputs: Array) -> Array:
        """These outputs, with a column for each class."""
        if self.task == "regression":
            raise ValueError("a regression has no classes or probabilities; use predict")
        if outputs.shape[1] == 1 and not hasattr(unbound(self.loss_function), "task"):
            return np.hstack([np.zeros_like(outputs), outputs])  # it is the logit of class 1
        return outputs

    def _answers(self, outputs: Array) -> Array:
        if self.task is None:
            raise ValueError(
                "with a loss of your own, a network learns from its training data whether to "
                'predict classes or numbers. Train it first, or set net.task = "regression" or '
                '"classification"; net.outputs(X) gives the raw outputs'
            )
        if self.task == "regression":
            return outputs[:, 0] if outputs.shape[1] == 1 else outputs
        return self.class_scores(outputs).argmax(axis=1)

    def _for_blocks(self, read: Any, X: Array) -> Array:
        X = as_examples(X)
        return map_blocks(lambda block: read(self._checked_outputs(block, X)), X)

    def _checked_outputs(self, block: Array, X: Array) -> Array:
        if not np.isfinite(as_float(block)).all():
            require_finite("X", X)  # so that the error names the row of X, not of the block
        return self.block_outputs(block)


def squared_errors(outputs: Array, y: Array) -> Array:
    """Their sum for each target. NaN if the outputs are not one estimate of each."""
    targets = y.reshape(len(y), -1)
    if outputs.shape != targets.shape:
        return np.array(np.nan)
    return np.square(outputs.astype(float) - targets).sum(axis=0)


def r_squared(errors: Array, y: Array) -> float:
    """1 - squared errors / those of always answering the mean, averaged over the targets.

    A target that never varies scores 1 if it is met exactly, and otherwise 0.
    """
    of_the_mean = len(y) * y.reshape(len(y), -1).var(axis=0, dtype=float)
    unexplained = np.sign(errors) * np.ones_like(of_the_mean)
    np.divide(errors, of_the_mean, out=unexplained, where=of_the_mean > 0)
    return float(1 - unexplained.mean())


def as_examples(X: Array) -> Array:
    if hasattr(X, "columns"):
        raise TypeError(
            "a network knows nothing of a table's column names or of how its training rows were "
            "scaled; pass dataset.prepare(table)"
        )
    X = np.asarray(X)
    if X.ndim < 2:
        raise ValueError(
            f"X needs one row per example, but its shape is {X.shape}; "
            "for a single example x, pass x[None]"
        )
    return X
