import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from course_lib import data, gradcheck_network, nn, optim, train, training
from course_lib.analysis import layer_stats

MOONS = data.moons(60)


def embedding(ids, table):
    def backward(dy):
        dtable = np.zeros_like(table)
        np.add.at(dtable, ids, dy.reshape(*ids.shape, -1))
        return None, dtable

    return table[ids].reshape(len(ids), -1), backward


def dense(name, inputs, outputs):
    W = nn.he(inputs, outputs, np.random.default_rng(list(name.encode())))
    return nn.Layer(name, nn.linear, W=W, b=np.zeros(outputs))


def nested():
    inner = nn.Residual("inner", [dense("a", 6, 6), nn.Activation("tanh", nn.tanh)], scale=0.5)
    outer = nn.Residual("outer", [nn.LayerNorm("norm", 6), inner, dense("b", 6, 6)], scale=1)
    layers = [nn.Layer("tokens", embedding, table=np.eye(7, 2)), outer, dense("head", 6, 2)]
    return nn.Network(layers, dtype=np.float64, loss=nn.squared_error)


ORDERS = {
    "clipped inside": lambda rule, lr: optim.Scheduled(optim.Clipped(rule, 1.5), lr=lr),
    "clipped outside": lambda rule, lr: optim.Clipped(optim.Scheduled(rule, lr=lr), 1.5),
}


@pytest.mark.parametrize("order", ORDERS)
def test_nested_layers_on_token_ids_train_as_in_pytorch(reference, order):
    case, net = reference("nested_regression"), nested()
    assert case.norms.min() < 1.5 < case.norms.max()  # some steps are clipped, and some not
    net.params = case.start
    rule = optim.AdamW(weight_decay=0.3, mask=net.weight_mask)
    split = data.Split(case.X, case.y)
    dataset = data.Dataset(split, split, split, ())
    run = train(net, dataset, ORDERS[order](rule, optim.Cosine(0.05, 10)), steps=10)
    assert_allclose(run.losses, case.losses, rtol=1e-5)  # PyTorch adds 1e-6 to the norm
    assert_allclose(net.params, case.end, atol=1e-5)
    assert_allclose(net.predict(case.X), case.outputs, atol=1e-5)
    assert run.val_r2 == pytest.approx(case.r2, abs=1e-5)
    assert gradcheck_network(net, case.X.astype(np.uint8), case.y)
    assert [layer.name for layer in layer_stats(net, case.X, case.y)] == ["tanh"]


def flat_and_grouped():
    flat, twin = (nn.mlp([2, 8, 8, 2], batchnorm=True, keep_prob=0.8) for _ in range(2))
    first, *middle, last = twin.layers
    body = nn.Sequential("body", [first, nn.Sequential("middle", middle)])
    return flat, nn.Network([body, last])


def test_grouping_layers_changes_nothing():
    def observed(net):
        stack = nn.Stack(net, 2)
        stacked = stack.loss_and_grad(MOONS.val.X, MOONS.val.y)[1]
        run = train(net, MOONS, optim.Adam(0.01), steps=5)
        net.loss(MOONS.val.X, MOONS.val.y)
        averaged = training.with_parameters(net, net.params / 2, MOONS.train.X)
        net.restore(run.first_net)
        return [
            stacked,
            run.losses,
            [layer.std for layer in layer_stats(net, MOONS.val.X, MOONS.val.y)],
            *(n.logits(MOONS.val.X) for n in (run.last_net, averaged, net, stack.member(1))),
        ]

    flat, grouped = flat_and_grouped()
    assert list(flat.tensors) == list(grouped.tensors)
    for ours, theirs in zip(observed(flat), observed(grouped), strict=True):
        assert_array_equal(ours, theirs)


def test_a_ready_made_network_can_follow_other_layers():
    tokens = nn.Layer("tokens", embedding, table=np.eye(7, 2))
    net = nn.Network([tokens, nn.Sequential("body", nn.mlp([6, 4, 2], nn.tanh).layers)])
    assert gradcheck_network(net, np.arange(12).reshape(4, 3) % 7, [0, 1, 1, 0])


def test_parameters_reach_the_kernel_by_name_in_any_order():
    layer = nn.Layer("a", nn.layernorm, beta=np.full(2, 10), gamma=np.ones(2))
    assert_allclose(nn.Network([layer]).outputs([[-5.0, 5]]), [[9, 11]], rtol=1e-5)


def test_a_fault_is_named_by_its_innermost_layer():
    bad = nn.Layer("bad", lambda x: (x, lambda dy: dy[:1]))
    net = nn.Network([dense("a", 2, 2), nn.Residual("block", [dense("b", 2, 2), bad])])
    with pytest.raises(ValueError, match="layer bad: the gradient of x"):
        net.loss_and_grad(MOONS.val.X, MOONS.val.y)


@pytest.mark.parametrize(
    "layers, message",
    [
        (lambda: [dense("a", 2, 2), nn.Sequential("s", [dense("a", 2, 2)])], r"named \['a'\]"),
        (lambda: [dense("a", 2, 2), nn.Layer("bare", np.tanh)], "bare: its kernel must return"),
        (lambda: [dense("a", 2, 2), nn.relu], "Wrap a kernel in nn.Layer"),
        (lambda: [nn.Residual("wide", [dense("a", 2, 1)])], "wide: a branch must keep"),
    ],
)
def test_layers_that_do_not_fit_are_named(layers, message):
    with pytest.raises((ValueError, TypeError), match=message):
        nn.Network(layers()).predict(MOONS.val.X)


@pytest.mark.parametrize("options", [{}, {"batchnorm": True}])
def test_whole_pixels_train_exactly_as_their_floats_do(options):
    X, y = np.random.default_rng(0).integers(256, size=(8, 5), dtype=np.uint8), np.arange(8) % 2
    whole, floats = (nn.mlp([5, 4, 2], **options).loss_and_grad(x, y) for x in (X, X * 1.0))
    assert whole[0] == floats[0]
    assert_array_equal(whole[1], floats[1])


def test_small_whole_numbers_do_not_wrap_round_in_a_first_layer():
    centre = nn.Layer("centre", lambda x: (x - 128, lambda dy: dy))
    head = nn.Layer("head", nn.linear, W=np.eye(2), b=np.zeros(2))
    assert nn.Network([centre, head]).outputs(np.uint8([[0, 255]])).tolist() == [[-128, 127]]
