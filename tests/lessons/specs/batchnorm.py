"""What tests/lessons/test_every_exercise.py needs to know of this lesson."""

from tests.lessons.following import Grid

GRIDS = {
    "rescue": Grid(
        {"lr": [0.001, 0.01, 0.1, 1, 10], "momentum": [0, 0.9, 0.99, 0.999]},
        {"lr": [0.001, 10], "momentum": [0, 0.9, 0.99]},
    )
}
