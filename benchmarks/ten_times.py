"""Time and extra memory of each tool, at its usual size and at ten times that."""

import time
import tracemalloc
from collections.abc import Callable

import numpy as np

from benchmarks.timing import Step, header, row
from course_lib import data, diagnose, gradcheck_network, nn, optim, train
from course_lib.checks import Array
from course_lib.search import LogUniform, search
from course_lib.training import blas_threads

FASHION = data.fashion_mnist(size=14)


def pictures(rows: int) -> data.Split:
    """Any number of pictures: the bundled ones, drawn again and again with a little noise."""
    rng = np.random.default_rng(rows)
    chosen = rng.integers(len(FASHION.train), size=rows)
    X: Array = FASHION.train.X[chosen]
    X += 0.1 * rng.standard_normal(X.shape, np.float32)
    return data.Split(X, FASHION.train.y[chosen])


def dataset(rows: int) -> data.Dataset:
    return data.Dataset(pictures(rows), pictures(rows * 2 // 5), FASHION.test, FASHION.classes)


def net(units: int = 128) -> nn.Network:
    return nn.mlp([FASHION.features, units, 10])


def training(rows: int) -> Step:
    examples = dataset(rows)
    return lambda: train(net(), examples, optim.Adam(), epochs=3)


def on_rows(tool: Callable[[data.Split], object]) -> Callable[[int], Step]:
    def prepare(rows: int) -> Step:
        split = pictures(rows)
        return lambda: tool(split)

    return prepare


def checking(parameters: int) -> Step:
    wide = net(parameters // (FASHION.features + 11))
    return lambda: gradcheck_network(wide, FASHION.train.X, FASHION.train.y)


def searching(trials: int, rows: int = 10_000) -> Step:
    examples, space = dataset(rows), {"lr": LogUniform(1e-3, 0.1)}
    return lambda: search(
        lambda lr: (net(), optim.Momentum(lr)), examples, space, trials=trials, steps=100
    )


def diagnosing(rows: int) -> Step:
    run = train(net(), dataset(rows), optim.SGD(1e-4), epochs=2)
    return lambda: diagnose(run)


JOBS: list[tuple[str, str, int, Callable[[int], Step]]] = [
    ("`train`, 3 epochs", "rows", 10_000, training),
    ("`predict`", "rows", 60_000, on_rows(lambda s: net().predict(s.X))),
    ("`predict_proba`", "rows", 60_000, on_rows(lambda s: net().predict_proba(s.X))),
    ("`evaluate`", "rows", 60_000, on_rows(lambda s: net().evaluate(s.X, s.y))),
    (
        "`Standardize`",
        "rows",
        60_000,
        on_rows(lambda s: data.Standardize().fit(s.X).transform(s.X)),
    ),
    ("`Whiten`", "rows", 60_000, on_rows(lambda s: data.Whiten().fit(s.X).transform(s.X))),
    ("`gradcheck_network`", "parameters", 100_000, checking),
    ("`search`", "trials", 10, searching),
    ("`search`, 10 trials", "rows", 10_000, lambda rows: searching(10, rows)),
    ("`diagnose`", "rows", 10_000, diagnosing),
]


def seconds_and_megabytes(job: Step) -> tuple[float, float, float]:
    """The time, the peak memory beyond the inputs, and how much of that is the result."""
    start = time.perf_counter()
    job()
    seconds = time.perf_counter() - start
    tracemalloc.start()
    result = job()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    kept = result.nbytes if isinstance(result, np.ndarray) else 0
    return seconds, peak / 1e6, kept / 1e6


def main() -> None:
    nn.network.keep_freed_memory = lambda: None  # its block is never touched, but would be counted
    header("Tool", "Usual size", "Seconds", "At 10x", "Working memory (MB)", "At 10x")
    for name, unit, size, prepare in JOBS:
        with blas_threads(1):
            usual, large = (seconds_and_megabytes(prepare(n)) for n in (size, 10 * size))
        times = (f"{seconds:.2f}" for seconds, _, _ in (usual, large))
        memory = (f"{peak - result:.0f}" for _, peak, result in (usual, large))
        row(name, f"{size:,} {unit}", *times, *memory)


if __name__ == "__main__":
    main()
