"""The Python examples in the docs run, and their links lead somewhere."""

import re
from pathlib import Path

import pytest

from course_lib import ui

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_and_links(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text, namespace = page.read_text(encoding="utf-8"), {}
    for example in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
        exec(example, namespace)
    for lab in (value for value in namespace.values() if isinstance(value, ui.Lab)):
        lab.advance()
        assert lab.error is None
    for link in re.findall(r"\]\((?!https:)([^)#]+)", text):
        assert (page.parent / link).exists(), link


def test_the_syllabus_names_real_sections():
    text = (ROOT / "docs" / "syllabus.md").read_text(encoding="utf-8").split("## CS231n")[1]
    cells = re.findall(r"\| (\d\d [^|]*) \|$", text, re.MULTILINE)
    assert len(cells) > 40
    for part in "; ".join(cells).split("; "):
        if part[:2].isdigit():
            (source,) = (ROOT / "notebooks" / "src").glob(f"{part[:2]}_*.md")
            part = part[3:]
        assert f"## {part}\n" in source.read_text(encoding="utf-8"), (source.name, part)
