"""Why a run did not train.

`tree` asks the questions in order, `suspects` gathers the evidence for each cause, `probes` tries
cures in short runs, and `report` holds the answer.
"""

from course_lib.analysis.diagnosis.report import CAUSES, Cause, Diagnosis
from course_lib.analysis.diagnosis.tree import diagnose

__all__ = ["CAUSES", "Cause", "Diagnosis", "diagnose"]
