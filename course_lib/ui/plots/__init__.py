"""Pieces of pictures that several lessons use."""

from course_lib.ui.plots.axes import guide, legend_below, log_ticks, percent_ticks, share_axis
from course_lib.ui.plots.captions import (
    accuracies,
    caption,
    final_losses,
    last_measured,
    progress,
    race_caption,
    score_name,
    score_text,
    scores,
    val_score,
)
from course_lib.ui.plots.curves import (
    Curve,
    LossAndAccuracy,
    TrainAndVal,
    divergence,
    outline,
    smooth,
)
from course_lib.ui.plots.plane import Arrow, DecisionMap, class_style
from course_lib.ui.plots.runs import RunPanels
from course_lib.ui.plots.scales import (
    guessing_loss,
    guessing_score,
    loss_axis,
    score_axis,
    step_axis,
)
from course_lib.ui.plots.sheets import tile_panel, tiles, viewable

__all__ = [
    "Arrow",
    "Curve",
    "DecisionMap",
    "LossAndAccuracy",
    "RunPanels",
    "TrainAndVal",
    "accuracies",
    "caption",
    "class_style",
    "divergence",
    "final_losses",
    "guessing_loss",
    "guessing_score",
    "guide",
    "last_measured",
    "legend_below",
    "log_ticks",
    "loss_axis",
    "outline",
    "percent_ticks",
    "progress",
    "race_caption",
    "score_axis",
    "score_name",
    "score_text",
    "scores",
    "share_axis",
    "smooth",
    "step_axis",
    "tile_panel",
    "tiles",
    "val_score",
    "viewable",
]
