"""Real data with unscaled inputs, and seeded splits of it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from sklearn import datasets
from sklearn.model_selection import train_test_split
from statsmodels.datasets import anes96, fair, modechoice, randhie, star98

from course_lib import data
from course_lib.checks import Array
from course_lib.data import Dataset, Split

MOST_TRAINING_ROWS = 2000
MOST_VALIDATION_ROWS = 800


@dataclass(frozen=True, eq=False)
class Source:
    name: str
    X: Array
    y: Array
    image_shape: tuple[int, ...] | None = None
    is_regression: bool = False

    def split(self, rng: np.random.Generator) -> Dataset:
        """A draw of training and validation rows, class by class. The test split is empty."""
        val_rows = min(round(rng.choice([0.2, 0.25, 0.3]) * len(self.y)), MOST_VALIDATION_ROWS)
        X, val_X, y, val_y = train_test_split(
            np.asarray(self.X, np.float32),
            np.asarray(self.y, float if self.is_regression else np.int64),
            train_size=min(len(self.y) - val_rows, MOST_TRAINING_ROWS),
            test_size=val_rows,
            stratify=None if self.is_regression else self.y,
            random_state=rng.integers(2**31),
        )
        train, val = Split(X, y), Split(val_X, val_y)
        if self.is_regression:
            return Dataset(train, val, train, ()).without_test().with_standardized_targets()
        classes = tuple(f"class {label}" for label in np.unique(y))
        return Dataset(train, val, train, classes, self.image_shape).without_test()


def with_splits(dataset: Dataset, change: Callable[[Split], Split]) -> Dataset:
    """The data with `change` applied to the training and the validation split."""
    return replace(dataset, train=change(dataset.train), val=change(dataset.val)).without_test()


def cut(values: Array, classes: int) -> Array:
    """Classes of about equal size, from a continuous target."""
    return np.digitize(values, np.quantile(values, np.arange(1, classes) / classes))


def fashion(size: int) -> Source:
    pictures = data.fashion_mnist(size=size, raw=True).train
    return Source(f"Fashion-MNIST {size}x{size}", pictures.X, pictures.y, (size, size))


def cifar(path: Path) -> Source:
    """At most 5,000 pictures, at half their width and height."""
    pictures = data.cifar10(path, raw=True).train
    X = pictures.X[:5000].reshape(-1, 16, 2, 16, 2, 3).mean(axis=(2, 4))
    return Source("CIFAR-10 16x16", X.reshape(len(X), -1), pictures.y[:5000], (16, 16, 3))


def common_sources() -> list[Source]:
    """The data that both parts use."""
    diabetes, progress = datasets.load_diabetes(return_X_y=True, scaled=False)
    marriages, voters = fair.load_pandas(), anes96.load_pandas()
    trips, patients, schools = (m.load_pandas() for m in (modechoice, randhie, star98))
    passed = schools.data["NABOVE"] / (schools.data["NABOVE"] + schools.data["NBELOW"])
    clothes = fashion(28)
    tops = np.isin(clothes.y, [0, 2, 4, 6])
    return [
        Source("iris", *datasets.load_iris(return_X_y=True)),
        Source("breast cancer", *datasets.load_breast_cancer(return_X_y=True)),
        Source("digits", *datasets.load_digits(return_X_y=True), (8, 8)),
        Source("diabetes in thirds", diabetes, cut(progress, 3)),
        Source("affairs", marriages.exog.to_numpy(), marriages.endog.to_numpy() > 0),
        Source("party", voters.exog.to_numpy(), np.digitize(voters.endog, [2, 5])),
        fashion(14),
        Source("wine", *datasets.load_wine(return_X_y=True)),
        Source("travel mode", trips.exog.to_numpy(), trips.endog.to_numpy()),
        Source("doctor's visits", patients.exog.to_numpy(), patients.endog.to_numpy() > 1),
        Source("schools in thirds", schools.exog.to_numpy(), cut(passed.to_numpy(), 3)),
        Source("tops 28x28", clothes.X[tops][:1500], clothes.y[tops][:1500] // 2, (28, 28)),
    ]
