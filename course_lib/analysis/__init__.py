"""Tools for looking at losses and networks."""

from course_lib.analysis import landscapes
from course_lib.analysis.layers import LayerStats, layer_stats

__all__ = ["LayerStats", "landscapes", "layer_stats"]
