"""Finding what would fail in mid-run before any weight has changed."""

import numpy as np

from course_lib.checks import as_float, require_finite, require_labels
from course_lib.data import Dataset
from course_lib.nn import Network
from course_lib.optim import Optimizer
from course_lib.optim.wrappers import require_optimizer

TRIAL_ROWS = 3  # enough to show a loss that broadcasts by mistake


def require_trainable(net: Network, dataset: Dataset, optimizer: Optimizer) -> None:
    """If the network's task is not yet settled, it becomes the data set's."""
    if not isinstance(dataset, Dataset):
        raise TypeError(f"dataset must be a data.Dataset, not {type(dataset).__name__}")
    require_optimizer(optimizer)
    require_same_task(net, dataset)
    net.task = net.task or dataset.task
    for name, split in ("train", dataset.train), ("val", dataset.val):
        if len(split) == 0:
            raise ValueError(f"the {name} split is empty")
        require_finite(f"{name}.X", split.X if split.X.dtype.kind in "iuf" else as_float(split.X))
        X, y = split.X[:TRIAL_ROWS], split.y[:TRIAL_ROWS]
        with np.errstate(all="ignore"):
            if net.task == "regression":
                require_finite(f"{name}.y", as_float(split.y))
            else:
                require_labels(split.y, len(split.X), net.logits(X).shape[1])
            net.score_outputs(net.outputs(X), y)


def require_same_task(net: Network, dataset: Dataset) -> None:
    if net.task == "regression" and dataset.classes:
        raise ValueError(
            "this network predicts numbers, but the data set holds classes. If its labels are "
            'quantities, make it with data.from_arrays(X, y, task="regression")'
        )
    if net.task == "classification" and not dataset.classes and dataset.train.y.dtype.kind == "f":
        raise ValueError(
            "the data set is a regression, but this network's loss is for classes. Build it with "
            f"loss=nn.squared_error and {dataset.outputs} output(s), as in "
            f"nn.mlp([{dataset.features}, 32, {dataset.outputs}], loss=nn.squared_error)"
        )
