"""What the picture data sets share."""

from course_lib.data.dataset import Dataset, Split, stratified
from course_lib.data.preprocessing import StandardizePixels


def hold_out(train: Split, most: int) -> tuple[Split, Split]:
    """Set a fifth of the training pictures aside for validation, but no more than `most`."""
    train, val = stratified(train, [min(0.2, most / len(train))], seed=0)
    return train, val


def ready_to_train(dataset: Dataset) -> Dataset:
    """uint8 pictures as float32, standardised with the training split's statistics."""
    return dataset.preprocessed(StandardizePixels())


def shape_of(dataset: Dataset) -> tuple[int, ...]:
    """The shape of one picture, for code that cannot do without pictures."""
    if dataset.image_shape is None:
        raise ValueError("this needs pictures, and the data has no image_shape")
    return dataset.image_shape
