import io
from itertools import islice

import numpy as np
import pytest
import tqdm
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from threadpoolctl import threadpool_info, threadpool_limits

from course_lib import data, finish, nn, optim, train, train_steps
from course_lib.training import batching, driver, side_by_side


@pytest.fixture
def moons():
    return data.moons(200)


def net():
    return nn.mlp([2, 16, 2])


class Spy(optim.SGD):
    """Calls `action(number of the step)` before each step."""

    def __init__(self, action):
        super().__init__(0.1)
        self.action, self.calls = action, 0

    def step(self, x, grad):
        self.calls += 1
        self.action(self.calls)
        super().step(x, grad)


def test_the_documented_call_learns_fashion_mnist(fashion28):
    run = train(nn.mlp([784, 100, 10]), fashion28, optim.Adam(), epochs=5, batch_size=128, seed=0)
    assert (run.status, run.step) == ("finished", 5 * 79)
    assert run.history.step == [0, 79, 158, 237, 316, 395]
    assert run.val_accuracy == np.mean(run.net.predict(fashion28.val.X) == fashion28.val.y) > 0.84


def test_the_seed_decides_the_run_and_measuring_does_not(moons):
    def losses(**options):
        return train(net(), moons, optim.Adam(), steps=9, batch_size=16, **options).losses

    assert losses(seed=1) == losses(seed=1, eval_every=1) != losses(seed=2)


def test_the_test_split_is_never_read(moons):
    moons.test = None
    assert train(net(), moons, optim.SGD()).status == "finished"


@given(st.integers(2, 70), st.integers(1, 80))
def test_an_epoch_uses_each_row_once_and_never_alone(rows, size):
    split = data.Split(np.arange(rows)[:, None], np.arange(rows))
    stream = batching.batches(split, size, np.random.default_rng(0))
    for _ in range(2):
        epoch = list(islice(stream, batching.batches_per_epoch(rows, size)))
        assert sorted(np.concatenate([y for _, y in epoch])) == list(range(rows))
        assert all((X[:, 0] == y).all() for X, y in epoch)
        assert all(min(size, 2) <= len(y) <= (3 if size == 2 else size) for _, y in epoch)


def test_update_ratio_is_the_step_over_the_weights(moons):
    before = net().tensors["linear1.W"]
    run = train(net(), moons, optim.SGD(0.1), steps=1)
    change = run.net.tensors["linear1.W"] - before
    expected = np.sqrt((change**2).sum() / (before**2).sum())
    assert run.history.update_ratio["linear1.W"][-1] == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("lr, steps", [(1e3, 50), (1e30, 50), (1e30, 1)])
def test_divergence_is_a_quiet_result(moons, lr, steps):
    run = train(net(), moons, optim.SGD(lr), steps=steps)  # a RuntimeWarning would fail the test
    assert run.status == "diverged"
    assert 1 <= run.step < 50 and np.isfinite(run.losses).all()


def test_an_interrupt_keeps_the_run_so_far(moons, capsys):
    def press_stop(step):
        if step == 8:
            raise KeyboardInterrupt

    run = train(net(), moons, Spy(press_stop), steps=100)
    whole = train(net(), moons, optim.SGD(0.1), steps=7)
    assert (run.status, run.losses, run.val_loss) == ("stopped", whole.losses, whole.val_loss)
    assert "keeping the first 7 steps" in capsys.readouterr().err


def test_a_consumer_can_stop_the_run(moons):
    def three_steps(updates):
        for run in updates:
            if run.step == 3:
                run.stop("enough")
            yield run

    run = finish(three_steps(train_steps(net(), moons, optim.SGD(), steps=50)))
    assert (run.status, run.reason, run.step, run.history.step[-1]) == ("stopped", "enough", 3, 3)


def test_side_by_side_outlasts_a_diverged_run(moons):
    runs = (train_steps(net(), moons, optim.SGD(lr), steps=20) for lr in (1e9, 0.1))
    *_, last = side_by_side(runs)
    assert [run.status for run in last] == ["diverged", "finished"]


def test_one_blas_thread_while_training_and_no_change_after(moons):
    def threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    if not threads():
        pytest.skip("this BLAS has no adjustable thread pool")
    seen = []
    with threadpool_limits(2):
        before = threads()
        train(net(), moons, Spy(lambda step: seen.append(threads())), steps=2)
        assert seen == [{1}, {1}] and threads() == before


@pytest.mark.parametrize("quiet_seconds, shown", [(0, True), (1e9, False)])
def test_only_long_runs_show_progress(moons, monkeypatch, quiet_seconds, shown):
    screen, real = io.StringIO(), tqdm.tqdm
    monkeypatch.setattr(tqdm, "tqdm", lambda **options: real(file=screen, disable=False, **options))
    monkeypatch.setattr(driver, "QUIET_SECONDS", quiet_seconds)
    train(net(), moons, optim.SGD(), steps=7)
    assert ("7/7" in screen.getvalue()) == shown


def spoil(split, attribute, index, value):
    def change(dataset):
        getattr(getattr(dataset, split), attribute)[index] = value

    return change


@pytest.mark.parametrize(
    "change, options, message",
    [
        (spoil("train", "X", (150, 1), np.inf), {}, r"train.X\[150, 1\] is inf"),
        (spoil("val", "X", (3, 0), np.nan), {}, r"val.X\[3, 0\] is nan"),
        (spoil("train", "y", 199, 2), {}, "must lie in 0..1"),
        (None, {"epochs": 0}, "epochs must be"),
        (None, {"epochs": 1.5}, "epochs must be"),
        (None, {"epochs": 1, "steps": 1}, "not both"),
        (None, {"batch_size": 0}, "batch_size must be"),
        (None, {"threads": 0}, "threads must be"),
        (None, {"optimizer": optim.SGD}, "such as SGD"),
        (None, {"dataset": (1, 2)}, "must be a data.Dataset"),
    ],
)
def test_bad_input_is_named_before_any_weight_changes(moons, change, options, message):
    if change:
        change(moons)
    model = net()
    with pytest.raises((ValueError, TypeError), match=message):
        train(model, **{"dataset": moons, "optimizer": optim.SGD()} | options)
    assert_array_equal(model.params, net().params)
