import numpy as np
import pytest
from numpy.testing import assert_allclose

from course_lib import optim

LIKE_PYTORCH = {
    "step": optim.StepDecay(0.1, every=4, factor=0.3),
    "exponential": optim.ExponentialDecay(0.1, k=0.2),
    "cosine": optim.Cosine(0.1, steps=12, end=0.01),
    "warm_up": optim.WarmUp(optim.Cosine(0.1, 8), steps=4),
}


@pytest.mark.parametrize("name", LIKE_PYTORCH)
def test_rates_and_steps_match_pytorch(reference, name):
    case, schedule = reference(f"schedule_{name}"), LIKE_PYTORCH[name]
    assert_allclose([schedule(t) for t in range(12)], case.rates)
    x, optimizer = np.zeros(3), optim.Scheduled(optim.Adam(), lr=schedule)
    for grad in case.grads:
        optimizer.step(x, grad)
    assert_allclose(x, case.end)


def test_inverse_decay_and_a_cosine_past_its_end():
    assert [optim.InverseDecay(6, k=0.5)(t) for t in (0, 2, 4)] == [6, 3, 2]
    assert optim.Cosine(1, steps=10, end=0.2)(25) == 0.2


def test_momentum_can_be_warmed_up():
    x, inner = np.zeros(1), optim.Momentum(lr=1)
    optimizer, used = optim.Scheduled(inner, momentum=optim.WarmUp(0.9, 4, start=0.5)), []
    for _ in range(5):
        optimizer.step(x, np.ones(1))
        used.append(inner.momentum)
    assert used == pytest.approx([0.6, 0.7, 0.8, 0.9, 0.9])


def test_a_schedule_that_leaves_the_range_stops_before_it_moves_x():
    x = np.zeros(1)
    with pytest.raises(ValueError, match="lr must be at least 0"):
        optim.Scheduled(optim.SGD(), lr=lambda t: -1).step(x, np.ones(1))
    assert x == 0


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda: optim.Scheduled(optim.SGD(), momentum=abs), "no setting named 'momentum'"),
        (lambda: optim.Scheduled(optim.SGD(), lr=0.1), "function of the step"),
        (lambda: optim.Scheduled(optim.SGD, lr=abs), "not its class"),
        (lambda: optim.Cosine(0.1, 0), "steps must be"),
        (lambda: optim.ExponentialDecay(0.1, -1), "k must be"),
    ],
)
def test_misuse_is_explained(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()
