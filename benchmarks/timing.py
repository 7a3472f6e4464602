"""Timing rivals side by side."""

import statistics
import timeit
from collections.abc import Callable, Mapping

Step = Callable[[], object]


def microseconds(steps: Mapping[str, Step], rounds: int = 21, calls: int = 30) -> dict[str, float]:
    """Median time of each step, taking turns so that all meet the same machine load."""
    times = [
        {name: timeit.timeit(step, number=calls) for name, step in steps.items()}
        for _ in range(rounds)
    ]
    return {name: statistics.median(t[name] for t in times) / calls * 1e6 for name in steps}


def row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def header(*names: str) -> None:
    print()
    row(*names)
    print("|---" * len(names) + "|")
