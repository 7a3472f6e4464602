"""Settings and preprocessors for nbgrader. An nbgrader_config.py calls `configure`."""

import math
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode
from nbgrader import preprocessors
from nbgrader.api import Gradebook
from traitlets.config import Config

from course_lib.classroom.kernel import Kernel
from course_lib.classroom.marking import Marking, as_test
from course_lib.classroom.restoring import issued_cells, restored

Resources = dict[str, Any]


def configure(config: Config) -> None:
    """Have nbgrader mark the answers in a submission, whatever else the student has done to it."""
    # Students edit the starter code above a solution region, so the region leaves only a comment.
    stub = {"python": "# Write your answer in the code above."}
    config.ClearSolutions.setdefault("code_stub", stub)
    config.Execute.setdefault("timeout", 120)
    config.Autograde.sanitize_preprocessors = [
        RestoreCells,
        preprocessors.OverwriteKernelspec,
        preprocessors.CheckCellMetadata,
    ]
    config.Autograde.autograde_preprocessors = [
        MarkAnswers,
        preprocessors.LimitOutput,
        preprocessors.SaveAutoGrades,
        preprocessors.AssignLatePenalties,
        preprocessors.CheckCellMetadata,
    ]


class RestoreCells(preprocessors.NbGraderPreprocessor):
    """Undoes what duplicating, splitting, merging and deleting did to the marked cells."""

    def preprocess(self, nb: NotebookNode, resources: Resources) -> tuple[NotebookNode, Resources]:
        names = resources["nbgrader"]
        with Gradebook(names["db_url"]) as gradebook:
            issued = issued_cells(gradebook.find_notebook(names["notebook"], names["assignment"]))
        source = source_cells(self, resources)
        return nbformat.v4.new_notebook(cells=restored(nb.cells, issued, source)), resources


class MarkAnswers(preprocessors.Execute):
    """Takes the place of Execute, and reads its `timeout` as seconds of processor time."""

    def preprocess(self, nb: NotebookNode, resources: Resources) -> tuple[NotebookNode, Resources]:
        if not any(map(as_test, nb.cells)):  # another of the instructor's assignments
            return super().preprocess(nb, resources)

        def report(trouble: str) -> None:
            self.log.warning("Student '%s': %s.", resources["nbgrader"]["student"], trouble)

        name = self.kernel_name or nb.metadata.get("kernelspec", {}).get("name", "python3")
        seconds = self.timeout if self.timeout and self.timeout > 0 else math.inf
        kernel = Kernel(name, resources["metadata"]["path"], seconds)
        try:
            Marking(nb.cells, source_cells(self, resources), kernel, report).run()
        finally:
            kernel.clear()
        return nb, resources


def source_cells(preprocessor: Any, resources: Resources) -> list[NotebookNode]:
    """The cells of the instructor's own copy of the notebook that is being graded."""
    course, names = preprocessor.parent.parent.coursedir, resources["nbgrader"]
    folder = course.format_path(course.source_directory, ".", names["assignment"])
    return nbformat.read(Path(folder, f"{names['notebook']}.ipynb"), as_version=4).cells
