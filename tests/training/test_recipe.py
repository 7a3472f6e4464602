import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from course_lib import Recipe, data, nn, optim, train
from course_lib.training.recipe import as_recipe

MOONS = data.moons(200)


def small(dataset=None, **changes):
    return Recipe(dataset or MOONS, [6, 4], optim.Momentum(0.05), steps=20).but(**changes)


def test_a_recipe_trains_as_the_same_run_written_out_does_and_does_so_every_time():
    recipe = small(l2=0.01, batch_size=16, schedule=optim.Cosine, train_size=50, seed=3)
    net = nn.mlp([2, 6, 4, 2], l2=0.01, seed=3)
    optimizer = optim.Scheduled(optim.Momentum(), lr=optim.Cosine(0.05, 20))
    by_hand = train(net, MOONS.subset(50, seed=3), optimizer, steps=20, batch_size=16, seed=3)
    assert recipe.train().losses == by_hand.losses == recipe.train().losses


def test_but_reaches_the_recipe_the_optimizer_and_the_network_and_leaves_the_original():
    recipe = small(optimizer=optim.Adam())
    other = recipe.but(steps=5, lr=0.3, momentum=0.5, l2=0.1)
    optimizer = other.new_optimizer()
    assert (other.steps, optimizer.lr, optimizer.beta1, other.new_network().l2) == (
        5,
        0.3,
        0.5,
        0.1,
    )
    assert [recipe.setting(name) for name in ("steps", "momentum", "l2")] == [20, 0.9, 0]


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.lists(st.integers(1, 9), min_size=1, max_size=4), st.integers(1, 9), st.integers(0, 6))
def test_width_and_depth_reshape_the_hidden_layers(hidden, width, depth):
    recipe = small(hidden=hidden)
    assert recipe.but(width=width, depth=depth).hidden == (width,) * depth
    assert list(recipe.but(depth=depth).hidden) == (hidden + hidden[-1:] * 6)[:depth]
    assert recipe.but(width=width).setting("width") == width
    assert recipe.setting("depth") == len(hidden)


def test_variations_share_their_examples_unless_they_change_them():
    recipe = small(train_size=50, wrong_labels=0.2)
    assert recipe.but(lr=1, hidden=[3]).data is recipe.data
    assert len(recipe.but(train_size=30).data.train) == 30
    assert len(recipe.but(train_size=10**6).data.train) == len(MOONS.train)
    assert not np.array_equal(recipe.but(seed=1).data.train.X, recipe.data.train.X)
    assert np.sum(recipe.but(wrong_labels=0).data.train.y != recipe.data.train.y) == 10


def test_a_recipe_has_only_the_settings_that_would_do_something():
    assert all(map(small().has, ["lr", "momentum", "l2", "width", "steps"]))
    assert not small(optimizer=optim.SGD()).has("momentum")
    assert not small(hidden=[]).has("width") and not small().has("colour")
    scheduled = small(optimizer=optim.Scheduled(optim.Momentum(), lr=optim.Cosine(0.1, 20)))
    assert scheduled.has("momentum") and not scheduled.has("lr")


@pytest.mark.parametrize(
    "changes, words",
    [
        ({"hidden": 64}, "hidden lists"),
        ({"hidden": [0]}, "each width"),
        ({"steps": 0}, "steps"),
        ({"optimizer": optim.SGD}, "must be an object"),
        ({"optimizer": optim.SGD(), "momentum": 0.9}, "not a setting"),
        ({"momentum": 2}, "momentum"),
        ({"hidden": [], "depth": 2}, "give a width"),
        ({"dataset": MOONS.train}, "begins with a data.Dataset"),
    ],
)
def test_bad_settings_are_named(changes, words):
    with pytest.raises((TypeError, ValueError), match=words):
        small().but(**changes)


def test_a_regression_gets_the_squared_error_unless_it_has_another_loss():
    X = MOONS.train.X
    recipe = small(data.from_arrays(X, X.sum(axis=1), task="regression"))
    assert recipe.train().net.loss_function is nn.squared_error
    assert recipe.but(loss=nn.huber).new_network().loss_function is nn.huber


def test_a_cnn_takes_its_channels_from_hidden(fashion14):
    net = small(fashion14, network=nn.cnn, seed=2).new_network()
    assert np.array_equal(net.params, nn.cnn((14, 14), 10, (6, 4), seed=2).params)
    with pytest.raises(ValueError, match="needs pictures"):
        small(network=nn.cnn).new_network()


def test_a_data_set_alone_stands_for_the_usual_recipe_on_it():
    spirals, recipe = data.spirals(), small()
    assert as_recipe(recipe, small) is recipe
    assert as_recipe(spirals, small).dataset is spirals and as_recipe(None, small).dataset is MOONS
    with pytest.raises(TypeError, match="a Recipe or a data set, not str"):
        as_recipe("moons", small)


def test_reseeding_changes_the_run_and_keeps_its_examples():
    recipe = small(train_size=50, val_size=10, wrong_labels=0.2)
    other = recipe.reseeded(1)
    for ours, theirs in (recipe.data.train, other.data.train), (recipe.data.val, other.data.val):
        assert np.array_equal(ours.X, theirs.X) and np.array_equal(ours.y, theirs.y)
    assert recipe.reseeded(0).train().losses == recipe.train().losses != other.train().losses
