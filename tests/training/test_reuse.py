import copy
import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from course_lib import data, finish, nn, optim, train, train_steps
from course_lib.training import early_stopping, side_by_side

MOONS = data.moons(60)


class OwnMomentum:
    velocity = 0

    def step(self, x, grad):
        self.velocity = 0.9 * self.velocity - 0.1 * grad
        x += self.velocity


def cosine(rule=optim.SGD):
    return optim.Scheduled(rule(), lr=optim.Cosine(0.1, steps=6))


def new_net(seed=0):
    return nn.mlp([2, 8, 2], seed=seed)


def fit(net, optimizer, steps=3):
    return train(net, MOONS, optimizer, steps=steps)


WITH_STATE = [cosine, optim.Momentum, optim.Nesterov, optim.AdaGrad, optim.Adam, OwnMomentum]


@pytest.mark.parametrize("make", WITH_STATE)
@pytest.mark.parametrize("passed_on", [lambda used: used, copy.deepcopy], ids=["itself", "copied"])
def test_state_from_another_network_is_refused_before_any_step(make, passed_on):
    optimizer, net = make(), new_net()
    fit(net.copy(), optimizer, steps=6)
    with pytest.raises(ValueError, match="make a new optimizer for each network"):
        fit(net, passed_on(optimizer))
    assert_array_equal(net.params, new_net().params)


def test_a_new_wrapper_does_not_hide_a_used_rule():
    rule = optim.Adam()
    fit(new_net(), cosine(lambda: rule))
    with pytest.raises(ValueError, match="inside it too"):
        fit(new_net(), cosine(lambda: rule))


def test_runs_side_by_side_cannot_share_state():
    shared = optim.Adam()
    runs = [train_steps(new_net(seed), MOONS, shared, steps=3) for seed in (0, 1)]
    with pytest.raises(ValueError, match="another network"):
        list(side_by_side(runs))


def test_plain_sgd_serves_any_number_of_networks():
    shared = optim.SGD(0.1)
    assert fit(new_net(), shared).losses == fit(new_net(), shared).losses


@pytest.mark.parametrize("make", WITH_STATE)
@pytest.mark.parametrize(
    "resume",
    [
        lambda run: (run.net, run.optimizer),
        lambda run: (run.last_net, run.optimizer),
        lambda run: pickle.loads(pickle.dumps((run.net, run.optimizer))),
    ],
    ids=["itself", "a copy", "saved and loaded"],
)
def test_going_on_with_the_same_network_is_one_longer_run(make, resume):
    halves, whole = fit(*resume(fit(new_net(), make()))), fit(new_net(), make(), steps=6)
    np.testing.assert_allclose(halves.net.params, whole.net.params, atol=1e-5)


def test_a_network_that_was_restored_or_edited_keeps_its_optimizer():
    net, optimizer = new_net(), optim.Adam(0.5)
    finish(early_stopping(train_steps(net, MOONS, optimizer, steps=9)))
    net.params *= 0.5
    assert fit(net, optimizer).status == "finished"


def test_a_second_run_can_be_tried_again_on_its_own_start_or_another():
    first = fit(new_net(), optim.Adam())
    second = fit(first.net, first.optimizer)
    again = fit(second.first_net.copy(), copy.deepcopy(second.first_optimizer))
    assert again.losses == second.losses
    assert fit(new_net(1), copy.deepcopy(second.first_optimizer)).status == "finished"


def test_a_schedule_that_has_run_out_stops_the_next_run_and_its_advice_works():
    net, optimizer = new_net(), cosine(optim.Momentum)
    first = fit(net, optimizer, steps=6)
    second = fit(net, optimizer)
    assert (second.status, second.step, second.val_loss) == ("stopped", 0, first.val_loss)
    assert "make a new optim.Scheduled" in repr(second)
    assert fit(net, cosine(lambda: optimizer.optimizer)).train_loss < first.train_loss


@pytest.mark.parametrize("lr", [optim.Cosine(0.1, 3, end=0.01), lambda t: 0.1 * (t != 3)])
def test_a_schedule_with_some_rate_left_goes_on(lr):
    first = fit(new_net(), optim.Scheduled(optim.SGD(), lr=lr))
    assert fit(first.net, first.optimizer).status == "finished"
