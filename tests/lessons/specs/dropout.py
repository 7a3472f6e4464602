"""What tests/lessons/test_every_exercise.py needs to know of this lesson."""

from tests.lessons.following import Grid

GRIDS = {
    "wrong_labels": Grid(
        {
            "keep_prob": [0.1, 0.3, 0.6, 1],
            "lr": [0.0001, 0.0005, 0.002, 10],
            "momentum": [0.9],
        },
        starts={"keep_prob": [0.1, 1], "lr": [0.0001, 0.002, 10]},
    )
}

TIE = "A random number all but never equals keep_prob."
SAME = {
    "inverted": {"mask = (rng.random(x.shape) <= keep_prob) / keep_prob if training else 1": TIE},
    "plain_bug": {"mask = rng.random(x.shape) <= keep_prob if training else keep_prob": TIE},
}
