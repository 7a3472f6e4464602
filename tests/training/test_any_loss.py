"""Each loss, ours and a user's own, through everything that trains or checks a network."""

from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose

from course_lib import (
    Recipe,
    data,
    finish,
    gradcheck_network,
    nn,
    optim,
    train,
    train_steps,
    training,
)
from course_lib.search import LogUniform, search

RNG = np.random.default_rng(0)
X = RNG.normal(size=(400, 2))
CURVE = data.from_arrays(X, X[:, 0] * X[:, 1] + RNG.normal(0, 0.1, 400), task="regression")
PAIR = data.from_arrays(X, np.abs(X), task="regression")
MOONS = data.moons(200)


def log_cosh(outputs, targets):
    error = outputs - targets
    return np.mean(np.logaddexp(error, -error) - np.log(2)), np.tanh(error) / error.size


def logistic(outputs, labels):
    z = outputs[:, 0]
    return np.mean(np.logaddexp(0, z) - labels * z), (nn.sigmoid(z)[0] - labels) / len(z)


def gaussian(outputs, targets):
    """A mean and a log variance for each target. This loss falls below 0."""
    error, log_var = outputs[:, :1] - targets, outputs[:, 1:]
    squares = error**2 * np.exp(-log_var)
    gradient = np.hstack([2 * error * np.exp(-log_var), 1 - squares])
    return np.mean(squares + log_var) - 2, gradient / len(outputs)


CASES = {
    "squared error": (nn.squared_error, CURVE, 1),
    "two targets": (nn.squared_error, PAIR, 2),
    "Huber": (partial(nn.huber, delta=0.5), CURVE, 1),
    "log cosh": (log_cosh, CURVE, 1),
    "log cosh of two": (log_cosh, PAIR, 2),
    "weights": (partial(nn.cross_entropy, class_weights=[1, 2], label_smoothing=0.1), MOONS, 2),
    "logistic": (logistic, MOONS, 1),
}


@pytest.fixture(params=CASES)
def case(request):
    loss, dataset, outputs = CASES[request.param]
    return partial(nn.mlp, [2, 24, outputs], loss=loss, dtype=np.float64), dataset


def score_of(predicted, y):
    if y.dtype.kind != "f":
        return np.mean(predicted == y)
    return np.mean(1 - np.mean((predicted - y) ** 2, axis=0) / y.var(axis=0))


def test_it_learns_and_stops_early_at_its_own_lowest_loss(case):
    make, dataset = case
    net, val = make(), dataset.val
    updates = train_steps(net, dataset, optim.Adam(0.05), steps=200, eval_every=10)
    run = finish(training.early_stopping(updates))
    assert net.predict(val.X).shape == val.y.shape
    assert run.val_score == pytest.approx(score_of(net.predict(val.X), val.y))
    assert run.val_score > 0.8
    assert run.val_loss == min(run.history.val_loss) == pytest.approx(net.loss(val.X, val.y))


def test_its_gradient_checks(case):
    make, dataset = case
    assert gradcheck_network(make(activation=nn.tanh), dataset.train.X, dataset.train.y)


def test_a_sweep_gives_what_separate_runs_give(case):
    make, dataset = case
    *_, sweep = training.sweep_steps(make(l2=0.01), dataset, optim.Adam, steps=5, lr=[0.01, 0.1])
    _, scores = sweep.evaluate(dataset.val.X, dataset.val.y)
    for place, lr in enumerate([0.01, 0.1]):
        run = train(make(l2=0.01), dataset, optim.Adam(lr), steps=5)
        assert_allclose(np.array(sweep.losses)[:, place], run.losses)
        assert scores[place] == pytest.approx(run.val_score)


def test_an_ensemble_averages(case):
    make, dataset = case
    nets = [train(make(seed=s), dataset, optim.Adam(0.05), steps=20).net for s in range(3)]
    ensemble, val = training.Ensemble(nets), dataset.val
    method = "predict_proba" if dataset.classes else "predict"
    expected = np.mean([getattr(net, method)(val.X) for net in nets], axis=0)
    assert_allclose(getattr(ensemble, method)(val.X), expected)
    loss, score = ensemble.evaluate(val.X, val.y)
    assert score == pytest.approx(score_of(ensemble.predict(val.X), val.y))
    assert loss < np.mean([net.evaluate(val.X, val.y)[0] for net in nets])
    assert training.Ensemble(nets[:1]).evaluate(val.X, val.y) == pytest.approx(
        nets[0].evaluate(val.X, val.y)
    )


@pytest.mark.parametrize("rank_by", ["score", "loss"])
def test_a_search_ranks_its_trials(case, rank_by):
    make, dataset = case
    space = {"lr": LogUniform(1e-5, 0.03)}
    found = search(lambda lr: (make(), optim.Adam(lr)), dataset, space, 4, 30, rank_by=rank_by)
    keys = [-t.val_score if rank_by == "score" else t.val_loss for t in found.ranked]
    assert len(keys) == 4 and keys == sorted(keys)
    assert ("accuracy" in repr(found)) == (rank_by == "score" and bool(dataset.classes))


def test_trials_are_ranked_by_a_special_loss_only_if_they_share_it():
    def found(delta, **space):
        def build(lr, scale=1):
            return nn.mlp([2, 1], loss=partial(nn.huber, delta=delta * scale)), optim.Adam(lr)

        return search(build, CURVE, {"lr": LogUniform(1e-4, 0.01), **space}, 3, 2)

    assert found(0.1).criterion == "loss"
    assert found(0.1, scale=LogUniform(0.1, 10)).criterion == "score"


def test_a_loss_below_zero_with_no_score_is_searched_by_its_value():
    def build(lr):
        return nn.mlp([2, 24, 2], loss=gaussian), optim.Adam(lr)

    found = search(build, CURVE, {"lr": LogUniform(1e-4, 0.01)}, 3, 30)
    assert len(found.ranked) == 3 and np.isnan(found.best.val_score)
    assert found.best.val_loss == min(trial.val_loss for trial in found.trials) < 0


def test_an_outlier_in_one_batch_is_no_blowup_but_a_high_rate_is():
    y = X[:, 0].copy()
    y[::100] = 300
    spiky = data.from_arrays(X, y, task="regression")

    def status(lr):
        net = nn.mlp([2, 8, 1], loss=nn.squared_error)
        updates = train_steps(net, spiky, optim.SGD(lr), steps=60, batch_size=8)
        run = finish(training.stop_on_blowup(updates))
        assert max(run.losses) > 3 * run.losses[0]
        return run.status

    assert (status(1e-5), status(3)) == ("finished", "stopped")


def test_a_weighted_loss_is_evaluated_whole_however_the_rows_are_sorted():
    many = data.moons(3000).train
    order = np.argsort(many.y)
    net = nn.mlp([2, 4, 2], output_scale=3, loss=partial(nn.cross_entropy, class_weights=[1, 9]))
    expected, _ = net.loss_function(net.outputs(many.X), many.y)
    assert net.evaluate(many.X[order], many.y[order])[0] == pytest.approx(expected, rel=1e-5)


def test_a_wrong_gradient_is_laid_at_the_losss_door():
    net = nn.mlp([2, 4, 1], nn.tanh, loss=lambda o, t: (np.mean((o - t) ** 2), (o - t) / len(o)))
    report = gradcheck_network(net, CURVE.train.X, CURVE.train.y)
    assert report.verdict == "bug"
    assert "loss function's own gradient" in report.cause and "0.5 times" in report.cause


@pytest.mark.parametrize(
    "loss, outputs, dataset, message",
    [
        (nn.softmax_cross_entropy, 1, CURVE, "loss=nn.squared_error"),
        (nn.squared_error, 1, MOONS, 'task="regression"'),
        (nn.squared_error, 3, CURVE, "3 output"),
        (lambda o, t: np.mean(o), 1, CURVE, r"must return \(value, gradient\)"),
        (lambda o, t: (o - t, o - t), 1, CURVE, "must be one number"),
        (lambda o, t: (0.0, o[:, 0] - t), 1, CURVE, r"outputs' shape, \(3, 1\), but .*\(3, 3\)"),
        ("mse", 1, CURVE, "such as nn.squared_error"),
    ],
)
def test_a_loss_that_does_not_fit_is_named_before_training(loss, outputs, dataset, message):
    with pytest.raises((ValueError, TypeError), match=message):
        train_steps(nn.mlp([2, outputs], loss=loss), dataset, optim.SGD())


def test_a_regression_has_no_accuracy_or_probabilities():
    run = train(nn.mlp([2, 1], loss=nn.squared_error), CURVE, optim.SGD(), steps=1)
    assert "R^2" in repr(run) and "accuracy" not in repr(run)
    with pytest.raises(AttributeError, match="a regression has no accuracy; val_score is its R"):
        _ = run.val_accuracy
    with pytest.raises(ValueError, match="no classes or probabilities"):
        run.net.predict_proba(X)


def test_a_sweep_takes_a_decay_mask():
    net = nn.mlp([2, 4, 2], batchnorm=True)
    rule = partial(optim.AdamW, weight_decay=5)
    *_, sweep = training.sweep_steps(net, MOONS, rule, steps=3, lr=[0.1], mask=net.weight_mask)
    train(net, MOONS, rule(0.1, mask=net.weight_mask), steps=3)
    assert_allclose(sweep.net(0).tensors["batchnorm1.gamma"], net.tensors["batchnorm1.gamma"], 1e-3)


@pytest.mark.parametrize(
    "slip, message",
    [
        (lambda: nn.huber(delta=0.5), r"partial\(nn.huber"),
        (lambda: nn.mlp([2, 4, 2], dropout=0.5), "keep_prob="),
        (lambda: nn.mlp([2, 4, len(CURVE.classes)]), "dataset.outputs"),
        (lambda: Recipe(MOONS, [], optim.SGD(), 1, schedule=optim.Cosine(1, 9)), "Cosine itself"),
        (lambda: Recipe(MOONS, [], optim.Scheduled(optim.SGD(), lr=abs), 1).but(lr=1), "follows a"),
        (
            lambda: finish(training.early_stopping(Recipe(MOONS, [], optim.SGD(), 1).train())),
            "use t",
        ),
    ],
)
def test_common_slips_are_named(slip, message):
    with pytest.raises((ValueError, TypeError), match=message):
        slip()
