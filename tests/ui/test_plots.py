import io
from itertools import islice

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure

from course_lib import data, finish, nn, optim, train_steps, ui
from course_lib.analysis import landscapes
from course_lib.ui import lettering, plots, theme
from course_lib.ui.labs.canvas import Canvas


def map_lab(first):
    """A decision map that starts with the points `first`, and then shows the chosen ones."""
    menu = {"two classes": data.moons(30).train, "three classes": data.spirals(30).train}

    def picture(figure):
        return ui.plots.DecisionMap(figure.subplots(), first).set_points

    return ui.Lab("Map", {"points": ui.Choice("points", menu)}, lambda points: points, picture)


@pytest.mark.parametrize("first", [None, data.spirals(90, classes=4).train])
def test_a_decision_map_shows_only_its_latest_points(first):
    lab = map_lab(first)
    two = lab.pixels().copy()
    assert np.array_equal(two, map_lab(None).pixels())
    lab.set(points="three classes")
    assert lab.error is None and not np.array_equal(lab.pixels(), two)
    lab.set(points="two classes")
    assert np.array_equal(lab.pixels(), two)


def moons_run(lr=0.1, steps=100):
    return train_steps(nn.mlp([2, 4, 2]), data.moons(40), optim.SGD(lr), steps=steps, eval_every=10)


@pytest.mark.parametrize("step, words", [(9, " (last measured at step 0)"), (10, ""), (100, "")])
def test_a_caption_gives_the_step_of_older_figures(step, words):
    updates = moons_run()
    *_, run = islice(updates, step)
    assert plots.progress(run) == f"Step {step} of 100{words}."
    assert plots.race_caption({"one": run}).startswith(f"Step {step} of 100{words}. ")
    assert plots.progress(run, quotes_history=False) == f"Step {step} of 100."


def test_a_races_advice_names_the_run_that_it_is_for():
    caption = plots.race_caption({"calm": finish(moons_run()), "wild": finish(moons_run(1e6))})
    advice = caption.split(". ")[-1]
    assert "lower learning rate" in advice and "wild" in advice and "calm" not in advice


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.floats(0, 10), min_size=1, max_size=60), st.integers(0, 12))
def test_an_outline_keeps_the_ends_and_every_peak_and_trough(values, stretch):
    kept = plots.outline(np.array(values), stretch).tolist()
    assert kept == sorted(set(kept)) and (kept[0], kept[-1]) == (0, len(values) - 1)
    for position, value in enumerate(values):
        near = [values[k] for k in kept if abs(k - position) <= stretch]
        assert min(near) <= value <= max(near)


def test_a_long_curve_is_thinned_but_keeps_a_spike_of_one_step():
    run = finish(moons_run(steps=1))
    run.total_steps, run.losses = 5000, [1.0] * 1233 + [7.0] + [1.0] * 3766
    curve = plots.Curve(Figure().subplots(), theme.BLUE)
    curve.set_losses(run)
    assert [1233, 7] in curve.line.get_xydata().tolist() and len(curve.line.get_xdata()) < 500


@pytest.mark.parametrize("scale", ["linear", "log"])
@pytest.mark.parametrize("value, half", [(50, "top"), (0, "bottom"), (np.nan, None)])
def test_a_curve_outside_its_panel_shows_on_the_edge(scale, value, half):
    def picture(figure):
        ax = figure.subplots()
        ax.set(xlim=(0, 100), yscale=scale, ylim=(1, 10))
        curve = plots.Curve(ax, "#ff0000")
        return lambda value: curve.set(range(100), [value] * 100)

    canvas = Canvas(picture, 2)
    canvas.draw(50)
    canvas.draw(value)
    red = (canvas.pixels()[..., :3] == (255, 0, 0)).all(axis=-1)
    top, bottom = np.array_split(red, 2)
    assert (top.any(), bottom.any()) == (half == "top", half == "bottom")


def test_no_path_hides_the_star_or_the_start():
    def picture(figure):
        ax = figure.subplots()
        ui.draw_landscape(ax, landscapes.ravine())
        ax.axis("off")
        (path,) = ax.plot([], [], color="red", lw=300, zorder=4)
        return lambda _: path.set_data([-5, 3], [0, 0])

    canvas = Canvas(picture, 2)
    canvas.draw(None)
    dark = canvas.pixels()[..., :3].max(axis=-1) < 60
    assert all(half.any() for half in np.array_split(dark, 2, axis=1))


def test_colours_in_one_picture_differ():
    names = ["Mine", "Adam", "Yours", "Adam", "AdamW", "Newton", "SGD"]
    colors = theme.optimizer_colors(names)
    assert len(set(colors)) == len(names)
    assert (colors[1], colors[-1]) == (theme.optimizer_color("Adam"), theme.optimizer_color("SGD"))
    assert len(set(theme.OPTIMIZER_COLORS.values())) == len(theme.OPTIMIZER_COLORS)
    assert len({to_rgb(plots.class_style(label)[0]) for label in range(10)}) == 10


def write_everywhere(figure, name):
    ax = figure.subplots()
    ax.barh(["other", name], [1, 2], label=name)
    ax.set_title(name)
    plots.legend_below(figure)
    return lambda _: None


def in_a_lab(name):
    return Canvas(lambda figure: write_everywhere(figure, name), 1.5).pixels().tobytes()


def in_a_moving_title(name):
    def picture(figure):
        title = figure.subplots().set_title("first")
        return title.set_text

    canvas = Canvas(picture, 1.5)
    canvas.draw("second")
    canvas.draw(name)
    return canvas.pixels().tobytes()


def in_a_figure(name):
    with mpl.rc_context():
        ui.use_theme()
        figure, file = plt.figure(figsize=(3, 1.5)), io.BytesIO()
        write_everywhere(figure, name)
        figure.savefig(file, format="raw")
        plt.close(figure)
    return file.getvalue()


PLACES = [in_a_lab, in_a_moving_title, in_a_figure]


@pytest.mark.parametrize("draw", PLACES)
@pytest.mark.parametrize("name", ["$5-$10", "$$"])
def test_dollars_in_a_name_are_drawn_as_dollars(draw, name):
    assert draw(name) == draw(name.replace("$", r"\$"))


@pytest.mark.parametrize(
    "name", ["$$$$", "$5 to $10", "5$-10$", "US$5k-US$9k", "$-$", "$ or $$$", "$a_b_c$", "$5%-$"]
)
def test_other_names_with_dollars_are_text(name):
    assert lettering.is_mistaken_for_maths(name)


@pytest.mark.parametrize(
    "formula", ["$x_1$, along", r"limit, $2(1+\mu)/\eta$", "$y = 2x$", "$a$ and $b$", "$10^{-3}$"]
)
def test_formulas_are_still_maths(formula):
    assert not lettering.is_mistaken_for_maths(formula)


@pytest.mark.filterwarnings("error:Glyph")
@pytest.mark.parametrize("draw", PLACES)
def test_a_wide_character_is_drawn_in_an_installed_font_that_has_it(draw, monkeypatch):
    """STIX comes with matplotlib, and has one kana that the usual font lacks."""
    monkeypatch.setattr(lettering, "CJK_FONTS", [("No Such Font", "STIXGeneral")])
    draw("の")
    monkeypatch.setattr(lettering, "CJK_FONTS", [("No Such Font",)])
    with pytest.raises(UserWarning, match="Glyph"):
        draw("の")
