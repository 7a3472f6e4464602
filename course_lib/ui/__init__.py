"""Labs, figures and exercises for notebooks."""

from course_lib.ui import plots, theme
from course_lib.ui.display import show, show_source
from course_lib.ui.exercises.behaviour import BrokenPromise, forward_and_backward, returns
from course_lib.ui.exercises.exercise import ChoiceExercise, CodeExercise, Mistake, TargetExercise
from course_lib.ui.exercises.feedback import Move, Verdict
from course_lib.ui.exercises.tuning import Advice, Attempt, TuningExercise, trial_of
from course_lib.ui.labs import needs
from course_lib.ui.labs.controls import Choice, LogSlider, Slider, momentum_slider, rate_slider
from course_lib.ui.labs.lab import Lab
from course_lib.ui.labs.recipe_lab import RecipeLab, lab_recipe
from course_lib.ui.plots import diagrams, terrain
from course_lib.ui.plots.raster import Raster
from course_lib.ui.plots.terrain import draw_landscape
from course_lib.ui.theme import use_theme

__all__ = [
    "Advice",
    "Attempt",
    "BrokenPromise",
    "Choice",
    "ChoiceExercise",
    "CodeExercise",
    "Lab",
    "LogSlider",
    "Mistake",
    "Move",
    "Raster",
    "RecipeLab",
    "Slider",
    "TargetExercise",
    "TuningExercise",
    "Verdict",
    "diagrams",
    "draw_landscape",
    "forward_and_backward",
    "lab_recipe",
    "momentum_slider",
    "needs",
    "plots",
    "rate_slider",
    "returns",
    "show",
    "show_source",
    "terrain",
    "theme",
    "trial_of",
    "use_theme",
]
