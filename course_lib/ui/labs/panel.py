"""A lab's widgets in a notebook, and the still picture that stands in when there is no kernel."""

from functools import cache, partial
from html import escape
from importlib.resources import files
from typing import Any

import ipywidgets as widgets
from traitlets import CInt, Int

from course_lib.ui.display import data_url, image_tag
from course_lib.ui.labs.controls import Choice, Control
from course_lib.ui.labs.headless import HeadlessLab

# Hides a widget whose kernel is gone, and with it "Error displaying widget: model not found".
STILL_CSS = (
    ".jp-OutputArea-child:has(+ .jp-OutputArea-child .lab-still):not(:has(.lab-live)){display:none}"
)


class Panel:
    """Widgets wired to one lab.

    The browser sets the pace of a live run: each tick of a hidden `Play` widget computes one
    frame, and the browser sends no tick while the last is unanswered. So there is no thread,
    frames never pile up on a slow link, and closing the page stops the run.
    """

    def __init__(self, lab: HeadlessLab) -> None:
        self.lab = lab
        self.inputs = {name: widget_for(control) for name, control in lab.controls.items()}
        # A data URL reaches the screen a few milliseconds sooner than raw bytes do.
        self.image = widgets.Image(format="url").add_class("lab-picture")
        self.caption = widgets.HTML()
        self.clock = QuietClock(interval=25, max=10**9, layout={"display": "none"})
        self.play_button = button("Play", "play", self.play_or_pause)
        self.step_button = button("Step", "step-forward", self.step)
        self.reset_button = button("Reset", "undo", self.reset)

        title = widgets.HTML(
            f"<style>{asset('panel.css')}</style><b>{escape(lab.title)}</b>"
            f'<span class="lab-alt">{escape(lab.alt)}</span>'
        )
        buttons = [self.play_button, self.step_button, self.reset_button, self.clock]
        self.box = widgets.VBox(
            [
                widgets.HBox([title.add_class("lab-title"), *buttons]),
                widgets.HBox(list(self.inputs.values())).add_class("lab-controls"),
                self.image,
                self.caption,
                script("arrow_keys.js"),
            ]
        ).add_class("lab-live")

        for name, widget in self.inputs.items():
            widget.observe(partial(self._control_moved, name), "value")
        self.clock.observe(self._tick, "value")
        self._show(playing=False)

    def play_or_pause(self) -> None:
        if not self.lab.running:
            self.lab.restart()
        self._show(playing=not self.clock.playing)

    def pause(self) -> None:
        self._set_playing(False)

    def step(self) -> None:
        if self.lab.running:
            self.lab.advance(steps=1)
        else:
            self.lab.restart()
        self._show(playing=False)

    def reset(self) -> None:
        self.lab.reset()
        self._show_values()
        self._show(playing=True)

    def close(self) -> None:
        self.pause()
        close_widget(self.box)

    def _control_moved(self, name: str, change: dict[str, Any]) -> None:
        if change["new"] != self.lab.positions[name]:
            self.lab.move({name: change["new"]})
            self._show(playing=True)

    def _tick(self, change: dict[str, Any]) -> None:
        if self.clock.playing:
            self.lab.next_frame()
            self._show(playing=True)

    def _show_values(self) -> None:
        for name, widget in self.inputs.items():
            widget.value = self.lab.positions[name]

    def _show(self, playing: bool) -> None:
        self.image.value = data_url(self.lab.jpeg(), "jpeg").encode()
        self.caption.value = caption_html(self.lab)
        for live_only in self.play_button, self.step_button:
            live_only.layout.display = None if self.lab.live else "none"
        self._set_playing(playing and self.lab.running)

    def _set_playing(self, playing: bool) -> None:
        self.clock.playing = playing
        with self.play_button.hold_sync():
            self.play_button.description = "Pause" if playing else "Play"
            self.play_button.icon = "pause" if playing else "play"


# ipywidgets sends each change back to the browser, which delays the picture that follows it.
class QuietSlider(widgets.SelectionSlider):
    index = Int(0).tag(sync=True, echo_update=False)


class QuietClock(widgets.Play):
    value = CInt(0).tag(sync=True, echo_update=False)


def widget_for(control: Control) -> widgets.Widget:
    """A widget whose value is the position of the chosen entry."""
    kind = widgets.Dropdown if isinstance(control, Choice) else QuietSlider
    options = [(text, position) for position, text in enumerate(control.texts)]
    return kind(description=control.label, options=options, value=control.start)


@cache
def asset(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")


def script(name: str) -> widgets.Output:
    """A hidden widget that runs a script. Unlike a cell's output, it is not saved in the file."""
    data = {"application/javascript": asset(name)}
    output = {"output_type": "display_data", "data": data, "metadata": {}}
    return widgets.Output(outputs=(output,), layout={"display": "none"})


def button(text: str, icon: str, action: Any) -> widgets.Button:
    widget = widgets.Button(description=text, icon=icon)
    widget.on_click(lambda _: action())
    return widget


def close_widget(widget: widgets.Widget) -> None:
    """Close `widget` and all that it owns: ipywidgets keeps every open widget alive."""
    parts = [*getattr(widget, "children", ()), widget.layout, getattr(widget, "style", None)]
    widget.close()
    for part in parts:
        if isinstance(part, widgets.DOMWidget):
            close_widget(part)
        elif part is not None:
            part.close()


def caption_html(lab: HeadlessLab) -> str:
    failed = lab.error is not None and not isinstance(lab.error, NotImplementedError)
    kind = "lab-caption lab-error" if failed else "lab-caption"
    return f'<div class="{kind}">{escape(lab.caption).replace(chr(10), "<br>")}</div>'


def still_html(lab: HeadlessLab) -> str:
    settings = ", ".join(f"{c.label} {c.texts[lab.positions[n]]}" for n, c in lab.controls.items())
    return (
        f'<div class="lab-still"><style>{STILL_CSS}</style>'
        f"<p><b>{escape(lab.title)}</b> ({escape(settings)})<br>"
        "<i>This is a still picture. To wake the lab, run this cell and the ones above it.</i></p>"
        f"{image_tag(lab.jpeg(), 'jpeg', lab.alt)}{caption_html(lab)}</div>"
    )
