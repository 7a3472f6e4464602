import itertools
import multiprocessing
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from functools import partial

import numpy as np
import pytest

from course_lib import data, nn, optim, train
from course_lib.search import (
    LogUniform,
    Results,
    Trial,
    Uniform,
    coarse_to_fine,
    grid_settings,
    random_settings,
    search,
)
from tests.search.builders import build, deadly, fussy

MOONS = data.moons(200)
SPACE = {"lr": LogUniform(1e-4, 100), "l2": Uniform(0, 0.02)}


def test_random_settings_are_even_on_their_own_scale():
    lr, l2 = np.array([list(each.values()) for each in random_settings(SPACE, 6000)]).T
    for values, ends in (np.log10(lr), (-4, 2)), (l2, (0, 0.02)):
        assert np.histogram(values, 6, ends)[0] == pytest.approx([1000] * 6, rel=0.1)


def test_a_grid_has_every_combination():
    tried = [tuple(each.values()) for each in grid_settings(SPACE, 9)]
    assert np.allclose(tried, list(itertools.product([1e-4, 0.1, 100], [0, 0.01, 0.02])))


def test_the_best_trial_can_be_repeated_and_bad_ones_end_early():
    results = search(build, MOONS, SPACE, trials=20, steps=40)
    net, optimizer = build(**results.best.settings)
    accuracy = train(net, MOONS, optimizer, steps=40).val_accuracy
    assert accuracy == results.best.val_accuracy == max(t.val_accuracy for t in results.ranked)
    wild = [trial for trial in results.trials if trial.settings["lr"] > 20]
    assert wild and all(t.steps < 10 and t.val_accuracy is None for t in wild)


def test_the_test_split_is_never_read():
    sealed = data.moons(50)
    sealed.test = None
    assert len(search(build, sealed, {"lr": LogUniform(0.01, 0.1)}, 2, 5).ranked) == 2


@contextmanager
def dask_cluster(processes=True):
    distributed = pytest.importorskip("distributed")
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "dashboard_address": None,
        "protocol": "tcp",
    }
    with (
        distributed.LocalCluster(host="127.0.0.1", processes=processes, **options) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client.get_executor()


@pytest.mark.parametrize(
    "make_executor",
    [
        partial(ThreadPoolExecutor, 2),
        partial(ProcessPoolExecutor, 2, multiprocessing.get_context("spawn")),
        dask_cluster,
    ],
    ids=["threads", "processes", "dask"],
)
def test_any_executor_gives_the_same_trials_failures_included(make_executor):
    here = search(fussy, MOONS, SPACE, 12, 30)
    assert {"finished", "failed"} <= {trial.status for trial in here.trials}
    assert "RuntimeError: too much" in repr(here)
    with make_executor() as executor:
        assert search(fussy, MOONS, SPACE, 12, 30, executor=executor).trials == here.trials


def test_dask_is_sent_the_data_once_and_gives_no_warning(monkeypatch, recwarn):
    distributed, sent = pytest.importorskip("distributed"), []
    wide = MOONS.map(lambda X: np.tile(X, (1, 8000)))

    def make(lr, l2):  # as in the lessons, it holds the data too
        return nn.mlp([wide.features, 2], l2=l2), optim.SGD(lr)

    with dask_cluster(processes=False) as executor:
        client = distributed.get_client()
        send = client._send_to_scheduler

        def weigh(message):
            sent.append(len(distributed.protocol.pickle.dumps(message)))
            send(message)

        monkeypatch.setattr(client, "_send_to_scheduler", weigh)
        results = search(make, wide, SPACE, 4, 1, executor=executor)
    assert "failed" not in {trial.status for trial in results.trials}
    assert sum(size > wide.train.X.nbytes for size in sent) == 1
    assert not [each for each in recwarn if "large graph" in str(each.message)]


def test_a_dead_worker_fails_only_its_own_trial_even_in_a_later_search():
    here = search(build, MOONS, SPACE, 5, 10).trials
    doomed = [trial.number for trial in here if trial.settings["l2"] > 0.017]
    assert 0 < len(doomed) < 3
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as executor:
        trials = search(deadly, MOONS, SPACE, 5, 10, executor=executor).trials
        assert search(build, MOONS, SPACE, 1, 10, executor=executor).trials == here[:1]
    assert [t.number for t, spared in zip(trials, here, strict=True) if t != spared] == doomed
    assert "its process died" in trials[doomed[0]].reason


@pytest.mark.parametrize("make_executor", [nullcontext, partial(ThreadPoolExecutor, 2)])
def test_trials_are_independent_though_build_returns_the_same_objects(make_executor):
    net, optimizer = build(lr=1)

    def sharing(lr, l2):
        optimizer.lr, net.l2 = lr, l2
        return net, optimizer

    with make_executor() as executor:
        results = search(sharing, MOONS, SPACE, 6, 10, executor=executor)
    assert results.trials == search(build, MOONS, SPACE, 6, 10).trials


def test_a_build_that_cannot_be_sent_says_so():
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as executor:
        results = search(lambda **settings: None, MOONS, SPACE, 2, executor=executor)
    with pytest.raises(ValueError, match="no trial has finished.*(pickle|local object)"):
        _ = results.best


def test_an_interrupt_keeps_the_ended_trials_and_starts_no_further_round():
    calls = itertools.count()

    def impatient(**settings):
        if next(calls) == 3:
            raise KeyboardInterrupt
        return build(**settings)

    (results,) = coarse_to_fine(impatient, MOONS, SPACE, [(8, 10), (8, 10)])
    assert results.trials == search(build, MOONS, SPACE, 8, 10).trials[:3]
    assert "Only 3 of 8" in repr(results)


def results_with_best(**settings):
    return Results(SPACE, 1, [Trial(0, settings, "finished", 1, 0.9, 0.1)])


def test_a_best_trial_on_the_edge_is_noticed_and_a_log_range_grows_past_it():
    inside, edge = results_with_best(lr=0.1, l2=0.01), results_with_best(lr=80, l2=0.0001)
    assert inside.notices == [] and edge.edges == {"lr": "high", "l2": "low"}
    assert "The best lr lies at the high edge" in repr(edge)
    assert 0.01 < inside.narrowed()["lr"].low < 0.1 < inside.narrowed()["lr"].high < 1
    assert edge.narrowed()["lr"].high > 100 and edge.narrowed()["l2"].low == 0


def test_coarse_to_fine_searches_around_the_leaders():
    coarse, fine = coarse_to_fine(build, MOONS, {"lr": SPACE["lr"]}, [(15, 20), (5, 60)])
    narrow = fine.space["lr"]
    assert narrow.low < coarse.best.settings["lr"] < narrow.high < 1e3 * narrow.low
    assert fine.best.steps == 60


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda: LogUniform(0, 1), "above 0"),
        (lambda: Uniform(1, 1), "low < high"),
        (lambda: search(build, MOONS, {"lr": (0, 1)}), "a space looks like"),
        (lambda: search(build, MOONS, SPACE, 10, method="grid"), "4, 9, 16"),
        (lambda: search(build, MOONS, SPACE, method="best"), "method must be"),
        (lambda: search(build, MOONS, SPACE, steps=0), "steps must be"),
    ],
)
def test_misuse_is_explained(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()
