"""A gradient checker that knows how far its own numbers can be trusted.

`slopes` measures a slope and its error, `entries` judges one entry, `survey` chooses the entries,
`causes` looks for a pattern in the wrong ones, and `report` gives the verdict.
"""

from course_lib.analysis.gradients.forms import gradcheck, gradcheck_kernel, gradcheck_network
from course_lib.analysis.gradients.report import Report

__all__ = ["Report", "gradcheck", "gradcheck_kernel", "gradcheck_network"]
