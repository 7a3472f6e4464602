import numpy as np
import pytest
from numpy.testing import assert_array_equal

from course_lib import data, nn, optim, train, train_steps

MOONS = data.moons(60)


def three_steps(lr=0.1):
    return train_steps(nn.mlp([2, 8, 2], batchnorm=True), MOONS, optim.SGD(lr), steps=3)


def take_all_but_leave_open(updates):
    next(updates), next(updates)


ENDINGS = {
    "exhausted": lambda run, updates: list(updates),
    "at its last step": lambda run, updates: take_all_but_leave_open(updates),
    "closed": lambda run, updates: updates.close(),
    "stopped": lambda run, updates: run.stop("enough"),
}


@pytest.mark.parametrize("ending", ENDINGS)
def test_later_training_changes_neither_the_last_net_nor_the_record(ending):
    updates = three_steps()
    run = next(updates)
    assert run.last_net is run.net
    ENDINGS[ending](run, updates)
    logits = run.net.logits(MOONS.val.X)

    train(run.net, MOONS, optim.SGD(0.1), steps=5)
    updates.close()

    assert not np.allclose(run.net.logits(MOONS.val.X), logits)
    assert_array_equal(run.last_net.logits(MOONS.val.X), logits)
    assert run.last_net.evaluate(MOONS.val.X, MOONS.val.y) == (run.val_loss, run.val_accuracy)


def test_a_diverged_run_keeps_the_network_that_blew_up():
    *_, run = three_steps(lr=1e20)
    blown = run.net.params.copy()
    run.net.restore(run.first_net)
    assert run.status == "diverged"
    assert_array_equal(run.last_net.params, blown)


def test_a_dropped_run_is_measured_only_if_it_is_read(monkeypatch):
    updates = three_steps()
    run = next(updates)
    with monkeypatch.context() as patch:
        patch.setattr(nn.Network, "evaluate", lambda *_: pytest.fail("it was measured"))
        updates.close()
    assert (run.status, run.history.step) == ("stopped", [0, 1])
