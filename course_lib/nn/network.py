"""A chain of layers whose parameters live in one flat vector."""

from __future__ import annotations

import copy
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from course_lib.blocks import blocks, map_blocks
from course_lib.checks import Array, as_float, require_finite, require_label_shape, require_range
from course_lib.nn import losses
from course_lib.nn.kernel import Output
from course_lib.nn.layers import Layer, chain


class Network:
    """A classifier: layers, then softmax cross-entropy, plus an L2 penalty on the weights.

    `params` is the flat vector that optimizers update. `tensors` names its parts, such as
    `tensors["linear1.W"]`; they are views, so changing either changes both.
    """

    _last_draws: Sequence[Any] = ()  # the random streams' states as the latest training pass began

    def __init__(
        self, layers: Sequence[Layer], l2: float = 0.0, dtype: DTypeLike = np.float32
    ) -> None:
        require_range("l2", l2, 0)
        if np.dtype(dtype) not in (np.float32, np.float64):
            raise ValueError(f"dtype must be float32 or float64, but it is {np.dtype(dtype)}")
        names = [layer.name for layer in layers]
        if len(set(names)) < len(names):
            raise ValueError(f"each layer needs a name of its own, but the names are {names}")
        self.layers = list(layers)
        self.l2 = l2
        initial = [value for layer in layers for value in layer.initial.values()]
        self._adopt(np.concatenate(initial, axis=None, dtype=dtype))
        keep_freed_memory()

    def _adopt(self, params: Array) -> None:
        """Take `params` as the flat vector, and cut it into the layers' tensors."""
        self._params = params
        self.tensors = self.unflatten(params)
        self._layer_params = [
            [self.tensors[f"{layer.name}.{name}"] for name in layer.initial]
            for layer in self.layers
        ]
        self._streams = [stream for layer in self.layers for stream in layer.random_streams()]

    @property
    def params(self) -> Array:
        return self._params

    @params.setter
    def params(self, values: Array) -> None:
        self._require_flat(values)
        self._params[:] = values  # copied in, so that the views stay valid

    @property
    def weights(self) -> dict[str, Array]:
        """The weight matrices by name: `tensors` without the biases and other vectors."""
        return {name: tensor for name, tensor in self.tensors.items() if tensor.ndim > 1}

    def unflatten(self, flat: Array) -> dict[str, Array]:
        """Named views of any vector laid out like `params`, such as a gradient."""
        self._require_flat(flat)
        views, start = {}, 0
        for layer in self.layers:
            for name, like in layer.initial.items():
                views[f"{layer.name}.{name}"] = flat[start : start + like.size].reshape(like.shape)
                start += like.size
        return views

    def forward(self, X: Array, training: bool = False) -> Output:
        """Return the logits, and a function from their gradient to the flat gradient."""
        dtype = self._params.dtype
        if training:
            self._last_draws = [stream.state for stream in self._streams]
        logits, backward = chain(self.layers, self._layer_params, np.asarray(X, dtype), training)
        return logits, lambda dy: np.concatenate(backward(dy), axis=None, dtype=dtype)

    def loss(self, X: Array, y: Array) -> float:
        """The loss of `loss_and_grad`, with no backward pass and no change to the network."""
        with self.looking():
            loss, _ = losses.softmax_cross_entropy(self.forward(X, training=True)[0], y)
        return loss + sum(losses.l2(W, self.l2)[0] for W in self.weights.values() if self.l2)

    def loss_and_grad(self, X: Array, y: Array) -> tuple[float, Array]:
        """The loss on a batch in training mode, L2 included, and its flat gradient."""
        logits, backward = self.forward(X, training=True)
        loss, dlogits = losses.softmax_cross_entropy(logits, y)
        if not math.isfinite(loss):
            require_finite("X", as_float(X))  # bad data is an error; divergence is a result
        grad = backward(dlogits)
        if self.l2:
            grads = self.unflatten(grad)
            for name, W in self.weights.items():
                penalty, dW = losses.l2(W, self.l2)
                loss += penalty
                grads[name] += dW
        return loss, grad

    @contextmanager
    def looking(self) -> Iterator[None]:
        """A training-mode pass in this block leaves the statistics and random streams as they are.

        It has the dropout masks of the latest training pass, so it fits that pass's gradient.
        """
        last_draws, next_draws = self._last_draws, [stream.state for stream in self._streams]
        statistics = [
            (layer, name, copy.copy(getattr(layer, name)))
            for layer in self.layers
            for name in layer.statistics
        ]
        self._set_streams(last_draws)
        try:
            yield
        finally:
            self._set_streams(next_draws)
            self._last_draws = last_draws
            for layer, name, value in statistics:
                setattr(layer, name, value)

    def _set_streams(self, states: Sequence[Any]) -> None:
        for stream, state in zip(self._streams, states, strict=False):
            stream.state = state

    def logits(self, X: Array) -> Array:
        """The class scores of each row of X, in evaluation mode."""
        X = as_examples(X)
        return map_blocks(lambda block: self._logits(block, X), X)

    def predict_proba(self, X: Array) -> Array:
        """The probability of each class for each row of X, in evaluation mode."""
        X = as_examples(X)
        return map_blocks(lambda block: losses.softmax(self._logits(block, X)), X)

    def predict(self, X: Array) -> Array:
        """The most probable class of each row of X."""
        X = as_examples(X)
        return map_blocks(lambda block: self._logits(block, X).argmax(axis=1), X)

    def evaluate(self, X: Array, y: Array) -> tuple[float, float]:
        """The loss without L2, and the accuracy, in evaluation mode."""
        X, y = as_examples(X), np.asarray(y)
        require_label_shape(y, len(X))
        total, right = 0.0, 0
        for block, labels in zip(blocks(X), blocks(y), strict=True):
            logits = self._logits(block, X)
            total += len(labels) * losses.softmax_cross_entropy(logits, labels)[0]
            right += int(np.count_nonzero(logits.argmax(axis=1) == labels))
        return total / len(y), right / len(y)

    def _logits(self, block: Array, X: Array) -> Array:
        if not np.isfinite(as_float(block)).all():
            require_finite("X", X)  # so that the error names the row of X, not of the block
        return self.forward(block)[0]

    def copy(self, dtype: DTypeLike | None = None) -> Network:
        """An independent copy, in another precision if `dtype` is given."""
        shared = {id(layer.initial): layer.initial for layer in self.layers}  # never changed
        twin = copy.deepcopy(self, shared)
        if dtype is not None:
            twin._adopt(twin._params.astype(dtype))
        return twin

    def restore(self, saved: Network) -> None:
        """Go back to the parameters and statistics of an earlier `copy`."""
        self.params = saved.params
        for layer, old in zip(self.layers, saved.layers, strict=True):
            for name in layer.statistics:
                setattr(layer, name, getattr(old, name).copy())

    def _require_flat(self, values: Array) -> None:
        if np.shape(values) != self._params.shape:
            raise ValueError(
                f"this network has {self._params.size} parameters in one flat vector, "
                f"but got shape {np.shape(values)}"
            )

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Copying and pickling turn views into separate arrays, so cut them afresh.
        self.__dict__.update(state)
        self._adopt(self._params)

    def __repr__(self) -> str:
        layers = "".join(f"\n  {layer}" for layer in self.layers)
        return f"Network of {self._params.size:,} {self._params.dtype} parameters{layers}"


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


def keep_freed_memory() -> None:
    """Let each step reuse the memory of the last, which makes wide networks up to 3x faster.

    On Linux, malloc hands freed blocks back to the system until it has seen a larger one freed
    (see M_MMAP_THRESHOLD in `man mallopt`). This block is never touched, so it costs nothing.
    """
    np.empty(30_000_000, np.uint8)
