"""The working part of a lab: controls, a computation and a picture. It needs no browser."""

import copy
import inspect
import math
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache, partial
from itertools import count
from typing import Any

import numpy as np

from course_lib.checks import Array, require_count
from course_lib.training import blas_threads
from course_lib.ui import theme
from course_lib.ui.errors import describe
from course_lib.ui.labs.canvas import Canvas, Update
from course_lib.ui.labs.controls import Choice, Control

FRAME_SECONDS = 0.036  # how long a live lab computes between two frames
MAX_SECONDS = 120  # a run that never ends is cut off after this much computing
PREPARE_SECONDS = 3  # about the longest that a lab spends on the figures behind its menus
KEPT_FIGURES = 8


class HeadlessLab:
    """All of a `Lab` but its widgets. `positions` says which entry each control stands at."""

    def __init__(
        self,
        title: str,
        controls: Mapping[str, Control],
        compute: Callable[..., Any],
        picture: Callable[..., Update],
        *,
        alt: str = "",
        height: float = theme.HEIGHT,
        steps_per_frame: int | None = None,
    ) -> None:
        self.title, self.alt, self.height = title, alt or title, height
        self.controls, self.compute, self.picture = dict(controls), compute, picture
        self.steps_per_frame = steps_per_frame
        if steps_per_frame is not None:
            require_count("steps_per_frame", steps_per_frame)
        used = self.settings_for(compute, controls) | self.settings_for(picture, controls)
        for name, control in controls.items():
            if not isinstance(control, Control):
                raise TypeError(f"{name} must be a Slider, LogSlider or Choice, not {control!r}")
            if name not in used:
                raise ValueError(f"neither compute nor picture has a parameter named {name!r}")

        self._canvas_for = lru_cache(maxsize=KEPT_FIGURES)(self._build_canvas)
        self._canvas: Canvas | None = None
        self._results: Iterator[Any] | None = None
        self.live = False
        self.reset()

    @property
    def running(self) -> bool:
        """Whether there are more results to come."""
        return self._results is not None

    @property
    def values(self) -> dict[str, Any]:
        return {name: self.controls[name].values[at] for name, at in self.positions.items()}

    def reset(self) -> None:
        """Put every control back to its default, and start again."""
        self.positions = {name: control.start for name, control in self.controls.items()}
        self.restart()

    def set(self, **values: Any) -> None:
        """Move controls, and start again."""
        for name in values.keys() - self.controls.keys():
            raise ValueError(f"no control is named {name!r}; there are {list(self.controls)}")
        self.move({name: self.controls[name].position(value) for name, value in values.items()})

    def move(self, positions: dict[str, int]) -> None:
        """Move controls to these positions among their entries, and start again."""
        self.positions = self.positions | positions
        self.restart()

    def restart(self) -> None:
        """Drop the present run and draw the first frame of a new one."""
        self.error: Exception | None = None
        self.result, self.caption, self._seconds_used = None, "", 0.0
        with self._running_user_code():
            self._results = None  # a dropped generator runs its clean-up
            scene = self.settings_for(self.picture, self.positions)
            self._canvas = self._canvas_for(**scene)
            outcome = self.compute(**self.settings_for(self.compute, self.values))
            self.live = isinstance(outcome, Iterator)
            if self.live:
                self._results = outcome
                self._take(steps=1, seconds=0)
            else:
                self.result = outcome
            self.caption = self._canvas.draw(self.result)

    def advance(self, steps: int | None = None, seconds: float = math.inf) -> None:
        """Take results until `steps` have come, `seconds` are up or the run ends; then draw."""
        if self.running and self._canvas is not None:
            with self._running_user_code():
                self._take(steps, seconds)
                self.caption = self._canvas.draw(self.result)

    def next_frame(self) -> None:
        self.advance(self.steps_per_frame, FRAME_SECONDS)

    def prepare_menus(self) -> None:
        """Draw the figure behind each menu entry now, so that its first visit is quick too."""
        others = [
            {name: position}
            for name, control in self.settings_for(self.picture, self.controls).items()
            if isinstance(control, Choice)
            for position in range(len(control.values))
            if position != self.positions[name]
        ]
        deadline = time.perf_counter() + PREPARE_SECONDS
        for choice in others[: KEPT_FIGURES - 1]:
            if time.perf_counter() < deadline:
                copy.copy(self).move(choice)  # the copy shares only our store of figures

    def pixels(self) -> Array:
        """A copy of the present picture, of shape (height, width, RGBA)."""
        return self._drawn().pixels().copy()

    def jpeg(self) -> bytes:
        return self._drawn().jpeg()

    @staticmethod
    def settings_for(function: Callable[..., Any], values: Mapping[str, Any]) -> dict[str, Any]:
        """Those of `values` that `function` asks for."""
        parameters = inspect.signature(function).parameters
        takes_all = any(p.kind is p.VAR_KEYWORD for p in parameters.values())
        return {name: value for name, value in values.items() if takes_all or name in parameters}

    def _take(self, steps: int | None, seconds: float) -> None:
        assert self._results is not None
        start = time.perf_counter()
        for _ in count() if steps is None else range(steps):
            try:
                self.result = next(self._results)
            except StopIteration:
                self._results = None
                break
            spent = time.perf_counter() - start
            if self._seconds_used + spent > MAX_SECONDS:
                raise TimeoutError(f"a lab's run must end within {MAX_SECONDS} seconds")
            if spent >= seconds:
                break
        self._seconds_used += time.perf_counter() - start

    def _build_canvas(self, /, **scene: int) -> Canvas:
        """`scene` is the cache key: the position of each control that the picture depends on."""
        values = {name: self.controls[name].values[at] for name, at in scene.items()}
        return Canvas(partial(self.picture, **values), self.height)

    def _drawn(self) -> Canvas:
        if self._canvas is None:  # the picture function itself failed
            self._canvas = Canvas(lambda figure: lambda result: None, self.height)
        return self._canvas

    @contextmanager
    def _running_user_code(self) -> Iterator[None]:
        """An exception in a widget's callback would vanish, so keep it for the lab to show."""
        try:
            with blas_threads(1), np.errstate(all="ignore"):
                yield
        except Exception as error:
            self._results, self.error, self.caption = None, error, describe(error)

    def __repr__(self) -> str:
        problem = f" ({type(self.error).__name__})" if self.error else ""
        return f"Lab: {self.title}{problem}"
