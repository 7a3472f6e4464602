"""Which cells of a copy are the lesson's, and which the learner answered, edited or added."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import pairwise

from nbformat import NotebookNode

from course_lib.classroom.editions import Edition, Original, cell_digest, filled

EDITED = "✎ *You edited the next cell.*"
EARLIER = "✎ *The next cell is your version of one from an earlier edition of this lesson.*"
RETIRED = "✎ *The next cell is your answer to an exercise that this lesson no longer has.*"
RESTARTED = "✎ *The exercise above has new starter code. The next cell is your earlier answer.*"
NOTES = EDITED, EARLIER, RETIRED, RESTARTED


@dataclass(eq=False)
class Found:
    """A cell of the copy."""

    cell: NotebookNode
    original: Original | None = None  # None if the learner added it
    intact: bool = False
    note: str = ""  # shown above it

    @property
    def exercise(self) -> str:
        return self.original.exercise if self.original else ""


def sort_out(copy: NotebookNode, edition: Edition, present: Sequence[NotebookNode]) -> list[Found]:
    """The copy's cells in order, each with the cell of `edition` that it began as."""
    found = list(with_notes(filled(copy)))
    digests = [cell_digest(each.cell) for each in found]
    originals = [original.digest for original in edition.cells]
    missing: list[tuple[Original, list[Found]]] = []  # each with the cells that stand in its place
    changes = SequenceMatcher(None, originals, digests, autojunk=False).get_opcodes()
    for change, first, last, start, stop in changes:
        if change == "equal":
            for original, each in zip(edition.cells[first:last], found[start:stop], strict=True):
                each.original, each.intact = original, True
        else:
            missing += [(original, found[start:stop]) for original in edition.cells[first:last]]

    def pair_off(evidence: Callable[[Original, NotebookNode, bool], float]) -> None:
        """Give each missing original the free cell with the most evidence, if one has any."""
        for original, gap in list(missing):
            scores = {
                each: evidence(original, each.cell, each in gap)
                for each in found
                if not each.original and each.cell.cell_type == original.cell_type
            }
            if any(scores.values()):
                best = max(scores, key=scores.__getitem__)
                best.original, best.intact = original, cell_digest(best.cell) == original.digest
                missing.remove((original, gap))

    def resembles(original: Original, cell: NotebookNode, in_place: bool) -> float:
        if original.exercise or not in_place:
            return 0
        if unchanged := [new for new in present if cell_digest(new) == original.digest]:
            return share if (share := overlap(cell, unchanged[0])) >= 0.4 else 0
        return 0.01 + max(overlap(cell, new) for new in present)  # only its digest is known

    pair_off(lambda original, cell, _: cell_digest(cell) == original.digest)  # moved
    pair_off(answers)
    pair_off(lambda original, cell, _: cell.get("id") == original.id)
    pair_off(lambda original, cell, in_place: in_place and is_about(original, cell))
    pair_off(resembles)
    return found


def with_notes(cells: Sequence[NotebookNode]) -> Iterator[Found]:
    """An earlier update's notes are no cells of the learner's: each belongs to the next cell."""
    note = ""
    for cell in cells:
        if cell.source.strip() in NOTES:
            note = cell.source.strip()
        else:
            yield Found(cell, note=note)
            note = ""


def is_about(original: Original, cell: NotebookNode) -> bool:
    return bool(original.exercise) and f"exercises.{original.exercise}." in cell.source


def answers(original: Original, cell: NotebookNode, in_place: bool) -> int:
    """How many signs there are that `cell` is the answer, provided that it defines one."""
    name = re.escape(original.variable)
    if not name or not re.search(rf"^((def|class) +{name}\b|{name} *=)", cell.source, re.MULTILINE):
        return 0
    return in_place + is_about(original, cell) + (cell.get("id") == original.id)


def phrases(cell: NotebookNode) -> set[tuple[str, str]]:
    return set(pairwise(re.findall(r"\w+", cell.source)))


def overlap(one: NotebookNode, other: NotebookNode) -> float:
    """The share of the shorter cell's wording that is in the longer, so 1 for a piece of it."""
    if one.cell_type != other.cell_type:
        return 0
    shorter, longer = sorted([phrases(one), phrases(other)], key=len)
    return len(shorter & longer) / max(len(shorter), 1)
