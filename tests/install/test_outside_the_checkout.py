"""Install from a wheel and from a git URL, then work in an awkward folder and locale."""

import json
import lzma
import os
import subprocess
import sys
from pathlib import Path

import pytest

from scripts.build_notebooks import SOURCES

ROOT = Path(__file__).parents[2]
RUN_OFFLINE = """
import sys, socket, pathlib, nbformat, course_lib
assert "installed" in course_lib.__file__ and sys.flags.utf8_mode == 0
def refuse(*arguments):
    raise OSError("no network")
socket.socket.connect = socket.getaddrinfo = refuse
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output
shell = InteractiveShell.instance()
for cell in nbformat.read("04_babysitting.ipynb", 4).cells:
    if cell.cell_type == "code":
        with capture_output():
            shell.run_cell(cell.source).raise_error()
"""


def pip(*arguments):
    subprocess.run([sys.executable, "-m", "pip", *arguments, "--no-deps", "--quiet"], check=True)


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_install_copy_and_run(tmp_path, route):
    package = f"git+{ROOT.as_uri()}"
    if route == "wheel":
        pip("wheel", ROOT, "--wheel-dir", tmp_path)
        (package,) = tmp_path.glob("*.whl")
    installed, folder = tmp_path / "installed", tmp_path / "我的 课程"
    pip("install", package, "--target", installed)

    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    env = os.environ | ascii_only | {"PYTHONPATH": str(installed), "MPLBACKEND": "agg"}

    def run(*command, cwd=tmp_path):
        return subprocess.check_output([sys.executable, *command], cwd=cwd, env=env)

    command = installed / "bin" / "course-lib"
    run(command, "copy", folder)
    assert len(list(folder.glob("*.ipynb"))) == len(SOURCES)
    assert b"Kept your 01_activations.ipynb" in run(command, "copy", folder)
    released = json.loads(lzma.decompress((ROOT / "tests/released/notebooks.json.xz").read_bytes()))
    old, mine = released["3c4dd54"]["05_optimizers"], folder / "优化.ipynb"
    old["cells"][-1]["source"] += " 我的笔记"
    mine.write_text(json.dumps(old), encoding="utf-8")
    assert b"updated, keeping 1 edited cell" in run(command, "update", folder)
    assert "我的笔记" in mine.read_text(encoding="utf-8")
    assert json.loads((folder / "before_update" / mine.name).read_bytes()) == old
    run(command, "assignment", "04", folder)
    assert (folder / "source" / "04_babysitting" / "04_babysitting.ipynb").exists()
    run("-c", RUN_OFFLINE, cwd=folder)
