import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from course_lib import data, nn, optim, train


@pytest.mark.parametrize("dtype, scale", [(np.float32, 1e18), (np.float64, 1e150)])
def test_huge_and_constant_columns_do_not_overflow(dtype, scale):
    x = np.array([[scale, 0, 1], [-scale, 0, 3]], dtype)
    y, backward = nn.batchnorm(x, np.ones(3, dtype), np.zeros(3, dtype))
    assert_allclose(y, [[1, 0, -1], [-1, 0, 1]], atol=1e-4)
    assert all(np.isfinite(grad).all() and grad.dtype == dtype for grad in backward(y))


def test_one_row_is_predicted_as_in_a_batch_and_statistics_stay_put():
    moons = data.moons(129)  # 128 and one left over
    run = train(nn.mlp([2, 8, 2], batchnorm=True), moons, optim.SGD(0.1), batch_size=128)
    layer = run.net.layers[1]
    before = layer.mean.copy(), layer.variance.copy()
    together = run.net.predict_proba(moons.val.X)
    assert_allclose(run.net.predict_proba(moons.val.X[:1]), together[:1], rtol=1e-5)
    assert_array_equal((layer.mean, layer.variance), before)
    assert run.status == "finished" and layer.mean.any()


def test_a_training_batch_of_one_row_is_refused():
    with pytest.raises(ValueError, match="at least 2 rows"):
        nn.batchnorm(np.ones((1, 3)), np.ones(3), np.zeros(3))
    with pytest.raises(ValueError, match="larger batch_size"):
        train(nn.mlp([2, 8, 2], batchnorm=True), data.moons(), optim.SGD(), batch_size=1)
