"""Each test backs a sentence of lesson 13, by running the cell that the sentence is about."""

from functools import cache, partial

import numpy as np
import pytest

from course_lib import Recipe, data, finish, nn, optim
from course_lib.lessons.overfitting import exercises, experiments
from tests.claims.notebook import Notebook, ending, results


@pytest.fixture(scope="module")
def lesson(seed):
    lesson = Notebook(13, seed)
    for name in "base", "deep", "capacity", "pictures", "stopping":
        lesson.run(f"{name} = ")
    lesson.measure_less("deep", "capacity", "pictures")
    return lesson


@pytest.fixture
def other_moons(seed, monkeypatch):
    monkeypatch.setattr(data, "moons", partial(data.moons, seed=seed))


@pytest.fixture(scope="module")
def depth_lab(lesson):
    return lesson.run("depth_lab(")


@pytest.fixture(scope="module")
def depth(depth_lab):
    """One of the lab's two runs, without the other."""
    assert depth_lab.values["layers"] == 56

    @cache
    def run(layers, residual=False, **changes):
        return depth_lab.recipe.but(depth=layers - 1, residual=residual, **changes).train()

    return run


@pytest.fixture(scope="module")
def pictures(lesson):
    """One of the lab's two runs, without the other."""
    recipe = lesson.run("augmentation_lab(pictures)").recipe
    worlds = {"centred": recipe.dataset, "off-centre": experiments.off_centre(recipe.dataset)}
    menu = {"none": None, "cutout": exercises.cutout, **experiments.AUGMENTATIONS}

    @cache
    def run(world, change="none", **changes):
        changed = recipe.but(dataset=worlds[world], **changes)
        return finish(experiments.picture_run(changed, augmentation=menu[change]))

    return run


def gain(pictures, world, change, **options):
    changed, plain = pictures(world, change, **options), pictures(world, **options)
    return changed.val_accuracy - plain.val_accuracy


def test_three_runs_score_alike_and_the_tree_tells_them_apart(lesson):
    assert all(42 < accuracy < 65 for accuracy in lesson.figures("poor = "))
    a, b, c = np.reshape(lesson.figures("simple = "), (3, 3))  # training, validation, linear
    assert a[0] > a[2] + 0.3 and b[0] < 0.02 and b[1] > 1.5 and 1 < c[0] < c[2] - 0.15
    base, blurred = lesson["base"], lesson["poor"]["C"]
    assert base.but(hidden=[], steps=200).train().val_accuracy > 0.8
    larger = base.but(dataset=blurred.dataset, hidden=[128, 128], steps=blurred.step).train()
    assert larger.val_accuracy < blurred.val_accuracy + 0.06


def test_features_or_a_hidden_layer_cure_bias_and_patience_does_not(lesson, other_moons):
    line, longer, features, layer = lesson.figures("powers = ")
    assert longer > line - 0.02 and max(features, layer) < line / 2


def test_deeper_plain_networks_have_higher_training_error(depth):
    assert depth(4).train_accuracy > depth(20).train_accuracy + 0.1
    assert depth(20).train_accuracy == pytest.approx(0.65, abs=0.08)
    for run in depth(56), depth(56, lr=0.003), depth(56, lr=0.3):
        assert run.train_accuracy < depth(20).train_accuracy - 0.2
    assert depth(56).val_accuracy < depth(20).val_accuracy - 0.2


def test_shortcuts_cure_56_layers_which_then_match_4(depth):
    assert depth(56, True).train_accuracy > depth(20).train_accuracy + 0.1
    assert depth(56, True).train_accuracy == pytest.approx(depth(4).train_accuracy, abs=0.06)


def test_shortcuts_around_unscaled_branches_cure_far_less(depth_lab, depth):
    recipe = depth_lab.recipe.but(residual=True)
    net = recipe.new_network()
    shortcuts = [layer for layer in net.layers if isinstance(layer, nn.Residual)]
    assert [layer.scale for layer in shortcuts] == [0.1] * (len(recipe.hidden) - 1)
    for layer in shortcuts:
        layer.scale = 1.0
    assert 1 - recipe.train(net).train_accuracy > 2 * (1 - depth(56, True).train_accuracy)
    assert 1 - depth(56, True).train_accuracy == pytest.approx(0.14, abs=0.03)


def test_the_gradient_explodes_without_shortcuts_and_is_level_with_them(depth_lab):
    def hidden_gradients(**moves):
        (_, yours), _ = next(results(depth_lab, **moves))
        return yours[1:-1]

    plain, residual = hidden_gradients(), hidden_gradients(residual=True)
    assert plain[0] > 5000 * plain[-1] and max(residual) < 3 * min(residual)


def test_a_lookup_table_knows_no_validation_picture_and_every_training_label(lesson):
    training, validation = lesson.figures("memory = ")
    assert training == 100 and validation == pytest.approx(10, abs=2)


def test_the_best_capacity_depends_on_the_amount_of_data_and_l2_takes_some_away(lesson):
    lab = lesson.run('"Capacity against data"')
    large, large_fed = ending(lab), ending(lab, train_size=1000)
    small, small_fed = ending(lab, width=1), ending(lab, width=1, train_size=1000)
    assert large.train_accuracy == 1 and large_fed.train_accuracy < 0.95
    assert small.train_loss > large.train_loss + 0.1 and small.val_loss < large.val_loss - 0.3
    assert small_fed.train_loss > small.train_loss
    assert [small_fed.train_loss, small_fed.val_loss] == pytest.approx([0.37] * 2, abs=0.05)
    assert [large_fed.train_loss, large_fed.val_loss] == pytest.approx([0.22] * 2, abs=0.04)
    held_back = lab.recipe.but(l2=0.01).train()
    assert held_back.train_accuracy < 1 and held_back.val_loss < large.val_loss / 2


def test_only_the_matching_augmentation_helps_off_centre(pictures):
    assert gain(pictures, "off-centre", "shifts") > 0.02
    assert pictures("off-centre", "shifts").val_loss < 2 / 3 * pictures("off-centre").val_loss
    assert gain(pictures, "off-centre", "scaling") < 0.01
    assert abs(gain(pictures, "off-centre", "cutout")) < 0.025


def test_no_augmentation_raises_the_accuracy_on_centred_pictures(pictures):
    for change in "left-right flips", "scaling":
        assert abs(gain(pictures, "centred", change)) < 0.02
    assert gain(pictures, "centred", "shifts") < 0.01
    assert pictures("centred", "shifts").val_loss < pictures("centred").val_loss - 0.1
    assert gain(pictures, "centred", "upside-down flips") == pytest.approx(-0.04, abs=0.02)


def test_real_pictures_beat_shifts_and_leave_them_little_to_do(pictures):
    more = pictures("off-centre", train_size=5000)
    assert more.val_accuracy - pictures("off-centre").val_accuracy == pytest.approx(0.1, abs=0.03)
    assert more.val_accuracy > pictures("off-centre", "shifts").val_accuracy + 0.025
    assert gain(pictures, "off-centre", "shifts", train_size=5000) < 0.02


def test_useless_features_cost_about_twenty_points(lesson, other_moons):
    junk, _, none = lesson.figures("with_junk(")[1::2]
    assert none - junk == pytest.approx(20, abs=7)


def test_a_wider_network_does_no_worse_on_100_pictures(lesson):
    lesson.run("experiments.WIDTHS")
    train, val = (dict(line.get_xydata()) for line in lesson["axes"][0].lines)
    assert train[8] < 0.015 and val[256] < val[8] + 0.01


def test_shared_weights_beat_merely_fewer_weights(lesson):
    _, large, _, small, cnn_training, cnn = lesson.figures("experiments.NETWORKS")
    recipe = lesson["moved"]
    sizes = [change(recipe).new_network().params.size for change in experiments.NETWORKS.values()]
    assert sizes[2] == pytest.approx(sizes[1], rel=0.01)
    assert sizes[0] == pytest.approx(5 * sizes[2], rel=0.05)
    error = np.sqrt(cnn * (100 - cnn) / len(recipe.data.val))
    assert error == pytest.approx(1.5, abs=0.1)
    assert cnn > large - error and cnn > small + 3 * error and large > small + 2
    assert cnn_training >= 99


def test_early_stopping_needs_patience_and_the_saved_weights(lesson):
    lab = lesson.run("stopping_lab(")
    hasty, enough = ending(lab, patience=1), ending(lab, patience=10)
    patient, clean = ending(lab), ending(lab, wrong_labels=0)
    val = patient.dataset.val
    assert patient.net.evaluate(val.X, val.y)[0] == pytest.approx(min(patient.history.val_loss))
    assert patient.val_accuracy - patient.history.val_accuracy[-1] == pytest.approx(0.1, abs=0.05)
    assert hasty.val_loss > patient.val_loss + 0.1
    assert enough.val_loss < patient.val_loss + 0.03 and enough.step < patient.step / 2
    assert clean.val_loss < clean.history.val_loss[-1] - 0.1
    assert clean.val_accuracy < clean.history.val_accuracy[-1] + 0.02


def test_under_batch_norm_l2_can_lower_the_training_loss(fashion14, seed):
    """No cell shows this. The network is like lesson 08's, with weights ten times too large."""

    def too_large(fan_in, fan_out, rng):
        return 10 * nn.he(fan_in, fan_out, rng)

    plain = Recipe(fashion14, [64] * 6, optim.SGD(0.1), steps=900, eval_every=900, seed=seed)
    recipe = plain.but(batchnorm=True, init=too_large, output_scale=0.01)
    assert recipe.but(l2=0.03).train().train_loss < recipe.train().train_loss - 0.1


def test_held_out_pictures_tell_mismatch_from_overfitting(lesson):
    training, unseen, val, drift = np.reshape(lesson.figures("suspects = "), (4, 4)).T
    assert all(training > val + 30)
    assert unseen[0] == pytest.approx(val[0], abs=5)
    assert all(unseen[1:] > 78) and all(val[1:] < 50) and all(drift[1:] > 3 * drift[0])

    careless, shifts = lesson["careless"], partial(data.shift, pixels=2)
    for cured in careless.dataset.augmented(shifts), experiments.off_centre(lesson["rest"]):
        assert careless.but(dataset=cured).train().val_accuracy > 0.62
