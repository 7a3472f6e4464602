"""The stored notebooks match their text, and have the parts that every lesson has."""

import re
from collections import Counter

import nbformat
import pytest

from course_lib.classroom.tags import tags_of
from scripts.build_notebooks import NOTEBOOKS, SOURCES, built_path, read_source

every_lesson = pytest.mark.parametrize("source", SOURCES, ids=lambda source: source.stem)


def stored(source):
    return nbformat.read(built_path(source), as_version=4)


def outputs(notebook):
    return [output for cell in notebook.cells for output in cell.get("outputs", [])]


def test_every_notebook_has_a_source():
    assert sorted(NOTEBOOKS.glob("*.ipynb")) == [built_path(source) for source in SOURCES]


@every_lesson
def test_no_drift(source):
    def text(notebook):
        return [(c.id, c.cell_type, c.source, c.metadata) for c in notebook.cells]

    assert text(stored(source)) == text(read_source(source)), "run `make notebooks`"


@every_lesson
def test_stored_executed_with_no_widget_state(source):
    notebook = stored(source)
    counts = [cell.execution_count for cell in notebook.cells if cell.cell_type == "code"]
    assert counts == list(range(1, len(counts) + 1))  # nbval skips a cell without a count
    assert "widgets" not in notebook.metadata and "jupyter.widget" not in str(outputs(notebook))


@every_lesson
def test_figures_have_alt_text_and_listings_fit_the_page(source):
    for output in outputs(stored(source)):
        assert output.get("name") != "stderr"
        data = output.get("data", {})
        assert "image/png" not in data, "show figures with ui.show(fig, alt)"
        assert all(len(line) <= 86 for line in data.get("text/markdown", "").splitlines())


@every_lesson
def test_has_the_parts_of_a_lesson(source):
    text = source.read_text(encoding="utf-8")
    for part in "you will learn to", "## Rules of thumb", "## In PyTorch", "## Further reading":
        assert part in text
    tags = Counter(tag for cell in read_source(source).cells for tag in tags_of(cell))
    assert tags >= Counter({"predict": 3, "exercise": 3, "lab": 2, "try": 2})
    assert "ui.Lab(" in text or "ui.RecipeLab(" in text
    for link in re.findall(r"\]\((?!https:)([^)#]+\.\w+)", text):
        assert (NOTEBOOKS / link).exists()
