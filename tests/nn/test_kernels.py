from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal

from course_lib import nn

KERNELS = {
    "linear": nn.linear,
    "relu": nn.relu,
    "tanh": nn.tanh,
    "sigmoid": nn.sigmoid,
    "leaky_relu": partial(nn.leaky_relu, slope=np.float64(0.2)),
    "elu": partial(nn.elu, alpha=np.float64(1.5)),
    "maxout": partial(nn.maxout, pieces=3),
    "batchnorm": nn.batchnorm,
    "layernorm": nn.layernorm,
    "conv2d": nn.conv2d,
    "max_pool": nn.max_pool,
}
ACTIVATIONS = ["relu", "tanh", "sigmoid", "leaky_relu", "elu", "maxout"]


def inputs_of(case):
    return [value for name, value in sorted(vars(case).items()) if name.startswith("input")]


def as_tuple(grads):
    return grads if isinstance(grads, tuple) else (grads,)


@pytest.mark.parametrize("dtype, tolerance", [(np.float64, 1e-11), (np.float32, 2e-5)])
@pytest.mark.parametrize("name", KERNELS)
def test_matches_pytorch_and_keeps_dtype_and_arguments(reference, name, dtype, tolerance):
    case = reference(name)
    inputs, dy = [x.astype(dtype) for x in inputs_of(case)], case.dy.astype(dtype)
    for array in [*inputs, dy]:
        array.flags.writeable = False
    y, backward = KERNELS[name](*inputs)
    grads = as_tuple(backward(dy))
    assert len(grads) == len(inputs)
    expected = [case.y, *(getattr(case, f"grad{i}") for i in range(len(inputs)))]
    for ours, theirs in zip([y, *grads], expected, strict=True):
        assert ours.dtype == dtype
        assert_allclose(ours, theirs, rtol=tolerance, atol=tolerance)


@pytest.mark.parametrize("name", KERNELS)
def test_backward_refuses_a_gradient_that_would_broadcast(reference, name):
    case = reference(name)
    _, backward = KERNELS[name](*inputs_of(case))
    with pytest.raises(ValueError, match="output's shape"):
        backward(case.dy[:1])


@pytest.mark.parametrize("name", ACTIVATIONS)
@given(x=arrays(np.float32, 6, elements=st.floats(width=32, allow_nan=False, allow_infinity=False)))
def test_activations_do_not_overflow(name, x):
    y, backward = KERNELS[name](x)
    assert np.isfinite(y).all()
    assert np.isfinite(backward(np.ones_like(y))).all()


def test_lists_and_integers_are_read_as_floats():
    y, backward = nn.relu([-1, 0, 2])
    assert_array_equal(y, [0.0, 0.0, 2.0])
    assert_array_equal(backward([5, 5, 5]), [0, 0, 5])
    pixels = np.full((1, 2), 200, np.uint8)
    assert nn.linear(pixels, pixels.T, [0])[0] == 80_000


def test_text_is_refused():
    with pytest.raises(TypeError, match="real numbers"):
        nn.relu(["1"])


@pytest.mark.parametrize(
    "shapes", [[(2, 3), (4, 5), (5,)], [(2, 3), (3, 5), (1,)], [(3,), (3, 5), (5,)]]
)
def test_linear_names_the_shapes_that_do_not_fit(shapes):
    with pytest.raises(ValueError, match="linear needs") as error:
        nn.linear(*map(np.ones, shapes))
    assert all(str(shape) in str(error.value) for shape in shapes)


def test_in_a_maxout_tie_one_piece_gets_the_gradient():
    assert nn.maxout([[2, 2]])[1]([[1]]).tolist() == [[1, 0]]
    with pytest.raises(ValueError, match="groups of 2"):
        nn.maxout([[1, 2, 3]])


def test_in_a_pooling_tie_one_pixel_gets_the_gradient():
    _, backward = nn.max_pool(np.zeros((1, 2, 2, 1)))
    assert backward([[[[3]]]]).ravel().tolist() == [3, 0, 0, 0]


@pytest.mark.parametrize("shape", [(2, 2, 1, 1), (3, 3, 2, 1), (3, 1, 1, 1)])
def test_conv2d_refuses_filters_that_do_not_fit(shape):
    with pytest.raises(ValueError, match="conv2d needs"):
        nn.conv2d(np.ones((1, 4, 4, 1)), np.ones(shape), np.ones(1))


@given(st.tuples(*[st.integers(1, 4)] * 5), st.sampled_from([1, 3, 5]))
def test_conv2d_of_any_shape_is_the_sum_over_shifts_and_backward_is_its_transpose(shape, k):
    rows, height, width, inputs, outputs = shape
    rng = np.random.default_rng(0)
    x, W = rng.normal(size=shape[:4]), rng.normal(size=(k, k, inputs, outputs))
    padded = np.pad(x, [(0, 0), (k // 2, k // 2), (k // 2, k // 2), (0, 0)])
    y, backward = nn.conv2d(x, W, np.zeros(outputs))
    shifts = [padded[:, i : i + height, j : j + width] @ W[i, j] for i, j in np.ndindex(k, k)]
    assert_allclose(y, sum(shifts), atol=1e-12)
    dy = rng.normal(size=y.shape)
    dx, dW, _ = backward(dy)
    assert_allclose([np.sum(dx * x), np.sum(dW * W)], np.sum(dy * y), atol=1e-10)
