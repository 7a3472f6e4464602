"""A verdict depends on the gradients' values, and not on how they were handed over."""

from collections import namedtuple
from dataclasses import dataclass
from functools import partial

import numpy as np
import pytest

from course_lib import data, gradcheck, gradcheck_kernel, gradcheck_network, nn, optim, train
from course_lib.analysis import layer_stats

RNG = np.random.default_rng(0)
X, W, B = RNG.normal(size=(4, 3)), RNG.normal(size=(3, 2)), RNG.normal(size=2)
TARGET, GAMMA, BETA = RNG.normal(size=(4, 3)), RNG.normal(size=3), RNG.normal(size=3)
IDS, LABELS = np.array([2, 0, 2]), np.array([0, 1, 1, 0])
Grads = namedtuple("Grads", "db dx dW")


@dataclass(frozen=True)
class Params:
    W: np.ndarray
    b: np.ndarray


def linear_with(pack=lambda *grads: grads, slip=1):
    def linear(x, W, b):
        return x @ W + b, lambda dy: pack(dy @ W.T, slip * x.T @ dy, dy.sum(axis=0))

    return linear


PACKINGS = {
    "tuple": lambda *grads: grads,
    "list": lambda *grads: list(grads),
    "dict": lambda dx, dW, db: {"b": db, "x": dx, "W": dW},
    "dict of d": lambda dx, dW, db: {"db": db, "dw": dW, "dX": dx},
    "named tuple": lambda dx, dW, db: Grads(db, dx, dW),
    "nested": lambda dx, dW, db: (dx, [dW, db]),
    "dx and a dict": lambda dx, dW, db: (dx, {"b": db, "W": dW}),
    "plain lists": lambda *grads: [grad.tolist() for grad in grads],
    "a spare None": lambda *grads: (*grads, None),
}
CALLS = {
    "by place": lambda k: gradcheck_kernel(k, X, W, B),
    "by keyword": lambda k: gradcheck_kernel(k, b=B, W=W, x=X),
    "plain lists": lambda k: gradcheck_kernel(k, X.tolist(), W.tolist(), b=B.tolist()),
    "whole numbers": lambda k: gradcheck_kernel(k, X, np.arange(6).reshape(3, 2), [1, 2]),
    "a list": lambda k: gradcheck_kernel(lambda x, params: k(x, *params), X, [W, B]),
    "a dict": lambda k: gradcheck_kernel(lambda x, p: k(x, **p), X, {"W": W, "b": B}),
    "a dataclass": lambda k: gradcheck_kernel(lambda x, p: k(x, p.W, p.b), X, Params(W, B)),
    "stars": lambda k: gradcheck_kernel(lambda *args, **more: k(*args, **more), X, W=W, b=B),
}


@pytest.mark.parametrize(
    "call, packing",
    [("by place", packing) for packing in PACKINGS]
    + [(call, "list") for call in CALLS]
    + [("a dict", "dx and a dict"), ("a dataclass", "dict of d")],
)
def test_every_style_tells_right_from_wrong(call, packing):
    right, wrong = (CALLS[call](linear_with(PACKINGS[packing], slip)) for slip in (1, 1.01))
    assert list(right.tensors.values()) == ["ok"] * 3 and right.verdict == "ok"
    assert list(wrong.tensors.values()) == ["ok", "bug", "ok"] and wrong.verdict == "bug"


@pytest.mark.parametrize(
    "kernel, missing",
    [
        (linear_with(lambda dx, dW, db: (dx, dW)), "b"),
        (linear_with(lambda dx, dW, db: (dx, db)), "W"),
        (linear_with(lambda dx, dW, db: (dx, None, None)), "W, b"),
        (linear_with(lambda dx, dW, db: {"x": dx, "b": db}), "W"),
        (linear_with(lambda dx, dW, db: dx), "W, b"),
        (linear_with(lambda *grads: None), "x, W, b"),
        (partial(nn.linear, need_dx=False), "x"),
    ],
)
def test_an_array_without_a_gradient_is_named_and_never_ok(kernel, missing):
    report = gradcheck_kernel(kernel, X, W=W, b=B)
    assert report.verdict == "inconclusive" and f"no gradient for {missing}." in report.reason
    assert "Every entry" not in repr(report) and report.tensors[missing[-1]] == "inconclusive"


def test_a_missing_gradient_does_not_hide_a_wrong_one():
    report = gradcheck_kernel(linear_with(lambda dx, dW, db: (dx, -dW)), X, W, B)
    assert report.verdict == "bug" and list(report.tensors.values()) == [
        "ok",
        "bug",
        "inconclusive",
    ]


def test_binding_a_constant_as_advised_gives_ok():
    def squared_error(target, guess):
        return np.sum((guess - target) ** 2), 2 * (guess - target)

    report = gradcheck_kernel(squared_error, TARGET, X)
    assert report.verdict == "inconclusive" and report.unchecked == ["target"]
    assert gradcheck_kernel(partial(squared_error, TARGET), X).verdict == "ok"
    assert gradcheck_kernel(partial(nn.linear, X, need_dx=False), W, B).verdict == "ok"


def test_a_gradient_whose_input_was_not_passed_is_no_bug():
    report = gradcheck_kernel(lambda x: nn.linear(x, W, B), X)
    assert report.verdict == "inconclusive" and "Pass every input" in report.reason


def test_right_gradients_in_another_order_are_told_the_order():
    def swapped(x, gamma, beta):
        y, backward = nn.batchnorm(x, gamma, beta)
        return y, lambda dy: [backward(dy)[i] for i in (0, 2, 1)]

    quiet = gradcheck_kernel(swapped, X, GAMMA, BETA)
    assert quiet.verdict == "bug" and "this order: x, gamma, beta" in quiet.cause
    plain = gradcheck_kernel(linear_with(lambda dx, dW, db: (dW, db, dx)), X, W, B)
    assert plain.verdict == "inconclusive" and "this order: x, W, b" in plain.reason


@pytest.mark.parametrize(
    "pack", [lambda d: d, lambda d: (None, d), lambda d: (0 * IDS, d), lambda d: {"table": d}]
)
@pytest.mark.parametrize("ids", [IDS, IDS.tolist()], ids=["array", "list"])
@pytest.mark.parametrize("read", [lambda ids: ids, np.int64], ids=["as given", "cast"])
def test_token_ids_stay_whole(pack, ids, read):
    def embedding(ids, table, adds):
        def backward(dy):
            dtable = np.zeros_like(table)
            (np.add.at if adds else np.ndarray.__setitem__)(dtable, read(ids), dy)
            return pack(dtable)

        return table[read(ids)], backward

    right, wrong = (gradcheck_kernel(embedding, ids, W, adds) for adds in (True, False))
    assert (right.tensors, wrong.tensors) == ({"table": "ok"}, {"table": "bug"})
    assert right.verdict == "ok"


@pytest.mark.parametrize("x", [np.array([1, 2, 3]), [-1, 2, 3], (1, 2), 2, 2.0])
def test_whole_numbers_that_get_a_gradient_are_checked(x):
    def cube(x, factor):
        y = x * x * x
        y *= 0.5  # refused for an array of integers
        return y, lambda dy: factor * x * x * dy

    assert gradcheck_kernel(nn.relu, x).tensors == {"x": "ok"}
    assert gradcheck_kernel(cube, x, 1.5).verdict == "ok"
    assert gradcheck_kernel(cube, x, 0).verdict == "bug"


def test_a_python_float_is_a_setting_unless_it_is_given_a_gradient():
    def scale(x, a, slip=1):
        return a * x, lambda dy: (a * dy, slip * float(np.sum(x * dy)))

    assert gradcheck_kernel(scale, X, 0.3).tensors == {"x": "ok", "a": "ok"}
    assert gradcheck_kernel(scale, X, a=0.3, slip=2).tensors == {"x": "ok", "a": "bug"}
    assert gradcheck_kernel(lambda x, n, a: scale(x, a, range(n)[-1]), X, 3, 0.3).verdict == "bug"
    report = gradcheck_kernel(nn.leaky_relu, X, slope=0.3)
    assert report.verdict == "ok" and "as settings or whole numbers: slope" in report.reason


def test_each_of_several_outputs_has_weights_of_its_own():
    def pair(x, first):
        return (x, 2 * x), lambda dys: dys[first] + 2 * dys[1 - first]

    assert [gradcheck_kernel(pair, X, first).verdict for first in (0, 1)] == ["ok", "bug"]


@pytest.mark.parametrize("pack", [lambda W, b: {"W": W, "b": b}, lambda *both: both])
def test_a_function_of_several_arrays(pack):
    def f(params):
        W, b = params.values() if isinstance(params, dict) else params
        return np.sin(W).sum() + b @ b

    assert gradcheck(f, pack(W, B), [np.cos(W), 2 * B]).verdict == "ok"
    assert gradcheck(f, pack(W, B), lambda _: pack(np.cos(W), B)).verdict == "bug"
    assert gradcheck(f, pack(W, B), pack(np.cos(W), None)).verdict == "inconclusive"


def test_every_number_in_x_needs_a_gradient():
    report = gradcheck(lambda p: p["a"] * p["b"], {"a": 2, "b": 3}, {"a": 3})
    assert report.verdict == "inconclusive" and report.unchecked == ["x.b"]


def test_the_l2_term_is_blamed_only_where_there_is_one():
    def decaying(x, W, b):
        return linear_with(lambda dx, dW, db: (dx, dW + 0.1 * W, db))(x, W, b)

    layers = [nn.Layer("mine", decaying, W=W, b=B)]
    with_l2, without = (gradcheck_network(nn.Network(layers, l2), X, LABELS) for l2 in (0.1, 0))
    assert "check the L2 term" in with_l2.cause
    for report in without, gradcheck_kernel(decaying, X, W, B):
        assert "0.1 times the input itself" in report.cause and "L2" not in report.cause


def network_around(pack):
    first, bend, _ = nn.mlp([2, 3, 2], nn.tanh).layers
    return nn.Network([first, bend, nn.Layer("mine", linear_with(pack), W=W, b=B)])


@pytest.mark.parametrize("packing", ["list", "dict"])
def test_a_network_takes_a_list_or_a_dict(packing):
    assert gradcheck_network(network_around(PACKINGS[packing]), X[:, :2], LABELS).verdict == "ok"


def test_a_network_takes_a_python_float_and_a_lone_dx_in_a_tuple():
    def scale(x, a):
        return a * x, lambda dy: (None, float(np.sum(x * dy)))

    double = nn.Activation("double", lambda x: (2 * x, lambda dy: (2 * dy,)))
    net = nn.Network([nn.Layer("bend", nn.tanh), nn.Layer("scale", scale, a=0.5), double])
    assert gradcheck_network(net, X, LABELS).verdict == "ok"
    assert (layer_stats(net, X, LABELS)[0].slopes == 2).all()


@pytest.mark.parametrize(
    "pack, message, verdict",
    [
        (lambda dx, dW, db: (dx, dW), "must return dx, dW, db, but it returns 2", "inconclusive"),
        (lambda dx, dW, db: dx, "must return dx, dW, db, but it returns 1", "inconclusive"),
        (lambda dx, dW, db: (dx, dW, None), "no gradient for b", "inconclusive"),
        (lambda dx, dW, db: (None, dW, db), "no gradient for x", "inconclusive"),
        (lambda dx, dW, db: {"x": dx, "b": db}, "no gradient for W", "inconclusive"),
        (lambda dx, dW, db: (dx, dW.T, db), r"of W .* \(3, 2\), but .* \(2, 3\)", "bug"),
        (lambda dx, dW, db: (dx, dW, db.sum()), r"of b .* \(2,\), but .* \(\)", "bug"),
        (lambda dx, dW, db: (dx[0], dW, db), "gradient of x must be", "bug"),
    ],
)
def test_training_names_a_layer_whose_gradient_is_missing_or_misshapen(pack, message, verdict):
    net = network_around(pack)
    with pytest.raises(ValueError, match=f"layer mine: .*{message}"):
        train(net, data.moons(20), optim.SGD())
    report = gradcheck_network(net, X[:, :2], LABELS)
    assert report.verdict == verdict and "layer mine" in report.reason
