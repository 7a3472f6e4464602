"""What tests/lessons/test_every_exercise.py needs to know of this lesson."""

from tests.lessons.following import Grid

GRIDS = {
    "one_for_all": Grid(
        {
            "lr": [0.001, 0.015, 0.04, 0.08, 0.4, 10],
            "momentum": [0.5, 0.9, 0.95, 0.99],
        },
        starts={"lr": [0.001, 10], "momentum": [0.5, 0.9, 0.99]},
    )
}

KINK = "At a kink, either side's slope will do."
SAME = {
    "write_relu": {"return dy * (x >= 0)": KINK},
    "leaky_bug": {
        "y = np.where(x >= 0, x, 0.01 * x)": "Both sides give 0 at 0.",
        "return np.where(x >= 0, dy, 0.01 * dy)": KINK,
    },
}
