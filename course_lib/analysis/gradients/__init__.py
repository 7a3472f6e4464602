"""A gradient checker that knows how far its own numbers can be trusted.

`arguments` lists a call's inputs, `pairing` finds the gradient of each, and `calls` sees that all
are covered. `slopes` measures a slope and its error, `entries` judges one entry, `survey` chooses
the entries, `causes` looks for a pattern in the wrong ones, and `report` gives the verdict.
"""

from course_lib.analysis.gradients.forms import gradcheck, gradcheck_kernel, gradcheck_network
from course_lib.analysis.gradients.report import Report

__all__ = ["Report", "gradcheck", "gradcheck_kernel", "gradcheck_network"]
