"""Build the executed notebooks in notebooks/ from their text in notebooks/src/."""

import argparse
import hashlib
import os
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import jupytext
import nbformat
from markdown_it import MarkdownIt
from nbclient import NotebookClient
from nbformat import NotebookNode

from course_lib.classroom import editions
from course_lib.classroom.tags import ROLES, TAGS, tags_of

NOTEBOOKS = Path(__file__).parent.parent / "notebooks"
SOURCES = sorted((NOTEBOOKS / "src").glob("*.md"))
WIDGET_MIME = "application/vnd.jupyter.widget-view+json"
FOLDED = "<details><summary>Answer</summary>\n\n{}\n\n</details>"
KERNEL = {"name": "python3", "display_name": "Python 3 (ipykernel)", "language": "python"}


def built_path(source: Path) -> Path:
    return NOTEBOOKS / f"{source.stem}.ipynb"


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def fingerprint(notebook: NotebookNode) -> str:
    return digest("\0".join(cell.source for cell in notebook.cells))


def sections(text: str) -> list[str]:
    """Cut prose at its headings, so that Shift+Enter skips no section."""
    lines = text.split("\n")
    headings = [
        token.map[0]
        for token in MarkdownIt().parse(text)
        if token.type == "heading_open" and token.level == 0 and token.markup in ("##", "###")
    ]
    cuts = sorted({0, *headings, len(lines)})
    return ["\n".join(lines[start:end]).strip("\n") for start, end in pairwise(cuts)]


def as_built(cell: NotebookNode) -> Iterator[NotebookNode]:
    """The cells that one cell of the text becomes. A role ends at a heading; `answer` goes on."""
    if cell.cell_type != "markdown":
        yield cell
        return
    tags = tags_of(cell)
    for text in sections(cell.source):
        source = FOLDED.format(text) if "reveal" in tags else text
        yield nbformat.v4.new_markdown_cell(source, metadata={"tags": tags} if tags else {})
        tags = [tag for tag in tags if tag not in ROLES]


def check_tags(cell: NotebookNode, source: Path) -> None:
    """A misspelt tag would leave an answer in an assignment."""
    known = sorted(tag for tag in TAGS if ROLES.get(tag, cell.cell_type) == cell.cell_type)
    tags = tags_of(cell)
    if not isinstance(tags, list) or any(tag not in known for tag in tags):
        raise ValueError(
            f"{source.name} has a {cell.cell_type} cell with the tags {tags!r}. Give it a list "
            f"chosen from {', '.join(known)}. The cell begins:\n{cell.source[:80]}"
        )


def read_source(source: Path) -> NotebookNode:
    """The notebook without outputs. A cell's id depends only on its text, so ids are stable."""
    notebook = jupytext.read(source, fmt="md:myst")
    for cell in notebook.cells:
        check_tags(cell, source)
    notebook.cells = [piece for cell in notebook.cells for piece in as_built(cell)]
    seen: Counter[str] = Counter()
    for cell in notebook.cells:
        seen[cell.source] += 1
        cell.id = digest(f"{seen[cell.source]} {cell.source}")
    notebook.nbformat_minor = 5
    notebook.metadata = nbformat.from_dict(
        {
            "kernelspec": KERNEL,
            "language_info": {"name": "python"},
            "built_from": fingerprint(notebook),
        }
    )
    return notebook


def was_edited(path: Path) -> bool:
    """Whether someone has typed into this notebook since it was built."""
    notebook = nbformat.read(path, as_version=4)
    return notebook.metadata.get("built_from") != fingerprint(notebook)


def build(source: Path, target: Path) -> None:
    if target.exists() and was_edited(target):
        raise SystemExit(
            f"{target} has edits of its own, so it was left alone. Copy what you want to keep "
            f"into {source}, move the notebook away, and build again."
        )
    notebook = read_source(source)
    metadata = notebook.metadata.copy()
    client = NotebookClient(
        notebook, record_timing=False, store_widget_state=False, coalesce_streams=True
    )
    client.execute(env=os.environ | {"TQDM_DISABLE": "1"})
    notebook.metadata = nbformat.from_dict({**metadata, "language_info": {"name": "python"}})
    for cell in notebook.cells:
        if cell.cell_type == "code":  # a widget means nothing without its kernel
            cell.outputs = [out for out in cell.outputs if WIDGET_MIME not in out.get("data", {})]
    nbformat.write(notebook, target)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lessons", nargs="*", help="numbers such as 05; all lessons by default")
    wanted = tuple(parser.parse_args().lessons) or ("",)
    chosen = [source for source in SOURCES if source.name.startswith(wanted)]
    if not chosen:
        parser.error(f"no lesson starts with {' or '.join(wanted)}")
    for source in chosen:
        build(source, built_path(source))
        editions.record(source.stem, nbformat.read(built_path(source), as_version=4))
        print(f"built {built_path(source).name}")
