"""Nothing overwrites a notebook that someone has worked in."""

import nbformat
import pytest

from scripts.build_notebooks import build


def test_a_build_is_repeatable_and_leaves_an_edited_notebook_alone(tmp_path):
    source, target = tmp_path / "lesson.md", tmp_path / "lesson.ipynb"
    source.write_text("# Title ε\n\n```{code-cell}\n1 + 1\n```\n", encoding="utf-8")
    build(source, target)
    first = target.read_bytes()
    build(source, target)
    assert target.read_bytes() == first

    notebook = nbformat.read(target, as_version=4)
    notebook.cells[1].source = "my_answer = 42"
    nbformat.write(notebook, target)
    with pytest.raises(SystemExit, match="edits of its own"):
        build(source, target)
    assert b"my_answer" in target.read_bytes()
