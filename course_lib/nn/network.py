"""Layers and a loss. The layers' parameters live in one flat vector."""

from __future__ import annotations

import copy
import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from course_lib.checks import Array, as_float, require_finite, require_range
from course_lib.nn import losses, saving
from course_lib.nn.kernel import Output
from course_lib.nn.layers import Layer
from course_lib.nn.loss_inputs import Loss, unbound
from course_lib.nn.model import Model
from course_lib.nn.nesting import chain
from course_lib.nn.structure import ask_for_dx, outline, require_layers, walk


class Network(Model):
    """Layers, then `loss(outputs, targets) -> (value, gradient)`, plus an L2 penalty on weights.

    `params` is the flat vector that optimizers update. `tensors` names its parts, such as
    `tensors["linear1.W"]`; they are views, so changing either changes both.
    """

    _last_draws: Sequence[Any] = ()  # the random streams' states as the latest training pass began

    def __init__(
        self,
        layers: Sequence[Layer],
        l2: float = 0.0,
        dtype: DTypeLike = np.float32,
        *,
        loss: Loss = losses.softmax_cross_entropy,
    ) -> None:
        require_range("l2", l2, 0)
        if np.dtype(dtype) not in (np.float32, np.float64):
            raise ValueError(f"dtype must be float32 or float64, but it is {np.dtype(dtype)}")
        if not callable(loss):
            raise TypeError(f"loss must be a function such as nn.squared_error, but it is {loss!r}")
        require_layers(layers)
        ask_for_dx(layers)
        self.layers, self.l2, self.loss_function = list(layers), l2, loss
        self.task = getattr(unbound(loss), "task", None)
        initial = [value for layer in layers for value in layer.initial.values()]
        self._adopt(np.concatenate(initial, axis=None, dtype=dtype))
        keep_freed_memory()

    def _adopt(self, params: Array) -> None:
        """Take `params` as the flat vector, and cut it into the layers' tensors."""
        self._params = params
        self.tensors = self.unflatten(params)
        self._streams = [stream for layer in self.all_layers for stream in layer.random_streams()]

    @property
    def all_layers(self) -> list[Layer]:
        """Each of `layers`, followed by those inside it."""
        return list(walk(self.layers))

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

    @property
    def weight_mask(self) -> Array:
        """Laid out like `params`: True for the weights, and False for biases and gains."""
        return np.concatenate([np.full(t.size, t.ndim > 1) for t in self.tensors.values()])

    def unflatten(self, flat: Array) -> dict[str, Array]:
        """Named views of any vector laid out like `params`, such as a gradient."""
        self._require_flat(flat)
        views, start = {}, 0
        for layer in self.layers:
            for name, like in layer.tensors().items():
                views[name] = flat[start : start + like.size].reshape(like.shape)
                start += like.size
        return views

    def forward(self, X: Array, training: bool = False) -> Output:
        """Return the outputs, and a function from their gradient to the flat gradient."""
        dtype = self._params.dtype
        if training:
            self._last_draws = [stream.state for stream in self._streams]
        x, tensors = as_inputs(X, dtype), list(self.tensors.values())
        outputs, backward = chain(self.layers, x, tensors, training)
        return outputs, lambda dy: np.concatenate(backward(dy)[1:], axis=None, dtype=dtype)

    def block_outputs(self, block: Array) -> Array:
        return self.forward(block)[0]

    def loss(self, X: Array, y: Array) -> float:
        """The loss of `loss_and_grad`, with no backward pass and no change to the network."""
        with self.looking():
            loss, _ = self.score_outputs(self.forward(X, training=True)[0], y)
        return loss + sum(losses.l2(W, self.l2)[0] for W in self.weights.values() if self.l2)

    def loss_and_grad(self, X: Array, y: Array) -> tuple[float, Array]:
        """The loss on a batch in training mode, L2 included, and its flat gradient."""
        outputs, backward = self.forward(X, training=True)
        loss, doutputs = self.score_outputs(outputs, y)
        self.task = self.task or self.task_for(np.asarray(y))
        if not math.isfinite(loss):
            require_finite("X", as_float(X))  # bad data is an error; divergence is a result
            require_finite("y", as_float(y))
        grad = backward(doutputs)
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
        statistics = self.statistics
        self._set_streams(last_draws)
        try:
            yield
        finally:
            self._set_streams(next_draws)
            self._last_draws = last_draws
            self.statistics = statistics

    def _set_streams(self, states: Sequence[Any]) -> None:
        for stream, state in zip(self._streams, states, strict=False):
            stream.state = state

    @property
    def statistics(self) -> dict[str, Any]:
        """Copies of what training changes besides the parameters, such as "batchnorm1.mean"."""
        return {
            f"{layer.name}.{name}": copy.copy(getattr(layer, name))
            for layer in walk(self.layers)
            for name in layer.statistics
        }

    @statistics.setter
    def statistics(self, values: Mapping[str, Any]) -> None:
        for layer in walk(self.layers):
            for name in layer.statistics:
                setattr(layer, name, values[f"{layer.name}.{name}"])

    def copy(self, dtype: DTypeLike | None = None) -> Network:
        """An independent copy, in another precision if `dtype` is given."""
        shared = {id(layer.initial): layer.initial for layer in self.all_layers}  # never changed
        twin = copy.deepcopy(self, shared)
        if dtype is not None:
            twin._adopt(twin._params.astype(dtype))
        return twin

    def restore(self, saved: Network) -> None:
        """Go back to the parameters and statistics of an earlier `copy`."""
        self.params, self.statistics = saved.params, saved.statistics

    def save(self, path: str | Path) -> None:
        """Write the parameters and statistics to an .npz file. If that fails, an old file stays."""
        saving.write(Path(path).expanduser(), self._arrays(), list(outline(self.layers)), self.task)

    def load(self, path: str | Path) -> Network:
        """Take the parameters and statistics that a network with the same layers saved.

        If the file is damaged or does not fit, nothing changes. Returns this network.
        """
        layers = list(outline(self.layers))
        arrays, task = saving.read(Path(path).expanduser(), self._arrays(), layers, self.task)
        self.params = np.concatenate([arrays[name] for name in self.tensors], axis=None)
        self.statistics = {name: arrays[name][()] for name in self.statistics}
        self.task = task
        return self

    def _arrays(self) -> dict[str, Array]:
        return {**self.tensors, **{k: np.asarray(value) for k, value in self.statistics.items()}}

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
        layers = "".join(f"\n{layer}" for layer in self.layers).replace("\n", "\n  ")
        return f"Network of {self._params.size:,} {self._params.dtype} parameters{layers}"


def as_inputs(X: ArrayLike, dtype: DTypeLike) -> Array:
    """Floats take the network's precision. Whole numbers, such as token ids, stay whole."""
    X = np.asarray(X)
    if X.dtype.kind in "iu":  # with room for sums and signs: in uint8, 0 - 1 is 255
        return X.astype(np.int32 if X.itemsize < 4 else np.int64, copy=False)
    return X.astype(dtype, copy=False)


def keep_freed_memory() -> None:
    """Let each step reuse the memory of the last, which makes wide networks up to 3x faster.

    On Linux, malloc hands freed blocks back to the system until it has seen a larger one freed
    (see M_MMAP_THRESHOLD in `man mallopt`). This block is never touched, so it costs nothing.
    """
    np.empty(30_000_000, np.uint8)
