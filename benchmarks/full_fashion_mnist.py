"""The course's techniques on all of Fashion-MNIST: choose on validation data, then test once."""

import argparse
import time
from itertools import product
from pathlib import Path

from course_lib import Run, data, nn, optim, train

EPOCHS, BATCH = 30, 250
KEEP_PROBS, WEIGHT_DECAYS = (0.7, 0.85), (0.05, 0.2)


def fit(dataset: data.Dataset, keep_prob: float, weight_decay: float, seed: int = 0) -> Run:
    steps = EPOCHS * len(dataset.train) // BATCH
    schedule = optim.WarmUp(optim.Cosine(0.002, steps - 200), 200)
    optimizer = optim.Scheduled(optim.AdamW(weight_decay=weight_decay), lr=schedule)
    net = nn.mlp([784, 512, 256, 10], batchnorm=True, keep_prob=keep_prob, seed=seed)
    return train(net, dataset, optimizer, EPOCHS, BATCH, seed, eval_every=steps)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?", default="/usr/share/datasets/fashion-mnist")
    dataset = data.fashion_mnist(path=parser.parse_args().folder)
    runs = {}
    for settings in product(KEEP_PROBS, WEIGHT_DECAYS):
        start = time.perf_counter()
        runs[settings] = fit(dataset, *settings)
        seconds = time.perf_counter() - start
        print(
            f"keep_prob, decay {settings}: val {runs[settings].val_accuracy:.2%}, {seconds:.0f} s"
        )
    best = max(runs, key=lambda settings: runs[settings].val_accuracy)
    nets = [runs[best].net, *(fit(dataset, *best, seed).net for seed in (1, 2))]
    scores = [net.evaluate(dataset.test.X, dataset.test.y)[1] for net in nets]
    print(f"Chosen {best}. Test accuracy, three seeds:", ", ".join(f"{s:.2%}" for s in scores))


if __name__ == "__main__":
    main()
