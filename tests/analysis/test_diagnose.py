"""Runs built by hand, with no help from the clinic's faults."""

import pickle
from functools import partial

import numpy as np
import pytest

from course_lib import data, diagnose, nn, optim, train
from course_lib.analysis.diagnosis import CAUSES
from scripts.build_notebooks import SOURCES


@pytest.fixture(scope="module")
def pictures(fashion14):
    return fashion14.subset(3000, 1000)


def cosine(lr=0.03):
    return optim.Scheduled(optim.Momentum(), lr=optim.Cosine(lr, 300))


def mlp(*hidden, **options):
    return partial(nn.mlp, [196, *hidden, 10], **options)


def switched_off(seed):
    net = nn.mlp([196, 40, 10], seed=seed)
    net.tensors["linear1.b"] -= 20
    return net


def no_mask(x):
    return np.maximum(x, 0), lambda dy: dy


def scrambled(dataset):
    return dataset.with_label_noise(0.9)


def same(dataset):
    return dataset


RUNS = [
    ("healthy", mlp(40), same, cosine),
    ("healthy", mlp(40, 40, batchnorm=True, keep_prob=0.9), same, partial(optim.Adam, 0.003)),
    ("rate too high", mlp(40, 40), same, partial(optim.SGD, 30)),
    ("rate too low", mlp(40), same, partial(optim.Adam, 1e-6)),
    ("weights zero", mlp(40, init=nn.zeros), same, cosine),
    ("weights too small", mlp(*[40] * 5, init=nn.normal(0.01)), same, cosine),
    ("weights too large", mlp(*[40] * 5, init=nn.normal(2)), same, cosine),
    ("dead ReLUs", switched_off, same, cosine),
    ("saturating sigmoids", mlp(*[40] * 5, activation=nn.sigmoid), same, cosine),
    ("unscaled inputs", mlp(40), lambda d: d.map(lambda X: 70 * X + 70), cosine),
    ("too much regularisation", mlp(40, l2=0.5), same, cosine),
    ("too much regularisation", mlp(40, 40, keep_prob=0.1), same, cosine),
    ("model too small", mlp(1), same, cosine),
    ("overfitting", mlp(80), lambda d: d.subset(100), cosine),
    ("labels out of step", mlp(40), scrambled, cosine),
    ("wrong backward pass", mlp(40, activation=no_mask), same, cosine),
]


@pytest.mark.parametrize("verdict, net, change, optimizer", RUNS, ids=[run[0] for run in RUNS])
def test_the_first_cause(pictures, verdict, net, change, optimizer):
    run = train(net(seed=0), change(pictures), optimizer(), steps=300, batch_size=64)
    diagnosis = diagnose(run)
    assert diagnosis.verdict == verdict, diagnosis
    for cause in diagnosis.causes:
        assert cause.evidence and cause.lesson in repr(diagnosis)
    assert not {"rate too high", "rate too low"} <= {cause.name for cause in diagnosis.causes}


def test_a_rate_that_never_settles(pictures):
    run = train(nn.mlp([196, 40, 10]), pictures, optim.Momentum(0.03), steps=1000, batch_size=8)
    assert diagnose(run).verdict == "no decay"


def test_the_run_is_untouched_and_the_test_split_unread():
    moons = data.moons(200)
    moons.test = None
    run = train(nn.mlp([2, 8, 2], batchnorm=True, keep_prob=0.5), moons, optim.Adam(1e-7))
    before = pickle.dumps(run)
    assert not diagnose(run).healthy
    assert pickle.dumps(run) == before


def test_a_learners_optimizer_and_a_cnn_can_be_diagnosed(pictures):
    class Timid:
        def step(self, x, grad):
            x -= 1e-4 * grad

    run = train(nn.cnn((14, 14), 10, [4]), pictures, Timid(), steps=200, batch_size=32)
    assert diagnose(run).verdict == "rate too low"


def test_always_answering_with_the_common_class_is_not_healthy():
    X = np.random.default_rng(0).normal(size=(3000, 3))
    run = train(nn.mlp([3, 40, 2]), data.from_arrays(X, X[:, 0] > 1.8), optim.SGD(0.003), steps=300)
    assert run.val_accuracy > 0.95
    assert {"rare class", "rate too low"} <= {cause.name for cause in diagnose(run).causes}


def test_every_cause_points_to_a_lesson():
    assert {about.lesson for about in CAUSES.values()} <= {source.stem for source in SOURCES}


def test_only_a_run_can_be_diagnosed():
    with pytest.raises(TypeError, match="needs the Run"):
        diagnose(nn.mlp([2, 2]))


@pytest.mark.parametrize("optimizer", [partial(optim.Adam, 1e-6), partial(cosine, 1e-6)])
def test_a_run_that_goes_on_with_a_used_optimizer(optimizer):
    net, moons, used = nn.mlp([2, 16, 2]), data.moons(), optimizer()
    train(net, moons, used, steps=20)
    assert diagnose(train(net, moons, used, steps=200)).verdict == "rate too low"


class Embedding(nn.Layer):
    def __init__(self, ids, width):
        table = np.random.default_rng(0).normal(size=(ids, width))
        super().__init__("embedding", self.look_up, table=table)

    @staticmethod
    def look_up(ids, table):
        def backward(dy):
            dtable = np.zeros_like(table)
            np.add.at(dtable, ids, dy.reshape(*ids.shape, -1))
            return None, dtable

        return table[ids].reshape(len(ids), -1), backward


@pytest.mark.parametrize("lr, verdict", [(0.01, "healthy"), (1e-6, "rate too low")])
def test_ids_into_an_embedding_and_nested_layers(lr, verdict):
    ids = np.random.default_rng(0).integers(30, size=(1500, 3))
    dataset = data.from_arrays(ids, np.sum(ids % 2, axis=1) > 1)  # an id's size says nothing
    _, *hidden, output = nn.mlp([12, 12, 2], keep_prob=0.9).layers  # the first gives no dx
    hidden.insert(0, nn.Layer("mix", nn.linear, W=np.eye(12), b=np.zeros(12)))
    body = nn.Sequential("body", [nn.Residual("block", [nn.LayerNorm("norm", 12), *hidden])])
    net = nn.Network([Embedding(30, 4), body, output])
    assert diagnose(train(net, dataset, optim.Adam(lr), steps=300)).verdict == verdict


@pytest.mark.parametrize("clips_first", [True, False])
def test_cures_go_through_wrappers_and_a_mask(clips_first):
    def run(hidden, steps, **settings):
        net, falling = nn.mlp([2, hidden, 3]), optim.Cosine(0.03, steps)
        rule = optim.AdamW(mask=net.weight_mask, **settings)
        optimizer = optim.Scheduled(optim.Clipped(rule), lr=falling)
        if clips_first:
            optimizer = optim.Clipped(optim.Scheduled(rule, lr=falling))
        return diagnose(train(net, data.spirals(200), optimizer, steps=steps))

    small = run(2, 200)
    assert small.verdict == "model too small" and "same optimizer" in small.causes[0].evidence
    assert "no decay" not in [cause.name for cause in small.causes]
    assert run(64, 10).verdict == "too few steps"
    assert run(64, 200, weight_decay=20).verdict == "too much regularisation"


def test_a_validation_split_of_one_class_proves_nothing():
    moons = data.moons()
    moons.val = data.Split(moons.val.X[moons.val.y == 0], moons.val.y[moons.val.y == 0])
    assert diagnose(train(nn.mlp([2, 16, 2]), moons, optim.Adam(0.01), steps=200)).undecided
