"""What tests/lessons/test_every_exercise.py needs to know of this lesson."""

from tests.lessons.following import Grid

GRIDS = {
    "under_the_limit": Grid(
        {"lr": [0.01, 0.04, 0.15, 0.5, 2, 10], "momentum": [0, 0.5, 0.9, 0.99]},
        starts={"lr": [0.01, 0.5, 10], "momentum": [0, 0.99]},
    )
}

EDGE = "it differs only for a value of exactly 1e-8, which rounding could put on either side"
SAME = {
    "kinds": {
        "if np.linalg.norm(grad) > 1e-08:": EDGE,
        "up, down = (values > 1e-08, values <= -1e-08)": EDGE,
        "up, down = (values >= 1e-08, values < -1e-08)": EDGE,
    }
}
