"""Answers that were written from the lessons' text alone, with no sight of the checks.

They are in answers/, model-written and model-labelled. A wrong one has a `slip`, which says what
is wrong with it. To read the feedback on some: python -m tests.lessons.test_answers FILE...
"""

import sys
import tomllib
from dataclasses import replace
from pathlib import Path

import pytest

from tests.lessons.cells import POSED

BY_NAME = {repr(posed): posed for posed in POSED}
FILES = sorted((Path(__file__).parent / "answers").glob("*.toml"))


def answers_in(file):
    return tomllib.loads(Path(file).read_text(encoding="utf-8"))["answer"]


def verdict_on(answer):
    posed = BY_NAME[answer["exercise"]]
    exercise = replace(posed.exercise, seconds=1) if "slip" in answer else posed.exercise
    return exercise.check(posed.answer(answer["code"]))


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.stem)
def test_right_answers_pass_and_wrong_ones_do_not(file):
    for answer in answers_in(file):
        verdict = verdict_on(answer)
        assert verdict.status == ("wrong" if "slip" in answer else "passed"), (answer, verdict)


if __name__ == "__main__":
    for file in sys.argv[1:]:
        for number, answer in enumerate(answers_in(file), start=1):
            print(f"{number}. {answer['exercise']}: {answer.get('slip', 'right')}")
            print(f"{verdict_on(answer)}\n")
