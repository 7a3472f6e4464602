"""What tests/lessons/test_every_exercise.py needs to know of this lesson."""

from tests.lessons.following import Grid

GRIDS = {"leaky_scale": Grid({"c": [0.1, 0.5, 1, 4 / 3, 1.5, 1.7, 2, 4, 10]})}
