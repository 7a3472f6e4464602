"""Build the executed notebooks in notebooks/ from their text in notebooks/src/."""

import argparse
import hashlib
import os
import re
from collections import Counter
from pathlib import Path

import jupytext
import nbformat
from nbclient import NotebookClient
from nbformat import NotebookNode

NOTEBOOKS = Path(__file__).parent.parent / "notebooks"
SOURCES = sorted((NOTEBOOKS / "src").glob("*.md"))
WIDGET_MIME = "application/vnd.jupyter.widget-view+json"
KERNEL = {"name": "python3", "display_name": "Python 3 (ipykernel)", "language": "python"}


def built_path(source: Path) -> Path:
    return NOTEBOOKS / f"{source.stem}.ipynb"


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def fingerprint(notebook: NotebookNode) -> str:
    return digest("\0".join(cell.source for cell in notebook.cells))


def paragraphs(cell: NotebookNode) -> list[NotebookNode]:
    """Cut prose at headings and after folded answers, so that Shift+Enter skips no section."""
    if cell.cell_type != "markdown":
        return [cell]
    pieces = re.split(r"\n\n(?=#{2,3} )|(?<=</details>)\n\n", cell.source)
    return [nbformat.v4.new_markdown_cell(piece, metadata=cell.metadata) for piece in pieces]


def read_source(source: Path) -> NotebookNode:
    """The notebook without outputs. A cell's id depends only on its text, so ids are stable."""
    notebook = jupytext.read(source, fmt="md:myst")
    notebook.cells = [piece for cell in notebook.cells for piece in paragraphs(cell)]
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
        print(f"built {built_path(source).name}")
