"""Where a learner's answers, edits and additions are after `course-lib update`."""

from copy import deepcopy
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from nbformat.v4 import new_code_cell, new_markdown_cell, new_output, new_raw_cell

from course_lib.classroom.carrying import BORROWED
from tests.classroom.copies import Desk, cell, from_another_editor, lesson, tidy

TITLE = "Optimizers decide how far to go, and what to remember."
SETUP = "import math\nwidth = abs(-3)\ndepth = abs(-2)"
RAVINE = "The ravine is steep across and flat along its floor."
LAB = "size = width * depth\nprint('the size is', size)"
TASK = "Write a function that doubles its argument."
CHECK = "exercises.twice.check(double)"
STARTER = f"def double(x):\n    raise NotImplementedError\n\n\n{CHECK}"
NEW_STARTER = STARTER.replace("    raise", '    """Return 2x."""\n    raise')
BODY = "def double(x):\n    return x + x"
ANSWER = f"{BODY}\n\n\n{CHECK}"
END = "Next comes dropout, which switches units off."
OLD = TITLE, SETUP, RAVINE, LAB, TASK, STARTER, END
NEWS = "Momentum has a new section here."


@pytest.fixture(params=[deepcopy, from_another_editor], ids=["JupyterLab", "another editor"])
def updated(request, tmp_path, monkeypatch):
    """updated({old cell: what stands in its place}, *new edition) gives the new copy's text.

    The piece at `keeps_id` is the cell that the learner typed into.
    """
    desk = Desk(tmp_path, monkeypatch)

    def update(work, *new, keeps_id=0):
        path = desk.folder / "05_optimizers.ipynb"
        copy = desk.read() if path.exists() else desk.publish(lesson(*OLD))
        cells = []
        for old in copy.cells:
            pieces = [cell(p) if isinstance(p, str) else p for p in work.get(old.source, [old])]
            if pieces:
                intact = [piece for piece in pieces if piece.source == old.source]
                (intact or pieces[keeps_id:])[0].id = old.id
            cells += pieces
        copy.cells = cells
        desk.save(request.param(copy))
        desk.publish(lesson(*new))
        assert desk.update() == 0
        return desk.texts()

    update.desk = desk
    return update


def changed(**replacements):
    """The old edition, with a new last cell and with the named cells replaced."""
    swaps = {globals()[name]: new for name, new in replacements.items()}
    return [*(text for old in OLD for text in swaps.get(old, [old])), NEWS]


def run_all(texts):
    check = SimpleNamespace(check=lambda answer: None, hint=lambda: None)
    namespace = {"exercises": SimpleNamespace(twice=check)}
    for text in texts:
        if not text[0].isupper() and text != "✎":
            exec(text, namespace)
    return namespace


@pytest.mark.parametrize(
    "pieces, keeps_id",
    [
        ([ANSWER], 0),
        ([BODY], 0),
        ([ANSWER.replace("check(double)", "hint()")], 0),
        ([BODY, CHECK], 0),
        ([BODY, CHECK], 1),
        (["two = 2", ANSWER.replace("x + x", "two * x"), "double(4)"], 0),
        ([ANSWER.replace("x + x", "x"), ANSWER], 1),
        ([ANSWER.replace("return", "return (")], 0),
    ],
    ids=["whole", "unchecked", "hinted", "split", "split-below", "helped", "duplicated", "broken"],
)
def test_an_answer_follows_its_exercise(updated, pieces, keeps_id):
    moved = [TITLE, SETUP, "Now a task in other words.", NEW_STARTER, RAVINE, LAB, END]
    texts = updated({STARTER: pieces}, *moved, keeps_id=keeps_id)
    assert texts == [*moved[:3], *pieces, *moved[4:]]
    cells = updated.desk.read().cells
    (posed,) = (each for each in cells if "exercise" in each.metadata.get("tags", ()))
    assert posed.source.startswith("def double")


@pytest.mark.parametrize(
    "pieces, expected",
    [
        ([STARTER, ANSWER], [NEW_STARTER, ANSWER]),
        ([ANSWER, STARTER], [ANSWER, NEW_STARTER]),
        ([STARTER.replace("check(double)", "hint()")], [NEW_STARTER, "exercises.twice.hint()"]),
        ([STARTER.replace(CHECK, "")], [NEW_STARTER]),
        (["exercises.twice.solution()"], [NEW_STARTER, "exercises.twice.solution()"]),
        ([], [NEW_STARTER]),
    ],
)
def test_untouched_starter_code_becomes_the_new_starter(updated, pieces, expected):
    assert updated({STARTER: pieces}, *changed(STARTER=[NEW_STARTER])) == changed(STARTER=expected)


def test_a_request_for_a_hint_is_kept_though_the_new_starter_mentions_it(updated):
    hint = "exercises.twice.hint()"
    new = f"{STARTER}  # stuck? {hint}"
    work = {STARTER: [STARTER.replace(CHECK, hint)]}
    assert updated(work, *changed(STARTER=[new])) == changed(STARTER=[new, hint])


def test_an_answer_stays_beside_a_starter_that_supplies_more(updated):
    richer = f"base = 5\n{STARTER}"
    texts = updated({STARTER: [ANSWER]}, *changed(STARTER=[richer, "later = double(base)"]))
    assert texts == changed(STARTER=[richer, "✎", ANSWER, "later = double(base)"])
    assert run_all(texts)["later"] == 10


def test_an_answer_outlives_its_exercise(updated):
    texts = updated({STARTER: [ANSWER]}, *changed(TASK=[], STARTER=[]))
    assert texts == changed(TASK=[], STARTER=["✎", ANSWER])
    assert "no longer" in updated.desk.read().cells[texts.index("✎")].source


def test_added_cells_keep_their_kind_order_outputs_and_attachments(updated):
    picture = {"a.png": {"image/png": "aGk="}}
    added = [
        new_markdown_cell("See ![it](attachment:a.png) 图", attachments=picture),
        new_code_cell("size + 1", outputs=[new_output("stream", text="7\n")]),
        new_raw_cell("raw words"),
        cell(LAB),
    ]
    texts = updated({LAB: [LAB, *added]}, *changed(RAVINE=[RAVINE, "More is said."]))
    assert texts == changed(RAVINE=[RAVINE, "More is said."], LAB=[LAB, *(c.source for c in added)])
    prose, code, raw = updated.desk.read().cells[5:8]
    assert (prose.attachments, code.outputs[0].text, raw.cell_type) == (picture, "7\n", "raw")


def test_a_note_stays_under_all_the_pieces_of_prose_that_was_split(updated):
    pieces = ["The ravine is steep across.", "And flat along its floor."]
    texts = updated({RAVINE: [RAVINE, "My note."]}, *changed(RAVINE=[NEWS + "!", *pieces]))
    assert texts == changed(RAVINE=[NEWS + "!", *pieces, "My note."])


def test_an_edit_to_a_cell_that_has_not_changed_stays_in_its_place(updated):
    mine = SETUP.replace("-3", "-9")
    assert updated({SETUP: [mine]}, *changed()) == changed(SETUP=["✎", mine])


def test_an_edit_that_the_lesson_has_made_too_is_not_shown_twice(updated):
    better = RAVINE.replace("steep", "very steep")
    new = changed(RAVINE=[better], END=["Goodbye."])
    assert updated({RAVINE: [better]}, *new, "A coda.") == [*new, "A coda."]


def test_a_changed_value_holds_and_the_new_names_exist(updated):
    mine, new = SETUP.replace("-3", "-9"), f"{SETUP}\nheight = 10"
    texts = updated({SETUP: [mine]}, *changed(SETUP=[new], LAB=[LAB, "volume = size * height"]))
    assert texts[1:4] == [new, "✎", mine] and run_all(texts)["volume"] == 180


def test_the_lesson_has_the_last_word_on_a_name_that_has_become_something_else(updated):
    mine, new = SETUP.replace("-3", "-9"), SETUP.replace("abs(-2)", "dict(layers=2)")
    texts = updated({SETUP: [mine]}, *changed(SETUP=[new], LAB=["size = depth['layers']"]))
    assert texts[1:4] == ["✎", mine, new] and run_all(texts)["size"] == 2


def test_an_added_cell_waits_until_the_lesson_has_finished_with_its_name(updated):
    new = changed(SETUP=[SETUP, "recipe = dict(steps=4)"], LAB=[LAB, "steps = recipe['steps']"])
    names = run_all(updated({RAVINE: [RAVINE, "recipe = 'soup'"]}, *new))
    assert (names["steps"], names["recipe"]) == (4, "soup")


def test_what_the_learners_cells_need_is_brought_along(updated):
    new = changed(SETUP=["wide, deep = 3, 2"], LAB=["area = wide * deep"])
    texts = updated({LAB: [LAB, "root = math.sqrt(size + 3)"]}, *new)
    assert run_all(texts)["root"] == 3
    (borrowed,) = (text for text in texts if text.startswith(BORROWED))
    assert "print" not in borrowed


def test_a_name_that_the_lesson_has_reused_gets_its_old_meaning_back(updated):
    new = changed(SETUP=["width, depth = 'wide', 'deep'"], LAB=["print('the size is', width)"])
    assert run_all(updated({LAB: [LAB, "more = size + 1"]}, *new))["more"] == 7


def test_a_later_update_carries_it_all_again_with_one_note_to_a_cell(updated):
    setup, lab = SETUP.replace("-3", "-9"), f"{LAB}  # mine"
    work = {SETUP: [setup], LAB: [lab], STARTER: [ANSWER], END: [END, "My summary."]}
    updated(work, *changed(LAB=[f"{LAB}\nprint(1)"]))
    third = changed(TITLE=[TITLE, "A preface."], LAB=[f"{LAB}\nprint(2)"], STARTER=[NEW_STARTER])
    assert updated({}, *third) == changed(
        TITLE=[TITLE, "A preface."],
        SETUP=["✎", setup],
        LAB=[f"{LAB}\nprint(2)", "✎", lab],
        STARTER=[ANSWER],
        END=[END, "My summary."],
    )


WORDS = ["rate", "loss", "step", "batch", "layer", "unit"]
ACTIONS = "edit", "add", "delete", "move", "duplicate", "split"
CHANGES = st.lists(st.tuples(st.sampled_from(ACTIONS), *[st.integers(0, 99)] * 2), max_size=8)
LONG = [
    text
    for n, word in enumerate(WORDS[:4])
    for text in (
        f"About the {word}: part {n} of the lesson.\nIt has {word} number {n} in it.",
        f"{word} = make({n})\nshow({word}, {WORDS[n - 1]})",
        f"answer{n} = ...\nexercises.task{n}.check(answer{n})",
    )
]


def apply(changes, cells, author):
    """Each line that `author` types is unlike any other."""
    for number, (action, here, there) in enumerate(changes):
        here, there = here % len(cells), there % len(cells)
        old, word = cells[here], WORDS[there % len(WORDS)]
        line = f"{word} = {author}_{number}_" if there % 2 else f"Note by {author}_{number}_"
        if action == "edit":
            old.source = f"{old.source}\n{line}" if there % 3 else line
        elif action == "add":
            cells.insert(here, cell(line))
        elif action == "delete":
            del cells[here]
        elif action == "move":
            cells.insert(there, cells.pop(here))
        elif action == "duplicate":
            cells.insert(there, deepcopy(old))
        elif "\n" in old.source:
            cells.insert(here, deepcopy(old))
            cells[here].source, old.source = old.source.split("\n", 1)


@settings(max_examples=60, derandomize=True, database=None, deadline=None)
@given(rounds=st.lists(st.tuples(CHANGES, CHANGES, st.booleans()), min_size=1, max_size=2))
def test_nothing_that_was_typed_is_lost_and_the_lesson_is_whole(tmp_path_factory, rounds):
    with pytest.MonkeyPatch.context() as patch:
        desk = Desk(tmp_path_factory.mktemp("desk"), patch)
        edition = desk.publish(lesson(*LONG))
        copy = deepcopy(edition)
        for number, (work, revision, other_editor) in enumerate(rounds):
            apply(work, copy.cells, f"learner{number}")
            apply(revision, edition.cells, f"author{number}")
            texts = [each.source for each in edition.cells]
            edition = desk.publish(lesson(*texts, *LONG[::3], f"Edition {number}."))
            before = desk.save(from_another_editor(copy) if other_editor else copy).read_bytes()
            assert desk.update() == 0
            after = desk.files()
            assert before in after.values()
            assert desk.update() == 0 and desk.files() == after
            if after["05_optimizers.ipynb"] == before:  # without metadata it can pass for new
                assert other_editor
                return

            texts = desk.texts()
            typed = [tidy(each.source) for each in copy.cells if is_typed(each.source)]
            assert sorted(typed) == sorted(text for text in texts if is_typed(text))
            copy = desk.read()
            ids = {each.id for each in edition.cells}
            assert [c.id for c in copy.cells if c.id in ids] == [c.id for c in edition.cells]


def is_typed(text):
    return "learner" in text and not text.startswith(BORROWED)


@settings(max_examples=30, derandomize=True, database=None, deadline=None)
@given(places=st.lists(st.integers(0, 99), max_size=6), revision=CHANGES)
def test_added_notes_keep_their_order_while_the_lesson_does(tmp_path_factory, places, revision):
    with pytest.MonkeyPatch.context() as patch:
        desk = Desk(tmp_path_factory.mktemp("desk"), patch)
        copy, edition = desk.publish(lesson(*LONG)), lesson(*LONG)
        for number, place in enumerate(places):
            copy.cells.insert(place % len(copy.cells), cell(f"Thought of the learner, {number}"))
        apply([c for c in revision if c[0] not in ("move", "duplicate")], edition.cells, "author")
        desk.publish(lesson(*(each.source for each in edition.cells), NEWS))
        desk.save(copy)
        assert desk.update() == 0
        notes = [each.source for each in copy.cells if is_typed(each.source)]
        assert list(filter(is_typed, desk.texts())) == notes
