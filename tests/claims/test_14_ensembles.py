"""Each test backs a sentence of lesson 14."""

from functools import cache

import numpy as np
import pytest

from course_lib import optim, training
from course_lib.lessons.ensembles import exercises, experiments, recipes
from course_lib.training import Ensemble, average_parameters
from tests.lessons.cells import cell_with, run


def after_cell(code, member):
    """The lesson's names, once this code has run with `member` for its recipe."""
    names = {"member": member, "train_X": member.data.train.X, "report": lambda name, model: None}
    run(cell_with("import", 14).replace("ui.use_theme()", ""), names)
    run(code, names)
    return names


@pytest.fixture(scope="module")
def score(fashion14):
    return lambda model: np.array(model.evaluate(fashion14.val.X, fashion14.val.y))


@pytest.fixture(scope="module")
def members(fashion14, seed):
    return cache(
        lambda cosine: experiments.members(recipes.member(fashion14).reseeded(5 * seed), cosine)
    )


@pytest.fixture(scope="module")
def late(fashion14, seed):
    """The last five checkpoints of the first member's run."""
    first, code = recipes.member(fashion14).reseeded(5 * seed), cell_with("late =", 14)
    versions = {False: first, True: first.but(schedule=optim.Cosine)}
    return cache(lambda cosine: after_cell(code, versions[cosine])["late"])


@pytest.fixture(scope="module")
def averaged(fashion14, seed):
    @cache
    def scores_at(decay, **changes):
        recipe = recipes.member(fashion14).but(seed=seed, **changes)
        *_, result = experiments.averaged_run(recipe, decay)
        return {name: np.array(scores) for name, scores in result.scores.items()}

    return scores_at


def spiral_scores(seed, differ, lr=0.1):
    recipe = recipes.spiral().reseeded(10 * seed).but(lr=lr)
    *_, runs = experiments.rival_runs(recipe, 6, differ)
    _, together = Ensemble([each.net for each in runs]).evaluate(
        recipe.data.val.X, recipe.data.val.y
    )
    return np.mean([each.val_accuracy for each in runs]), together


def test_mean_predictions_beat_every_member_and_mean_weights_guess(members, score):
    nets = members(False)
    assert score(Ensemble(nets))[1] > max(score(net)[1] for net in nets)
    assert score(average_parameters(nets))[1] < 0.25


@pytest.mark.parametrize("differ", ["start and batches", "batches only"])
def test_members_that_differ_gain_several_points(seed, differ):
    each, together = spiral_scores(seed, differ)
    assert together > each + 0.02


def test_shared_errors_stay(seed):
    each, together = spiral_scores(seed, "nothing")
    assert together == pytest.approx(each)
    each, together = spiral_scores(seed, "start and batches", lr=0.003)
    assert each < 0.45 and together < each + 0.04


def test_the_ensembles_loss_is_below_the_members_mean(members, fashion14, score):
    probs = np.array([net.predict_proba(fashion14.val.X) for net in members(True)], float)
    each, together = exercises.two_losses(probs, fashion14.val.y)
    assert each > together == pytest.approx(score(Ensemble(members(True)))[0], abs=1e-4)


def test_two_points_at_a_constant_rate_and_under_one_with_a_schedule(members, fashion14):
    constant, cosine = (
        experiments.accuracy_by_size(members(c), fashion14.val) for c in (False, True)
    )
    assert 0.013 < constant[-1] - constant[0] < 0.03
    assert 0.002 < cosine[-1] - cosine[0] < 0.01
    assert abs(cosine[0] - constant[-1]) < 0.01
    assert max(abs(constant[4] - constant[3]), abs(cosine[4] - cosine[3])) < 0.004
    assert np.diff(constant).argmax() == 0 and cosine[1] - cosine[0] > np.diff(cosine)[1:].mean()


def test_a_schedule_leaves_fewer_errors_to_outvote(members, fashion14):
    X, y = fashion14.val.X, fashion14.val.y
    constant, cosine = (
        np.bincount(sum(net.predict(X) != y for net in members(c))) for c in (False, True)
    )
    assert 0.3 < cosine[1:3].sum() / constant[1:3].sum() < 0.65
    assert cosine[5] > 1.1 * constant[5]


def test_checkpoints_help_either_way_but_only_at_a_constant_rate(late, members, score):
    def gains(nets):
        return [
            score(mean(nets))[1] - score(nets[-1])[1] for mean in (Ensemble, average_parameters)
        ]

    predictions, weights = gains(late(False))
    assert min(predictions, weights) > 0.005 and abs(predictions - weights) < 0.008
    assert score(Ensemble(late(False)))[0] > score(Ensemble(members(False)))[0]
    assert all(-0.01 < gain < 0.004 for gain in gains(late(True)))


def test_the_order_of_the_units_makes_the_barrier(members, fashion14, score):
    (a, b, *_), X = members(False), fashion14.train.X[:2000]
    twin, matched = experiments.shuffled_twin(a), experiments.matched(b, a, X)
    np.testing.assert_allclose(twin.predict_proba(X), a.predict_proba(X), atol=1e-4)
    np.testing.assert_allclose(matched.predict_proba(X), b.predict_proba(X), atol=1e-4)
    for other in b, twin:
        loss, accuracy = score(average_parameters([a, other]))
        assert loss > 1.1 and accuracy < 0.68
    assert min(score(a)[0], score(b)[0]) - 0.01 < score(average_parameters([a, matched]))[0] < 0.65


def test_on_the_barrier_some_classes_survive_and_others_are_lost(members, fashion14):
    y = fashion14.val.y
    correct = average_parameters(members(False)[:2]).predict(fashion14.val.X) == y
    by_class = np.bincount(y, correct) / np.bincount(y)
    assert by_class.min() < 0.2 and by_class.max() > 0.75


def test_two_checkpoints_have_a_dip_between_them(late, score):
    ends = late(False)[0], late(False)[-1]
    assert score(average_parameters(ends))[0] < min(score(net)[0] for net in ends) - 0.01


def test_a_longer_memory_smooths_until_it_lags(averaged):
    def jitter(decay):
        return np.std(np.diff(averaged(decay)["average"][10:, 0]))

    np.testing.assert_array_equal(averaged(0)["average"], averaged(0)["latest weights"])
    assert jitter(0) > 1.5 * jitter(0.9) > 3 * jitter(0.99)
    assert averaged(0.999)["average"][-1, 0] > averaged(0.99)["average"][-1, 0] - 0.01


def test_the_average_and_a_schedule_cure_the_same_thing(averaged):
    constant, cosine = averaged(0.99), averaged(0.99, schedule=optim.Cosine)
    assert constant["average"][-1, 1] > constant["latest weights"][-1, 1] + 0.008
    assert abs(constant["average"][-1, 0] - cosine["latest weights"][-1, 0]) < 0.025
    assert np.abs(cosine["average"][-1] - cosine["latest weights"][-1]).max() < 0.006


def test_at_a_low_rate_the_average_lags(averaged):
    scores = averaged(0.99, lr=0.01)
    assert scores["average"][4, 0] > scores["latest weights"][4, 0] + 0.08  # step 100


def test_with_smaller_batches_the_average_wins_more_back(averaged):
    usual, small = averaged(0.99), averaged(0.99, batch_size=64)
    latest, average = (
        small[name][-5:, 0].mean() - usual[name][-5:, 0].mean()
        for name in ("latest weights", "average")
    )
    assert latest > 0.03 and average < latest - 0.02


def test_the_bias_hurts_the_loss_far_more_than_the_accuracy(averaged):
    loss, accuracy = (averaged(0.999)["uncorrected average"] - averaged(0.999)["average"])[-1]
    assert loss > 0.9 and -0.07 < accuracy < 0
    excess = (averaged(0.99)["uncorrected average"] - averaged(0.99)["average"])[:, 0]
    assert excess[4] > 0.4 and abs(excess[19]) < 0.01  # steps 100 and 400


def test_shrinking_the_weights_a_little_lowers_the_loss(members, score):
    net = members(False)[0]
    assert score(training.with_parameters(net, 0.9 * net.params))[0] < score(net)[0] - 0.01


def test_stale_statistics_give_away_part_of_the_gain(fashion14, seed, score):
    def scores(lr):
        code = cell_with("stale =", 14).replace("lr=0.5", f"lr={lr}")
        names = after_cell(code, recipes.member(fashion14).but(seed=seed))
        last, stale = names["last"], names["stale"]
        fresh = training.with_parameters(last, stale.params, fashion14.train.X)
        assert score(stale)[1] > 0.83
        return [score(net) for net in (last, stale, fresh)]

    last, stale, fresh = scores(0.5)
    assert fresh[0] < min(stale[0], last[0]) - 0.005
    _, gentle_stale, gentle_fresh = scores(0.1)
    assert gentle_fresh[1] - gentle_stale[1] < fresh[1] - stale[1]
