"""One training step (forward, loss, backward, update) against other libraries, on one core."""

import os
import statistics
import sys

import numpy as np
import torch

from benchmarks import rivals
from benchmarks.rivals import Case
from benchmarks.timing import header, microseconds, row
from course_lib import data, nn, optim, train
from course_lib.training import blas_threads

MAIN_CASES = [
    Case([2, 32, 32, 3], 32, "Adam"),
    Case([196, 128, 128, 10], 128, "momentum"),
    Case([784, 100, 10], 128, "Adam"),
    Case([784, 100, 100, 100, 100, 100, 10], 128, "Adam", regularised=True),
    Case([3072, 50, 10], 200, "SGD"),
]
OTHER_CASES = [
    Case([50, 64, 64, 64, 64, 5], 64, "momentum"),
    Case([13, 24, 3], 16, "SGD"),
    Case([300, 80, 40, 20], 50, "Adam"),
    Case([100, 200, 200, 4], 96, "momentum", regularised=True),
    Case([784, 512, 256, 10], 256, "Adam"),
]
REGRESSIONS = [
    Case([10, 16, 1], 32, "Adam", regression=True),
    Case([80, 128, 128, 1], 128, "momentum", regression=True),
    Case([400, 200, 100, 5], 128, "Adam", regression=True),
]
SKLEARN_BATCHES = 30


def fully_connected(cases: list[Case]) -> None:
    header("Net, batch, rule", "Ours (us)", "PyTorch", "JAX", "scikit-learn", "Bare products")
    speedups = []
    for case in cases:
        makers = rivals.ours, rivals.pytorch, rivals.jax_jit, rivals.bare_products
        t = microseconds({maker.__name__: maker(case) for maker in makers})
        sklearn = "cannot"
        if not case.regularised:
            fit = microseconds({"fit": rivals.scikit_learn(case, SKLEARN_BATCHES)}, calls=1)["fit"]
            sklearn = f"{fit / SKLEARN_BATCHES / t['ours']:.1f}x"
        ratio = {name: time / t["ours"] for name, time in t.items()}
        speedups.append(ratio["pytorch"])
        row(
            case,
            f"{t['ours']:.0f}",
            f"{ratio['pytorch']:.2f}x",
            f"{ratio['jax_jit']:.1f}x",
            sklearn,
            f"{ratio['bare_products']:.2f}x",
        )
    print(f"\nGeometric mean against PyTorch: {statistics.geometric_mean(speedups):.2f}x")


def regressions() -> None:
    header("Regression: net, batch, rule", "Ours (us)", "PyTorch")
    for case in REGRESSIONS:
        ours, theirs = microseconds(
            {"ours": rivals.ours(case), "torch": rivals.pytorch(case)}
        ).values()
        row(case, f"{ours:.0f}", f"{theirs / ours:.2f}x")


def convolutional() -> None:
    header("Pictures, channels, batch", "Ours (us)", "PyTorch", "PyTorch, channels last")
    for side, colours, channels, batch in (28, 1, (8, 16), 64), (32, 3, (16, 32), 32):
        X, y = Case([side * side * colours, 10], batch, "Adam").examples(batch)
        net = nn.cnn((side, side, colours), 10, channels)
        steps = {"ours": rivals.our_step(net, optim.Adam(rivals.RATE), X, y)}
        pictures = X.reshape(batch, side, side, colours).transpose(0, 3, 1, 2)
        for layout in torch.contiguous_format, torch.channels_last:
            model = torch.nn.Sequential()
            for shape in zip((colours, *channels), channels, strict=False):
                model.append(torch.nn.Conv2d(*shape, 3, padding=1))
                model.extend([torch.nn.MaxPool2d(2), torch.nn.ReLU()])
            model.append(torch.nn.Flatten())
            model.append(torch.nn.Linear((side // 4) ** 2 * channels[-1], 10))
            inputs = torch.from_numpy(pictures).clone(memory_format=layout).numpy()
            steps[str(layout)] = rivals.torch_step(
                model.to(memory_format=layout), "Adam", inputs, y
            )
        ours, *theirs = microseconds(steps, calls=5).values()
        name = f"{side}x{side}x{colours}, {channels[0]} and {channels[1]}, {batch}"
        row(name, f"{ours:.0f}", *(f"{time / ours:.2f}x" for time in theirs))


def many_settings() -> None:
    header("Net, batch, rule", "Rates", "`Stack` (us)", "PyTorch loop", "Our loop")
    for case, members in (MAIN_CASES[0], 32), (OTHER_CASES[1], 100):
        X, y = case.examples(case.batch)
        rule, rates = rivals.OUR_RULES[case.rule], np.geomspace(1e-5, 1e-3, members)
        torch_steps = [rivals.pytorch(case, float(lr)) for lr in rates]
        our_steps = [rivals.our_step(case.net(), rule(lr), X, y) for lr in rates]
        steps = {
            "stack": rivals.our_step(nn.Stack(case.net(), members), rule(rates[:, None]), X, y),
            "pytorch": lambda steps=torch_steps: [step() for step in steps],
            "ours": lambda steps=our_steps: [step() for step in steps],
        }
        stack, *loops = microseconds(steps, calls=10).values()
        row(case, members, f"{stack:.0f}", *(f"{time / stack:.1f}x" for time in loops))


def end_to_end() -> None:
    header("Net, batch, rule", "Data, epochs", "`train` (ms)", "Over bare steps", "Measuring twice")
    for case, name, dataset, epochs in [
        (MAIN_CASES[0], "spirals", data.spirals(), 50),
        (MAIN_CASES[1], "Fashion-MNIST at 14x14", data.fashion_mnist(size=14), 5),
        (MAIN_CASES[2], "Fashion-MNIST", data.fashion_mnist(), 5),
        (MAIN_CASES[3], "Fashion-MNIST", data.fashion_mnist(), 5),
    ]:
        *runs, bare = train_and_bare_steps(case, dataset, epochs)
        row(case, f"{name}, {epochs}", f"{runs[0] / 1000:.0f}", *(f"{t / bare:.2f}x" for t in runs))


def train_and_bare_steps(case: Case, dataset: data.Dataset, epochs: int) -> list[float]:
    """`train` as it comes, measuring only at the start and end, and steps on one ready batch."""
    rule = rivals.OUR_RULES[case.rule]

    def whole(eval_every: int | None = None) -> int:
        optimizer = rule(rivals.RATE)
        return train(case.net(), dataset, optimizer, epochs, case.batch, eval_every=eval_every).step

    steps, batch = whole(), dataset.train.sample(case.batch)

    def bare() -> None:
        step = rivals.our_step(case.net(), rule(rivals.RATE), batch.X, batch.y)
        for _ in range(steps):
            step()

    jobs = {"each epoch": whole, "start and end": lambda: whole(steps), "bare": bare}
    return list(microseconds(jobs, rounds=9, calls=1).values())


def main() -> None:
    if sys.platform == "linux":  # JAX has no setting for one thread, so keep to one core
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    torch.set_num_threads(1)
    with blas_threads(1):
        fully_connected(MAIN_CASES)
        fully_connected(OTHER_CASES)
        regressions()
        convolutional()
        many_settings()
        end_to_end()


if __name__ == "__main__":
    main()
