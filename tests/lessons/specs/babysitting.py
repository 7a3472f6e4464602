"""What tests/lessons/test_every_exercise.py needs to know of this lesson."""

from tests.lessons.following import Grid

# Each run takes half a second, so there is about one stop to a decade.
GRIDS = {
    "close_the_gap": Grid(
        {"lr": [1e-4, 0.001, 0.01, 10], "momentum": [0.9], "l2": [0, 0.01, 0.1, 0.3]},
        {"lr": [1e-4, 0.001, 10], "l2": [0, 0.3]},
    )
}
