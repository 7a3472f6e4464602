"""`import course_lib` against `import numpy`, each in a fresh interpreter."""

import os
import statistics
import subprocess
import sys
import tempfile

from benchmarks.timing import header, row

CODE = "from time import perf_counter as now; start = now(); import {}; print(now() - start)"


def main() -> None:
    with tempfile.TemporaryDirectory() as cache:
        # Both packages get compiled files, as after an install; the median skips their making.
        env = os.environ | {"PYTHONPYCACHEPREFIX": cache, "PYTHONDONTWRITEBYTECODE": ""}
        commands = [[sys.executable, "-c", CODE.format(name)] for name in ("numpy", "course_lib")]
        rounds = [[float(subprocess.check_output(c, env=env)) for c in commands] for _ in range(15)]
    numpy, ours = (1000 * statistics.median(times) for times in zip(*rounds, strict=True))
    header("`import numpy` (ms)", "`import course_lib` (ms)", "Ratio")
    row(f"{numpy:.0f}", f"{ours:.0f}", f"{ours / numpy:.2f}x")


if __name__ == "__main__":
    main()
