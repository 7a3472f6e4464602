"""Why a run did not train.

Signs are read from a `record` of plain arrays, and know nothing of our layers: `signs` looks at the
network and `data_signs` at the data, with the help of `scores` and of the plain models in
`baseline`. Only `reading`, which makes the record, and `cures`, which retrains copies with
`probes`, know what a `Run` is. `tree` asks the questions in order, and `report` holds the answer.
"""

from course_lib.analysis.diagnosis.report import CAUSES, Cause, Diagnosis
from course_lib.analysis.diagnosis.tree import diagnose

__all__ = ["CAUSES", "Cause", "Diagnosis", "diagnose"]
