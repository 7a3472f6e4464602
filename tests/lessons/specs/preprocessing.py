"""What tests/lessons/test_every_exercise.py needs to know of this lesson."""

from course_lib import ui
from tests.lessons.following import Grid

GRIDS = {
    "narrow_valley": Grid(
        {"lr": ui.rate_slider(0.12, 0.001, 3).values, "momentum": ui.momentum_slider().values},
        starts={"lr": [0.001, 0.12, 0.25, 3], "momentum": [0, 0.4, 0.7, 0.99]},
    )
}
