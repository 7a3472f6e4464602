"""The parts: ordinary runs, and faults planted into the sound ones."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, cycle, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.diagnosis import (
    data_faults,
    held_out,
    network_faults,
    regression,
    sources,
    training_faults,
    truth,
)
from benchmarks.diagnosis.setups import Setup, ordinary, pick
from benchmarks.diagnosis.ways import Way, ways_in
from course_lib.training import Run

PARTS = ("tuning", "held-out", "regression-tuning", "regression-held-out")
COMMON_WAYS = ways_in(network_faults, training_faults, data_faults)
REGRESSION_WAYS = regression.shared_ways() + ways_in(regression)
CAUSES = tuple(dict.fromkeys(way.cause for way in COMMON_WAYS + REGRESSION_WAYS))
ORDINARY_RUNS = 96
RUNS_ON_HELD_OUT_DATA = 40  # of the held-out part's ordinary runs
SICK_PER_CAUSE = 9
TRIES_PER_CAUSE = 60


class Case(NamedTuple):
    """`truth` is one of `CAUSES`, or else:

    - "healthy" or "unsound" for a run without a fault, as it compares with the baseline;
    - "harmless" for a fault that did no clear harm;
    - "unclear" for one that did, but not in the way that its cause's name says.
    """

    description: str
    truth: str
    run: Run


@dataclass(eq=False)
class Original:
    """An ordinary run, which is trained when first needed."""

    setup: Setup

    @cached_property
    def run(self) -> Run:
        return self.setup.train()

    @cached_property
    def baseline(self) -> float:
        return truth.baseline(self.setup.dataset)

    @cached_property
    def is_sound(self) -> bool:
        return truth.is_sound(self.run, self.baseline)

    def case(self) -> Case:
        scores = f"score {truth.score(self.run):.3f}, baseline {self.baseline:.3f}"
        label = "healthy" if self.is_sound else "unsound"
        return Case(f"no fault | {self.setup} | {scores}", label, self.run)


def cases(
    part: str = "tuning", seed: int = 0, cifar: str | Path | None = None, only: str | None = None
) -> Iterator[Case]:
    """Train and yield a part's cases. `only` keeps one cause's, or with "healthy" the unfaulted."""
    if part not in PARTS:
        raise ValueError(f"part must be one of {PARTS}, but it is {part!r}")
    if only not in (None, "healthy", *CAUSES):
        raise ValueError(f"only must be 'healthy' or one of {CAUSES}, but it is {only!r}")

    def stream(name: str) -> np.random.Generator:  # its own, so that `only` changes no case
        return np.random.default_rng([seed, zlib.crc32(f"{part} {name}".encode())])

    data, ways = sources.common_sources(), COMMON_WAYS
    if cifar:
        data.append(sources.cifar(Path(cifar)))
    own: list[sources.Source] = []
    if part == "held-out":
        own = list(islice(cycle(held_out.sources()), RUNS_ON_HELD_OUT_DATA))
        ways = ways_in(held_out) + ways
    if part.startswith("regression"):
        is_held_out, ways = part.endswith("held-out"), REGRESSION_WAYS
        data = regression.held_out_sources() if is_held_out else regression.tuning_sources()
    rng = stream("ordinary")
    drawn = islice(chain(own, cycle(data)), ORDINARY_RUNS)
    originals = [Original(ordinary(source, rng)) for source in drawn]

    if only in (None, "healthy"):
        yield from (original.case() for original in originals)
    for cause in CAUSES:
        if only in (None, cause):
            yield from planted(
                [way for way in ways if way.cause == cause], originals, stream(cause)
            )


def planted(ways: list[Way], originals: list[Original], rng: np.random.Generator) -> Iterator[Case]:
    """Take one cause's ways in turn, each time on another original, until enough runs are sick."""
    hosts = {
        way: [host for host in rng.permutation(originals) if way.fits(host.setup)] for way in ways
    }
    sick: set[Original] = set()
    for way in islice(cycle(ways), TRIES_PER_CAUSE):
        queue = hosts[way]
        host = next((host for host in queue if host not in sick and host.is_sound), None)
        if host is None:
            continue
        queue.remove(host)
        if case := plant(way, host, rng):
            yield case
            if case.truth == way.cause:
                sick.add(host)
        if len(sick) == SICK_PER_CAUSE:
            return


def plant(way: Way, host: Original, rng: np.random.Generator) -> Case | None:
    """One faulted run, or None if the twin that it needs is not sound."""
    severity, setup, twin = pick(rng, way.severities), host.setup, host.run
    if way.twin:
        setup = way.twin(setup, severity)
        twin = setup.train()
        if not truth.is_sound(twin, host.baseline):
            return None
    faulted = way.plant(setup, severity)
    run = faulted.train()
    outcome = "diverged" if run.status == "diverged" else f"score {truth.score(run):.3f}"
    fault = way.plant.__doc__.format(severity)
    description = f"{fault} | {faulted} | {outcome}, twin {truth.score(twin):.3f}"
    return Case(description, way.truth(run, twin), run)
