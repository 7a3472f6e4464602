"""What each edition of a lesson held, so that a copy can be told from the work done in it.

edition_digests/LESSON.jsonl has a line for each edition, oldest first. Building a notebook
adds its line. A copy whose line is missing cannot be updated.
"""

import hashlib
import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from nbformat import NotebookNode

RECORD = Path(__file__).parent / "edition_digests"
CHECK = re.compile(r"^exercises\.(\w+)\.check\((\w*)", re.MULTILINE)
CALL = re.compile(r"^exercises\.\w+\.\w+\(.*\).*$", re.MULTILINE)  # check, hint or solution


def digest(text: str) -> str:
    """The same whatever an editor has done to line ends and trailing space."""
    tidy = "\n".join(line.rstrip() for line in text.splitlines()).strip("\n")
    return hashlib.sha256(tidy.encode(errors="surrogatepass")).hexdigest()[:12]


def cell_digest(cell: NotebookNode) -> str:
    return digest(f"{cell.cell_type} {digest(cell.source)}")


def answer_digest(code: str) -> str:
    """Of an exercise's cell, without the lines that check it or ask for help."""
    return digest(CALL.sub("", code))


def filled(notebook: NotebookNode) -> list[NotebookNode]:
    """Its cells, without the empty ones that Shift+Enter leaves behind."""
    return [cell for cell in notebook.cells if cell.source.strip() or cell.get("attachments")]


class Original(NamedTuple):
    """A cell as it was handed out."""

    id: str
    cell_type: str
    digest: str
    exercise: str = ""
    variable: str = ""  # the name that the answer is given
    starter: str = ""  # its answer_digest

    @classmethod
    def of(cls, cell: NotebookNode) -> "Original":
        known = cell.id, cell.cell_type, cell_digest(cell)
        if "exercise" in cell.metadata.get("tags", ()) and (check := CHECK.search(cell.source)):
            return cls(*known, check[1], check[2], answer_digest(cell.source))
        return cls(*known)


@dataclass(frozen=True)
class Edition:
    lesson: str
    built_from: str
    cells: tuple[Original, ...]

    @classmethod
    def of(cls, lesson: str, notebook: NotebookNode) -> "Edition":
        return cls(lesson, notebook.metadata.built_from, tuple(map(Original.of, filled(notebook))))

    def is_untouched_in(self, copy: NotebookNode) -> bool:
        return [cell.digest for cell in self.cells] == [cell_digest(cell) for cell in filled(copy)]

    def count_in(self, marks: set[str]) -> int:
        return sum(cell.digest in marks or cell.id in marks for cell in self.cells)


def recorded(lesson: str) -> list[Edition]:
    path = RECORD / f"{lesson}.jsonl"
    lines = path.read_text(encoding="utf-8").splitlines() if path.exists() else []
    return [
        Edition(lesson, built_from, tuple(Original(*cell.split(" ")) for cell in cells))
        for built_from, *cells in map(json.loads, lines)
    ]


def record(lesson: str, notebook: NotebookNode) -> None:
    edition = Edition.of(lesson, notebook)
    if edition not in recorded(lesson):
        line = json.dumps([edition.built_from, *(" ".join(cell).strip() for cell in edition.cells)])
        with (RECORD / f"{lesson}.jsonl").open("a", encoding="utf-8", newline="\n") as file:
            print(line, file=file)


def edition_of(copy: NotebookNode, name: str, editions: Iterable[Edition]) -> Edition | None:
    """The edition that the notebook in the file `name`.ipynb is a copy of. A tie goes to the first.

    Some editors drop the metadata or the ids, and then the text decides. Under another name, a
    notebook that holds only a small part of a lesson is the learner's own.
    """
    cells = filled(copy)
    marks = {*map(cell_digest, cells), *(str(cell.get("id")) for cell in cells)}
    stamp = copy.metadata.get("built_from")

    def is_likely(edition: Edition) -> bool:
        share = edition.count_in(marks) / len(edition.cells)
        if edition.lesson == name:
            return bool(stamp) or share >= 0.1
        return share >= 0.5

    return max(
        (each for each in editions if stamp in (None, each.built_from) and is_likely(each)),
        key=lambda edition: edition.count_in(marks) / (len(edition.cells) + len(cells)),
        default=None,
    )
