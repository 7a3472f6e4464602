"""What tests/lessons/test_every_exercise.py needs to know of this lesson."""

from tests.lessons.following import Grid

GRIDS = {
    "rescue": Grid(
        {
            "lr": [0.001, 0.01, 0.03, 0.06, 0.1, 0.15, 0.3, 1, 3],
            "final": [0.001, 0.01, 0.03, 0.1, 0.2, 0.5, 1],
        },
        {"lr": [0.001, 0.1, 3], "final": [0.001, 1]},
    )
}

SAME = {"clock_bug": {"epoch = t / steps_per_epoch": "the later // rounds down for both"}}
