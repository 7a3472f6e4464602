import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure

from course_lib import Recipe, data, optim
from course_lib.ui import plots
from course_lib.ui.plots.scales import round_numbers

RECIPE = Recipe(data.spirals(), [8], optim.Momentum(0.05), steps=30, eval_every=10)


@pytest.fixture
def ax():
    return Figure().subplots()


def shown(ax):
    lines, labels = ax.get_legend_handles_labels()
    return {label: list(line.get_ydata()) for line, label in zip(lines, labels, strict=True)}


def test_one_run_is_shown_on_axes_that_fit_its_recipe():
    loss_ax, score_ax = Figure().subplots(1, 2)
    panels, run = plots.RunPanels(RECIPE), RECIPE.train()
    panels.loss(loss_ax, (0, 2))
    panels.score(score_ax, "val")
    assert panels.update(run) == f"Step 30 of 30. {plots.scores(run)}"
    assert shown(loss_ax) == {
        "training": run.history.train_loss,
        "validation": run.history.val_loss,
    }
    assert shown(score_ax) == {"validation": run.history.val_score}
    assert loss_ax.axis() == (0, 30, 0, 2.2)  # twice ln 3
    assert score_ax.get_title() == "Validation accuracy"


def test_a_regression_gets_r_squared_and_losses_of_its_own_size():
    X = np.random.default_rng(0).normal(size=(300, 2))
    recipe = RECIPE.but(dataset=data.from_arrays(X, 30 * X[:, 0], task="regression"), lr=1e-4)
    loss_ax, score_ax = Figure().subplots(1, 2)
    panels, run = plots.RunPanels(recipe), recipe.train()
    panels.loss(loss_ax, (0, 1))
    panels.score(score_ax)
    assert f"R²: training {run.train_r2:.2f}" in panels.update(run)
    assert loss_ax.get_ylim()[1] == pytest.approx(recipe.data.train.y.var(), rel=0.05)
    assert score_ax.get_title() == "R²" and shown(score_ax)["validation"] == run.history.val_r2


def test_a_race_names_its_runs_and_blanks_those_that_have_not_started(ax):
    panels = plots.RunPanels(RECIPE, ["slow", "wild"])
    panels.batch_loss(ax, (0, 2), window=1)
    slow, wild = RECIPE.train(), RECIPE.but(lr=1e4).train()
    assert f"slow {slow.val_accuracy:.1%}, wild diverged." in panels.update([slow, wild])
    assert shown(ax) == {"slow": slow.losses, "wild": wild.losses}
    assert f"diverged at step {wild.step}" in [text.get_text() for text in ax.texts]
    panels.update({"slow": slow})
    assert shown(ax) == {"slow": slow.losses, "wild": []}
    assert panels.update([]) == "Ready."


@pytest.mark.parametrize("depth, layers", [(0, [1]), (2, [1, 2, 3]), (8, [1, 3, 5, 7, 9])])
def test_update_ratios_follow_the_depth(ax, depth, layers):
    recipe = RECIPE.but(depth=depth)
    panels, run = plots.RunPanels(recipe), recipe.train()
    panels.update_ratios(ax)
    panels.update(run)
    plots.legend_below(ax.figure)
    assert ax.figure.legends[0].get_window_extent().width <= ax.figure.bbox.width
    ratios = run.history.update_ratio
    np.testing.assert_equal(shown(ax), {f"layer {n}": ratios[f"linear{n}.W"] for n in layers})


def test_a_narrow_layer_shows_the_units_that_it_has(ax, fashion14):
    recipe = RECIPE.but(dataset=fashion14, hidden=[3], steps=1)
    panels = plots.RunPanels(recipe)
    panels.weights(ax)
    panels.update(recipe.train())
    assert ax.get_title() == "Weights of 3 hidden units" and ax.get_box_aspect() == 1 / 3


@pytest.mark.parametrize("one_scale", [False, True])
def test_the_key_names_grey_where_zero_is_grey(ax, fashion14, one_scale):
    plots.RunPanels(RECIPE.but(dataset=fashion14)).weights(ax, one_scale=one_scale)
    assert ax.get_xlabel() == "red positive, blue negative" + ", grey zero" * one_scale


def test_a_diverged_runs_caption_quotes_no_figures():
    run = RECIPE.but(lr=1e4).train()
    assert plots.caption(run, "Figures.") == plots.progress(run)


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.floats(1e-6, 1e6), st.floats(3, 1e6))
def test_a_log_axis_gets_a_few_ticks_within_its_range(low, times):
    ticks = round_numbers(low, low * times)
    assert 2 <= len(ticks) <= 7 and low <= min(ticks) and max(ticks) <= low * times


def test_a_race_can_word_its_own_caption():
    panels, wording = plots.RunPanels(RECIPE, ["a"]), {"heading": "Seed", "figures": lambda _: "0"}
    assert panels.update([RECIPE.train()], **wording) == "Step 30 of 30. Seed: a 0."
    assert panels.update([], **wording) == "Ready."
