"""What tests/lessons/test_every_exercise.py needs to know of this lesson."""

from course_lib import ui
from tests.lessons.following import Grid

GRIDS = {
    "tuning": Grid(
        {
            "lr": sorted([*ui.rate_slider(0.03, 1e-4, 1).values, 0.009]),
            "momentum": ui.momentum_slider().values,
        },
        {"lr": [1e-4, 0.001, 0.005, 0.009, 0.01, 1], "momentum": [0, 0.5, 0.8, 0.9, 0.99]},
    )
}
