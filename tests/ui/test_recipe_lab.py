import pytest

from course_lib import Recipe, data, nn, optim, ui

MOONS = data.moons(200)


def usual(dataset=None):
    return Recipe(dataset or MOONS, [6, 4], optim.Momentum(0.05, 0.8), steps=10)


def blank(figure):
    return lambda result: None


@pytest.fixture
def make(monkeypatch):
    """A lab whose result is the recipe that it would train."""
    monkeypatch.setenv("COURSE_LIB_DENSITY", "0.5")
    return lambda recipe, **controls: ui.RecipeLab("", recipe, controls, blank, lambda it: it)


def test_controls_start_from_the_recipe_and_change_it(make):
    lab = make(usual().but(l2=0.02), l2=ui.LogSlider("L2", 1e-3, 1, 0, zero=True))
    assert lab.values == {"l2": 0.02, "lr": 0.05, "momentum": 0.8}
    lab.set(l2=0, lr=1)
    assert [lab.result.setting(name) for name in lab.values] == [0, 1, 0.8]


@pytest.mark.parametrize("lr", [0, 1e-9, 1 / 3, 500])
def test_a_range_widens_to_hold_the_recipes_value_which_is_used_unrounded(make, lr):
    lab = make(usual().but(lr=lr))
    assert lab.values["lr"] == pytest.approx(lr, rel=1e-5) and lab.result.setting("lr") == lr
    assert {1e-4, 10} <= {*lab.controls["lr"].values}


def test_a_menu_gains_the_recipes_entry(make):
    menu = ui.Choice("activation", {"tanh": nn.tanh, "ReLU": nn.relu})
    assert make(usual(), activation=menu).values["activation"] is nn.relu
    lab = make(usual().but(activation=nn.elu), activation=menu)
    assert lab.controls["activation"].values == [nn.elu, nn.tanh, nn.relu]
    schedules = ui.Choice("schedule", {"cosine": optim.Cosine, "constant": None})
    assert make(usual(), schedule=schedules).values["schedule"] is None


def test_controls_that_would_do_nothing_are_left_out(make):
    width, sizes = ui.Slider("width", [2, 8], 2), ui.Slider("examples", [500, 1000], 500)
    bare = usual().but(optimizer=optim.SGD(), hidden=[])
    assert list(make(bare, width=width, train_size=sizes).controls) == ["lr"]
    assert list(make(usual(), lr=None).controls) == ["momentum"]
    lab = make(usual().but(train_size=20), width=width, train_size=sizes)
    assert lab.controls["train_size"].values == [20, len(MOONS.train)]
    assert lab.result.hidden == (6, 4)


def test_a_control_that_compute_names_is_not_a_setting(make):
    recipe, controls = usual().but(optimizer=optim.RMSProp()), {"decay": ui.Slider("d", [0], 0.5)}
    lab = ui.RecipeLab("", recipe, controls, blank, lambda it, decay: (it.setting("decay"), decay))
    lab.set(decay=0)
    assert lab.result == (optim.RMSProp().decay, 0)


def test_a_lab_says_what_it_needs_and_the_advice_works():
    with pytest.raises(ui.needs.UnsuitableRecipe, match=r"hidden=\[64, 64, 64\]"):
        ui.lab_recipe(MOONS, usual, ui.needs.hidden_layers(3))
    recipe = ui.lab_recipe(MOONS, usual, ui.needs.hidden_layers(3), hidden=[64] * 3, lr=None)
    assert recipe.setting("lr") == 0.05
    with pytest.raises(ui.needs.UnsuitableRecipe, match="needs pictures"):
        ui.lab_recipe(None, usual, ui.needs.PLANE, ui.needs.WEIGHT_PICTURES)


def test_a_lab_made_in_a_cell_can_state_its_needs():
    with pytest.raises(ui.needs.UnsuitableRecipe, match="This lab needs pictures"):
        ui.RecipeLab("", usual(), {}, blank, needs=[ui.needs.PLANE, ui.needs.PICTURES])
