"""The Python examples in each released page of the docs run. Add to examples.json; never edit."""

import json
from pathlib import Path

import pytest

PAGES = json.loads((Path(__file__).parent / "examples.json").read_bytes())


@pytest.mark.parametrize("page", PAGES)
def test_they_run_in_order(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = (f"{i % 7 + i // 30 * 4},{i % 5 * 100},{'abc'[i // 30]}\n" for i in range(90))
    Path("flowers.csv").write_text("length,weight,species\n" + "".join(rows), encoding="utf-8")
    namespace = {}
    for example in PAGES[page]:
        exec(example, namespace)
