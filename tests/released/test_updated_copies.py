"""Copies of the released lessons, with work in them, are updated to the lessons' present text.

notebooks.json.xz is {commit: {lesson: notebook without outputs}}. Add releases, and change none.
"""

import json
import lzma
import re
from copy import deepcopy
from pathlib import Path

import matplotlib
import matplotlib.pyplot as plt
import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell

from course_lib.classroom import editions
from course_lib.classroom.carrying import BORROWED
from scripts.build_notebooks import SOURCES, read_source
from tests.classroom.copies import Desk, from_another_editor, tidy
from tests.lessons.cells import check_in, run

HERE = Path(__file__).parent
RELEASED = nbformat.from_dict(
    json.loads(lzma.decompress((HERE / "notebooks.json.xz").read_bytes()))
)
FIRST = "3c4dd54"
COPIES = [(commit, name) for commit, lessons in RELEASED.items() for name in lessons]
EDITORS = pytest.mark.parametrize("editor", [deepcopy, from_another_editor])


@pytest.fixture
def desk(tmp_path, monkeypatch, name):
    desk = Desk(tmp_path, monkeypatch, own_record=False)
    (source,) = (source for source in SOURCES if source.stem == name)
    desk.present = desk.publish(read_source(source), name)
    return desk


def is_exercise(cell):
    return "exercise" in cell.metadata.get("tags", ())


def answered(name):
    """The first release's notebook, with the model answers of its own assignment typed in."""
    copy = deepcopy(RELEASED[FIRST][name])
    assignment = json.loads((HERE / f"version_1/{name}.json").read_bytes())["assignment"]
    cells = {c["metadata"].get("nbgrader", {}).get("grade_id"): c["source"] for c in assignment}
    for cell in filter(is_exercise, copy.cells):
        check = check_in(cell.source)
        model = re.search("### BEGIN SOLUTION\n(.*)\n### END", cells[f"{check[1]}-answer"], re.S)
        cell.source = f"{model[1]}\n\n{check[0]}"
    return copy


@pytest.mark.parametrize("commit, name", COPIES)
@EDITORS
def test_an_untouched_copy_becomes_the_present_lesson(desk, commit, name, editor):
    assert editions.Edition.of(name, RELEASED[commit][name]) in editions.recorded(name)
    desk.save(editor(RELEASED[commit][name]), name)
    assert desk.update() == 0
    cells = nbformat.read(desk.folder / f"{name}.ipynb", 4).cells
    assert [tidy(c.source) for c in cells] == [tidy(c.source) for c in desk.present.cells]


@pytest.mark.parametrize("name", RELEASED[FIRST])
@EDITORS
def test_answers_take_the_starters_places_and_every_added_cell_is_kept(desk, name, editor):
    copy = answered(name)
    answers = {check_in(c.source)[1]: tidy(c.source) for c in copy.cells if is_exercise(c)}
    notes = [f"My note {number}" for number in range(len(copy.cells))]
    copy.cells = [
        each
        for pair in zip(copy.cells, map(new_markdown_cell, notes), strict=True)
        for each in pair
    ]
    old = desk.save(editor(copy), name).read_bytes()
    assert desk.update() == 0
    texts, files = desk.texts(name), desk.files()
    assert all(texts.count(text) == 1 for text in [*answers.values(), *notes])
    lesson = [tidy(c.source) for c in desk.present.cells if not is_exercise(c)]
    ours = [text for text in texts if not (text in notes or text == "✎" or check_in(text))]
    assert [t for t in ours if not t.startswith(BORROWED)] == [t for t in lesson if not check_in(t)]
    for cell in filter(is_exercise, desk.read(name).cells):
        if answer := answers.get(check_in(cell.source)[1]):
            place = texts.index(tidy(cell.source))
            assert texts[place] == answer or texts[place + 1 : place + 3] == ["✎", answer]
    assert files[f"before_update/{name}.ipynb"] == old
    assert desk.update() == 0 and desk.files() == files


@pytest.mark.parametrize("name", RELEASED[FIRST])
@pytest.mark.parametrize("tinkered", [False, True], ids=["answered", "tinkered"])
def test_run_all_works_and_each_typed_answer_passes(desk, name, tinkered, monkeypatch):
    """One who tinkers has edited every other code cell, and has added one that reads every name."""
    copy = answered(name)
    answers = {cell.source for cell in copy.cells if is_exercise(cell)}
    if tinkered:
        for cell in [c for c in copy.cells if c.cell_type == "code" and not is_exercise(c)][::2]:
            cell.source += "\n# I was here"
        names = (
            re.findall(r"^(\w+) = ", c.source, re.M) for c in copy.cells if c.cell_type == "code"
        )
        copy.cells.append(new_code_cell(f"[{', '.join(n for found in names for n in found)}]"))
    desk.save(copy, name)
    assert desk.update() == 0

    monkeypatch.setenv("COURSE_LIB_DENSITY", "0.5")
    namespace, passed = {"__name__": "__main__"}, set()
    with matplotlib.rc_context():
        for cell in desk.read(name).cells:
            if cell.cell_type == "code":
                run(cell.source, namespace)
            if cell.source in answers and eval(check_in(cell.source)[0], namespace).passed:
                passed.add(cell.source)
    plt.close("all")
    assert passed == answers
