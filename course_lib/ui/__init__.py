"""Labs, figures and exercises for notebooks."""

from course_lib.ui import plots, theme
from course_lib.ui.display import show, show_source
from course_lib.ui.exercises.behaviour import BrokenPromise, forward_and_backward, returns
from course_lib.ui.exercises.exercise import ChoiceExercise, CodeExercise, Mistake, TargetExercise
from course_lib.ui.exercises.feedback import Move, Verdict
from course_lib.ui.labs.controls import Choice, LogSlider, Slider, momentum_slider, rate_slider
from course_lib.ui.labs.lab import Lab
from course_lib.ui.plots import diagrams, terrain
from course_lib.ui.plots.raster import Raster
from course_lib.ui.plots.terrain import draw_landscape
from course_lib.ui.theme import use_theme

__all__ = [
    "BrokenPromise",
    "Choice",
    "ChoiceExercise",
    "CodeExercise",
    "Lab",
    "LogSlider",
    "Mistake",
    "Move",
    "Raster",
    "Slider",
    "TargetExercise",
    "Verdict",
    "diagrams",
    "draw_landscape",
    "forward_and_backward",
    "momentum_slider",
    "plots",
    "rate_slider",
    "returns",
    "show",
    "show_source",
    "terrain",
    "theme",
    "use_theme",
]
