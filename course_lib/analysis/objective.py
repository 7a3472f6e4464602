"""A network's loss on fixed data, as a plain function of its flat parameters."""

import numpy as np
from numpy.typing import ArrayLike

from course_lib.checks import Array, require_finite, require_labels, require_targets
from course_lib.nn import Network
from course_lib.nn.network import as_inputs


class NetworkObjective:
    """`objective(params)` gives the training-mode loss and its gradient.

    It works on a float64 copy of the network, `net`, with the dropout masks held still, so the
    same parameters always give the same answer. `start` is the parameters that it was made with.
    """

    def __init__(self, net: Network, X: ArrayLike, y: ArrayLike) -> None:
        self.net, self.X, self.y = net.copy(np.float64), as_inputs(X, float).copy(), np.asarray(y)
        require_finite("X", self.X)
        if self.net.task_for(self.y) == "regression":
            require_targets(self.y, len(self.X))
            require_finite("y", self.y)
        else:
            require_labels(self.y, len(self.X), self.net.logits(self.X[:1]).shape[1])
        self.start = self.net.params.copy()

    def __call__(self, params: Array) -> tuple[float, Array]:
        self.net.params = params
        with self.net.looking():
            return self.net.loss_and_grad(self.X, self.y)

    def loss(self, params: Array) -> float:
        self.net.params = params
        with self.net.looking():  # a subclass may have a loss of its own
            return self.net.loss(self.X, self.y)
