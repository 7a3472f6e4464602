"""Tools for looking at losses and networks."""

from course_lib.analysis import landscapes
from course_lib.analysis.gradients import gradcheck, gradcheck_kernel, gradcheck_network
from course_lib.analysis.layers import LayerStats, layer_stats

__all__ = [
    "LayerStats",
    "gradcheck",
    "gradcheck_kernel",
    "gradcheck_network",
    "landscapes",
    "layer_stats",
]
