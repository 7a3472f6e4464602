"""Running a submission. An exercise earns its marks if any version of its answer passes.

Statements run one at a time, so one that fails, exits or never ends costs only itself.
"""

import ast
import builtins
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from nbformat import NotebookNode
from nbgrader.utils import is_grade, is_solution

from course_lib.classroom.kernel import Kernel, Stopped, error, failed
from course_lib.classroom.statements import ANYTHING, Dependencies, Statement, as_check, statements

PATIENCE = 10  # for imports, and for tests, whose checks have limits of their own


@dataclass(eq=False)
class Test:
    """A grade cell that only calls `require_pass`, and how the student's answer has fared."""

    cell: NotebookNode
    exercise: str
    variable: str
    answered: bool = False  # whether the variable may have been set
    untried: bool = False  # whether the answer may have changed since it last failed
    passed: bool = False


def as_test(cell: NotebookNode) -> Test | None:
    if not is_grade(cell) or is_solution(cell):
        return None
    checks = [as_check(each.node) for each in code_in([cell]) if not each.is_import]
    match list({check and (check[0], ast.unparse(check[1])) for check in checks}):
        case [(exercise, variable)] if variable.isidentifier():
            return Test(cell, exercise, variable)
    return None


def code_in(cells: Sequence[NotebookNode]) -> list[Statement]:
    return [each for cell in cells if cell.cell_type == "code" for each in statements(cell.source)]


class Marking:
    """Fills in the outputs of a restored submission's `cells`. `source` is the assignment's."""

    def __init__(
        self,
        cells: Sequence[NotebookNode],
        source: Sequence[NotebookNode],
        kernel: Kernel,
        report: Callable[[str], None],
    ) -> None:
        self.kernel, self.report = kernel, report
        self.tests = [test for cell in cells if (test := as_test(cell))]
        self.answers = {test.variable for test in self.tests}
        self.cells = [cell for cell in cells if not as_test(cell)]
        self.own_graded = [c for c in self.cells if is_grade(c) and c.cell_type == "code"]
        self.starters = code_in([cell for cell in source if is_solution(cell)])
        given = code_in([cell for cell in source if not (is_solution(cell) or is_grade(cell))])
        self.given = [each for each in given if not each.binds & self.answers]
        self.code = [self.code_of(cell) for cell in self.cells]
        self.submitted = [each for code in self.code for each in code]
        self.written = [each for each in self.submitted if each not in given]
        self.names = Dependencies(self.given + self.written)
        self.needed = self.names.behind(name for each in self.written for name in each.reads)
        self.behind = {test: self.names.behind([test.variable]) for test in self.tests}
        self.raised: set[Statement] = set()
        self.stopped: set[Statement] = set()

    def code_of(self, cell: NotebookNode) -> list[Statement]:
        """Text counts as code too if it sets an answer: the cell's type may have been changed."""
        if cell.cell_type == "code":
            return statements(cell.source)
        if not any(name in cell.source for name in self.answers):
            return []
        # To IPython, prose such as `Why?` and `![alt](file)` is a magic.
        found = [each for each in statements(cell.source) if each.node and not each.is_magic]
        return found if any(each.binds & self.answers for each in found) else []

    def run(self) -> None:
        """Run the notebook from the top, then give a second chance to what it disturbed."""
        for test in self.tests:
            test.cell.outputs = []
        for cell, code in zip(self.cells, self.code, strict=True):
            if is_own_test(cell):
                self.run_own_test(cell)
            else:
                self.run_cell(cell, code)
        for cell in filter(is_own_test, self.own_graded):
            if failed(cell.outputs):  # its answer may be further down
                self.run_own_test(cell)
        disturbed = [test for test in self.tests if not test.passed and self.was_disturbed(test)]
        self.kernel.clear()
        self.stopped.clear()  # scratch work may have broken the kernel under them
        for test in disturbed:
            self.try_alone(test)
        for test in self.tests:
            if not test.passed and not test.cell.outputs:
                test.cell.outputs = [error("NameError", f"nothing is named {test.variable}")]

    def run_own_test(self, cell: NotebookNode) -> None:
        """A test that the instructor wrote runs whole, and its value can give partial credit."""
        outputs = self.execute(cell.source, show=True)
        cell.outputs = [output for output in outputs if output.get("name") != "stderr"]

    def run_cell(self, cell: NotebookNode, code: list[Statement]) -> None:
        outputs = []
        for statement in code:
            check = as_check(statement.node)
            tests = [test for test in self.tests if check and test.exercise == check[0]]
            if check and tests:
                self.try_checked(tests[0], ast.unparse(check[1]))
            elif self.is_wanted(statement):
                self.try_changed(before=statement)
                outputs += self.step(statement, show=is_grade(cell) and statement is code[-1])
        self.try_changed()
        if cell.cell_type == "code":
            cell.outputs = outputs

    def is_wanted(self, statement: Statement) -> bool:
        """The lesson's own labs and runs are skipped, unless other graded cells may need them."""
        if self.own_graded or statement in self.written:
            return True
        return statement in self.given and bool(self.names.changes(statement) & self.needed)

    def step(self, statement: Statement, show: bool = False) -> list[NotebookNode]:
        """Run a statement, and note which answers it may have changed, even if it raised."""
        patience = PATIENCE if statement.is_import else 1
        outputs = self.execute(statement.code, show=show, patience=patience)
        if failed(outputs):
            self.raised.add(statement)
            if outputs[-1].ename == Stopped.__name__:
                self.stopped.add(statement)
                return outputs
        changes, is_theirs = self.names.changes(statement), statement in self.written
        for test in self.tests:
            test.answered |= is_theirs and bool(changes & {test.variable, ANYTHING})
            handled = is_theirs and test.variable in statement.reads
            test.untried |= test.answered and bool(handled or changes & self.behind[test])
        return outputs

    def try_changed(self, before: Statement | None = None) -> None:
        """Try each answer that has changed, or only those that `before` is about to change."""
        for test in self.tests:
            if test.untried and (before is None or before.binds & self.behind[test]):
                test.untried = False
                self.attempt(test, test.variable)

    def try_checked(self, test: Test, answer: str) -> None:
        """Mark what the student checks, under whatever name, in place of checking it."""
        if answer == test.variable:
            self.try_changed()
        elif "exercises." not in answer:
            self.attempt(test, answer)

    def attempt(self, test: Test, answer: str) -> None:
        if test.passed:
            return
        imports = [each for each in self.given if each.is_import and "exercises" in each.binds]
        lines = [f"{test.variable} = {answer}", *(s.code for s in imports + code_in([test.cell]))]
        program = "\n".join(lines)
        outputs = self.execute(
            f"__builtins__.exec({program!r}, __builtins__.globals().copy())",
            label=f"the test of {test.exercise}",
            remember=False,
            patience=PATIENCE,
        )
        test.passed = not failed(outputs)
        errors = [] if test.passed else [*test.cell.outputs, outputs[-1]]
        test.cell.outputs = list({each.evalue: each for each in errors}.values())

    def making(self, test: Test, among: list[Statement]) -> list[Statement]:
        return [each for each in among if self.names.changes(each) & self.behind[test]]

    def provided(self) -> set[str]:
        """The names that the assignment provides for its starter code."""
        used = {name for each in self.starters for name in each.reads}
        given = {
            name for each in self.given for name in each.binds if each.is_import or name in used
        }
        return (given | vars(builtins).keys()) - self.answers

    def was_disturbed(self, test: Test) -> bool:
        """Whether the answer raised, or what it rests on raised or was lost, moved or replaced."""
        theirs, provided = self.making(test, self.submitted), self.provided()
        if self.raised.intersection(theirs) or any(map(is_accident, test.cell.outputs)):
            return True
        ours = self.making(test, self.given)
        return [s for s in theirs if s.binds & provided] != [s for s in ours if s.binds & provided]

    def try_alone(self, test: Test) -> None:
        """Try the answer with no scratch work, after the lesson's code as it was handed out."""
        provided = self.provided()
        theirs = [each for each in self.making(test, self.written) if not each.binds & provided]
        theirs = [each for each in theirs if not each.is_magic or test.variable in each.reads]
        waiting = self.making(test, self.given) + theirs
        test.answered = test.untried = False
        while waiting and not test.passed:  # what fails may have needed a later statement
            again = []
            for statement in (each for each in waiting if each not in self.stopped):
                if failed(self.step(statement)):
                    again.append(statement)
                if test.untried:
                    test.untried = False
                    self.attempt(test, test.variable)
            waiting = again if len(again) < len(waiting) else []

    def execute(self, code: str, label: str = "", **options: Any) -> list[NotebookNode]:
        try:
            return self.kernel.run(code, **options)
        except Stopped as reason:
            self.report(f"{label or repr(code[:60])} was left out, because {reason}")
            return [error(Stopped.__name__, str(reason))]


def is_accident(failure: NotebookNode) -> bool:
    """Whether a test failed on an exception, which other code may have caused."""
    return failure.ename != "AssertionError" or bool(re.search(r"\w+Error: ", failure.evalue))


def is_own_test(cell: NotebookNode) -> bool:
    return cell.cell_type == "code" and is_grade(cell) and not is_solution(cell)
