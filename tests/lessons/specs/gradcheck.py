"""What tests/lessons/test_every_exercise.py needs to know of this lesson."""

SAME = {
    "relative": {
        "return np.abs(a - n) / np.where(size == 0, 2, size)": "where size is 0, so is the top",
    }
}
