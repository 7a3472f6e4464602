"""Each test backs a sentence of lesson 06."""

import re
from functools import cache, partial

import numpy as np
import pytest

from course_lib import data, nn
from course_lib.lessons.dropout import exercises, experiments, recipes
from tests.lessons import cells


@pytest.fixture(scope="module")
def run(fashion14, seed):
    @cache
    def finished(keep_prob, wrong=0.0, **changes):
        recipe = recipes.base(fashion14).but(seed=seed, wrong_labels=wrong)
        return recipe.but(keep_prob=keep_prob, **changes).train()

    return finished


@pytest.fixture(scope="module")
def end(run):
    """A run that is measured only at its ends, which is quicker."""
    return partial(run, eval_every=10_000)


@pytest.fixture(scope="module")
def crowd(run):
    net, val = run(0.5).net.copy(), run(0.5).dataset.val
    return experiments.running_votes(net, val.X), net.predict_proba(val.X), val.y


def test_memorising_wrong_labels_costs_about_ten_points(run):
    noisy = run(1, 0.3)
    assert noisy.train_accuracy > 0.99
    assert max(noisy.history.val_accuracy) > noisy.val_accuracy + 0.085
    assert noisy.history.step[np.argmax(noisy.history.val_accuracy)] < 200
    assert noisy.history.val_accuracy[2] > noisy.history.train_accuracy[2] + 0.08  # step 40


def test_only_the_net_trained_with_dropout_survives_masks(seed):
    small = recipes.small(data.moons(200, seed=seed)).but(seed=seed)
    without, with_ = small.but(keep_prob=1).train(), small.train()
    assert (without.val_accuracy, with_.val_accuracy) == pytest.approx((0.95, 0.95), abs=0.03)
    fragile, robust = (experiments.thinned_accuracies(run, 0.7) for run in (without, with_))
    assert 0.67 < np.mean(fragile) < 0.83 and np.mean(robust) > 0.87
    assert min(fragile) < 0.65
    assert min(experiments.thinned_accuracies(without, 0.9)) < without.val_accuracy - 0.1


def test_rescaling_makes_the_modes_agree(seed):
    sums, whole = experiments.received(experiments.unscaled_dropout, 0.5, seed)
    assert sums.max() < whole == pytest.approx(10)
    for form, mean in (nn.plain_dropout, 2), (nn.dropout, 10):
        sums, whole = experiments.received(form, 0.2, seed)
        assert (sums.mean(), whole) == pytest.approx((mean, mean), rel=0.03)
    loud, quiet = (experiments.received(nn.dropout, k, seed)[0].std() for k in (0.1, 0.9))
    assert loud / quiet == pytest.approx(9, rel=0.08)


def test_the_loss_in_training_mode_is_random_and_higher(run, capsys):
    names = {"nn": nn, "net": run(0.5).net.copy(), "few": run(0.5).dataset}
    cells.run(cells.cell_with("for training in", 6), names)
    a, b, c, d = map(float, re.findall(r"~([\d.]+)", capsys.readouterr().out))
    assert a != b and c == d and min(a, b) > 1.5 * c


def test_weight_scaling_matches_the_votes_accuracy_but_not_its_loss(crowd):
    votes, scaled, y = crowd
    passes = votes["probabilities"]
    one, many, shortcut = (experiments.score(p, y) for p in (passes[0], passes[-1], scaled))
    assert 0.015 < shortcut[1] - one[1] < 0.07 and abs(many[1] - shortcut[1]) < 0.02
    assert many[0] < shortcut[0] - 0.1
    assert np.mean(passes[-1].argmax(axis=1) == scaled.argmax(axis=1)) > 0.96


def test_the_vote_is_less_sure_and_weight_scaling_imitates_the_mean_logits(crowd):
    votes, scaled, y = crowd
    by_probs, by_logits = votes["probabilities"][-1], votes["logits"][-1]
    assert np.abs(by_logits - scaled).mean() < np.abs(by_probs - scaled).mean() / 3
    right = scaled.argmax(axis=1) == y
    for rows in right, ~right:
        assert by_probs[rows].max(axis=1).mean() < scaled[rows].max(axis=1).mean() - 0.02


def test_with_one_hidden_layer_weight_scaling_is_the_mean_of_the_logits(seed):
    net = nn.mlp([2, 8, 3], keep_prob=0.5, output_scale=1, seed=seed)
    x = np.array([[1.0, -1.0]])
    sampled, _ = net.forward(x.repeat(200_000, axis=0), training=True)
    assert sampled.mean(axis=0, dtype=float) == pytest.approx(net.logits(x)[0], abs=0.03)


def test_on_clean_labels_the_loss_falls_and_the_accuracy_hardly_moves(run):
    assert 0.55 < run(0.5).val_loss / run(1).val_loss < 0.8
    assert abs(run(0.5).val_accuracy - run(1).val_accuracy) < 0.035


def test_with_ten_times_the_data_dropout_only_slows_learning(run, end):
    without, with_ = (end(k, train_size=10_000) for k in (1, 0.5))
    assert without.val_loss - without.train_loss < (run(1).val_loss - run(1).train_loss) / 4
    assert with_.train_loss > without.train_loss + 0.05
    assert 0.95 < with_.val_loss / without.val_loss < 1.15


def test_more_dropout_learns_more_slowly_and_finally_underfits(run):
    assert run(0.3).val_loss < min(run(0.5).val_loss, run(0.1).val_loss) - 0.08
    assert max(run(0.1).train_accuracy, run(0.1).val_accuracy) < 0.78
    at_step_200 = [run(k).history.train_loss[10] for k in (1, 0.5, 0.3, 0.1)]
    assert (np.diff(at_step_200) > 0.1).all()


def test_on_wrong_labels_accuracy_gains_but_early_stopping_does_as_well(run):
    without, with_ = run(1, 0.3), run(0.5, 0.3)
    assert 0.035 < with_.val_accuracy - without.val_accuracy < 0.13
    assert with_.train_accuracy > 0.75
    best = max(without.history.val_accuracy)
    assert abs(max(with_.history.val_accuracy) - best) < 0.035 and best > with_.val_accuracy


def test_correct_forms_agree_and_no_rescaling_shows_only_in_the_loss(run, end):
    usual, unscaled = run(0.5), end(0.5, dropout=experiments.unscaled_dropout)
    for form in nn.plain_dropout, exercises.my_dropout:
        assert abs(end(0.5, dropout=form).val_loss - usual.val_loss) < 0.18
        assert abs(end(0.5, dropout=form).val_accuracy - usual.val_accuracy) < 0.025
    assert abs(unscaled.val_accuracy - usual.val_accuracy) < 0.025
    assert 2.4 < unscaled.val_loss / usual.val_loss < 3.7
    plain, X = end(0.5, dropout=nn.plain_dropout).net, usual.dataset.val.X
    assert unscaled.net.logits(X).std() / plain.logits(X).std() == pytest.approx(4, abs=0.6)


def test_the_target_can_be_reached_by_dropout_or_by_a_low_rate(end):
    for passing in end(0.3, 0.3, lr=0.0015), end(1, 0.3, lr=0.0002):
        assert passing.val_accuracy > exercises.TARGET_ACCURACY
