import numpy as np
import pytest

from course_lib import data, finish, nn, optim, train, train_steps
from course_lib.training import early_stopping, stop_on_blowup

NOISY = data.moons(60).with_label_noise(0.3)


def overfitting(optimizer=None, steps=600):
    net = nn.mlp([2, 64, 64, 2], batchnorm=True)
    return train_steps(net, NOISY, optimizer or optim.Adam(0.01), steps=steps, eval_every=10)


def assert_restored(run):
    best = int(np.nanargmin(run.history.val_loss[1:])) + 1
    assert run.kept == best < len(run.history.step) - 1
    assert run.net.evaluate(NOISY.val.X, NOISY.val.y) == (run.val_loss, run.val_accuracy)
    train(run.net, NOISY, optim.SGD(0.1), steps=2)
    assert run.last_net.evaluate(NOISY.val.X, NOISY.val.y) == (run.val_loss, run.val_accuracy)


def test_early_stopping_waits_then_restores_weights_and_statistics():
    run = finish(early_stopping(overfitting(), patience=4))
    assert run.status == "stopped" and len(run.history.step) - 1 == run.kept + 4
    assert_restored(run)


def interrupt(t):
    if t == 305:
        raise KeyboardInterrupt
    return 0.01


@pytest.mark.parametrize(
    "lr, status",
    [
        (lambda t: 0.01, "finished"),
        (lambda t: 0.01 if t < 305 else 1e30, "diverged"),
        (interrupt, "stopped"),
    ],
)
def test_the_best_is_restored_however_the_run_ends(lr, status):
    run = finish(early_stopping(overfitting(optim.Scheduled(optim.Adam(), lr=lr)), patience=999))
    assert run.status == status
    assert_restored(run)


def test_a_blowup_stops_at_the_first_tripled_loss():
    run = finish(stop_on_blowup(overfitting(optim.Adam(1))))
    assert run.status == "stopped" and max(run.losses[:-1]) <= 3 * run.losses[0] < run.losses[-1]
    assert finish(stop_on_blowup(overfitting(steps=50))).status == "finished"
