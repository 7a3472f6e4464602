"""What tests/lessons/test_every_exercise.py needs to know of this lesson."""

from tests.lessons.following import Grid

GRIDS = {
    "forty_updates": Grid(
        {
            "lr": [0.001, 0.03, 0.1, 0.2, 0.3, 0.5, 0.8, 1, 10],
            "momentum": [0, 0.3, 0.6, 0.8, 0.9, 0.99],
        },
        {"lr": [0.001, 0.1, 10], "momentum": [0, 0.9, 0.99]},
    )
}
