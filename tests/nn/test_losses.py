from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose

from course_lib import nn


@pytest.mark.parametrize("dtype, tolerance", [(np.float64, 1e-12), (np.float32, 1e-5)])
def test_cross_entropy_matches_pytorch(reference, dtype, tolerance):
    case = reference("cross_entropy")
    logits = case.logits.astype(dtype)
    logits.flags.writeable = False
    loss, grad = nn.softmax_cross_entropy(logits, case.labels)
    assert loss == pytest.approx(case.loss, rel=tolerance)
    assert grad.dtype == dtype
    assert_allclose(grad, case.grad, atol=tolerance)


def test_cross_entropy_is_exact_on_huge_logits():
    loss, grad = nn.softmax_cross_entropy(np.float32([[1e4, -1e4]]), [1])
    assert loss == 2e4
    assert grad.tolist() == [[1, -1]]


@given(arrays(float, (3, 4), elements=st.floats(-500, 500)), st.floats(-1e3, 1e3))
def test_cross_entropy_ignores_a_shift_of_all_logits(logits, shift):
    loss, grad = nn.softmax_cross_entropy(logits, [0, 1, 3])
    assert nn.softmax_cross_entropy(logits + shift, [0, 1, 3])[0] == pytest.approx(loss, abs=1e-9)
    assert_allclose(3 * grad + np.eye(4)[[0, 1, 3]], nn.softmax(logits), atol=1e-12)


@pytest.mark.parametrize(
    "labels, message",
    [
        ([1, 3], "must lie in 0..2, but they run from 1 to 3"),
        ([-1, 0], "from -1 to 0"),
        ([0.0, 1.0], "must be integers"),
        ([[0], [1]], "one label per example"),
        ([0], "one label per example"),
    ],
)
def test_bad_labels_are_named(labels, message):
    with pytest.raises((ValueError, TypeError), match=message):
        nn.softmax_cross_entropy(np.zeros((2, 3)), labels)


def test_an_empty_batch_is_refused():
    with pytest.raises(ValueError, match="empty"):
        nn.softmax_cross_entropy(np.zeros((0, 3)), [])


def test_l2():
    penalty, grad = nn.l2(np.float32([[3, 4]]), np.float64(0.5))
    assert (penalty, grad.tolist(), grad.dtype) == (6.25, [[1.5, 2]], np.float32)
    with pytest.raises(ValueError, match="L2 strength must be at least 0"):
        nn.l2(np.ones(2), -1.0)


WEIGHTS = [1, 5, 0.5, 2]
OTHERS = {
    "weighted": partial(nn.cross_entropy, class_weights=WEIGHTS),
    "smoothed": partial(nn.cross_entropy, label_smoothing=0.2),
    "both": partial(nn.cross_entropy, class_weights=WEIGHTS, label_smoothing=0.2),
    "squared_error": nn.squared_error,
    "huber": partial(nn.huber, delta=np.float64(1.5)),
}


@pytest.mark.parametrize("dtype, tolerance", [(np.float64, 1e-12), (np.float32, 1e-5)])
@pytest.mark.parametrize("name", OTHERS)
def test_the_other_losses_match_pytorch(reference, name, dtype, tolerance):
    case = reference(f"loss_{name}")
    outputs = case.outputs.astype(dtype)
    outputs.flags.writeable = case.y.flags.writeable = False
    loss, grad = OTHERS[name](outputs, case.y)
    assert type(loss) is float and loss == pytest.approx(case.loss, rel=tolerance)
    assert grad.dtype == dtype
    assert_allclose(grad, case.grad, atol=tolerance)


@pytest.mark.parametrize("outputs", [[1.0, 2], [[1.0], [2]]])
@pytest.mark.parametrize("targets", [[1, 4], [[1], [4]]])
def test_a_row_and_a_column_never_broadcast(outputs, targets):
    loss, grad = nn.squared_error(outputs, targets)
    assert (loss, grad.shape, grad.ravel().tolist()) == (2, np.shape(outputs), [0, -2])


@pytest.mark.parametrize(
    "loss, y, message",
    [
        (nn.squared_error, [1.0, 2], "3 output.* and 1 target"),
        (nn.squared_error, np.ones((3, 2)), "one row per example"),
        (partial(nn.huber, delta=0), np.ones((2, 3)), "delta must be above 0"),
        (partial(nn.cross_entropy, class_weights=[1, 2]), [0, 1], "each of the 3 classes"),
        (partial(nn.cross_entropy, class_weights={0: 1, 1: 2, 2: 1}), [0, 1], "must list one"),
        (partial(nn.cross_entropy, class_weights=[1, 0, 1]), [1, 1], "above 0"),
        (partial(nn.cross_entropy, label_smoothing=10), [0, 1], "below 1"),
        (nn.cross_entropy, [0.5, 1.5], 'task="regression"'),
    ],
)
def test_bad_targets_and_settings_are_named(loss, y, message):
    with pytest.raises((ValueError, TypeError), match=message):
        loss(np.zeros((2, 3)), y)
