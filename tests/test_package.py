import re
import subprocess
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).parent.parent


def test_importing_the_library_loads_no_drawing_code():
    code = "import sys, course_lib; print({'matplotlib', 'ipywidgets'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_conda_and_pip_ask_for_the_same_versions_with_no_caps():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    pip = {*project["dependencies"], *project["optional-dependencies"]["test"]}
    environment = (ROOT / "environment.yml").read_text(encoding="utf-8").replace("-base", "")
    conda = set(re.findall(r"- (\S+>=\S+)", environment))
    pip = {need for need in pip if ";" not in need}  # environment.yml has no platform markers
    assert conda == pip | {"python" + project["requires-python"]}
    assert not any("<" in requirement or "==" in requirement for requirement in pip)
