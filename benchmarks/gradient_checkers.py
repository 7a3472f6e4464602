"""Three gradient checkers on the same right and wrong gradients, and our time on large nets."""

import time
from collections import Counter
from typing import Any

import numpy as np
import torch

from course_lib import data, gradcheck, gradcheck_network, nn
from tests.analysis.gradient_suite import Case, cases

SEEDS = range(100, 105)  # not the seeds of the tests


def textbook(case: Case) -> str:
    """Central differences in float64 with h = 1e-5; a relative error above 1e-4 is a bug."""
    x, h = case.x.astype(float), 1e-5
    for index in np.ndindex(x.shape):
        step = np.zeros_like(x)
        step[index] = h
        slope, claimed = (case.f(x + step) - case.f(x - step)) / (2 * h), case.grad[index]
        if not abs(slope - claimed) <= 1e-4 * max(abs(slope), abs(claimed)):
            return "bug"
    return "ok"


def pytorch(case: Case) -> str:
    """torch.autograd.gradcheck with its defaults, on a float64 input."""

    class Function(torch.autograd.Function):
        @staticmethod
        def forward(context: Any, x: torch.Tensor) -> torch.Tensor:
            return torch.tensor(float(case.f(x.detach().numpy().copy())), dtype=torch.float64)

        @staticmethod
        def backward(context: Any, dy: torch.Tensor) -> torch.Tensor:
            return dy * torch.tensor(case.grad, dtype=torch.float64)

    x = torch.tensor(case.x, dtype=torch.float64, requires_grad=True)
    return "ok" if torch.autograd.gradcheck(Function.apply, x, raise_exception=False) else "bug"


def ours(case: Case) -> str:
    return gradcheck(case.f, case.x, case.grad).verdict


def main() -> None:
    suite = [case for seed in SEEDS for case in cases(seed)]
    right = sum(case.right for case in suite)
    print(f"| Checker | False alarms, of {right} | Bugs passed, of {len(suite) - right} ", end="")
    print("| Inconclusive: right, wrong |\n|---|---|---|---|")
    for checker in ours, textbook, pytorch:
        with np.errstate(all="ignore"):
            seen = Counter((case.right, checker(case)) for case in suite)
        unsure = f"{seen[True, 'inconclusive']}, {seen[False, 'inconclusive']}"
        print(f"| {checker.__name__} | {seen[True, 'bug']} | {seen[False, 'ok']} | {unsure} |")

    train = data.fashion_mnist().train
    print("\n| Network | Parameters | Verdict | Seconds |\n|---|---|---|---|")
    for name, net in {
        "784-128-10": nn.mlp([784, 128, 10]),
        "784-100x3-10, batch norm, dropout": nn.mlp([784, 100, 100, 100, 10], nn.relu, True, 0.5),
        "784-1280-10": nn.mlp([784, 1280, 10]),
    }.items():
        start = time.perf_counter()
        verdict = gradcheck_network(net, train.X, train.y).verdict
        print(f"| {name} | {net.params.size:,} | {verdict} | {time.perf_counter() - start:.1f} |")


if __name__ == "__main__":
    main()
