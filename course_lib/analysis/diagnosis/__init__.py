"""Why a run did not train.

Signs are read from a `record` of plain arrays, and know nothing of our layers: `signs` looks at the
network, and `data_signs`, `class_signs` and `leaks` at the data, with the help of the plain models
in `baseline`. All that depends on whether it is a classification or a regression is in `tasks`.

`reading` makes the record from a `Run`: `sampling` and `translation` put its data and its outputs
in a standard form, and `anatomy` looks into its network. `cures` retrains copies with `probes`.
`tree` asks the questions in order, and `report` holds the answer, in the words of `causes`.
"""

from course_lib.analysis.diagnosis.causes import CAUSES
from course_lib.analysis.diagnosis.report import Cause, Diagnosis
from course_lib.analysis.diagnosis.tree import diagnose

__all__ = ["CAUSES", "Cause", "Diagnosis", "diagnose"]
