"""Cut the bundled, class-balanced subset from the four official Fashion-MNIST files.

Training and validation images come from the official training set and do not overlap; test
images come from the official test set. Debian's `dataset-fashion-mnist` installs the files.
"""

import argparse
from pathlib import Path

import numpy as np

from course_lib.checks import Array
from course_lib.data.fashion import ARCHIVE, official

# split: (official file, which of each class's images to take)
PLAN = {
    "train": ("train", slice(0, 1000)),
    "val": ("train", slice(1000, 1400)),
    "test": ("t10k", slice(0, 200)),
}


def cut(folder: Path) -> dict[str, Array]:
    arrays = {}
    for split, (source, share) in PLAN.items():
        images, labels = official(folder, source)
        rows = np.concatenate([np.flatnonzero(labels == label)[share] for label in range(10)])
        rows = np.random.default_rng(0).permutation(rows)
        arrays[f"{split}_images"], arrays[f"{split}_labels"] = images[rows], labels[rows]
    return arrays


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?", default="/usr/share/datasets/fashion-mnist")
    np.savez_compressed(ARCHIVE, **cut(parser.parse_args().folder))
