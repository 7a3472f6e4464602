"""How often `diagnose` names the planted fault, on data, nets and seeds that it was not tuned on.

It was tuned on 14x14 Fashion-MNIST, three spirals and a random teacher network, with ReLU nets of
32 to 64 units under Momentum and Adam. A healthy run has no planted fault and the best of four
learning rates. A run counts as sick if it diverges, or ends at least five points of validation
accuracy below its healthy twin.
"""

from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import cache, partial
from itertools import product

import numpy as np
from sklearn import datasets

from course_lib import Run, data, diagnose, nn, optim
from course_lib.lessons.clinic.faults import FAULTS, Setup

SEEDS = 2000, 2001, 2002
DATA = "digits", "hypercube", "fashion 28x28", "five spirals", "breast cancer"
RECIPES = [  # one for each seed
    Setup(hidden=(80, 40), rule=optim.Nesterov, lr=0.02),
    Setup(hidden=(56,) * 3, rule=partial(optim.RMSProp, decay=0.9), lr=0.003, l2=1e-4),
    Setup(hidden=(100, 100), activation=nn.leaky_relu, rule=optim.SGD, lr=0.2, keep_prob=0.9),
]


@cache
def load(name: str) -> data.Dataset:
    if name == "fashion 28x28":
        return data.fashion_mnist()
    if name == "five spirals":
        return data.spirals(2000, classes=5, turns=0.5, seed=7)
    X, y = {
        "digits": partial(datasets.load_digits, return_X_y=True),
        "breast cancer": partial(datasets.load_breast_cancer, return_X_y=True),
        "hypercube": partial(
            datasets.make_classification, 6000, 30, n_informative=12, n_classes=3, random_state=0
        ),
    }[name]()
    return data.from_arrays(X, y, val=0.3, test=0).preprocessed(data.Standardize())


def tuned(setup: Setup, source: data.Dataset) -> tuple[Setup, Run]:
    setups = [replace(setup, lr=setup.lr * factor) for factor in (0.3, 1, 3, 10)]
    runs = ((each, each.run(source)) for each in setups)
    return min(runs, key=lambda pair: np.nan_to_num(pair[1].val_loss, nan=np.inf))


def examine(name: str, number: int) -> list[tuple[str, str]]:
    """(truth, first cause) for each sick run, and for each distinct healthy twin."""
    source, rng = load(name), np.random.default_rng(SEEDS[number])
    base, outcomes = replace(RECIPES[number], seed=SEEDS[number]), []
    twins: dict[Setup, tuple[Setup, Run]] = {}
    for fault_name, fault in FAULTS.items():
        severity = rng.random()
        host = fault.host(base, severity)
        if host not in twins:
            twins[host] = tuned(host, source)
            outcomes.append(("healthy", diagnose(twins[host][1]).verdict))
        setup, twin = twins[host]
        run = fault.plant(setup, severity).run(source)
        is_sick = run.status == "diverged" or run.val_accuracy <= twin.val_accuracy - 0.05
        outcomes.append((fault_name, diagnose(run).verdict) if is_sick else ("harmless", ""))
    return outcomes


def main() -> None:
    with ProcessPoolExecutor(2) as pool:
        batches = pool.map(examine, *zip(*product(DATA, range(len(SEEDS))), strict=True))
        counts = Counter(outcome for batch in batches for outcome in batch)
    print("| Planted | Runs | Named first | Named instead |\n|---|---|---|---|")
    rows = {}
    for truth in [*FAULTS, "healthy"]:
        rows[truth] = row = Counter({said: n for (t, said), n in counts.items() if t == truth})
        others = ", ".join(f"{said} ({n})" for said, n in row.most_common() if said != truth)
        print(f"| {truth} | {row.total()} | {row[truth]} | {others} |")
    healthy = rows.pop("healthy")
    right, sick = sum(row[t] for t, row in rows.items()), sum(r.total() for r in rows.values())
    print(f"\nFirst cause right: {right} of {sick} sick runs ({right / sick:.1%}).")
    print(f"Called sick: {healthy.total() - healthy['healthy']} of {healthy.total()} healthy runs.")
    print(f"Left out: {counts['harmless', '']} faults that did less than five points of harm.")


if __name__ == "__main__":
    main()
