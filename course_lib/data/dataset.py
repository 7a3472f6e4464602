"""A data set and its three splits."""

from __future__ import annotations

import copy
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from course_lib.checks import Array, require_count
from course_lib.data.augment import Augmentation
from course_lib.data.cells import storage_type
from course_lib.data.layout import Pictures
from course_lib.data.preparation import WITNESSES, Preparation, Step, for_a_step
from course_lib.data.preprocessing import Preprocessor, Standardize
from course_lib.data.splitting import fair_parts, fair_sample
from course_lib.data.tables import Table

NOT_GIVEN = Preparation()  # the rows that the data set is given are then its raw rows


@dataclass(eq=False)
class Split:
    """Examples `X`, one to a row, and `y`: their integer labels, or a regression's targets."""

    X: Array
    y: Array

    def __post_init__(self) -> None:
        self.X, self.y = np.asarray(self.X), np.asarray(self.y)
        if self.X.ndim < 2 or self.y.shape[:1] != self.X.shape[:1]:
            raise ValueError(
                "a split needs X with one example per row and y with one label per example, "
                f"but X has shape {self.X.shape} and y has shape {self.y.shape}"
            )

    def __len__(self) -> int:
        return len(self.y)

    def sample(self, size: int, seed: int = 0) -> Split:
        """A seeded copy of `size` examples, with the classes or targets spread as they are."""
        require_count("size", size)
        if size > len(self):
            raise ValueError(f"cannot take {size} examples from a split of {len(self)}")
        rows = fair_sample(self.y, size, np.random.default_rng(seed))
        return Split(self.X[rows], self.y[rows])

    def __repr__(self) -> str:
        return f"Split(X: {self.X.shape} {self.X.dtype}, y: {self.y.shape})"


@dataclass(eq=False)
class Dataset:
    """Fit on `train`, choose settings on `val`, and report on `test`, once.

    Label `i` means `classes[i]`. Where rows are flattened pictures, `image_shape` restores them.
    `feature_names` has one name for each column of a table, until a step mixes the columns.
    `preparation` is how the rows were made, which `prepare` repeats.
    A regression has no classes. Its `target_scaler` is set by `with_standardized_targets`.
    """

    train: Split
    val: Split
    test: Split
    classes: tuple[str, ...]
    image_shape: tuple[int, ...] | None = None
    augmentations: tuple[Augmentation, ...] = ()
    feature_names: tuple[str, ...] | None = None
    preparation: Preparation = NOT_GIVEN
    target_scaler: Standardize | None = None

    def __post_init__(self) -> None:
        if self.augmentations and self.image_shape is None:
            raise ValueError("only pictures can be augmented, and this data has no image_shape")
        if self.feature_names and len(self.feature_names) != self.features:
            self.feature_names = None  # the columns have been replaced
        if self.preparation is NOT_GIVEN and (X := self.train.X).ndim == 2:
            if self.image_shape is None:
                self.preparation = Preparation(Table.of_numbers(X))
            else:
                read = Pictures(self.image_shape, storage_type(X), float(X.max(initial=0)))
                self.preparation = Preparation(read)

    @property
    def features(self) -> int:
        """The length of one row: the number of inputs that a network needs."""
        return self.train.X.shape[1]

    @property
    def task(self) -> str:
        """Either "classification" or, for a data set with no classes, "regression"."""
        return "classification" if self.classes else "regression"

    @property
    def outputs(self) -> int:
        """The number of outputs that a network needs: one for each class, or for each target."""
        return len(self.classes) or math.prod(self.train.y.shape[1:])

    def subset(self, train: int | None = None, val: int | None = None, seed: int = 0) -> Dataset:
        """The same data with exactly `train` training and at most `val` validation examples."""
        return replace(
            self,
            train=self.train if train is None else self.train.sample(train, seed),
            val=self.val if val is None else self.val.sample(min(val, len(self.val)), seed),
        )

    def balanced(self) -> Dataset:
        """The same data, with training examples repeated until every class is as common."""
        self._require("classification", "balanced", "For rare, extreme targets, try nn.huber")
        y = self.train.y
        most = np.bincount(y).max()
        rows = np.concatenate([np.resize(np.flatnonzero(y == c), most) for c in np.unique(y)])
        rows = np.random.default_rng(0).permutation(rows)
        return replace(self, train=Split(self.train.X[rows], y[rows]))

    def without_test(self) -> Dataset:
        """The same data with an empty test split, for code that makes choices."""
        return replace(self, test=Split(self.train.X[:0], self.train.y[:0]))

    def map(self, transform: Callable[[Array], Array]) -> Dataset:
        """The data with `transform` applied to the X of every split."""
        before = self._step_input(self.train.X[:WITNESSES]).copy()
        mapped = self._transformed(transform)
        name = f"map({getattr(transform, '__name__', type(transform).__name__)})"
        step = Step(name, transform, (before, mapped.train.X[:WITNESSES].copy()))
        return replace(
            mapped, preparation=self.preparation.then(step, self.train.X, mapped.train.X)
        )

    def _transformed(self, transform: Callable[[Array], Array]) -> Dataset:
        splits = self.train, self.val, self.test
        train, val, test = (Split(transform(self._step_input(s.X)), s.y.copy()) for s in splits)
        same_rows = train.X.shape == self.train.X.shape
        shape = self.image_shape if same_rows else None
        return replace(self, train=train, val=val, test=test, image_shape=shape)

    def _step_input(self, X: Array) -> Array:
        return X if self.preparation.steps else for_a_step(X)

    def augmented(self, *augmentations: Augmentation) -> Dataset:
        """The same data, with each training batch changed afresh by these functions.

        Measurements, on the training split too, use the pictures as they are.
        """
        return replace(self, augmentations=self.augmentations + augmentations)

    def augment(self, X: Array, rng: np.random.Generator) -> Array:
        """A copy of the rows X, with this data set's augmentations applied."""
        images = X.reshape(len(X), *(self.image_shape or X.shape[1:])).copy()
        for augmentation in self.augmentations:
            images = augmentation(images, rng)
        return images.reshape(X.shape)

    def preprocessed(self, preprocessor: Preprocessor) -> Dataset:
        """Fit `preprocessor` on the training split alone, and transform every split with it.

        If it was this data set's last step, as when a cell is run twice, nothing changes.
        """
        ours = isinstance(preprocessor, Preprocessor)  # one of scikit-learn's works too
        if ours and preprocessor.as_step in self.preparation.steps[-1:]:
            return self
        fitted = copy.deepcopy(preprocessor.fit(self.train.X))  # safe from being fitted again
        step = Step(type(preprocessor).__name__, fitted.transform)
        if ours:
            preprocessor.follow(self.preparation, self.train.X, step)
        done = self._transformed(step)
        return replace(
            done,
            feature_names=self.feature_names if ours and not fitted.mixes_columns else None,
            preparation=self.preparation.then(step, self.train.X, done.train.X),
        )

    def prepare(self, new_rows: Any) -> Array:
        """Raw rows or pictures, or just one, taken through every step that made this data set.

        Columns are matched by name. What cannot go the way of the training rows is refused,
        and so is an array that has plainly been prepared already.
        """
        rows = self.preparation(new_rows)
        if rows.shape[1:] != self.train.X.shape[1:]:
            raise ValueError(
                f"this data set's steps make examples of shape {rows.shape[1:]}, but its own have "
                f"shape {self.train.X.shape[1:]}. Change its rows with `map`, which it remembers"
            )
        return rows

    def with_standardized_targets(self) -> Dataset:
        """The same regression, with each target at mean 0 and spread 1 on the training split.

        `in_original_units` takes predictions back. A second call changes nothing.
        """
        self._require("regression", "with_standardized_targets", "Labels need no scaling")
        if self.target_scaler is not None:
            return self
        scaler = Standardize().fit(self.train.y.reshape(-1, self.outputs))
        train, val, test = (
            Split(split.X, scaler.apply(split.y)) for split in (self.train, self.val, self.test)
        )
        return replace(self, train=train, val=val, test=test, target_scaler=scaler)

    def in_original_units(self, predictions: ArrayLike) -> Array:
        """Predictions, or a split's `y`, in the units that the targets were given in."""
        self._require("regression", "in_original_units", "Label i means dataset.classes[i]")
        values = np.asarray(predictions, float)
        if self.outputs > 1 and values.shape[-1:] != (self.outputs,):
            raise ValueError(
                f"each row must hold {self.outputs} targets, but the shape is {values.shape}"
            )
        if (scaler := self.target_scaler) is None:
            return values
        return (values * scaler.std + scaler.mean).reshape(values.shape)

    def with_label_noise(self, share: float, seed: int = 0) -> Dataset:
        """The same data, with this share of the training labels changed to a wrong class."""
        self._require("classification", "with_label_noise", "Add noise to y before from_arrays")
        if not 0 <= share <= 1:
            raise ValueError(f"share must be from 0 to 1, but it is {share}")
        rng, y, classes = np.random.default_rng(seed), self.train.y.copy(), len(self.classes)
        rows = rng.permutation(len(y))[: round(share * len(y))]
        y[rows] = (y[rows] + rng.integers(1, classes, len(rows))) % classes
        return replace(self, train=Split(self.train.X, y))

    def _require(self, task: str, method: str, advice: str) -> None:
        if self.task != task:
            raise ValueError(f"{method} is for a {task}, and this is a {self.task}. {advice}")

    def __repr__(self) -> str:
        kind = "standardized target" if self.target_scaler else "target"
        targets = f"{self.outputs} {kind}{'s' * (self.outputs > 1)}"
        answers = f"{len(self.classes)} classes" if self.classes else targets
        return (
            f"Dataset({len(self.train):,} train, {len(self.val):,} val, {len(self.test):,} test; "
            f"{self.features} features, {answers})"
        )


def shuffle_labels(dataset: Dataset, seed: int = 0) -> Dataset:
    """The same examples, with the training labels or targets dealt out at random."""
    labels = np.random.default_rng(seed).permutation(dataset.train.y)
    return replace(dataset, train=Split(dataset.train.X, labels))


def stratified(split: Split, shares: Sequence[float], seed: int) -> list[Split]:
    """What remains, and then each of `shares`, taken from every class alike and shuffled."""
    return [Split(split.X[rows], split.y[rows]) for rows in fair_parts(split.y, shares, seed)]
