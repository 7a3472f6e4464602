import itertools
from pathlib import Path
from types import SimpleNamespace

import ipywidgets
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from course_lib import data, nn, optim, train_steps, ui
from course_lib.ui import theme
from course_lib.ui.labs import headless, panel
from course_lib.ui.labs import lab as lab_module
from course_lib.ui.labs.shelf import Shelf


def line_picture(figure):
    ax = figure.subplots()
    ax.set(xlim=(0, 1), ylim=(0, 50))
    (line,) = ax.plot([], [])

    def update(height):
        line.set_data([0, 1], [0, height])
        return f"height {height}"

    return update


def counting(rate):
    for step in range(1, 6):
        yield rate * step


def make_lab(compute=counting, picture=line_picture, title="Test", **options):
    return ui.Lab(title, {"rate": ui.Slider("rate", [1, 2, 3], 2)}, compute, picture, **options)


def tick(shown):
    shown.clock.value += 1


def test_log_slider_stops_are_round_and_readable():
    slider = ui.LogSlider("rate", 1e-5, 0.3, 0.035, zero=True)
    assert {"0", "1e-5", "0.0003", "0.035", "0.3"} <= set(slider.texts)
    assert slider.values == sorted(slider.values) == [float(text) for text in slider.texts]


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda: ui.LogSlider("a", 0, 1, 0.1), "0 < low < high"),
        (lambda: ui.LogSlider("a", 1, 2, 3), "outside"),
        (lambda: ui.Choice("a", "xy", "z"), "it offers x, y"),
        (lambda: ui.Slider("a", [1], 1), "at least two"),
        (lambda: make_lab(lambda lr: lr), "parameter named 'rate'"),
        (lambda: make_lab().set(rate=7), "it offers 1, 2, 3"),
        (lambda: make_lab().set(speed=1), "no control is named 'speed'"),
    ],
)
def test_wiring_mistakes_are_explained(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def rescaling_picture(figure):
    update = line_picture(figure)
    return lambda height: (figure.axes[0].set_ylim(0, height + 1), update(height))[1]


def replotting_picture(figure):
    ax = figure.subplots()

    def update(height):
        ax.clear()
        ax.set(xlim=(-1, 1), ylim=(0, 5))
        ax.bar([0], [height])

    return update


@pytest.mark.parametrize("picture", [line_picture, rescaling_picture, replotting_picture])
def test_no_trace_of_an_earlier_frame_remains(picture):
    lab = make_lab(lambda rate: rate, picture)
    first = lab.pixels()
    lab.set(rate=3)
    assert (lab.pixels() != first).any()
    lab.reset()
    assert lab.error is None
    assert np.mean(lab.pixels() != first) < 1e-3  # an axis may now be drawn over the line


def test_moving_artists_cause_no_full_redraw(monkeypatch):
    lab = make_lab()
    monkeypatch.setattr("matplotlib.figure.Figure.draw", lambda *_: pytest.fail("full redraw"))
    lab.set(rate=3)
    lab.advance()
    assert lab.caption == "height 15"


def test_play_pause_step_and_reset():
    shown = panel.Panel(make_lab(steps_per_frame=2))
    shown.play_button.click()
    tick(shown)
    assert (shown.lab.result, shown.play_button.description) == (6, "Pause")
    shown.play_button.click()
    tick(shown)  # one that was already on its way
    assert (shown.lab.result, shown.clock.playing) == (6, False)
    shown.step_button.click()
    assert (shown.lab.result, shown.clock.playing) == (8, False)

    shown.inputs["rate"].label = "3"
    assert (shown.lab.result, shown.clock.playing) == (3, True)
    for _ in range(3):
        tick(shown)
    assert (shown.lab.result, shown.clock.playing) == (15, False)
    shown.reset_button.click()
    assert (shown.lab.result, shown.inputs["rate"].label) == (2, "2")


def test_an_error_shows_with_its_line_and_the_lab_recovers():
    def fragile(rate):
        yield 1
        yield 1 / (rate - 3)

    shown = panel.Panel(make_lab(fragile))
    shown.inputs["rate"].label = "3"
    tick(shown)
    assert "lab-error" in shown.caption.value and not shown.clock.playing
    assert "ZeroDivisionError" in shown.caption.value and "1 / (rate - 3)" in shown.caption.value
    shown.inputs["rate"].label = "1"
    assert shown.lab.error is None and "lab-error" not in shown.caption.value


def test_a_broken_picture_function_is_shown_too():
    assert "must return its update function" in panel.still_html(make_lab(picture=lambda f: None))


def test_an_endless_run_is_cut_off(monkeypatch):
    monkeypatch.setattr(headless, "MAX_SECONDS", 0)
    lab = make_lab(lambda rate: itertools.count())
    lab.advance()
    assert isinstance(lab.error, TimeoutError) and not lab.running


def test_users_text_stays_text():
    text = '<i id="x">'
    lab = make_lab(lambda rate: 1, lambda figure: lambda result: text, title=text, alt=text)
    shown = panel.Panel(lab)
    for html in panel.still_html(lab), shown.caption.value, shown.box.children[0].children[0].value:
        assert text not in html and "&lt;i id=" in html


def test_running_a_cell_again_closes_its_widgets_and_pauses_the_others():
    def open_widgets():
        return len(ipywidgets.widgets.widget._instances)

    def run_cell(name):
        shelf.before_cell(info := SimpleNamespace(cell_id=name, raw_cell=""))
        shelf.add(shown := panel.Panel(make_lab()))
        shelf.after_cell(SimpleNamespace(info=info))
        shown.play_button.click()
        return shown

    shelf = Shelf()
    other, old = run_cell("a"), run_cell("b")
    count = open_widgets()
    new = run_cell("b")
    assert [shown.clock.playing for shown in (other, old, new)] == [False, False, True]
    assert open_widgets() == count


@pytest.mark.parametrize(
    "options",
    [
        [1, "1"],  # they read alike
        {"one": 1, "yes": True},  # they are equal
        {"a": "b", "b": "a"},  # each reads as the other's value
        {"zeros": np.zeros(2), "ones": np.ones(2)},  # == gives no single answer
    ],
)
def test_each_menu_entry_has_its_own_value_and_figure(options):
    values = list(options.values()) if isinstance(options, dict) else options
    menu = {"entry": ui.Choice("entry", options)}
    lab = ui.Lab("Menu", menu, lambda: None, lambda figure, entry: lambda _: repr(entry))
    shown = panel.Panel(lab)
    for position in 0, 1, 0:
        shown.inputs["entry"].index = position
        assert lab.caption == repr(values[position])


def test_a_control_is_set_by_its_text_or_its_value():
    menu = ui.Choice("rule", {"plain": optim.SGD, "adaptive": optim.Adam})
    assert menu.position("adaptive") == menu.position(optim.Adam) == 1
    assert ui.Slider("size", [10, 1000, 1e3], 10).position("1,000") == 1
    twins = [Path("1"), 1]
    assert [ui.Choice("twin", twins).position(twin) for twin in twins] == [0, 1]
    with pytest.raises(ValueError, match="several entries named '1'"):
        ui.Choice("twin", twins).position("1")


def test_density(monkeypatch):
    monkeypatch.setenv("COURSE_LIB_DENSITY", "1")
    assert make_lab().pixels().shape[1] == 880
    monkeypatch.setenv("COURSE_LIB_DENSITY", "low")
    with pytest.raises(ValueError, match="COURSE_LIB_DENSITY"):
        theme.dpi()


def test_raster_puts_row_zero_on_top():
    def picture(figure):
        raster = ui.Raster(figure.add_axes((0, 0, 1, 1)))
        return lambda _: raster.set_colors(np.array([[[1, 0, 0]], [[0, 0, 1]]]))

    pixels = make_lab(picture=picture).pixels()
    assert_array_equal(pixels[[20, -20], 100, :3], [[255, 0, 0], [0, 0, 255]])


def test_a_shown_lab_has_drawn_the_figure_behind_each_menu_entry(monkeypatch):
    drawn = []

    def picture(figure, shape):
        drawn.append(shape)
        if shape == "broken":
            raise ValueError("no such shape")
        return line_picture(figure)

    menu = {"shape": ui.Choice("shape", ["ring", "broken", "moon"])}
    lab = ui.Lab("Menu", menu, lambda shape: counting(len(shape) + ("m" in shape)), picture)
    monkeypatch.setattr(lab_module, "show_lab", lambda lab: None)
    lab._ipython_display_()
    assert drawn == ["ring", "broken", "moon"]
    assert (lab.values, lab.caption, lab.error) == ({"shape": "ring"}, "height 20", None)
    lab.set(shape="moon")
    assert (len(drawn), lab.caption) == (3, "height 5")


def test_a_run_that_a_lab_drops_is_stopped():
    def compute(rate):
        return train_steps(nn.mlp([2, 2]), data.moons(), optim.SGD(rate), steps=50, eval_every=50)

    lab = make_lab(compute, lambda figure: lambda run: None)
    dropped = lab.result
    lab.set(rate=1)
    assert (dropped.status, dropped.step) == ("stopped", 1)
