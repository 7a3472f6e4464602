"""Editions of lessons, and a learner's folder with copies of them."""

import json
from copy import deepcopy

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from course_lib.classroom import editions, handout
from course_lib.classroom.learners_work import NOTES
from course_lib.cli import main
from scripts.build_notebooks import KERNEL, digest, fingerprint

NAME = "05_optimizers"


def cell(text):
    """Prose begins with a capital letter. Code that checks an answer is an exercise."""
    if text[:1].isupper():
        return new_markdown_cell(text)
    return new_code_cell(text, metadata={"tags": ["exercise"]} if ".check(" in text else {})


def lesson(*texts):
    notebook = new_notebook(cells=[cell(text) for text in texts], metadata={"kernelspec": KERNEL})
    for number, each in enumerate(notebook.cells):
        each.id = digest(f"{texts[: number + 1].count(each.source)} {each.source}")
    notebook.metadata.built_from = fingerprint(notebook)
    return notebook


def from_another_editor(notebook):
    """Without ids or metadata, and with other line ends and trailing space."""
    notebook = deepcopy(notebook)
    notebook.metadata, notebook.nbformat_minor = {}, 0
    for each in notebook.cells:
        each.pop("id", None)
        each.metadata = {}
        each.source = "".join(f"{line} \r\n" for line in each.source.splitlines())
    return notebook


def tidy(text):
    return "\n".join(line.rstrip() for line in text.splitlines()).strip()


class Desk:
    """`publish` installs an edition. `folder` is the learner's."""

    def __init__(self, root, patch, own_record=True):
        self.shipped, self.folder = root / "shipped", root / "my lessons"
        self.shipped.mkdir()
        self.folder.mkdir()
        self.own_record = own_record
        patch.setattr(handout, "NOTEBOOKS", self.shipped)
        if own_record:
            patch.setattr(editions, "RECORD", self.shipped)

    def publish(self, notebook, name=NAME):
        save(notebook, self.shipped / f"{name}.ipynb")
        if self.own_record:
            editions.record(name, notebook)
        return deepcopy(notebook)

    def save(self, notebook, name=NAME):
        return save(notebook, self.folder / f"{name}.ipynb")

    def update(self):
        """The command's exit status."""
        try:
            main(["update", str(self.folder)])
        except SystemExit as stop:
            return stop.code
        return 0

    def read(self, name=NAME):
        notebook = json.loads((self.folder / f"{name}.ipynb").read_bytes())
        ids = [each["id"] for each in notebook["cells"]]
        assert len(set(ids)) == len(ids)  # `validate` would repair that
        nbformat.validate(notebook)
        return nbformat.v4.to_notebook_json(notebook)

    def texts(self, name=NAME):
        """The cells' text, with "✎" for each note."""
        cells = self.read(name).cells
        return ["✎" if each.source in NOTES else tidy(each.source) for each in cells]

    def files(self):
        paths = (path for path in self.folder.rglob("*") if path.is_file())
        return {path.relative_to(self.folder).as_posix(): path.read_bytes() for path in paths}


def save(notebook, path):
    path.write_text(json.dumps(notebook), encoding="utf-8")
    return path
