"""`Lab`: a `HeadlessLab` that shows itself in a notebook."""

from course_lib.ui.labs.headless import HeadlessLab
from course_lib.ui.labs.shelf import show_lab

STILL_SECONDS = 10  # a lab first appears with its run finished, or this far along


class Lab(HeadlessLab):
    """An interactive figure. Make it the last line of a cell to show it.

    `compute(**controls)` returns a result. If it is a generator, the lab is live: it draws the
    results as they come, and has play, pause and step buttons. `steps_per_frame` slows down a
    run that would be over too soon to watch.

    `picture(figure, **controls)` draws what stands still and returns `update(result)`, which
    moves the artists and may return a caption.

    Each function receives the controls that it names as parameters. `alt` describes the picture
    to those who cannot see it.
    """

    def _ipython_display_(self) -> None:
        self.advance(seconds=STILL_SECONDS)
        show_lab(self)
        self.prepare_menus()
