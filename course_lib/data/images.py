"""What the picture data sets share."""

import numpy as np

from course_lib.data.dataset import Dataset, Split, stratified

ROWS_AT_ONCE = 1000


def hold_out(train: Split, most: int) -> tuple[Split, Split]:
    """Set a fifth of the training pictures aside for validation, but no more than `most`."""
    train, val = stratified(train, [min(0.2, most / len(train))], seed=0)
    return train, val


def ready_to_train(dataset: Dataset) -> Dataset:
    """As float32, less the training split's mean image, over its overall standard deviation."""
    X = dataset.train.X
    mean_image = X.mean(axis=0).astype(np.float32)
    blocks = (X[start : start + ROWS_AT_ONCE] for start in range(0, len(X), ROWS_AT_ONCE))
    squares = sum(np.square(block - mean_image).sum(dtype=float) for block in blocks)
    spread = float(np.sqrt(squares / X.size)) or 1.0
    return dataset.map(lambda X: (X - mean_image) / spread)
