"""What tests/lessons/test_every_exercise.py needs to know of this lesson."""

from tests.lessons.following import Grid

RATES = [1e-5, 0.3, 1, 3, 10]
L2S = [1e-6, 1e-3, 1]


def as_ranges(**ends):
    return {name: (ends[f"lowest {name}"], ends[f"highest {name}"]) for name in ("lr", "l2")}


GRIDS = {
    "narrow_down": Grid(
        {"lowest lr": RATES, "highest lr": RATES, "lowest l2": L2S, "highest l2": L2S},
        {
            "lowest lr": [1e-5, 1, 3],
            "highest lr": [10],
            "lowest l2": [1e-6],
            "highest l2": [1e-3, 1],
        },
        as_ranges,
    )
}
ON_THE_BORDER = "the lesson leaves open which side a winner exactly on an edge's border takes"
SAME = {
    "edge_rule": {
        "if position <= 0.1:": ON_THE_BORDER,
        "return 1 if position >= 0.9 else 0": ON_THE_BORDER,
    }
}
