"""One training step (forward, loss, backward, update) against PyTorch eager, one thread each."""

import statistics
import timeit
from collections.abc import Callable
from itertools import pairwise

import numpy as np
import torch

from course_lib import nn, optim
from course_lib.training import blas_threads

RULES = {
    "SGD": (lambda: optim.SGD(0.001), lambda params: torch.optim.SGD(params, 0.001)),
    "momentum": (lambda: optim.Momentum(0.001), lambda params: torch.optim.SGD(params, 0.001, 0.9)),
    "Adam": (lambda: optim.Adam(0.0001), lambda params: torch.optim.Adam(params, 0.0001)),
}
CASES = [
    ([2, 32, 32, 3], 32, "Adam"),
    ([196, 128, 128, 10], 128, "momentum"),
    ([784, 100, 10], 128, "Adam"),
    ([3072, 50, 10], 200, "SGD"),
    ([50, 64, 64, 64, 64, 5], 64, "momentum"),
    ([784, 512, 256, 10], 256, "Adam"),
]
Step = Callable[[], object]


def contenders(sizes: list[int], batch: int, rule: str) -> dict[str, Step]:
    rng = np.random.default_rng(0)
    X = rng.standard_normal((batch, sizes[0]), np.float32)
    y = rng.integers(sizes[-1], size=batch)

    net, optimizer = nn.mlp(sizes), RULES[rule][0]()

    def ours() -> None:
        optimizer.step(net.params, net.loss_and_grad(X, y)[1])

    layers = [m for shape in pairwise(sizes) for m in (torch.nn.Linear(*shape), torch.nn.ReLU())]
    model = torch.nn.Sequential(*layers[:-1])
    torch_optimizer = RULES[rule][1](model.parameters())
    inputs, labels = torch.from_numpy(X), torch.from_numpy(y)

    def pytorch() -> None:
        torch_optimizer.zero_grad()
        torch.nn.functional.cross_entropy(model(inputs), labels).backward()
        torch_optimizer.step()

    signals = [rng.standard_normal((batch, size), np.float32) for size in sizes]

    def products() -> None:
        for i, W in enumerate(net.weights.values()):
            np.matmul(signals[i], W)
            np.matmul(signals[i].T, signals[i + 1])
            if i:
                np.matmul(signals[i + 1], W.T)

    return {"ours": ours, "pytorch": pytorch, "products": products}


def microseconds(steps: dict[str, Step], rounds: int = 15, calls: int = 30) -> dict[str, float]:
    """Median time of each step, taking turns so that all meet the same machine load."""
    times = [
        {name: timeit.timeit(step, number=calls) for name, step in steps.items()}
        for _ in range(rounds)
    ]
    return {name: statistics.median(t[name] for t in times) / calls * 1e6 for name in steps}


def main() -> None:
    torch.set_num_threads(1)
    print("| Net, batch, rule | Ours (us) | PyTorch (us) | Speed-up | Ours / bare products |")
    print("|---|---|---|---|---|")
    speedups = []
    for sizes, batch, rule in CASES:
        with blas_threads(1):
            t = microseconds(contenders(sizes, batch, rule))
        speedups.append(t["pytorch"] / t["ours"])
        print(
            f"| {'-'.join(map(str, sizes))}, {batch}, {rule} | {t['ours']:.0f} | "
            f"{t['pytorch']:.0f} | {speedups[-1]:.1f}x | {t['ours'] / t['products']:.1f}x |"
        )
    print(f"\nGeometric mean: {statistics.geometric_mean(speedups):.1f}x")


if __name__ == "__main__":
    main()
