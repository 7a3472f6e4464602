"""What tests/lessons/test_every_exercise.py needs to know of this lesson."""

from functools import partial

from tests.lessons.following import Grid

# Case 21's rate is too low. With no change at all there is no dose to advise on.
GRIDS = {
    "cure": Grid(
        {"rate_times": [0.001, 0.5, 2, 10, 30, 100, 300, 1000, 3000, 1e4, 1e6]},
        as_answer=partial(dict, case=21, treatment="nothing"),
    )
}
OPEN_ENDED = {
    "diagnosis": "It is a choice of names, and test_clinic.py tries each on every fault.",
    "challenge": "Any recipe that reaches the score is right.",
}
