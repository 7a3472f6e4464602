"""Each test backs a sentence of lesson 13."""

from functools import cache, partial

import numpy as np
import pytest

from course_lib import data, finish, nn, optim, train
from course_lib.lessons.batchnorm.experiments import make_net
from course_lib.lessons.overfitting import exercises, experiments
from course_lib.lessons.overfitting.experiments import dense, fit


@pytest.fixture(scope="module")
def clothes():
    return experiments.standardised(data.fashion_mnist(14, raw=True))


@pytest.fixture(scope="module")
def depth(clothes, seed):
    few = experiments.depth_data(clothes)

    @cache
    def run(layers, residual=False, lr=0.03):
        net = experiments.deep(few, layers, residual, seed)
        return finish(experiments.decaying(net, few, experiments.DEPTH_STEPS, lr, seed=seed))

    return run


@pytest.fixture(scope="module")
def pictures(clothes, seed):
    worlds = {"centred": clothes, "off-centre": experiments.off_centre(clothes)}
    menu = {"none": None, "cutout": exercises.cutout, **experiments.AUGMENTATIONS}

    @cache
    def run(world, change="none", network="dense", images=500):
        few = experiments.few_pictures(worlds[world], images, seed)
        return finish(experiments.picture_run(few, network, menu[change], seed=seed))

    return run


def gain(pictures, world, change, **options):
    changed, plain = pictures(world, change, **options), pictures(world, **options)
    return changed.val_accuracy - plain.val_accuracy


def test_three_runs_score_alike_and_the_tree_tells_them_apart(clothes, seed):
    a, b, c = runs = [experiments.mystery(name, clothes, seed) for name in "ABC"]
    assert all(0.42 < run.val_accuracy < 0.65 for run in runs)
    linear_a, linear_c = (fit(dense(r.dataset, seed=seed), r.dataset, r.step, seed) for r in (a, c))
    assert a.train_loss > linear_a.train_loss + 0.3 and linear_a.val_accuracy > 0.8
    assert b.train_loss < 0.02 and b.val_loss > 1.5
    assert 1 < c.train_loss < linear_c.train_loss - 0.15
    larger = fit(dense(c.dataset, 128, 128, seed=seed), c.dataset, c.step, seed)
    assert larger.val_accuracy < c.val_accuracy + 0.06


def test_features_or_a_hidden_layer_cure_bias_and_patience_does_not(seed):
    clean = data.moons(noise=0.15, seed=seed)
    powers = clean.map(lambda X: np.hstack([X, X**2, X**3]))
    line, longer = (fit(dense(clean, seed=seed), clean, n, seed).train_loss for n in (1000, 5000))
    assert longer > line - 0.02
    assert fit(dense(powers, seed=seed), powers, 1000, seed).train_loss < line / 2
    assert fit(dense(clean, 64, seed=seed), clean, 1000, seed).train_loss < line / 2


def test_deeper_plain_networks_have_higher_training_error(depth):
    assert depth(4).train_accuracy > depth(20).train_accuracy + 0.1
    assert depth(20).train_accuracy == pytest.approx(0.65, abs=0.08)
    for run in depth(56), depth(56, lr=0.003), depth(56, lr=0.3):
        assert run.train_accuracy < depth(20).train_accuracy - 0.2
    assert depth(56).val_accuracy < depth(20).val_accuracy - 0.2


def test_shortcuts_cure_56_layers_which_then_match_4(depth):
    assert depth(56, True).train_accuracy > depth(20).train_accuracy + 0.1
    assert depth(56, True).train_accuracy == pytest.approx(depth(4).train_accuracy, abs=0.06)


def test_shortcuts_around_unscaled_branches_cure_far_less(clothes, depth, seed):
    few = experiments.depth_data(clothes)
    net = experiments.deep(few, 56, True, seed)
    joins = [layer for layer in net.layers if isinstance(layer, nn.shortcuts.Join)]
    assert {join.scale for join in joins} == {0.1}
    for join in joins:
        join.scale = 1
    assert 1 - fit(net, few, experiments.DEPTH_STEPS, seed).train_accuracy > 0.4
    assert 1 - depth(56, True).train_accuracy == pytest.approx(0.14, abs=0.03)


def test_the_gradient_explodes_without_shortcuts_and_is_level_with_them(clothes, seed):
    few = experiments.depth_data(clothes)
    plain, residual = (
        experiments.gradient_sizes(experiments.deep(few, 56, shortcuts, seed), few)[1:-1]
        for shortcuts in (False, True)
    )
    assert plain[0] > 5000 * plain[-1] and max(residual) < 3 * min(residual)


def test_a_lookup_table_knows_no_validation_picture_and_every_training_label(clothes):
    memory = {x.tobytes(): y for x, y in zip(clothes.train.X, clothes.train.y, strict=True)}
    assert [memory[x.tobytes()] for x in clothes.train.X] == list(clothes.train.y)
    assert np.mean([x.tobytes() in memory for x in clothes.val.X]) < 0.002


def test_the_best_capacity_depends_on_the_amount_of_data(seed):
    def run(units, points):
        net = nn.mlp([2, units, units, 2], nn.tanh, seed=seed)
        few = data.moons(1000, noise=0.35).subset(train=points, seed=seed)
        return train(net, few, optim.Momentum(0.1), steps=1500, eval_every=1500, seed=seed)

    small, large, small_fed, large_fed = run(1, 40), run(64, 40), run(1, 1000), run(64, 1000)
    assert large.train_accuracy == 1 and large_fed.train_accuracy < 0.95
    assert small.train_loss > large.train_loss + 0.1 and small.val_loss < large.val_loss - 0.3
    assert small_fed.train_loss > small.train_loss
    assert [small_fed.train_loss, small_fed.val_loss] == pytest.approx([0.37] * 2, abs=0.05)
    assert [large_fed.train_loss, large_fed.val_loss] == pytest.approx([0.22] * 2, abs=0.04)


def test_only_the_matching_augmentation_helps_off_centre(pictures):
    assert gain(pictures, "off-centre", "shifts") > 0.02
    assert pictures("off-centre", "shifts").val_loss < 2 / 3 * pictures("off-centre").val_loss
    assert gain(pictures, "off-centre", "scaling") < 0.01
    assert abs(gain(pictures, "off-centre", "cutout")) < 0.025


def test_no_augmentation_raises_the_accuracy_on_centred_pictures(pictures):
    for change in "left-right flips", "scaling":
        assert abs(gain(pictures, "centred", change)) < 0.015
    assert gain(pictures, "centred", "shifts") < 0.01
    assert pictures("centred", "shifts").val_loss < pictures("centred").val_loss - 0.1
    assert gain(pictures, "centred", "upside-down flips") == pytest.approx(-0.04, abs=0.02)


def test_real_pictures_beat_shifts_and_leave_them_little_to_do(pictures):
    more = pictures("off-centre", images=5000)
    assert more.val_accuracy - pictures("off-centre").val_accuracy == pytest.approx(0.1, abs=0.03)
    assert more.val_accuracy > pictures("off-centre", "shifts").val_accuracy + 0.025
    assert gain(pictures, "off-centre", "shifts", images=5000) < 0.02


def test_useless_features_cost_about_twenty_points(seed):
    few = data.moons(1000, seed=seed).subset(train=60, seed=seed)
    versions = (experiments.with_junk(few, count, seed) for count in (30, 0))
    junk, none = (fit(dense(d, 64, seed=seed), d, 1000, seed).val_accuracy for d in versions)
    assert none - junk == pytest.approx(0.2, abs=0.07)


def test_a_wider_network_does_no_worse_on_100_pictures(clothes, seed):
    few = clothes.subset(train=100, seed=seed)
    narrow, wide = (fit(dense(few, units, seed=seed), few, seed=seed) for units in (8, 256))
    assert narrow.train_accuracy >= 0.99 and wide.val_accuracy > narrow.val_accuracy - 0.01


def test_shared_weights_beat_merely_fewer_weights(pictures):
    large, small, cnn = (pictures("off-centre", network=name) for name in experiments.NETWORKS)
    assert cnn.net.params.size == pytest.approx(small.net.params.size, rel=0.01)
    assert large.net.params.size == pytest.approx(5 * cnn.net.params.size, rel=0.05)
    error = np.sqrt(cnn.val_accuracy * (1 - cnn.val_accuracy) / len(cnn.dataset.val))
    assert error == pytest.approx(0.015, abs=0.001)
    assert cnn.val_accuracy > large.val_accuracy - error
    assert cnn.val_accuracy > small.val_accuracy + 3 * error
    assert large.val_accuracy > small.val_accuracy + 0.02
    assert cnn.train_accuracy > 0.99


def test_early_stopping_needs_patience_and_the_saved_weights(clothes, seed):
    hasty, enough, patient, clean = (
        finish(experiments.stopping_run(clothes, wrong, patience, seed=seed))
        for wrong, patience in [(0.3, 1), (0.3, 10), (0.3, 50), (0, 50)]
    )
    val = patient.dataset.val
    assert patient.net.evaluate(val.X, val.y)[0] == pytest.approx(min(patient.history.val_loss))
    assert patient.val_accuracy - patient.history.val_accuracy[-1] == pytest.approx(0.1, abs=0.05)
    assert hasty.val_loss > patient.val_loss + 0.1
    assert enough.val_loss < patient.val_loss + 0.03 and enough.step < patient.step / 2
    assert clean.val_loss < clean.history.val_loss[-1] - 0.1
    assert clean.val_accuracy < clean.history.val_accuracy[-1] + 0.015


def test_under_batch_norm_l2_can_lower_the_training_loss(fashion14, seed):
    def run(l2):
        net = make_net(fashion14, batchnorm=True, gain=10, seed=seed)
        net.l2 = l2
        return train(net, fashion14, optim.SGD(0.1), steps=900, eval_every=900, seed=seed)

    assert run(0.03).train_loss < run(0).train_loss - 0.1


def test_held_out_pictures_tell_mismatch_from_overfitting(clothes, seed):
    rest, held_out = experiments.hold_out(clothes)
    careless = experiments.validated_off_centre(rest)

    def accuracies(examples, l2=0):
        net = nn.mlp([clothes.features, 64, 10], l2=l2, seed=seed)
        run = fit(net, examples, seed=seed)
        assert run.train_accuracy > run.val_accuracy + 0.3
        return net.evaluate(held_out.X, held_out.y)[1], run.val_accuracy

    unseen, val = accuracies(rest.subset(train=20, seed=seed))
    assert unseen == pytest.approx(val, abs=0.05)
    some = careless.subset(train=len(rest.train) // 4, seed=seed)
    for unseen, val in accuracies(some), accuracies(careless), accuracies(careless, l2=0.01):
        assert unseen > 0.78 and val < 0.5
    alike, unlike = (np.abs(held_out.X.mean(0) - d.val.X.mean(0)).max() for d in (rest, careless))
    assert unlike > 3 * alike

    shifts = partial(data.shift, pixels=2)
    for cured in careless.augmented(shifts), experiments.off_centre(rest):
        assert fit(dense(cured, 64, seed=seed), cured, seed=seed).val_accuracy > 0.62
