"""Carrying a learner's work from their copy into the present edition of the lesson."""

import re
from collections import Counter
from collections.abc import Iterator
from copy import deepcopy
from itertools import count
from typing import NamedTuple

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell

from course_lib.classroom import editions, name_flow
from course_lib.classroom.editions import Edition, Original
from course_lib.classroom.learners_work import (
    EARLIER,
    EDITED,
    RESTARTED,
    RETIRED,
    Found,
    overlap,
    phrases,
    sort_out,
)
from course_lib.classroom.tags import TAGS

BORROWED = "# From your earlier copy, because your next cell uses it."
BEFORE, INSTEAD, AFTER = -1, 0, 1


class Place(NamedTuple):
    number: int  # of a cell of the lesson
    side: int


def carry_over(
    copy: NotebookNode, edition: Edition, present: NotebookNode
) -> tuple[list[NotebookNode], Counter[str]]:
    """The present edition's cells with the learner's among them, and a count of each kind."""
    merge = Merge(copy, edition, deepcopy(editions.filled(present)))
    return merge.cells(), Counter(map(kind_of, merge.places))


def kind_of(found: Found) -> str:
    if found.exercise or found.note in (RETIRED, RESTARTED):
        return "answer"
    if found.note:
        return "edited cell"
    code = found.cell.source
    is_attempt = editions.CHECK.search(code) and editions.CALL.sub("", code).strip()
    return "answer" if is_attempt else "added cell"


class Merge:
    def __init__(self, copy: NotebookNode, edition: Edition, lesson: list[NotebookNode]) -> None:
        self.lesson, self.originals = lesson, [Original.of(cell) for cell in lesson]
        self.found = sort_out(deepcopy(copy), edition, lesson)
        self.old_names = name_flow.names_set(each.cell for each in self.found if each.original)
        self.spans: dict[Found, range] = {}  # the cells of the lesson that each one has become
        self.places: dict[Found, Place] = {}  # of the learner's cells
        self.match_unchanged()
        self.match_rewritten(edition)
        for each in self.found:
            if each.exercise and not each.intact:
                self.place_answer(each)
            elif (each.original or each.note) and not each.intact:
                self.place_edited(each)
            elif not each.intact:
                deliberate = self.old_names  # it replaced those in the old copy too
                self.places[each] = self.harmless(each, self.near(each), deliberate)

    def match_unchanged(self) -> None:
        """An exercise is known by its name, and any other cell by its text."""
        free = {i: new.exercise or new.digest for i, new in enumerate(self.originals)}
        for each in self.found:
            key = each.original and (each.exercise or each.original.digest)
            if (
                key
                and key not in free.values()
                and editions.cell_digest(each.cell) in free.values()
            ):
                key, each.intact = editions.cell_digest(each.cell), True  # we made the same edit
            if (index := next((i for i in free if free[i] == key), None)) is not None:
                self.spans[each] = range(index, index + 1)
                del free[index]

    def match_rewritten(self, edition: Edition) -> None:
        """A cell that was reworded or split is known by its wording, more surely if it moved."""
        old = {original.digest for original in edition.cells}
        fresh = [i for i, new in enumerate(self.originals) if not new.exercise]
        for number, each in enumerate(self.found):
            is_unmatched = each not in self.spans and not each.exercise
            if not is_unmatched or not (each.original or each.note == EARLIER):
                continue
            above = [self.spans[f][-1] for f in self.found[:number] if f in self.spans]
            below = [self.spans[f][0] for f in self.found[number:] if f in self.spans]
            nearby = range(above[-1] if above else 0, below[0] + 1 if below else len(self.lesson))
            alike = [
                i
                for i in fresh
                if not (each.original and self.originals[i].digest in old)
                and overlap(each.cell, self.lesson[i]) >= (0.4 if i in nearby else 0.7)
            ]
            if alike:
                wording = phrases(each.cell)
                first = last = max(
                    alike, key=lambda i: (i in nearby, len(wording & phrases(self.lesson[i])))
                )
                while first - 1 in alike:
                    first -= 1
                while last + 1 in alike:
                    last += 1
                self.spans[each] = range(first, last + 1)

    def place_answer(self, answer: Found) -> None:
        if answer not in self.spans:
            answer.note = RETIRED
            self.places[answer] = self.harmless(answer, self.near(answer))
            return
        (index,) = self.spans[answer]
        assert answer.original
        answer.note, code = "", answer.cell.source
        if editions.answer_digest(code) in (answer.original.starter, editions.answer_digest("")):
            answer.original = None  # they only asked for a hint, so they get the new starter
            given = self.lesson[index].source.splitlines()
            if calls := [call for call in editions.CALL.findall(code) if call.strip() not in given]:
                answer.cell.source = "\n".join(calls)
                self.places[answer] = Place(index, AFTER)
        elif self.is_unchanged(answer) or self.can_replace(answer, index):
            self.places[answer] = Place(index, INSTEAD)
        else:
            answer.note, self.places[answer] = RESTARTED, Place(index, AFTER)

    def place_edited(self, edited: Found) -> None:
        """In place of a cell that has not changed, and else beside the lesson's new version."""
        if edited.original or edited.note == EDITED:
            edited.note = EARLIER
        if edited.note == RESTARTED:
            self.places[edited] = self.near(edited)
            return
        if not (span := self.spans.get(edited)):
            self.places[edited] = self.harmless(edited, self.near(edited))
            return
        before, after = Place(span[0], BEFORE), Place(span[-1], AFTER)
        if self.is_unchanged(edited) and self.can_replace(edited, span[0]):
            edited.note, self.places[edited] = EDITED, Place(span[0], INSTEAD)
        elif self.spoiled(edited, after) and not self.spoiled(edited, before):
            self.places[edited] = before  # so that the lesson's cell has the last word
        else:
            self.places[edited] = self.harmless(edited, after)

    def is_unchanged(self, own: Found) -> bool:
        """Whether the cell that the learner edited is the same in the present edition."""
        present = self.originals[self.spans[own][0]]
        return own.original is not None and own.original.digest == present.digest

    def can_replace(self, own: Found, index: int) -> bool:
        """Whether the learner's cell sets every name that later cells take from the lesson's."""
        taken = name_flow.handed_on([self.lesson[index]], self.lesson[index + 1 :])
        return taken <= name_flow.names_set([own.cell])

    def spoiled(self, own: Found, place: Place) -> set[str]:
        return name_flow.spoiled(own.cell, self.lesson, place.number + (place.side == AFTER))

    def harmless(self, own: Found, place: Place, allowed: set[str] | None = None) -> Place:
        """The first place from `place` on where the cell breaks none of the lesson's below it."""
        while self.spoiled(own, place) - (allowed or set()):
            place = Place(place.number + (place.side == AFTER), AFTER)
        return place

    def near(self, own: Found) -> Place:
        """Beside the nearest of its old neighbours that has a place in the present edition."""
        number = self.found.index(own)
        up, above = self.nearest(self.found[:number][::-1])
        down, below = self.nearest(self.found[number + 1 :])
        leads_in = below and below.exercise and not down and not (above and above.exercise)
        if below and (not above or down < up or leads_in):
            return Place(self.spans[below][0], BEFORE)
        if not above:
            return Place(len(self.lesson) - 1, AFTER)
        if above in self.places and self.places[above].side != INSTEAD:
            return self.places[above]
        return Place(self.spans[above][-1], AFTER)

    def nearest(self, neighbours: list[Found]) -> tuple[int, Found | None]:
        """The first that has a place, and how many of the old lesson's cells lie before it."""
        distance = 0
        for each in neighbours:
            if each in self.spans or each in self.places:
                return distance, each
            distance += each.intact
        return distance, None

    def cells(self) -> list[NotebookNode]:
        cells: list[NotebookNode] = []
        ids = {cell.id for cell in self.lesson}
        for index, cell in enumerate(self.lesson):
            for side in (BEFORE, INSTEAD, AFTER):
                here = [own for own, place in self.places.items() if place == (index, side)]
                if side == INSTEAD and not here:
                    cells.append(cell)
                for own in here:
                    preamble = self.preamble(own, cells, self.lesson[index + (side != BEFORE) :])
                    cells += [with_free_id(each, ids) for each in preamble]
                    cells.append(
                        standing_for(cell, own.cell)
                        if side == INSTEAD
                        else with_free_id(without_role(own.cell), ids)
                    )
        return cells

    def preamble(
        self, own: Found, above: list[NotebookNode], below: list[NotebookNode]
    ) -> Iterator[NotebookNode]:
        """What the cell needs and the lesson no longer defines, and then its note."""
        earlier = [each.cell for each in self.found[: self.found.index(own)]]
        answers = {original.variable for original in self.originals}
        known = name_flow.names_set(above) - (name_flow.reused(earlier, above, below) - answers)
        if code := name_flow.lost_definitions(own.cell, earlier, known):
            yield new_code_cell(f"{BORROWED}\n{code}", id="borrowed")
        if own.note:
            yield new_markdown_cell(own.note, id="note")


def standing_for(original: NotebookNode, cell: NotebookNode) -> NotebookNode:
    """The learner's cell with the id and tags by which the next update will know it."""
    cell.id = original.id
    if tags := [*original.metadata.get("tags", ()), *cell.metadata.get("tags", ())]:
        cell.metadata.tags = list(dict.fromkeys(tags))
    return cell


def without_role(cell: NotebookNode) -> NotebookNode:
    """Tags say what a cell does in the lesson, and this one is the learner's."""
    if tags := cell.metadata.get("tags"):
        cell.metadata.tags = [tag for tag in tags if tag not in TAGS]
    return cell


def with_free_id(cell: NotebookNode, taken: set[str]) -> NotebookNode:
    if not re.fullmatch(r"[\w-]{1,64}", str(cell.get("id") or ""), re.ASCII) or cell.id in taken:
        cell.id = next(name for n in count(1) if (name := f"yours-{n}") not in taken)
    taken.add(cell.id)
    return cell
