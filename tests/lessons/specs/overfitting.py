"""What tests/lessons/test_every_exercise.py needs to know of this lesson."""

from tests.lessons.following import Grid

GRIDS = {
    "combine_cures": Grid(
        {
            "network": ["dense", "small dense", "CNN"],
            "augmentation": ["none", "upside-down flips", "shifts"],
            "lr": [1e-4, 1e-3, 0.005, 0.03, 0.3, 10],
        },
        starts={"network": ["dense", "small dense"], "lr": [1e-4, 0.03, 10]},
    )
}

FIRST_IS_BEST = "the first measurement is always a new best, which sets the count to 0"
SAME = {
    "own_augmentation": {"height, width = images.shape[1:4]": "the pictures have three axes"},
    "stopping_bugs": {
        "best_loss, waited = (np.inf, 1)": FIRST_IS_BEST,
        "best_loss, waited = (np.inf, -1)": FIRST_IS_BEST,
    },
}
