"""What `course-lib update` and `course-lib start` do to the files of a learner's folder."""

import json
import os
import shlex
import sys
from pathlib import Path

import nbformat
import pytest
from jupyterlab.labapp import LabApp
from nbformat.v4 import new_code_cell, new_output

from course_lib.classroom import editions, handout
from course_lib.cli import main
from tests.classroom.copies import NAME, Desk, from_another_editor, lesson

FILE, BACKUP = f"{NAME}.ipynb", f"before_update/{NAME}.ipynb"
OLD = "Title", "a = 1", "Task", "x = ...\nexercises.one.check(x)", "End"
NEW = *OLD, "A new ending"
ANSWER = "x = 3\nexercises.one.check(x)"


@pytest.fixture
def desk(tmp_path, monkeypatch):
    desk = Desk(tmp_path, monkeypatch)
    desk.publish(lesson(*OLD))
    desk.publish(lesson(*NEW))
    return desk


@pytest.fixture
def start(desk, monkeypatch):
    monkeypatch.setattr(os, "environ", {})
    monkeypatch.setattr(LabApp, "launch_instance", lambda arguments: None)
    return lambda folder=desk.folder: main(["start", "--", str(folder)])


def answered(answer=ANSWER):
    copy = lesson(*OLD)
    copy.cells[3].source = answer
    return copy


@pytest.mark.parametrize("path", handout.lessons(), ids=lambda path: path.stem)
def test_each_built_notebook_is_in_the_record(path):
    """Or its copies could not be updated later. `make notebooks` writes the record."""
    notebook = nbformat.read(path, as_version=4)
    edition = editions.Edition.of(path.stem, notebook)
    assert edition in editions.recorded(path.stem)
    posed = [cell for cell in notebook.cells if "exercise" in cell.metadata.get("tags", ())]
    assert sum(bool(cell.variable) for cell in edition.cells) == len(posed)


def test_it_keeps_the_old_file_says_what_it_did_and_then_has_nothing_to_do(desk, capsys):
    desk.publish(lesson("Dropout"), "06_dropout")
    copy = answered()
    copy.cells += [new_code_cell("a + 1"), new_code_cell("a + 2")]
    copy.metadata.kernelspec.name = "my-environment"
    path = desk.save(copy)
    path.chmod(0o640)
    old, mode = path.read_bytes(), path.stat().st_mode
    assert desk.update() == 0
    said, files = capsys.readouterr().out, desk.files()
    assert f"{FILE}: updated, keeping 2 added cells, 1 answer." in said
    assert "Added 06_dropout.ipynb" in said and str(desk.folder / "before_update") in said
    assert files.keys() == {FILE, BACKUP, "06_dropout.ipynb"} and files[BACKUP] == old
    assert desk.read().metadata.kernelspec.name == "my-environment" and path.stat().st_mode == mode
    assert desk.update() == 0 and desk.files() == files
    assert capsys.readouterr().out == "2 notebooks already up to date.\n"


def test_an_old_tab_that_saves_over_the_update_loses_nothing(desk):
    first = desk.save(answered()).read_bytes()
    desk.update()
    second = desk.save(answered("x = 4")).read_bytes()
    desk.update()
    files = desk.files()
    assert (files[BACKUP], files[f"before_update/{NAME}.2.ipynb"]) == (first, second)
    assert "x = 4" in desk.texts()


def test_a_save_during_the_update_wins(desk, monkeypatch, capsys):
    path = desk.save(answered())
    monkeypatch.setattr(handout, "back_up", lambda *_: path.write_bytes(b"newer work"))
    assert desk.update() == 1 and desk.files() == {FILE: b"newer work"}
    assert "saved during the update" in capsys.readouterr().out


@pytest.mark.parametrize("failing", [(os, "fsync"), (Path, "replace"), (handout, "back_up")])
def test_a_failed_write_leaves_the_copy_whole_and_can_be_retried(desk, capsys, failing):
    def refuse(*_):
        raise OSError("No space left")

    old = desk.save(answered()).read_bytes()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(*failing, refuse)
        assert desk.update() == 1
    assert set(desk.files().values()) == {old} and "No space left" in capsys.readouterr().out
    assert desk.update() == 0 and desk.files().keys() == {FILE, BACKUP}


@pytest.mark.parametrize("editor", [lambda copy: copy, from_another_editor])
@pytest.mark.parametrize("name", [f"{NAME}-Copy1", "05 mine", "优化", "06_dropout"])
def test_a_renamed_copy_is_known_by_its_cells(desk, name, editor):
    desk.publish(lesson("Dropout"), "06_dropout")
    desk.save(editor(answered()), name)
    assert desk.update() == 0
    assert desk.texts(name) == [*NEW[:3], ANSWER, *NEW[4:]] and desk.texts() == list(NEW)


def test_a_byte_order_mark_and_windows_line_ends_are_read(desk):
    text = json.dumps(answered("x = '\ud83d é'"), indent=1).replace("\n", "\r\n")
    (desk.folder / FILE).write_bytes(text.encode("utf-8-sig"))
    assert desk.update() == 0 and "x = '\ud83d é'" in desk.texts()


def test_other_notebooks_and_assignments_are_left_alone(desk):
    scratch, assignment, stripped = answered(), answered(), answered()
    del scratch.cells[2:]
    assignment.cells[3].metadata.nbgrader = {"grade_id": "one-answer"}
    stripped.cells.append(new_code_cell("from course_lib.classroom.marks import require_pass"))
    desk.save(lesson(*NEW))
    desk.save(scratch, "scratch")
    desk.save(assignment, "homework")
    desk.save(stripped, "homework 2")
    desk.save(from_another_editor(lesson("Thesis", "a = 1")), "thesis")
    (desk.folder / "empty.ipynb").touch()
    (desk.folder / "folder.ipynb").mkdir()
    before = desk.files()
    assert desk.update() == 0 and desk.files() == before


@pytest.mark.parametrize(
    "content, message",
    [
        (b"", "damaged"),
        (b"[]", "damaged"),
        (b"\xff\xfe", "damaged"),
        (json.dumps(answered()).encode()[:-40], "damaged"),
        (json.dumps(answered() | {"cells": [{"metadata": {}, "source": 3}]}).encode(), "damaged"),
        (json.dumps(answered() | {"metadata": []}).encode(), "damaged"),
        (json.dumps(lesson(*NEW, "From the future")).encode(), "Upgrade the package"),
        (json.dumps(from_another_editor(lesson("Thesis"))).encode(), "not that lesson"),
    ],
    ids=range(8),
)
def test_a_file_that_cannot_be_updated_is_named_and_stops_no_other(
    desk, start, capsys, content, message
):
    (desk.folder / FILE).write_bytes(content)
    desk.save(answered(), "mine")
    start()
    assert message in capsys.readouterr().out
    assert desk.update() == 1 and message in capsys.readouterr().out
    assert desk.files()[FILE] == content and NEW[-1] in desk.texts("mine")


@pytest.mark.skipif(sys.platform == "win32", reason="links need a privilege")
def test_links_and_read_only_files_are_left_alone(desk, tmp_path, capsys):
    target = desk.save(answered()).rename(tmp_path / FILE)
    (desk.folder / FILE).symlink_to(target)
    (desk.folder / "broken.ipynb").symlink_to(tmp_path / "nowhere")
    desk.save(answered(), "locked").chmod(0o444)
    before = desk.files()
    assert desk.update() == 1 and desk.files() == before and (desk.folder / FILE).is_symlink()
    said = capsys.readouterr().out
    assert "read-only" in said and f"Update {tmp_path} instead" in said


@pytest.mark.parametrize(
    "name, message",
    [("nowhere", "there is no folder"), ("my lessons", "holds no copy"), ("shipped", "originals")],
)
def test_the_wrong_folder_gets_a_message_and_nothing_is_written(
    desk, tmp_path, capsys, name, message
):
    desk.folder, before = tmp_path / name, set(tmp_path.rglob("*"))
    assert desk.update() == 1 and message in capsys.readouterr().err
    assert set(tmp_path.rglob("*")) == before


def test_start_leaves_another_checkouts_notebooks_alone(desk, start):
    desk.save(lesson(*OLD))
    (desk.folder / "src").mkdir()
    (desk.folder / "src" / f"{NAME}.md").touch()
    before = desk.files()
    start()
    assert desk.files() == before


@pytest.mark.parametrize("editor", [lambda copy: copy, from_another_editor])
def test_start_refreshes_a_copy_that_was_only_run(desk, start, editor):
    copy = lesson(*OLD)
    copy.cells[1].update(execution_count=7, outputs=[new_output("stream", text="ran")])
    copy.cells.append(new_code_cell(""))
    copy.metadata.widgets = {"state": {}}
    old = desk.save(editor(copy)).read_bytes()
    start()
    assert desk.read() == lesson(*NEW) and desk.files()[BACKUP] == old


@pytest.mark.parametrize("name", ["it's mine", "-mine"])
def test_start_names_an_edited_copy_and_its_advice_works(desk, start, monkeypatch, capsys, name):
    monkeypatch.chdir(desk.folder.parent)
    desk.folder = desk.folder.rename(name)
    desk.save(answered())
    before = desk.files()
    start(desk.folder)
    named, advice = capsys.readouterr().out.splitlines()
    assert desk.files() == before and named == f"{FILE}: edited, and out of date."
    main(shlex.split(advice.partition("run: course-lib ")[2]))
    assert {ANSWER, NEW[-1]} <= set(desk.texts())
    capsys.readouterr()
    start(desk.folder)
    assert capsys.readouterr().out == ""
