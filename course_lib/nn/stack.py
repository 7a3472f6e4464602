"""Many copies of one network that train at once, each with its own parameters."""

import numpy as np

from course_lib.checks import Array, require_count, require_finite
from course_lib.nn import losses
from course_lib.nn.loss_inputs import unbound
from course_lib.nn.nesting import chain
from course_lib.nn.network import Network, as_inputs


class Stack:
    """`members` copies of `net`. Row i of `params` is member i's flat vector.

    Every array gains a leading axis, over which the usual kernels broadcast, so that small
    networks share the cost of Python. Each member draws its own dropout masks.
    """

    def __init__(self, net: Network, members: int) -> None:
        require_count("members", members)
        self._net = net.copy()
        self._params = np.tile(net.params, (members, 1))
        self._places = net.unflatten(np.arange(net.params.size))
        for name, places in self._places.items():
            if places.ndim > 2:
                raise ValueError(f"only fully connected networks stack, but this one has {name}")

    @property
    def params(self) -> Array:
        return self._params

    def loss_and_grad(self, X: Array, y: Array) -> tuple[Array, Array]:
        """Each member's loss on the same batch, and gradients laid out like `params`."""
        x = as_inputs(X, self._params.dtype)
        x = np.broadcast_to(x, (len(self._params), *x.shape))
        tensors = [self._view(self._params, name) for name in self._places]
        outputs, backward = chain(self._net.layers, x, tensors, training=True)
        loss, doutputs = self._score_outputs(outputs, np.asarray(y))
        if not np.isfinite(loss).any():
            require_finite("X", x[0])  # bad data is an error; divergence is a result
        grad = np.hstack([part.reshape(len(x), -1) for part in backward(doutputs)[1:]])
        for name in self._net.weights if self._net.l2 else ():
            W = self._view(self._params, name)
            _, dW = losses.l2(W, self._net.l2)
            loss += (W * dW).sum(axis=(1, 2)) / 2  # the penalty, member by member
            self._view(grad, name)[:] += dW
        return loss, grad

    def member(self, index: int) -> Network:
        """An ordinary network with this member's present parameters and statistics."""
        net = self._net.copy()
        net.params = self._params[index]
        net.statistics = {  # each gains its leading axis at the first step
            name: values[index, 0] if np.ndim(values) > 1 else values
            for name, values in net.statistics.items()
        }
        return net

    def _score_outputs(self, outputs: Array, y: Array) -> tuple[Array, Array]:
        net = self._net
        net.task = net.task_for(y)
        if unbound(net.loss_function) in losses.PLAIN_MEANS:
            return net.loss_function(outputs, y)
        values, gradients = zip(*(net.score_outputs(each, y) for each in outputs), strict=True)
        return np.array(values), np.array(gradients)

    def _view(self, flat: Array, name: str) -> Array:
        """One tensor of every member. A vector counts as a matrix with one row."""
        places = self._places[name]
        start = places.flat[0]
        return flat[:, start : start + places.size].reshape(len(flat), -1, places.shape[-1])
