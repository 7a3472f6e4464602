"""How a lesson's text becomes cells, and that a build overwrites nobody's work."""

import nbformat
import pytest

from scripts.build_notebooks import build, read_source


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


@pytest.fixture
def cells_of(tmp_path):
    def cells_of(*blocks):
        (tmp_path / "lesson.md").write_text("\n\n".join(blocks), encoding="utf-8")
        cells = read_source(tmp_path / "lesson.md").cells
        return [(cell.source, *cell.metadata.get("tags", ())) for cell in cells]

    return cells_of


def test_prose_is_cut_at_real_headings_only(cells_of):
    listing = "```python\nx = 1\n\n## a comment\n```"
    assert cells_of("# Title", listing, "## One\nText\n### Two", "> ## Quoted") == [
        (f"# Title\n\n{listing}",),
        ("## One\nText",),
        ("### Two\n\n> ## Quoted",),
    ]


def test_a_role_ends_at_a_heading_and_an_answer_goes_on(cells_of):
    assert cells_of('+++ {"tags": ["reveal", "answer"]}', "$x_{1}$", "## Next", "+++", "Free") == [
        ("<details><summary>Answer</summary>\n\n$x_{1}$\n\n</details>", "reveal", "answer"),
        ("## Next", "answer"),
        ("Free",),
    ]


@pytest.mark.parametrize(
    "text",
    [
        '+++ {"tags": ["anwser"]}\n\nIt is 2.',
        '+++ {"tags": ["lab"]}\n\nProse',
        "```{code-cell}\n:tags: [predict]\n\n1\n```",
    ],
)
def test_an_unknown_or_misplaced_tag_is_refused(cells_of, text):
    with pytest.raises(ValueError, match="lesson.md has a .* chosen from answer"):
        cells_of(text)
