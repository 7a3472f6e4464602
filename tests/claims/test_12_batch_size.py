"""Each test backs a sentence of lesson 12. Times are measured by the reader, never asserted."""

import math
from functools import cache

import numpy as np
import pytest

from course_lib import data, finish, nn, optim, train
from course_lib.analysis.curvature import extreme_eigenvalues
from course_lib.analysis.objective import NetworkObjective
from course_lib.lessons.batch_size import exercises, experiments, recipes
from course_lib.training.batching import batches


@pytest.fixture(scope="module")
def recipe(fashion14, seed):
    return recipes.small(fashion14).but(seed=seed)


@pytest.fixture(scope="module")
def opinions(recipe):
    return [experiments.example_gradients(recipe, updates) for updates in (0, 100)]


@pytest.fixture(scope="module")
def race(recipe):
    @cache
    def run(size, equal="epochs", **changes):
        large = experiments.equal_epochs(recipe.but(**changes), size)
        steps = large.steps if equal == "epochs" else recipe.steps
        return finish(experiments.traced(large.but(steps=steps)))

    return run


@pytest.fixture(scope="module")
def sweep(fashion14, seed):
    recipe = recipes.scaling(fashion14).but(seed=seed)

    @cache
    def losses(lr, momentum=0.0, ceiling=math.inf):
        rule = {"rule": lambda size: exercises.scaled_rate(size, recipe.batch_size, lr, ceiling)}
        *_, results = experiments.sweep(recipe.but(momentum=momentum), rule)
        return {size: loss for size, _, loss in results["rule"]}

    return losses


def cloud_noise(examples, size, seed):
    cloud = experiments.batch_means(examples, size, seed=seed)
    return experiments.gradient_noise(cloud, examples.mean(axis=0))


def test_a_size_that_does_not_divide_the_data_shrinks(fashion14):
    assert len(next(batches(fashion14.train, 3000, np.random.default_rng(0)))[1]) == 2500
    sizes = experiments.sweep_sizes(recipes.scaling(fashion14))
    assert len(sizes) == 9 and all(len(fashion14.train) % size == 0 for size in sizes)


def test_the_cloud_shrinks_as_the_root_around_a_fixed_centre(opinions, seed):
    for examples in opinions:
        noise = {size: cloud_noise(examples, size, seed) for size in (20, 50, 200, 2000)}
        assert noise[50] / noise[200] == pytest.approx(2, rel=0.2)
        assert noise[20] / noise[2000] == pytest.approx(10, rel=0.2)
        centre = experiments.batch_means(examples, 20, seed=seed).mean(axis=0)
        assert np.linalg.norm(centre - examples.mean(axis=0)) < noise[20] / 4


def test_training_shrinks_the_arrow_and_not_the_cloud(opinions, seed):
    def wrong_way(examples, size):
        return np.mean(experiments.batch_means(examples, size, 2000, seed)[:, 0] < 0)

    early, late = opinions
    assert 0.15 < late[:, 0].mean() / early[:, 0].mean() < 0.28
    assert cloud_noise(late, 20, seed) > 1.2 * cloud_noise(early, 20, seed)
    assert wrong_way(early, 20) < 0.005 and 0.25 < wrong_way(late, 20) < 0.4
    assert wrong_way(late, 500) < 0.03 and wrong_way(late, 100) > 0.08


def test_the_law_holds_over_all_parameters(recipe):
    sizes = np.array([1, 10, 100, 500])
    (early, early_noise), (late, late_noise) = (
        experiments.signal_and_noise(recipe, updates, sizes) for updates in (0, 100)
    )
    for noise in early_noise, late_noise:
        assert noise * np.sqrt(sizes) == pytest.approx(noise[0], rel=0.2)
    assert early_noise[2] < early < early_noise[1] and late < min(late_noise)


def test_the_loop_and_the_product_give_the_same_gradient(fashion14, recipe):
    case = recipe.new_network(), fashion14.train.X[:50], fashion14.train.y[:50]
    looped, vectorised = experiments.one_at_a_time(*case), experiments.all_at_once(*case)
    np.testing.assert_allclose(looped, vectorised, atol=1e-6)


def test_at_equal_epochs_larger_batches_do_worse_on_both_splits(race):
    runs = [race(size) for size in (20, 50, 200, 1000)]
    assert (np.diff([run.train_loss for run in runs]) > 0.04).all()
    assert (np.diff([run.val_accuracy for run in runs]) < -0.005).all()
    small, *_, large = runs
    assert (small.step, large.step) == (2000, 40)
    assert 0.17 < small.val_accuracy - large.val_accuracy < 0.25
    assert small.train_accuracy - large.train_accuracy > 0.17


def test_small_batches_do_not_move_weights_off_the_saddle_at_zero(seed):
    net = nn.mlp([2, 8, 3], nn.tanh, init=nn.zeros)
    train(net, data.spirals(n=150), optim.SGD(0.1), steps=500, batch_size=10, seed=seed)
    assert not any(W.any() for W in net.weights.values())


def test_counted_in_updates_the_runs_start_alike(race):
    small, large = (
        np.interp(10, h.step, h.train_loss) for h in (race(20).history, race(1000).history)
    )
    assert abs(small - large) < 0.15 and large < 1.8


def test_at_equal_updates_the_gap_goes(race):
    small, large = race(20), race(1000, "updates")
    assert large.step / large.steps_per_epoch == 200
    assert abs(small.train_loss - large.train_loss) < 0.025
    assert abs(small.train_accuracy - large.train_accuracy) < 0.01
    assert abs(small.val_accuracy - large.val_accuracy) < 0.01


def test_only_the_large_batch_can_use_a_high_rate(race):
    usual = race(20).train_loss
    assert race(1000, "updates", lr=0.8).train_loss < 0.6 * usual
    assert race(20, lr=0.8).status == "diverged"


def test_adam_roughly_halves_the_gap_at_equal_epochs(recipe, race):
    adam = recipe.but(optimizer=optim.Adam(lr=0.01))
    small, large = (experiments.equal_epochs(adam, n).train().val_accuracy for n in (20, 1000))
    assert 0.33 < (small - large) / (race(20).val_accuracy - race(1000).val_accuracy) < 0.6


def test_a_small_generalisation_gap_needs_a_noisy_path(recipe):
    noisy, large, control = runs = [
        experiments.memorise(recipe, *settings)
        for settings in [(10, 2000, 0.2), (500, 2000, 0.2), (10, 20_000, 0.02)]
    ]
    assert all(run.train_accuracy > 0.995 and run.train_loss < 0.02 for run in runs)
    assert 0 < noisy.val_accuracy - large.val_accuracy < 0.035
    assert noisy.val_loss < min(large.val_loss, control.val_loss)
    assert abs(control.val_accuracy - large.val_accuracy) < 0.01
    noisy_off, control_off = (
        np.abs(np.subtract(run.history.val_loss, large.history.val_loss)).mean()
        for run in (noisy, control)
    )
    assert control_off < min(0.03, noisy_off / 2)
    assert min(large.history.val_loss) < min(noisy.history.val_loss) - 0.02


def test_linear_scaling_holds_until_the_rate_is_about_one(sweep):
    for lr, level_to, fails_from in (0.01, 500, 2000), (0.05, 100, 200), (0.002, 5000, math.inf):
        losses = sweep(lr)
        for size, loss in losses.items():
            if size <= level_to:
                assert loss == pytest.approx(losses[10], rel=0.03 if lr == 0.01 else 0.1)
            elif size >= fails_from:
                assert loss == math.inf
    assert sweep(0.01)[1000] == pytest.approx(sweep(0.01)[10], rel=0.1)
    assert min(sweep(0.002).values()) > 1.4 * sweep(0.01)[10]


def test_the_first_curvature_is_about_two(fashion14, recipe):
    net, sample = recipe.new_network(), fashion14.train.sample(1000)
    objective = NetworkObjective(net, sample.X, sample.y)
    assert 1.5 < extreme_eigenvalues(objective, objective.start, 15)[1].value < 2.5


def test_momentum_ends_the_level_part_sooner(sweep):
    plain, heavy = sweep(0.01), sweep(0.001, 0.9)
    assert heavy[10] == pytest.approx(plain[10], abs=0.02)
    assert heavy[500] > max(plain[500], heavy[10]) + 0.02 and heavy[1000] > heavy[10] + 0.1
    assert max(heavy.values()) < math.inf


def test_a_ceiling_prevents_blow_ups_but_the_loss_rises(sweep):
    losses = sweep(0.01, ceiling=0.5)
    assert losses[500] + 0.1 < losses[1000] < losses[2000] < losses[5000] < 2


def test_tuning_wins_back_most_of_the_gap(race):
    tuned = race(1000, **exercises.forty_updates.reference).train_loss
    small, untuned = race(20).train_loss, race(1000).train_loss
    assert small == pytest.approx(0.42, abs=0.015)
    assert small + 0.05 < tuned < small + (untuned - small) / 4
