"""Bringing the copies in a learner's folder to the present edition, and saying what was done."""

import os
import shlex
import stat
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from course_lib.classroom import editions, handout
from course_lib.classroom.editions import Edition

BACKUPS = "before_update"


def update_lessons(folder: Path) -> bool:
    """Update every copy, and add the missing lessons. Returns whether all of it could be done."""
    advice = f"Name the folder of your lessons, or make it with: {command('copy', folder)}"
    if folder.is_file():
        raise ValueError(f"{folder} is a file. Name its folder: {command('update', folder.parent)}")
    if not folder.is_dir():
        raise ValueError(f"there is no folder {folder}. {advice}")
    if holds_originals(folder):
        raise ValueError(f"{folder} holds the course's originals. Name the folder of your copies")
    update = Update(folder, edited_too=True)
    update.copies()
    if not update.tally:
        raise ValueError(f"{folder} holds no copy of a lesson. {advice}")
    update.finish()
    if current := update.tally["current"]:
        print(f"{counted(current, 'notebook')} already up to date.")
    return not update.tally["failed"]


def refresh_lessons(folder: Path) -> None:
    """Add the missing lessons, update the untouched copies, and name the other old ones."""
    folder.mkdir(parents=True, exist_ok=True)
    if holds_originals(folder):
        return
    update = Update(folder, edited_too=False)
    update.copies()
    update.finish()
    if update.tally["waiting"]:
        print(f"To update those and keep your work, run: {command('update', folder)}")


def holds_originals(folder: Path) -> bool:
    """Whether these are the notebooks of this package, or of a checkout."""
    sources = (folder / "src" / f"{lesson.stem}.md" for lesson in handout.lessons())
    return folder.samefile(handout.NOTEBOOKS) or any(map(os.path.exists, sources))


class Update:
    def __init__(self, folder: Path, edited_too: bool) -> None:
        self.folder, self.edited_too = folder, edited_too
        self.lessons = {lesson.stem: lesson for lesson in handout.lessons()}
        self.tally: Counter[str] = Counter()

    @cached_property
    def present(self) -> dict[str, NotebookNode]:
        return {name: parse(path.read_bytes()) for name, path in self.lessons.items()}

    @cached_property
    def editions(self) -> list[Edition]:
        """Newest first."""
        earlier = [each for name in self.lessons for each in reversed(editions.recorded(name))]
        return [Edition.of(name, notebook) for name, notebook in self.present.items()] + earlier

    def copies(self) -> None:
        for path in sorted(self.folder.iterdir()):
            if path.suffix == ".ipynb" and not path.name.startswith(".") and not path.is_dir():
                with self.reporting(path, "left alone"):
                    if outcome := self.update(path):
                        self.tally[outcome] += 1

    def finish(self) -> None:
        added = []
        for lesson in self.lessons.values():
            with self.reporting(lesson, "not added"):
                if not os.path.lexists(path := self.folder / lesson.name):
                    handout.write_new(path, lesson.read_bytes())
                    added.append(lesson.name)
        if len(added) == len(self.lessons):
            print(f"Copied {len(added)} lessons to {self.folder}")
        elif added:
            print(f"Added {', '.join(added)}")
        if self.tally["updated"]:
            print(f"The old files are in {self.folder / BACKUPS}")
            print("If one of these notebooks is open, choose File > Reload Notebook from Disk.")

    @contextmanager
    def reporting(self, path: Path, result: str) -> Iterator[None]:
        """Trouble with one file does not stop the others."""
        try:
            yield
        except (OSError, ValueError) as error:
            self.tally["failed"] += 1
            denied = f"You need permission to read it, and to write in {self.folder}"
            reason = denied if isinstance(error, PermissionError) else error
            print(f"{path.name}: {result}. {reason}")

    def update(self, path: Path) -> str | None:
        """What became of the file, or None if it is not a copy of a lesson."""
        if path.stem not in self.lessons and not os.access(path, os.R_OK):
            return None
        content = path.read_bytes()
        if path.stem in self.lessons and content == self.lessons[path.stem].read_bytes():
            return "current"
        if not (recognised := self.recognise(path, content)):
            return None
        copy, edition = recognised
        present = self.present[edition.lesson]
        if edition.built_from == present.metadata.built_from:
            return "current"
        require_replaceable(path)
        if edition.is_untouched_in(copy):
            cells, kept = present.cells, Counter[str]()
        elif self.edited_too:
            from course_lib.classroom.carrying import carry_over  # late, since it loads IPython

            cells, kept = carry_over(copy, edition, present)
        else:
            print(f"{path.name}: edited, and out of date.")
            return "waiting"
        handout.replace(path, content, rewritten(copy, present, cells), self.folder / BACKUPS)
        work = ", ".join(counted(number, kind) for kind, number in sorted(kept.items()))
        print(f"{path.name}: updated" + (f", keeping {work}." if work else "."))
        return "updated"

    def recognise(self, path: Path, content: bytes) -> tuple[NotebookNode, Edition] | None:
        """A file that only has a lesson's name is an error, since it keeps that lesson out."""
        try:
            copy = parse(content)
        except ValueError as error:
            if path.stem not in self.lessons:
                return None
            raise ValueError(f"{error} Rename it, and run this again for a fresh copy.") from error
        if is_assignment(copy):
            if self.edited_too:
                print(f"{path.name}: left alone. It is an assignment.")
            return None
        if edition := editions.edition_of(copy, path.stem, self.editions):
            return copy, edition
        if copy.metadata.get("built_from") not in [None, *(e.built_from for e in self.editions)]:
            raise ValueError(
                "It comes from an edition that this course-lib does not know, probably a newer "
                "one. Upgrade the package."
            )
        if path.stem in self.lessons:
            raise ValueError("It is not that lesson. Rename it, and run this again for a copy.")
        return None


def parse(content: bytes) -> NotebookNode:
    """Without nbformat's validation, which is slow, and which other editors' files can fail."""
    try:
        notebook = nbformat.convert(nbformat.reader.reads(content.decode("utf-8-sig")), 4)
        for cell in notebook.cells:
            editions.cell_digest(cell)  # it has a type and some text
            set(cell.metadata.get("tags", ()))  # and its tags are words
    except Exception as error:  # nbformat raises whatever the damage happens to cause
        raise ValueError("It is damaged, or is not a notebook.") from error
    return notebook


def is_assignment(notebook: NotebookNode) -> bool:
    graded = "from course_lib.classroom.marks import"  # survives when the metadata does not
    return any("nbgrader" in cell.metadata or graded in cell.source for cell in notebook.cells)


def require_replaceable(path: Path) -> None:
    if path.is_symlink():
        raise ValueError(f"It is out of date, but a link. Update {path.resolve().parent} instead.")
    if not (path.stat().st_mode & stat.S_IWUSR and os.access(path, os.W_OK)):
        raise ValueError("It is out of date, but read-only. Allow writing, and run this again.")


def rewritten(copy: NotebookNode, present: NotebookNode, cells: list[NotebookNode]) -> bytes:
    """The new file. It keeps the copy's own settings, such as its kernel."""
    metadata = {**present.metadata, **copy.metadata, "built_from": present.metadata.built_from}
    if cells is present.cells:
        metadata.pop("widgets", None)  # the state of outputs that are gone
    notebook = nbformat.from_dict({**present, "cells": cells, "metadata": metadata})
    return f"{nbformat.v4.writes(notebook)}\n".encode(errors="backslashreplace")


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def command(name: str, folder: Path) -> str:
    """Ready to paste. After `make lab`, the program is not on the PATH."""
    program = sys.argv[0] if Path(sys.argv[0]).stem == "course-lib" else "course-lib"
    words = [program, name, *["--"] * str(folder).startswith("-"), str(folder)]
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)
