"""Train one part's runs, diagnose them, and print the results as Markdown."""

import argparse
from pathlib import Path

from joblib import Parallel, delayed

from benchmarks.diagnosis.parts import CAUSES, PARTS, cases
from benchmarks.diagnosis.report import examine, summary
from course_lib.training import blas_threads


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.diagnosis", description=__doc__)
    add = parser.add_argument
    add("--part", choices=PARTS, default="tuning", help="never tune on a held-out part")
    add("--seed", type=int, default=0, help="draws fresh settings and splits")
    add("--cifar", type=Path, metavar="PATH", help="adds CIFAR-10, from its archive or folder")
    add("--workers", type=int, default=2, help="processes that diagnose")
    add("--only", choices=[*CAUSES, "healthy"], metavar="CAUSE", help="one of: %(choices)s")
    add("--misses", action="store_true", help="print each missed case and its diagnosis")
    options = parser.parse_args()
    if options.seed < 0 or options.workers < 1:
        parser.error("--seed must be at least 0, and --workers at least 1")

    with blas_threads():  # all training ends first, so that it slows no diagnosis
        trained = list(cases(options.part, options.seed, options.cifar, options.only))
    results = Parallel(options.workers, max_nbytes=None)(map(delayed(examine), trained))
    for result in results:
        if options.misses and result.is_miss:
            print(f"### {result.truth}, called {result.verdict}")
            print(f"\n{result.description}\n\n{result.text}\n")
    print(summary(results))


if __name__ == "__main__":
    main()
