"""The regression parts: their data, and the faults that only a regression can have."""

from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn import datasets
from statsmodels import datasets as tables

from benchmarks.diagnosis import data_faults, network_faults, training_faults
from benchmarks.diagnosis.setups import Setup
from benchmarks.diagnosis.sources import Source, with_splits
from benchmarks.diagnosis.ways import Way, way, ways_in
from course_lib import data, nn
from course_lib.checks import Array
from course_lib.data import Split
from course_lib.nn.loss_inputs import Loss


def source(name: str, table: pd.DataFrame, target: str, *unused: str) -> Source:
    table = table.dropna()
    X = pd.get_dummies(table.drop(columns=[target, *unused]))
    return Source(name, X.to_numpy(float), table[target].to_numpy(float), is_regression=True)


def tuning_sources() -> list[Source]:
    schools, marriages = tables.star98.load_pandas().data, tables.fair.load_pandas().data
    schools = schools.assign(passed=schools["NABOVE"] / (schools["NABOVE"] + schools["NBELOW"]))
    tumours = datasets.load_breast_cancer(as_frame=True).data
    return [
        source("diabetes", datasets.load_diabetes(as_frame=True, scaled=False).frame, "target"),
        source("penguins' mass", pd.read_csv(data.PENGUINS_CSV), "body_mass_g"),
        source("schools' pass rate", schools, "passed", "NABOVE", "NBELOW"),
        source("alcohol in wine", datasets.load_wine(as_frame=True).data, "alcohol"),
        source("years married", marriages, "yrs_married"),
        source("tumours' area error", tumours, "area error", "radius error", "perimeter error"),
        source("a digit's pixel", datasets.load_digits(as_frame=True).data, "pixel_4_4"),
    ]


def held_out_sources() -> list[Source]:
    """Nothing is ever tuned to these."""
    names = "anes96", "randhie", "grunfeld", "modechoice", "macrodata", "sunspots"
    voters, patients, firms, trips, economy, sun = (
        getattr(tables, name).load_pandas().data for name in names
    )
    years = pd.DataFrame({f"{n} years before": sun["SUNACTIVITY"].shift(n) for n in range(10)})
    return [
        source("party, from 0 to 6", voters, "PID", "vote"),
        source("doctor's visits", patients, "mdvis"),
        source("firms' investment", firms, "invest"),
        source("a trip's cost", trips, "invc", "individual", "gc"),
        source("unemployment", economy, "unemp"),
        source("sunspots", years, "0 years before"),
        source("irises' sepals", datasets.load_iris(as_frame=True).data, "sepal length (cm)"),
    ]


def with_targets(setup: Setup, mean: float, spread: float) -> Setup:
    dataset = with_splits(setup.dataset, lambda split: Split(split.X, mean + spread * split.y))
    return replace(setup, dataset=dataset)


@way("unscaled targets", severities=[100, 10_000, 1_000_000])
def large_targets(setup: Setup, size: float) -> Setup:
    """targets of about {}"""
    return with_targets(setup, size, size / 3)


@way("unscaled targets", severities=[1e-2, 1e-3, 1e-5])
def small_targets(setup: Setup, spread: float) -> Setup:
    """targets with a spread of {}"""
    return with_targets(setup, 0, spread)


@way("unscaled targets", severities=[20, 273, 2000])
def offset_targets(setup: Setup, mean: float) -> Setup:
    """targets with a mean of {}"""
    return with_targets(setup, mean, 1)


@way("outliers in the targets", severities=[10, 30, 100])
def wild_targets(setup: Setup, size: float) -> Setup:
    """one target in twenty is off by about {} spreads"""
    rng = setup.rng()

    def spoil(split: Split) -> Split:
        slips = (rng.random(len(split)) < 0.05) * rng.normal(0, size, len(split))
        return Split(split.X, split.y + slips)

    return replace(setup, dataset=with_splits(setup.dataset, spoil))


@way("outliers in the targets", severities=[20, 99, 999])
def coded_gaps(setup: Setup, code: float) -> Setup:
    """one training target in fifty is missing, and written as {}"""
    train = setup.dataset.train
    y = np.where(np.arange(len(train)) % 50, train.y, code)
    return data_faults.with_train(setup, train.X, y)


@way("activation before the loss", severities=["relu", "sigmoid", "tanh"])
def activated_outputs(setup: Setup, name: str) -> Setup:
    """{} on the outputs"""
    return network_faults.with_last(setup, getattr(nn, name))


@way("leak", severities=[0.02, 0.1, 0.3])
def measured_afterwards(setup: Setup, noise: float) -> Setup:
    """a column is the target, with noise of {}"""
    return data_faults.with_column(setup, lambda y: y + setup.rng().normal(0, noise, len(y)))


@way("leak")
def sorted_ids(setup: Setup, _: None) -> Setup:
    """a column numbers the rows in order of their targets"""
    return data_faults.with_column(setup, lambda y: y.argsort().argsort())


@way("splits differ", severities=[1, 3])
def shifted_targets(setup: Setup, shift: float) -> Setup:
    """the validation targets are higher by {} spreads"""
    val = setup.dataset.val
    return replace(setup, dataset=replace(setup.dataset, val=Split(val.X, val.y + shift)))


def squared_error_with(slope: str) -> Loss:
    def loss(outputs: Array, targets: Array) -> tuple[float, Array]:
        error = outputs - targets
        slopes = {"negated": -2 * error, "absolute": 2 * abs(error), "squared": error**2}
        return float(np.mean(error**2)), slopes[slope] / error.size

    return loss


@way("wrong loss gradient", severities=["negated", "absolute", "squared"])
def wrong_slope(setup: Setup, slope: str) -> Setup:
    """the loss returns the {} error as its gradient"""
    return replace(setup, loss=squared_error_with(slope))


def shared_ways() -> list[Way]:
    """Those of the classification parts that need no classes."""
    for_classes = "rare class", "leak", "splits differ", "activation before the loss"
    ways = ways_in(network_faults, training_faults, data_faults)
    renamed = {"labels out of step": "targets out of step"}
    return [
        *(
            replace(w, cause=renamed.get(w.cause, w.cause))
            for w in ways
            if w.cause not in for_classes
        ),
        data_faults.raw_validation,
        data_faults.reordered_columns,
    ]
