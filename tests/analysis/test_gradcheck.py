import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from course_lib import gradcheck, gradcheck_kernel, gradcheck_network, nn
from tests.analysis.gradient_suite import cases, network

RNG = np.random.default_rng(0)
X, Y = RNG.normal(size=(12, 5)), np.arange(12) % 3
W, B = RNG.normal(size=(5, 5)), RNG.normal(size=5)


@pytest.mark.parametrize("number", range(len(cases())), ids=[case.name for case in cases()])
def test_no_right_gradient_is_a_bug_and_no_wrong_one_is_ok(number, seed):
    case = cases(seed)[number]
    report = gradcheck(case.f, case.x, case.grad, seed)
    allowed = {"ok" if case.right else "bug"} | (set() if case.decidable else {"inconclusive"})
    assert report.verdict in allowed, report


@given(
    sizes=st.lists(st.integers(2, 5), min_size=2, max_size=5),
    activation=st.sampled_from([nn.relu, nn.tanh, nn.sigmoid, nn.elu, nn.leaky_relu, nn.maxout]),
    std=st.sampled_from([0, 0.001, 0.05, 1, 50]),
    batchnorm=st.booleans(),
    dtype=st.sampled_from([np.float32, np.float64]),
    l2=st.sampled_from([0, 0.1]),
)
def test_no_correct_network_is_a_bug(sizes, std, **options):
    problem = network(np.random.default_rng(0), sizes, rows=3, init=nn.normal(std), **options)
    assert gradcheck(*problem).verdict != "bug"


def test_relu_on_minus_one_zero_one():
    def check(grad):
        return gradcheck(lambda x: np.maximum(x, 0).sum(), [-1, 0, 1], grad)

    for slope_at_zero in 0, 0.5, 1:
        report = check([0, slope_at_zero, 1])
        assert report.verdict == "ok" and "A kink lies at or beside x[1]" in report.reason
    assert {check(grad).verdict for grad in ([0, 0, 2], [1, 0, 1], [0, 5, 1])} == {"bug"}


def test_eight_layers_of_small_weights_name_what_cannot_be_verified():
    report = gradcheck_network(nn.mlp([5, *[10] * 7, 3], init=nn.normal(0.05)), X, Y)
    assert report.verdict != "bug" and "too small to verify" in report.reason


def test_one_percent_in_one_entry_of_100_000_is_found_and_named():
    x = RNG.uniform(0.5, 1, 100_000)
    grad = 2 * x
    assert gradcheck(lambda x: x @ x, x, grad).verdict == "ok"
    grad[31_337] *= 1.01
    assert [entry.name for entry in gradcheck(lambda x: x @ x, x, grad).worst] == ["x[31337]"]


def test_a_small_entry_beside_a_huge_one_is_still_checked():
    assert gradcheck(lambda x: np.log(x).sum(), [1e-8, 1e8], [1e8, 2e-8]).verdict == "bug"


@pytest.mark.parametrize(
    "spoil, cause",
    [
        (lambda g: -g, "sign is flipped"),
        (lambda g: 5 * g, "5 times what it should be. 5 is the length of an axis"),
        (lambda g: g / 2, "0.5 times"),
        (lambda g: g.T, "transposed"),
        (lambda g: g - 0.1 * W, "off by -0.1 times the input itself."),
        (lambda g: np.triu(g), "all 0"),
        (lambda g: g * np.nan, "NaN"),
    ],
)
def test_causes(spoil, cause):
    report = gradcheck(lambda w: np.sin(w).sum(), W, lambda w: spoil(np.cos(w)))
    assert report.verdict == "bug" and cause in report.cause


def test_a_gradient_of_the_wrong_shape_is_a_bug():
    report = gradcheck(np.sum, X, np.ones((5, 12)))
    assert (report.verdict, report.cause) == ("bug", "The gradient is transposed.")


@pytest.mark.parametrize(
    "f, x, grad, reason",
    [
        (lambda x: x.sum() + RNG.random(), B, np.ones(5), "Freeze its randomness"),
        (lambda x: B.sum(), B, np.ones(5), "does not use the argument"),
        (lambda x: np.log(x).sum(), [-1.0], [1.0], "nan here"),
        (lambda x: x @ x, np.zeros(3), np.zeros(3), "slope is zero"),
        (lambda x: np.float32(x).sum() + 100, np.float32(B), np.ones(5), "float64"),
    ],
)
def test_inconclusive_says_why(f, x, grad, reason):
    report = gradcheck(f, x, grad)
    assert report.verdict == "inconclusive" and reason in report.reason


@pytest.mark.parametrize(
    "kernel, inputs",
    [
        *(
            (f, [X[:, :4]])
            for f in (nn.relu, nn.tanh, nn.sigmoid, nn.elu, nn.leaky_relu, nn.maxout)
        ),
        (nn.linear, [np.float32(X), np.float32(W), np.float32(B)]),
        (nn.batchnorm, [X, B, B]),
        (nn.softmax_cross_entropy, [X, Y]),
        (nn.l2, [W, 0.1]),
    ],
)
def test_the_librarys_kernels_are_ok(kernel, inputs):
    assert gradcheck_kernel(kernel, *inputs).verdict == "ok"


def test_a_kernels_generator_is_frozen_and_not_advanced():
    rng = np.random.default_rng(1)
    assert gradcheck_kernel(nn.dropout, X, keep_prob=0.5, rng=rng).verdict == "ok"
    assert rng.random() == np.random.default_rng(1).random()


def test_a_kernels_one_wrong_tensor_is_named():
    def linear(x, W, b):
        return x @ W + b, lambda dy: (dy @ W.T, x.T @ dy, dy.mean(axis=0))

    report = gradcheck_kernel(linear, X, W, B)
    assert report.tensors == {"x": "ok", "W": "ok", "b": "bug"} and "Only b" in report.cause


def test_a_network_is_checked_whole_and_left_untouched():
    net = nn.mlp([5, 40, 40, 3], batchnorm=True, keep_prob=0.7, l2=0.01)
    before = pickle.dumps(net)
    report = gradcheck_network(net, X, Y)
    assert report.verdict == "ok" and list(report.tensors) == list(net.tensors)
    assert "linear1.b" in {entry.tensor for entry in report.having("too small")}
    assert pickle.dumps(net) == before


def test_a_networks_bug_is_located():
    net = nn.mlp([5, 6, 6, 3], nn.tanh)
    net.layers[3].kernel = lambda x: (np.tanh(x), lambda dy: dy * (1 - np.tanh(x)))
    assert "Nothing is wrong from linear3.W onward" in gradcheck_network(net, X, Y).cause


def test_a_sum_for_the_mean_is_recognised():
    class Summing(nn.Network):
        def loss_and_grad(self, X, y):
            loss, grad = super().loss_and_grad(X, y)
            return loss, grad * len(y)

    assert (
        "12 is the batch size" in gradcheck_network(Summing(nn.mlp([5, 4, 3]).layers), X, Y).cause
    )


def test_inputs_survive_a_function_that_stores_or_spoils_its_argument():
    net = nn.mlp([5, 4, 3], dtype=float)
    before = net.params.copy()

    def f(params):
        net.params = params
        params[:] = 0
        return net.loss(X, Y)

    assert gradcheck(f, net.params, net.loss_and_grad(X, Y)[1]).verdict == "ok"
    assert (net.params == before).all()


def test_the_report_reads_in_a_terminal_and_its_html_is_escaped():
    net = nn.Network([nn.Layer("<i>", lambda x, b: (x + b, lambda dy: (dy, dy[0])), b=B)])
    report = gradcheck_network(net, X, Y)
    assert repr(report).startswith("Gradient check: bug.") and repr(report).isascii()
    assert "<i>.b[" in repr(report) and "<i>" not in report._repr_html_()


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda: gradcheck(np.sin, B, B), "one number, not an array"),
        (lambda: gradcheck(np.sum, [1, np.nan], [1, 1]), r"x\[1\] is nan"),
        (lambda: gradcheck(np.sum, [], []), "empty"),
        (lambda: gradcheck_kernel(np.sin, B), "must return"),
        (lambda: gradcheck_network(nn.mlp([5, 3]), X, Y[:4]), "one label per example"),
    ],
)
def test_misuse_is_explained(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()


def test_a_right_network_on_many_kinks_at_once_is_never_a_bug():
    for seed in range(9):
        rng, net = np.random.default_rng(seed), nn.mlp([30, 128, 2], batchnorm=True, seed=seed)
        net.tensors["linear1.W"][:] = 0
        report = gradcheck_network(net, rng.normal(size=(8, 30)), rng.integers(2, size=8))
        assert report.verdict == "inconclusive"
