"""Tools for looking at losses and networks."""

from course_lib.analysis import curvature, landscapes
from course_lib.analysis.diagnosis import diagnose
from course_lib.analysis.gradients import gradcheck, gradcheck_kernel, gradcheck_network
from course_lib.analysis.layers import LayerStats, layer_stats
from course_lib.analysis.objective import NetworkObjective

__all__ = [
    "LayerStats",
    "NetworkObjective",
    "curvature",
    "diagnose",
    "gradcheck",
    "gradcheck_kernel",
    "gradcheck_network",
    "landscapes",
    "layer_stats",
]
