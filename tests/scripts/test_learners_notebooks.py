"""Nothing overwrites a notebook that someone has worked in."""

import nbformat
import pytest

from scripts.build_notebooks import SOURCES, build
from scripts.open_lessons import copy_lessons


def test_opening_the_lessons_again_keeps_the_learners_work(tmp_path, capsys):
    folder = tmp_path / "我的 课程"
    copy_lessons(folder)
    first, second, *_ = sorted(folder.iterdir())
    first.write_bytes(b"my work")
    second.unlink()
    copy_lessons(folder)
    assert first.read_bytes() == b"my work" and len(list(folder.iterdir())) == len(SOURCES)
    assert f"Kept your {first.name}" in capsys.readouterr().out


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
