"""Tags are where they belong. `learner.run_lesson` holds `lab` to the cells that make a lab."""

import ast
from itertools import pairwise

import pytest

from course_lib.classroom.tags import has_tag
from scripts.build_notebooks import SOURCES, read_source

OPENINGS = {"predict": "**Predict.**", "try": "**Try this**", "takeaway": "**What it showed.**"}


@pytest.fixture(scope="module", params=SOURCES, ids=lambda source: source.stem)
def cells(request):
    return read_source(request.param).cells


def test_a_tagged_passage_has_a_cell_to_itself(cells):
    for cell in cells:
        for tag, opening in OPENINGS.items():
            tagged = has_tag(cell, tag)
            assert cell.source.startswith(opening) == tagged == cell.source.count(opening), cell
        assert cell.source.count("<details") == has_tag(cell, "reveal"), cell


def test_every_question_is_followed_by_its_answer(cells):
    for cell, following in pairwise(cells):
        asks = has_tag(cell, "predict") or has_tag(cell, "recall")
        assert asks == has_tag(following, "reveal"), cell


def test_things_to_try_have_a_lab_before_them_and_a_takeaway_after(cells):
    order = [tag for cell in cells for tag in ("lab", "try", "takeaway") if has_tag(cell, tag)]
    for before, after in pairwise([None, *order, None]):
        assert after != "try" or before == "lab"
        assert (after == "takeaway") == (before == "try")


def test_a_cell_that_makes_a_recipe_says_so(cells):
    for cell in cells:
        if cell.cell_type == "code":
            calls = [n for n in ast.walk(ast.parse(cell.source)) if isinstance(n, ast.Call)]
            if any(ast.unparse(call.func) == "Recipe" for call in calls):
                assert has_tag(cell, "recipe"), cell
